package hazard

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// gfx11Workarounds are the hazards that first came with gfx11.
var gfx11Workarounds = []*workaround{
	// A VALU reads a transcendental's result, with at most five VALUs and at most one transcendental between them.
	{
		name: TransUse, on: gfx110x,
		open: func(t *tracker, e *event) {
			if e.Has(isa.Transcendental) {
				t.add(threat{registers: e.halves(0), left: 6})
			}
		},
		outlasts: func(t *tracker, h *threat, e *event) bool {
			h.stage += uint8(oneIf(e.Has(isa.Transcendental)))
			return h.stage <= 1 && !e.drainsVALU() && countsVALUs(t, h, e)
		},
		strikes: func(_ *tracker, h *threat, e *event) bool { return h.registers.OverlapsAny(e.sources) },
		cure:    drain(asm.VaVdst),
	},

	// A VALU reads two recent results, between whose producers a SALU wrote exec.
	{
		name: PartialForwarding, on: gfx11, wave64: true,
		open: func(t *tracker, e *event) {
			for _, registers := range e.results {
				if registers.Count > 0 && registers.First < 2*isa.FirstAGPR {
					t.add(threat{registers: registers, left: mostBetweenResults + 1})
				}
			}
		},
		outlasts: outlastsForwarding,
		strikes:  readsAcrossEXECWrite,
		cure: func(h *threat) Fix {
			if h.stage != pastEXECWrite {
				return Fix{}
			}
			return Fix{Drain: asm.VaVdst}
		},
	},

	// An ALU overwrites an SGPR that a VALU has read as a mask. The wait goes after the write, before anything reads it.
	{
		name: MaskWrite, on: gfx11, wave64: true,
		open: func(t *tracker, e *event) {
			mask := maskOf(e)
			for register := mask.First; register < mask.End(); register++ {
				if half := isa.Register(register); ordinaryScalars.Overlaps(half) {
					t.add(threat{registers: half})
				}
			}
		},
		outlasts: func(_ *tracker, h *threat, e *event) bool { return !h.registers.OverlapsAny(e.Writes) },
		strikes: func(_ *tracker, h *threat, e *event) bool {
			return (e.isVALU || e.isSALU) && h.registers.OverlapsAny(e.Writes)
		},
		cureAfter: drainAfterWrite,
	},

	// A WMMA is the next VALU after the one that computes a factor of it.
	{
		name: WMMAThenWMMA, on: gfx11 | gfx120x | gfx1250,
		open: func(t *tracker, e *event) {
			if e.Has(isa.WMMA) {
				t.add(threat{registers: e.halves(0), left: 1})
			}
		},
		outlasts: countsVALUs,
		strikes:  multipliesResult,
		cure:     remainingVectorNops,
	},
}

// The most VALUs that may lie between the two results of PartialForwarding, and between the second and its reader.
const (
	mostBetweenResults = 2
	mostBeforeReader   = 4
)

// pastEXECWrite is the stage of PartialForwarding in which a SALU has written exec since the first result.
const pastEXECWrite = 1

func outlastsForwarding(_ *tracker, h *threat, e *event) bool {
	switch {
	case e.drainsVALU():
		return false
	case e.isSALU && h.stage != pastEXECWrite && exec.OverlapsAny(e.Writes):
		h.stage = pastEXECWrite
		h.left += mostBeforeReader + 1
	case e.isVALU && h.stage == pastEXECWrite:
		h.since = append(slices.Clip(h.since), e)
	}
	return h.countDown(oneIf(e.isVALU))
}

// readsAcrossEXECWrite reports whether one of an event's sources was last written by the
// threat's producer, while the newest of its sources was written after exec, and soon enough.
func readsAcrossEXECWrite(_ *tracker, h *threat, e *event) bool {
	isFirstResult := func(source isa.Registers) bool {
		return source.Overlaps(h.registers) && !slices.ContainsFunc(h.since, func(later *event) bool { return source.OverlapsAny(later.results) })
	}
	if len(h.since) == 0 || !slices.ContainsFunc(e.sources, isFirstResult) {
		return false
	}
	sinceFirst := mostBetweenResults + mostBeforeReader + 2 - int(h.left)
	for sinceSecond := range len(h.since) {
		second := h.since[len(h.since)-1-sinceSecond]
		if slices.ContainsFunc(e.sources, func(source isa.Registers) bool {
			return source.First < 2*isa.FirstAGPR && source.OverlapsAny(second.results)
		}) {
			return sinceSecond <= mostBeforeReader && sinceFirst-sinceSecond-1 <= mostBetweenResults
		}
	}
	return false
}

// maskOf returns the registers from which a VALU takes a bit for each lane, to select by or as a carry.
func maskOf(e *event) isa.Registers {
	switch {
	case e.Tagged(isa.DivFMAS):
		return vcc
	case e.Tagged(isa.ReadsMask) && len(e.Operands) > 0:
		return e.Register(len(e.Operands) - 1)
	}
	return isa.Registers{}
}

// drainAfterWrite returns the wait that completes an ALU's write of the threat's register.
func drainAfterWrite(h *threat, e *event) Fix {
	switch {
	case e.isSALU:
		return Fix{DrainAfter: asm.SaSdst}
	case vcc.Overlaps(h.registers):
		return Fix{DrainAfter: asm.VaVcc}
	}
	return Fix{DrainAfter: asm.VaSdst}
}

// multipliesResult reports whether the event is a WMMA that has the threat's registers as A, B or its sparse index.
func multipliesResult(_ *tracker, h *threat, e *event) bool {
	if !e.Has(isa.WMMA) {
		return false
	}
	return h.registers.Overlaps(e.halves(1)) || h.registers.Overlaps(e.halves(2)) || e.Has(isa.Sparse) && h.registers.Overlaps(e.halves(3))
}
