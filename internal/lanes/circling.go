package lanes

import (
	"slices"

	"ldsperf/internal/ir"
)

// A branch may go back to its loop's header without passing a test that leaves the loop, as `continue` and
// spin locks do. A path that guessed it that way every time would never end, so after some trips it takes the other side.

func (x *explorer) findWaysOut() {
	x.leadsToExit = make([]bool, len(x.Blocks))
	for _, block := range slices.Backward(x.Order[:x.Reachable]) {
		if loop, b := x.nest.Innermost[block], &x.Blocks[block]; loop != ir.Nowhere {
			x.leadsToExit[block] = b.Leaves || slices.ContainsFunc(b.Successors(), func(next int) bool { return x.mayLeaveBy(loop, edge{block, next}) })
		}
	}
}

// mayLeaveBy reports whether a wave that takes an edge in a loop can leave the loop before its next iteration.
func (x *explorer) mayLeaveBy(loop int, e edge) bool {
	switch {
	case !x.nest.Holds(loop, e.to):
		return true
	case x.nest.Innermost[e.to] == loop:
		return x.nest.Rank[e.to] > x.nest.Rank[e.from] && x.leadsToExit[e.to]
	}
	// It goes to an inner loop, so look at where that ends.
	return slices.ContainsFunc(x.exits[x.nest.Innermost[e.to]], func(exit edge) bool {
		return !x.nest.Holds(loop, exit.to) || exit.to != loop && x.leadsToExit[exit.to]
	})
}

// wayOut says whether to take a block's branch, if some loop has run enough and only one of the two sides leads to its exit.
// A loop's own exit tests are not decided here.
func (r *pathRun) wayOut(block int) (isTaken, isCircling bool) {
	b := &r.Blocks[block]
	for i := range r.loops {
		loop := &r.loops[i]
		if _, sample, _ := r.tripsOf(loop); loop.iteration+1 < min(sample, DefaultTrips) || !r.nest.Holds(loop.header, b.Next) || !r.nest.Holds(loop.header, b.Taken) {
			continue
		}
		if isTaken := r.mayLeaveBy(loop.header, edge{block, b.Taken}); isTaken != r.mayLeaveBy(loop.header, edge{block, b.Next}) {
			return isTaken, true
		}
	}
	return false, false
}
