package asm

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
)

// explain says why a line fits none of its opcode's forms, in terms of those that it comes nearest to.
func (in *Instruction) explain(forms []*isa.Form, nearest int) string {
	var fits []fit
	for _, form := range forms {
		if f := in.fit(form); f.distance == nearest {
			fits = append(fits, f)
		}
	}
	var reasons []string
	for _, f := range fits {
		alike := slices.DeleteFunc(slices.Clone(fits), func(other fit) bool {
			return other.first != f.first || other.index != f.index && f.first != missingModifier
		})
		if reason := in.describe(f, alike); !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return strings.Join(reasons[:min(len(reasons), 2)], "; or else ")
}

// describe words one fault, which all the fits that are alike share.
func (in *Instruction) describe(f fit, alike []fit) string {
	switch f.first {
	case wrongCount:
		return in.describeCount(alike)
	case wrongOperand:
		operand := &in.Operands[f.index]
		return fmt.Sprintf("operand %d of %s, %s, %s", f.index+1, in.Name, shown(operand), operand.describeMisfit(alike))
	case missingModifier:
		var names []string
		for _, other := range alike {
			for choices := rivals(other.form, other.place); choices != 0; choices &= choices - 1 {
				names = append(names, other.form.Modifiers[bits.TrailingZeros32(choices)].Name)
			}
		}
		return fmt.Sprintf("%s needs the modifier %s with these operands", in.Name, oneOf(names))
	}
	m := &in.Modifiers[f.index]
	switch f.first {
	case unknownModifier:
		return fmt.Sprintf("%s takes no modifier %s", in.Name, diag.Quote(m.Name))
	case wrongOrder:
		for _, earlier := range in.Modifiers[:f.index] {
			if place := f.form.Modifier(earlier.Name); place >= 0 && rivals(f.form, f.place)>>place&1 != 0 {
				return fmt.Sprintf("%s cannot have %s as well as %s", in.Name, m.Name, earlier.Name)
			} else if place >= 0 && f.form.Modifiers[f.place].NotAfter>>place&1 != 0 {
				return fmt.Sprintf("%s of %s must come before %s", m.Name, in.Name, earlier.Name)
			}
		}
	}
	return in.describeValue(m, &f.form.Modifiers[f.place])
}

func (in *Instruction) describeCount(alike []fit) string {
	count, nearest := len(in.Operands), math.MaxInt16
	for _, f := range alike {
		if takes := len(f.form.Operands); max(takes-count, count-takes) < max(nearest-count, count-nearest) {
			nearest = takes
		}
	}
	noun := "operands"
	if count == 1 {
		noun = "operand"
	}
	text := fmt.Sprintf("%s has %d %s and takes %d", in.Name, count, noun, nearest)
	if nearest < count && in.Operands[count-1].Kind == Symbol {
		text += fmt.Sprintf("; %s is no modifier", shown(&in.Operands[count-1]))
	}
	return text
}

func (in *Instruction) describeValue(m *Modifier, wanted *isa.Modifier) string {
	switch {
	case m.syntax != wanted.Syntax:
		example := [...]string{isa.Number: ":1", isa.Bits: ":[0,1]", isa.FourLanes: ":[0,1,2,3]", isa.EightLanes: ":[0,1,2,3,4,5,6,7]"}
		return fmt.Sprintf("%s of %s is written as %s%s", m.Name, in.Name, m.Name, example[wanted.Syntax])
	case m.syntax == isa.Bits:
		return fmt.Sprintf("%s does not take %s as its %s", in.Name, diag.Quote(m.Text), m.Name)
	case wanted.Words != nil:
		return fmt.Sprintf("%s of %s is %s; use %s", m.Name, in.Name, diag.Quote(m.Text), oneOf(wanted.Words))
	}
	return fmt.Sprintf("%s of %s is %d; use %s", m.Name, in.Name, m.Value, spellRanges(wanted.Ranges))
}

// shown is an operand for a message. Only a symbol is the user's own text.
func shown(o *Operand) string {
	if o.Kind == RegisterOperand && len(o.Text) < 24 && o.Text != "" {
		return strings.ToLower(o.Text)
	}
	return diag.Quote(o.Text)
}

// kindWords name what an operand may be, for the common kinds.
var kindWords = []struct {
	kinds isa.Kinds
	word  string
}{
	{isa.VGPR, "a VGPR"}, {isa.LowHalf, "half a VGPR, such as v0.l"}, {isa.AGPR, "an AGPR"}, {isa.SGPR, "an SGPR"}, {isa.Off, "off"},
	{isa.HardwareRegister, "hwreg(…)"}, {isa.MessageID, "sendmsg(…)"}, {isa.ExportTarget, "a target such as mrt0"},
	{isa.Attribute, "an attribute such as attr0.x"}, {isa.Parameter, "p0, p10 or p20"},
}

func (o *Operand) describeMisfit(alike []fit) string {
	var all isa.Operand
	var widths []string
	for _, f := range alike {
		wanted := &f.form.Operands[f.place]
		all.Accepts, all.Ranges, all.Width = all.Accepts|wanted.Accepts, append(all.Ranges, wanted.Ranges...), max(all.Width, wanted.Width)
		if wanted.Accepts.Has(o.Needs&^(isa.OddStart|isa.Above127|isa.Negated|isa.Absolute|isa.SignExtended)) && wanted.Width != int(o.Registers.Count) {
			widths = append(widths, fmt.Sprint(wanted.Width))
		}
	}
	const details = isa.OddStart | isa.Above127 | isa.Negated | isa.Absolute | isa.SignExtended
	lacking := o.Needs &^ all.Accepts
	switch isRegister := o.Kind == RegisterOperand; {
	case lacking&^details != 0:
	case isRegister && widths != nil && o.Needs.Has(isa.IsVCC|isa.IsEXEC):
		return mustBeWide(widths) + ": a mask is vcc in wave64, and vcc_lo in wave32"
	case isRegister && widths != nil:
		return mustBeWide(widths)
	case isRegister && !o.isAligned() && o.Registers.IsVector():
		return "cannot be named: the VGPRs above v255 are in a register bank that s_set_vgpr_msb selects"
	case isRegister && !o.isAligned():
		return "is not aligned: pairs start at an even register, and longer ranges at a multiple of 4"
	case lacking.Has(isa.OddStart):
		return "must start at an even register"
	case lacking.Has(isa.Above127):
		return "must be v127 or below in this encoding"
	case o.Needs.Has(isa.Negated | isa.Absolute | isa.SignExtended):
		return "cannot have that negation, absolute value or sign extension here"
	}
	var choices []string
	for _, k := range kindWords {
		if all.Accepts.Has(k.kinds) {
			choices = append(choices, k.word)
		}
	}
	switch {
	case all.Accepts.Has(isa.SGPR):
	case all.Accepts.Has(isa.IsVCC):
		choices = append(choices, [...]string{1: "vcc_lo", 2: "vcc"}[min(all.Width, 2)])
	case all.Accepts.Has(isa.IsM0):
		choices = append(choices, "m0")
	case all.Accepts.Has(isa.Null) && !all.Accepts.Has(isa.VGPR|isa.AGPR):
		choices = append(choices, "null")
	}
	switch {
	case all.Ranges != nil:
		choices = append(choices, "an integer from "+spellRanges(all.Ranges))
	case all.Accepts.Has(isa.Integer32):
		choices = append(choices, "a constant of 32 bits")
	case all.Accepts.Has(isa.Integer16):
		choices = append(choices, "a constant of 16 bits")
	case all.Accepts.Has(isa.SmallInteger):
		choices = append(choices, "an inline constant, such as -16 to 64")
	}
	return "must be " + oneOf(choices)
}

func mustBeWide(widths []string) string {
	if choices := oneOf(widths); choices != "1" {
		return "must be " + choices + " registers wide"
	}
	return "must be 1 register wide"
}

func spellRanges(ranges []isa.Range) string {
	var texts []string
	for _, r := range ranges {
		if r.First == r.Last {
			texts = append(texts, fmt.Sprint(r.First))
		} else {
			texts = append(texts, fmt.Sprint(r.First, " to ", r.Last))
		}
	}
	return oneOf(texts)
}

// oneOf writes "a, b or c", without repeats.
func oneOf(items []string) string {
	var distinct []string
	for _, item := range items {
		if !slices.Contains(distinct, item) {
			distinct = append(distinct, item)
		}
	}
	if len(distinct) < 2 {
		return strings.Join(distinct, "")
	}
	return strings.Join(distinct[:len(distinct)-1], ", ") + " or " + distinct[len(distinct)-1]
}
