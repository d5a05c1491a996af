package streams

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// bindTurns keeps other streams from coming between the instructions that belong together: an s_clause and its
// members, a hint or a switch of banks and the next instruction, and MSG_DEALLOC_VGPRS and the nop that it needs.
func (p *Program) bindTurns() {
	for _, stream := range p.streams {
		remaining := 0 // instructions that are still to be bound to the entry before them
		for i, e := range stream {
			if e.Kind == asm.Operation {
				remaining = max(remaining-1, p.boundAfter(stream, i))
			}
			if i+1 == len(stream) || e.sync != nil || !p.canBeBound(stream[i+1]) {
				remaining = 0
			}
			e.bindsNext = remaining > 0
		}
	}
}

// boundAfter is how many of the instructions after an entry belong with it.
func (p *Program) boundAfter(stream []*entry, i int) int {
	switch e := stream[i]; {
	case e.Instruction.Op() == isa.DelayALU, e.Instruction.Op() == isa.SetVGPRMSB:
		return 1
	case e.Has(isa.Nop):
		for _, next := range stream[i+1:] {
			if next.ReleasesVGPRs(p.options.GPU.ID) {
				return 1
			}
			if next.Kind == asm.Operation {
				break
			}
		}
		return 0
	default:
		return e.ClauseLength()
	}
}

// canBeBound reports whether an entry is sure to be ready as soon as the one before it has been issued.
func (p *Program) canBeBound(e *entry) bool {
	return e.sync == nil && e.lock == NoLock && e.Kind != asm.Label && !e.Has(isa.Control)
}

// pricedBy returns the op that a turn's cost depends on, which is not a hint that opens it.
func (p *Program) pricedBy(e *entry) *entry {
	const mostSkipped = 4
	for skipped := 0; e.bindsNext && skipped < mostSkipped && (e.Kind != asm.Operation || e.Tagged(isa.Steers)); skipped++ {
		e = p.entries[e.ID+1]
	}
	return e
}
