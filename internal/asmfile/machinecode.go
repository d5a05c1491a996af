package asmfile

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Disassembler turns machine code into text.
type Disassembler interface {
	// Disassemble returns a listing for each piece of code, which is a whole number of words.
	// Its error has the code NoDisassembler if there is no program that can do it for the GPU.
	Disassemble(ctx context.Context, gpu target.Target, pieces [][]byte) ([]Listing, error)
}

// NoDisassembler is the code of the error that says what to install.
const NoDisassembler = "no_disassembler"

func isNoDisassembler(err error) bool {
	fault, ok := errors.AsType[*diag.Error](err)
	return ok && fault.Code == NoDisassembler
}

// Listing has the instructions of a piece of code, in order, and covers all its words.
type Listing []Disassembled

// Disassembled is one instruction. A word that is no instruction has a .long directive as its text.
type Disassembled struct {
	Offset int // in bytes, from the start of the piece
	Text   string
}

// WordBytes is the unit of machine code.
const WordBytes = 4

// statements returns a statement for each instruction, and one for each run of
// words that are none. The code is that of the listing, and starts at the address.
func (l Listing) statements(code []byte, address int64) []statement {
	statements := make([]statement, 0, len(l))
	for i, in := range l {
		s := statement{text: in.Text, encoding: encoding{address + int64(in.Offset), binary.LittleEndian.Uint32(code[in.Offset:])}}
		if strings.HasPrefix(in.Text, ".") {
			s.kind = words
		}
		if last := len(statements) - 1; s.kind != words || last < 0 || statements[last].kind != words {
			statements = append(statements, s)
		}
		if s.kind == words {
			last, end := &statements[len(statements)-1], len(code)
			if i+1 < len(l) {
				end = l[i+1].Offset
			}
			last.run = &wordRun{bytes: code[last.address-address : end]}
		}
	}
	return statements
}

// MachineCode is a function of a code object.
type MachineCode struct {
	Bytes   []byte
	Address int64
	Listing Listing
	// SourceAt gives the place that the instruction at an offset was compiled from, or nil.
	SourceAt func(offset int) *ir.Source
}

// Decode gives a kernel its code. The kernel has its name, its GPU and its descriptor already.
func (m *MachineCode) Decode(k *ir.Kernel) {
	decoder := asm.NewDecoder(k.GPU, nil)
	decoder.InOrder = true
	statements := m.Listing.statements(m.Bytes, m.Address)
	entries := make([]entry, len(statements))
	for i := range statements {
		s := &statements[i]
		s.position = ir.Position{Origin: ir.FromBinary, Address: s.address, HasAddress: true, Source: m.SourceAt(int(s.address - m.Address))}
		in, err := decoder.Decode(s.text)
		if s.kind == words || err != nil { // The disassembler prints some encodings that no assembler reads.
			in = s.asWords(k.GPU)
		}
		entries[i] = entry{Instruction: in, from: s}
	}
	if k.Descriptor["user_sgpr_kernarg_preload_length"] > 0 {
		entries = dropPreloadPadding(entries, m.Address)
	}
	fill(k, resolveBranches(entries))
	// Padding is not counted, and a label has the line of the instruction after it.
	line := 1
	for _, in := range k.Code {
		in.Line = line
		if in.Kind == asm.Operation {
			line++
		}
	}
}

// dropPreloadPadding drops the nops between a kernel's first instructions and the place at which a wave that has its arguments starts.
func dropPreloadPadding(entries []entry, address int64) []entry {
	const preloadedEntry = 256
	end := slices.IndexFunc(entries, func(e entry) bool { return e.from.address == address+preloadedEntry })
	if end < 0 {
		return entries
	}
	start := end
	for start > 0 && entries[start-1].Has(isa.Nop) {
		start--
	}
	return slices.Delete(entries, start, end)
}
