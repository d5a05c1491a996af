package layout

import "slices"

// remapFormula spells a byte's address as a formula of its row-major offset, over all the tile's stages.
//
// A compiler gathers elements into a vector only if it can see that they lie side by side, which a swizzle of their
// bytes' offsets hides from it. So where it may have done that, the formula moves whole vectors, and then adds the place within one.
func (l *layout) remapFormula(t *Tile) string {
	offset, vector := name("offset"), min(t.GatheredBytes, l.vectorBytes(t), lowestBit(t.rowBytes()))
	if vector <= t.ElementBytes {
		return l.remapStages(t, offset, 1).text
	}
	coarse := Tile{Rows: t.Rows, Cols: t.rowBytes() / vector, ElementBytes: 1, Stages: t.Stages}
	return l.inUnitsOf(vector).remapStages(&coarse, offset.over(vector), vector).plus(offset.modulo(vector)).text
}

// inUnitsOf is the same layout with so many bytes counted as one. It must keep such pieces whole.
func (l *layout) inUnitsOf(bytes int) *layout {
	coarse := layout{interleave: l.interleave, rotation: l.rotation, frame: frame{pitch: l.pitch / bytes, byRow: l.byRow}}
	coarse.rotation.step /= uint32(bytes)
	coarse.rotation.rowBytes /= uint32(bytes)
	for _, t := range l.terms {
		coarse.terms = append(coarse.terms, term{t.shift, t.mask / uint32(bytes)})
	}
	for _, p := range l.pads {
		coarse.pads = append(coarse.pads, pad{p.interval / bytes, p.bytes / bytes})
	}
	return &coarse
}

// remapStages gives an address in bytes, from an offset and a layout that count in units of so many.
func (l *layout) remapStages(t *Tile, offset expression, unit int) expression {
	if t.Stages <= 1 || l.repeatsEachStage(t) {
		return l.remap(t, offset, max(t.Stages, 1)*t.Rows, unit)
	}
	return offset.over(t.bytes()).times((t.bytes() + l.extraBytes(t)) * unit).plus(l.remap(t, offset.modulo(t.bytes()), t.Rows, unit))
}

// repeatsEachStage reports whether the formula for the first stage is right for the others too.
func (l *layout) repeatsEachStage(t *Tile) bool {
	return (l.rotation.step == 0 || t.Rows%int(l.rotation.every*l.rotation.phases) == 0) &&
		(l.terms == nil || l.pitch == t.rowBytes() && isPowerOfTwo(t.bytes())) &&
		!slices.ContainsFunc(l.terms, func(each term) bool { return int(each.mask)<<each.shift >= t.bytes() }) &&
		!slices.ContainsFunc(l.pads, func(p pad) bool { return t.bytes()%p.interval != 0 })
}

// remap is for offsets that span so many rows.
func (l *layout) remap(t *Tile, offset expression, rows, unit int) expression {
	row, inRow, position := offset.over(t.rowBytes()), offset.modulo(t.rowBytes()), offset
	switch {
	case l.isReordered():
		position = l.interleave.formula(row, rows).times(l.pitch).plus(l.rotation.formula(row, inRow, rows))
	case l.pitch != t.rowBytes():
		position = offset.plus(row.times(l.pitch - t.rowBytes()))
	}
	if l.byRow && !isPowerOfTwo(l.pitch) {
		position = l.flipByRow(position, l.terms, row, inRow, 1)
	} else {
		position = flipByPosition(position, l.terms, position)
	}
	return withPads(position, l.pads, unit)
}
