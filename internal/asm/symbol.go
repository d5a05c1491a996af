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
			if m := &half.Modifiers[i]; m.isUndefined() {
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
		for _, word := range symbolName.FindAllString(o.Text, -1) {
			if name, isCall := strings.CutSuffix(word, "("); isCall && !functions[strings.ToLower(name)] {
				d.refuse("operand %d of %s calls %s, which is no function that the assembler has", i+1, in.Name, diag.Quote(name))
			}
		}
		if name, found := d.mistypedName(o.Text); found {
			d.refuse("operand %d of %s has %s, which is no defined symbol and looks like a mistyped register or number", i+1, in.Name, diag.Quote(name))
		}
	}
	for i := range in.Modifiers {
		if m := &in.Modifiers[i]; m.isUndefined() {
			if name, found := d.mistypedName(m.Text); found {
				d.refuse("%s of %s has %s, which is no defined symbol and looks like a mistyped register or number", m.Name, in.Name, diag.Quote(name))
			}
		}
	}
}

func (m *Modifier) isUndefined() bool { return m.syntax != isa.Flag && !m.isWord && !m.Resolved }

func (d *Decoder) mistypedName(expression string) (name string, found bool) {
	for _, name := range appendUndefined(nil, expression, d.symbols) {
		if looksMistyped(name) {
			return name, true
		}
	}
	return "", false
}

var (
	functions = wordSet("max or alignto extrasgprs totalnumvgprs occupancy neg abs sext lit lit64")

	// Sizes are often called K, N128 or k0.
	dimension = regexp.MustCompile(`^([A-HJ-NP-RT-UW-Z]\d*|[kn]\d*|m|m\d\d+)$`)
	// A file's prefix alone, or with letters that pass for digits: v, vO, sl0.
	lettersForDigits = regexp.MustCompile(`^([vsaVS]?[\dOlI]{0,3}|[vs][a-z.]|v\d+\.\w*)$`)
	// What is left of a slip once the stray key is taken out.
	numberOrRegister = regexp.MustCompile(`(?i)^(0?x[\da-f]+|\d+|(v|s|a|acc|tt?mp)\d+(\.[lh])?)$`)
)

// looksMistyped reports whether a name is one slip of the keyboard from a register or a number.
func looksMistyped(name string) bool {
	const longest = 16
	lower := strings.ToLower(name)
	if _, isRegister := namedOperands[lower]; isRegister {
		return true
	}
	if dimension.MatchString(name) || len(name) > longest || IsLocalReference(name) {
		return false
	}
	if lettersForDigits.MatchString(name) || lower == "mo" {
		return true
	}
	for i := 0; i < len(name) && strings.ContainsAny(name, "0123456789"); i++ {
		if numberOrRegister.MatchString(name[:i] + name[i+1:]) {
			return true
		}
	}
	return name != strings.ToUpper(name) && slices.ContainsFunc(oftenNamed, func(register string) bool { return withinOneSlip(lower, register) })
}

var oftenNamed = []string{"vcc", "vcc_lo", "vcc_hi", "exec", "exec_lo", "exec_hi", "null", "off"}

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
