// Package asm parses, verifies and prints one line of AMDGPU assembly.
//
// A Decoder reads the text, and picks the form of the opcode that the assembler would. The form, which
// comes from package isa, says what the instruction reads and writes. Decoding forgives what it can
// still make sense of, so that an audit can go on; Verify then says whether the assembler would too.
package asm

import (
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Kind is what a line holds.
type Kind uint8

// The kinds of line.
const (
	Comment Kind = iota // or nothing
	Label
	Directive
	Operation
)

// Instruction is a decoded line.
type Instruction struct {
	// Form is never nil. Lines that are not operations, and unknown instructions, have one with no operands.
	Form      *isa.Form
	Name      string // the mnemonic as it was written, in lower case and without its suffix; only messages need it
	Text      string // as it was written, without comments
	Line      int
	Kind      Kind
	SetsBanks BankChange // what it does to the VGPR banks of later instructions
	Is        isa.Traits // the form's, and those that the operands add

	Label string // that the line defines, or that a branch goes to

	Operands  []Operand
	Modifiers []Modifier
	Dests     int // how many leading operands are written
	// Writes and Reads have the registers that operands name, and then the implicit ones.
	Writes, Reads []isa.Registers

	Wait   WaitFields
	Nops   int          // wait states of an s_nop
	Second *Instruction // of a dual-issue pair; Writes and Reads cover both

	notes *notes // nil for nearly every line
}

// notes are what decoding found out of the ordinary.
type notes struct {
	spelled  string // the text with the assembler's letter case, if that differs
	hasNames bool   // it names symbols that had no value
	effects  *WordEffects
	flaw     error // why the assembler would refuse the line
}

func (in *Instruction) note() *notes {
	if in.notes == nil {
		in.notes = &notes{}
	}
	return in.notes
}

var (
	noForm    = &isa.Form{}
	wordsForm = &isa.Form{Traits: isa.Unknown}
)

// NewLabel returns the line that defines a label.
func NewLabel(name string) *Instruction {
	return &Instruction{Form: noForm, Text: name + ":", Kind: Label, Label: name}
}

// NewBlank returns a line that holds nothing.
func NewBlank() *Instruction { return &Instruction{Form: noForm} }

// NewWords returns an instruction that stands for a run of data directives among the code. Nothing is known of what it does.
func NewWords(text string) *Instruction {
	return &Instruction{Form: wordsForm, Name: ".long", Text: text, Kind: Operation, Is: isa.Unknown}
}

// IsWords reports whether the instruction came from NewWords.
func (in *Instruction) IsWords() bool { return in.Form == wordsForm }

// String returns the line as the assembler wants it. That is its text, but for the case of registers, modifiers and keywords.
func (in *Instruction) String() string {
	if in.notes != nil && in.notes.spelled != "" {
		return in.notes.spelled
	}
	return in.Text
}

// Op is what the instruction does, whatever its spelling.
func (in *Instruction) Op() isa.Operation { return in.Form.Operation }

// Has reports whether the instruction has any of the traits.
func (in *Instruction) Has(traits isa.Traits) bool { return in.Is&traits != 0 }

// Tagged reports whether the instruction has any of the tags.
func (in *Instruction) Tagged(tags isa.Tags) bool { return in.Form.Tags&tags != 0 }

// Sources are the operands that are not written.
func (in *Instruction) Sources() []Operand { return in.Operands[in.Dests:] }

// Register returns the registers of an operand, or none if it is absent or not a register.
func (in *Instruction) Register(operand int) isa.Registers {
	if operand >= len(in.Operands) {
		return isa.Registers{}
	}
	return in.Operands[operand].Registers
}

// Modifier finds a modifier by name. A flag that is turned off, as by "noglc", is not found.
func (in *Instruction) Modifier(name string) (Modifier, bool) {
	for i := range in.Modifiers {
		if m := &in.Modifiers[i]; m.Name == name && !m.off {
			return *m, true
		}
	}
	return Modifier{}, false
}

// LDSOffsets returns the bytes that an LDS access adds to its address, or to each of its two. It fails if the text does not settle them,
// or has offsets that the instruction cannot.
func (in *Instruction) LDSOffsets() (offsets [2]int64, known bool) {
	var fields [2]int64
	known = true
	for i := range in.Modifiers {
		m := &in.Modifiers[i]
		place := in.Form.Modifier(m.Name)
		known = known && place >= 0 && m.fits(&in.Form.Modifiers[place]) && (m.Resolved || m.syntax == isa.Flag)
		switch m.Name {
		case "offset1":
			fields[1] = m.Value
		case "offset", "offset0":
			fields[0] = m.Value
		}
	}
	return in.Form.LDS.ByteOffsets(fields[0], fields[1]), known
}

// Passes is how many issue slots a matrix instruction keeps its unit busy. It
// is 0 for any other instruction and, with rocRoller, for one that it has no figure for.
func (in *Instruction) Passes(model target.Model) int {
	if in.Has(isa.MFMA) && in.HasEightBitInput() {
		return 2 * in.Form.Passes[model]
	}
	return in.Form.Passes[model]
}

// MatrixCycles is how long a matrix instruction keeps its unit busy. It is 0 for any other instruction.
func (in *Instruction) MatrixCycles() int {
	if in.Has(isa.MFMA) && in.HasEightBitInput() {
		return 2 * in.Form.Rate.MatrixCycles
	}
	return in.Form.Rate.MatrixCycles
}

// HasEightBitInput reports whether an f8f6f4 instruction takes FP8 or BF8 for either input. Those fill the most registers.
func (in *Instruction) HasEightBitInput() bool {
	if !in.Tagged(isa.ChoosesFormats) {
		return false
	}
	widest := 8
	if in.Has(isa.WMMA) {
		widest = 16
	}
	return in.Form.Operands[1].Width == widest || in.Form.Operands[2].Width == widest
}

// OperandKind is what an operand is.
type OperandKind uint8

// The kinds of operand.
const (
	RegisterOperand OperandKind = iota
	Integer                     // also hwreg(…) and the like, as they are encoded
	Float                       // Value has the bits of a float64
	Off                         // "off" or "null"
	Special                     // a value that the hardware supplies, such as src_shared_base; Needs says which
	Symbol                      // a label, or anything else whose value is not known here
)

// Operand is a register, a constant or a symbol.
type Operand struct {
	Text  string
	Value int64
	// Needs is all that a form must accept for the operand to stand in it.
	Needs     isa.Kinds
	Registers isa.Registers
	Kind      OperandKind

	asksForLiteral bool // it is written as lit(…)
}

// Alterations are the ways in which an operand may be changed as it is read or written. The absolute value is taken before the negation.
const Alterations = isa.Negated | isa.Absolute | isa.SignExtended | isa.LowHalf | isa.HighHalf

// Modifier is a word such as "offen", or a setting such as "offset:16".
type Modifier struct {
	Name     string
	Text     string // after the colon
	Value    int64  // of a list, the first item is in the lowest bits
	Resolved bool   // Value stands for Text

	syntax isa.Syntax
	isWord bool // Text is a name such as WORD_1
	off    bool // a flag that was written with "no" before it
}
