package layout

// space is a frame and the bits of the position that terms may flip in it.
type space struct {
	frame
	targets uint32
}

// spaces lists the ways to move grains in rows of a pitch. Terms that read the row must stay within
// it. Terms that read the position need extra bytes if they split the tile's last block.
func (s *search) spaces(pitch, grain int) (spaces []space) {
	add := func(byRow bool, reach int) {
		next := space{frame{pitch, byRow}, uint32(min(reach, s.window()) - grain)}
		if reach > grain && (spaces == nil || spaces[len(spaces)-1] != next) {
			spaces = append(spaces, next)
		}
	}
	if !isPowerOfTwo(pitch) {
		add(true, lowestBit(pitch))
	}
	add(isPowerOfTwo(pitch), lowestBit(s.Rows*pitch))
	add(isPowerOfTwo(pitch), s.window())
	return spaces
}

// trySwizzle is try for a layout with terms, whose own extra bytes count as padding.
func (s *search) trySwizzle(l *layout, limit int) int {
	unpadded := layout{frame: l.frame, terms: l.terms}
	if (!s.Padding || s.DirectLoadBytes != 0) && unpadded.extraBytes(s.Tile) > 0 {
		return limit
	}
	return s.try(l, limit)
}

// widest keeps, of the spaces with one frame, the one that holds the others.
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

// oneTerm tries every shift-and-mask swizzle, and lists those that need both ends of their mask.
func (s *search) oneTerm() {
	if !s.aligned {
		return
	}
	// Less than a grain can move where the wide accesses happen not to be.
	for _, sp := range widest(s.spaces(s.rowBytes(), max(dwordBytes, s.unit()))) {
		bestWithin := map[term]int{}
		l := layout{frame: sp.frame}
		for _, t := range s.singleTerms(sp) {
			limit := s.ceiling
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
	if s.aligned {
		s.solveAll(s.spaces(s.rowBytes(), s.grain))
	}
}

// swizzledWiderRows lengthens the rows and swizzles across all of the new length.
func (s *search) swizzledWiderRows() {
	if s.DirectLoadBytes != 0 {
		return
	}
	var spaces []space
	for pitch := s.rowBytes()/s.grain*s.grain + s.grain; pitch <= s.rowBytes()+s.window(); pitch += s.grain {
		wider := layout{frame: frame{pitch, true}}
		if s.toWin(wider.extraBytes(s.Tile)) > 0 && s.broken(&wider) == nil {
			spaces = append(spaces, s.spaces(pitch, s.grain)...)
		}
	}
	s.solveAll(spaces)
}

// paddedSwizzles tries every single term under every regular pad.
func (s *search) paddedSwizzles() {
	if !s.aligned || s.toWin(s.grain) <= 0 {
		return
	}
	// Moving whole grains cannot do better than this, however they are moved.
	floor := s.newSystem(space{s.rowMajor().frame, uint32(s.window() - s.grain)}).floor
	for _, sp := range widest(s.spaces(s.rowBytes(), s.grain)) {
		terms := s.singleTerms(sp)
		for _, interval := range s.regularIntervals() {
			for bytes := s.grain; bytes < s.window() && interval%s.grain == 0; bytes += s.grain {
				l := layout{frame: sp.frame, pads: []pad{{interval, bytes}}}
				for i := 0; i < len(terms) && s.toWin(s.bytes()/interval*bytes) > floor && !s.stopped(); i++ {
					l.terms = terms[i : i+1]
					s.trySwizzle(&l, s.toWin(l.extraBytes(s.Tile)))
				}
			}
		}
	}
}
