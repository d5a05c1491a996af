package waitcount

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Raised lists the counters that an instruction raises until it finishes.
func Raised(gpu target.ID, in *asm.Instruction) CounterSet {
	split := gpu.Generation() >= target.GFX12
	switch {
	case in.Has(isa.Tensor):
		return 1 << asm.TensorCounter
	case in.Has(isa.Async):
		return 1 << asm.AsyncCounter
	case in.Has(isa.Export), in.Has(isa.Load) && in.Has(isa.Interpolation):
		return 1 << asm.ExpCounter
	case in.Has(isa.LDS):
		return 1 << asm.DSCounter
	case in.Has(isa.SMEM | isa.Message):
		return 1 << asm.KMCounter
	case !in.Has(isa.VectorMemory):
		return 0
	case split && in.Tagged(isa.TracesRays):
		return 1 << asm.BVHCounter
	case split && in.Tagged(isa.Samples):
		return 1 << asm.SampleCounter
	}
	var set CounterSet
	if in.Has(isa.Load|isa.Returns) || in.Tagged(isa.CountsAsLoad) {
		set = 1 << asm.LoadCounter
	} else if in.Has(isa.Store|isa.Atomic) || in.Tagged(isa.CountsAsStore) {
		set = 1 << asm.StoreCounter
	}
	if in.Has(isa.Flat) && set != 0 {
		set |= 1 << asm.DSCounter
	}
	return set
}

// AnyBuffer stands for LDS traffic that may touch any buffer.
const AnyBuffer = -1

// Op is an instruction as the tracker sees it.
type Op struct {
	*asm.Instruction
	Explicit Wait    // the wait that the caller put before it
	Buffers  []int32 // the LDS buffers that it touches, or that a barrier orders; none means any

	// waitsForHash has a bit in common with the hash of every pending operation that it could have to wait for.
	waitsForHash uint64
	raises       CounterSet
	traffic      resource // what it does to the LDS while it is pending, if anything

	unordered         bool // it may finish before older operations on its counters
	isBarrier         bool // other waves go on from here, relying on this wave's LDS traffic
	isShuffle         bool // it moves data between lanes, and touches no byte of the LDS
	overwritesInOrder bool // it is a load that cannot finish before an older one into the same register
}

// Prepare classifies an instruction of any kind.
func (r *Rules) Prepare(in *asm.Instruction) Op {
	op := Op{Instruction: in, raises: Raised(r.gpu, in), isBarrier: in.Tagged(isa.ArrivesAtBarrier)}
	for _, list := range [...][]isa.Registers{in.Reads, in.Writes} {
		for _, registers := range list {
			op.waitsForHash |= registers.Buckets()
		}
	}
	if in.Has(isa.Call | isa.Jump) {
		op.waitsForHash = ^uint64(0)
	} else if op.isBarrier || in.Has(isa.LDS|isa.Flat) {
		op.waitsForHash |= ldsHash
	}
	if op.raises == 0 {
		return op
	}
	switch {
	case in.Has(isa.IntoLDS|isa.Tensor) || op.raises.Has(asm.AsyncCounter):
		op.traffic = ldsFill
	case in.Has(isa.LDS | isa.Flat):
		op.traffic = ldsAccess
	}
	_, global := in.Modifier("gds")
	op.unordered = global || in.Has(r.unordered) || in.Has(isa.Message) && in.Dests > 0
	op.isShuffle = r.knowsShuffles && in.Has(isa.Shuffle)
	op.overwritesInOrder = op.raises == 1<<asm.LoadCounter && r.counters[asm.LoadCounter].writesInOrder
	return op
}

// Joins reports whether the instruction raises a counter.
func (op *Op) Joins(counter asm.Counter) bool { return op.raises.Has(counter) }
