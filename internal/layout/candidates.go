package layout

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/formula"
)

// Candidate is a layout of the caller's.
type Candidate struct {
	ID      jsontext.Value // returned as it came
	Address string         // a formula of row and col; parsed, it would take thirty times the memory
}

// Verdict is a candidate's figures or, so that it cannot win, only the reason that it is not legal.
type Verdict struct {
	ID     jsontext.Value `json:"id,omitzero"`
	Valid  bool           `json:"valid"`
	Reason string         `json:"reason,omitempty"`
	*Figures
}

// Score judges the caller's layouts, in order. It takes what Optimize does; detail applies to the baseline.
func Score(t *Tile, accesses []Access, candidates []Candidate, detail bool, exert Exert) (*Report, error) {
	w, report, err := begin(t, accesses, detail, exert)
	if err != nil {
		return nil, err
	}
	effort := 4*t.Rows*t.Cols + w.workItems()
	if err := exert(effort); err != nil {
		return nil, err
	}
	j := newJudge(w)
	report.Candidates = make([]Verdict, len(candidates))
	for i, c := range candidates {
		f, err := formula.ParseGrid(c.Address)
		if err != nil {
			return nil, err
		}
		if err := exert(effort + j.grid.Operations(f)); err != nil {
			return nil, err
		}
		figures, err := j.score(f)
		if err != nil {
			report.Candidates[i] = Verdict{ID: c.ID, Reason: err.Error()}
			continue
		}
		report.Candidates[i] = Verdict{ID: c.ID, Valid: true, Figures: &figures}
		if report.BestIndex == nil || figures.compare(*report.Candidates[*report.BestIndex].Figures) < 0 {
			report.BestIndex = new(i)
		}
	}
	return report, nil
}

func (a Figures) compare(b Figures) int {
	return cmp.Or(a.ConflictCycles-b.ConflictCycles, a.ExtraBytes-b.ExtraBytes)
}
