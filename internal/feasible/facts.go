package feasible

import "math"

// values are the words that a variable may have, as intervals that do not wrap.
type values []interval

var anyValue = values{{0, math.MaxUint32}}

func (v values) within(i interval) (kept values) {
	parts := values{i}
	if i.last < i.first {
		parts = values{{0, i.last}, {i.first, math.MaxUint32}}
	}
	for _, ours := range v {
		for _, theirs := range parts {
			if both := (interval{max(ours.first, theirs.first), min(ours.last, theirs.last)}); both.first <= both.last {
				kept = append(kept, both)
			}
		}
	}
	return kept
}

// Facts are what the branches of one path have shown.
type Facts map[variable]values

func (f Facts) valuesOf(v variable) values {
	if known, found := f[v]; found {
		return known
	}
	return anyValue
}

// Settle returns a test's outcome, if only one is possible.
func (f Facts) Settle(t Test) (holds, settled bool) {
	if t.IsFixed() {
		return t.has(0), true
	}
	possible := f.valuesOf(t.variable)
	mayHold, mayFail := len(possible.within(t.interval)) > 0, len(possible.within(t.rest())) > 0
	return mayHold, mayHold != mayFail
}

// Assume records the outcome of a test that was not settled.
func (f Facts) Assume(t Test, holds bool) {
	if !holds {
		t = t.not()
	}
	// A loop that steps over values would lengthen the list without end, so the oldest gaps are forgotten.
	const mostIntervals = 16
	possible := f.valuesOf(t.variable).within(t.interval)
	if len(possible) > mostIntervals {
		possible[1].first = possible[0].first
		possible = possible[1:]
	}
	f[t.variable] = possible
}
