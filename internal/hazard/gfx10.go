package hazard

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// gfx10Workarounds are the hazards that first came with gfx10.
var gfx10Workarounds = []*workaround{
	// A scalar instruction overwrites a register that vector memory or the LDS has yet to read.
	{
		name: VMEMThenScalarWrite, on: gfx101x,
		open: func(t *tracker, e *event) {
			if e.Has(isa.VectorMemory | isa.LDS) {
				t.addEach(e.Reads, scalars)
			}
		},
		outlasts: func(_ *tracker, _ *threat, e *event) bool {
			waitsForAll := e.wait.drains(asm.LoadCounter) && e.wait.drains(asm.ExpCounter) && e.wait.drainsLGKM()
			return !e.isVALU && !waitsForAll && e.drained&asm.VmVsrc == 0
		},
		strikes: func(_ *tracker, h *threat, e *event) bool {
			return e.Has(isa.SALU|isa.SMEM) && e.namesResultIn(h.registers)
		},
		cure: drain(asm.VmVsrc),
	},

	// A VALU overwrites a register that scalar memory has yet to read.
	{
		name: SMEMThenVectorWrite, on: gfx101x,
		open: func(t *tracker, e *event) {
			if e.Has(isa.SMEM) {
				t.addEach(e.Reads, scalars)
			}
		},
		outlasts: func(_ *tracker, _ *threat, e *event) bool {
			computes := e.Has(isa.SALU) && !e.Tagged(isa.ProgramControl)
			return !computes && !e.wait.drainsLGKM()
		},
		strikes: func(_ *tracker, h *threat, e *event) bool { return e.isVALU && h.registers.OverlapsAny(e.Writes) },
		cure:    func(*threat) Fix { return Fix{ScalarMove: true} },
	},

	// A VALU overwrites exec before another unit has read it.
	{
		name: EXECReadThenWrite, on: gfx101x,
		open: func(t *tracker, e *event) {
			if !e.isVALU && exec.OverlapsAny(e.Reads) {
				t.add(threat{})
			}
		},
		outlasts: func(_ *tracker, _ *threat, e *event) bool { return !hasMaskResult(e) && e.drained&asm.SaSdst == 0 },
		strikes:  func(_ *tracker, _ *threat, e *event) bool { return e.isVALU && exec.OverlapsAny(e.Writes) },
		cure:     drain(asm.SaSdst),
	},

	// The LDS and vector memory are used on either side of a branch.
	{
		name: LDSBranchVMEM, on: gfx101x,
		open: func(t *tracker, e *event) {
			if path := memoryPath(e); path != 0 {
				t.add(threat{stage: path})
			}
		},
		outlasts: func(_ *tracker, h *threat, e *event) bool {
			if e.Has(isa.Branch | isa.Jump) {
				h.stage |= pastBranch
			}
			return memoryPath(e) == 0 && !e.wait.drains(asm.VSCounter)
		},
		strikes: func(_ *tracker, h *threat, e *event) bool {
			path := memoryPath(e)
			return h.stage&pastBranch != 0 && path != 0 && h.stage&path == 0
		},
		cure: func(*threat) Fix { return Fix{DrainStores: true} },
	},

	// A buffer access with bit 1 or 2 in its offset directly follows an image instruction of 16 bytes or more.
	{
		name: NSAThenBuffer, on: gfx101x,
		open: func(t *tracker, e *event) {
			if e.Has(isa.Image) && listedAddresses(e) > mostAddressesIn12Bytes {
				t.add(threat{left: 1})
			}
		},
		outlasts: func(_ *tracker, h *threat, e *event) bool { return h.countDown(int(e.waitStates)) },
		strikes: func(_ *tracker, _ *threat, e *event) bool {
			offset, given := e.Modifier("offset")
			return e.Has(isa.Buffer) && given && (offset.Value&0b110 != 0 || !offset.Resolved)
		},
		cure: remainingNops,
	},

	// s_denorm_mode changes the mode before a floating-point atomic has read it.
	{
		name: AtomicThenDenormMode, on: gfx101x | gfx103x,
		open: func(t *tracker, e *event) {
			if e.Tagged(isa.FloatAtomic) {
				t.add(threat{left: 3})
			}
		},
		outlasts: func(_ *tracker, h *threat, e *event) bool {
			return !e.isVALU && !e.Has(isa.Wait) && h.countDown(int(e.waitStates))
		},
		strikes: func(_ *tracker, _ *threat, e *event) bool { return e.Op() == isa.DenormMode },
		cure:    remainingNops,
	},

	// A permlane is the next VALU to run after a comparison that writes exec.
	{
		name: CmpxThenPermlane, on: gfx101x | gfx11 | gfx120x | gfx1250,
		open: func(t *tracker, e *event) {
			if e.Has(isa.Compare) && exec.OverlapsAny(e.Writes) {
				t.add(threat{})
			}
		},
		outlasts: func(_ *tracker, _ *threat, e *event) bool { return !e.isVALU || e.Op() == isa.VectorNop },
		strikes:  func(_ *tracker, _ *threat, e *event) bool { return e.Has(isa.Permlane) },
		cure:     func(*threat) Fix { return Fix{VectorMove: true} },
	},
}

// addEach opens a threat for each of some operands that lies in a range.
func (t *tracker) addEach(operands []isa.Registers, within isa.Registers) {
	for _, registers := range operands {
		if within.Overlaps(registers) {
			t.add(threat{registers: registers})
		}
	}
}

// hasMaskResult reports whether a VALU writes a bit for each lane, as a comparison or a carry does, even if only to null.
func hasMaskResult(e *event) bool {
	if !e.isVALU || e.Has(isa.ReadLane) {
		return false
	}
	return scalars.OverlapsAny(e.Writes) || e.Dests > 0 && e.Operands[e.Dests-1].Kind == asm.Off
}

// The stage of LDSBranchVMEM has the path that the last access took, and whether a branch has followed it.
const (
	throughLDS uint8 = 1 << iota
	throughVMEM
	pastBranch
)

func memoryPath(e *event) uint8 {
	switch {
	case e.Has(isa.LDS | isa.IntoLDS):
		return throughLDS
	case e.Has(isa.VectorMemory):
		return throughVMEM
	}
	return 0
}

// An image instruction that lists its addresses one by one has the first in its 8 bytes, and four more in each further word.
const mostAddressesIn12Bytes = 5

// listedAddresses counts an image instruction's address operands, which lie between its data and its descriptors.
func listedAddresses(e *event) (count int) {
	for i := 1; e.Register(i).IsVector(); i++ {
		count++
	}
	return count
}
