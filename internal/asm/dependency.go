package asm

import (
	"math/bits"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Dependency is a field of s_waitcnt_depctr, which is s_wait_alu from gfx12 on, as a mask. A field of all ones waits for nothing.
type Dependency uint16

// The fields, named as AMD does: the unit (scalar ALU, vector ALU or vector memory), then the registers that it has yet to write or read.
const (
	SaSdst  Dependency = 0x0001
	VaVcc   Dependency = 0x0002
	VmVsrc  Dependency = 0x001c //nolint:revive // AMD's name
	HoldCnt Dependency = 0x0080
	VaSsrc  Dependency = 0x0100
	VaSdst  Dependency = 0x0e00
	VaVdst  Dependency = 0xf000
)

// dependencyFields are in the order in which LLVM prints them.
var dependencyFields = []struct {
	name string
	mask Dependency
}{
	{"depctr_hold_cnt", HoldCnt}, {"depctr_sa_sdst", SaSdst}, {"depctr_va_vdst", VaVdst}, {"depctr_va_sdst", VaSdst},
	{"depctr_va_ssrc", VaSsrc}, {"depctr_va_vcc", VaVcc}, {"depctr_vm_vsrc", VmVsrc},
}

// dependencies reads "depctr_va_vdst(0) depctr_sa_sdst(0)".
func (d *Decoder) dependencies() int64 {
	value, given := int64(0xffff), Dependency(0)
	for d.peek() != 0 {
		name := strings.ToLower(d.word())
		d.respell(name)
		d.lookUp(isa.DependencyFields, "counter", name)
		var mask Dependency
		for _, field := range dependencyFields {
			if field.name == name {
				mask = field.mask
			}
		}
		if given&mask != 0 {
			d.refuse("%s is given twice", diag.Quote(name))
		}
		shift := bits.TrailingZeros16(uint16(mask))
		d.expect('(')
		value = value&^int64(mask) | d.bounded(name, 0, int64(mask>>shift))<<shift&int64(mask)
		d.expect(')')
		given |= mask
		if (d.accept('&') || d.accept(',')) && d.peek() == 0 {
			d.failExpecting("a counter")
		}
	}
	return value
}

// AllDependencies is every field.
const AllDependencies = SaSdst | VaVcc | VmVsrc | HoldCnt | VaSsrc | VaSdst | VaVdst

// Drain spells the instruction that waits until each of the fields is 0.
func (d Dependency) Drain(gpu target.ID) string {
	line := "s_waitcnt_depctr"
	if gpu.Generation() >= target.GFX12 {
		line = "s_wait_alu"
	}
	for _, field := range dependencyFields {
		if d&field.mask != 0 {
			line += " " + field.name + "(0)"
		}
	}
	return line
}

// Drained returns the fields that the instruction brings to 0. It is none unless that is s_waitcnt_depctr or s_wait_alu.
func (in *Instruction) Drained() (fields Dependency) {
	if in.Op() != isa.WaitDependencies || len(in.Operands) != 1 || in.Operands[0].Kind != Integer {
		return 0
	}
	for _, field := range dependencyFields {
		if in.Operands[0].Value&int64(field.mask) == 0 {
			fields |= field.mask
		}
	}
	return fields
}
