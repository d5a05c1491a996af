package asm

import (
	"slices"
	"strings"

	"ldsperf/internal/target"
)

// assignRoles works out what an instruction writes and reads.
func (d *Decoder) assignRoles(in *Instruction) {
	d.applyModifiers(in)
	d.nameImplicitVCC(in)
	cmpxWritesOnlyEXEC := in.Has(Compare) && in.Has(writesEXEC) && d.gpu.Generation() > target.GFX9 && len(in.Operands) < 3
	switch {
	case in.Has(writesNothing), cmpxWritesOnlyEXEC, in.Has(Atomic) && !in.Has(Returns):
	case in.Has(SALU) && len(in.Operands) > 0 && in.Operands[0].Kind != RegisterOperand && in.Operands[0].Kind != Off: // s_clause 1
	case in.Has(writesTwo | swaps):
		in.Dests = min(2, len(in.Operands))
	default:
		in.Dests = min(1, len(in.Operands))
	}
	if d.vgprBanks != 0 {
		d.moveToBanks(in)
	}
	// These atomics return the old value in the register that held the new one.
	readsDests := in.Has(Accumulates|swaps) || in.Has(Returns) && in.Has(Buffer|Image|SMEM)

	var writeBuffer, readBuffer [8]Registers
	writes, reads := writeBuffer[:0], readBuffer[:0]
	for i, operand := range in.Operands {
		if operand.Registers.Count == 0 {
			continue
		}
		if i < in.Dests {
			writes = append(writes, operand.Registers)
			if operand.Altered {
				in.Is |= Merges
			}
		}
		if i >= in.Dests || readsDests {
			reads = append(reads, operand.Registers)
		}
	}
	mask := uint16(d.gpu.WaveSize / 32)
	for _, implicit := range [...]struct {
		read, written Traits
		registers     Registers
	}{
		{readsSCC, writesSCC, Registers{SCC, 1}},
		{readsVCC, 0, Registers{VCC, mask}},
		{readsM0, writesM0, Registers{M0, 1}},
		{readsEXEC, writesEXEC, Registers{EXEC, mask}},
	} {
		if in.Has(implicit.read) {
			reads = append(reads, implicit.registers)
		}
		if in.Has(implicit.written) {
			writes = append(writes, implicit.registers)
		}
	}
	in.Writes, in.Reads = d.registers.keep(writes...), d.registers.keep(reads...)
}

var dppControls = wordSet(`quad_perm row_shl row_shr row_ror wave_shl wave_shr wave_rol wave_ror row_mirror row_half_mirror
	row_bcast row_newbcast row_share row_xmask dpp8`)

func (d *Decoder) applyModifiers(in *Instruction) {
	switch in.Encoding {
	case DPPEncoding, E64DPP:
		in.Is |= DPP | Merges
	case SDWAEncoding:
		in.Is |= SDWA
	}
	for _, m := range in.Modifiers {
		switch {
		case m.Name == "lds" && in.Has(Load):
			in.Is |= IntoLDS | writesNothing
		case m.Name == "gds":
			in.Is |= readsM0
		case in.Has(Atomic) && (m.Name == "glc" || m.Name == "sc0" || m.Name == "th" && strings.Contains(m.Text, "RETURN")):
			in.Is |= Returns
		case !in.Has(Vector):
		case dppControls[m.Name]:
			in.Is |= DPP | Merges
		case m.Name == "dst_sel" || m.Name == "src0_sel" || m.Name == "src1_sel":
			in.Is |= SDWA
		}
	}
	if in.Has(IntoLDS) && !in.Has(Async|Tensor) {
		in.Is |= readsM0
	}
	if in.WritesPartOfDword() && in.Has(SDWA) {
		if unused, given := in.Modifier("dst_unused"); !given || unused.Text == "UNUSED_PRESERVE" {
			in.Is |= Merges
		}
	}
}

// WritesPartOfDword reports whether dst_sel or op_sel sends the result to some bytes of the destination.
func (in *Instruction) WritesPartOfDword() bool {
	if selection, given := in.Modifier("dst_sel"); given {
		return selection.Text != "DWORD"
	}
	selection, given := in.Modifier("op_sel")
	return given && selection.Value>>max(len(in.Operands)-1, 0) != 0
}

// nameImplicitVCC adds the vcc that the short forms may leave out, so that each opcode has one layout of operands.
func (d *Decoder) nameImplicitVCC(in *Instruction) {
	vcc := Operand{Registers: Registers{VCC, uint16(d.gpu.WaveSize / 32)}}
	switch count := len(in.Operands); {
	case in.Has(Compare) && count == 2 && (!in.Has(writesEXEC) || d.gpu.Generation() == target.GFX9):
		in.Operands = slices.Insert(in.Operands, 0, vcc)
	case in.Has(writesTwo) && count == 3:
		if in.Operands = slices.Insert(in.Operands, 1, vcc); in.most == 5 {
			in.Operands = append(in.Operands, vcc)
		}
	case in.Name == "v_cndmask_b32" && count == 3:
		in.Operands = append(in.Operands, vcc)
	}
}

// moveToBanks gives VGPRs the high bits that s_set_vgpr_msb has set: two each for three sources and the destination.
func (d *Decoder) moveToBanks(in *Instruction) {
	const destination = 3
	firstSource := in.Dests
	if in.Has(Buffer | IntoLDS | swaps) {
		firstSource = 1 // only the first operand is in the destination's field, written or not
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
			r.First += uint16(d.vgprBanks>>(2*field)&3) * 256
		}
	}
}
