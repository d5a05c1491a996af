package reorder

import (
	"context"
	"errors"

	"ldsperf/internal/asm"
	"ldsperf/internal/hazard"
	"ldsperf/internal/ir"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/timeline"
	"ldsperf/internal/timeline/cu"
	"ldsperf/internal/waitcount"
	"ldsperf/internal/work"
)

// layout is the whole kernel with a plan for some of its regions, padded and timed.
type layout struct {
	plans  []*plan // by region; nil leaves it as it is written
	starts []int   // by region: where its first op is

	// These run parallel. Outside the planned regions, the waits and fixes are those to add to the kernel's own.
	ops     []*scheduler.Op
	indexes []int // in the kernel's code; for a planned region's ops, planned
	waits   []waitcount.Placed
	fixes   []hazard.Fix

	cycles map[int]float64 // of an iteration, by a loop's header
}

const planned = -1

// unitsPerOp is what padding an instruction costs the request's meter.
const unitsPerOp = 200

// layOut returns nil if the plans cannot be made safe by adding lines where lines may be added.
func (r *reorderer) layOut(ctx context.Context, plans []*plan) (*layout, error) {
	l := &layout{plans: plans, starts: make([]int, len(plans))}
	next := 0
	copyUpTo := func(end int) {
		for ; next < end; next++ {
			l.ops, l.indexes = append(l.ops, &r.ops[next]), append(l.indexes, next)
		}
	}
	for i, g := range r.regions {
		if plans[i] == nil {
			continue
		}
		copyUpTo(g.first)
		l.starts[i], next = len(l.ops), g.end
		for _, op := range r.withRequiredWaits(g, plans[i]) {
			l.ops, l.indexes = append(l.ops, op), append(l.indexes, planned)
		}
	}
	copyUpTo(len(r.Code))
	flow, err := scheduler.FlowOf(l.ops)
	if err == nil {
		err = r.pad(ctx, l, flow)
	}
	if _, isIncurable := errors.AsType[*scheduler.HazardError](err); isIncurable || err == nil && !r.keepOnlyNewPadding(l) {
		return nil, nil //nolint:nilnil // There is no such layout, which is no failure.
	}
	if err != nil {
		return nil, err
	}
	return l, r.time(ctx, l, flow)
}

// withRequiredWaits returns a plan's ops and then the exit's, each with the wait that its requirement asks for.
func (r *reorderer) withRequiredWaits(g *region, p *plan) []*scheduler.Op {
	state, tickets := progress{gpu: r.GPU.ID, incoming: &g.incoming}, make([]ticket, len(g.nodes))
	ops := make([]*scheduler.Op, 0, len(p.order)+1)
	add := func(op *scheduler.Op, needs *requirement, drains waitcount.CounterSet) {
		if wait := state.waitFor(g, needs, tickets); !wait.Empty() || drains != 0 {
			op = new(*op)
			op.Explicit = waitcount.Wait{Counts: wait, Drain: drains}
			state.wait(wait)
		}
		ops = append(ops, op)
	}
	for _, id := range p.order {
		n := &g.nodes[id]
		var drains waitcount.CounterSet
		if n.access&fences != 0 && n.ticket != 0 && asm.XCounter.Maximum(r.GPU.ID) > 0 {
			drains = 1 << asm.XCounter // An atomic or volatile access must not be replayed with those before it.
		}
		if n.access == 0 {
			ops = append(ops, p.ops[id])
		} else {
			add(p.ops[id], &n.needs, drains)
		}
		if n.ticket != 0 {
			tickets[id] = state.issue(n)
		}
	}
	add(&g.exitOp, &g.exit, 0)
	return ops
}

func (r *reorderer) pad(ctx context.Context, l *layout, flow *ir.Flow) error {
	placement, err := r.machine.PlaceWaits(ctx, flow, l.ops)
	if err != nil {
		return err
	}
	l.waits = placement.Waits
	for i, g := range r.regions {
		if l.plans[i] != nil {
			r.dropIdleWaits(g, l.plans[i], l.waits[l.starts[i]:])
		}
	}
	padding, err := r.machine.PadHazards(ctx, flow, l.ops, l.waits)
	l.fixes = padding.Fixes
	return err
}

// dropIdleWaits takes out the required waits whose work the waits for registers have already done.
func (r *reorderer) dropIdleWaits(g *region, p *plan, waits []waitcount.Placed) {
	state := progress{gpu: r.GPU.ID, incoming: &g.incoming}
	for place := range len(p.order) + 1 {
		w := &waits[place]
		state.wait(w.Need)
		translations := w.Asked[asm.XCounter]
		w.Asked = state.wait(w.Asked)
		w.Asked[asm.XCounter] = translations
		if place < len(p.order) && g.nodes[p.order[place]].ticket != 0 {
			state.issue(&g.nodes[p.order[place]])
		}
	}
}

// keepOnlyNewPadding leaves the code outside the planned regions what it lacked before, and keeps for it only what the new
// orders make it need. In their own loops it keeps all that it can, since their padding counts on it. It reports whether
// there is a place for all that is kept.
func (r *reorderer) keepOnlyNewPadding(l *layout) bool {
	if r.asWritten == nil {
		r.lackedWaits, r.lackedFixes = l.waits, l.fixes
		l.waits, l.fixes = make([]waitcount.Placed, len(l.ops)), make([]hazard.Fix, len(l.ops))
		return true
	}
	isChanged := map[int]bool{}
	for i, g := range r.regions {
		isChanged[g.loop] = isChanged[g.loop] || l.plans[i] != nil
	}
	block, clauseEnd := 0, 0
	for i, index := range l.indexes {
		if index == planned {
			continue
		}
		for r.flow.Blocks[block].End <= index {
			block++
		}
		hasRoom := r.hasOwnLine(index) && index >= clauseEnd
		if l.waits[i].Asked = (waitcount.Counts{}); !hasRoom || !isChanged[r.nest.Innermost[block]] {
			r.dropWhatWasLacked(l, i)
		}
		if !hasRoom && (l.isPadded(i) || l.fixes[i].DrainAfter != 0) {
			return false
		}
		clauseEnd = max(clauseEnd, index+1+r.Code[index].ClauseLength())
	}
	return true
}

func (r *reorderer) dropWhatWasLacked(l *layout, i int) {
	if lacked := r.lackedWaits[l.indexes[i]].Final(); lacked.Combine(l.waits[i].Need) == lacked {
		l.waits[i].Need = waitcount.Counts{}
	}
	if r.lackedFixes[l.indexes[i]].Covers(l.fixes[i]) {
		l.fixes[i] = hazard.Fix{}
	}
}

// isPadded reports whether any new line comes between an op and the one before it.
func (l *layout) isPadded(i int) bool {
	before := l.fixes[i]
	before.DrainAfter = 0
	return !l.waits[i].Final().Empty() || !before.Empty() || i > 0 && l.fixes[i-1].DrainAfter != 0
}

// time runs the layout on the compute unit that the audit ran the kernel on.
func (r *reorderer) time(ctx context.Context, l *layout, flow *ir.Flow) error {
	k := r.Simulation
	k.Flow, k.Steps = flow, make([]timeline.Step, len(l.ops))
	for i, op := range l.ops {
		if k.Steps[i] = op.Step; l.indexes[i] == planned || l.isPadded(i) || !l.fixes[i].Empty() {
			k.Steps[i] = r.machine.PaddedStep(op, l.waits[i].Final().Combine(op.Step.Wait), l.fixes[i])
		}
	}
	for i, g := range r.regions {
		if l.plans[i] != nil {
			for place := range l.clausesOf(i, g) {
				k.Steps[l.starts[i]+place].Nops++ // An s_clause takes a slot too.
			}
		}
	}
	model, err := cu.New(k, &r.budget.simulation)
	if err != nil {
		return err
	}
	prediction, err := model.PredictLoops(ctx, r.Memory)
	if err != nil {
		return err
	}
	l.cycles = map[int]float64{}
	for _, loop := range prediction.Loops {
		l.cycles[loop.Header] = loop.Cycles
	}
	r.budget.laidOut += len(l.ops)
	r.budget.isSpent = prediction.IsEstimate || r.budget.laidOut > maxLaidOut // An estimate says nothing of an order.
	return work.Spend(ctx, unitsPerOp*len(l.ops))
}
