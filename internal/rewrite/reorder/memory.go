package reorder

import (
	"context"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/waitcount"
)

// access is what an instruction does to memory, or a union of those.
type access uint8

const (
	loads      access = 1 << iota // from any memory but the LDS
	loadsLDS                      // a read
	storesLDS                     // a write
	copiesIn                      // a load into the LDS, which bypasses the queue that keeps the other LDS accesses in order
	fences                        // no access may pass it, and it sees all that has finished
	outOfOrder                    // it does not finish in order with the rest of its counter's operations

	anyLDS = loadsLDS | storesLDS | copiesIn
)

// accessOf makes a fence of every store to memory, since nothing is known of which addresses meet there,
// and a store may be the flag that another wave waits for.
func (r *reorderer) accessOf(in *asm.Instruction) (a access) {
	_, isGDS := in.Modifier("gds")
	if isGDS || in.Has(isa.SMEM|isa.Flat|isa.FromLDS|isa.Message|isa.Export) {
		a = outOfOrder
	}
	isPlainLoad := in.Has(isa.Load) && !in.Has(isa.Flat) && !in.IsCoherent()
	switch {
	case in.Has(isa.Shuffle) || !in.Has(isa.LDS|isa.VectorMemory|isa.SMEM|isa.Tensor|isa.Barrier):
		return a
	case r.HasRaces && in.Has(isa.LDS): // It is a fence.
	case isPlainLoad && in.Has(isa.IntoLDS):
		return copiesIn
	case isPlainLoad && in.Has(isa.LDS):
		return a | loadsLDS
	case isPlainLoad:
		return a | loads
	case in.Has(isa.LDS) && in.Has(isa.Store):
		return a | storesLDS
	}
	return a | fences
}

// keepsOrder reports whether two accesses must stay in order, should their bytes of LDS meet.
func keepsOrder(a, b access) bool {
	return isFenced(a, b) || a&anyLDS != 0 && b&anyLDS != 0 && (a|b)&(storesLDS|copiesIn) != 0
}

func isFenced(a, b access) bool {
	return a&^outOfOrder != 0 && b&^outOfOrder != 0 && (a|b)&fences != 0
}

// seesFinished reports whether it may matter to the later of two accesses that the earlier has finished.
func seesFinished(earlier, later access) bool {
	return isFenced(earlier, later) || earlier&anyLDS != 0 && later&anyLDS != 0 && (earlier|later)&copiesIn != 0
}

// pendingKinds has, by queue, the kinds of operation that may be unfinished.
type pendingKinds [asm.Counters]access

// anyOperation marks a queue that has something pending, even if that touches no memory.
const anyOperation = outOfOrder << 1

// pass moves the pending kinds past an instruction.
func (r *reorderer) pass(p *pendingKinds, in *asm.Instruction) {
	gpu := r.GPU.ID
	for counter := asm.Counter(0); in.Has(isa.Wait) && counter < asm.Counters; counter++ {
		if count, isSet := waitcount.Counts(in.Wait).Get(counter); isSet && count == 0 {
			p[waitcount.Shared(gpu, counter)] = 0
		}
	}
	if in.Has(isa.Call) { // A function need not wait for its stores.
		p[waitcount.Shared(gpu, asm.StoreCounter)] |= fences | outOfOrder | anyOperation
	}
	for counter := range waitcount.Raised(gpu, in).All() {
		p[waitcount.Shared(gpu, counter)] |= r.accessOf(in) | anyOperation
	}
}

// findPendingKinds returns those at the start of each block.
func (r *reorderer) findPendingKinds(ctx context.Context) ([]pendingKinds, error) {
	return ir.Dataflow[pendingKinds]{
		Through: func(block int, pending pendingKinds) pendingKinds {
			b := &r.flow.Blocks[block]
			for _, in := range r.Code[b.First:b.End] {
				r.pass(&pending, in)
			}
			return pending
		},
		Join: func(into *pendingKinds, from pendingKinds) bool {
			before := *into
			for queue := range from {
				into[queue] |= from[queue]
			}
			return *into != before
		},
	}.Forward(ctx, r.flow)
}

// orderAccesses goes through a region as it is written. It gives each access those that it must follow,
// and requires of every later order that what the original's waits have finished for it is finished still.
// It returns how many pairs it has compared.
func (r *reorderer) orderAccesses(g *region) (pairs int) {
	state, next := progress{gpu: r.GPU.ID, incoming: &g.incoming}, 0
	var open []int32 // the accesses that no fence has yet waited for
	lastFence := int32(-1)
	for _, in := range r.Code[g.first:g.end] {
		if isPadding(in) {
			state.wait(waitcount.Counts(in.Wait))
			continue
		}
		id, n := int32(next), &g.nodes[next]
		next++
		if n.access != 0 {
			pairs += len(open)
			r.compareWithEarlier(g, n, open, lastFence, &state)
			if n.access&fences != 0 {
				open, lastFence = slices.DeleteFunc(open, func(other int32) bool { return state.hasFinished(&g.nodes[other], g.nodes[other].ticket) }), id
			}
			open = append(open, id)
		}
		for counter := range waitcount.Raised(r.GPU.ID, in).All() {
			n.queue = waitcount.Shared(r.GPU.ID, counter)
			n.ticket = state.issue(n)
		}
	}
	g.orderExit(&state)
	return pairs
}

func (r *reorderer) compareWithEarlier(g *region, n *node, open []int32, lastFence int32, state *progress) {
	n.needs = state.requireIncoming(func(kinds access) bool { return seesFinished(kinds&^anyOperation, n.access) })
	if lastFence >= 0 {
		n.after = append(n.after, lastFence)
	}
	for _, id := range open {
		other := &g.nodes[id]
		if !keepsOrder(other.access, n.access) || !isFenced(other.access, n.access) && r.AreApart != nil && r.AreApart(other.index, n.index) {
			continue
		}
		if id > lastFence {
			n.after = append(n.after, id)
		}
		if other.ticket != 0 && seesFinished(other.access, n.access) && state.hasFinished(other, other.ticket) {
			n.needs.finished = append(n.needs.finished, id)
		}
	}
}

// orderExit makes the counts of the waits that follow the region hold as they are. What
// is pending at its end must be the youngest of its queue, and in the same order.
func (g *region) orderExit(state *progress) {
	g.exit = state.requireIncoming(func(access) bool { return true })
	var before [asm.Counters][]int32
	for id := range g.nodes {
		n := &g.nodes[id]
		isFinished := n.ticket != 0 && state.hasFinished(n, n.ticket)
		if isFinished {
			g.exit.finished = append(g.exit.finished, int32(id))
		}
		if n.ticket == 0 || n.access&outOfOrder != 0 {
			continue
		}
		if !isFinished {
			n.after, before[n.queue] = append(n.after, before[n.queue]...), nil
		}
		before[n.queue] = append(before[n.queue], int32(id))
	}
}
