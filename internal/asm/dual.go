package asm

import (
	"math"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

var errUnpaired = diag.Invalidf("bad_syntax", "v_dual_* instructions come in pairs joined by ::, and no others do")

// pairEncodings are those of a pair's two halves, in the order in which the assembler tries them.
var pairEncodings = [...][2]isa.Encoding{{isa.DualFirst, isa.DualSecond}, {isa.WideDualFirst, isa.WideDualSecond}}

// settlePair is settle for two instructions joined by "::".
func (d *Decoder) settlePair(first *Instruction, firstOpcode, secondOpcode *isa.Opcode) {
	second := first.Second
	switch {
	case d.err != nil:
		return
	case firstOpcode == nil || secondOpcode == nil:
	case !first.Form.Encoding.IsDual() || !second.Form.Encoding.IsDual():
		first.note().flaw = errUnpaired
	default:
		d.choosePair([2]*Instruction{first, second}, [2]*isa.Opcode{firstOpcode, secondOpcode})
	}
	d.findEffects(first)
	d.findEffects(second)
}

// choosePair takes the first encoding in which the pair is valid, or else the one that its halves come nearest to fitting.
func (d *Decoder) choosePair(pair [2]*Instruction, opcodes [2]*isa.Opcode) {
	earlierFlaw := pair[0].Verify()
	try := func(forms [2][]*isa.Form) bool {
		if pair[0].notes != nil {
			pair[0].notes.flaw = earlierFlaw
		}
		firstFits := d.chooseForm(pair[0], forms[0])
		if d.chooseForm(pair[1], forms[1]) && firstFits {
			d.checkPair(pair)
		}
		return pair[0].Verify() == nil
	}
	var nearest [2][]*isa.Form
	least := math.MaxInt
	for _, encodings := range pairEncodings {
		var forms [2][]*isa.Form
		for i, opcode := range opcodes {
			if at := slices.IndexFunc(opcode.Forms, func(f *isa.Form) bool { return f.Encoding == encodings[i] }); at >= 0 {
				forms[i] = opcode.Forms[at : at+1]
			}
		}
		if forms[0] == nil || forms[1] == nil {
			continue
		}
		distance := pair[0].fit(forms[0][0]).distance + pair[1].fit(forms[1][0]).distance
		if distance == 0 && try(forms) {
			return
		}
		if distance <= least {
			nearest, least = forms, distance
		}
	}
	if nearest[0] == nil {
		d.refuse("%s cannot come before %s in a pair", pair[0].Name, pair[1].Name)
		return
	}
	try(nearest)
}

func (d *Decoder) checkPair(pair [2]*Instruction) {
	var bus constantBus
	for _, half := range pair {
		d.checkExpressions(half)
		bus.add(half)
		if slices.ContainsFunc(half.Operands, func(o Operand) bool { return o.Needs.Has(isa.Absolute) }) && half.Form.Encoding >= isa.WideDualFirst {
			d.refuse("%s takes no absolute value in a pair that needs the wide encoding", half.Name)
		}
	}
	d.checkBus(pair[0], &bus)

	isWide := pair[0].Form.Encoding == isa.WideDualFirst
	if a, b := pair[0].Register(0), pair[1].Register(0); isWide && a.Overlaps(b) {
		d.refuse("the destinations of a pair, %s and %s, must differ", a, b)
	} else if !isWide && a.First%2 == b.First%2 {
		d.refuse("of the destinations of a pair, %s and %s, one must be even and the other odd", a, b)
	}
	// From gfx12 on, the second of two moves reads through a port of its own.
	if d.gpu.Generation() >= target.GFX12 && pair[0].Op() == isa.VectorMove && pair[1].Op() == isa.VectorMove {
		return
	}
	first, second := sourcePorts(pair[0]), sourcePorts(pair[1])
	for port := range first {
		banks := uint16(4)
		if port == 2 && !isWide {
			banks = 2
		}
		a, b := first[port], second[port]
		sharesRead := a == b && d.gpu.Generation() >= target.GFX125
		if a.IsVector() && b.IsVector() && !sharesRead && sharesBank(a, b, banks) {
			d.refuse("%s and %s, which a pair reads through the same port, must be in different VGPR banks", a, b)
		}
	}
}

// sourcePorts returns the registers that a half reads through each of the three ports. An accumulator takes the last.
func sourcePorts(half *Instruction) (ports [3]isa.Registers) {
	for port := range ports {
		ports[port] = half.Register(1 + port)
	}
	if half.Has(isa.Accumulates) {
		ports[2] = half.Register(0)
	}
	return ports
}

func sharesBank(a, b isa.Registers, banks uint16) bool {
	for i := range a.Count {
		for j := range b.Count {
			if (a.First+i)%banks == (b.First+j)%banks {
				return true
			}
		}
	}
	return false
}
