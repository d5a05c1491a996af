package lanes

import (
	"cmp"
	"context"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// blockOrder is the order in which a wave takes a kernel's blocks: each after those that lead to it, and a loop before what follows it.
type blockOrder struct {
	*ir.Flow
	order []int // the reachable blocks
	rank  []int // of each block in that order
	cycle []int // as Flow.Cycles gives it

	leadsToSite []bool  // by block: it has a site or a barrier, or one can be reached from it
	flags       [][]int // by block where paths meet: the scalar registers that later branches depend on
}

func newBlockOrder(ctx context.Context, flow *ir.Flow, sites []*Site) (*blockOrder, error) {
	r := &blockOrder{Flow: flow, order: slices.Clone(flow.Order[:flow.Reachable]), rank: make([]int, len(flow.Blocks)), cycle: flow.Cycles()}
	number := func() {
		for rank, block := range r.order {
			r.rank[block] = rank
		}
	}
	number()
	slices.SortStableFunc(r.order, func(a, b int) int { return cmp.Compare(r.rank[r.cycle[a]], r.rank[r.cycle[b]]) })
	number()
	if err := r.findBlocksBeforeSites(ctx, sites); err != nil {
		return nil, err
	}
	return r, r.findFlags(ctx)
}

func (r *blockOrder) findBlocksBeforeSites(ctx context.Context, sites []*Site) error {
	r.leadsToSite = make([]bool, len(r.Blocks))
	_, err := ir.Dataflow[bool]{
		Through: func(block int, siteFollows bool) bool {
			b := &r.Blocks[block]
			r.leadsToSite[block] = siteFollows || slices.ContainsFunc(sites[b.First:b.End], func(s *Site) bool { return s != nil }) ||
				slices.ContainsFunc(r.Code[b.First:b.End], func(in *asm.Instruction) bool { return in.Has(isa.Barrier) })
			return r.leadsToSite[block]
		},
		Join: func(into *bool, from bool) bool {
			grew := from && !*into
			*into = *into || from
			return grew
		},
	}.Backward(ctx, r.Flow)
	return err
}

// findFlags follows the conditions of branches backwards, to the registers that they come from.
func (r *blockOrder) findFlags(ctx context.Context) error {
	r.flags = make([][]int, len(r.Blocks))
	through := func(block int, wanted isa.RegisterSet) isa.RegisterSet {
		if r.cycle[block] == ir.Nowhere {
			return isa.RegisterSet{}
		}
		b := &r.Blocks[block]
		for _, in := range slices.Backward(r.Code[b.First:b.End]) {
			if in.Has(isa.Conditional) || wanted.HasAny(in.Writes...) {
				wanted.Remove(in.Writes...)
				wanted.Add(in.Reads...)
			}
		}
		if len(b.Predecessors) > 1 {
			r.flags[block] = scalarsIn(&wanted)
		}
		return wanted
	}
	join := func(into *isa.RegisterSet, from isa.RegisterSet) bool { return into.Join(&from) }
	_, err := ir.Dataflow[isa.RegisterSet]{Through: through, Join: join}.Backward(ctx, r.Flow)
	return err
}

// scalarsIn lists the scalar registers of a set, other than EXEC.
func scalarsIn(set *isa.RegisterSet) (registers []int) {
	for register := isa.FirstSGPR; register < isa.RegisterCount; register++ {
		if !isEXEC(register) && set.HasAny(isa.Registers{First: uint16(register), Count: 1}) {
			registers = append(registers, register)
		}
	}
	return registers
}

// separates reports whether a flag is set in one state and clear in the other. Compilers
// join an if's two arms and then branch again on such a flag, so those states are kept apart.
func (r *blockOrder) separates(block int, a, b *state) bool {
	return slices.ContainsFunc(r.flags[block], func(register int) bool {
		x, xFixed := a.get(register).fixed()
		y, yFixed := b.get(register).fixed()
		return xFixed && yFixed && (x == 0) != (y == 0)
	})
}
