package layout

import "slices"

// maxMultiple bounds the irregular intervals: how many rows or direct-load blocks one may span, or how many parts a row is cut into.
const maxMultiple = 64

// regularPads tries every pad after each regular interval.
func (s *search) regularPads() {
	for _, interval := range s.regularIntervals() {
		s.tryPads(s.rowMajor(), interval, s.limitToBeListed)
	}
}

// irregularPads tries a pad after every 3, 5, 6 or more rows or direct-load blocks, and then two pads at once.
func (s *search) irregularPads() {
	regular := s.regularIntervals()
	var others []int
	for multiple := 3; multiple <= maxMultiple; multiple++ {
		others = append(others, multiple*s.rowBytes(), multiple*s.directLoadBlock())
	}
	for _, interval := range s.usable(others) {
		if !slices.Contains(regular, interval) {
			s.tryPads(s.rowMajor(), interval, s.limitToBeBest)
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

// regularIntervals lists the usual distances between pads: 1, 2, 4 or more rows, any power of two of bytes, and equal parts of a row.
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
		if interval > 0 && interval < s.bytes() && interval%max(s.directLoadBlock(), 1) == 0 && !slices.Contains(kept, interval) {
			kept = append(kept, interval)
		}
	}
	return kept
}

// tryPads tries a layout with each size of pad at one interval. It stops where the banks repeat, or once limitFor says that no larger pad can be listed.
func (s *search) tryPads(l layout, interval int, limitFor func(extraBytes int) int) {
	l.pads = []pad{{interval: interval}}
	for bytes := s.unit(); bytes <= s.bankPeriod(); bytes += s.unit() {
		l.pads[0].bytes = bytes
		limit := limitFor(l.extraBytes(s.Tile))
		if limit <= 0 {
			return
		}
		s.try(&l, limit)
	}
}

// tryPadPairs tries two pads at once. Their sizes are powers of two, as Triton requires.
func (s *search) tryPadPairs(inner, outer int) {
	l := s.rowMajor()
	for first := s.unit(); first < s.bankPeriod(); first *= 2 {
		for second := s.unit(); second < s.bankPeriod(); second *= 2 {
			l.pads = append(l.pads[:0], pad{inner, first}, pad{outer, second})
			limit := s.limitToBeBest(l.extraBytes(s.Tile))
			if limit <= 0 {
				break
			}
			s.try(&l, limit)
		}
	}
}
