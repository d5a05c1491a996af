package waitcount

import (
	"math/bits"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// conflicts reports whether an instruction must wait for the claim, whatever it does in the LDS.
func (c *claim) conflicts(op *Op) bool {
	switch c.holds {
	case result:
		if c.counter == asm.VALUResultCounter && op.Has(isa.Vector) { // the vector ALU still keeps its own order
			return false
		}
		inOrder := c.paths == op.paths && bits.OnesCount8(uint8(c.paths)) == 1 && !op.Has(isa.Flat)
		return c.registers.OverlapsAny(op.Reads) || !inOrder && c.registers.OverlapsAny(op.Writes)
	case source:
		if c.counter == asm.VALUResultCounter && !op.Has(isa.VectorMemory|isa.LDS) {
			return false
		}
		if c.counter == asm.XCounter && op.Has(isa.VectorMemory|isa.Call) { // these come after the translation anyway
			return false
		}
		return c.registers.OverlapsAny(op.Writes)
	}
	return c.holds == wholeWave && !op.Has(isa.Wait)
}

// ordersLDS reports whether an instruction must wait for the claim, should they concern one buffer.
func (c *claim) ordersLDS(op *Op) bool {
	accesses := op.traffic == ldsAccess && !op.isShuffle
	switch c.holds {
	case ldsAccess:
		return op.isBarrier
	case ldsFill:
		return op.isBarrier || accesses || op.traffic == ldsSource || op.traffic == ldsFill && !op.raises.Has(c.counter)
	case ldsSource:
		return op.isBarrier || accesses && !op.Has(isa.Load) || op.traffic == ldsFill
	}
	return false
}

// loosestCount is the largest count whose wait proves that an operation has finished.
func (r *Rules) loosestCount(p *Pending, it *operation) int {
	if it.unordered || p.unordered.Has(r.queueOf(it.counter)) {
		return 0
	}
	if counter := &r.counters[it.counter]; it.age >= counter.maximum && !counter.waitsAtMaximum {
		return int(counter.maximum) - 1
	}
	return int(it.age)
}

// need is the loosest wait after which an instruction is safe, given the wait that the caller has put before it.
func (r *Rules) need(p *Pending, op *Op, asked Counts) (need Counts) {
	if op.Kind != asm.Operation {
		return need
	}
	for counter := range op.drains.All() {
		if r.Length(p, counter) > 0 && r.queueOf(counter) == counter {
			need.Tighten(counter, 0)
		}
	}
	// Nothing is known of the code that these go to.
	leaves := op.Has(isa.Call | isa.Jump)
	operations, waitsForHash := p.operations, op.waitsForHash
	for i := range operations {
		if operations[i].registerHash&waitsForHash == 0 {
			continue
		}
		it := &operations[i]
		// A copy out of the LDS does not join the LDS queue, so it could pass a write that is still in that.
		ordersLDS := it.ordersLDS(op) || it.holds == ldsAccess && op.traffic == ldsSource
		if leaves && !registerCounters.Has(it.counter) || it.conflicts(op) || ordersLDS && op.mayTouch(it.buffer) {
			need.Tighten(it.counter, min(r.loosestCount(p, it), int(r.counters[it.counter].largestCount)))
		}
	}
	if need[asm.XCounter] == 0 && need[asm.MemorySourceCounter] == 0 {
		return need
	}
	return r.withoutImplied(p, op, need, asked)
}

// withoutImplied leaves out of an instruction's wait the counts for sources that the rest of the wait frees.
func (r *Rules) withoutImplied(p *Pending, op *Op, need, asked Counts) Counts {
	limits := r.byQueue(need.Combine(asked))
	for _, counter := range [...]asm.Counter{asm.XCounter, asm.MemorySourceCounter} {
		stillHeld := func(it operation) bool {
			freed := r.releases(p, limits, it) || counter == asm.MemorySourceCounter && p.hasFinished(limits, it)
			return it.counter == counter && it.conflicts(op) && !freed
		}
		if !slices.ContainsFunc(p.operations, stillHeld) {
			need[counter] = 0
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
