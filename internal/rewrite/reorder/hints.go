package reorder

import (
	"fmt"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// Clauses and s_delay_alu change no result, and the simulation does not see what they gain on the
// hardware. Both speak of the instructions next to them, so they are dropped and then made anew.

// clausesOf returns the length of each clause of a planned region, by the place of its first
// member. A clause is members of one of the original's that are still side by side.
func (l *layout) clausesOf(region int, g *region) map[int]int {
	order, clauses := l.plans[region].order, map[int]int{}
	for first := 0; first < len(order); {
		clause, end := g.nodes[order[first]].clause, first+1
		for clause >= 0 && end < len(order) && g.nodes[order[end]].clause == clause && !l.isPadded(l.starts[region]+end) {
			end++
		}
		if end-first > 1 {
			clauses[first] = end - first
		}
		first = end
	}
	return clauses
}

// delays finds the s_delay_alu that lets other waves issue while an instruction waits for a recent result.
type delays struct {
	// vector and transcendental are the last few such instructions, the newest last. Those whose results have been waited for are nil.
	vector, transcendental []*asm.Instruction
	scalar                 *asm.Instruction // the instruction just before, if it is scalar
}

// before returns the hint for the next instruction, or "", and moves past that instruction.
func (d *delays) before(in *asm.Instruction) (hint string) {
	const vectorReach, transcendentalReach = 4, 3
	if in.Has(isa.Vector) {
		hint = d.hintFor(in)
	}
	remember := func(recent []*asm.Instruction, reach int) []*asm.Instruction {
		return append(recent[max(len(recent)+1-reach, 0):], in)
	}
	switch d.scalar = nil; {
	case in.Has(isa.Transcendental):
		d.transcendental = remember(d.transcendental, transcendentalReach)
	case in.Has(isa.Vector):
		d.vector = remember(d.vector, vectorReach)
	case in.Has(isa.SALU):
		d.scalar = in
	}
	return hint
}

func (d *delays) hintFor(in *asm.Instruction) string {
	feeds := func(producer *asm.Instruction) bool {
		return producer != nil && slices.ContainsFunc(producer.Writes, func(r isa.Registers) bool { return r.OverlapsAny(in.Reads) })
	}
	var awaited []any
	await := func(name string, recent []*asm.Instruction) {
		for i, producer := range slices.Backward(recent) {
			if feeds(producer) {
				awaited = append(awaited, fmt.Sprint(name, len(recent)-i))
				clear(recent[:i+1]) // Results arrive in order.
				return
			}
		}
	}
	await("TRANS32_DEP_", d.transcendental)
	await("VALU_DEP_", d.vector)
	await("SALU_CYCLE_", []*asm.Instruction{d.scalar})
	switch len(awaited) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("s_delay_alu instid0(%s)", awaited...)
	}
	return fmt.Sprintf("s_delay_alu instid0(%s) | instid1(%s)", awaited[:2]...)
}
