package layout

import (
	"math/bits"
	"slices"
)

// layout gives each byte of a tile an address, in four steps:
//
//  1. The rows are permuted, or each is rotated.
//  2. Rows are set pitch bytes apart. That gives the byte's position.
//  3. A swizzle XORs some bits of the position with higher bits of the byte's key.
//  4. Each pad is inserted after every whole interval of positions.
//
// For example, pitch 128 with the term {shift: 3, mask: 0x70} is the swizzle row*128 + (byte ^ (row&7)<<4).
type layout struct {
	interleave interleave
	rotation   rotation
	frame
	terms []term // of the swizzle
	pads  []pad  // at most two; the first's interval divides the second's
}

func (l *layout) equal(other *layout) bool {
	return l.interleave == other.interleave && l.rotation == other.rotation && l.frame == other.frame &&
		slices.Equal(l.terms, other.terms) && slices.Equal(l.pads, other.pads)
}

// frame gives each byte its position, and its key, which is the number whose bits a swizzle reads.
type frame struct {
	pitch int
	// byRow makes the key the row's bits followed by those of the byte within the row.
	// Otherwise the key is the position. The two agree if the pitch is a power of two.
	byRow bool
}

// term is one shift and mask of a swizzle: it XORs the position with key>>shift & mask.
// It reads only bits above those that it flips, so any set of terms is one-to-one.
type term struct {
	shift int
	mask  uint32
}

// pad is so many unused bytes after each interval of so many bytes.
type pad struct{ interval, bytes int }

func (t *Tile) rowMajor() layout { return layout{frame: frame{pitch: t.rowBytes(), byRow: true}} }

func (f frame) position(p point) uint32 { return p.row*uint32(f.pitch) + p.byteInRow }

func (f frame) key(p point) uint32 {
	if f.byRow {
		return p.row<<log2(f.pitch) | p.byteInRow
	}
	return f.position(p)
}

// flips returns the bits of the position that a swizzle flips for a key.
func flips(terms []term, key uint32) (flipped uint32) {
	for _, t := range terms {
		flipped ^= key >> (t.shift & 31) & t.mask
	}
	return flipped
}

func (l *layout) address(p point) uint32 {
	if l.isReordered() {
		p = l.reordered(p)
	}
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

// swizzleSpan is the size of the aligned blocks within which the terms move bytes.
func (l *layout) swizzleSpan() int {
	var flippable uint32
	for _, t := range l.terms {
		flippable |= t.mask
	}
	return 1 << bits.Len32(flippable)
}

// staysInRow reports whether the swizzle leaves every byte in its own row.
func (l *layout) staysInRow() bool { return l.pitch%l.swizzleSpan() == 0 }

// splits reports whether the layout may divide or misalign blocks of so many bytes.
func (l *layout) splits(block int) bool {
	used := int(l.rotation.step)
	if l.isReordered() {
		used |= l.pitch
	}
	for _, t := range l.terms {
		used |= int(t.mask)
	}
	for _, p := range l.pads {
		used |= p.interval | p.bytes
	}
	return used%block != 0
}

// vectorBytes is the size of the largest aligned pieces that stay whole and aligned, up to one turn of 32 banks.
func (l *layout) vectorBytes(t *Tile) int {
	bytes := 32 * dwordBytes
	for l.splits(bytes) || l.pitch != t.rowBytes() && (l.pitch|t.rowBytes())%bytes != 0 {
		bytes /= 2
	}
	return bytes
}

// extraBytes is what the layout needs beyond the tile's own bytes. A pad that falls after the last byte counts.
func (l *layout) extraBytes(t *Tile) int {
	end := t.Rows * l.pitch
	if rest := end % l.swizzleSpan(); rest != 0 {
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
type matrix [keyBits]uint16

// matrixReach is the size of the blocks within which a matrix can move bytes.
const matrixReach = 1 << 16

// Swizzle is an XOR of a tile's byte offsets: entry i is the lower bits that bit i of the offset flips.
type Swizzle matrix

func (s Swizzle) terms() []term { return (*matrix)(&s).terms() }

func matrixOf(terms []term) (m matrix) {
	for source := range m {
		m[source] = uint16(flips(terms, 1<<source))
	}
	return m
}

// compose returns the swizzle that does the work of two in turn.
func compose(first, second []term) []term {
	m := matrixOf(first)
	for source, flipped := range m {
		m[source] ^= uint16(flips(second, 1<<source^uint32(flipped)))
	}
	return m.terms()
}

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

// invert returns the swizzle that reverses the given one. A swizzle is its own inverse, unless it flips a bit that it also reads.
func invert(terms []term) []term {
	var inverse matrix
	for source := range inverse {
		for flipped := flips(terms, 1<<source); flipped != 0; flipped = flips(terms, flipped) {
			inverse[source] ^= uint16(flipped)
		}
	}
	return inverse.terms()
}
