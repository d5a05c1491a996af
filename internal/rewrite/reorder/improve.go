package reorder

import (
	"context"
	"slices"
)

// improve tries each tactic on the registers as they are, and on renamed ones.
func (r *reorderer) improve(ctx context.Context) (err error) {
	if r.asWritten, err = r.layOut(ctx, make([]*plan, len(r.regions))); err != nil || r.asWritten == nil {
		return err
	}
	r.best = r.asWritten
	nodes := 0
	for _, g := range r.regions {
		nodes += len(g.nodes)
	}
	r.tactics = tacticsFor(nodes, r.options.Effort)
	if r.options.Rename {
		if err := r.prepareRenaming(ctx); err != nil {
			return err
		}
	}
	for _, start := range r.rounds() {
		if err := r.tryTactics(ctx, start); err != nil {
			return err
		}
	}
	return nil
}

// starter gives the plan from which a region is searched, or nil to leave the region out. Best is nil if it has no plan yet.
type starter func(g *region, best *plan) *plan

func (r *reorderer) rounds() []starter {
	asWritten := func(g *region, _ *plan) *plan { return g.asWritten() }
	renamed := func(g *region, _ *plan) *plan { return r.rename(g, g.asWritten()) }
	// The best order so far shows better than the compiler's where registers are short.
	renamedAgain := func(g *region, best *plan) *plan {
		if best == nil {
			return nil
		}
		return r.rename(g, best)
	}
	unlessSettled := func(g *region, best *plan) *plan {
		if best != nil {
			return nil
		}
		return g.asWritten()
	}
	switch {
	case !r.options.Rename:
		return []starter{asWritten}
	case len(r.tactics) == 1: // The code is long.
		return []starter{renamed, unlessSettled}
	}
	return []starter{asWritten, renamed, renamedAgain}
}

func (r *reorderer) tryTactics(ctx context.Context, start starter) (err error) {
	starts := make([]*plan, len(r.regions))
	for i, g := range r.regions {
		if !r.budget.isSpent {
			starts[i] = start(g, r.best.plans[i])
		}
	}
	for _, t := range r.tactics {
		plans := make([]*plan, len(r.regions))
		for i, g := range r.regions {
			if starts[i] == nil || r.budget.isSpent {
				continue
			}
			if plans[i], err = r.search(ctx, g, starts[i], t); err != nil {
				return err
			}
		}
		if err := r.tryPlans(ctx, plans); err != nil {
			return err
		}
	}
	return nil
}

// tryPlans gives each loop the plans of all its regions, and then of its largest alone. Inner loops
// come first, and loops of one depth are tried together, since none's time depends on another's.
func (r *reorderer) tryPlans(ctx context.Context, plans []*plan) error {
	const mostAlone = 4
	for depth := slices.Max(r.nest.Depth); depth > 0; depth-- {
		byLoop := map[int][]int{}
		for i, region := range r.regions {
			if plans[i] != nil && r.nest.Depth[region.loop] == depth {
				byLoop[region.loop] = append(byLoop[region.loop], i)
			}
		}
		if err := r.try(ctx, plans, byLoop); err != nil {
			return err
		}
		for _, members := range byLoop {
			slices.SortStableFunc(members, func(a, b int) int { return len(r.regions[b].nodes) - len(r.regions[a].nodes) })
		}
		for rank := range mostAlone {
			alone := map[int][]int{}
			for loop, members := range byLoop {
				if len(members) > max(rank, 1) && r.best.plans[members[rank]] != plans[members[rank]] {
					alone[loop] = members[rank : rank+1]
				}
			}
			if err := r.try(ctx, plans, alone); err != nil {
				return err
			}
		}
	}
	return nil
}

// leastGain is the share of a loop's time that a change must save. Less is within the simulation's own noise.
const leastGain = 0.01

// try lays the kernel out with new plans for some regions of some loops, and keeps those of the loops that gain.
func (r *reorderer) try(ctx context.Context, plans []*plan, byLoop map[int][]int) error {
	for len(byLoop) > 0 && !r.budget.isSpent {
		chosen := slices.Clone(r.best.plans)
		for _, members := range byLoop {
			for _, i := range members {
				chosen[i] = plans[i]
			}
		}
		trial, err := r.layOut(ctx, chosen)
		if err != nil || trial == nil || r.budget.isSpent {
			return err
		}
		gaining := map[int][]int{}
		for loop, members := range byLoop {
			if trial.cycles[loop] < min(r.best.cycles[loop], (1-leastGain)*r.asWritten.cycles[loop]) {
				gaining[loop] = members
			}
		}
		if len(gaining) == len(byLoop) {
			r.best = trial
			return nil
		}
		byLoop = gaining
	}
	return nil
}
