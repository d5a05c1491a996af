package feasible

import (
	"math"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// A shift to the right keeps values in order, so a test of its result is a test of an interval of its operand.

func shiftRight(signed bool) rule {
	return rule{2, func(t *Terms, in *asm.Instruction) bool {
		a, count := t.source(in, 0, 0), t.source(in, 1, 0)
		if !count.isConstant() || count.word%32 == 0 || a.isConstant() || a.isChoice || a.shift > 0 {
			return false
		}
		a.shift, a.inner, a.word = uint8(count.word%32), a.word, 0
		if signed { // Half the range is added first, which makes every value positive, and is taken off again afterwards.
			const half = 1 << 31
			a.inner, a.word = a.inner+half, -(uint32(half) >> a.shift)
		}
		t.write(in, [2]term{a})
		t.set(isa.SCC, choice(a.within(notZero), 1, 0))
		return true
	}}
}

// beforeShift tests whether the result of a term's shift lies in an interval that is not everything.
func (t term) beforeShift(i interval) Test {
	if i.last < i.first {
		return t.beforeShift(i.rest()).not()
	}
	most := uint32(math.MaxUint32) >> t.shift
	if i.first > most || i.first == 0 && i.last >= most {
		return fixedTest(i.first == 0)
	}
	return Test{t.variable, interval{i.first<<t.shift - t.inner, (min(i.last, most)+1)<<t.shift - 1 - t.inner}}
}

// afterShift returns the values of a shifted term, given those of its variable.
func (t term) afterShift(possible values) (shifted values) {
	for _, i := range possible {
		for _, sum := range anyValue.within(interval{i.first + t.inner, i.last + t.inner}) {
			shifted = append(shifted, anyValue.within(interval{sum.first>>t.shift + t.word, sum.last>>t.shift + t.word})...)
		}
	}
	return shifted
}
