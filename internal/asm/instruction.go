// Package asm reads AMDGPU assembly: a line to an instruction, and instructions to basic blocks.
package asm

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
	*Opcode         // never nil: lines that are not operations have one with no name
	Text     string // without comments
	Line     int
	Kind     Kind
	Encoding Encoding
	Is       Traits // the opcode's, and those that the operands add

	Label     string // that the line defines, or that a branch goes to
	Operands  []Operand
	Modifiers []Modifier
	Dests     int // how many leading operands are written

	// Writes and Reads have the registers that operands name, and then the implicit ones.
	Writes, Reads []Registers

	Wait   WaitFields
	Nops   int          // wait states of an s_nop
	Second *Instruction // of a dual-issue pair; Writes and Reads cover both
}

// NewLabel returns the line that defines a label.
func NewLabel(name string) *Instruction {
	return &Instruction{Opcode: noOpcode, Text: name + ":", Kind: Label, Label: name}
}

// Has reports whether the instruction has any of the traits.
func (in *Instruction) Has(traits Traits) bool { return in.Is&traits != 0 }

// Sources are the operands that are not written.
func (in *Instruction) Sources() []Operand { return in.Operands[in.Dests:] }

// Register returns the registers of an operand, or none if it is absent or not a register.
func (in *Instruction) Register(operand int) Registers {
	if operand >= len(in.Operands) {
		return Registers{}
	}
	return in.Operands[operand].Registers
}

// Modifier finds a modifier by name.
func (in *Instruction) Modifier(name string) (Modifier, bool) {
	for _, m := range in.Modifiers {
		if m.Name == name {
			return m, true
		}
	}
	return Modifier{}, false
}

// Encoding is the suffix of a vector mnemonic.
type Encoding uint8

// The encodings, in the order of the opcode table's columns.
const (
	AnyEncoding Encoding = iota
	E32
	E64
	DPPEncoding
	E64DPP
	SDWAEncoding
)

var encodingSuffixes = [...]string{"", "_e32", "_e64", "_dpp", "_e64_dpp", "_sdwa"}

// OperandKind is what an operand is.
type OperandKind uint8

// The kinds of operand.
const (
	RegisterOperand OperandKind = iota
	Integer
	Float  // Value has the bits of a float64
	Off    // "off" or "null"
	Symbol // a label, or anything else whose value is not known here
)

// Operand is a register, a constant or a symbol.
type Operand struct {
	Text      string // of a Symbol
	Value     int64
	Registers Registers
	Kind      OperandKind
	Altered   bool // in any of these ways:
	By        Alterations
}

// Alterations are the ways in which an operand may be changed as it is read or written.
type Alterations uint8

// The alterations. The absolute value is taken before the negation.
const (
	Negated Alterations = 1 << iota
	Absolute
	SignExtended
	LowHalf
	HighHalf
)

var alterationNames = map[string]Alterations{"neg": Negated, "abs": Absolute, "sext": SignExtended, ".l": LowHalf, ".h": HighHalf}

func (o *Operand) alter(name string) { o.Altered, o.By = true, o.By|alterationNames[name] }

// Modifier is a word such as "offen", or a setting such as "offset:16".
type Modifier struct {
	Name     string
	Text     string // after the colon
	Value    int64  // of a list of bits, the first is the lowest
	Resolved bool   // Value stands for Text
}
