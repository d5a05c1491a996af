package layout

import (
	"cmp"
	"context"

	"ldsperf/internal/formula"
	"ldsperf/internal/work"
)

// Candidate is a layout of the caller's.
type Candidate struct {
	Address string // a formula of row and col; parsed, it would take thirty times the memory
}

// Verdict is a candidate's figures or, so that it cannot win, only the reason that it is not legal.
type Verdict struct {
	Valid  bool
	Reason string
	*Figures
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
	scorer := newScorer(w)
	report.Candidates = make([]Verdict, len(candidates))
	for i, c := range candidates {
		f, err := formula.ParseGrid(c.Address)
		if err != nil {
			return nil, err
		}
		if err := work.Spend(ctx, effort+scorer.grid.Operations(f)); err != nil {
			return nil, err
		}
		figures, err := scorer.score(f)
		if err != nil {
			report.Candidates[i] = Verdict{Reason: err.Error()}
			continue
		}
		report.Candidates[i] = Verdict{Valid: true, Figures: &figures}
		if report.BestIndex == nil || figures.compare(*report.Candidates[*report.BestIndex].Figures) < 0 {
			report.BestIndex = new(i)
		}
	}
	return report, nil
}

func (a Figures) compare(b Figures) int {
	return cmp.Or(a.ConflictCycles-b.ConflictCycles, a.ExtraBytes-b.ExtraBytes)
}
