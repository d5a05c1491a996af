package buffers

import (
	"cmp"
	"math"
	"slices"
)

// span is a range of bytes or of times. It does not include its end.
type span struct{ first, end int }

func (s span) overlaps(o span) bool { return s.first < o.end && o.first < s.end }
func (s span) union(o span) span    { return span{min(s.first, o.first), max(s.end, o.end)} }

// timeOf lays the epochs of the paths end to end, since those of different paths cannot be compared.
func timeOf(path, epoch int) int { return path<<32 | epoch }

// lifetime is the times at which some bytes are accessed, or hold data that will be read. Its spans are in order, and apart.
type lifetime []span

func always() lifetime { return lifetime{{0, math.MaxInt}} }

// newLifetime takes spans in any order, and reuses their memory.
func newLifetime(spans []span) lifetime {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	l := spans[:0]
	for _, s := range spans {
		if last := len(l) - 1; last >= 0 && s.first <= l[last].end {
			l[last] = l[last].union(s)
		} else {
			l = append(l, s)
		}
	}
	return l
}

func (l lifetime) overlaps(other lifetime) bool {
	for len(l) > 0 && len(other) > 0 {
		switch {
		case l[0].overlaps(other[0]):
			return true
		case l[0].end <= other[0].first:
			l = l[1:]
		default:
			other = other[1:]
		}
	}
	return false
}
