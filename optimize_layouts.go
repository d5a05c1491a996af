package ldsperf

import (
	"cmp"
	"context"

	"ldsperf/internal/diag"
	"ldsperf/internal/layout"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/tritonlayout"
	"ldsperf/internal/work"
)

// layoutReader reads the layouts that a request gives in the words of Triton or CuTe.
type layoutReader struct {
	tile        *layout.Tile
	definitions tritonlayout.Definitions
	warnings    []diag.Warning
}

func (r *OptimizeRequest) layoutReader(ctx context.Context, tile *layout.Tile) (layoutReader, error) {
	const workPerByte = 8
	if err := work.Spend(ctx, workPerByte*len(r.Definitions)); err != nil {
		return layoutReader{}, err
	}
	definitions, err := tritonlayout.ParseDefinitions(string(r.Definitions))
	return layoutReader{tile: tile, definitions: definitions}, diag.At(err, "definitions")
}

func (a *TileAccess) isCopy() bool { return a.Store != "" || a.Load != "" }

// copies reads the accesses that are given as register layouts, and leaves the places of the others empty.
// Their warps set the size of the workgroup, which the others' formulas and lists then describe.
func (reader *layoutReader) copies(r *OptimizeRequest, w *workgroup) ([]layout.Access, error) {
	accesses, count, sizeSource := make([]layout.Access, len(r.Accesses)), 0, ""
	if r.WorkgroupSize != 0 {
		sizeSource = "the workgroup"
	}
	return accesses, eachItem("accesses", r.Accesses, func(i int, a *TileAccess) error {
		if !a.isCopy() {
			return nil
		}
		field, text, kind := "load", a.Load, ldsmodel.Read
		if a.Store != "" {
			field, text, kind = "store", a.Store, ldsmodel.Write
		}
		if count++; count > layout.MaxCopies {
			return diag.TooLargef("a tile may have %d accesses that are register layouts; give one that repeats a weight", layout.MaxCopies)
		}
		if err := a.checkCopy(); err != nil {
			return err
		}
		registers, err := tritonlayout.ParseRegisters(text, reader.definitions, reader.tile.Tensor())
		switch {
		case err != nil:
		case registers.WaveSize() != w.gpu.WaveSize:
			err = diag.Invalidf("bad_layout", "the layout's warps have %d lanes, and waves on %s have %d; check arch and wave_size", registers.WaveSize(), w.gpu, w.gpu.WaveSize)
		case registers.WorkItems() != w.size && sizeSource != "":
			err = diag.Invalidf("bad_layout", "the layout's warps have %d work-items, and %s has %d", registers.WorkItems(), sizeSource, w.size)
		default:
			w.size, accesses[i] = registers.WorkItems(), reader.tile.Copy(kind, registers, valueOr(a.Weight, 1))
			sizeSource = cmp.Or(sizeSource, "an earlier layout")
			if !registers.Suits(w.gpu) {
				reader.warnings = append(reader.warnings, diag.Warningf("other_gpu",
					"access %d has the matrix layout of another GPU than %s, which Triton would not use here; check arch", i, w.gpu))
			}
		}
		return diag.At(err, field)
	})
}

func (a *TileAccess) checkCopy() error {
	hasLanes := a.Row.Formula != "" || a.Row.Values != nil || a.Col.Formula != "" || a.Col.Values != nil
	if a.Store != "" && a.Load != "" || a.Opcode != "" || hasLanes || a.Offset0 != nil || a.Offset1 != nil {
		return diag.Invalidf("unexpected_field", "an access has a store, or a load, or an opcode with its row, col and offsets; give only one of the three")
	}
	return layout.CheckWeight(valueOr(a.Weight, 1))
}

func (reader *layoutReader) candidate(ctx context.Context, given *Candidate) (layout.Candidate, error) {
	const workPerLayout = 4096
	if given.Address != "" {
		return layout.Candidate{}, diag.Invalidf("unexpected_field", "give an address or a layout, not both")
	}
	shared, err := tritonlayout.ParseShared(given.Layout, reader.definitions, reader.tile.Tensor())
	if err != nil {
		return layout.Candidate{}, diag.At(err, "layout")
	}
	return layout.Candidate{Shared: shared}, work.Spend(ctx, workPerLayout)
}
