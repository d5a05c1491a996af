package asm

import (
	"regexp"
	"slices"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// maxOperands counts modifiers too. Image instructions come nearest.
const maxOperands = 32

// Decoder turns lines into instructions for one target. It is not safe for concurrent use.
type Decoder struct {
	scanner
	gpu     target.Target
	set     *isa.Set
	opcodes map[string]*isa.Opcode // those met so far, which saves the set's lock

	// InOrder says that lines are decoded as they will run, so that s_set_vgpr_msb renumbers the registers of later ones.
	InOrder bool
	// VGPRBanks is what s_set_vgpr_msb, or a write of MODE, has last set.
	VGPRBanks uint8

	line    *Instruction // being decoded; of a pair, the first
	spelled []byte       // its text, once the case of some part has been mended

	// Instructions are cut from slabs, which saves several allocations a line.
	instructions slab[Instruction]
	operands     slab[Operand]
	modifiers    slab[Modifier]
	registers    slab[isa.Registers]
}

// NewDecoder returns a decoder. Symbols may be nil.
func NewDecoder(gpu target.Target, symbols Symbols) *Decoder {
	return &Decoder{gpu: gpu, set: isa.For(gpu), opcodes: map[string]*isa.Opcode{}, scanner: scanner{symbols: symbols}}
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

var validLabel = regexp.MustCompile(`^(0|[1-9]\d*|\.[^\d].*|[^\d.].*)$`)

// CutLabel splits "name: rest".
func CutLabel(code string) (name, rest string, found bool) {
	s := scanner{text: code}
	if name = s.word(); name == "" || !s.accept(':') {
		return "", code, false
	}
	return name, strings.TrimSpace(code[s.pos:]), true
}

// Decode reads one statement that has no comments. It fails only if it cannot make the line out at all.
// An unknown mnemonic, or operands that the opcode does not take, are for Verify to report.
func (d *Decoder) Decode(code string) (*Instruction, error) {
	in := &d.instructions.keep(Instruction{Form: noForm, Text: code})[0]
	if name, rest, found := CutLabel(code); found {
		if rest != "" {
			return nil, diag.Invalidf("bad_syntax", "put the label %s on a line of its own", diag.Quote(name))
		}
		in.Kind, in.Label = Label, name
		if !validLabel.MatchString(name) {
			in.note().flaw = diag.Invalidf("bad_syntax", "%s cannot be a label: start with a letter, _ or ., or use a number with no leading 0", diag.Quote(name))
		}
		return in, nil
	}
	if code == "" {
		return in, nil
	}
	if code[0] == '.' {
		in.Kind = Directive
		return in, nil
	}
	d.scanner, d.line, d.spelled = scanner{text: code, symbols: d.symbols}, in, nil
	opcode := d.parse(in)
	if d.peek() == 0 {
		d.settle(in, opcode)
	} else {
		d.pos += len("::")
		in.Second = &d.instructions.keep(Instruction{Form: noForm, Text: code})[0]
		second := d.parse(in.Second)
		if d.peek() != 0 {
			d.fail("a line may have two instructions joined by ::")
		}
		d.settlePair(in, opcode, second)
		in.Is |= in.Second.Is & isa.Unknown
		in.Writes, in.Reads = slices.Concat(in.Writes, in.Second.Writes), slices.Concat(in.Reads, in.Second.Reads)
	}
	if d.spelled != nil {
		in.note().spelled = string(d.spelled)
	}
	return in, d.err
}

// refuse records the first reason for which the assembler would refuse the line.
func (d *Decoder) refuse(format string, args ...any) {
	if n := d.line.note(); n.flaw == nil {
		n.flaw = diag.Invalidf("bad_operands", format, args...)
	}
}

// respell notes how the assembler wants the word that has just been read.
func (d *Decoder) respell(word string) {
	if start := d.pos - len(word); d.text[start:d.pos] != word {
		if d.spelled == nil {
			d.spelled = []byte(d.line.Text)
		}
		copy(d.spelled[start:], word)
	}
}

// parse reads a mnemonic and what follows it. The opcode is nil if the target has no such mnemonic.
func (d *Decoder) parse(in *Instruction) *isa.Opcode {
	mnemonic := strings.ToLower(d.word())
	if mnemonic == "" || isDigit(mnemonic[0]) {
		d.fail("%s is not an instruction, a label or a directive", diag.Quote(d.text))
		return nil
	}
	if in != d.line { // the assembler reads only a line's first mnemonic in any case
		d.respell(mnemonic)
	}
	opcode := d.opcodes[mnemonic]
	if opcode == nil {
		opcode = d.set.Opcode(mnemonic)
		if opcode != nil {
			d.opcodes[mnemonic] = opcode
		}
	}
	in.Kind = Operation
	if opcode == nil {
		in.Form, in.Name, in.Is = isa.UnknownForm(mnemonic), mnemonic, isa.Unknown
		d.line.note().flaw = diag.Invalidf("unknown_instruction", "%s has no instruction %s", d.gpu, diag.Quote(mnemonic))
		d.arguments(in)
		d.err = nil // its syntax may be one that we do not know either
		return nil
	}
	// All of an opcode's forms agree on the traits that decide how its text is read.
	in.Form, in.Name, in.Is = opcode.Forms[0], opcode.Name, opcode.Forms[0].Traits
	if in.Has(isa.Wait) {
		d.waitFields(in)
	} else {
		d.arguments(in)
	}
	return opcode
}

// isRegisterLikeWord reports whether the next word is spelled as a register is, but is something else in this place.
func (d *Decoder) isRegisterLikeWord(in *Instruction, operands int, afterComma bool) bool {
	if !in.Has(isa.VectorMemory | isa.SMEM | isa.Export) {
		return false
	}
	ahead := d.scanner
	word := ahead.word()
	return strings.EqualFold(word, "scc") && !in.Has(isa.Export) || // a cache policy
		strings.EqualFold(word, "a16") && in.Has(isa.Image) && operands > 0 && !afterComma ||
		strings.EqualFold(word, "null") && in.Has(isa.Export) && operands == 0 // a target
}

func (d *Decoder) arguments(in *Instruction) {
	var (
		operandBuffer  [8]Operand
		modifierBuffer [4]Modifier
		operands       = operandBuffer[:0]
		modifiers      = modifierBuffer[:0]
		afterComma     bool
	)
	for d.peek() != 0 && !strings.HasPrefix(d.text[d.pos:], "::") {
		d.unresolved = ""
		start := d.pos
		if in.Has(isa.Image) && (d.accept('[') || d.accept(']')) { // its address may be a list of scattered registers, each an operand here
			d.accept(',')
			continue
		}
		var operand Operand
		var isOperand bool
		if !d.isRegisterLikeWord(in, len(operands), afterComma) {
			operand, isOperand = d.register()
		}
		switch {
		case isOperand:
		case in.Has(isa.Branch | isa.Call): // a label may be called "done"
			operand, isOperand = d.operand(in), true
		default:
			if modifier, found := d.modifier(in); found {
				if afterComma && len(modifiers) > 0 && cachePolicy[modifier.Name] && cachePolicy[modifiers[len(modifiers)-1].Name] {
					d.refuse("%s of %s follows another part of the cache policy, and takes no comma before it", modifier.Name, in.Name)
				}
				modifiers = append(modifiers, modifier)
			} else {
				operand, isOperand = d.operand(in), true
			}
		}
		if isOperand {
			operand.Text = strings.TrimRight(d.text[start:d.pos], " \t")
			operands = append(operands, operand)
			// Old code gives a typed buffer's format before its last operand.
			if len(modifiers) > 0 && !in.Has(isa.Image) && !modifiers[len(modifiers)-1].isNumberedFormat() {
				d.refuse("%s of %s is no modifier, and operands come before modifiers", diag.Quote(operand.Text), in.Name)
			}
		}
		if d.unresolved != "" {
			d.line.note().hasNames = true
		}
		afterComma = d.accept(',')
		if len(operands)+len(modifiers) > maxOperands {
			d.fail("too many operands in %s", diag.Quote(d.text))
		}
	}
	if in.Tagged(isa.TypedBuffer) {
		modifiers = d.joinFormatFields(modifiers)
	}
	in.Operands, in.Modifiers = d.operands.keep(operands...), d.modifiers.keep(modifiers...)
}

// settle chooses the form of a line that has been parsed, and works out what follows from it.
func (d *Decoder) settle(in *Instruction, opcode *isa.Opcode) {
	switch {
	case d.err != nil || in.Has(isa.Wait):
		return
	case opcode == nil || in.Has(isa.Image):
	case in.Form.Encoding.IsDual():
		d.line.note().flaw = errUnpaired
	case d.chooseForm(in, opcode.Forms):
		d.checkCombination(in)
	}
	d.findEffects(in)
	if in.Has(isa.Branch|isa.Call) && len(in.Operands) > 0 {
		if last := &in.Operands[len(in.Operands)-1]; last.Kind == Symbol {
			in.Label = last.Text
		}
	}
	if d.gpu.Has(target.VGPRBanks) {
		d.followBanks(in)
	}
	if in.Has(isa.Nop) {
		if len(in.Operands) != 1 || in.Operands[0].Kind != Integer || uint64(in.Operands[0].Value) > 0xffff {
			d.fail("s_nop takes one count, from 0 to 15")
			return
		}
		// The field is 16 bits wide, and the hardware reads the low 4.
		in.Nops = int(in.Operands[0].Value&15) + 1
	}
}

// Verify returns nil if the assembler takes the line, as String prints it, wherever the symbols that it names are defined.
// The operands of image instructions are not verified.
func (in *Instruction) Verify() error {
	if in.notes == nil {
		return nil
	}
	return in.notes.flaw
}
