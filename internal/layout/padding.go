package layout

import "slices"

// maxMultiple is the most rows, or direct-load blocks, in an interval that is not a power of two of them.
const maxMultiple = 64

// regularPads tries every pad after each regular interval.
func (s *search) regularPads() {
	for _, interval := range s.regularIntervals() {
		s.tryPads(interval, s.toPlace)
	}
}

// irregularPads tries other numbers of rows or blocks, and then two pads at once.
func (s *search) irregularPads() {
	regular := s.regularIntervals()
	var others []int
	for multiple := 3; multiple <= maxMultiple; multiple++ {
		others = append(others, multiple*s.rowBytes(), multiple*s.directBlock())
	}
	for _, interval := range s.usable(others) {
		if !slices.Contains(regular, interval) {
			s.tryPads(interval, s.toWin)
		}
	}
	for _, inner := range regular {
		for _, outer := range regular {
			if outer > inner && outer%inner == 0 {
				s.tryPadPairs(inner, outer)
			}
		}
	}
}

// regularIntervals are a power of two of rows, a power of two of bytes, and the even parts of a row.
func (s *search) regularIntervals() []int {
	var intervals []int
	for rows := 1; rows < s.Rows; rows *= 2 {
		intervals = append(intervals, rows*s.rowBytes())
	}
	for bytes := 1 << log2(s.bytes()); bytes >= s.ElementBytes; bytes /= 2 {
		intervals = append(intervals, bytes)
	}
	for parts := 2; parts <= maxMultiple; parts++ {
		if s.Cols%parts == 0 {
			intervals = append(intervals, s.rowBytes()/parts)
		}
	}
	return s.usable(intervals)
}

// usable drops repeats, and intervals that hold the whole tile or split a wave's direct load.
func (s *search) usable(intervals []int) (kept []int) {
	for _, interval := range intervals {
		if interval > 0 && interval < s.bytes() && interval%max(s.directBlock(), 1) == 0 && !slices.Contains(kept, interval) {
			kept = append(kept, interval)
		}
	}
	return kept
}

// tryPads needs no pad longer than the window, since the banks would repeat.
func (s *search) tryPads(interval int, limitFor func(extraBytes int) int) {
	l := s.rowMajor()
	l.pads = []pad{{interval: interval}}
	for bytes := s.unit(); bytes <= s.window(); bytes += s.unit() {
		l.pads[0].bytes = bytes
		limit := limitFor(l.extraBytes(s.Tile))
		if limit <= 0 {
			return
		}
		s.try(&l, limit)
	}
}

// tryPadPairs keeps to the sizes that Triton has: powers of two.
func (s *search) tryPadPairs(inner, outer int) {
	l := s.rowMajor()
	for first := s.unit(); first < s.window(); first *= 2 {
		for second := s.unit(); second < s.window(); second *= 2 {
			l.pads = append(l.pads[:0], pad{inner, first}, pad{outer, second})
			limit := s.toWin(l.extraBytes(s.Tile))
			if limit <= 0 {
				break
			}
			s.try(&l, limit)
		}
	}
}
