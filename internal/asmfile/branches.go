package asmfile

import (
	"fmt"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// resolveBranches gives a label to each long branch and to each of llvm-objdump's word offsets.
func resolveBranches(entries []entry) []entry {
	r := resolver{labels: map[string]bool{}, wanted: map[int64][]*asm.Instruction{}}
	for _, e := range entries {
		if e.Kind == asm.Label {
			r.labels[e.Label] = true
		}
	}
	for i, e := range entries {
		switch {
		case e.Has(isa.Jump):
			r.followJump(entries[:i+1])
		case e.Has(isa.Branch) && !r.labels[e.Label]: // of several labels at one place, only one is printed
			r.want(e.Instruction, e.from.address, 4*int64(int16(e.from.word)))
		}
	}
	if len(r.wanted) == 0 {
		return entries
	}
	labelled := make([]entry, 0, len(entries)+len(r.wanted))
	for _, e := range entries {
		if branches := r.wanted[e.from.address]; branches != nil {
			place := asm.NewLabel(fmt.Sprintf("0x%x", e.from.address))
			place.Line = e.Line
			for _, branch := range branches {
				branch.Label = place.Label
			}
			from := &statement{kind: label, position: ir.Position{Origin: ir.FromAddress, Source: e.from.position.Source}}
			labelled = append(labelled, entry{Instruction: place, from: from})
			delete(r.wanted, e.from.address)
		}
		labelled = append(labelled, e)
	}
	return labelled
}

type resolver struct {
	labels map[string]bool
	wanted map[int64][]*asm.Instruction // branches, by the address that they go to
}

// want notes a branch by so many bytes from the end of the 4-byte instruction at an address.
func (r *resolver) want(branch *asm.Instruction, address, distance int64) {
	if to := address + 4 + distance; address != noAddress && to != noAddress {
		r.wanted[to] = append(r.wanted[to], branch)
	}
}

// followJump recognises the last entry as a long branch: s_getpc, a sum with the distance to a label, and s_setpc.
func (r *resolver) followJump(entries []entry) {
	const longestIdiom = 16
	jump := entries[len(entries)-1].Instruction
	jump.Label = r.labelIn(jump)
	if jump.Label != "" { // s_add_pc_i64
		return
	}
	var sum *asm.Instruction
	for i := len(entries) - 2; i >= max(len(entries)-longestIdiom, 0); i-- {
		switch e := entries[i]; {
		case e.Has(isa.SMEM) && jump.Register(0).OverlapsAny(e.Writes):
			return
		case e.Tagged(isa.ScalarAdd):
			sum = e.Instruction
		case sum != nil && e.Has(isa.GetPC) && e.Register(0) == jump.Register(0):
			jump.Label = r.labelIn(sum)
			if jump.Label == "" {
				r.want(jump, e.from.address, constantPart(sum))
			}
			return
		}
	}
}

func (r *resolver) labelIn(in *asm.Instruction) string {
	for _, operand := range in.Operands {
		if name := firstName(operand.Text); operand.Kind == asm.Symbol && r.labels[name] {
			return name
		}
	}
	return ""
}

func constantPart(sum *asm.Instruction) (total int64) {
	for _, operand := range sum.Operands {
		total += int64(int32(operand.Value))
	}
	return total
}
