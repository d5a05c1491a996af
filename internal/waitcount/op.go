package waitcount

import (
	"strings"

	"ldsperf/internal/asm"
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

// Rules are a model's table of counters and their ordering, for one GPU.
type Rules struct {
	gpu   target.ID
	model target.Model
	// queues has the queue that each counter's operations join. rocRoller keeps one
	// for each counter, even where the hardware has one register for two.
	queues  [asm.Counters]asm.Counter
	maxima  [asm.Counters]uint8 // of the hardware's registers
	blocked bool                // issue stalls while a counter is full, which finishes the oldest operation
}

// For returns a model's rules.
func For(gpu target.ID, model target.Model) *Rules {
	r := &Rules{gpu: gpu, model: model, blocked: gpu.Generation() == target.GFX9}
	for counter := range asm.Counters {
		r.queues[counter], r.maxima[counter] = counter, uint8(counter.Maximum(gpu))
		if model == target.Hardware || counter == asm.VSCounter {
			r.queues[counter] = Shared(gpu, counter)
		}
	}
	return r
}

// AnyBuffer stands for LDS traffic that may touch any buffer.
const AnyBuffer = -1

// Op is an instruction as the tracker sees it.
type Op struct {
	*asm.Instruction
	Explicit Wait    // that the caller put before it
	Buffers  []int32 // of the LDS, that it touches or that a barrier orders; none means any

	touches   uint64 // the buckets of every claim that it could wait for
	raises    CounterSet
	traffic   holding // what it does to the LDS while it is pending, if anything
	unordered bool    // it may finish before older operations on its counters
	gathers   bool    // a barrier that other waves' LDS traffic relies on
	shuffles  bool    // it moves data between lanes, and touches no byte of the LDS
	follows   bool    // a load that cannot finish before an older one into the same register
}

// Prepare classifies an instruction of any kind.
func (r *Rules) Prepare(in *asm.Instruction) Op {
	op := Op{Instruction: in, raises: Raised(r.gpu, in), gathers: in.Name == "s_barrier" || strings.HasPrefix(in.Name, "s_barrier_signal")}
	for _, list := range [...][]asm.Registers{in.Reads, in.Writes} {
		for _, registers := range list {
			op.touches |= registers.Buckets()
		}
	}
	if in.Has(asm.Call | asm.Jump) {
		op.touches = ^uint64(0)
	} else if op.gathers || in.Has(asm.LDS|asm.Flat) {
		op.touches |= ldsBucket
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
	op.unordered = global || in.Has(asm.SMEM) || in.Has(asm.Message) && in.Dests > 0
	if r.model == target.RocRoller {
		op.unordered = op.unordered || in.Has(asm.Global|asm.Scratch|asm.Flat)
		return op
	}
	op.unordered = op.unordered || in.Has(asm.Message|asm.Export) || in.Has(asm.Flat) && r.gpu.Generation() == target.GFX9
	op.shuffles = strings.Contains(in.Name, "permute") || strings.Contains(in.Name, "swizzle")
	op.follows = op.raises == 1<<asm.LoadCounter && r.gpu.Generation() < target.GFX12
	return op
}

// Joins reports whether the instruction raises a counter.
func (op *Op) Joins(counter asm.Counter) bool { return op.raises.Has(counter) }
