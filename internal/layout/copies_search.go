package layout

import (
	"cmp"
	"context"
	"slices"

	"ldsperf/internal/tritonlayout"
	"ldsperf/internal/work"
)

// A search needs instructions that stay as they are, and those of a copy depend on the layout. So there is a search
// for each plan: the tile by rows or by columns, and the copies' instructions at each width. What the searches
// find is then priced with the instructions that Triton would really make of it, and ranked together.

// plan is one set of instructions that could make the copies.
type plan struct {
	*workload                            // the tile in the plan's order, with the caller's accesses
	transfers   []*tritonlayout.Transfer // by access; nil for one that is not a copy
	leastCycles int                      // of the copies, with no conflicts
}

// plans lists the plans that differ, the most promising first.
func (w *workload) plans() (plans []plan) {
	orders := []*workload{w}
	// Other accesses and direct loads run along rows.
	if w.DirectLoadBytes == 0 && min(w.Rows, w.Cols) > 1 && !slices.ContainsFunc(w.accesses, func(a Access) bool { return !a.isCopy() }) {
		byColumn, tile := *w, *w.Tile
		tile.Rows, tile.Cols, tile.isTransposed = w.Cols, w.Rows, true
		byColumn.Tile = &tile
		orders = append(orders, &byColumn)
	}
	for _, order := range orders {
		for maxBytes := tritonlayout.MaxVectorBytes; maxBytes >= max(dwordBytes, w.unit()); maxBytes /= 2 {
			p := order.plan(maxBytes)
			if !slices.ContainsFunc(plans, p.equal) {
				plans = append(plans, p)
			}
		}
	}
	slices.SortStableFunc(plans, func(a, b plan) int { return a.leastCycles - b.leastCycles })
	return plans
}

func (w *workload) plan(maxBytes int) plan {
	plain := w.rowMajor()
	p := plan{workload: w, transfers: make([]*tritonlayout.Transfer, len(w.accesses))}
	for i := range w.accesses {
		if a := &w.accesses[i]; a.isCopy() {
			p.transfers[i] = w.lower(a, plain.shared(w.Tile), maxBytes)
			p.leastCycles += a.Weight * p.transfers[i].LeastCycles()
		}
	}
	return p
}

func (p plan) equal(other plan) bool {
	return p.workload == other.workload &&
		slices.EqualFunc(p.transfers, other.transfers, func(a, b *tritonlayout.Transfer) bool { return a == nil || a.Opcode == b.Opcode })
}

// instructions replaces each copy with samples of its instructions.
func (p plan) instructions() (accesses []Access) {
	for i, a := range p.accesses {
		if !a.isCopy() {
			accesses = append(accesses, a)
			continue
		}
		for _, sample := range p.transfers[i].Samples() {
			piece := Access{Opcode: p.transfers[i].Opcode, Weight: a.Weight * sample.Count, Region: 1 + i}
			for _, position := range sample.Positions {
				piece.Rows, piece.Cols = append(piece.Rows, int64(position)/int64(p.Cols)), append(piece.Cols, int64(position)%int64(p.Cols))
			}
			accesses = append(accesses, piece)
		}
	}
	return accesses
}

// search returns the plan's best layouts.
func (p plan) search(ctx context.Context, options Options, stages []stage, report *Report) (found []rankedLayout, cutShort bool, err error) {
	w, err := newWorkload(ctx, p.Tile, p.instructions())
	if err != nil {
		return nil, false, err
	}
	w.copies = p.workload
	// Whether Triton merges depends on the layout too, so where that matters, the search is made both ways.
	ways := [][]merger{nil}
	if w.mergers != nil {
		ways = append(ways, w.mergers)
	}
	options.ExpectsMerging = true
	for _, w.mergers = range ways {
		s := newSearch(ctx, w, options)
		if err := s.run(stages); err != nil {
			return nil, false, err
		}
		found, cutShort = append(found, s.ranked...), cutShort || s.cutShort
		report.Effort += s.meter.Spent()
	}
	return append(found, rankedLayout{layout: p.rowMajor()}), cutShort, nil
}

// suitsTriton reports whether Triton gets the addresses of every copy right under a layout that it can express.
func (s *search) suitsTriton(l *layout) bool {
	const effortPerCopy = 256
	if s.copies == nil {
		return true
	}
	s.spend(effortPerCopy * len(s.copies.accesses))
	shared := l.shared(s.Tile)
	return !slices.ContainsFunc(s.copies.accesses, func(a Access) bool {
		return a.isCopy() && s.lower(&a, shared, tritonlayout.MaxVectorBytes).IsMiscompiled
	})
}

// proposal is a layout that some plan has found.
type proposal struct {
	*workload
	layout *layout
	Figures
	complexity int
}

func (a proposal) compare(b proposal) int {
	return cmp.Or(a.compareCycles(b.Figures), a.ExtraBytes-b.ExtraBytes, a.complexity-b.complexity)
}

// searchCopies fills a report's layouts, for a workload that has copies.
func (w *workload) searchCopies(ctx context.Context, options Options, report *Report) (cutShort bool, err error) {
	const leastPerPlan = 8                                // since a plan's search ranks by conflicts among samples, which is not the final word
	const bytesPerWorkItem, smallBytes = 2 << 10, 4 << 20 // for its samples, with their phases and rules
	if bytes := bytesPerWorkItem * w.workItems(); bytes > smallBytes {
		if err := work.Reserve(ctx, int64(bytes)); err != nil {
			return false, err
		}
	}
	var proposals []proposal
	each, bestCycles, seen := options, report.Baseline.Cycles, map[string]bool{}
	each.Top = max(options.Top, leastPerPlan)
	for _, p := range w.plans() {
		if p.leastCycles > bestCycles {
			break
		}
		found, wasCutShort, err := p.search(ctx, each, briefly(stages), report)
		if err != nil {
			return false, err
		}
		cutShort = cutShort || wasCutShort
		for i := range found {
			l := &found[i].layout
			if form := l.triton(p.Tile); !seen[form] {
				seen[form] = true
				d, err := p.describe(ctx, l, false)
				if err != nil {
					return false, err
				}
				if !d.isMiscompiled && (report.Baseline.isMiscompiled || d.compareCycles(report.Baseline.Figures) < 0) {
					proposals = append(proposals, proposal{p.workload, l, d.Figures, l.complexity(p.Tile)})
					bestCycles = min(bestCycles, d.Cycles)
				}
			}
		}
	}
	slices.SortStableFunc(proposals, proposal.compare)
	if proposals == nil {
		proposals = []proposal{{workload: w, layout: new(w.rowMajor())}}
	}
	for _, p := range proposals[:min(len(proposals), options.Top)] {
		if err := p.list(ctx, p.layout, options.Detail, report); err != nil {
			return false, err
		}
	}
	return cutShort, nil
}
