package hazard

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// vgprBlock is how many VGPRs gfx90a allocates at a time.
const vgprBlock = 8

// RiskyShifts lists the instructions, by index, that have the hazard Shift64Amount. On gfx90a a 64-bit shift goes wrong if
// its amount is in the last allocated VGPR. As llc does, this suspects the last of any block whose next VGPR the code does not use.
// No added instruction cures it, so it is no part of Pad or Audit.
func (r *Rules) RiskyShifts(code []*asm.Instruction) (shifts []int) {
	if !gfx90a.Has(r.gpu) {
		return nil
	}
	for i, in := range code {
		if amount := in.Register(1); in.Tagged(isa.OneScalarSource) && vgprs.Overlaps(amount) && amount.End()%vgprBlock == 0 {
			shifts = append(shifts, i)
		}
	}
	if len(shifts) == 0 {
		return nil
	}
	var used isa.RegisterSet
	for _, in := range code {
		used.Add(in.Reads...)
		used.Add(in.Writes...)
	}
	return slices.DeleteFunc(shifts, func(i int) bool { return used.HasAny(isa.Register(code[i].Register(1).End())) })
}
