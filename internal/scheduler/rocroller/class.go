package rocroller

import (
	"strings"

	"ldsperf/internal/asm"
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
	if in.Has(asm.MFMA) {
		return 0
	}
	starts := func(prefix string) bool { return strings.HasPrefix(in.Name, prefix) }
	has := func(part string) bool { return strings.Contains(in.Name, part) }
	memory := func(own, read, write Class) Class {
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
