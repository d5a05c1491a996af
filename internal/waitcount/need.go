package waitcount

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// conflicts reports whether an instruction's registers make it wait for the claim.
func (c claim) conflicts(op *Op) bool {
	switch c.holds {
	case result:
		inOrder := op.overwritesInOrder && c.counter == asm.LoadCounter
		return c.registers.OverlapsAny(op.Reads) || !inOrder && c.registers.OverlapsAny(op.Writes)
	case source:
		return c.registers.OverlapsAny(op.Writes)
	}
	return false
}

// ordersLDS reports whether an instruction must wait for the claim, should they concern one buffer.
func (c claim) ordersLDS(op *Op) bool {
	return c.holds == ldsFill && (op.isBarrier || op.traffic == ldsAccess && !op.isShuffle) || c.holds == ldsAccess && op.isBarrier
}

// loosestCount is the largest count whose wait proves that an operation has finished.
func (r *Rules) loosestCount(p *Pending, it operation) int {
	if it.unordered || p.unordered.Has(r.queueOf(it.counter)) {
		return 0
	}
	if counter := &r.counters[it.counter]; it.age >= counter.maximum && !counter.waitsAtMaximum {
		return int(counter.maximum) - 1
	}
	return int(it.age)
}

// need is the loosest wait after which an instruction is safe.
func (r *Rules) need(p *Pending, op *Op) (need Counts) {
	if op.Kind != asm.Operation {
		return need
	}
	// Nothing is known of the code that these go to.
	leaves := op.Has(isa.Call | isa.Jump)
	operations, waitsForHash := p.operations, op.waitsForHash
	for i := range operations {
		if operations[i].registerHash&waitsForHash == 0 {
			continue
		}
		if it := operations[i]; leaves || it.conflicts(op) || it.ordersLDS(op) && op.mayTouch(it.buffer) {
			need.Tighten(it.counter, min(r.loosestCount(p, it), int(r.counters[it.counter].largestCount)))
		}
	}
	return need
}

func (op *Op) mayTouch(buffer int32) bool {
	return buffer == AnyBuffer || len(op.Buffers) == 0 || slices.Contains(op.Buffers, buffer)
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
