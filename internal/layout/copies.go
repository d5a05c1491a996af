package layout

import (
	"cmp"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/tritonlayout"
)

// A copy is an access that is given by one of Triton's register layouts: all the instructions that move the whole
// tile into or out of the LDS. Triton chooses them to suit the shared layout, so they put no rule on it, and
// a layout may make them narrower. Fewer conflicts are then no gain in themselves, and cycles decide first.

// MaxCopies is the most copies that a tile may have.
const MaxCopies = 32

// Copy makes the access that reads or writes the whole tile in a register layout.
func (t *Tile) Copy(kind ldsmodel.Kind, registers *tritonlayout.Registers, weight int) Access {
	widest, _ := ldsmodel.PlainOpcode(t.GPU.ID, kind, tritonlayout.MaxVectorBytes)
	noLanes := slices.Repeat([]int64{ldsmodel.Inactive}, registers.WorkItems())
	return Access{Opcode: widest, Rows: noLanes, Cols: noLanes, Weight: weight, registers: registers}
}

func (a Access) isCopy() bool { return a.registers != nil }

func (w *workload) hasCopies() bool { return slices.ContainsFunc(w.accesses, Access.isCopy) }

// Tensor is the tile as Triton sees it.
func (t *Tile) Tensor() tritonlayout.Tile {
	if t.isTransposed {
		return tritonlayout.Tile{Rows: t.Cols, Cols: t.Rows, ElementBytes: t.ElementBytes}
	}
	return tritonlayout.Tile{Rows: t.Rows, Cols: t.Cols, ElementBytes: t.ElementBytes}
}

func (w *workload) lower(a *Access, shared *tritonlayout.Shared, maxBytes int) *tritonlayout.Transfer {
	return tritonlayout.Lower(w.GPU, a.Opcode.Kind, a.registers, shared, maxBytes)
}

// copyPrice is what all the copies come to under one layout.
type copyPrice struct {
	Figures
	analyses      map[int]ldsmodel.Analysis // by access
	opcodes       map[string]int            // how many of each a wave executes, before weighting
	mergingAdds   int                       // conflict cycles, if a compiler merged what Triton's does not
	warnings      []diag.Warning
	isMiscompiled bool
	effort        int
}

func (w *workload) priceCopies(shared *tritonlayout.Shared) copyPrice {
	const effortPerCopy = 256
	price := copyPrice{analyses: map[int]ldsmodel.Analysis{}, opcodes: map[string]int{}}
	for i := range w.accesses {
		a := &w.accesses[i]
		if !a.isCopy() {
			continue
		}
		transfer := w.lower(a, shared, tritonlayout.MaxVectorBytes)
		cost, effort := transfer.Cost()
		price.analyses[i] = ldsmodel.Analysis{Cost: cost}
		price.ConflictCycles += a.Weight * cost.ConflictCycles
		price.Cycles += a.Weight * cost.Cycles
		price.effort += effortPerCopy + effort
		op, count := transfer.Instructions()
		price.opcodes[op.Name] += count
		if transfer.MayPair && !transfer.IsPaired {
			paired, effort := transfer.PairedCost()
			price.mergingAdds += a.Weight * max(paired.ConflictCycles-cost.ConflictCycles, 0)
			price.effort += effort
		}

		if price.isMiscompiled = price.isMiscompiled || transfer.IsMiscompiled; transfer.IsMiscompiled {
			price.warn("miscompiled", "Triton 3.6 gives access %d wrong addresses under this layout, by adding an offset that it should XOR", i)
		}
		if cost.MisalignedCycles > 0 {
			price.warn("misaligned", "a pad misaligns the vectors of access %d, which costs cycles but does not count as conflicts", i)
		}
		if transfer.IsUncertain {
			price.warn("may_differ", "LLVM may merge some instructions of access %d, as far as it sees through the pads; audit the compiled kernel for its exact cost", i)
		}
	}
	return price
}

// warn adds a warning, unless an earlier access has had the same.
func (p *copyPrice) warn(code, format string, access int) {
	if !slices.ContainsFunc(p.warnings, func(w diag.Warning) bool { return w.Code == code }) {
		p.warnings = append(p.warnings, diag.Warningf(code, format, access))
	}
}

// describeCopies adds the copies to a description of the other accesses, and returns its effort.
func (w *workload) describeCopies(d *Described, l *layout) int {
	price := w.priceCopies(l.shared(w.Tile))
	for i, analysis := range price.analyses {
		d.Accesses[i] = analysis
	}
	d.ConflictCycles += price.ConflictCycles
	d.Cycles += price.Cycles
	d.MergedConflictCycles += price.ConflictCycles + price.mergingAdds
	d.Opcodes, d.Warnings = price.opcodes, append(d.Warnings, price.warnings...)
	d.isMiscompiled = price.isMiscompiled
	return price.effort
}

// compareCycles ranks layouts under which the instructions may differ.
func (a Figures) compareCycles(b Figures) int {
	return cmp.Or(a.Cycles-b.Cycles, a.ConflictCycles-b.ConflictCycles)
}
