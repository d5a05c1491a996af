package lanes

import (
	"math"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// wave runs instructions on a state.
type wave struct {
	*state
	index      int // in the workgroup
	gpu        target.Target
	apertures  apertureUse
	isCompiled bool // it has a descriptor, which says all that it starts with
	segments   segments
	absent     uint64 // lanes beyond the end of the workgroup
	in         *asm.Instruction
	compared   gap // by the last comparison of words

	// The hardware may round an inexact reciprocal either way, so a wave that meets one is run both ways.
	roundsUp   bool
	roundedFor cause // the last inexact reciprocal, if there was one
}

func (w *wave) here(k kind) cause { return because(k, w.in.Line) }

// word reads the low or the high 32 bits of an operand as they stand.
func (w *wave) word(operand *asm.Operand, half int) value {
	switch n := operand.Value; {
	case operand.Kind == asm.RegisterOperand && half < int(operand.Registers.Count):
		return w.get(int(operand.Registers.First) + half)
	case operand.Kind == asm.Special:
		if word, found := specialWord(operand, half); found {
			return constant(word)
		}
	case operand.Kind == asm.Symbol:
		return globalAddress(w.here(unmodelled))
	case operand.Kind == asm.Off:
		return constant(0)
	case operand.Kind == asm.Integer && half == 0:
		return constant(uint32(n))
	case operand.Kind == asm.Integer:
		// How a 32-bit literal with its top bit set is widened depends on the operand's type.
		// A target with 64-bit literals keeps the number as it is written.
		isAmbiguous := n < -16 && n >= math.MinInt32 || n>>31 == 1 && w.in.Tagged(isa.SignedWide)
		if !isAmbiguous || w.gpu.Generation() == target.GFX125 {
			return constant(uint32(n >> 32))
		}
	case operand.Kind == asm.Float && !w.in.Tagged(isa.Has64BitSource|isa.Is16Bit):
		return constant(math.Float32bits(float32(math.Float64frombits(uint64(n)))))
	}
	return unknown(w.here(unmodelled))
}

func (w *wave) wide(index int) wide {
	operand := &w.in.Operands[index]
	return wide{w.word(operand, 0), w.word(operand, 1)}
}

func (w *wave) maskOperand(index int) condition {
	operand := w.wide(index)
	return w.mask(&operand.low, &operand.high)
}

// selections are the parts of a register that SDWA names, by first bit and width.
var selections = map[string][2]uint32{
	"BYTE_0": {0, 8}, "BYTE_1": {8, 8}, "BYTE_2": {16, 8}, "BYTE_3": {24, 8}, "WORD_0": {0, 16}, "WORD_1": {16, 16}, "DWORD": {0, 32},
}

func (w *wave) selection(modifier string) (first, count uint32) {
	if m, given := w.in.Modifier(modifier); given {
		part := selections[strings.ToUpper(m.Text)]
		return part[0], part[1]
	}
	return 0, 32
}

// takesHighHalf reports whether a 16-bit operand is the upper one, by its name or by a bit of op_sel.
func (w *wave) takesHighHalf(operand *asm.Operand, bit int) bool {
	m, _ := w.in.Modifier("op_sel")
	return operand.Needs.Has(isa.HighHalf) || m.Value>>bit&1 != 0
}

// source reads a source of up to 32 bits, with its selections and modifiers.
func (w *wave) source(index int, t dataType) value {
	const sign = 1 << 31
	operand := &w.in.Operands[w.in.Dests+index]
	v := w.word(operand, 0)
	if w.in.Has(isa.SDWA) && index < 2 {
		first, count := w.selection([...]string{"src0_sel", "src1_sel"}[index])
		v = field(v, first, count, operand.Needs.Has(isa.SignExtended))
	}
	if t.isShort() {
		var first uint32
		if w.takesHighHalf(operand, index) {
			first = 16
			if operand.Kind != asm.RegisterOperand {
				return unknown(w.here(unmodelled))
			}
		}
		v = field(v, first, 16, t == signedShort)
	}
	if operand.Needs.Has(isa.Absolute) {
		v = and(v, constant(sign-1))
	}
	if operand.Needs.Has(isa.Negated) {
		v = xor(v, constant(sign))
	}
	return v
}

// insert puts the low bits of v into a field of a word.
func insert(word, v value, first, count uint32) value {
	return or(and(word, constant(^((1<<count-1)<<first))), shiftLeft(field(v, 0, count, false), constant(first)))
}

// result fits a value into the destination's 32 bits.
func (w *wave) result(v value, op *operation) value {
	dest := &w.in.Operands[0]
	switch {
	case w.in.Has(isa.SDWA):
		first, count := w.selection("dst_sel")
		if op.dataType.isShort() && count == 32 {
			return insert(w.otherHalf(op), v, 0, 16)
		}
		switch unused, _ := w.in.Modifier("dst_unused"); strings.ToUpper(unused.Text) {
		case "UNUSED_PAD":
			return insert(constant(0), v, first, count)
		case "UNUSED_SEXT":
			return shiftLeft(field(v, 0, count, true), constant(first))
		}
		return insert(w.word(dest, 0), v, first, count)
	case !op.dataType.isShort():
		return v
	case w.takesHighHalf(dest, op.sources):
		return insert(w.word(dest, 0), v, 16, 16)
	}
	return insert(w.otherHalf(op), v, 0, 16)
}

// otherHalf is what a 16-bit result leaves in the upper half of its register.
func (w *wave) otherHalf(op *operation) value {
	switch isCDNA := w.gpu.Generation() == target.GFX9; {
	case isCDNA && op.clearsOnCDNA:
		return constant(0)
	case isCDNA || w.in.Has(isa.SDWA): // It is either cleared or kept, so only its zeros are sure.
		return and(w.word(&w.in.Operands[0], 0), unknown(w.here(unmodelled)))
	}
	return w.word(&w.in.Operands[0], 0)
}

// write stores one word of a destination: a scalar as it is, a vector in the active lanes.
func (w *wave) write(dest isa.Registers, index int, v value) {
	register := int(dest.First) + index
	switch {
	case index >= int(dest.Count):
	case dest.IsVector():
		w.writeActive(register, v)
	case v.each != nil: // the assembler would refuse a vector source here
		w.set(register, unknown(w.here(unmodelled)))
	default:
		w.set(register, v)
	}
}

func (w *wave) writeActive(register int, v value) {
	low, high := w.held(isa.EXEC), w.held(isa.EXEC+1)
	if sureOnes(low) != allBits || w.gpu.WaveSize == width && sureOnes(high) != allBits {
		// Lanes that may be active are taken to be, so what they held is no loss.
		active, old := w.mask(low, high), w.get(register)
		active = condition{active.holds | active.lanes | w.absent, guessed(w.here(maskedWrite)).inBits(1).inLanes(active.lanes &^ w.absent)}
		old.lost &^= active.holds
		if old.lost == 0 {
			old.loss = 0
		}
		if old.lanes&^active.holds == 0 {
			old.guess = min(old.guess, w.here(maskedWrite))
		}
		v = choose(active, v, old)
	}
	w.put(register, v)
}

// lose makes what the instruction writes unknown, for the gravest reason among its sources' and its own.
func (w *wave) lose() {
	lost := unknown(w.here(loadedData))
	if !w.in.Has(isa.Load | isa.Returns) {
		lost.loss = w.here(unmodelled)
		for _, read := range w.in.Reads {
			lost.loss = max(lost.loss, w.get(int(read.First)).loss)
		}
	}
	ignoresEXEC := w.in.Has(isa.MFMA | isa.WMMA | isa.WriteLane | isa.Permlane | isa.Unknown)
	for _, written := range w.in.Writes {
		for i := range int(written.Count) {
			if ignoresEXEC {
				w.set(int(written.First)+i, lost)
			} else {
				w.write(written, i, lost)
			}
		}
	}
}
