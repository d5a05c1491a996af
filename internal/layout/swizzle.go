package layout

// space is a family of swizzles: those in one frame that flip only the target bits of the position.
type space struct {
	frame
	targets uint32
}

// spaces lists the families of swizzles that move pieces of grain bytes, in rows of the given pitch. A swizzle
// keyed by row must keep each byte in its row. One keyed by position may reach further: at no cost within
// blocks whose size divides the tile's, and beyond that at the cost of extra bytes after the last block.
func (s *search) spaces(pitch, grain int) (spaces []space) {
	add := func(byRow bool, reach int) {
		next := space{frame: frame{pitch: pitch, byRow: byRow}, targets: uint32(min(reach, s.bankPeriod()) - grain)}
		if reach > grain && (spaces == nil || spaces[len(spaces)-1] != next) {
			spaces = append(spaces, next)
		}
	}
	if !isPowerOfTwo(pitch) {
		add(true, lowestBit(pitch))
	}
	add(isPowerOfTwo(pitch), lowestBit(s.Rows*pitch))
	add(isPowerOfTwo(pitch), s.bankPeriod())
	return spaces
}

// trySwizzle is try for a layout with terms. A swizzle that needs extra bytes is skipped unless padding is allowed.
func (s *search) trySwizzle(l *layout, limit int) int {
	unpadded := layout{frame: l.frame, terms: l.terms}
	if (!s.Padding || s.DirectLoadBytes != 0) && unpadded.extraBytes(s.Tile) > 0 {
		return limit
	}
	return s.try(l, limit)
}

// widest drops each space that the next one contains, which is so when they have the same frame.
func widest(spaces []space) (kept []space) {
	for i, sp := range spaces {
		if i == len(spaces)-1 || spaces[i+1].frame != sp.frame {
			kept = append(kept, sp)
		}
	}
	return kept
}

// singleTerms lists each term whose mask is one run of the space's bits, shorter runs first.
func (s *search) singleTerms(sp space) (terms []term) {
	lastKey := sp.key(point{uint32(s.Rows - 1), uint32(s.rowBytes() - 1)})
	for run := uint32(1); run <= sp.targets; run = run<<1 | 1 {
		for mask := run * uint32(lowestBit(int(sp.targets))); mask&^sp.targets == 0; mask <<= 1 {
			for shift := 1; highestBit(mask)<<shift <= lastKey; shift++ {
				terms = append(terms, term{shift, mask})
			}
		}
	}
	return terms
}

func highestBit(mask uint32) uint32 { return 1 << (log2(int(mask)+1) - 1) }

// oneTerm tries every swizzle of one term. It lists one only if it beats the same term with a shorter mask.
func (s *search) oneTerm() {
	if !s.rowMajorLegal {
		return
	}
	// Pieces smaller than a grain are tried too: moving them is legal if no wide access happens to be split.
	for _, sp := range widest(s.spaces(s.rowBytes(), max(dwordBytes, s.unit()))) {
		bestWithin := map[term]int{}
		l := layout{frame: sp.frame}
		for _, t := range s.singleTerms(sp) {
			limit := s.baselineConflicts
			for _, shorter := range []uint32{t.mask & (t.mask >> 1), t.mask & (t.mask << 1)} {
				if shorter != 0 {
					limit = min(limit, bestWithin[term{t.shift, shorter}])
				}
			}
			l.terms = append(l.terms[:0], t)
			bestWithin[t] = s.trySwizzle(&l, limit)
		}
	}
}

// manyTerms solves for a swizzle with as many terms as it needs.
func (s *search) manyTerms() {
	if s.rowMajorLegal {
		s.solveAll(s.spaces(s.rowBytes(), s.grain))
	}
}

// swizzledWiderRows lengthens the rows and swizzles across all of the new length.
func (s *search) swizzledWiderRows() {
	if s.DirectLoadBytes != 0 {
		return
	}
	var spaces []space
	for pitch := s.rowBytes()/s.grain*s.grain + s.grain; pitch <= s.rowBytes()+s.bankPeriod(); pitch += s.grain {
		wider := layout{frame: frame{pitch: pitch, byRow: true}}
		if s.limitToBeBest(wider.extraBytes(s.Tile)) > 0 && s.brokenRule(&wider) == nil {
			spaces = append(spaces, s.spaces(pitch, s.grain)...)
		}
	}
	s.solveAll(spaces)
}

// paddedSwizzles tries every single term under every regular pad.
func (s *search) paddedSwizzles() {
	if !s.rowMajorLegal || s.limitToBeBest(s.grain) <= 0 {
		return
	}
	// Moving whole grains cannot do better than this, however they are moved.
	lowerBound := s.newSystem(space{frame: s.rowMajor().frame, targets: uint32(s.bankPeriod() - s.grain)}).lowerBound
	for _, sp := range widest(s.spaces(s.rowBytes(), s.grain)) {
		terms := s.singleTerms(sp)
		for _, interval := range s.regularIntervals() {
			for bytes := s.grain; bytes < s.bankPeriod() && interval%s.grain == 0; bytes += s.grain {
				l := layout{frame: sp.frame, pads: []pad{{interval, bytes}}}
				for i := 0; i < len(terms) && s.limitToBeBest(s.bytes()/interval*bytes) > lowerBound && !s.stopped(); i++ {
					l.terms = terms[i : i+1]
					s.trySwizzle(&l, s.limitToBeBest(l.extraBytes(s.Tile)))
				}
			}
		}
	}
}
