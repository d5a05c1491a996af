package lanes

import (
	"math/bits"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// form is an instruction that is more than one word from up to three.
type form struct {
	operands int
	selects  bool // it reads its sources with wave.source, and so honours SDWA and halves
	run      func(*wave)
}

func (w *wave) scc() condition { return nonzero(w.get(isa.SCC)) }

func (w *wave) writeWide(v wide) {
	w.write(w.in.Register(0), 0, v.low)
	w.write(w.in.Register(0), 1, v.high)
}

func wideForm(operands int, f func(w *wave) wide) form {
	return form{operands: operands, run: func(w *wave) { w.writeWide(f(w)) }}
}

func wideBinary(f func(a, b wide) wide) form {
	return wideForm(3, func(w *wave) wide { return f(w.wide(1), w.wide(2)) })
}

// testingWide also sets SCC if the result is not zero.
func testingWide(operands int, f func(w *wave) wide) form {
	return wideForm(operands, func(w *wave) wide {
		result := f(w)
		w.set(isa.SCC, nonzero(or(result.low, result.high)).number())
		return result
	})
}

// multiplyAdd is v_mad_u64_u32, with or without an operand for its carry.
func multiplyAdd(high func(a, b value) value, dests int) form {
	return wideForm(dests+3, func(w *wave) wide {
		a, b, c := w.wide(dests).low, w.wide(dests+1).low, w.wide(dests+2)
		if dests > 1 {
			w.setMask(w.in.Register(1), condition{uncertainty: unknown(w.here(unmodelled)).inBits(1)})
		}
		return addWide(wide{mul(a, b), high(a, b)}, c)
	})
}

type carrying func(a, b value, in condition) (value, condition)

func subFromSecond(a, b value, in condition) (value, condition) { return subWithBorrow(b, a, in) }

func vectorCarry(f carrying, takesCarry bool) form {
	operands := map[bool]int{false: 4, true: 5}[takesCarry]
	return form{operands, true, func(w *wave) {
		var in condition
		if takesCarry {
			in = w.maskOperand(4)
		}
		sum, out := f(w.source(0, integer), w.source(1, integer), in)
		w.write(w.in.Register(0), 0, w.result(sum, &operation{}))
		w.setMask(w.in.Register(1), out)
	}}
}

func scalarCarry(f carrying) form {
	return form{operands: 3, run: func(w *wave) {
		sum, out := f(w.source(0, integer), w.source(1, integer), w.scc())
		w.write(w.in.Register(0), 0, sum)
		w.set(isa.SCC, out.number())
	}}
}

func readFirstLane(w *wave) {
	v, active := w.source(0, integer), w.maskAt(isa.EXEC)
	// The candidates end at the first lane that is surely active. With none active, lane 0 is read.
	candidates := active.holds | active.lanes
	if sure := active.holds &^ active.lanes; sure != 0 {
		candidates &= sure ^ (sure - 1)
	} else if w.gpu.WaveSize < width {
		candidates &= uint64(allBits)
	}
	result := v.lane(bits.TrailingZeros64(candidates) % width)
	if active.holds&^active.lanes == 0 {
		candidates |= 1
	}
	for ; candidates != 0; candidates &= candidates - 1 {
		result = joinValues(result, v.lane(bits.TrailingZeros64(candidates)), w.here(maskedWrite))
	}
	w.write(w.in.Register(0), 0, result)
}

// namedLane is the lane that v_readlane or v_writelane names.
func (w *wave) namedLane() (int, bool) {
	lane, fixed := w.source(1, integer).fixed()
	return int(lane) % w.gpu.WaveSize, fixed
}

func readLane(w *wave) {
	if lane, fixed := w.namedLane(); fixed {
		w.write(w.in.Register(0), 0, w.source(0, integer).lane(lane))
	} else {
		w.lose()
	}
}

func writeLane(w *wave) {
	lane, fixed := w.namedLane()
	if !fixed || !w.in.Register(0).IsVector() {
		w.lose()
		return
	}
	only := condition{holds: 1<<lane | 1<<((lane+w.gpu.WaveSize)%width)}
	// Lanes share one set of uncertain bits, so a spill would spread them over the word. In a compiled
	// kernel, the bits of a mask that nothing has set are those of lanes that it never looks at.
	v := w.source(0, integer)
	if w.isCompiled && v.bits != allBits && v.loss.kind() == neverSet && v.guess == 0 {
		v.uncertainty = uncertainty{}
	}
	w.set(int(w.in.Register(0).First), choose(only, v, w.wide(0).low))
}

// packedMove is v_pk_mov_b32, which takes a word of each source.
func packedMove(w *wave) wide {
	selection, _ := w.in.Modifier("op_sel")
	pick := func(source int) value {
		operand, half := &w.in.Operands[1+source], int(selection.Value>>source&1)
		if operand.Kind != asm.RegisterOperand && (half == 1 || operand.Kind != asm.Integer) {
			return unknown(w.here(unmodelled))
		}
		return w.word(operand, half)
	}
	return wide{pick(0), pick(1)}
}

// wideField is s_bfe_u64 and s_bfe_i64.
func wideField(signed bool) form {
	return testingWide(3, func(w *wave) wide {
		control, fixed := w.wide(2).low.fixed()
		first, count := control&63, control>>16&127
		if !fixed || count == 0 || first+count > 64 {
			return wide{unknown(w.here(unmodelled)), unknown(w.here(unmodelled))}
		}
		return shiftWideRight(shiftWideLeft(w.wide(1), constant(64-first-count)), constant(64-count), signed)
	})
}

// shiftAndAddWide is v_lshl_add_u64, whose count CDNA limits to 4.
func shiftAndAddWide(w *wave) wide {
	if count, fixed := w.wide(2).low.fixed(); fixed && count <= 4 {
		return addWide(shiftWideLeft(w.wide(1), constant(count)), w.wide(3))
	}
	why := max(w.wide(2).low.loss, w.here(unmodelled))
	return wide{unknown(why), unknown(why)}
}

func bitTest(wanted bool) form {
	return form{operands: 2, run: func(w *wave) {
		set := nonzero(and(shiftRight(w.source(0, integer), w.source(1, integer)), constant(1)))
		if !wanted {
			set = set.not()
		}
		w.set(isa.SCC, set.number())
	}}
}

var forms = func() map[isa.Operation]form {
	table := map[isa.Operation]form{}
	for names, f := range map[string]form{
		"v_add_co_u32":    vectorCarry(addWithCarry, false),
		"v_sub_co_u32":    vectorCarry(subWithBorrow, false),
		"v_subrev_co_u32": vectorCarry(subFromSecond, false),
		"v_addc_u32":      vectorCarry(addWithCarry, true),
		"v_subb_u32":      vectorCarry(subWithBorrow, true),
		"v_subbrev_u32":   vectorCarry(subFromSecond, true),
		"s_addc_u32":      scalarCarry(addWithCarry),
		"s_subb_u32":      scalarCarry(subWithBorrow),

		"v_mad_u64_u32":       multiplyAdd(mulHigh, 2),
		"v_mad_i64_i32":       multiplyAdd(mulHighSigned, 2),
		"v_mad_nc_u64_u32":    multiplyAdd(mulHigh, 1),
		"v_mad_nc_i64_i32":    multiplyAdd(mulHighSigned, 1),
		"v_add_u64 s_add_u64": wideBinary(addWide),
		"v_sub_u64 s_sub_u64": wideBinary(subWide),
		"v_mul_u64 s_mul_u64": wideBinary(mulWide),

		"v_mov_b64":      wideForm(2, func(w *wave) wide { return w.wide(1) }),
		"v_pk_mov_b32":   wideForm(3, packedMove),
		"v_lshl_add_u64": wideForm(4, shiftAndAddWide),
		"v_lshlrev_b64":  wideBinary(func(count, a wide) wide { return shiftWideLeft(a, count.low) }),
		"v_lshrrev_b64":  wideBinary(func(count, a wide) wide { return shiftWideRight(a, count.low, false) }),
		"v_ashrrev_i64":  wideBinary(func(count, a wide) wide { return shiftWideRight(a, count.low, true) }),
		"s_lshl_b64":     testingWide(3, func(w *wave) wide { return shiftWideLeft(w.wide(1), w.wide(2).low) }),
		"s_lshr_b64":     testingWide(3, func(w *wave) wide { return shiftWideRight(w.wide(1), w.wide(2).low, false) }),
		"s_ashr_i64":     testingWide(3, func(w *wave) wide { return shiftWideRight(w.wide(1), w.wide(2).low, true) }),
		"s_not_b64":      testingWide(2, func(w *wave) wide { return wide{not(w.wide(1).low), not(w.wide(1).high)} }),
		"s_bfe_u64":      wideField(false),
		"s_bfe_i64":      wideField(true),
		"s_cselect_b64":  wideForm(3, func(w *wave) wide { return chooseWide(w.scc(), w.wide(1), w.wide(2)) }),

		"s_mov_b32":    {operands: 2, run: moveMask(1)},
		"s_mov_b64":    {operands: 2, run: moveMask(2)},
		"s_getreg_b32": {operands: 2, run: getHardwareRegister},
		"v_min_u64":    wideBinary(func(a, b wide) wide { return chooseWide(lessWide(a, b, false), a, b) }),
		"v_max_u64":    wideBinary(func(a, b wide) wide { return chooseWide(lessWide(a, b, false), b, a) }),
		"v_min_i64":    wideBinary(func(a, b wide) wide { return chooseWide(lessWide(a, b, true), a, b) }),
		"v_max_i64":    wideBinary(func(a, b wide) wide { return chooseWide(lessWide(a, b, true), b, a) }),
		"s_bcnt1_i32_b64": testingWide(2, func(w *wave) wide {
			return wide{low: countAndAdd(w.wide(1).low, countAndAdd(w.wide(1).high, constant(0)))}
		}),
		"s_ff1_i32_b64":       wideForm(2, func(w *wave) wide { return wide{low: firstOfWide(w.wide(1).low, w.wide(1).high, bits.TrailingZeros64)} }),
		"s_flbit_i32_b64":     wideForm(2, func(w *wave) wide { return wide{low: firstOfWide(w.wide(1).low, w.wide(1).high, bits.LeadingZeros64)} }),
		"s_bitcmp0_b32":       bitTest(false),
		"s_bitcmp1_b32":       bitTest(true),
		"v_readfirstlane_b32": {operands: 2, run: readFirstLane},
		"v_readlane_b32":      {operands: 3, run: readLane},
		"v_writelane_b32":     {operands: 3, run: writeLane},
		"v_swap_b32": {operands: 2, run: func(w *wave) {
			a, b := w.wide(0).low, w.wide(1).low
			w.write(w.in.Register(0), 0, b)
			w.write(w.in.Register(1), 0, a)
		}},
	} {
		for name := range strings.FieldsSeq(names) {
			table[isa.Operation(name)] = f
		}
	}
	for name, l := range logics {
		for words, suffix := range map[int]string{1: "_b32", 2: "_b64"} {
			table[isa.Operation("s_"+name+suffix)] = form{operands: 3, run: bitwise(l, words)}
			table[isa.Operation("s_"+name+"_saveexec"+suffix)] = form{operands: 2, run: intoEXEC(l, words, true)}
			table[isa.Operation("s_"+name+"_wrexec"+suffix)] = form{operands: 2, run: intoEXEC(l, words, false)}
		}
	}
	return table
}()

// conditionalMove is v_cndmask, whose mask the dual-issue form may leave out.
func conditionalMove(t dataType) *operation {
	return &operation{sources: 2, dataType: t, apply: func(w *wave, a, b, _ value) value {
		if len(w.in.Operands) > 3 {
			return choose(w.maskOperand(3), b, a)
		}
		return choose(w.maskAt(isa.VCC), b, a)
	}}
}
