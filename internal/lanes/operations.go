package lanes

import (
	"math/bits"
	"strings"

	"ldsperf/internal/isa"
)

// dataType is how an operation reads its sources.
type dataType uint8

const (
	integer dataType = iota
	short
	signedShort
	float
)

func (t dataType) isShort() bool { return t == short || t == signedShort }

// operation computes one word from up to three.
type operation struct {
	sources      int
	dataType     dataType
	apply        func(w *wave, a, b, c value) value
	clearsOnCDNA bool                           // the upper half, beside a 16-bit result
	scc          func(a, b, result value) value // nil if it leaves SCC alone
}

func unary(f func(a value) value) operation {
	return operation{sources: 1, apply: func(_ *wave, a, _, _ value) value { return f(a) }}
}

func binary(f func(a, b value) value) operation {
	return operation{sources: 2, apply: func(_ *wave, a, b, _ value) value { return f(a, b) }}
}

func reversed(f func(a, b value) value) operation {
	return binary(func(a, b value) value { return f(b, a) })
}

func ternary(f func(a, b, c value) value) operation {
	return operation{sources: 3, apply: func(_ *wave, a, b, c value) value { return f(a, b, c) }}
}

// chain is second(first(a, b), c).
func chain(first, second func(a, b value) value) operation {
	return ternary(func(a, b, c value) value { return second(first(a, b), c) })
}

func onWords(f func(x uint32) uint32) operation {
	return unary(func(a value) value { return opaque(func(x, _ uint32) uint32 { return f(x) })(a, value{}) })
}

func onThreeWords(f func(x, y, z uint32) uint32) operation {
	return ternary(func(a, b, c value) value { return combine3(a, b, c, allBits, f) })
}

func (op operation) of(t dataType) operation {
	op.dataType = t
	return op
}

// legacy marks the 16-bit operations that have a 32-bit encoding on CDNA.
func (op operation) legacy(t dataType) operation {
	op.dataType, op.clearsOnCDNA = t, true
	return op
}

func (op operation) setting(scc func(a, b, result value) condition) operation {
	op.scc = func(a, b, result value) value { return scc(a, b, result).number() }
	return op
}

// withoutSCC leaves SCC unknown. Working it out takes longer than the result does, and it is seldom read.
func (op operation) withoutSCC() *operation {
	op.scc = func(_, _, _ value) value { return unset }
	return &op
}

func (op operation) testing() operation {
	return op.setting(func(_, _, result value) condition { return nonzero(result) })
}

func narrowed(f func(a, b value) value, count uint32, signed bool) func(a, b value) value {
	return func(a, b value) value { return f(field(a, 0, count, signed), field(b, 0, count, signed)) }
}

func shortShift(f func(a, count value) value) operation {
	return binary(func(count, a value) value { return f(a, and(count, constant(15))) })
}

func median(least, most func(a, b value) value) operation {
	return ternary(func(a, b, c value) value { return most(least(a, b), least(most(a, b), c)) })
}

func negative(v value) condition { return less(v, constant(0)) }

// countBelow is v_mbcnt: the bits of one half of a mask that belong to lower lanes.
func countBelow(half int) operation {
	lower := func(waveSize int) value {
		return perLane(func(lane int) uint32 { return uint32((uint64(1)<<(lane%waveSize) - 1) >> (32 * half)) })
	}
	bySize := map[int]value{32: lower(32), 64: lower(64)}
	return operation{sources: 2, apply: func(w *wave, a, b, _ value) value { return countAndAdd(and(a, bySize[w.gpu.WaveSize]), b) }}
}

func bitTable(sources int) operation {
	return operation{sources: sources, apply: func(w *wave, a, b, c value) value {
		table, _ := w.in.Modifier("bitop3")
		return truthTable(uint8(table.Value), a, b, c)
	}}
}

// scalarField is s_bfe, whose second source has the first bit and a width that may exceed 31.
func scalarField(signed bool) operation {
	return binary(func(a, b value) value {
		count, whole := field(b, 16, 7, false), shiftRight
		if signed {
			whole = shiftSigned
		}
		return choose(below(count, constant(32)), extract(a, b, count, signed), whole(a, b))
	}).testing()
}

func shiftAndAdd(count uint32) operation {
	return binary(func(a, b value) value { return add(shiftLeft(a, constant(count)), b) }).setting(func(a, b, sum value) condition {
		return nonzero(shiftRight(a, constant(32-count))).or(below(sum, b))
	})
}

func pack(firstOfLow, firstOfHigh uint32) operation {
	return binary(func(a, b value) value {
		return insert(field(a, firstOfLow, 16, false), field(b, firstOfHigh, 16, false), 16, 16)
	})
}

func firstSet(count func(uint32) int) operation {
	return onWords(func(x uint32) uint32 {
		if x == 0 {
			return allBits
		}
		return uint32(count(x))
	})
}

// operations are what each instruction computes. One row may name several, with blanks between them.
var operations = func() map[isa.Operation]*operation {
	mul24, mulSigned24 := narrowed(mul, 24, false), narrowed(mul, 24, true)
	same := unary(func(a value) value { return a })
	table := map[isa.Operation]*operation{}
	for names, op := range map[string]operation{
		"v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32": same,

		"v_not_b32":     unary(not),
		"v_and_b32":     binary(and),
		"v_or_b32":      binary(or),
		"v_xor_b32":     binary(xor),
		"v_xnor_b32":    binary(logics["xnor"].apply),
		"v_lshlrev_b32": reversed(shiftLeft),
		"v_lshrrev_b32": reversed(shiftRight),
		"v_ashrrev_i32": reversed(shiftSigned),

		"v_add_u32 v_add_i32":                 binary(add),
		"v_sub_u32 v_sub_i32":                 binary(sub),
		"v_subrev_u32":                        reversed(sub),
		"v_mul_lo_u32 v_mul_lo_i32 s_mul_i32": binary(mul),
		"v_mul_hi_u32 s_mul_hi_u32":           binary(mulHigh),
		"v_mul_hi_i32 s_mul_hi_i32":           binary(mulHighSigned),
		"v_bfm_b32 s_bfm_b32":                 binary(func(count, first value) value { return shiftLeft(lowBits(count), first) }),

		"v_mul_u32_u24":    binary(mul24),
		"v_mul_i32_i24":    binary(mulSigned24),
		"v_mul_hi_u32_u24": binary(narrowed(mulHigh, 24, false)),
		"v_mul_hi_i32_i24": binary(narrowed(mulHighSigned, 24, true)),
		"v_min_u32":        binary(minUnsigned),
		"v_max_u32":        binary(maxUnsigned),
		"v_min_i32":        binary(minSigned),
		"v_max_i32":        binary(maxSigned),
		"v_bcnt_u32_b32":   binary(countAndAdd),

		"v_mad_u32":      chain(mul, add),
		"v_mad_u32_u24":  chain(mul24, add),
		"v_mad_i32_i24":  chain(mulSigned24, add),
		"v_mad_u32_u16":  chain(narrowed(mul, 16, false), add),
		"v_mad_i32_i16":  chain(narrowed(mul, 16, true), add),
		"v_add3_u32":     chain(add, add),
		"v_lshl_add_u32": chain(shiftLeft, add),
		"v_add_lshl_u32": chain(add, shiftLeft),
		"v_lshl_or_b32":  chain(shiftLeft, or),
		"v_and_or_b32":   chain(and, or),
		"v_or3_b32":      chain(or, or),
		"v_xor3_b32":     chain(xor, xor),
		"v_xad_u32":      chain(xor, add),
		"v_min3_u32":     chain(minUnsigned, minUnsigned),
		"v_max3_u32":     chain(maxUnsigned, maxUnsigned),
		"v_min3_i32":     chain(minSigned, minSigned),
		"v_max3_i32":     chain(maxSigned, maxSigned),
		"v_minmax_u32":   chain(minUnsigned, maxUnsigned),
		"v_maxmin_u32":   chain(maxUnsigned, minUnsigned),
		"v_minmax_i32":   chain(minSigned, maxSigned),
		"v_maxmin_i32":   chain(maxSigned, minSigned),
		"v_add_min_u32":  chain(add, minUnsigned),
		"v_add_max_u32":  chain(add, maxUnsigned),
		"v_add_min_i32":  chain(add, minSigned),
		"v_add_max_i32":  chain(add, maxSigned),
		"v_sad_u32":      chain(func(a, b value) value { return sub(maxUnsigned(a, b), minUnsigned(a, b)) }, add),
		"v_alignbyte_b32": onThreeWords(func(high, low, count uint32) uint32 {
			return uint32((uint64(high)<<32 | uint64(low)) >> (count & 3 * 8))
		}),
		"v_med3_u32":     median(minUnsigned, maxUnsigned),
		"v_med3_i32":     median(minSigned, maxSigned),
		"v_bfe_u32":      ternary(func(a, first, count value) value { return extract(a, first, count, false) }),
		"v_bfe_i32":      ternary(func(a, first, count value) value { return extract(a, first, count, true) }),
		"v_bfi_b32":      ternary(func(mask, a, b value) value { return truthTable(0xca, mask, a, b) }),
		"v_alignbit_b32": ternary(func(high, low, count value) value { return or(shiftRight(low, count), spill(shiftLeft, high, count)) }),
		"v_perm_b32":     onThreeWords(permuteBytes),
		"v_bitop3_b32":   bitTable(3),
		"v_bitop2_b32":   bitTable(2),

		"v_mbcnt_lo_u32_b32": countBelow(0),
		"v_mbcnt_hi_u32_b32": countBelow(1),

		"v_bfrev_b32 s_brev_b32":     onWords(bits.Reverse32),
		"v_ffbh_u32 s_flbit_i32_b32": firstSet(bits.LeadingZeros32),
		"v_ffbh_i32 s_flbit_i32": unary(func(a value) value {
			return firstSet(bits.LeadingZeros32).apply(nil, xor(a, shiftSigned(a, constant(31))), a, a)
		}),
		"s_absdiff_i32":            binary(func(a, b value) value { return maxSigned(sub(a, b), sub(b, a)) }).testing(),
		"v_ffbl_b32 s_ff1_i32_b32": firstSet(bits.TrailingZeros32),

		"v_mov_b16":                     same.of(short),
		"v_not_b16":                     unary(not).of(short),
		"v_and_b16":                     binary(and).of(short),
		"v_or_b16":                      binary(or).of(short),
		"v_xor_b16":                     binary(xor).of(short),
		"v_add_u16 v_add_nc_u16":        binary(add).legacy(short),
		"v_sub_u16 v_sub_nc_u16":        binary(sub).legacy(short),
		"v_add_i16":                     binary(add).of(short),
		"v_sub_i16":                     binary(sub).of(short),
		"v_subrev_u16":                  reversed(sub).legacy(short),
		"v_mul_lo_u16":                  binary(mul).legacy(short),
		"v_lshlrev_b16":                 shortShift(shiftLeft).legacy(short),
		"v_lshrrev_b16":                 shortShift(shiftRight).legacy(short),
		"v_ashrrev_i16":                 shortShift(shiftSigned).legacy(signedShort),
		"v_min_u16":                     binary(minUnsigned).legacy(short),
		"v_max_u16":                     binary(maxUnsigned).legacy(short),
		"v_min_i16":                     binary(minSigned).legacy(signedShort),
		"v_max_i16":                     binary(maxSigned).legacy(signedShort),
		"v_mad_u16_gfx9 v_mad_i16_gfx9": chain(mul, add).of(short),
		"v_mad_u16 v_mad_i16":           chain(mul, add).legacy(short),
		"v_min3_u16":                    chain(minUnsigned, minUnsigned).of(short),
		"v_max3_u16":                    chain(maxUnsigned, maxUnsigned).of(short),
		"v_med3_u16":                    median(minUnsigned, maxUnsigned).of(short),
		"v_min3_i16":                    chain(minSigned, minSigned).of(signedShort),
		"v_max3_i16":                    chain(maxSigned, maxSigned).of(signedShort),
		"v_med3_i16":                    median(minSigned, maxSigned).of(signedShort),
		"v_bitop3_b16":                  bitTable(3).of(short),

		"s_add_u32": binary(add).setting(func(a, _, sum value) condition { return below(sum, a) }),
		"s_sub_u32": binary(sub).setting(func(a, b, _ value) condition { return below(a, b) }),
		"s_add_i32": binary(add).setting(func(a, b, sum value) condition { return negative(and(xor(a, sum), xor(b, sum))) }),
		"s_sub_i32": binary(sub).setting(func(a, b, rest value) condition { return negative(and(xor(a, b), xor(a, rest))) }),

		"s_min_u32":         binary(minUnsigned).setting(func(a, b, _ value) condition { return below(a, b) }),
		"s_min_i32":         binary(minSigned).setting(func(a, b, _ value) condition { return less(a, b) }),
		"s_max_u32":         binary(maxUnsigned).setting(exceeds(below)),
		"s_max_i32":         binary(maxSigned).setting(exceeds(less)),
		"s_not_b32":         unary(not).testing(),
		"s_abs_i32":         unary(func(a value) value { return maxSigned(a, sub(constant(0), a)) }).testing(),
		"s_bcnt1_i32_b32":   unary(func(a value) value { return countAndAdd(a, constant(0)) }).testing(),
		"s_lshl_b32":        binary(shiftLeft).testing(),
		"s_lshr_b32":        binary(shiftRight).testing(),
		"s_ashr_i32":        binary(shiftSigned).testing(),
		"s_bfe_u32":         scalarField(false),
		"s_bfe_i32":         scalarField(true),
		"s_lshl1_add_u32":   shiftAndAdd(1),
		"s_lshl2_add_u32":   shiftAndAdd(2),
		"s_lshl3_add_u32":   shiftAndAdd(3),
		"s_lshl4_add_u32":   shiftAndAdd(4),
		"s_pack_ll_b32_b16": pack(0, 0),
		"s_pack_lh_b32_b16": pack(0, 16),
		"s_pack_hl_b32_b16": pack(16, 0),
		"s_pack_hh_b32_b16": pack(16, 16),
		"s_sext_i32_i8":     unary(func(a value) value { return field(a, 0, 8, true) }),

		"s_sext_i32_i16 s_movk_i32": unary(signExtend),

		// These take their destination as a last source.
		"s_addk_i32": binary(func(k, a value) value { return add(a, signExtend(k)) }).setting(func(k, a, sum value) condition {
			return negative(and(xor(a, sum), xor(signExtend(k), sum)))
		}),
		"s_mulk_i32":               binary(func(k, a value) value { return mul(a, signExtend(k)) }),
		"s_bitset0_b32":            binary(func(bit, a value) value { return andNot(a, shiftLeft(constant(1), bit)) }),
		"s_bitset1_b32":            binary(func(bit, a value) value { return or(a, shiftLeft(constant(1), bit)) }),
		"s_cmov_b32 s_cselect_b32": {sources: 2, apply: func(w *wave, a, b, _ value) value { return choose(w.scc(), a, b) }},
		"s_cmovk_i32":              {sources: 2, apply: func(w *wave, k, b, _ value) value { return choose(w.scc(), signExtend(k), b) }},
	} {
		for name := range strings.FieldsSeq(names) {
			table[isa.Operation(name)] = &op
		}
	}
	for names, op := range floatOperations {
		for name := range strings.FieldsSeq(names) {
			table[isa.Operation(name)] = new(op.of(float))
		}
	}
	return table
}()

func signExtend(a value) value { return field(a, 0, 16, true) }

// exceeds is s_max's SCC. The ISA guides differ on what equal sources give.
func exceeds(isLess func(a, b value) condition) func(a, b, _ value) condition {
	return func(a, b, _ value) condition {
		c, tie := isLess(b, a), equal(a, b)
		c.uncertainty = c.union(unset.inLanes(tie.holds).inBits(1))
		return c
	}
}
