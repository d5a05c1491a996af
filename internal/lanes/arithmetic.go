package lanes

import "math/bits"

// The operations here keep track of which bits uncertainty can reach, since
// addresses are often cut out of words whose other bits are not known.

func and(a, b value) value {
	var d uncertainty
	if a.bits|b.bits != 0 {
		onesA, _ := a.possible()
		onesB, _ := b.possible()
		d = a.inBits(a.bits & onesB).union(b.inBits(b.bits & onesA))
	}
	return combine(a, b, d, func(x, y uint32) uint32 { return x & y })
}

func or(a, b value) value {
	var d uncertainty
	if a.bits|b.bits != 0 {
		_, zerosA := a.possible()
		_, zerosB := b.possible()
		d = a.inBits(a.bits&zerosB).union(b.inBits(b.bits&zerosA)).from(&a, &b)
	}
	return combine(a, b, d, func(x, y uint32) uint32 { return x | y })
}

func xor(a, b value) value {
	return combine(a, b, a.union(b.uncertainty), func(x, y uint32) uint32 { return x ^ y })
}

func not(a value) value { return xor(a, constant(allBits)) }

func andNot(a, b value) value { return and(a, not(b)) }

// upward is the lowest of the bits and all above it: how far a carry can go.
func upward(bits uint32) uint32 { return bits | -bits }

func add(a, b value) value {
	d := a.union(b.uncertainty).inBits(upward(a.bits|b.bits)).from(&a, &b)
	if a.each == nil {
		a, b = b, a
	}
	switch {
	case d.total():
		return value{uncertainty: d}
	case b.each == nil:
		return value{each: a.each, word: a.word + b.word, uncertainty: d}
	}
	sums := new([width]uint32)
	for lane, x := range a.each {
		sums[lane] = x + b.each[lane]
	}
	return value{each: sums, word: a.word + b.word, uncertainty: d}
}

func sub(a, b value) value {
	return combine(a, b, a.union(b.uncertainty).inBits(upward(a.bits|b.bits)), func(x, y uint32) uint32 { return x - y })
}

func mul(a, b value) value {
	var d uncertainty
	if a.bits|b.bits != 0 {
		onesA, _ := a.possible()
		onesB, _ := b.possible()
		d = a.inBits(upward(a.bits) << bits.TrailingZeros32(onesB)).union(b.inBits(upward(b.bits) << bits.TrailingZeros32(onesA)))
	}
	return combine(a, b, d, func(x, y uint32) uint32 { return x * y })
}

// opaque makes an operation in which any uncertainty reaches every bit.
func opaque(f func(x, y uint32) uint32) func(a, b value) value {
	return func(a, b value) value { return combine(a, b, a.union(b.uncertainty).inBits(allBits), f) }
}

var (
	mulHigh       = opaque(func(x, y uint32) uint32 { return uint32(uint64(x) * uint64(y) >> 32) })
	mulHighSigned = opaque(func(x, y uint32) uint32 { return uint32(int64(int32(x)) * int64(int32(y)) >> 32) })
	minUnsigned   = opaque(func(x, y uint32) uint32 { return min(x, y) })
	maxUnsigned   = opaque(func(x, y uint32) uint32 { return max(x, y) })
	minSigned     = opaque(func(x, y uint32) uint32 { return uint32(min(int32(x), int32(y))) })
	maxSigned     = opaque(func(x, y uint32) uint32 { return uint32(max(int32(x), int32(y))) })
	countAndAdd   = opaque(func(x, y uint32) uint32 { return uint32(bits.OnesCount32(x)) + y })
)

// shift makes a shift, which moves uncertainty as it moves bits.
func shift(f func(x, count uint32) uint32) func(a, count value) value {
	return func(a, count value) value {
		d := a.union(count.inBits(count.bits & 31)).inBits(allBits)
		if n, fixed := count.fixed(); fixed {
			d = a.inBits(f(a.bits, n))
		}
		return combine(a, count, d, f)
	}
}

var (
	shiftLeft   = shift(func(x, count uint32) uint32 { return x << (count & 31) })
	shiftRight  = shift(func(x, count uint32) uint32 { return x >> (count & 31) })
	shiftSigned = shift(func(x, count uint32) uint32 { return uint32(int32(x) >> (count & 31)) })
)

func lowBits(count value) value { return sub(shiftLeft(constant(1), count), constant(1)) }

// field cuts out some bits, and extends them with zeros or with their sign.
func field(v value, first, count uint32, signed bool) value {
	cut := func(x, _ uint32) uint32 {
		if x <<= 32 - first - count; signed {
			return uint32(int32(x) >> (32 - count))
		}
		return x >> (32 - count)
	}
	return combine(v, value{}, v.inBits(cut(v.bits, 0)), cut)
}

// extract is the bit-field instructions' field. The width is at most 31.
func extract(v, first, count value, signed bool) value {
	if !signed {
		return and(shiftRight(v, first), lowBits(count))
	}
	spare := sub(constant(32), count)
	extended := shiftSigned(shiftLeft(shiftSigned(v, first), spare), spare)
	return choose(nonzero(and(count, constant(31))), extended, constant(0))
}

// truthTable applies v_bitop3's table, in which a is the highest bit of the index.
func truthTable(table uint8, a, b, c value) value {
	terms := func(table uint8, x, y, z [2]uint32) (sum uint32) {
		for ; table != 0; table &= table - 1 {
			i := bits.TrailingZeros8(table)
			sum |= x[i>>2] & y[i>>1&1] & z[i&1]
		}
		return sum
	}
	reached := a.bits | b.bits | c.bits
	if reached != 0 {
		var may [3][2]uint32
		for i, v := range [...]value{a, b, c} {
			may[i][1], may[i][0] = v.possible()
		}
		reached &= terms(table, may[0], may[1], may[2]) & terms(^table, may[0], may[1], may[2])
	}
	return combine3(a, b, c, reached, func(x, y, z uint32) uint32 {
		return terms(table, [2]uint32{^x, x}, [2]uint32{^y, y}, [2]uint32{^z, z})
	})
}

// permuteBytes is v_perm_b32.
func permuteBytes(high, low, selectors uint32) (result uint32) {
	both := uint64(high)<<32 | uint64(low)
	for i := range 4 {
		picked := uint8(0xff)
		switch selector := uint8(selectors >> (8 * i)); {
		case selector < 8:
			picked = uint8(both >> (8 * selector))
		case selector < 12:
			picked = -uint8(both >> (16*(selector-8) + 15) & 1)
		case selector == 12:
			picked = 0
		}
		result |= uint32(picked) << (8 * i)
	}
	return result
}

func addWithCarry(a, b value, in condition) (value, condition) {
	partial := add(a, b)
	if in == (condition{}) {
		return partial, below(partial, a)
	}
	sum := add(partial, in.number())
	return sum, below(partial, a).or(below(sum, partial))
}

func subWithBorrow(a, b value, in condition) (value, condition) {
	partial, borrow := sub(a, b), in.number()
	return sub(partial, borrow), below(a, b).or(below(partial, borrow))
}

// wide is a 64-bit value.
type wide struct{ low, high value }

func addWide(a, b wide) wide {
	low, carry := addWithCarry(a.low, b.low, condition{})
	return wide{low, add(add(a.high, b.high), carry.number())}
}

func subWide(a, b wide) wide {
	low, borrow := subWithBorrow(a.low, b.low, condition{})
	return wide{low, sub(sub(a.high, b.high), borrow.number())}
}

func mulWide(a, b wide) wide {
	return wide{mul(a.low, b.low), add(mulHigh(a.low, b.low), add(mul(a.low, b.high), mul(a.high, b.low)))}
}

// spill is the bits that a shift moves into the other half, by the opposite shift.
func spill(opposite func(a, count value) value, v, count value) value {
	return opposite(opposite(v, constant(1)), not(count))
}

func shiftWideLeft(a wide, count value) wide {
	far, low := nonzero(and(count, constant(32))), shiftLeft(a.low, count)
	return wide{choose(far, constant(0), low), choose(far, low, or(shiftLeft(a.high, count), spill(shiftRight, a.low, count)))}
}

func shiftWideRight(a wide, count value, signed bool) wide {
	high, fill := shiftRight(a.high, count), constant(0)
	if signed {
		high, fill = shiftSigned(a.high, count), shiftSigned(a.high, constant(31))
	}
	far := nonzero(and(count, constant(32)))
	return wide{choose(far, high, or(shiftRight(a.low, count), spill(shiftLeft, a.high, count))), choose(far, fill, high)}
}

func chooseWide(c condition, a, b wide) wide {
	return wide{choose(c, a.low, b.low), choose(c, a.high, b.high)}
}

func lessWide(a, b wide, signed bool) condition {
	return lessThan(signed)(a.high, b.high).or(equal(a.high, b.high).and(below(a.low, b.low)))
}

// firstOfWide counts the zeros at one end of a 64-bit value, or gives all ones if it has no other bit.
func firstOfWide(low, high value, count func(uint64) int) value {
	return opaque(func(x, y uint32) uint32 {
		if x|y == 0 {
			return allBits
		}
		return uint32(count(uint64(y)<<32 | uint64(x)))
	})(low, high)
}
