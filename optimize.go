package ldsperf

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
	"ldsperf/internal/formula"
	"ldsperf/internal/layout"
	"ldsperf/internal/work"
)

const maxIDBytes = 2 << 10 // enough for a formula to be its own id

// Optimize searches for the paddings and swizzles that give a tile the fewest bank conflicts, or scores the caller's own.
func Optimize(ctx context.Context, request OptimizeRequest) (OptimizeReply, error) {
	return call(ctx, &request, optimize)
}

func optimize(ctx context.Context, r *OptimizeRequest) (reply OptimizeReply, err error) {
	w, err := newWorkgroup(ctx, r.Arch, r.WaveSize, r.WorkgroupSize)
	if err := cmp.Or(err, tileAccessLimit.check("accesses", len(r.Accesses)), candidateLimit.check("candidates", len(r.Candidates))); err != nil {
		return reply, err
	}
	tile, err := r.tile(w)
	if err != nil {
		return reply, err
	}
	options, err := r.options()
	if err != nil {
		return reply, err
	}
	if len(r.Accesses) == 0 {
		return reply, required("accesses", "give a list of accesses, each with an opcode, a row and a col")
	}
	reader, err := r.layoutReader(ctx, tile)
	if err != nil {
		return reply, err
	}
	accesses, err := reader.copies(r, w)
	if err != nil {
		return reply, err
	}
	err = eachItem("accesses", r.Accesses, func(i int, given *TileAccess) (err error) {
		if !given.isCopy() {
			accesses[i], err = given.parse(ctx, w, tile)
		}
		return err
	})
	if err != nil {
		return reply, err
	}

	var report *layout.Report
	if r.Candidates == nil {
		report, err = layout.Optimize(ctx, tile, accesses, options)
	} else {
		var candidates []layout.Candidate
		if candidates, err = r.candidates(ctx, w, reader); err == nil {
			report, err = layout.Score(ctx, tile, accesses, candidates, r.Detail)
		}
	}
	if err != nil {
		return reply, err
	}
	report.Warnings = append(report.Warnings, reader.warnings...)
	return newOptimizeReply(ctx, r, report), nil
}

func (r *OptimizeRequest) tile(w *workgroup) (*layout.Tile, error) {
	tile := &layout.Tile{
		GPU: w.gpu, Rows: r.Rows, Cols: r.Cols, ElementBytes: r.ElementBytes,
		MaxExtraBytes: valueOr(r.MaxExtraBytes, math.MaxInt), DirectLoadBytes: r.DirectLoadBytes,
	}
	return tile, tile.Check()
}

func (r *OptimizeRequest) options() (layout.Options, error) {
	const defaultTop = 5
	options := layout.Options{Padding: r.Kinds == nil, Swizzle: r.Kinds == nil, Top: cmp.Or(r.Top, defaultTop), Detail: r.Detail}
	for i, name := range r.Kinds {
		kind, err := searchKinds.lookup(name)
		if err != nil {
			return options, diag.At(err, "kinds", i)
		}
		options.Padding = options.Padding || kind == SearchPadding
		options.Swizzle = options.Swizzle || kind == SearchSwizzle
	}
	if !options.Padding && !options.Swizzle || slices.Contains(r.Kinds, "") {
		return options, diag.At(diag.Invalidf("unknown_kind", "kinds must name padding, swizzle or both; leave it out for both"), "kinds")
	}
	return options, nil
}

func (a *TileAccess) parse(ctx context.Context, w *workgroup, tile *layout.Tile) (access layout.Access, err error) {
	weight := valueOr(a.Weight, 1)
	if err := layout.CheckWeight(weight); err != nil {
		return access, err
	}
	parsed, err := instruction{a.Opcode, a.Offset0, a.Offset1}.parse(w.gpu.ID)
	if err != nil {
		return access, err
	}
	access = layout.Access{Opcode: parsed.Opcode, Offsets: parsed.Offsets, Weight: weight}
	if access.Rows, err = a.Row.resolve(ctx, w, "row"); err != nil {
		return access, err
	}
	if access.Cols, err = a.Col.resolve(ctx, w, "col"); err != nil {
		return access, err
	}
	const workPerWorkItem = 16
	if err := work.Spend(ctx, workPerWorkItem*w.size); err != nil {
		return access, err
	}
	return access, tile.CheckAccess(access)
}

func (c Coordinate) resolve(ctx context.Context, w *workgroup, field string) (LaneValues, error) {
	switch {
	case c.Formula == "" && c.Values == nil:
		return nil, required(field, `give a formula such as "lane%16", or a list`)
	case c.Formula != "" && c.Values != nil:
		return nil, diag.At(errMixedCoordinate, field)
	}
	values, err := w.values(ctx, c.Formula, c.Values)
	return values, diag.At(err, field)
}

// candidates refuses a formula that cannot be read, or too much work, before any candidate is scored.
func (r *OptimizeRequest) candidates(ctx context.Context, w *workgroup, reader layoutReader) ([]layout.Candidate, error) {
	grid := formula.Grid{Rows: r.Rows, Cols: r.Cols}
	candidates := make([]layout.Candidate, len(r.Candidates))
	return candidates, eachItem("candidates", r.Candidates, func(i int, given *Candidate) (err error) {
		if id := jsontext.Value(given.id()); id != nil && (len(id) > maxIDBytes || !id.IsValid() || id.Kind() != '"' && id.Kind() != '0') {
			return diag.At(diag.Invalidf("wrong_type", "want a string or a number, of at most %d bytes as JSON", maxIDBytes), "id")
		}
		if given.Layout != "" {
			// Placing every element is as much work as a formula's one operator.
			candidates[i], err = reader.candidate(ctx, given)
			return cmp.Or(err, diag.At(w.formulas.Spend(r.Rows*r.Cols), "layout"))
		}
		if given.Address == "" {
			return required("address", `give a formula such as "row*144 + col*2"`)
		}
		f, err := formula.ParseGrid(given.Address)
		if err == nil {
			err = w.formulas.Spend(grid.Operations(f))
		}
		if err != nil {
			return diag.At(err, "address")
		}
		candidates[i] = layout.Candidate{Address: given.Address}
		return ctx.Err()
	})
}

// id is nil if the candidate has none.
func (c *Candidate) id() []byte {
	if len(c.ID) == 0 || string(c.ID) == "null" {
		return nil
	}
	return c.ID
}
