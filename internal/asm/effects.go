package asm

import (
	"strings"

	"ldsperf/internal/isa"
)

// findEffects works out what an instruction writes and reads, from its form and the few modifiers that change that.
func (d *Decoder) findEffects(in *Instruction) {
	places := in.Form.Operands
	if in.Has(isa.Image | isa.Unknown) {
		places = guessRoles(in)
	}
	if d.VGPRBanks != 0 {
		d.moveToBanks(in)
	}
	var writeBuffer, readBuffer [8]isa.Registers
	writes, reads := writeBuffer[:0], readBuffer[:0]
	for i := range in.Operands {
		o := &in.Operands[i]
		switch {
		case o.Needs.Has(isa.ZeroFlag):
			reads = append(reads, isa.Registers{First: uint16(o.Value), Count: uint16(d.gpu.WaveSize / 32)})
		case o.Needs.Has(isa.LDSDirect):
			reads = append(reads, isa.Register(isa.M0))
		case o.Registers.Count == 0:
		case i >= in.Dests:
			reads = append(reads, o.Registers)
		default:
			writes = append(writes, o.Registers)
			if places[i].Read {
				reads = append(reads, o.Registers)
			}
			if o.Needs.Has(isa.LowHalf | isa.HighHalf) {
				in.Is |= isa.Merges
			}
		}
	}
	if len(in.Modifiers) > 0 {
		if _, global := in.Modifier("gds"); global && !isa.Register(isa.M0).OverlapsAny(in.Form.Reads) {
			reads = append(reads, isa.Register(isa.M0))
		}
		if unused, given := in.Modifier("dst_unused"); in.Has(isa.SDWA) && in.WritesPartOfDword() && (!given || unused.Text == "UNUSED_PRESERVE") {
			in.Is |= isa.Merges
		}
	}
	// LLVM says that s_getreg and s_setreg use MODE whichever register they name.
	if field := in.HardwareField(); field.Registers.Count == 0 {
		writes, reads = append(writes, in.Form.Writes...), append(reads, in.Form.Reads...)
	} else if reads = append(reads, field.Registers); in.Tagged(isa.SetsHardwareReg) {
		writes = append(writes, field.Registers)
	}
	in.Writes, in.Reads = d.registers.keep(writes...), d.registers.keep(reads...)
}

var (
	firstWritten = []isa.Operand{{Written: true}}
	firstUpdated = []isa.Operand{{Written: true, Read: true}}
)

// guessRoles serves the instructions whose operands the table does not list. At most the first is written.
func guessRoles(in *Instruction) []isa.Operand {
	if in.Has(isa.Atomic) {
		_, coherent := in.Modifier("glc")
		if hint, _ := in.Modifier("th"); coherent || strings.Contains(hint.Text, "RETURN") {
			in.Is |= isa.Returns
		}
	}
	in.Dests = 0
	if in.Has(isa.Load | isa.Returns | isa.Unknown) {
		in.Dests = min(1, len(in.Operands))
	}
	if in.Has(isa.Returns) {
		return firstUpdated
	}
	return firstWritten
}

// WritesPartOfDword reports whether dst_sel or op_sel sends the result to some bytes of the destination.
func (in *Instruction) WritesPartOfDword() bool {
	const wholeDword = 6
	if selection, given := in.Modifier("dst_sel"); given {
		return selection.Text != "DWORD" && (!selection.Resolved || selection.Value != wholeDword)
	}
	selection, given := in.Modifier("op_sel")
	return given && selection.Value>>max(len(in.Operands)-1, 0) != 0
}

// MayKeepOldBits reports whether some of a vector destination may stay as it was, even in the lanes that are active.
func (in *Instruction) MayKeepOldBits() bool {
	_, reportsFaults := in.Modifier("tfe")
	isNarrow := in.Tagged(isa.NarrowData) && !in.Has(isa.MFMA|isa.WMMA)
	return isNarrow || reportsFaults || in.Has(isa.Merges|isa.WriteLane|isa.Image|isa.Unknown) || in.WritesPartOfDword() ||
		in.Second != nil && in.Second.MayKeepOldBits()
}

// IsCoherent reports whether a memory access asks to be seen by other waves or devices, as atomic and volatile ones do.
func (in *Instruction) IsCoherent() bool {
	for _, flag := range [...]string{"glc", "dlc", "scc", "sc0", "sc1"} {
		if _, given := in.Modifier(flag); given {
			return true
		}
	}
	scope, given := in.Modifier("scope")
	return given && !strings.EqualFold(scope.Text, "SCOPE_CU")
}

// moveToBanks gives VGPRs the high bits that s_set_vgpr_msb has set: two each for three sources and the destination.
func (d *Decoder) moveToBanks(in *Instruction) {
	const destination = 3
	firstSource := in.Dests
	if swaps := in.Dests == 2 && in.Register(1).IsVector(); swaps || in.Has(isa.Buffer|isa.IntoLDS) {
		firstSource = 1 // only the first operand is in the destination's field, written or not
	}
	if in.Has(isa.Store) && in.Tagged(isa.AddressesByLane) {
		firstSource = -1 // the first field is for an address, which these lack
	}
	for i := range in.Operands {
		field := i - firstSource
		if field >= destination {
			break
		}
		if field < 0 {
			field = destination
		}
		if r := &in.Operands[i].Registers; r.Count > 0 && r.First < 256 {
			r.First += uint16(d.VGPRBanks>>(2*field)&3) * 256
		}
	}
}
