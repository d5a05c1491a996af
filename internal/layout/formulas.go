package layout

import "ldsperf/internal/formula"

// Inverse is the element at a byte address, as formulas of offset.
type Inverse struct {
	Row string
	Col string
}

// addressFormula spells what the address method computes as a formula of row and col.
func (l *layout) addressFormula(t *Tile) string {
	row, col := inOrder(t, name("row"), name("col"))
	inRow := l.rotation.formula(row, col.times(t.ElementBytes), t.Rows)
	row = l.interleave.formula(row, t.Rows)
	position := row.times(l.pitch).plus(inRow)
	flip := func(e expression) expression {
		if l.byRow {
			return l.flipByRow(e, l.terms, row, col, t.ElementBytes)
		}
		return flipByPosition(e, l.terms, position)
	}
	if !l.staysInRow() {
		return withPads(flip(position), l.pads, 1).text
	}
	// Pads that fall evenly in each row lengthen it, and those between rows depend on the row alone.
	inRow = flip(inRow)
	pitch, pads := l.pitch, []expression(nil)
	for _, p := range l.pads {
		switch {
		case p.interval == l.pitch:
			pitch += p.bytes
		case p.interval%l.pitch == 0:
			pads = append(pads, row.over(p.interval/l.pitch).times(p.bytes))
		case l.pitch%p.interval == 0:
			pitch += l.pitch / p.interval * p.bytes
			pads = append(pads, inRow.over(p.interval).times(p.bytes))
		default:
			pads = append(pads, row.times(l.pitch).plus(inRow).over(p.interval).times(p.bytes))
		}
	}
	address := row.times(pitch).plus(inRow)
	for _, p := range pads {
		address = address.plus(p)
	}
	return address.text
}

// inverseFormulas undo the layout's steps, last first.
func (l *layout) inverseFormulas(t *Tile) Inverse {
	terms := invert(l.terms)
	position, pitch := name("offset"), l.pitch
	if len(l.pads) == 1 && l.pads[0].interval == l.pitch && l.byRow && l.staysInRow() {
		pitch += l.pads[0].bytes
	} else {
		position = withoutPads(position, l.pads)
	}
	if !l.byRow || !l.staysInRow() {
		position, terms = flipByPosition(position, terms, position), nil
	}
	row, inRow := position.over(pitch), position.modulo(pitch)
	inRow = l.rotation.inverse().formula(row, l.flipByRow(inRow, terms, row, inRow, 1), t.Rows)
	return Inverse{l.interleave.inverse().formula(row, t.Rows).text, inRow.over(t.ElementBytes).text}
}

// flipByRow applies a swizzle that is keyed by row. Each term becomes up to two XORs: one with
// bits of the row, and one with bits of the place in the row, which counts in units of so many bytes.
func (f frame) flipByRow(e expression, terms []term, row, place expression, unit int) expression {
	rowShift, placeShift := log2(f.pitch), log2(unit)
	for _, t := range terms {
		sources := t.mask << t.shift
		e = e.xorBits(row, sources>>rowShift, rowShift-t.shift)
		e = e.xorBits(place, sources&(1<<rowShift-1)>>placeShift, placeShift-t.shift)
	}
	return e
}

func flipByPosition(e expression, terms []term, position expression) expression {
	for _, t := range terms {
		e = e.xorBits(position.shifted(-t.shift), t.mask, 0)
	}
	return e
}

// withPads gives an address in bytes, from a position and pads that count in units of so many.
func withPads(position expression, pads []pad, unit int) expression {
	address := position.times(unit)
	for _, p := range pads {
		address = address.plus(position.over(p.interval).times(p.bytes * unit))
	}
	return address
}

// withoutPads removes the outer pad first; what is left has the inner one evenly spaced.
func withoutPads(address expression, pads []pad) expression {
	for i := len(pads) - 1; i >= 0; i-- {
		period := (&layout{pads: pads[:i+1]}).padded(uint32(pads[i].interval))
		address = address.minus(address.over(int(period)).times(pads[i].bytes))
	}
	return address
}

// fitsFormulas reports whether the service would accept the layout's own formulas as input.
// Only a swizzle of many terms comes near the limit on their length.
func (l *layout) fitsFormulas(t *Tile) bool {
	if len(l.terms) < 2 {
		return true
	}
	inverse := l.inverseFormulas(t)
	return max(len(inPython(l.addressFormula(t))), len(inPython(l.remapFormula(t))), len(inPython(inverse.Row)), len(inPython(inverse.Col))) <= formula.MaxBytes
}
