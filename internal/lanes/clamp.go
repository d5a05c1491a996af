package lanes

import (
	"math"
	"strings"

	"ldsperf/internal/isa"
)

// saturating makes an operation with the clamp modifier, whose result stops at the ends of its type's range.
// Its sources are cut to the given width, all but an addend.
func saturating(t dataType, signed bool, sourceBits uint32, sources int, f func(x, y, z int64) int64) operation {
	least, most := int64(0), int64(math.MaxUint32)
	if t.isShort() {
		most = math.MaxUint16
	}
	if signed {
		least, most = -most/2-1, most/2
	}
	widen := func(word, count uint32) int64 {
		if word <<= 32 - count; signed {
			return int64(int32(word) >> (32 - count))
		}
		return int64(word >> (32 - count))
	}
	op := onThreeWords(func(x, y, z uint32) uint32 {
		return uint32(min(max(f(widen(x, sourceBits), widen(y, sourceBits), widen(z, 32)), least), most))
	})
	op.sources, op.dataType = sources, t
	return op
}

var clampedOperations = func() map[isa.Operation]*operation {
	sum := func(x, y, _ int64) int64 { return x + y }
	rest := func(x, y, _ int64) int64 { return x - y }
	restOfSecond := func(x, y, _ int64) int64 { return y - x }
	productAndSum := func(x, y, z int64) int64 { return x*y + z }
	table := map[isa.Operation]*operation{}
	for names, op := range map[string]operation{
		"v_add_u32":    saturating(integer, false, 32, 2, sum),
		"v_sub_u32":    saturating(integer, false, 32, 2, rest),
		"v_subrev_u32": saturating(integer, false, 32, 2, restOfSecond),
		"v_add_i32":    saturating(integer, true, 32, 2, sum),
		"v_sub_i32":    saturating(integer, true, 32, 2, rest),

		"v_add_u16 v_add_nc_u16": saturating(short, false, 16, 2, sum).legacy(short),
		"v_sub_u16 v_sub_nc_u16": saturating(short, false, 16, 2, rest).legacy(short),
		"v_subrev_u16":           saturating(short, false, 16, 2, restOfSecond).legacy(short),
		"v_add_i16":              saturating(signedShort, true, 16, 2, sum),
		"v_sub_i16":              saturating(signedShort, true, 16, 2, rest),

		"v_mul_u32_u24 v_mad_u32_u24": saturating(integer, false, 24, 3, productAndSum),
		"v_mul_i32_i24 v_mad_i32_i24": saturating(integer, true, 24, 3, productAndSum),
	} {
		for name := range strings.FieldsSeq(names) {
			op.sources = operations[isa.Operation(name)].sources
			table[isa.Operation(name)] = new(op)
		}
	}
	return table
}()
