package layout

import (
	"cmp"
	"context"

	"ldsperf/internal/diag"
	"ldsperf/internal/formula"
	"ldsperf/internal/tritonlayout"
	"ldsperf/internal/work"
)

// Candidate is a layout of the caller's. It has one of these.
type Candidate struct {
	Address string // a formula of row and col; parsed, it would take thirty times the memory
	Shared  *tritonlayout.Shared
}

// Verdict is a candidate's figures or, so that it cannot win, only the reason that it is not legal.
type Verdict struct {
	Valid  bool
	Reason string
	*Figures
	Opcodes  map[string]int // of the copies
	Warnings []diag.Warning

	isMiscompiled bool
}

// MaxCopyAddresses bounds the addresses that are priced for the copies, over all candidates.
const MaxCopyAddresses = 100_000_000

var copyLimit = work.Limit{
	Steps: MaxCopyAddresses, UnitsPerStep: 4,
	Exceeded: diag.TooLargef("the candidates of one request may price %d addresses of register layouts; split the request", MaxCopyAddresses),
}

// Score judges the caller's layouts, in order. It takes what Optimize does; detail applies to the baseline.
func Score(ctx context.Context, t *Tile, accesses []Access, candidates []Candidate, detail bool) (*Report, error) {
	w, report, err := begin(ctx, t, accesses, detail)
	if err != nil {
		return nil, err
	}
	effort := 4*t.Rows*t.Cols + w.workItems()
	if err := work.Spend(ctx, effort); err != nil {
		return nil, err
	}
	scorer, copies := newScorer(w), work.NewBudget(ctx, copyLimit)
	report.Candidates = make([]Verdict, len(candidates))
	for i, c := range candidates {
		var f *formula.Formula
		operations := 0
		if c.Shared == nil {
			if f, err = formula.ParseGrid(c.Address); err != nil {
				return nil, err
			}
			operations = scorer.grid.Operations(f)
		}
		if err := work.Spend(ctx, effort+operations); err != nil {
			return nil, err
		}
		v := &report.Candidates[i]
		figures, err := scorer.score(f, c.Shared)
		if err != nil {
			v.Reason = err.Error()
			continue
		}
		v.Valid, v.Figures = true, &figures
		if w.hasCopies() {
			if err := copies.Spend(scorer.addCopies(v, c.Shared)); err != nil {
				return nil, diag.At(err, "candidates", i)
			}
		}
		if report.BestIndex == nil || w.isBetter(v, &report.Candidates[*report.BestIndex]) {
			report.BestIndex = new(i)
		}
	}
	return report, nil
}

// addCopies adds the copies to a verdict on the other accesses, and returns its effort. Shared is nil for a formula.
func (s *scorer) addCopies(v *Verdict, shared *tritonlayout.Shared) (effort int) {
	const effortPerElement = 3
	if shared == nil {
		shared, effort = tritonlayout.FromAddresses(s.Tensor(), s.addresses), effortPerElement*len(s.addresses)
	}
	price := s.priceCopies(shared)
	v.ConflictCycles += price.ConflictCycles
	v.Cycles += price.Cycles
	v.Opcodes, v.Warnings, v.isMiscompiled = price.opcodes, price.warnings, price.isMiscompiled
	return effort + price.effort
}

func (w *workload) isBetter(a, b *Verdict) bool {
	switch {
	case a.isMiscompiled != b.isMiscompiled:
		return b.isMiscompiled
	case w.hasCopies():
		return cmp.Or(a.compareCycles(*b.Figures), a.ExtraBytes-b.ExtraBytes) < 0
	}
	return cmp.Or(a.ConflictCycles-b.ConflictCycles, a.ExtraBytes-b.ExtraBytes) < 0
}
