package check

import (
	"math"

	"ldsperf/internal/ir"
	"ldsperf/internal/lanes"
)

// routes is what the simulation needs to know of the first path: where each wave goes, and how often.
type routes struct {
	nest    *ir.Nest
	runs    [][]float64 // by wave, and then by block
	anyRuns []bool      // by block: some wave runs it
	isCut   bool
	trips   map[int]LoopTrips // by header
}

// LoopTrips is how often a loop runs each time that it is entered.
type LoopTrips struct {
	Trips int
	// arrivals at the header are one more than the trips, where the test comes before the body.
	arrivals  int
	IsAssumed bool // nothing but the default says so
}

func newRoutes(flow *ir.Flow, path *lanes.Path) *routes {
	r := &routes{nest: flow.Nest(), anyRuns: make([]bool, len(flow.Blocks)), isCut: path.IsCut, trips: map[int]LoopTrips{}}
	for _, wave := range path.Waves {
		runs, entries, before := make([]float64, len(flow.Blocks)), map[int]float64{}, 1.0
		for _, visit := range wave.Visits {
			if visit.Iteration == 0 && r.nest.Innermost[visit.Block] == visit.Block {
				entries[visit.Block] += before
			}
			runs[visit.Block] += visit.Weight
			r.anyRuns[visit.Block], before = true, visit.Weight
		}
		for header, count := range entries {
			if arrivals := max(whole(runs[header]/count), 1); arrivals > r.trips[header].arrivals {
				r.trips[header] = r.tripsOf(flow, header, arrivals)
			}
		}
		r.runs = append(r.runs, runs)
	}
	for header, counted := range path.Loops {
		t := r.trips[header]
		t.Trips, t.IsAssumed = max(counted.Counted, 1), !counted.IsCut
		r.trips[header] = t
	}
	for _, header := range path.Endless {
		delete(r.trips, header)
	}
	return r
}

func (r *routes) tripsOf(flow *ir.Flow, header, arrivals int) LoopTrips {
	b := &flow.Blocks[header]
	testsFirst := b.Taken != header && b.Taken != ir.Nowhere && r.nest.Holds(header, b.Next) != r.nest.Holds(header, b.Taken)
	if testsFirst && arrivals > 1 {
		return LoopTrips{Trips: arrivals - 1, arrivals: arrivals}
	}
	return LoopTrips{Trips: arrivals, arrivals: arrivals}
}

// isRare reports whether a block is left out of most iterations of its loop, given how often each block runs.
func (r *routes) isRare(block int, runs []float64) bool {
	header := r.nest.Innermost[block]
	if header == ir.Nowhere || header == block {
		return runs[block] == 0
	}
	const rare = 1.0 / 3
	return runs[block] < rare*runs[header]
}

// skips reports whether a wave stays out of a block. A trace knows which branches were taken, but not by which waves.
func (p *Pass) skips(wave, block int) bool {
	r := p.routes
	if p.tracedRuns != nil && r.isRare(block, p.tracedRuns) {
		return true
	}
	if (p.tracedRuns != nil || r.isCut) && !r.anyRuns[block] {
		return false
	}
	return r.isRare(block, r.runs[wave])
}

// arrivals returns how often a wave comes to a loop's header each time that it enters the loop, and records the loop's trips.
func (p *Pass) arrivals(header int) int {
	t := p.routes.trips[header]
	given, isGiven := p.Options.Trips[p.Kernel.Code[p.Flow.Blocks[header].First].Label]
	if t.arrivals == 0 { // The path does not enter the loop, or does not show its end.
		t = LoopTrips{Trips: lanes.DefaultTrips, arrivals: lanes.DefaultTrips, IsAssumed: true}
		if isGiven {
			t = LoopTrips{Trips: given, arrivals: given}
		}
	}
	if isGiven && t.arrivals == given { // A last trip that leaves part of the way through counts as one.
		t.Trips = given
	}
	if traced := p.tracedArrivals(header); traced > 0 && !isGiven {
		t = p.routes.tripsOf(p.Flow, header, traced)
	}
	p.Timing.Trips[header] = t
	return t.arrivals
}

// tracedArrivals divides a header's executions in the trace by those of the blocks that lead into its loop.
func (p *Pass) tracedArrivals(header int) int {
	if p.tracedRuns == nil {
		return 0
	}
	entries := 0.0
	for _, before := range p.Flow.Blocks[header].Predecessors {
		if !p.routes.nest.Holds(header, before) {
			entries += p.tracedRuns[before]
		}
	}
	if entries == 0 {
		return 0
	}
	return int(math.Round(p.tracedRuns[header] / entries))
}
