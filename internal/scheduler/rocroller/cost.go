package scheduler

import (
	"cmp"
	"math/bits"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/target"
	"ldsperf/internal/waitcount"
)

// class is rocRoller's view of an opcode, which is narrower than its traits.
type class uint16

// The weighted classes come first, in the order in which their terms are added.
const (
	notMFMA class = 1 << iota
	smem
	control
	salu
	vmemRead
	vmemWrite
	ldsRead
	ldsWrite
	valu
	accWrite
	accRead
	weightedClasses = iota

	vmem class = 1 << iota
	lds
	freeBarrier // it costs nothing, unless it has to wait
)

func classOf(in *asm.Instruction, gpu target.ID) (c class) {
	if in.Has(asm.MFMA) {
		return 0
	}
	starts := func(prefix string) bool { return strings.HasPrefix(in.Name, prefix) }
	has := func(part string) bool { return strings.Contains(in.Name, part) }
	memory := func(own, read, write class) class {
		if has("read") || has("load") {
			return own | read
		}
		if has("write") || has("store") {
			return own | write
		}
		return own
	}
	switch {
	case in.Has(asm.Wait | asm.Nop):
	case in.Has(asm.AccWrite):
		c = valu | accWrite
	case in.Has(asm.AccRead):
		c = valu | accRead
	case in.Has(asm.VALU):
		c = valu
	case starts("buffer_") || starts("global_"):
		c = memory(vmem, vmemRead, vmemWrite)
	case in.Has(asm.LDS):
		c = memory(lds, ldsRead, ldsWrite)
	case starts("s_load") || starts("s_store"):
		c = smem
	case in.Has(asm.Barrier) && (gpu.Generation() != target.GFX12 || in.Name == "s_barrier_wait"):
		c = control | freeBarrier
	case in.Has(asm.Branch | asm.EndProgram | asm.Barrier):
		c = control
	case starts("s_"):
		c = salu
	}
	return c | notMFMA
}

// weights are those that rocRoller tuned for LinearWeighted. Ties hang on their last digits.
type weights struct {
	nops, vmPressure, lgkmPressure, vmExcess, lgkmExcess float32
	classes                                              [weightedClasses]float32
	vmLength, lgkmLength                                 int // beyond which a queue is in excess
}

const stallWeight = 1000

var (
	gfx908Weights = weights{620.4482, 203.68521, 318.37308, 35.20837, 26.945053,
		[...]float32{117.913734, 82.61123, 159.00194, 86.74764, 161.75424, 128.64699, 144.1002, 66.836685, 204.34499, 59.743294, 90.37657}, 12, 15}
	gfx90aWeights = weights{102.160645, 175.18015, 57.4279, 28.444962, 514.00305,
		[...]float32{1126.0098, 51.73436, 52.20563, 187.61842, 132.5154, 211.77882, 305.8035, 374.8771, 34.887047, 66.943596, 518.21796}, 4, 8}
	gfx942Weights = weights{194.43895, 71.87968, 57.99317, 194.99142, 70.66604,
		[...]float32{33.415268, 12.841718, 110.2016, 159.16039, 187.4233, 122.30684, 35.02311, 103.59301, 81.08374, 113.17367, 605.57874}, 6, 5}
	gfx950Weights = weights{1001.4279, 526.09393, 885.6074, 1435.1211, 134.22253,
		[...]float32{10986.3955, 199.72403, 137.84122, 30.872084, 85.95884, 251.36047, 48.219524, 84.55912, 89.04422, 71.32847, 58.89402}, 35, 35}

	// rocRoller tuned four sets, and uses gfx90a's wherever it has no other.
	tunedWeights = [target.Families]*weights{target.CDNA1: &gfx908Weights, target.CDNA3: &gfx942Weights, target.CDNA4: &gfx950Weights}
)

// cost prices issuing an entry now. Only the wait that it needs counts, not one that the caller asked for.
func (o *observers) cost(cost Cost, e *entry) float32 {
	if cost == Uniform {
		return 0
	}
	s := o.peek(e)
	if cost == MinNops {
		return float32(s.nops)
	}
	vm, lgkm := o.pressure(s.Need, asm.LoadCounter, asm.StoreCounter), o.pressure(s.Need, asm.DSCounter, asm.KMCounter)
	if cost == WaitcntNop {
		return float32(s.nops + vm + lgkm + o.pressure(s.Need, asm.ExpCounter, asm.ExpCounter))
	}
	if e.class&freeBarrier != 0 && s.Need.Empty() {
		return 0
	}
	w, sum := cmp.Or(tunedWeights[o.GPU.Family()], &gfx90aWeights), float32(0)
	add := func(weight float32, term int) {
		sum += float32(weight * float32(term)) // the conversion forbids a fused multiply-add, which rounds otherwise
	}
	add(w.nops, s.nops)
	add(w.vmPressure, vm)
	add(w.lgkmPressure, lgkm)
	add(w.vmExcess, max(o.queued(e, s.Need, asm.LoadCounter, asm.StoreCounter)-w.vmLength, 0))
	add(w.lgkmExcess, max(o.queued(e, s.Need, asm.DSCounter, asm.KMCounter)-w.lgkmLength, 0))
	add(stallWeight, s.stall)
	for classes := e.class & (1<<weightedClasses - 1); classes != 0; classes &= classes - 1 {
		sum += w.classes[bits.TrailingZeros16(uint16(classes))]
	}
	return sum
}

// pressure is 0 for no wait on two counters, and grows as the wait gets stricter.
func (o *observers) pressure(need waitcount.Counts, a, b asm.Counter) int {
	if count, waits := need.Least(a, b); waits {
		return waitcount.Maximum(o.GPU.ID, o.Model, a) + 1 - count
	}
	return 0
}

// queued is how many operations two counters would have pending, once the entry had waited and issued.
func (o *observers) queued(e *entry, need waitcount.Counts, a, b asm.Counter) int {
	length := func(counter, sharer asm.Counter) int {
		length := o.waits.Length(&o.pending, counter)
		if count, waits := need.Least(counter, sharer); waits {
			length = min(length, count)
		}
		if e.Joins(counter) || e.Joins(sharer) {
			length++
		}
		return length
	}
	if o.Model == target.Hardware && waitcount.Shared(o.GPU.ID, b) == a {
		return length(a, b)
	}
	return length(a, a) + length(b, b)
}
