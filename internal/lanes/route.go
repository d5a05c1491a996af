package lanes

import (
	"cmp"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
)

// route is the order in which to take a kernel's blocks: each after those that lead to it, and a loop before what follows it.
type route struct {
	*ir.Flow
	order, rank []int
	cycle       []int
	useful      []bool  // a site can still be reached
	flags       [][]int // by block: the scalar registers that later branches depend on
}

func newRoute(flow *ir.Flow, sites []*Site) *route {
	r := &route{Flow: flow, order: slices.Clone(flow.Order[:flow.Reachable]), cycle: flow.Cycles()}
	r.rank, r.useful = make([]int, len(flow.Blocks)), make([]bool, len(flow.Blocks))
	number := func() {
		for rank, block := range r.order {
			r.rank[block] = rank
		}
	}
	number()
	slices.SortStableFunc(r.order, func(a, b int) int { return cmp.Compare(r.rank[r.cycle[a]], r.rank[r.cycle[b]]) })
	number()

	var mark func(block int)
	mark = func(block int) {
		if !r.useful[block] {
			r.useful[block] = true
			for _, predecessor := range flow.Blocks[block].Predecessors {
				mark(predecessor)
			}
		}
	}
	for block, b := range flow.Blocks {
		if slices.ContainsFunc(sites[b.First:b.End], func(s *Site) bool { return s != nil }) {
			mark(block)
		}
	}
	r.findFlags()
	return r
}

// findFlags follows branches' conditions backwards. One pass misses some in loops, which costs only precision.
func (r *route) findFlags() {
	r.flags = make([][]int, len(r.Blocks))
	wanted := make([]asm.RegisterSet, len(r.Blocks))
	for _, block := range slices.Backward(r.order) {
		b, set := &r.Blocks[block], &wanted[block]
		if !r.useful[block] {
			continue
		}
		for _, successor := range b.Successors() {
			set.Join(&wanted[successor])
		}
		for _, in := range slices.Backward(r.Code[b.First:b.End]) {
			if in.Has(asm.Conditional) || set.HasAny(in.Writes...) {
				set.Remove(in.Writes...)
				set.Add(in.Reads...)
			}
		}
		for register := asm.FirstSGPR; register < asm.RegisterCount && len(b.Predecessors) > 1; register++ {
			if !isEXEC(register) && set.HasAny(asm.Registers{First: uint16(register), Count: 1}) {
				r.flags[block] = append(r.flags[block], register)
			}
		}
	}
}

// separates reports whether a flag is set in one state and clear in the other. Compilers
// join an if's two arms and then branch again on such a flag, so those states are kept apart.
func (r *route) separates(block int, a, b *state) bool {
	return slices.ContainsFunc(r.flags[block], func(register int) bool {
		x, xFixed := a.get(register).fixed()
		y, yFixed := b.get(register).fixed()
		return xFixed && yFixed && (x == 0) != (y == 0)
	})
}
