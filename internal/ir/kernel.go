package ir

import (
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Kernel is a kernel, a function or a fragment of code.
type Kernel struct {
	Name     string // empty for a fragment
	Function bool   // it is called, and returns
	GPU      target.Target
	// TargetID and StatedWaveSize are what the file says, if anything. GPU differs where the caller overrode them.
	TargetID       string // such as gfx90a:xnack+
	StatedWaveSize int

	Code      []*asm.Instruction // the operations, and the labels that they branch to
	Positions []Position         // one for each element of Code
	Marks     []Mark             // in the order of the code

	Descriptor Descriptor // nil if there is none
	// DescriptorExpressions has the text of the descriptor's fields whose values only the assembler can work out.
	DescriptorExpressions map[string]string
	Metadata
	// FieldLines says where a text has the fields of the descriptor and the metadata, by names such
	// as ".amdhsa_next_free_vgpr" and ".vgpr_count". It lacks those that a macro writes.
	FieldLines map[string]int
}

// Mark is a line that no analysis looks at, but that the printed kernel needs. One of Label and Directive is set.
type Mark struct {
	Before    int    // the index in the code of what follows it
	Label     string // that no branch goes to
	Directive string // an alignment, padding, or the value of a symbol that the next instruction names
}

// Position says where an element of the code is written.
type Position struct {
	Source *Source // nil where the file does not say
	// Address is where a code object or its disassembly has the instruction, if HasAddress is set.
	Address int64
	// LineText is the whole line of the file, and LineText[Start:End] is the statement.
	// The span is empty if a comment comes before the statement or inside it, or if the origin is not Written.
	LineText   string
	Start, End int32
	Origin     Origin
	HasAddress bool
	// AfterLabel says that a label comes first on the same line.
	AfterLabel bool
	// CrossedByComment says that a comment of several lines starts or ends on the line.
	CrossedByComment bool
}

// Origin is the way in which a file gives an element of the code.
type Origin uint8

// The origins.
const (
	Written        Origin = iota // on its line, once
	FromMacro                    // its line is the macro's call
	FromRepetition               // its line is in the body of a .rept, .irp or .irpc
	FromAddress                  // a label made for a branch that a disassembly gives as a distance
	FromWords                    // it was disassembled from data directives, and its line is that of its first word
	FromBinary                   // it was disassembled from a code object, and its line counts the kernel's instructions
)

// Source is a place in the program that the code was compiled from.
type Source struct {
	File string
	Line int
	// InlinedAt lists the calls through which the place was inlined, innermost first.
	InlinedAt []Caller
}

// MaxCallers is the most that InlinedAt lists.
const MaxCallers = 64

// Caller is the place of a call. It is an alias so that a Source converts to a type that differs only in its tags.
type Caller = struct {
	File string
	Line int
}

// Place returns the place of the instruction at an index, for a finding.
func (k *Kernel) Place(index int) diag.Place {
	return diag.Place{Line: k.Code[index].Line, Index: index}
}

// StrictestGPU is the kernel's GPU with XNACK on, unless the file rules that out. Code whose target leaves it open must run either way.
func (k *Kernel) StrictestGPU() target.Target {
	gpu := k.GPU
	gpu.XNACK = gpu.XNACK || !strings.Contains(k.TargetID, ":xnack-")
	return gpu
}

// IsStrayJump reports whether one of the kernel's instructions goes to a place in its code that is not known.
func (k *Kernel) IsStrayJump(in *asm.Instruction) bool {
	return in.Label == "" && (in.Has(isa.Branch) || in.Has(isa.Jump) && !k.Function)
}
