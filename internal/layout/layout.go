package layout

import "math/bits"

// layout places a byte in three steps. Rows are set pitch bytes apart, which
// gives a position. The terms then flip bits of the position. Last, each pad is
// inserted after every whole interval of positions.
type layout struct {
	frame
	terms []term
	pads  []pad // at most two; the first's interval divides the second's
}

// frame says which bits of a byte its terms can read: its key.
type frame struct {
	pitch int
	// byRow makes the key the row's bits above those of the byte in the row. Otherwise
	// it is the position. They are the same where the pitch is a power of two.
	byRow bool
}

// term flips the bits of the position that are set in key>>shift & mask. As it reads only
// bits above the ones that it flips, any set of terms is one-to-one.
type term struct {
	shift int
	mask  uint32
}

type pad struct{ interval, bytes int }

func (t *Tile) rowMajor() layout { return layout{frame: frame{t.rowBytes(), true}} }

func (f frame) position(p point) uint32 { return p.row*uint32(f.pitch) + p.byteInRow }

func (f frame) key(p point) uint32 {
	if f.byRow {
		return p.row<<log2(f.pitch) | p.byteInRow
	}
	return f.position(p)
}

func flips(terms []term, key uint32) (flipped uint32) {
	for _, t := range terms {
		flipped ^= key >> (t.shift & 31) & t.mask
	}
	return flipped
}

func (l *layout) address(p point) uint32 {
	position := l.position(p)
	if l.terms != nil {
		position ^= flips(l.terms, l.key(p))
	}
	return l.padded(position)
}

func (l *layout) padded(position uint32) uint32 {
	address := position
	for _, p := range l.pads {
		address += position / uint32(p.interval) * uint32(p.bytes)
	}
	return address
}

// reach is the size of the aligned blocks within which the terms move bytes.
func (l *layout) reach() int {
	var flippable uint32
	for _, t := range l.terms {
		flippable |= t.mask
	}
	return 1 << bits.Len32(flippable)
}

func (l *layout) staysInRow() bool { return l.pitch%l.reach() == 0 }

// splits reports whether the layout may divide or misalign blocks of so many bytes.
func (l *layout) splits(block int) bool {
	used := 0
	for _, t := range l.terms {
		used |= int(t.mask)
	}
	for _, p := range l.pads {
		used |= p.interval | p.bytes
	}
	return used%block != 0
}

// extraBytes is what the layout needs beyond the tile's own bytes, with any pad after the last of them.
func (l *layout) extraBytes(t *Tile) int {
	end := t.Rows * l.pitch
	if rest := end % l.reach(); rest != 0 {
		// The terms may move bytes of a last, partial block past the end.
		for position := t.Rows*l.pitch - rest; position < t.Rows*l.pitch; position++ {
			end = max(end, 1+(position^int(flips(l.terms, uint32(position)))))
		}
	}
	return int(l.padded(uint32(end))) - t.bytes()
}

// keyBits is enough for a key of the largest tile.
const keyBits = 22

// matrix is a linear map over GF(2): entry i is the bits that bit i of the key flips.
type matrix [keyBits]uint8

// terms has one term for each diagonal of the matrix that is in use.
func (m *matrix) terms() (terms []term) {
	for shift := 1; shift < keyBits; shift++ {
		var mask uint32
		for source := shift; source < keyBits; source++ {
			mask |= uint32(m[source]) & (1 << (source - shift))
		}
		if mask != 0 {
			terms = append(terms, term{shift, mask})
		}
	}
	return terms
}

// undo returns the terms that reverse the given ones. They differ where one flips a bit that another reads.
func undo(terms []term) []term {
	var inverse matrix
	for source := range inverse {
		for flipped := flips(terms, 1<<source); flipped != 0; flipped = flips(terms, flipped) {
			inverse[source] ^= uint8(flipped)
		}
	}
	return inverse.terms()
}
