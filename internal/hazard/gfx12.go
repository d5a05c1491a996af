package hazard

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// sgprWorkarounds are gfx120x's hazards. Once a VALU has read an aligned pair of SGPRs, at any time,
// the hardware may miss that a write into that pair is still under way when it is next read.
func sgprWorkarounds(gpu target.Target) []*workaround {
	ldsNopsToForget := uint8(gpu.WaveSize / 8)
	return []*workaround{
		{
			name: SGPRWrittenBySALU, on: gfx120x,
			open: func(t *tracker, e *event) {
				t.noteSGPRReads(e, ldsNopsToForget)
				if e.isSALU {
					t.addSGPRWrites(e)
				}
			},
			outlasts: func(t *tracker, h *threat, e *event) bool {
				return e.drained&asm.SaSdst == 0 && !completesScalarWrites(e) && !t.replacesVCC(h, e) && !t.waitsForVCC(h, e)
			},
			strikes: func(t *tracker, h *threat, e *event) bool {
				return leavesFunction(e) || (e.isVALU || e.isSALU) && t.readsPair(e, h.registers) && !t.waitsForVCC(h, e)
			},
			cure: drain(asm.SaSdst),
		},
		{
			name: SGPRWrittenByVALU, on: gfx120x,
			open: func(t *tracker, e *event) {
				if e.isVALU {
					t.addSGPRWrites(e)
				}
			},
			outlasts: func(t *tracker, h *threat, e *event) bool {
				// A SALU that reads an SGPR waits for every VALU that writes one. vcc has a counter of its own.
				interlocked := sgprs
				if h.registers == vcc {
					interlocked = vcc
				}
				if e.isSALU && t.readsPair(e, interlocked) {
					return false
				}
				return e.drained&valuWriteField(h) == 0 && !completesScalarWrites(e) && !t.replacesVCC(h, e)
			},
			strikes: func(t *tracker, h *threat, e *event) bool {
				return leavesFunction(e) || e.isVALU && t.readsPair(e, h.registers)
			},
			cure: func(h *threat) Fix { return Fix{Drain: valuWriteField(h)} },
		},
	}
}

// everyPair is the pairs that count as read in code that may follow any other: a function, or what comes after a call.
const everyPair = ^uint64(0)

// alignedPairs has a bit for each aligned pair that some ordinary scalar registers lie in. It is 0 for any other register.
func alignedPairs(registers isa.Registers) (pairs uint64) {
	if !ordinaryScalars.Overlaps(registers) {
		return 0
	}
	for register := registers.First &^ 1; register < registers.End(); register += 2 {
		pairs |= 1 << ((register - isa.FirstSGPR) / 2)
	}
	return pairs
}

// noteSGPRReads records the pairs that an event makes hazardous. A long enough run of ds_nop makes all of them safe again.
func (t *tracker) noteSGPRReads(e *event, ldsNopsToForget uint8) {
	if e.Op() == isa.LDSNop {
		t.ldsNops = min(t.ldsNops+1, ldsNopsToForget)
	} else {
		t.ldsNops = 0
	}
	switch {
	case t.ldsNops == ldsNopsToForget:
		t.readPairs = 0
	case e.Has(isa.Call):
		t.readPairs = everyPair
	case e.isVALU && e.readsSGPR:
		for _, registers := range e.Reads {
			t.readPairs |= alignedPairs(registers)
		}
	}
}

// addSGPRWrites opens a threat for each write into a pair that a VALU has read. The halves of vcc are not told apart.
func (t *tracker) addSGPRWrites(e *event) {
	for _, registers := range e.Writes {
		if t.readPairs&alignedPairs(registers) == 0 {
			continue
		}
		if vcc.Overlaps(registers) {
			registers = vcc
		}
		t.add(threat{registers: registers, stage: uint8(oneIf(e.isVALU))})
	}
}

// readsPair reports whether an event reads any of some registers, in a pair that a VALU has read before.
func (t *tracker) readsPair(e *event, registers isa.Registers) bool {
	return e.readsSGPR && !leavesFunction(e) && slices.ContainsFunc(e.Reads, func(read isa.Registers) bool {
		return read.Overlaps(registers) && t.readPairs&alignedPairs(read) != 0
	})
}

// replacesVCC reports whether the threat is about vcc and the event writes that anew. Only the last write of vcc matters.
func (t *tracker) replacesVCC(h *threat, e *event) bool {
	return h.registers == vcc && (e.isVALU || e.isSALU) && t.readPairs&alignedPairs(vcc) != 0 && vcc.OverlapsAny(e.Writes)
}

// waitsForVCC reports whether the threat is about vcc and a SALU reads that while a VALU may have written it last.
// Only where paths join can a SALU's write be open as well. llc then takes the interlock to cover both.
func (t *tracker) waitsForVCC(h *threat, e *event) bool {
	return h.registers == vcc && e.isSALU && t.readsPair(e, vcc) &&
		slices.ContainsFunc(t.threats, func(other threat) bool { return other.registers == vcc && other.stage != 0 })
}

func valuWriteField(h *threat) asm.Dependency {
	if h.registers == vcc {
		return asm.VaVcc
	}
	return asm.VaSdst
}

// completesScalarWrites reports whether the event is a memory instruction that waits for every write of an SGPR.
func completesScalarWrites(e *event) bool { return e.Has(isa.Buffer|isa.Image|isa.SMEM) && !e.isSALU }

// leavesFunction reports whether control goes to code that cannot know which writes are under way.
func leavesFunction(e *event) bool { return e.Has(isa.Call) || e.Has(isa.Jump) && e.Label == "" }
