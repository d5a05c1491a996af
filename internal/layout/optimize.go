package layout

import (
	"context"
	"slices"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/work"
)

// Options choose the layouts to look for and what to say of them.
type Options struct {
	Padding, Swizzle bool
	Top              int  // at most MaxTop
	Detail           bool // adds each element's bank
	// ExpectsMerging ranks layouts by their conflicts once a compiler has merged what it may, and not by those of the accesses as given.
	ExpectsMerging bool
}

// CannotAlign is the code of the error that says that no layout aligns every access.
const CannotAlign = "misaligned"

// MaxTop is the most layouts that a search lists.
const MaxTop = 100

// Report is the row-major layout, and either the best that a search found or the scores of the caller's own.
type Report struct {
	Arch       string
	Model      target.Model
	BankCount  int
	Baseline   Described
	Layouts    []Described
	Narrower   *Narrower
	Candidates []Verdict
	BestIndex  *int // in Candidates
	Warnings   []diag.Warning
	Effort     int // that the searches took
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
	// MergedConflictCycles is the most conflict cycles that a compiler can leave by merging accesses.
	// MayMerge marks, by access, those that it may merge into an opcode with other phases.
	MergedConflictCycles int
	MayMerge             []bool
	mergedCycles         int // the cycles to go with MergedConflictCycles

	Remap       string // a byte's new offset, as a formula of its row-major one
	RemapPython string
	VectorBytes int // Remap keeps aligned pieces of this size whole

	Address        string
	AddressPython  string
	Inverse        Inverse
	InversePython  Inverse
	Triton         string
	Accesses       []ldsmodel.Analysis
	Opcodes        map[string]int // of the copies
	Banks          *BankMap
	Warnings       []diag.Warning
	isMiscompiled  bool // by Triton, for some copy
	tritonMayCarry bool // so whether it is miscompiled depends on the register layouts
}

// Optimize searches for layouts that beat row-major; if none does, it lists row-major alone.
// The tile and the accesses, of which there is at least one, must have passed their checks.
func Optimize(ctx context.Context, t *Tile, accesses []Access, options Options) (*Report, error) {
	w, report, err := begin(ctx, t, accesses, options.Detail)
	if err != nil {
		return nil, err
	}
	if w.hasCopies() {
		cutShort, err := w.searchCopies(ctx, options, report)
		if err != nil {
			return nil, err
		}
		report.warnIf(cutShort)
		return report, nil
	}
	s := newSearch(ctx, w, options)
	if err := s.run(stages); err != nil {
		return nil, err
	}
	if s.ranked == nil {
		rowMajor := t.rowMajor()
		r := s.brokenRule(&rowMajor)
		return nil, diag.At(diag.Invalidf(CannotAlign, "work-item %d cannot be aligned: row %d starts at byte %d, %s needs a multiple of %d, and no allowed padding aligns every access; see %s, %s and %s",
			r.workItem, r.from.row, int(r.from.row)*t.rowBytes(), accesses[r.access].Opcode.Name, r.alignment, diag.LayoutKinds, diag.MaxExtraBytes, diag.DirectLoadBytes), "accesses", r.access, "row")
	}
	for i := range s.ranked {
		if err := w.list(ctx, &s.ranked[i].layout, options.Detail, report); err != nil {
			return nil, err
		}
	}
	report.warnIf(s.cutShort)
	report.Effort = s.meter.Spent()
	return report, w.adviseNarrower(ctx, options, report)
}

// list adds a layout to a report.
func (w *workload) list(ctx context.Context, l *layout, detail bool, report *Report) error {
	described, err := w.describe(ctx, l, detail)
	described.WarnOfCompilers()
	report.Layouts = append(report.Layouts, described)
	return err
}

func (r *Report) warnIf(cutShort bool) {
	if cutShort && r.Layouts[0].ConflictCycles > 0 {
		r.Warnings = append(r.Warnings, diag.Warningf("search_cut_short", "the search reached its limit of work, so a layout with fewer conflicts may exist"))
	}
}

// begin builds the workload and starts a report with the row-major layout, as both searching and scoring do.
func begin(ctx context.Context, t *Tile, accesses []Access, detail bool) (*workload, *Report, error) {
	w, err := newWorkload(ctx, t, accesses)
	if err != nil {
		return nil, nil, err
	}
	rowMajor := t.rowMajor()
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
		if a.isCopy() {
			continue
		}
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
	w.describeMerging(&d, l, addresses)
	if detail {
		d.Banks = &BankMap{w, l}
	}
	if w.hasCopies() {
		return d, work.Spend(ctx, w.describeCopies(&d, l))
	}
	return d, nil
}

// describeMerging prices the accesses that may merge as their two-address opcodes. Addresses is scratch memory.
func (w *workload) describeMerging(d *Described, l *layout, addresses []int64) {
	d.MergedConflictCycles, d.mergedCycles, d.MayMerge = d.ConflictCycles, d.Cycles, make([]bool, len(w.accesses))
	for i, partners := range w.partners(l) {
		if partners == 0 {
			continue
		}
		index := w.mergers[i].access
		a := &w.accesses[index]
		half := ldsmodel.HalfOfPairCost(w.GPU, w.instruction(a, l, addresses))
		d.MayMerge[index] = true
		d.MergedConflictCycles += a.Weight * max(half.ConflictCycles-d.Accesses[index].ConflictCycles, 0)
		d.mergedCycles += a.Weight * max(half.Cycles-d.Accesses[index].Cycles, 0)
	}
}

// WarnOfCompilers adds a warning for each way in which a compiler may spoil a proposal that its figures cannot rule out.
func (d *Described) WarnOfCompilers() {
	if d.tritonMayCarry && len(d.Opcodes) == 0 {
		d.Warnings = append(d.Warnings, diag.Warningf("may_miscompile",
			"Triton 3.6 computes wrong addresses for some register layouts under such a SharedLinearLayout; score it with yours before you use it there"))
	}
	if d.MergedConflictCycles > d.ConflictCycles {
		d.Warnings = append(d.Warnings, diag.Warningf("may_merge",
			"a compiler may merge accesses that stay a constant apart into two-address instructions, which would leave up to %d conflict cycles", d.MergedConflictCycles))
	}
}

// spell describes all that does not depend on the accesses.
func (l *layout) spell(t *Tile) Described {
	d := Described{Address: l.addressFormula(t), Inverse: l.inverseFormulas(t), Triton: l.triton(t)}
	d.Inverse.Row, d.Inverse.Col = inOrder(t, d.Inverse.Row, d.Inverse.Col)
	d.AddressPython, d.InversePython = inPython(d.Address), Inverse{inPython(d.Inverse.Row), inPython(d.Inverse.Col)}
	d.tritonMayCarry = strings.HasPrefix(d.Triton, linearClass) && slices.ContainsFunc(l.tritonBases(t), hasSeveralBits)
	d.ExtraBytes = l.extraBytes(t)
	d.Remap, d.VectorBytes = l.remapFormula(t), l.vectorBytes(t)
	d.RemapPython = inPython(d.Remap)
	if d.Kind = l.kind(d.ExtraBytes > 0); d.Kind == "row_major" && t.isTransposed {
		d.Kind = "column_major"
	}
	return d
}

func (l *layout) kind(padded bool) string {
	switch swizzled := l.terms != nil || l.isReordered(); {
	case swizzled && padded:
		return "combined"
	case l.rotation.step != 0:
		return "rotation"
	case swizzled:
		return "swizzle"
	case padded:
		return "padding"
	}
	return "row_major"
}
