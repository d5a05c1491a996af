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

// UsesVGPRs reports whether the instruction reads or writes a vector register.
func (in *Instruction) UsesVGPRs() bool {
	return slices.ContainsFunc(in.Writes, isa.Registers.IsVector) || slices.ContainsFunc(in.Reads, isa.Registers.IsVector)
}
