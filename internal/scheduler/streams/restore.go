package streams

import (
	"strings"

	"ldsperf/internal/asm"
)

// restoredRegisters maps each entry of an exclusive region to the registers that the region
// saves, changes and puts back. Masking lanes is the usual case, and no other stream can see it.
func (p *Program) restoredRegisters() map[*entry]*asm.RegisterSet {
	restored := map[*entry]*asm.RegisterSet{}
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
func restoredBy(region []*entry) *asm.RegisterSet {
	values := origins{}
	skipping := map[string]bool{} // the labels of branches that may be skipping the current entry
	for _, e := range region {
		if e.joinsStreams() { // other streams run here, and would see the changed values
			return nil
		}
		if e.Has(asm.Branch) {
			skipping[e.Label] = true
		} else if e.Kind == asm.Label {
			delete(skipping, e.Label)
		}
		values.apply(e.Instruction, len(skipping) > 0)
	}
	var restored *asm.RegisterSet
	for register, from := range values {
		if from == (origin{register: register, known: true}) {
			if restored == nil {
				restored = &asm.RegisterSet{}
			}
			restored.Add(one(register))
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
func (o origins) result(in *asm.Instruction, written asm.Registers, offset uint16) origin {
	source := func(operand int) origin {
		if r := in.Register(operand); offset < r.Count {
			return o.of(r.First + offset)
		}
		return origin{}
	}
	isResult, exec := written == in.Register(0), o.of(asm.EXEC+offset)
	switch {
	case isResult && strings.HasPrefix(in.Name, "s_mov_b"):
		return source(1)
	case isResult && strings.Contains(in.Name, "_saveexec_"):
		return exec
	case written.First == asm.EXEC && (in.Has(asm.Compare) && !isResult || strings.HasPrefix(in.Name, "s_and_saveexec_")):
		exec.narrowed = true
		return exec
	case isResult && strings.HasPrefix(in.Name, "s_or_b"):
		if a, b := source(1), source(2); a.known && b.known && a.register == b.register {
			return origin{register: a.register, known: true, narrowed: a.narrowed && b.narrowed}
		}
	}
	return origin{}
}
