package asm

import (
	"math"
	"math/bits"

	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// BankChange is what an instruction does to the setting of the VGPR banks. Its bits are in the order of s_set_vgpr_msb's operand.
type BankChange struct {
	mask, value uint8
}

// Any reports whether some of the setting is replaced.
func (c BankChange) Any() bool { return c.mask != 0 }

// All reports whether the whole setting is replaced, so that the one before does not matter.
func (c BankChange) All() bool { return c.mask == 0xff }

// Apply returns the setting after the instruction, given the one before it.
func (c BankChange) Apply(banks uint8) uint8 { return banks&^c.mask | c.value&c.mask }

// followBanks notes how an instruction changes the banks, and changes them if lines are decoded in order.
func (d *Decoder) followBanks(in *Instruction) {
	switch {
	case in.Op() == isa.SetVGPRMSB:
		if len(in.Operands) == 1 && in.Operands[0].Kind == Integer {
			in.SetsBanks = BankChange{mask: 0xff, value: uint8(in.Operands[0].Value)}
		} else if d.InOrder {
			d.fail("s_set_vgpr_msb takes one number")
		}
	case in.Op() == isa.SetHardwareImm && len(in.Operands) == 2:
		source := in.Operands[1]
		immediate := uint32(source.Value)
		if source.Kind == Float {
			immediate = math.Float32bits(float32(math.Float64frombits(uint64(source.Value))))
		}
		change := d.banksOfModeWrite(in.HardwareField(), immediate)
		if source.Kind == Integer || source.Kind == Float {
			in.SetsBanks = change
		} else if d.InOrder && change.Any() {
			d.fail("%s needs a number here, since it also selects the VGPR banks", in.Name)
		}
	}
	if d.InOrder {
		d.VGPRBanks = in.SetsBanks.Apply(d.VGPRBanks)
	}
}

// banksOfModeWrite returns what writing an immediate to a field does to the banks, which are bits 12 to 19 of MODE.
func (d *Decoder) banksOfModeWrite(field HardwareField, immediate uint32) BankChange {
	if field.Registers != isa.Register(isa.MODE) {
		return BankChange{}
	}
	if d.gpu.Has(target.ModeWriteSetsBanks) {
		field.First, field.Count = 0, 32
	}
	// MODE has the destination's two bits first, and s_set_vgpr_msb has them last.
	reorder := func(mode uint32) uint8 { return bits.RotateLeft8(uint8(mode>>12), -2) }
	return BankChange{mask: reorder(field.Mask()), value: reorder(immediate << field.First)}
}
