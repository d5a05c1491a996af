package asm

import (
	"slices"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/target"
)

// maxOperands counts modifiers too. Image instructions come nearest.
const maxOperands = 18

// Decoder turns lines into instructions for one target. It is not safe for concurrent use.
type Decoder struct {
	scanner
	gpu target.Target

	// InOrder says that lines are decoded as they will run, so that s_set_vgpr_msb renumbers the registers of later ones.
	InOrder   bool
	vgprBanks uint8

	// Instructions are cut from slabs, which saves several allocations a line.
	instructions slab[Instruction]
	operands     slab[Operand]
	modifiers    slab[Modifier]
	registers    slab[Registers]
}

// NewDecoder returns a decoder. Symbols may be nil.
func NewDecoder(gpu target.Target, symbols Symbols) *Decoder {
	return &Decoder{gpu: gpu, scanner: scanner{symbols: symbols}}
}

type slab[T any] struct {
	free []T
	size int
}

func (s *slab[T]) keep(items ...T) []T {
	if len(s.free) < len(items) {
		s.size = min(2*s.size+16, 1024)
		s.free = make([]T, s.size+len(items))
	}
	kept := s.free[:len(items):len(items)]
	s.free = s.free[copy(kept, items):]
	return kept
}

// CutLabel splits "name: rest".
func CutLabel(code string) (name, rest string, found bool) {
	s := scanner{text: code}
	if name = s.word(); name == "" || !s.accept(':') {
		return "", code, false
	}
	return name, strings.TrimSpace(code[s.pos:]), true
}

// Decode reads one statement that has no comments. A mnemonic that the target
// does not have is no error: the instruction is Unknown, and the caller judges.
func (d *Decoder) Decode(code string) (*Instruction, error) {
	in := &d.instructions.keep(Instruction{Opcode: noOpcode, Text: code})[0]
	if name, rest, found := CutLabel(code); found {
		if rest != "" {
			return nil, diag.Invalidf("bad_syntax", "put the label %s on a line of its own", diag.Quote(name))
		}
		in.Kind, in.Label = Label, name
		return in, nil
	}
	if code == "" {
		return in, nil
	}
	if code[0] == '.' {
		in.Kind = Directive
		return in, nil
	}
	d.scanner = scanner{text: code, symbols: d.symbols}
	d.operation(in)
	if d.peek() != 0 {
		d.pos += len("::")
		in.Second = &d.instructions.keep(Instruction{Text: code})[0]
		if d.operation(in.Second); d.peek() != 0 {
			d.fail("a line may have two instructions joined by ::")
		}
		in.Is |= in.Second.Is & Unknown
		in.Writes, in.Reads = slices.Concat(in.Writes, in.Second.Writes), slices.Concat(in.Reads, in.Second.Reads)
	}
	return in, d.err
}

func (d *Decoder) operation(in *Instruction) {
	mnemonic := strings.ToLower(d.word())
	if mnemonic == "" || isDigit(mnemonic[0]) {
		in.Opcode = noOpcode
		d.fail("%s is not an instruction, a label or a directive", diag.Quote(d.text))
		return
	}
	found, known := findOpcode(d.gpu.ID, mnemonic)
	if !known {
		found = spelling{Opcode: &Opcode{Name: mnemonic, traits: Unknown}}
	}
	in.Kind, in.Opcode, in.Encoding, in.Is = Operation, found.Opcode, found.encoding, found.traits
	if in.Has(Wait) {
		d.waitFields(in)
		return
	}
	d.arguments(in)
	if !known {
		d.err = nil // its syntax may be one that we do not know either
	}
	d.assignRoles(in)

	if in.Has(Branch|Call) && len(in.Operands) > 0 {
		in.Label = in.Operands[len(in.Operands)-1].Text
	}
	if d.InOrder && in.Name == "s_set_vgpr_msb" {
		if len(in.Operands) != 1 || in.Operands[0].Kind != Integer {
			d.fail("s_set_vgpr_msb takes one number")
			return
		}
		d.vgprBanks = uint8(in.Operands[0].Value)
	}
	if in.Has(Nop) {
		if len(in.Operands) != 1 || in.Operands[0].Kind != Integer || uint64(in.Operands[0].Value) > 0xffff {
			d.fail("s_nop takes one count, from 0 to 15")
			return
		}
		// The field is 16 bits wide, and the hardware reads the low 4.
		in.Nops = int(in.Operands[0].Value&15) + 1
	}
}

func (d *Decoder) arguments(in *Instruction) {
	var (
		operandBuffer  [8]Operand
		modifierBuffer [4]Modifier
		operands       = operandBuffer[:0]
		modifiers      = modifierBuffer[:0]
	)
	for d.peek() != 0 && !strings.HasPrefix(d.text[d.pos:], "::") {
		d.unresolved = ""
		if operand, ok := d.register(); ok {
			if operand.Registers.First == SCC && in.Has(VectorMemory) { // a cache policy on gfx90a
				modifiers = append(modifiers, Modifier{Name: "scc"})
			} else {
				operands = append(operands, operand)
			}
		} else if in.Has(Branch) {
			operands = append(operands, d.operand()) // a label may be called "done"
		} else if modifier, ok := d.modifier(); ok {
			modifiers = append(modifiers, modifier)
		} else {
			operands = append(operands, d.operand())
		}
		if d.accept(','); len(operands)+len(modifiers) > maxOperands {
			d.fail("too many operands in %s", diag.Quote(d.text))
		}
	}
	in.Operands, in.Modifiers = d.operands.keep(operands...), d.modifiers.keep(modifiers...)
}
