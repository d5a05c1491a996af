package asm

import (
	"regexp"
	"slices"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
)

// isRelocated reports whether a symbol asks for the linker, as in table@rel32@lo.
func (o *Operand) isRelocated() bool { return strings.Contains(o.Text, "@") }

// Undefined lists the symbols that the line names and that have no value. A label is among them.
func (in *Instruction) Undefined(symbols Symbols) (names []string) {
	for half := in; half != nil; half = half.Second {
		for i := range half.Operands {
			if o := &half.Operands[i]; o.Kind == Symbol {
				names = appendUndefined(names, o.Text, symbols)
			}
		}
		for i := range half.Modifiers {
			if m := &half.Modifiers[i]; m.syntax != isa.Flag && !m.isWord && !m.Resolved {
				names = appendUndefined(names, m.Text, symbols)
			}
		}
	}
	return names
}

// symbolName also matches numbers, so that their letters are not taken for names.
var symbolName = regexp.MustCompile(`[\w.$@?]+\(?`)

func appendUndefined(names []string, expression string, symbols Symbols) []string {
	for _, name := range symbolName.FindAllString(expression, -1) {
		name, _, _ = strings.Cut(name, "@")
		if name == "" || isDigit(name[0]) && !IsLocalReference(name) || strings.HasSuffix(name, "(") || slices.Contains(names, name) {
			continue
		}
		if symbols != nil {
			if _, defined := symbols(name); defined {
				continue
			}
		}
		names = append(names, name)
	}
	return names
}

// checkSymbols refuses the undefined symbols that are far likelier to be slips. Such a slip may well
// assemble, as a reference to a symbol, but the register that was meant would not be waited for.
func (d *Decoder) checkSymbols(in *Instruction) {
	for i := range in.Operands {
		o := &in.Operands[i]
		if o.Kind == Symbol && in.Has(isa.Branch|isa.Call) && (o.isRelocated() || symbolName.FindString(o.Text) != o.Text) {
			d.refuse("operand %d of %s, %s, must be a label or a number", i+1, in.Name, shown(o))
		}
		if !o.Needs.Has(isa.Relocation) || o.isRelocated() || in.Has(isa.Branch|isa.Call) {
			continue
		}
		if call := unknownCall.FindStringSubmatch(o.Text); call != nil && !functions[strings.ToLower(call[1])] {
			d.refuse("operand %d of %s, %s, calls no function that the assembler has", i+1, in.Name, shown(o))
		}
		for _, name := range appendUndefined(nil, o.Text, d.symbols) {
			if _, isRegister := namedOperands[strings.ToLower(name)]; isRegister || looksLikeRegister(name) {
				d.refuse("operand %d of %s has %s, which is no defined symbol and looks like a mistyped register", i+1, in.Name, diag.Quote(name))
			}
		}
	}
}

var (
	unknownCall = regexp.MustCompile(`^\W*(\w+)\(`)
	functions   = wordSet("max or alignto extrasgprs totalnumvgprs occupancy neg abs sext lit lit64")

	// A file's prefix, perhaps doubled or cut short, and a number with a slip in it: v1O, vl2, vv3, v_4, s5x, or nothing at all.
	mistypedNumber = regexp.MustCompile(`(?i)^(vv?|ss?|aa?|acc|tt?mp)(_?[\doli]{0,3}|\d+[a-z_.]\d*|[a-z]\d+|\d+\.\w*)$`)
	// The number first, or a neighbouring key in place of the prefix.
	mistypedPrefix = regexp.MustCompile(`^[bcdfgqwxz]\d{1,3}$`)
	commonWords    = wordSet("all sol sil ai al ao so si sl vol ail")
)

func looksLikeRegister(name string) bool {
	lower := strings.ToLower(name)
	if mistypedNumber.MatchString(name) && !commonWords[lower] || mistypedPrefix.MatchString(name) {
		return true
	}
	if len(lower) == 2 { // a short name is one slip from too many others
		return lower == "mo" || lower == "vc" || lower == "of" || lower[0] == 'm' && isDigit(lower[1]) && name == lower
	}
	return slices.ContainsFunc([]string{"vcc", "vcc_lo", "vcc_hi", "exec", "exec_lo", "exec_hi", "null", "off", "scc"}, func(register string) bool {
		return name == lower && withinOneSlip(lower, register)
	})
}

// withinOneSlip reports whether a letter added, dropped, changed or swapped with its neighbour turns one word into the other.
func withinOneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
