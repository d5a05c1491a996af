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
	case in.Has(isa.SMEM | isa.Message), in.Op() == isa.SignalIsFirst, in.Op() == isa.BarrierLeave:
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

// pipeline is a kind of operation within a counter. Operations of one kind finish in order, but keep no order with the others.
type pipeline uint8

const (
	mainPipeline  pipeline = iota
	storePipeline          // of the asynchronous and tensor copies
	messagePipeline
	gdsPipeline
	// The pipelines that read or write VGPRs, as expert scheduling mode counts them.
	ldsPipeline
	flatPipeline
	matrixPipeline
	transcendentalPipeline
	doublePipeline
)

// returnPaths are the ways by which loads reach their registers. They leave vmcnt in order, but do not write in order.
type returnPaths uint8

const (
	plainPath returnPaths = 1 << iota
	samplerPath
	rayPath
)

// Op is an instruction as the tracker sees it.
type Op struct {
	*asm.Instruction
	Explicit Wait    // the wait that the caller put before it
	Buffers  []int32 // the LDS buffers that it touches, or that a barrier orders; none means any

	// waitsForHash has a bit in common with the hash of every pending operation that it could have to wait for.
	waitsForHash uint64
	raises       CounterSet // until it finishes
	drains       CounterSet // these must be 0 before it issues, whatever is pending on them
	traffic      resource   // what it does to the LDS while it is pending, if anything
	pipeline     pipeline
	paths        returnPaths // none, unless it is a load and the GPU writes loads in order

	unordered bool // it may finish before older operations on its counters
	isBarrier bool // other waves go on from here, relying on this wave's LDS traffic
	isShuffle bool // it moves data between lanes, and touches no byte of the LDS
	isGDS     bool
}

// Prepare classifies an instruction of any kind.
func (r *Rules) Prepare(in *asm.Instruction) Op {
	op := Op{Instruction: in, raises: Raised(r.gpu, in), drains: r.drainedBy(in), isBarrier: in.Tagged(isa.ArrivesAtBarrier)}
	op.waitsForHash = 1 // even an instruction with no registers waits for a claim on the whole wave
	for _, list := range [...][]isa.Registers{in.Reads, in.Writes} {
		for _, registers := range list {
			op.waitsForHash |= registers.Buckets()
		}
	}
	if in.Has(isa.Call|isa.Jump) || op.drains != 0 {
		op.waitsForHash = ^uint64(0)
	} else if op.isBarrier || in.Has(isa.LDS|isa.Flat|isa.IntoLDS|isa.FromLDS) {
		op.waitsForHash |= ldsHash
	}
	if op.raises == 0 {
		return op
	}
	switch {
	case in.Has(isa.IntoLDS):
		op.traffic = ldsFill
	case in.Has(isa.FromLDS):
		op.traffic = ldsSource
	case in.Has(isa.LDS|isa.Flat) && !in.Has(isa.Async):
		op.traffic = ldsAccess
	}
	_, op.isGDS = in.Modifier("gds")
	op.unordered = in.Has(r.unordered) || op.answersInSCC()
	switch {
	case in.Has(isa.FromLDS) && in.Has(isa.Async|isa.Tensor):
		op.pipeline = storePipeline
	case !r.ordersByKind:
		op.unordered = op.unordered || op.isGDS || in.Has(isa.Message) && in.Dests > 0
	case op.isGDS:
		op.pipeline = gdsPipeline
	case in.Has(isa.Message):
		op.pipeline = messagePipeline
	}
	op.isShuffle = r.knowsShuffles && in.Has(isa.Shuffle)
	if op.raises.Has(asm.LoadCounter) && r.counters[asm.LoadCounter].writesInOrder {
		op.paths = r.returnPathsOf(in)
	}
	return op
}

// drainedBy lists the counters that must be 0 before an instruction.
func (r *Rules) drainedBy(in *asm.Instruction) CounterSet {
	const everything = CounterSet(1<<asm.LoadCounter | 1<<asm.StoreCounter | 1<<asm.DSCounter | 1<<asm.KMCounter |
		1<<asm.ExpCounter | 1<<asm.SampleCounter | 1<<asm.BVHCounter)
	// Before gfx10 a wait for loads is one for stores too. Later, only a fence waits for stores.
	var uncounted CounterSet
	if r.gpu.Generation() > target.GFX9 {
		uncounted = 1 << asm.StoreCounter
	}
	switch {
	case IsReturn(in):
		return everything &^ uncounted
	case in.Tagged(isa.InvalidatesAfterLoads):
		return (1<<asm.LoadCounter | 1<<asm.StoreCounter) &^ uncounted
	case in.Tagged(isa.ArrivesAtBarrier) && r.gpu.Family() <= target.CDNA1:
		return everything // these GPUs cannot back out of a barrier to handle a memory fault
	}
	return 0
}

// IsReturn reports whether an instruction jumps to where the calling convention keeps the return address.
func IsReturn(in *asm.Instruction) bool {
	return in.Has(isa.Jump) && in.Label == "" && in.Register(0) == isa.Registers{First: isa.FirstSGPR + 30, Count: 2}
}

func (r *Rules) returnPathsOf(in *asm.Instruction) returnPaths {
	switch {
	case in.Tagged(isa.TracesRays):
		return rayPath
	case !in.Tagged(isa.Samples):
		return plainPath
	case r.gpu.Family() == target.RDNA35 && in.Tagged(isa.MaySamplePoints):
		return plainPath | samplerPath // the hardware may turn it into a plain load
	}
	return samplerPath
}

// answersInSCC reports whether the op is a barrier instruction whose result comes back later, as a scalar load's does.
func (op *Op) answersInSCC() bool { return op.Has(isa.Barrier) && op.raises != 0 }

// Joins reports whether the instruction raises a counter.
func (op *Op) Joins(counter asm.Counter) bool { return op.raises.Has(counter) }
