package isa

import (
	"slices"

	"ldsperf/internal/target"
)

// Operation names what an instruction does, whatever its spelling, encoding and GPU. It is LLVM's pseudo
// opcode in lower case: ds_load_b32 and ds_read_b32 are both ds_read_b32, and v_add_nc_u32 is v_add_u32.
type Operation string

// Form is one way to write an opcode: an encoding, with the operands and modifiers that it takes.
type Form struct {
	Operation Operation
	Encoding  Encoding
	Traits    Traits
	Guesses   Guesses // only of an unknown instruction
	Tags      Tags
	Operands  []Operand
	// Omissions are the sets of operands, as bits, that may be left out together.
	Omissions []uint8
	Modifiers []Modifier
	// Writes and Reads are the registers that no operand names.
	Writes, Reads []Registers
	// Dests is how many leading operands are written.
	Dests int
	LDS   LDSAccess
	// Passes is how many issue slots a matrix instruction keeps its unit busy, by model, before any doubling
	// for 8-bit inputs. It is 0 for other instructions and, with rocRoller, for those that it has no figure for.
	// Hazards and rocRoller's observers go by it; time goes by Rate.
	Passes [target.Hardware + 1]int
	Rate   Rate

	suffixes        uint8 // a bit for each of Suffixes that selects it
	formsLDSAddress bool
	latency         int // of a matrix instruction, in LLVM's scheduling model
}

// Encoding is the layout of a vector instruction's bits. Of the forms that fit a line, the assembler takes the first in this order.
type Encoding uint8

// The encodings.
const (
	Plain Encoding = iota // the 32-bit one, or the only one of an instruction that is not vector arithmetic
	E64
	E32SDWA
	E32DPP
	E64DPP
	DualFirst // of a dual-issue pair
	DualSecond
	WideDualFirst // of gfx1250's 96-bit pair
	WideDualSecond
)

// EncodingNames spell the encodings in the table.
var EncodingNames = []string{"plain", "e64", "sdwa", "dpp", "e64_dpp", "dual_x", "dual_y", "dual3_x", "dual3_y"}

// IsDual reports whether the encoding is a half of a dual-issue pair.
func (e Encoding) IsDual() bool { return e >= DualFirst }

// Suffixes may follow a mnemonic, to insist on an encoding. Of two that end alike, the longer comes later.
var Suffixes = [...]string{"", "_e32", "_e64", "_sdwa", "_dpp", "_e64_dpp"}

// Operand is one place in a form's list of operands.
type Operand struct {
	Written, Read bool
	Width         int // in registers; 0 if it takes none
	Accepts       Kinds
	Inline        Kinds   // the constants that fit in the instruction itself; others take a literal word after it
	Ranges        []Range // of an operand that takes no register
}

// Range is the integers from First to Last.
type Range struct{ First, Last int64 }

// InRanges reports whether any of the ranges has the value.
func InRanges(ranges []Range, value int64) bool {
	return slices.ContainsFunc(ranges, func(r Range) bool { return r.First <= value && value <= r.Last })
}

// Modifier is a word or a setting that may follow a form's operands.
type Modifier struct {
	Name   string
	Syntax Syntax
	// Required says that the form needs it, or else another required one that excludes it.
	Required bool
	Ranges   []Range  // of its number, or of its bits read as one
	Words    []string // that may stand for a number
	// NotAfter has a bit for each of the form's modifiers that may not come before this one.
	NotAfter uint32
}

// Syntax is how a modifier's value is written.
type Syntax uint8

// The syntaxes.
const (
	Flag       Syntax = iota // glc
	Number                   // offset:16, or dst_sel:WORD_1
	Bits                     // op_sel:[0,1]
	FourLanes                // quad_perm:[0,1,2,3]
	EightLanes               // dpp8:[0,1,2,3,4,5,6,7]
)

// SyntaxNames spell the syntaxes in the table.
var SyntaxNames = []string{"flag", "number", "bits", "lanes4", "lanes8"}

// Modifier returns the index of the form's modifier that has the name, or -1.
func (f *Form) Modifier(name string) int {
	for i := range f.Modifiers {
		if f.Modifiers[i].Name == name {
			return i
		}
	}
	return -1
}
