package lanes

import "math"

// Floats matter because compilers divide integers by way of a reciprocal.

var (
	fromBits = math.Float32frombits
	toBits   = math.Float32bits
)

// isPlain is false for NaNs and denormals, whose handling depends on the mode register.
func isPlain(word uint32) bool {
	magnitude := word &^ (1 << 31)
	return magnitude == 0 || 0x00800000 <= magnitude && magnitude <= 0x7f800000
}

var notPlain = float32(math.NaN())

func onFloats(sources int, f func(w *wave, x, y, z float32) float32) operation {
	return operation{sources: sources, apply: func(w *wave, a, b, c value) value {
		result := combine3(a, b, c, allBits, func(x, y, z uint32) uint32 { return toBits(f(w, fromBits(x), fromBits(y), fromBits(z))) })
		result.uncertainty = result.union(w.unlessPlain(a, b, c, result))
		return result
	}}
}

// unlessPlain loses the lanes in which any of the values is not plain.
func (w *wave) unlessPlain(values ...value) uncertainty {
	var odd uint64
	for _, v := range values {
		odd |= compare(v, value{}, func(x, _ uint32) bool { return !isPlain(x) }).holds
	}
	return unknown(w.here(unmodelled)).inLanes(odd)
}

// reciprocal gives one of the two floats around the true value, either of which the hardware may.
func reciprocal(w *wave, x, _, _ float32) float32 {
	nearest := 1 / x
	excess := math.Abs(float64(nearest)*float64(x)) - 1
	if excess == 0 || math.IsNaN(excess) {
		return nearest
	}
	w.roundedFor = w.here(approximation)
	switch {
	case w.roundsUp && excess < 0:
		return fromBits(toBits(nearest) + 1)
	case !w.roundsUp && excess > 0:
		return fromBits(toBits(nearest) - 1)
	}
	return nearest
}

func fused(_ *wave, x, y, z float32) float32 {
	const droppedBits = 29
	sum := math.FMA(float64(x), float64(y), float64(z))
	if math.Float64bits(sum)&(1<<droppedBits-1) == 1<<(droppedBits-1) {
		return notPlain // rounding it a second time could go the wrong way
	}
	return float32(sum)
}

func unfused(_ *wave, x, y, z float32) float32 {
	if product := float32(x * y); isPlain(toBits(product)) {
		return product + z
	}
	return notPlain
}

func toInteger(least, most float64) operation {
	return onWords(func(x uint32) uint32 {
		if f := float64(fromBits(x)); !math.IsNaN(f) {
			return uint32(int64(min(max(f, least), most)))
		}
		return 0
	})
}

func fromByte(index uint32) operation {
	return onWords(func(x uint32) uint32 { return toBits(float32(x >> (8 * index) & 0xff)) })
}

var floatOperations = map[string]operation{
	"v_cvt_f32_u32 s_cvt_f32_u32": onWords(func(x uint32) uint32 { return toBits(float32(x)) }),
	"v_cvt_f32_i32 s_cvt_f32_i32": onWords(func(x uint32) uint32 { return toBits(float32(int32(x))) }),
	"v_cvt_u32_f32 s_cvt_u32_f32": toInteger(0, math.MaxUint32),
	"v_cvt_i32_f32 s_cvt_i32_f32": toInteger(math.MinInt32, math.MaxInt32),
	"v_cvt_f32_ubyte0":            fromByte(0),
	"v_cvt_f32_ubyte1":            fromByte(1),
	"v_cvt_f32_ubyte2":            fromByte(2),
	"v_cvt_f32_ubyte3":            fromByte(3),

	"v_rcp_f32 v_rcp_iflag_f32 v_s_rcp_f32": onFloats(1, reciprocal),

	"v_trunc_f32 s_trunc_f32": onFloats(1, func(_ *wave, x, _, _ float32) float32 { return float32(math.Trunc(float64(x))) }),
	"v_mul_f32 s_mul_f32":     onFloats(2, func(_ *wave, x, y, _ float32) float32 { return x * y }),
	"v_add_f32 s_add_f32":     onFloats(2, func(_ *wave, x, y, _ float32) float32 { return x + y }),
	"v_sub_f32 s_sub_f32":     onFloats(2, func(_ *wave, x, y, _ float32) float32 { return x - y }),

	"v_fma_f32 v_fmac_f32 v_fmaak_f32 v_fmamk_f32 s_fmac_f32 s_fmaak_f32 s_fmamk_f32": onFloats(3, fused),
	"v_mad_f32 v_mac_f32 v_madak_f32 v_madmk_f32":                                     onFloats(3, unfused),
}

// compareFloats is for the ordered comparisons.
func (w *wave) compareFloats(a, b value, f func(x, y float32) bool) condition {
	c := compare(a, b, func(x, y uint32) bool { return f(fromBits(x), fromBits(y)) })
	c.uncertainty = c.union(w.unlessPlain(a, b).inBits(1))
	return c
}
