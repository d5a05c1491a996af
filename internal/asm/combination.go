package asm

import (
	"math"
	"slices"
	"strings"

	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// The table says what each operand may be by itself. These are the assembler's rules about several together.

func (d *Decoder) checkCombination(in *Instruction) {
	d.checkExpressions(in)
	switch {
	case in.Has(isa.Vector):
		var bus constantBus
		bus.add(in)
		d.checkBus(in, &bus)
		d.checkAddend(in)
		d.checkHalves(in)
		d.checkPackedScalars(in)
	case in.Has(isa.SALU):
		var bus constantBus
		bus.add(in)
		d.checkLiterals(in, &bus)
	case in.Has(isa.VectorMemory | isa.LDS | isa.SMEM | isa.Tensor):
		d.checkDataFile(in)
		d.checkCachePolicy(in)
		d.checkSyncData(in)
	}
}

// constantBus is the scalar values that an instruction reads. Each distinct one takes a place on the bus to the vector ALU.
type constantBus struct {
	values   [8]scalarValue
	count    int
	literals int
}

type scalarValue struct {
	registers isa.Registers
	kind      isa.Kinds
	bits      int64
	symbol    string
}

func (b *constantBus) put(value scalarValue, isLiteral bool) {
	if slices.Contains(b.values[:b.count], value) || b.count == len(b.values) {
		return
	}
	b.values[b.count] = value
	b.count++
	if isLiteral {
		b.literals++
	}
}

func (b *constantBus) add(in *Instruction) {
	for _, r := range in.Form.Reads {
		switch r.First {
		case isa.VCC:
			b.put(scalarValue{registers: isa.Registers{First: isa.VCC, Count: 2}}, false)
		case isa.M0:
			b.put(scalarValue{registers: r}, false)
		}
	}
	for i := in.Dests; i < len(in.Operands); i++ {
		o, place := &in.Operands[i], &in.Form.Operands[i]
		switch o.Kind {
		case RegisterOperand:
			r := o.Registers
			if place.Accepts&^isa.IsVCC == 0 { // no field encodes it, so the assembler counts it as an implicit read
				r.Count = 2
			}
			if !r.IsVector() {
				b.put(scalarValue{registers: r}, false)
			}
		case Special:
			if !o.Needs.Has(isa.LDSDirect) {
				b.put(scalarValue{kind: o.Needs &^ Alterations, bits: o.Value}, false)
			}
		case Integer, Float:
			if isLiteral(o, place) {
				b.put(scalarValue{bits: literalBits(o, place)}, true)
			}
		case Symbol:
			if o.isRelocated() { // any other may turn out to be an inline constant
				b.put(scalarValue{symbol: o.Text, bits: int64(i)}, true)
			}
		}
	}
}

// isLiteral reports whether a constant takes a word of its own after the instruction.
func isLiteral(o *Operand, place *isa.Operand) bool {
	if place.Width == 0 { // it is a field of the instruction, unless it may be any float, as v_fmaak's constant may
		return place.Accepts.Has(isa.SmallFloat)
	}
	return !place.Inline.Has(o.needsIn(place)&isa.Constants) || o.asksForLiteral
}

// literalBits is the word that a literal is encoded as, which decides whether two can share it.
func literalBits(o *Operand, place *isa.Operand) int64 {
	if o.Kind == Float && place.Width < 2 {
		return int64(math.Float32bits(float32(o.float())))
	}
	if o.Needs.Has(isa.Integer64) {
		return o.Value
	}
	return o.Value & math.MaxUint32
}

func (d *Decoder) checkLiterals(in *Instruction, bus *constantBus) {
	if bus.literals > 1 {
		d.refuse("%s has %d different literals and takes one; put the other in a register", in.Name, bus.literals)
	}
}

func (d *Decoder) checkBus(in *Instruction, bus *constantBus) {
	d.checkLiterals(in, bus)
	limit := 2
	// gfx1250 lifts the limit from the shifts to the right.
	if d.gpu.Generation() == target.GFX9 || in.Tagged(isa.OneScalarSource) && (d.gpu.Generation() < target.GFX125 || in.Op() == isa.ShiftLeft64) {
		limit = 1
	}
	// The lane that v_writelane writes may come from m0 without using the bus.
	laneFromM0 := in.Has(isa.WriteLane) && in.Register(2).First == isa.M0
	if bus.count > limit && !laneFromM0 {
		d.refuse("%s reads %d different scalar registers and literals, and its constant bus carries %d; move one to a VGPR", in.Name, bus.count, limit)
	}
}

// checkAddend applies the rule that a wide MFMA accumulates in place, or else in other registers altogether.
func (d *Decoder) checkAddend(in *Instruction) {
	if result, addend := in.Register(0), in.Register(3); in.Has(isa.MFMA) && !in.Has(isa.Sparse) && result.Count > 4 && result != addend && result.Overlaps(addend) {
		d.refuse("operand 4 of %s, %s, must be the same as its result, %s, or apart from it", in.Name, addend, result)
	}
}

// checkHalves applies the rule that op_sel agrees with the halves that operands name.
func (d *Decoder) checkHalves(in *Instruction) {
	selection, given := in.Modifier("op_sel")
	if !given {
		return
	}
	for i := range in.Operands {
		bit := i - in.Dests
		if bit < 0 {
			bit = len(in.Operands) - in.Dests
		}
		o, selected := &in.Operands[i], selection.Value>>bit&1 != 0
		if o.Needs.Has(isa.LowHalf) && selected || o.Needs.Has(isa.HighHalf) && !selected && selection.Value != 0 {
			d.refuse("op_sel of %s disagrees with the half that operand %d, %s, names", in.Name, i+1, shown(o))
		}
	}
}

// checkPackedScalars applies gfx1250's rule that a packed operation on floats reads only the low register of an SGPR pair.
func (d *Decoder) checkPackedScalars(in *Instruction) {
	if !in.Tagged(isa.PackedFloat32) || d.gpu.Generation() < target.GFX125 {
		return
	}
	low, _ := in.Modifier("op_sel")
	high, given := in.Modifier("op_sel_hi")
	for i, source := range in.Sources() {
		isScalar := source.Kind == Special || source.Kind == RegisterOperand && !source.Registers.IsVector()
		if isScalar && (!given || (low.Value|high.Value)>>i&1 != 0) {
			d.refuse("operand %d of %s, %s, is scalar, so its bits of op_sel and op_sel_hi must be 0", i+2, in.Name, shown(&source))
		}
	}
}

// checkDataFile applies the rule that one bit chooses between VGPRs and AGPRs for all of a memory instruction's data.
func (d *Decoder) checkDataFile(in *Instruction) {
	var files isa.Kinds
	for i := range in.Operands {
		if in.Form.Operands[i].Accepts.Has(isa.AGPR) {
			files |= in.Operands[i].Needs & (isa.VGPR | isa.AGPR)
		}
	}
	if files == isa.VGPR|isa.AGPR {
		d.refuse("the data and the result of %s must be all VGPRs or all AGPRs", in.Name)
	}
}

// checkSyncData applies the rule that, where ranges of VGPRs start at an even one, so does the one register of ds_gws_*.
func (d *Decoder) checkSyncData(in *Instruction) {
	if data := in.Register(0); in.Tagged(isa.SyncsWorkgroups) && data.First%2 != 0 && d.gpu.Has(target.AGPRs) && d.gpu.Family() != target.CDNA1 {
		d.refuse("operand 1 of %s, %s, must be an even register", in.Name, data)
	}
}

// checkCachePolicy applies the rule that one value of th means BYPASS at the widest scope, and something else at the others.
func (d *Decoder) checkCachePolicy(in *Instruction) {
	hint, given := in.Modifier("th")
	if !given {
		return
	}
	const widest = 3
	scope, _ := in.Modifier("scope")
	isSystem := scope.Text == "SCOPE_SYS" || scope.Resolved && scope.Value == widest
	if isBypass := strings.HasSuffix(hint.Text, "_BYPASS"); isBypass && !isSystem || isSystem && (hint.Text == "TH_LOAD_LU" || hint.Text == "TH_STORE_WB") {
		d.refuse("th:%s of %s does not go with that scope: BYPASS needs SCOPE_SYS, and LU and WB another", hint.Text, in.Name)
	}
}
