package layout

import (
	"context"

	"ldsperf/internal/diag"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/work"
)

// Options choose the layouts to look for and what to say of them.
type Options struct {
	Padding, Swizzle bool
	Top              int
	Detail           bool // adds each element's bank
}

// Report is the row-major layout, and either the best that a search found or the scores of the caller's own.
type Report struct {
	Arch       string
	Model      target.Model
	BankCount  int
	Baseline   Described
	Layouts    []Described
	Candidates []Verdict
	BestIndex  *int // in Candidates
	Warnings   []diag.Warning
}

// Figures are what a layout costs. The cycles are weighted sums over the accesses.
type Figures struct {
	ConflictCycles int
	Cycles         int
	ExtraBytes     int
}

// Described is a layout with its cost, in each form that users paste.
type Described struct {
	Kind string
	Figures
	Address       string
	AddressPython string
	Inverse       Inverse
	InversePython Inverse
	Triton        string
	Accesses      []ldsmodel.Analysis
	Banks         *BankMap
	Warnings      []diag.Warning
}

// Optimize searches for layouts that beat row-major; if none does, it lists row-major alone.
// The tile and the accesses, of which there is at least one, must have passed their checks.
func Optimize(ctx context.Context, t *Tile, accesses []Access, options Options) (*Report, error) {
	w, report, err := begin(ctx, t, accesses, options.Detail)
	if err != nil {
		return nil, err
	}
	s := newSearch(ctx, w, options)
	if err := s.run(stages); err != nil {
		return nil, err
	}
	if s.ranked == nil {
		rowMajor := t.rowMajor()
		r := s.brokenRule(&rowMajor)
		return nil, diag.At(diag.Invalidf("misaligned", "work-item %d cannot be aligned: row %d starts at byte %d, %s needs a multiple of %d, and no allowed padding aligns every access; see kinds, %s and %s",
			r.workItem, r.from.row, int(r.from.row)*t.rowBytes(), accesses[r.access].Opcode.Name, r.alignment, diag.MaxExtraBytes, diag.DirectLoadBytes), "accesses", r.access, "row")
	}
	for i := range s.ranked {
		described, err := w.describe(ctx, &s.ranked[i].layout, options.Detail)
		if err != nil {
			return nil, err
		}
		report.Layouts = append(report.Layouts, described)
	}
	if s.cutShort && report.Layouts[0].ConflictCycles > 0 {
		report.Warnings = append(report.Warnings, diag.Warningf("search_cut_short", "the search reached its limit of work, so a layout with fewer conflicts may exist"))
	}
	return report, nil
}

// begin builds the workload and starts a report with the row-major layout, as both searching and scoring do.
func begin(ctx context.Context, t *Tile, accesses []Access, detail bool) (*workload, *Report, error) {
	const effortPerWorkItem = 32
	if err := work.Spend(ctx, effortPerWorkItem*len(accesses)*len(accesses[0].Rows)); err != nil {
		return nil, nil, err
	}
	w, rowMajor := newWorkload(t, accesses), t.rowMajor()
	baseline, err := w.describe(ctx, &rowMajor, detail)
	return w, &Report{Arch: t.GPU.String(), Model: target.Hardware, BankCount: w.banks, Baseline: baseline}, err
}

// describe prices a layout with the hardware model itself, so that a report never rests on the search's shortcuts.
func (w *workload) describe(ctx context.Context, l *layout, detail bool) (Described, error) {
	const effortPerWorkItem, effortPerAccess, effortPerElement = 4, 128, 16
	effort := effortPerWorkItem*w.workItems() + effortPerAccess*len(w.accesses)
	if detail {
		effort += effortPerElement * w.Rows * w.Cols
	}
	if err := work.Spend(ctx, effort); err != nil {
		return Described{}, err
	}
	d := l.spell(w.Tile)
	d.Accesses = make([]ldsmodel.Analysis, len(w.accesses))
	addresses := make([]int64, len(w.accesses[0].Rows))
	for i := range w.accesses {
		a := &w.accesses[i]
		analysis, err := ldsmodel.Analyze(w.GPU, target.Hardware, w.instruction(a, l, addresses), false)
		if err != nil {
			return d, err
		}
		d.Accesses[i] = analysis
		d.ConflictCycles += a.Weight * analysis.ConflictCycles
		d.Cycles += a.Weight * analysis.Cycles
		if analysis.MisalignedCycles > 0 && d.Warnings == nil {
			d.Warnings = append(d.Warnings, diag.Warningf("misaligned", "access %d is misaligned in the row-major layout, which costs cycles but does not count as conflicts", i))
		}
	}
	if detail {
		d.Banks = &BankMap{w, l}
	}
	return d, nil
}

// spell describes all that does not depend on the accesses.
func (l *layout) spell(t *Tile) Described {
	d := Described{Address: l.addressFormula(t), Inverse: l.inverseFormulas(t), Triton: l.triton(t)}
	d.AddressPython, d.InversePython = inPython(d.Address), Inverse{inPython(d.Inverse.Row), inPython(d.Inverse.Col)}
	d.ExtraBytes = l.extraBytes(t)
	d.Kind = kind(l.terms != nil, d.ExtraBytes > 0)
	return d
}

func kind(swizzled, padded bool) string {
	switch {
	case swizzled && padded:
		return "combined"
	case swizzled:
		return "swizzle"
	case padded:
		return "padding"
	}
	return "row_major"
}
