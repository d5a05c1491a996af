package rocroller

import (
	"math/bits"

	"ldsperf/internal/asm"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/target"
	"ldsperf/internal/waitcount"
)

// Cost is one of rocRoller's cost functions.
type Cost uint8

// The cost functions.
const (
	LinearWeighted Cost = iota // a tuned sum of nops, waits, stalls and the op's classes
	Uniform                    // every op costs the same
	MinNops                    // the nops that the op needs
	WaitcntNop                 // its nops, and how strict a wait it needs
	NoCost                     // for procedures that ask for no cost
)

// Cost prices issuing an op now. Only the wait that the op needs counts, not one that the caller asked for.
func (o *Observers) Cost(op *scheduler.Op) float32 {
	if o.config.Cost == Uniform {
		return 0
	}
	profile := o.config.ProfileOf(op)
	s := o.peek(op, profile)
	if o.config.Cost == MinNops {
		return float32(s.Fix.WaitStates())
	}
	need := s.Wait.Need
	vmPressure := o.pressure(need, asm.LoadCounter, asm.StoreCounter)
	lgkmPressure := o.pressure(need, asm.DSCounter, asm.KMCounter)
	if o.config.Cost == WaitcntNop {
		return float32(s.Fix.WaitStates() + vmPressure + lgkmPressure + o.pressure(need, asm.ExpCounter, asm.ExpCounter))
	}
	if profile.Class&freeBarrier != 0 && need.Empty() {
		return 0
	}

	w, sum := o.weights, float32(0)
	add := func(weight float32, term int) {
		sum += float32(weight * float32(term)) // the conversion forbids a fused multiply-add, which would round differently
	}
	add(w.nops, s.Fix.WaitStates())
	add(w.vmPressure, vmPressure)
	add(w.lgkmPressure, lgkmPressure)
	add(w.vmExcess, max(o.queued(op, need, asm.LoadCounter, asm.StoreCounter)-w.vmLength, 0))
	add(w.lgkmExcess, max(o.queued(op, need, asm.DSCounter, asm.KMCounter)-w.lgkmLength, 0))
	add(stallWeight, s.stall)
	for classes := profile.Class & (1<<weightedClasses - 1); classes != 0; classes &= classes - 1 {
		sum += w.classes[bits.TrailingZeros16(uint16(classes))]
	}
	return sum
}

// pressure is 0 if a wait names neither of two counters, and grows as the wait gets stricter.
func (o *Observers) pressure(need waitcount.Counts, a, b asm.Counter) int {
	if count, waits := need.Least(a, b); waits {
		return waitcount.Maximum(o.machine.GPU.ID, o.machine.Model, a) + 1 - count
	}
	return 0
}

// queued is how many operations two counters would have pending, once the op had waited and issued.
func (o *Observers) queued(op *scheduler.Op, need waitcount.Counts, a, b asm.Counter) int {
	length := func(counter, sharer asm.Counter) int {
		length := o.padder.Pending(counter)
		if count, waits := need.Least(counter, sharer); waits {
			length = min(length, count)
		}
		if op.Joins(counter) || op.Joins(sharer) {
			length++
		}
		return length
	}
	// Where the two share a register, the hardware model keeps one queue for both.
	if o.machine.Model == target.Hardware && waitcount.Shared(o.machine.GPU.ID, b) == a {
		return length(a, b)
	}
	return length(a, a) + length(b, b)
}
