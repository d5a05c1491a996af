package streams

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// restoredRegisters maps each entry of an exclusive region to the registers that the region
// saves, changes and puts back. Masking lanes is the usual case, and no other stream can see it.
func (p *Program) restoredRegisters() map[*entry]*isa.RegisterSet {
	restored := map[*entry]*isa.RegisterSet{}
	for _, stream := range p.streams {
		first := 0
		for i, e := range stream {
			if !e.heldBefore.isExclusive() {
				first = i
			}
			if !e.heldBefore.isExclusive() || e.heldAfter.isExclusive() {
				continue
			}
			if set := restoredBy(stream[first : i+1]); set != nil {
				for _, member := range stream[first : i+1] {
					restored[member] = set
				}
			}
		}
	}
	return restored
}

// origin is what a register holds, in terms of the values at the start of a region.
type origin struct {
	register uint16
	known    bool // false if the value is not a copy of any register
	narrowed bool // some of its bits may have been cleared
	// Hardware registers are saved and changed a field at a time. These are sets of their bits.
	saved   uint32 // in an SGPR: the field that it holds
	changed uint32 // in the hardware register: the bits that may differ from what they were
}

// origins has the origin of each register that a region has written so far.
type origins map[uint16]origin

func (o origins) of(register uint16) origin {
	if from, written := o[register]; written {
		return from
	}
	return origin{register: register, known: true}
}

// restoredBy returns the registers that a region writes and yet leaves as it found them, or nil if there are none.
func restoredBy(region []*entry) *isa.RegisterSet {
	values := origins{}
	skipping := map[string]bool{} // the labels of branches that may be skipping the current entry
	for _, e := range region {
		if e.joinsStreams() { // other streams run here, and would see the changed values
			return nil
		}
		if e.Has(isa.Branch) {
			skipping[e.Label] = true
		} else if e.Kind == asm.Label {
			delete(skipping, e.Label)
		}
		values.apply(e.Instruction, len(skipping) > 0)
	}
	var restored *isa.RegisterSet
	for register, from := range values {
		if from == (origin{register: register, known: true}) {
			if restored == nil {
				restored = &isa.RegisterSet{}
			}
			restored.Add(isa.Register(register))
		}
	}
	return restored
}

// apply follows an instruction. One that may be skipped restores nothing.
func (o origins) apply(in *asm.Instruction, conditional bool) {
	type change struct {
		register uint16
		to       origin
	}
	var changes []change
	for _, r := range in.Writes {
		for i := range r.Count {
			var to origin
			if !r.IsVector() && !conditional {
				to = o.result(in, r, i)
			}
			changes = append(changes, change{r.First + i, to})
		}
	}
	for _, c := range changes {
		o[c.register] = c.to
	}
}

// result is what an instruction leaves in one register of a range that it writes.
func (o origins) result(in *asm.Instruction, written isa.Registers, offset uint16) origin {
	source := func(operand int) origin {
		if r := in.Register(operand); offset < r.Count {
			return o.of(r.First + offset)
		}
		return origin{}
	}
	isResult, exec := written == in.Register(0), o.of(isa.EXEC+offset)
	switch {
	case written.First >= isa.FirstHardware:
		return o.hardwareResult(in, written.First+offset)
	case in.Op() == isa.GetHardwareReg:
		field := in.HardwareField()
		if from := o.of(field.Registers.First); field.Registers.Count == 1 && from.known && from.changed&field.Mask() == 0 {
			return origin{register: from.register, known: true, saved: field.Mask()}
		}
	case isResult && in.Tagged(isa.ScalarMove):
		return source(1)
	case isResult && in.Tagged(isa.SavesEXEC):
		return exec
	case written.First == isa.EXEC && (in.Has(isa.Compare) && !isResult || in.Tagged(isa.NarrowsEXEC)):
		exec.narrowed = true
		return exec
	case isResult && in.Tagged(isa.ScalarOr):
		if a, b := source(1), source(2); a.known && b.known && a.register == b.register && a.saved|b.saved == 0 {
			return origin{register: a.register, known: true, narrowed: a.narrowed && b.narrowed}
		}
	}
	return origin{}
}

// hardwareResult is what an instruction leaves in a hardware register, such as MODE, that it writes.
func (o origins) hardwareResult(in *asm.Instruction, register uint16) origin {
	const roundingBits, denormalBits = 0x0f, 0xf0
	result, field := o.of(register), in.HardwareField()
	switch {
	case in.Op() == isa.RoundMode:
		result.changed |= roundingBits
	case in.Op() == isa.DenormMode:
		result.changed |= denormalBits
	case field.Registers.Count != 1:
		return origin{}
	case in.Register(1).Count == 1 && o.of(in.Register(1).First) == origin{register: register, known: true, saved: field.Mask()}:
		result.changed &^= field.Mask()
	default:
		result.changed |= field.Mask()
	}
	return result
}
