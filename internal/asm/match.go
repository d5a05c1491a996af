package asm

import (
	"math"
	"math/bits"
	"slices"

	"ldsperf/internal/isa"
)

// fault is one way in which a line does not fit a form.
type fault uint8

const (
	noFault fault = iota
	wrongOrder
	wrongValue
	wrongOperand
	missingModifier
	wrongCount
	unknownModifier
)

// distances say how far each fault takes a line from a form. A modifier weighs most, since it says most about which form is meant.
var distances = [...]int{wrongOrder: 1, wrongValue: 1, wrongOperand: 2, missingModifier: 2, wrongCount: 7, unknownModifier: 8}

// fit is how well a line fits a form.
type fit struct {
	form     *isa.Form
	omitted  uint8 // the form's operands that the line leaves out, as bits
	distance int
	first    fault // the gravest
	index    int   // of its operand or modifier: in the form if it is missing, and otherwise in the line
	place    int   // of its operand in the form
}

func (f *fit) add(problem fault, index, place int) {
	if distances[problem] > distances[f.first] {
		f.first, f.index, f.place = problem, index, place
	}
	f.distance += distances[problem]
}

// chooseForm gives the instruction the first form that it fits, and reports whether there is one.
// If not, it gets the nearest, so that its effects are what its author most likely meant.
func (d *Decoder) chooseForm(in *Instruction, forms []*isa.Form) (fits bool) {
	best := fit{distance: math.MaxInt}
	for _, form := range forms {
		if f := in.fit(form); f.distance < best.distance {
			best = f
		}
		if best.distance == 0 {
			break
		}
	}
	if best.distance > 0 {
		d.refuse("%s", in.explain(forms, best.distance))
	}
	d.adopt(in, best)
	return best.distance == 0
}

// adopt adds any vcc that the line leaves out, so that each form has one layout of operands.
func (d *Decoder) adopt(in *Instruction, f fit) {
	in.Form, in.Is = f.form, f.form.Traits
	for omitted := f.omitted; omitted != 0; omitted &= omitted - 1 {
		place := bits.TrailingZeros8(omitted)
		if wanted := &f.form.Operands[place]; wanted.Accepts.Has(isa.IsVCC) {
			in.Operands = slices.Insert(in.Operands, place, named(isa.IsVCC, isa.VCC, uint16(wanted.Width)))
		}
	}
	in.Dests = min(f.form.Dests, len(in.Operands))
}

func (in *Instruction) fit(form *isa.Form) fit {
	best := fit{form: form}
	if missing := len(form.Operands) - len(in.Operands); missing == 0 {
		in.fitOperands(&best)
	} else {
		best.add(wrongCount, 0, 0)
		for _, omitted := range form.Omissions {
			if bits.OnesCount8(omitted) != missing {
				continue
			}
			f := fit{form: form, omitted: omitted}
			if in.fitOperands(&f); f.distance < best.distance {
				best = f
			}
		}
	}
	if len(in.Modifiers) > 0 || len(form.Modifiers) > 0 {
		in.fitModifiers(&best)
	}
	return best
}

func (in *Instruction) fitOperands(f *fit) {
	index := 0
	for place := range f.form.Operands {
		if f.omitted>>place&1 != 0 {
			continue
		}
		if !in.Operands[index].fits(&f.form.Operands[place]) {
			f.add(wrongOperand, index, place)
		}
		index++
	}
}

func (o *Operand) fits(wanted *isa.Operand) bool {
	switch o.Kind {
	case RegisterOperand:
		return o.Needs&^wanted.Accepts == 0 && (int(o.Registers.Count) == wanted.Width || o.Needs.Has(isa.IsSCC)) && o.isAligned()
	case Off, Special:
		return o.Needs&^wanted.Accepts == 0
	}
	needs := o.needsIn(wanted)
	if o.asksForLiteral && !takesLiteral(wanted) {
		return false
	}
	if needs.Has(isa.SignExtended) {
		needs = needs&^isa.SignExtended | isa.ExtendedConstant
	}
	if needs.Has(isa.Negated | isa.Absolute) {
		// An encoding that has a bit for one of the two folds neither.
		if wanted.Accepts.Has(isa.Negated) && needs.Has(isa.Absolute) && !wanted.Accepts.Has(isa.Absolute) {
			return false
		}
		if o.Kind == Integer && wanted.Width == 2 && !wanted.Accepts.Has(isa.Negated) { // a double's sign is not in the literal
			return false
		}
		needs = needs&^(isa.Negated|isa.Absolute) | isa.NegatedConstant
	}
	switch {
	case needs == isa.Relocation && !o.isRelocated():
		// It may be a constant that is defined elsewhere.
		return wanted.Accepts.Has(isa.Integers|isa.Relocation) || wanted.Ranges != nil
	case wanted.Width == 0 && o.Kind == Integer && needs&^isa.Integers == 0:
		return isa.InRanges(wanted.Ranges, o.Value)
	case o.Kind == Float && wanted.Width == 1 && !fitsFloat32(o.float()):
		return false
	}
	return needs&^wanted.Accepts == 0
}

// takesLiteral reports whether an operand may be a word that follows the instruction.
func takesLiteral(wanted *isa.Operand) bool {
	const keywords = isa.HardwareRegister | isa.MessageID | isa.Dependencies | isa.Delay
	return wanted.Accepts.Has(isa.Relocation) || wanted.Width == 0 && wanted.Accepts.Has(isa.SmallFloat) && !wanted.Accepts.Has(keywords)
}

// isAligned applies the rule for scalar registers: pairs start at an even one, and longer ranges at a multiple of 4.
func (o *Operand) isAligned() bool {
	r := o.Registers
	if r.IsVector() {
		return r.First < 256 || r.First >= isa.FirstAGPR // beyond that only s_set_vgpr_msb reaches
	}
	return (r.First-isa.FirstSGPR)%[...]uint16{1, 1, 2, 4}[min(r.Count, 3)] == 0
}

func (in *Instruction) fitModifiers(f *fit) {
	var seen, given uint32
	for i := range in.Modifiers {
		m := &in.Modifiers[i]
		place := f.form.Modifier(m.Name)
		switch {
		case place < 0 && m.off && m.Name == returnFlag(f.form):
			if slices.ContainsFunc(in.Modifiers[i:], func(later Modifier) bool { return later.Name == "offset" }) {
				f.add(unknownModifier, i, 0)
			}
			continue
		case place < 0:
			f.add(unknownModifier, i, 0)
			continue
		}
		wanted := &f.form.Modifiers[place]
		if !m.fits(wanted) {
			f.add(wrongValue, i, place)
		} else if seen&wanted.NotAfter != 0 {
			f.add(wrongOrder, i, place)
		}
		seen |= 1 << place
		if !m.off {
			given |= 1 << place
		}
	}
	var required uint32
	for place := range f.form.Modifiers {
		if f.form.Modifiers[place].Required {
			required |= 1 << place
		}
	}
	for lacking := required &^ given; lacking != 0; {
		place := bits.TrailingZeros32(lacking)
		choices := rivals(f.form, place) & required
		if given&choices == 0 {
			f.add(missingModifier, place, place)
		}
		lacking &^= choices
	}
}

// returnFlag is the flag that an atomic must have off to return nothing, so that its form does not list it.
func returnFlag(form *isa.Form) string {
	switch {
	case !form.Traits.Has(isa.Atomic) || form.Traits.Has(isa.LDS) || form.Modifier("th") >= 0:
		return ""
	case form.Modifier("nt") >= 0:
		return "sc0"
	}
	return "glc"
}

// rivals are the modifiers that can stand neither before nor after one, itself included. They fill the same field.
func rivals(form *isa.Form, place int) (set uint32) {
	for other := range form.Modifiers {
		if form.Modifiers[other].NotAfter>>place&1 != 0 && form.Modifiers[place].NotAfter>>other&1 != 0 {
			set |= 1 << other
		}
	}
	return set
}

func (m *Modifier) fits(wanted *isa.Modifier) bool {
	switch {
	case m.syntax != wanted.Syntax:
		return false
	case m.isWord:
		return slices.Contains(wanted.Words, m.Text)
	case m.syntax == isa.Number || m.syntax == isa.Bits:
		return isa.InRanges(wanted.Ranges, m.Value) || !m.Resolved && wanted.Ranges != nil
	}
	return true
}
