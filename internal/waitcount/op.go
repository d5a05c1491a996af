package waitcount

import (
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/target"
)

// Raised lists the counters that an instruction raises until it finishes.
func Raised(gpu target.ID, in *asm.Instruction) CounterSet {
	has := func(part string) bool { return strings.Contains(in.Name, part) }
	split := gpu.Generation() >= target.GFX12
	switch {
	case in.Has(asm.Tensor):
		return 1 << asm.TensorCounter
	case in.Has(asm.Async) && has("async"):
		return 1 << asm.AsyncCounter
	case in.Has(asm.Export), in.Has(asm.Load) && (has("param_load") || has("direct_load")):
		return 1 << asm.ExpCounter
	case in.Has(asm.LDS):
		return 1 << asm.DSCounter
	case in.Has(asm.SMEM | asm.Message):
		return 1 << asm.KMCounter
	case !in.Has(asm.VectorMemory):
		return 0
	case in.Has(asm.CacheControl):
		return cacheCounters[in.Name]
	case in.Has(asm.Image) && split && has("bvh"):
		return 1 << asm.BVHCounter
	case in.Has(asm.Image) && split && (has("sample") || has("gather") || has("get_lod") || has("msaa")):
		return 1 << asm.SampleCounter
	}
	var set CounterSet
	if in.Has(asm.Load | asm.Returns) {
		set = 1 << asm.LoadCounter
	} else if in.Has(asm.Store | asm.Atomic) {
		set = 1 << asm.StoreCounter
	}
	if in.Has(asm.Flat) && set != 0 {
		set |= 1 << asm.DSCounter
	}
	return set
}

var cacheCounters = map[string]CounterSet{
	"buffer_wbl2": 1 << asm.LoadCounter, "global_inv": 1 << asm.LoadCounter,
	"global_wb": 1 << asm.StoreCounter, "global_wbinv": 1 << asm.StoreCounter,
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
	op := Op{Instruction: in, raises: Raised(r.gpu, in), isBarrier: ir.ArrivesAtBarrier(in)}
	for _, list := range [...][]asm.Registers{in.Reads, in.Writes} {
		for _, registers := range list {
			op.waitsForHash |= registers.Buckets()
		}
	}
	if in.Has(asm.Call | asm.Jump) {
		op.waitsForHash = ^uint64(0)
	} else if op.isBarrier || in.Has(asm.LDS|asm.Flat) {
		op.waitsForHash |= ldsHash
	}
	if op.raises == 0 {
		return op
	}
	switch {
	case in.Has(asm.IntoLDS|asm.Tensor) || op.raises.Has(asm.AsyncCounter):
		op.traffic = ldsFill
	case in.Has(asm.LDS | asm.Flat):
		op.traffic = ldsAccess
	}
	_, global := in.Modifier("gds")
	op.unordered = global || in.Has(r.unordered) || in.Has(asm.Message) && in.Dests > 0
	op.isShuffle = r.knowsShuffles && (strings.Contains(in.Name, "permute") || strings.Contains(in.Name, "swizzle"))
	op.overwritesInOrder = op.raises == 1<<asm.LoadCounter && r.counters[asm.LoadCounter].writesInOrder
	return op
}

// Joins reports whether the instruction raises a counter.
func (op *Op) Joins(counter asm.Counter) bool { return op.raises.Has(counter) }
