package isa

import "strings"

// Guesses are what an instruction that is newer than the table may do, going by others that are named like it.
// They let an analysis give up on less than everything. Besides these, it may write its first operand.
type Guesses uint8

// The guesses.
const (
	MayBeArithmetic Guesses = 1 << iota // it is vector arithmetic, and so neither raises a counter nor waits for one
	MayAccessLDS
	MayWriteSecond // its second operand
	MayWriteEXEC
	MayWriteSCC
	MayWriteVCC
	MayStore
	MayBePadding // it is s_code_end, on a GPU that has none
)

// Has reports whether any of the guesses is in the set.
func (g Guesses) Has(guesses Guesses) bool { return g&guesses != 0 }

var guessed = map[Guesses]Group{
	MayBeArithmetic: "v_*",
	MayAccessLDS:    "ds_*",
	MayWriteSecond:  "*swap* *_co_*",
	MayWriteEXEC:    "*exec* *cmpx*",
	MayWriteSCC:     "s_* *exec* *cmpx*",
	MayWriteVCC:     "v_*cmp_* v_*_co_*",
	MayStore:        "*store*",
	MayBePadding:    Group(EndOfCode),
}

// UnknownForm returns the form of a mnemonic that the GPU does not have.
func UnknownForm(mnemonic string) *Form {
	f := &Form{Traits: Unknown}
	for guess, group := range guessed {
		if group.Has(Operation(mnemonic)) {
			f.Guesses |= guess
		}
	}
	return f
}

// LooksLikeMnemonic tells AMDGPU code, however new, from prose and from other processors' code.
func LooksLikeMnemonic(word string) bool { return strings.Contains(word, "_") }
