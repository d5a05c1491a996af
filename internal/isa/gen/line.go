package main

import (
	"regexp"
	"slices"
	"strings"

	"ldsperf/internal/isa"
)

// line is an instruction's text in parts. Its methods return changed copies.
type line struct {
	mnemonic, suffix    string
	operands, modifiers []string
	// A half of a dual-issue pair assembles only beside another.
	before, after string
}

// token is an operand or a modifier, whose brackets may hold commas and blanks.
var token = regexp.MustCompile(`(?:[^\s,\[(]+|\[[^\]]*\]|\([^)]*\))+`)

func parseLine(text string) (l line) {
	tokens := token.FindAllString(text, -1)
	l.mnemonic, l.suffix = splitSuffix(tokens[0])
	for _, t := range tokens[1:] {
		if modifierIndex(t) >= 0 {
			l.modifiers = append(l.modifiers, t)
		} else {
			l.operands = append(l.operands, t)
		}
	}
	return l
}

func splitSuffix(name string) (mnemonic, suffix string) {
	for _, suffix := range slices.Backward(isa.Suffixes[1:]) {
		if mnemonic, found := strings.CutSuffix(name, suffix); found {
			return mnemonic, suffix
		}
	}
	return name, ""
}

func (l line) String() string {
	return l.before + l.mnemonic + l.suffix + " " + strings.Join(l.operands, ", ") + " " + strings.Join(l.modifiers, " ") + l.after
}

func (l line) withOperand(index int, text string) line {
	l.operands = slices.Clone(l.operands)
	l.operands[index] = text
	return l
}

// with adds modifiers in their usual order, each in place of any that fills the same field.
func (l line) with(modifiers ...string) line {
	for _, m := range modifiers {
		l = l.without(m)
		l.modifiers = append(l.modifiers, m)
	}
	rank := func(modifier string) int {
		if modifier == "lds" && l.mnemonic == "buffer_store_lds_dword" { // here alone it comes before the cache policy
			return modifierIndex("gds")
		}
		return modifierIndex(modifier)
	}
	slices.SortStableFunc(l.modifiers, func(a, b string) int { return rank(a) - rank(b) })
	return l
}

func (l line) without(modifier string) line {
	l.modifiers = slices.DeleteFunc(slices.Clone(l.modifiers), func(m string) bool { return fieldOf(m) == fieldOf(modifier) })
	return l
}
