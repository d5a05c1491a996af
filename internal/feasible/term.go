// Package feasible says which paths through a kernel can be taken, where the values that decide its branches are not known.
//
// It gives every such value a name, so that the same operation on the same values has the same name wherever it is
// computed. A branch is then a Test: whether a named value lies in an interval. Facts hold what the branches so far
// have shown, and settle later tests of the same value. Values with different names are taken to be independent.
package feasible

import "math"

// variable is a value that is not known. The zero variable is the number 0.
type variable struct {
	name uint64
	// inputs has a bit for each load or initial register that the value comes from. Several may share a bit.
	inputs uint64
	// rank is that of the last block, in the flow's order, which supplies one of those. A loop around it makes the value anew.
	rank int
}

func mix(a, b uint64) uint64 {
	x := (a ^ b*0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	return (x^x>>29)*0x94d049bb133111eb | 1
}

// input is a variable that depends on no other.
func input(name uint64, rank int) variable {
	return variable{name: name, inputs: 1 << (name >> 58), rank: rank}
}

// with returns a variable that depends on a term too.
func (v variable) with(t term) variable {
	return variable{name: mix(v.name, t.hash()), inputs: v.inputs | t.inputs, rank: max(v.rank, t.rank)}
}

// interval is the words from first to last. It wraps round if last is the smaller.
type interval struct{ first, last uint32 }

var notZero = interval{1, math.MaxUint32}

func (i interval) has(word uint32) bool { return word-i.first <= i.last-i.first }

func (i interval) isEverything() bool { return i.last+1 == i.first }

// rest is the words outside an interval that is not everything.
func (i interval) rest() interval { return interval{i.last + 1, i.first - 1} }

// Test is whether a variable lies in an interval. With no variable, its outcome is fixed.
type Test struct {
	variable
	interval
}

func fixedTest(holds bool) Test {
	if holds {
		return Test{}
	}
	return Test{interval: notZero}
}

// IsFixed reports whether the code alone settles the test.
func (t Test) IsFixed() bool { return t.name == 0 }

// Name is the same for all tests of one value.
func (t Test) Name() uint64 { return t.name }

// Inputs is a set of bits. Tests whose sets are disjoint are independent.
func (t Test) Inputs() uint64 { return t.inputs }

func (t Test) not() Test {
	if t.IsFixed() {
		return fixedTest(!t.has(0))
	}
	return Test{t.variable, t.rest()}
}

// term is what a register holds: a variable plus a constant or, if it is a choice, one of two constants.
type term struct {
	Test             // its interval matters only to a choice
	word      uint32 // added to the variable; or the choice's value if its test holds
	otherwise uint32
	isChoice  bool
	// If shift is not 0, the variable plus inner is shifted right by it before word is added. So are trip counts made from sizes.
	shift uint8
	inner uint32
	// exec identifies the lanes in which a vector register got the term. It is 0 for all of them.
	exec uint64
}

func constant(word uint32) term { return term{word: word} }

func named(v variable) term { return term{Test: Test{variable: v}} }

func choice(t Test, then, otherwise uint32) term {
	switch {
	case then == otherwise, t.IsFixed() && t.has(0):
		return constant(then)
	case t.IsFixed():
		return constant(otherwise)
	}
	return term{Test: t, word: then, otherwise: otherwise, isChoice: true}
}

func (t term) isConstant() bool { return t.name == 0 }

func (t term) hash() uint64 {
	h := mix(t.name, uint64(t.word)<<32|uint64(t.otherwise))
	if t.shift > 0 {
		h = mix(h, uint64(t.shift)<<32|uint64(t.inner))
	}
	if t.isChoice {
		h = mix(h, uint64(t.first)<<32|uint64(t.last))
	}
	return h
}

// isFlag reports whether the term is a mask of all lanes or of none.
func (t term) isFlag() bool {
	isWhole := func(word uint32) bool { return word == 0 || word == math.MaxUint32 }
	return (t.isChoice || t.isConstant()) && isWhole(t.word) && isWhole(t.otherwise)
}

// within tests the term's value.
func (t term) within(i interval) Test {
	switch {
	case t.isConstant() || i.isEverything() || t.isChoice && i.has(t.word) == i.has(t.otherwise):
		return fixedTest(i.has(t.word))
	case t.shift > 0:
		return t.beforeShift(interval{i.first - t.word, i.last - t.word})
	case !t.isChoice:
		return Test{t.variable, interval{i.first - t.word, i.last - t.word}}
	case i.has(t.word):
		return t.Test
	}
	return t.not()
}

// opaqueTest is a test that can only be recognised when it comes again.
func opaqueTest(kind uint64, terms ...term) Test {
	v := variable{name: kind}
	for _, t := range terms {
		v = v.with(t)
	}
	return Test{v, notZero}
}

// The kinds of opaque test.
const (
	unsignedOrder = iota + 1
	signedOrder
	eitherHalf
	bothHalves
	bitOfWord
)

// The values of the variable that stands for the order of two terms.
var below, same, above = interval{0, 0}, interval{1, 1}, interval{2, math.MaxUint32}

// order tests whether one term is below, the same as or above another. All such tests of one pair share a variable.
func order(kind uint64, a, b term, wanted, mirrored interval) Test {
	if a.hash() > b.hash() {
		a, b, wanted = b, a, mirrored
	}
	return Test{opaqueTest(kind, a, b).variable, wanted}
}

func equal(a, b term) Test {
	switch {
	case a == b:
		return fixedTest(true)
	case b.isConstant():
		return a.within(interval{b.word, b.word})
	case a.isConstant():
		return b.within(interval{a.word, a.word})
	}
	return order(signedOrder, a, b, same, same)
}

// both is whether two tests hold.
func both(low, high Test) Test {
	switch {
	case low == high, high.IsFixed() && high.has(0), low.IsFixed() && !low.has(0):
		return low
	case low.IsFixed(), high.IsFixed():
		return high
	}
	return opaqueTest(bothHalves, flag(low), flag(high))
}

// bit is 1 or 0, as the bit of a word with the given number is.
func bit(word, number term) term {
	if folded, ok := fold(word, number, func(x, y uint32) uint32 { return x >> (y & 31) & 1 }); ok {
		return folded
	}
	return choice(opaqueTest(bitOfWord, word, number), 1, 0)
}

func less(a, b term, signed bool) Test {
	kind, least := uint64(unsignedOrder), uint32(0)
	if signed {
		kind, least = signedOrder, 1<<31
	}
	switch {
	case a == b:
		return fixedTest(false)
	case a.isConstant():
		return b.within(interval{least, a.word}).not()
	case b.isConstant():
		return a.within(interval{b.word, least - 1}).not()
	}
	return order(kind, a, b, below, above)
}

// fold applies an operation to two terms that are constants, or choices by one test.
func fold(a, b term, f func(x, y uint32) uint32) (term, bool) {
	switch {
	case a.isConstant() && b.isConstant():
		return constant(f(a.word, b.word)), true
	case a.isChoice && b.isConstant():
		return choice(a.Test, f(a.word, b.word), f(a.otherwise, b.word)), true
	case a.isConstant() && b.isChoice:
		return choice(b.Test, f(a.word, b.word), f(a.word, b.otherwise)), true
	case a.isChoice && b.isChoice && a.Test == b.Test:
		return choice(a.Test, f(a.word, b.word), f(a.otherwise, b.otherwise)), true
	}
	return term{}, false
}
