package hazard

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// gfx1250Workarounds are the hazards of gfx125x, on which transcendentals and WMMAs run beside other VALUs.
var gfx1250Workarounds = []*workaround{
	// The next VALU after a transcendental reads its result or overwrites its source.
	{
		name: TransCoexecution, on: gfx1250,
		open: func(t *tracker, e *event) {
			if !e.Has(isa.Transcendental) {
				return
			}
			t.add(threat{registers: e.halves(0), stage: beingWritten, left: 1})
			for _, source := range e.sources {
				t.add(threat{registers: source, stage: beingRead, left: 1})
			}
		},
		outlasts: countsVALUs,
		strikes: func(_ *tracker, h *threat, e *event) bool {
			if !e.isVALU || e.Has(isa.Transcendental) {
				return false
			}
			if h.stage == beingWritten {
				return h.registers.OverlapsAny(e.sources)
			}
			return h.registers.Overlaps(mainResult(e))
		},
		cure: remainingVectorNops,
	},

	// A WMMA multiplies the result of one that is still running.
	{
		name: WMMAThenWMMA, on: gfx1250,
		open: func(t *tracker, e *event) {
			if overlap := overlappingVALUs(e); overlap > 0 {
				t.add(threat{registers: e.halves(0), left: overlap + 1})
			}
		},
		outlasts: countsVALUs,
		strikes:  func(t *tracker, h *threat, e *event) bool { return e.Has(isa.XDL) && multipliesResult(t, h, e) },
		cure:     remainingVectorNops,
	},

	// A VALU uses the result of a WMMA that is still running, or overwrites its A, B or sparse index.
	{
		name: WMMAThenVALU, on: gfx1250,
		open: func(t *tracker, e *event) {
			overlap := overlappingVALUs(e)
			if overlap == 0 {
				return
			}
			t.add(threat{registers: e.halves(0), stage: beingWritten, left: overlap})
			for operand := 1; operand <= 2+oneIf(e.Has(isa.Sparse)); operand++ {
				t.add(threat{registers: e.halves(operand), stage: beingRead, left: overlap})
			}
		},
		outlasts: countsVALUs,
		strikes: func(_ *tracker, h *threat, e *event) bool {
			if !e.isVALU || e.Has(isa.WMMA|isa.Transcendental) {
				return false
			}
			return h.stage == beingWritten && h.registers.OverlapsAny(e.sources) || h.registers.Overlaps(mainResult(e))
		},
		cure: remainingVectorNops,
	},

	// s_getreg reads a register that instructions which are still running may change.
	{
		name: StatusRead, on: gfx1250,
		demands: func(t *tracker, e *event) Fix {
			if e.Op() != isa.GetHardwareReg || !e.HardwareField().Registers.OverlapsAny(statusRegisters) || t.drained == asm.AllDependencies {
				return Fix{}
			}
			return Fix{Drain: asm.AllDependencies}
		},
	},

	// s_setreg writes MODE. llc pads only a write of its lowest bit alone, and its own code relies on that.
	{
		name: ModeWrite, on: gfx1250,
		demands: func(t *tracker, e *event) Fix {
			const vectorNops = 2
			if !e.Tagged(isa.SetsHardwareReg) || e.HardwareField() != (asm.HardwareField{Registers: mode, First: 0, Count: 1}) {
				return Fix{}
			}
			return Fix{VectorNops: vectorNops - min(t.vectorNops, vectorNops)}
		},
	},

	// ds_atomic_async_barrier_arrive_b64 must not overlap other memory instructions' reads of their sources.
	{
		name: AsyncBarrierArrive, on: gfx1250,
		demands: func(t *tracker, e *event) Fix {
			if e.Op() != isa.AsyncArrive {
				return Fix{}
			}
			return Fix{Drain: asm.VmVsrc &^ t.drained, DrainAfter: asm.VmVsrc}
		},
	},

	// The flat scratch base is read while a write of s102 or s103, which may be forwarded in its place, is under way.
	{
		name: ScratchBase, on: gfx1250,
		open: func(t *tracker, e *event) {
			for half := range uint16(2) {
				if register := isa.Register(isa.FlatScratch + half); register.OverlapsAny(e.Writes) {
					t.add(threat{registers: register, left: 10})
				}
			}
		},
		outlasts: func(_ *tracker, h *threat, e *event) bool {
			writesScalar := (e.isSALU || e.isVALU) && scalars.OverlapsAny(e.Writes)
			return e.drained&scalarWrites != scalarWrites && h.countDown(oneIf(writesScalar))
		},
		strikes: func(_ *tracker, h *threat, e *event) bool {
			return readsScratchBase(e, h.registers.First-isa.FlatScratch)
		},
		cure: drain(scalarWrites),
	},
}

// The stages of a threat from an instruction that runs beside later ones say what it does with the registers.
const (
	beingWritten uint8 = iota
	beingRead
)

const scalarWrites = asm.SaSdst | asm.VaSdst

// statusRegisters are STATUS, STATE_PRIV, EXCP_FLAG_PRIV and EXCP_FLAG_USER.
var statusRegisters = []isa.Registers{hardwareRegister(2), hardwareRegister(4), hardwareRegister(17), hardwareRegister(18)}

func hardwareRegister(id uint16) isa.Registers { return isa.Register(isa.FirstHardware + id) }

// mainResult returns, in halves, the one destination in which llc looks for an overwritten operand.
// It sees none in a comparison or a dual-issue pair, and it takes the LDS address of an asynchronous load for one.
func mainResult(e *event) isa.Registers {
	if e.Has(isa.IntoLDS) && e.Has(isa.Async) {
		return e.halves(0)
	}
	if len(e.results) == 0 || e.Second != nil || e.Has(isa.Compare) {
		return isa.Registers{}
	}
	return e.results[0]
}

// overlappingVALUs is how many VALUs may issue while a WMMA runs. It is 0 for any other instruction, and for a WMMA that runs alone.
func overlappingVALUs(e *event) uint8 {
	if !e.Has(isa.WMMA) || !e.Has(isa.XDL) {
		return 0
	}
	latency := e.Form.Latency()
	if e.Tagged(isa.ChoosesFormats) {
		latency = 8 << oneIf(e.HasEightBitInput())
	}
	if e.Has(isa.Sparse) {
		return uint8(latency / 4)
	}
	return uint8(latency / 2)
}

// readsScratchBase reports whether an event reads the low (0) or high (1) half of the flat scratch base.
func readsScratchBase(e *event, half uint16) bool {
	const lowHalfID = 20
	if e.Op() == isa.GetHardwareReg {
		return e.HardwareField().Registers.Overlaps(hardwareRegister(lowHalfID + half))
	}
	return namesScratchBase(e.Instruction, half) || e.Second != nil && namesScratchBase(e.Second, half)
}

func namesScratchBase(in *asm.Instruction, half uint16) bool {
	for i := range in.Operands {
		needs := in.Operands[i].Needs
		isWhole := i < len(in.Form.Operands) && in.Form.Operands[i].Width == 2
		if needs.Has(isa.ScratchBaseLow) && (half == 0 || isWhole) || needs.Has(isa.ScratchBaseHigh) && half == 1 {
			return true
		}
	}
	return false
}
