package asm

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// Sizes and indexes are often called K, N128 or i0, with letters that are not next to v, s or a on a keyboard.
	shortName = regexp.MustCompile(`^([A-HJ-NP-RT-UW-Z]\d*|[hijknprtuy]\d*|m|m\d\d+)$`)
	// A file's prefix alone, or with letters that pass for digits: v, vO, sl0.
	lettersForDigits = regexp.MustCompile(`^([vsVS]?[\dOlI]{0,3}|a[\dO]{0,3}|vv|ss|[vs]\.|v\d+\.\w*)$`)
	// What is left of a slip once the stray key is taken out.
	numberOrRegister = regexp.MustCompile(`(?i)^(0?x[\da-f]+|\d+|(v|s|a|acc|tt?mp)\d+(\.[lh])?)$`)

	oftenNamed = []string{"vcc", "vcc_lo", "vcc_hi", "exec", "exec_lo", "exec_hi"}
	// Registers of older GPUs, and slips that are too short for a rule.
	neverSymbols = wordSet("tba tba_lo tba_hi tma tma_lo tma_hi mo of nul nulll nill")
)

// looksMistyped reports whether a name is one slip of the keyboard from a register or a number.
func looksMistyped(name string) bool {
	const longest = 16
	lower := strings.ToLower(name)
	if _, isRegister := namedOperands[lower]; isRegister || neverSymbols[lower] {
		return true
	}
	if shortName.MatchString(name) || len(name) > longest || IsLocalReference(name) {
		return false
	}
	if lettersForDigits.MatchString(name) {
		return true
	}
	for i := 0; i < len(name) && strings.ContainsAny(name, "0123456789"); i++ {
		if numberOrRegister.MatchString(name[:i] + name[i+1:]) {
			return true
		}
	}
	return name != strings.ToUpper(name) && slices.ContainsFunc(oftenNamed, func(register string) bool { return withinOneSlip(lower, register) })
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
