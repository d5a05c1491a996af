package waitcount

import (
	"slices"

	"ldsperf/internal/asm"
)

// conflicts reports whether an instruction's registers make it wait for the claim.
func (c claim) conflicts(op *Op) bool {
	switch c.holds {
	case result:
		inOrder := op.follows && c.counter == asm.LoadCounter
		return c.registers.OverlapsAny(op.Reads) || !inOrder && c.registers.OverlapsAny(op.Writes)
	case source:
		return c.registers.OverlapsAny(op.Writes)
	}
	return false
}

// ordersLDS reports whether an instruction must wait for the claim, should they concern one buffer.
func (c claim) ordersLDS(op *Op) bool {
	return c.holds == ldsFill && (op.gathers || op.traffic == ldsAccess && !op.shuffles) || c.holds == ldsAccess && op.gathers
}

// covering is the loosest count that proves the item finished.
func (r *Rules) covering(p *Pending, it item) int {
	if it.unordered || p.unordered.Has(r.queues[it.counter]) {
		return 0
	}
	if most := r.maxima[it.counter]; it.age >= most && !r.blocked {
		return int(most) - 1 // the maximum itself means no wait
	}
	return int(it.age)
}

// need is the loosest wait after which an instruction is safe.
func (r *Rules) need(p *Pending, op *Op) (need Counts) {
	if op.Kind != asm.Operation {
		return need
	}
	// Nothing is known of the code that these go to.
	leaves := op.Has(asm.Call | asm.Jump)
	items, touches := p.items, op.touches
	for i := range items {
		if items[i].buckets&touches == 0 {
			continue
		}
		if it := items[i]; leaves || it.conflicts(op) || it.ordersLDS(op) && (it.buffer == AnyBuffer || len(op.Buffers) == 0 || slices.Contains(op.Buffers, it.buffer)) {
			need.Tighten(it.counter, min(r.covering(p, it), Maximum(r.gpu, r.model, it.counter)))
		}
	}
	return need
}

// asked is the caller's own wait before an instruction, with its drains resolved.
func (r *Rules) asked(p *Pending, op *Op) Counts {
	asked := op.Explicit.Counts
	for counter := asm.Counter(0); op.Explicit.Drain>>counter != 0; counter++ {
		if op.Explicit.Drain.Has(counter) && r.Length(p, counter) > 0 {
			asked.Tighten(counter, 0)
		}
	}
	return asked
}
