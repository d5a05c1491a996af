package rocroller

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Class is a set of the categories into which rocRoller sorts opcodes. They are narrower
// than an opcode's traits: a flat load, for example, is not vector memory to rocRoller.
type Class uint16

// The classes that have a weight come first, in the order in which the cost adds them.
const (
	notMFMA Class = 1 << iota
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

	vmem Class = 1 << iota
	lds
	freeBarrier // a barrier that costs nothing unless it has to wait
)

// ClassOf returns the classes that rocRoller puts an instruction in.
func ClassOf(in *asm.Instruction, gpu target.ID) (c Class) {
	if in.Has(isa.MFMA) {
		return 0
	}
	memory := func(own, read, write Class) Class {
		if in.Has(isa.Load) {
			return own | read
		}
		if in.Has(isa.Store) {
			return own | write
		}
		return own
	}
	switch {
	case in.Has(isa.Wait | isa.Nop):
	case in.Has(isa.AccWrite):
		c = valu | accWrite
	case in.Has(isa.AccRead):
		c = valu | accRead
	case in.Has(isa.VALU):
		c = valu
	case in.Tagged(isa.RocRollerVMEM):
		c = memory(vmem, vmemRead, vmemWrite)
	case in.Has(isa.LDS):
		c = memory(lds, ldsRead, ldsWrite)
	case in.Tagged(isa.ScalarLoad | isa.ScalarStore):
		c = smem
	case in.Has(isa.Barrier) && (gpu.Generation() != target.GFX12 || in.Op() == isa.BarrierWait):
		c = control | freeBarrier
	case in.Has(isa.Branch | isa.EndProgram | isa.Barrier):
		c = control
	case in.Has(isa.SALU | isa.SMEM):
		c = salu
	}
	return c | notMFMA
}
