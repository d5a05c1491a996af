package asm

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/target"
)

const widestOperand = 32

// registerFile returns where a file starts and how many registers the target can name in it.
func registerFile(gpu target.ID, prefix string) (first, size int64) {
	switch prefix {
	case "v":
		if gpu.Generation() >= target.GFX125 {
			return FirstVGPR, 1024
		}
		return FirstVGPR, 256
	case "a", "acc":
		return FirstAGPR, 256
	case "s":
		if gpu.Generation() == target.GFX9 {
			return FirstSGPR, 102
		}
		return FirstSGPR, 106
	case "ttmp":
		return FirstTTMP, 16
	}
	return 0, 0
}

// register reads a register operand if one is next.
func (d *Decoder) register() (operand Operand, ok bool) {
	start := d.pos
	written := d.word()
	word := strings.ToLower(written)
	if word != written && d.symbols != nil {
		if _, isSymbol := d.symbols(written); isSymbol { // A0 may be a constant
			d.pos = start
			return operand, false
		}
	}
	if half := len(word) - 2; half > 0 && word[half] == '.' && (word[half+1] == 'l' || word[half+1] == 'h') {
		operand.alter(word[half:])
		word = word[:half]
	}
	digits := len(word)
	for digits > 0 && isDigit(word[digits-1]) {
		digits--
	}
	base, size := registerFile(d.gpu.ID, word[:digits])
	var first, last int64
	switch {
	case size > 0 && digits < len(word):
		first, _ = strconv.ParseInt(word[digits:], 10, 64) // too many digits give the largest value
		last = first
	case size > 0 && d.accept('['):
		first = d.expression()
		if last = first; d.accept(':') {
			last = d.expression()
		}
		if d.expect(']'); d.unresolved != "" {
			d.fail("%s has no value", diag.Quote(d.unresolved))
		}
		if rest := d.text[d.pos:]; strings.HasPrefix(rest, ".l") || strings.HasPrefix(rest, ".h") {
			operand.alter(rest[:2])
			d.pos += 2
		}
	default:
		if operand.Registers, ok = namedRegisters[word]; !ok {
			d.pos = start
		}
		return operand, ok
	}
	if first < 0 || last < first || last >= size || last-first >= widestOperand {
		d.fail("%s is out of range: %s has %s0 to %[3]s%d, and an operand up to %d of them",
			diag.Quote(strings.TrimSpace(d.text[start:d.pos])), d.gpu, word[:digits], size-1, widestOperand)
		return operand, true
	}
	operand.Registers = Registers{uint16(base + first), uint16(last - first + 1)}
	return operand, true
}

// registerList reads "[s0, s1]". Only image addresses may have gaps, and are taken as the span that covers them.
func (d *Decoder) registerList() Operand {
	var span Registers
	for more := true; more; more = d.accept(',') {
		next, ok := d.register()
		if !ok {
			d.failExpecting("a register")
		}
		if span.Count == 0 {
			span = next.Registers
		}
		first := min(span.First, next.Registers.First)
		span = Registers{first, max(span.End(), next.Registers.End()) - first}
	}
	d.expect(']')
	return Operand{Registers: span}
}

var floatLiteral = regexp.MustCompile(`^-?(\d+\.\d*([eE][-+]?\d+)?|\d+[eE][-+]?\d+|\.\d+)`)

func (d *Decoder) operand() Operand {
	d.unresolved = ""
	if operand, ok := d.register(); ok {
		return operand
	}
	if d.accept('[') {
		return d.registerList()
	}
	start := d.pos
	if operand, ok := d.alteredOperand(); ok {
		return operand
	}
	d.pos = start
	word := d.word()
	if strings.EqualFold(word, "off") || strings.EqualFold(word, "null") {
		return Operand{Kind: Off}
	}
	if word == "" || strings.ContainsAny(word, ".eE") {
		if literal := floatLiteral.FindString(d.text[start:]); literal != "" {
			value, _ := strconv.ParseFloat(literal, 64)
			d.pos = start + len(literal)
			return Operand{Kind: Float, Value: int64(math.Float64bits(value))}
		}
	}
	d.pos = start
	if value := d.expression(); d.unresolved == "" {
		return Operand{Kind: Integer, Value: value}
	}
	return Operand{Kind: Symbol, Text: strings.TrimSpace(d.text[start:d.pos])}
}

// alteredOperand reads -v0, |v0|, neg(v0), abs(v0), sext(v0) and lit(1).
func (d *Decoder) alteredOperand() (operand Operand, ok bool) {
	inner := func() {
		d.nested(func() int64 { operand = d.operand(); return 0 })
	}
	word := "neg"
	switch {
	case d.accept('-'):
		start := d.pos
		if _, isRegister := d.register(); !isRegister && d.peek() != '|' && !strings.HasPrefix(d.text[d.pos:], "abs(") {
			return operand, false
		}
		d.pos = start
		inner()
	case d.accept('|'):
		// The closing bar would pass for an operator.
		line := d.text
		word = "abs"
		d.text = line[:d.pos+max(strings.IndexByte(line[d.pos:], '|'), 0)]
		inner()
		d.text = line
		d.expect('|')
	default:
		word = strings.ToLower(d.word())
		isLiteral := word == "lit" || word == "lit64"
		if !isLiteral && word != "neg" && word != "abs" && word != "sext" || !d.accept('(') {
			return operand, false
		}
		inner()
		if d.expect(')'); isLiteral {
			return operand, true
		}
	}
	operand.alter(word)
	return operand, true
}

var flagModifiers = wordSet(`offen idxen addr64 glc slc dlc sc0 sc1 nt nv lds gds tfe lwe swz unorm da r128 a16 d16 clamp high
	noglc noslc nodlc nosc0 nosc1 nont done compr vm row_en row_mirror row_half_mirror scale_offset matrix_a_reuse matrix_b_reuse`)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// modifier reads a modifier if one is next.
func (d *Decoder) modifier() (m Modifier, ok bool) {
	start := d.pos
	m.Name = strings.ToLower(d.word())
	if d.peek() != ':' || m.Name == "" || strings.HasPrefix(d.text[d.pos:], "::") {
		if ok = flagModifiers[m.Name]; !ok {
			d.pos = start
		}
		return m, ok
	}
	d.pos++
	d.unresolved = ""
	d.peek()
	start = d.pos
	switch {
	case d.accept('['):
		for bit, more := 0, true; more; bit, more = bit+1, d.accept(',') {
			m.Value |= d.expression() & 1 << bit
		}
		d.expect(']')
	case m.Name == "dim":
		d.unresolved = d.word() // "2D" is no number
	default:
		m.Value = d.expression()
	}
	m.Text, m.Resolved = strings.TrimSpace(d.text[start:d.pos]), d.unresolved == ""
	return m, true
}
