package waitcount

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// gfx1250 replays a memory instruction whose address it failed to translate, so the instruction's sources
// must stay as they are until the translation is done. xcnt counts the translations that are not.

// registerCounters guard only the registers of instructions, and say nothing of memory.
const registerCounters = CounterSet(1<<asm.XCounter | 1<<asm.VALUResultCounter | 1<<asm.MemorySourceCounter)

// translatesAddress reports whether an instruction raises xcnt on a GPU that has it. The asynchronous and tensor copies do not.
func (op *Op) translatesAddress() bool {
	if op.Has(isa.SMEM) {
		return op.Op() != isa.GetBarrierState
	}
	return op.Has(isa.VectorMemory) && !op.Has(isa.CacheControl) && op.raises&(1<<asm.LoadCounter|1<<asm.StoreCounter) != 0
}

// finishingCounter is the counter that a memory instruction leaves last.
func (op *Op) finishingCounter() asm.Counter {
	for counter := range op.raises.All() {
		return counter // a flat access leaves dscnt early, and that comes later in the order
	}
	return asm.XCounter
}

// translate puts an instruction on xcnt.
func (r *Rules) translate(p *Pending, op *Op, index int32) {
	if r.lenient && op.Op() == isa.SetVGPRMSB { // it drains xcnt, which compilers later than LLVM 22 rely on
		r.wait(p, Counts{asm.XCounter: 1})
	}
	if r.counters[asm.XCounter].maximum == 0 || !op.translatesAddress() {
		return
	}
	isScalar := op.Has(isa.SMEM)
	if r.lenient && p.hasMixedTranslations() {
		p.excuseTranslations() // LLVM does not drain only the other kind here
	}
	// Vector translations finish in order, so a load that overwrites an older one's source comes after that and all before it.
	finishedFrom := uint8(255)
	for _, it := range p.operations {
		if it.counter == asm.XCounter && !isScalar && it.registers.OverlapsAny(op.Writes) {
			finishedFrom = min(finishedFrom, it.age)
		}
	}
	p.drop(func(it operation) bool { return it.endedBy(op) || it.counter == asm.XCounter && it.age >= finishedFrom })
	if isScalar {
		r.lengthen(p, asm.XCounter)
	} else {
		r.count(p, asm.XCounter, mainPipeline)
	}
	c := claim{counter: asm.XCounter, finishes: op.finishingCounter(), unordered: isScalar}
	p.holdSources(op, c, index, func(r isa.Registers) bool { return r.First < isa.SCC })
}

// endedBy reports whether a claim on xcnt ends when an instruction issues. The hardware drains xcnt between scalar and vector accesses.
func (c claim) endedBy(op *Op) bool {
	return c.counter == asm.XCounter && op.translatesAddress() && c.unordered != op.Has(isa.SMEM)
}

// hasMixedTranslations reports whether scalar translations may be pending on one path here, and vector ones on another.
func (p *Pending) hasMixedTranslations() bool {
	has := func(scalar bool) bool {
		return slices.ContainsFunc(p.operations, func(it operation) bool { return it.counter == asm.XCounter && it.unordered == scalar && !it.excused })
	}
	return p.lengths[asm.XCounter] > 0 && has(true) && has(false)
}

// excuseIfEitherKindIsSettled is for mixed translations. There LLVM lets a wait that settles either kind stand for both.
func (p *Pending) excuseIfEitherKindIsSettled(limits Counts) {
	if limits.isZero(asm.KMCounter) || limits.isZero(asm.LoadCounter) && p.lengths[asm.StoreCounter] == 0 {
		p.excuseTranslations()
	}
}

func (p *Pending) excuseTranslations() {
	operations := p.operations
	p.operations = operations[:0]
	for _, it := range operations {
		it.excused = it.counter == asm.XCounter
		p.add(it)
	}
}

// releases reports whether a wait on another counter frees a source for good. LLVM sees that in fewer cases than there are.
func (r *Rules) releases(p *Pending, limits Counts, it operation) bool {
	switch it.counter {
	case asm.XCounter:
		count, set := limits.Get(asm.LoadCounter)
		if it.unordered {
			return limits.isZero(asm.KMCounter)
		}
		return set && count <= int(it.age) && p.lengths[asm.StoreCounter] == 0 ||
			r.lenient && it.finishes == asm.StoreCounter && limits.isZero(asm.StoreCounter)
	case asm.MemorySourceCounter:
		return r.lenient && p.hasFinished(limits, it)
	}
	return false
}

// replaysSingly reports whether code never sets the bit of MODE that lets several groups of accesses be replayed.
// A fragment may run after code that has, unless it sets MODE up itself.
func replaysSingly(flow *ir.Flow, isWholeKernel bool) bool {
	const multipleGroups = 1 << 25
	setsMode := false
	for _, in := range flow.Code {
		if !in.Tagged(isa.SetsHardwareReg) || !isa.Register(isa.MODE).OverlapsAny(in.Writes) {
			continue
		}
		if in.HardwareField().Mask()&multipleGroups != 0 {
			return false
		}
		setsMode = true
	}
	return setsMode || isWholeKernel
}
