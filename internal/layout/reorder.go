package layout

// An XOR can only exchange pieces within blocks whose size is a power of two, so it does little for a row of
// 9 or 12 chunks. The two reorderings in this file work for any length. A layout has at most one, and then no terms.

// interleave permutes the rows of each group: it deals them out, as cards are dealt, into so many piles.
// With a group of 8 and 2 piles, the rows lie in the order 0, 2, 4, 6, 1, 3, 5, 7. The zero value moves nothing.
type interleave struct{ group, piles uint32 }

func (v interleave) apply(row uint32) uint32 {
	inGroup := row % v.group
	return row - inGroup + inGroup%v.piles*(v.group/v.piles) + inGroup/v.piles
}

func (v interleave) inverse() interleave {
	if v.group == 0 {
		return v
	}
	return interleave{v.group, v.group / v.piles}
}

// formula spells apply for a tile of so many rows.
func (v interleave) formula(row expression, rows int) expression {
	if v.group == 0 {
		return row
	}
	group, piles := int(v.group), int(v.piles)
	inPile := row.modulo(piles).times(group / piles)
	if group == rows {
		return inPile.plus(row.over(piles))
	}
	return row.over(group).times(group).plus(inPile).plus(row.modulo(group).over(piles))
}

// rotation turns each row round by row/every%phases steps of so many bytes. The zero value moves nothing.
type rotation struct {
	every, phases  uint32
	step, rowBytes uint32
}

func (r rotation) apply(p point) uint32 {
	return (p.byteInRow + p.row/r.every%r.phases*r.step) % r.rowBytes
}

func (r rotation) inverse() rotation {
	r.step = r.rowBytes - r.step
	return r
}

// formula spells apply for a tile of so many rows.
func (r rotation) formula(row, byteInRow expression, rows int) expression {
	if r.step == 0 {
		return byteInRow
	}
	phase := row.over(int(r.every))
	if int(r.every*r.phases) < rows {
		phase = phase.modulo(int(r.phases))
	}
	return byteInRow.plus(phase.times(int(r.step))).modulo(int(r.rowBytes))
}

func (l *layout) isReordered() bool { return l.interleave.group|l.rotation.step != 0 }

func (l *layout) reordered(p point) point {
	if l.rotation.step != 0 {
		return point{p.row, l.rotation.apply(p)}
	}
	return point{l.interleave.apply(p.row), p.byteInRow}
}

// rotations tries turning the rows by whole grains, with the shortest cycles of phases first.
func (s *search) rotations() {
	const mostRowsAlike = 16
	// A tile of Triton's shape has every XOR open to it, and Triton has no form for a rotation.
	if !s.rowMajorLegal || s.rowBytes()%s.grain != 0 || isPowerOfTwo(s.Rows) && isPowerOfTwo(s.Cols) {
		return
	}
	l := s.rowMajor()
	for phases := 2; phases/2 < min(s.Rows, maxMultiple); phases *= 2 {
		for every := 1; every <= mostRowsAlike && every*phases/2 < s.Rows; every *= 2 {
			for step := s.grain; step < min(s.rowBytes(), 2*s.bankPeriod()) && s.limitToBeBest(0) > 0; step += s.grain {
				l.rotation = rotation{every: uint32(every), phases: uint32(phases), step: uint32(step), rowBytes: uint32(s.rowBytes())}
				s.try(&l, s.limitToBeBest(0))
			}
		}
	}
}

// interleaves lists the row permutations, with the smallest groups first.
func (s *search) interleaves() (all []interleave) {
	if s.rowBytes()%s.unit() != 0 { // A lane's direct load would span two rows.
		return nil
	}
	for group := 4; group <= min(s.Rows, 2*maxMultiple); group++ {
		for piles := 2; piles < group && s.Rows%group == 0; piles++ {
			if group%piles == 0 {
				all = append(all, interleave{uint32(group), uint32(piles)})
			}
		}
	}
	return all
}

// rowPermutations tries each interleave. It helps where rows start on different banks.
func (s *search) rowPermutations() {
	if !s.rowMajorLegal {
		return
	}
	l := s.rowMajor()
	for _, l.interleave = range s.interleaves() {
		s.try(&l, s.limitToBeBest(0))
	}
}

// paddedRowPermutations tries each interleave under each pad that falls between rows. Where pads
// must be far apart, as with direct loads, that puts one between the rows that are read together.
func (s *search) paddedRowPermutations() {
	if !s.rowMajorLegal || s.limitToBeBest(s.unit()) <= 0 {
		return
	}
	l, interleaves := s.rowMajor(), s.interleaves()
	for _, interval := range s.regularIntervals() {
		for i := 0; i < len(interleaves) && interval%s.rowBytes() == 0; i++ {
			l.interleave = interleaves[i]
			s.tryPads(l, interval, s.limitToBeBest)
		}
	}
}
