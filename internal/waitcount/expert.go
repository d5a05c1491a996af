package waitcount

import (
	"math/bits"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// In gfx12's expert scheduling mode the hardware stops checking VGPRs between the vector ALU and the memory
// units. The program must wait on va_vdst for results, and on vm_vsrc before it overwrites a memory instruction's sources.

// expertCounters are in the order in which s_wait_alu is printed.
var expertCounters = []asm.Counter{asm.VALUResultCounter, asm.MemorySourceCounter}

// expertSwitch says whether an instruction sets the scheduling mode, and if the text shows to what, whether that is the expert one.
func expertSwitch(in *asm.Instruction) (sets, known, on bool) {
	const scheduleMode, modeBits = isa.FirstHardware + 26, 3
	if !in.Tagged(isa.SetsHardwareReg) || len(in.Operands) < 2 {
		return false, false, false
	}
	field := in.HardwareField()
	written := int64(field.Mask() & modeBits)
	if field.Registers != isa.Register(scheduleMode) || written == 0 {
		return false, false, false
	}
	value := in.Operands[1]
	on = value.Value<<bits.TrailingZeros32(field.Mask())&written != 0
	return true, value.Kind == asm.Integer && (on || written == modeBits), on
}

// followExpertMode records what an instruction does to the mode and, while that is on, to its two counters.
func (r *Rules) followExpertMode(p *Pending, op *Op, index int32) {
	switch sets, known, on := expertSwitch(op.Instruction); {
	case known:
		p.expert = on
		if !on {
			r.wait(p, Counts{asm.VALUResultCounter: 1, asm.MemorySourceCounter: 1})
		}
	case sets && !r.lenient:
		p.expert = true
	case !p.expert:
	case op.Op() == isa.WaitDependencies:
		r.wait(p, expertCounts(op.Instruction))
	case op.Has(isa.Vector):
		pipeline := r.arithmeticPipeline(op)
		r.count(p, asm.VALUResultCounter, pipeline)
		for _, registers := range op.Writes {
			if registers.IsVector() {
				p.hold(claim{registers: registers, buffer: AnyBuffer, holds: result, counter: asm.VALUResultCounter, pipeline: pipeline}, index)
			}
		}
		// A WMMA reads its sources late, so a load can overtake it. LLVM 22 misses this; later versions wait for it.
		for _, registers := range op.Reads {
			if op.Has(isa.WMMA) && registers.IsVector() {
				p.hold(claim{registers: registers, buffer: AnyBuffer, holds: source, counter: asm.VALUResultCounter, pipeline: pipeline}, index)
			}
		}
	case op.Has(isa.VectorMemory | isa.LDS):
		c := claim{counter: asm.MemorySourceCounter, finishes: op.finishingCounter()}
		if op.Has(isa.LDS) {
			c.pipeline = ldsPipeline
		} else if op.Has(isa.Flat | isa.Global | isa.Scratch) {
			c.pipeline = flatPipeline
		}
		r.count(p, c.counter, c.pipeline)
		p.holdSources(op, c, index, isa.Registers.IsVector)
	}
}

func (r *Rules) arithmeticPipeline(op *Op) pipeline {
	switch {
	case op.Has(isa.XDL):
		return matrixPipeline
	case op.Has(isa.Transcendental):
		return transcendentalPipeline
	case op.Tagged(isa.DoublePrecision) && !r.lenient: // LLVM 22 counts most of these with the rest
		return doublePipeline
	}
	return mainPipeline
}

// expertCounts is what an s_wait_alu waits for on the two counters.
func expertCounts(in *asm.Instruction) (wait Counts) {
	if len(in.Operands) == 0 || in.Operands[0].Kind != asm.Integer {
		return wait
	}
	for counter, field := range map[asm.Counter]asm.Dependency{asm.VALUResultCounter: asm.VaVdst, asm.MemorySourceCounter: asm.VmVsrc} {
		wait.Tighten(counter, int(in.Operands[0].Value)&int(field)>>bits.TrailingZeros16(uint16(field)))
	}
	return wait
}

// hasFinished reports whether a wait shows that the instruction with a claim on vm_vsrc has finished, and so read its sources.
func (p *Pending) hasFinished(limits Counts, it operation) bool {
	count, set := limits.Get(it.finishes)
	// The claim's age counts loads and stores alike, so it is an age on the other counter only if that has all of them.
	sameAge := it.finishes == asm.DSCounter || it.finishes == asm.LoadCounter && p.lengths[asm.StoreCounter] == 0
	return set && it.finishes != asm.XCounter && (count == 0 || sameAge && count <= int(it.age))
}
