package asm

import (
	"fmt"
	"slices"

	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// This file describes the instructions whose meaning depends on what stands next to them.

// ClauseLength is how many instructions an s_clause governs, or 0 for any other line.
func (in *Instruction) ClauseLength() int {
	if in.Op() != isa.Clause || len(in.Operands) != 1 || in.Operands[0].Kind != Integer {
		return 0
	}
	return int(in.Operands[0].Value&63) + 1
}

// SpellClause returns the s_clause for so many instructions, which must be at least two.
func SpellClause(length int) string { return fmt.Sprintf("s_clause %#x", length-1) }

// ReleasesVGPRs reports whether the instruction sends MSG_DEALLOC_VGPRS.
func (in *Instruction) ReleasesVGPRs(gpu target.ID) bool {
	const deallocVGPRs = 3
	return gpu.Generation() >= target.GFX11 && in.Op() == isa.SendMessage &&
		len(in.Operands) == 1 && in.Operands[0].Kind == Integer && in.Operands[0].Value&0xff == deallocVGPRs
}

// IsIdle reports whether an instruction is one of those that cure a hazard by doing nothing: v_nop, a move onto itself, and a write of null.
func (in *Instruction) IsIdle() bool {
	writesNull := in.Dests == 1 && len(in.Writes) == 0 && (in.Has(isa.Compare) || in.Tagged(isa.ScalarMove))
	return in.Op() == isa.VectorNop || writesNull || in.CopiesVGPR() && in.Register(0) == in.Register(1)
}

// CopiesVGPR reports whether an instruction does nothing but copy one vector register to another.
func (in *Instruction) CopiesVGPR() bool {
	return in.Op() == isa.VectorMove && in.Form.Encoding == isa.Plain && in.Second == nil && in.Register(1).IsVector()
}

// UsesVGPRs reports whether the instruction reads or writes a vector register.
func (in *Instruction) UsesVGPRs() bool {
	return slices.ContainsFunc(in.Writes, isa.Registers.IsVector) || slices.ContainsFunc(in.Reads, isa.Registers.IsVector)
}
