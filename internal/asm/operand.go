package asm

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"ldsperf/internal/isa"
)

var floatLiteral = regexp.MustCompile(`^[-+]?\s*((0|[1-9]\d*)\.\d*([eE][-+]?\d+)?|[1-9]\d*[eE][-+]?\d+|\.\d+)`)

// operand reads an operand of any kind.
func (d *Decoder) operand(in *Instruction) Operand {
	d.unresolved = ""
	start := d.pos
	if operand, ok := d.keywordOperand(in); ok {
		return operand
	}
	if operand, ok := d.register(); ok {
		return operand
	}
	if d.accept('[') {
		return d.registerList(in)
	}
	if operand, ok := d.alteredOperand(in); ok {
		return operand
	}
	d.pos = start
	if word := d.word(); word == "" || strings.ContainsAny(word, ".eE") {
		if literal := floatLiteral.FindString(d.text[start:]); literal != "" && !continuesName(d.text[start+len(literal):]) {
			value, _ := strconv.ParseFloat(strings.Join(strings.Fields(literal), ""), 64)
			d.pos = start + len(literal)
			return Operand{Kind: Float, Value: int64(math.Float64bits(value)), Needs: floatKind(value)}
		}
	}
	d.pos = start
	value := d.expression()
	if d.unresolved == "" {
		return Operand{Kind: Integer, Value: value, Needs: integerKind(value)}
	}
	return Operand{Kind: Symbol, Needs: isa.Relocation}
}

func continuesName(rest string) bool { return rest != "" && IsNameByte(rest[0]) }

var alterationsByName = map[string]isa.Kinds{"neg": isa.Negated, "abs": isa.Absolute, "sext": isa.SignExtended}

// alteredOperand reads -v0, |v0|, neg(v0), abs(v0), sext(v0) and lit(1).
func (d *Decoder) alteredOperand(in *Instruction) (operand Operand, ok bool) {
	inner := func() {
		d.nested(func() int64 { operand = d.operand(in); return 0 })
	}
	alteration := isa.Negated
	switch {
	case d.accept('-'):
		if d.nextIs('-') {
			d.refuse("an operand of %s starts with --; write neg(-…)", in.Name)
		}
		start := d.pos
		if _, isRegister := d.register(); !isRegister && d.peek() != '|' && !strings.HasPrefix(strings.ToLower(d.text[d.pos:]), "abs(") {
			return operand, false
		}
		d.pos = start
		inner()
	case d.accept('|'):
		// The closing bar would pass for an operator.
		line := d.text
		alteration = isa.Absolute
		d.text = line[:d.pos+max(strings.IndexByte(line[d.pos:], '|'), 0)]
		inner()
		d.text = line
		d.expect('|')
	default:
		word := strings.ToLower(d.word())
		alteration = alterationsByName[word]
		if alteration == 0 && word != "lit" && word != "lit64" || !d.nextIs('(') {
			return operand, false
		}
		d.respell(word)
		d.expect('(')
		inner()
		d.expect(')')
	}
	switch {
	case alteration == 0 && operand.Needs&isa.Constants == 0:
		d.refuse("lit(…) in %s takes a number", in.Name)
	case alteration == 0:
		operand.asksForLiteral = true
	// A negation may enclose an absolute value, and nothing else nests.
	case operand.Needs.Has(isa.Negated|isa.SignExtended) || operand.Needs.Has(isa.Absolute) && alteration != isa.Negated:
		d.refuse("an operand of %s may have -|…| or sext(…), but no other nesting of those", in.Name)
	}
	operand.Needs |= alteration
	return operand, true
}

// The bits of the floats that an instruction can hold inline: 1/2π, then 0.5, 1, 2 and 4, which may also be negative.
var inlineFloats = [...]struct {
	kind isa.Kinds
	sign uint64
	bits [5]uint64
}{
	{isa.Float16Bits, 1 << 15, [5]uint64{0x3118, 0x3800, 0x3c00, 0x4000, 0x4400}},
	{isa.BFloat16Bits, 1 << 15, [5]uint64{0x3e22, 0x3f00, 0x3f80, 0x4000, 0x4080}},
	{isa.Float32Bits, 1 << 31, [5]uint64{0x3e22f983, 0x3f000000, 0x3f800000, 0x40000000, 0x40800000}},
	{isa.Float64Bits, 1 << 63, [5]uint64{0x3fc45f306dc9c882, 0x3fe << 52, 0x3ff << 52, 0x400 << 52, 0x401 << 52}},
}

func integerKind(value int64) isa.Kinds {
	switch {
	case -16 <= value && value <= 64:
		return isa.SmallInteger
	case 0xfff0 <= value && value <= 0xffff:
		return isa.Wrapped16
	case 0xfffffff0 <= value && value <= 0xffffffff:
		return isa.Wrapped32
	}
	for _, format := range inlineFloats {
		bits := uint64(value)
		if value < 0 && -bits <= format.sign { // a negative number is cut to the format's width
			bits &= 2*format.sign - 1
		}
		for i, inline := range format.bits {
			if bits == inline || i > 0 && bits == inline|format.sign {
				return format.kind
			}
		}
	}
	switch {
	case math.MinInt16 <= value && value <= math.MaxUint16:
		return isa.Integer16
	case math.MinInt32 <= value && value <= math.MaxUint32:
		return isa.Integer32
	}
	return isa.Integer64
}

func floatKind(value float64) isa.Kinds {
	const smallestHalf, overflowsHalf = 0x1p-14, 65520
	switch size := math.Abs(value); {
	case math.Float64bits(value) == 0:
		return isa.SmallInteger
	case size == 0.5, size == 1, size == 2, size == 4:
		return isa.InlineFloat
	case size == 0, smallestHalf <= size && size < overflowsHalf:
		return isa.SmallFloat
	}
	return isa.LargeFloat
}

func (o *Operand) float() float64 { return math.Float64frombits(uint64(o.Value)) }

// needsIn is Needs, but for 1/2π, which is inline if it rounds to the right bits at the precision of its place.
func (o *Operand) needsIn(place *isa.Operand) isa.Kinds {
	if o.Kind != Float || !o.Needs.Has(isa.SmallFloat) {
		return o.Needs
	}
	const asHalf, halfStep = 0x1.46p-3, 0x1p-13
	isInline := float32(o.float()) == 0.5/math.Pi
	switch {
	case place.Inline.Has(isa.Float64Bits):
		isInline = uint64(o.Value) == inlineFloats[3].bits[0]
	case place.Inline.Has(isa.Float16Bits):
		isInline = math.Abs(o.float()-asHalf) <= halfStep/2
	}
	if isInline {
		return o.Needs&^isa.SmallFloat | isa.InlineFloat
	}
	return o.Needs
}

// fitsFloat32 is false of a number that overflows, or that loses bits by being too small.
func fitsFloat32(value float64) bool {
	const smallestNormal = 0x1p-126
	rounded := float64(float32(value))
	return !math.IsInf(rounded, 0) && (math.Abs(rounded) >= smallestNormal || rounded == value)
}
