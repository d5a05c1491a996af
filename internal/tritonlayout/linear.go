// Package tritonlayout reads layouts as Triton's IR prints them, and works out
// the LDS instructions that Triton 3.6 and its LLVM make of them.
//
// A register layout says which element of a tile each register of each thread holds. A shared layout gives each
// element a position in the LDS, and may then insert pads. Both are linear over GF(2), so each is a short list of
// bases, and so is their composition: the position of each register of each thread. The width of the
// instructions, and whether they transpose or merge, can all be read from those bases.
package tritonlayout

import (
	"math/bits"
	"slices"
	"strings"

	"ldsperf/internal/diag"
)

// Tile is the tensor that the layouts describe. An element's number is row*Cols + col.
type Tile struct{ Rows, Cols, ElementBytes int }

func (t Tile) elements() int { return t.Rows * t.Cols }

// shape is a tensor's length in each dimension. All are powers of two.
type shape []int

// shape is the tile as a tensor of the rank that a layout has. A vector is a tile of one row or one column.
func (t Tile) shape(a *attribute) (shape, error) {
	if !isPowerOfTwo(t.Rows) || !isPowerOfTwo(t.Cols) {
		return nil, diag.Invalidf(badLayout, "%s needs rows and cols that are powers of two, and the tile is %d by %d", diag.Quote(a.name), t.Rows, t.Cols)
	}
	switch rank := a.rank(); {
	case rank == 1 && min(t.Rows, t.Cols) == 1:
		return shape{t.elements()}, nil
	case rank == 1:
		return nil, diag.Invalidf(badLayout, "%s has one dimension, so rows or cols must be 1", diag.Quote(a.name))
	case rank > 2:
		return nil, diag.Invalidf(unsupported, "%s has %d dimensions, and only 1 or 2 are supported", diag.Quote(a.name), rank)
	}
	return shape{t.Rows, t.Cols}, nil
}

// rank is the number of dimensions that a layout is written for, or 0 if it does not say.
func (a *attribute) rank() int {
	for _, f := range a.fields {
		switch {
		case f.attribute != nil && a.kind == "slice":
			return f.attribute.rank() - 1
		case f.attribute != nil:
			return f.attribute.rank()
		case f.isList && len(f.list) > 0 && f.list[0].isList:
			return len(f.list[0].list)
		case len(f.list) > 0 && !strings.EqualFold(f.name, "instrShape"):
			return len(f.list)
		}
	}
	return 0
}

func (s shape) stride(dim int) int {
	stride := 1
	for _, length := range s[dim+1:] {
		stride *= length
	}
	return stride
}

// bases are a linear map over GF(2). Entry i is the image of bit i, and a number's image is the XOR of its bits' images.
type bases []uint32

// maxBases is more than any tile that fits the LDS needs.
const maxBases = 32

func (b bases) apply(number uint32) (image uint32) {
	for ; number != 0; number &= number - 1 {
		image ^= b[bits.TrailingZeros32(number)]
	}
	return image
}

// images lists the image of every number, in order.
func (b bases) images() []uint32 {
	images := make([]uint32, 1<<len(b))
	for bit, basis := range b {
		for i, image := range images[:1<<bit] {
			images[1<<bit+i] = image ^ basis
		}
	}
	return images
}

// then is the map that applies b and then next.
func (b bases) then(next bases) bases {
	composed := make(bases, len(b))
	for i, basis := range b {
		composed[i] = next.apply(basis)
	}
	return composed
}

// mask has each bit that any image has.
func (b bases) mask() (mask uint32) {
	for _, basis := range b {
		mask |= basis
	}
	return mask
}

// independent drops each basis that the earlier ones can make, such as 0.
func (b bases) independent() (kept bases) {
	var reduced bases
	for _, basis := range b {
		rest := basis
		for _, other := range reduced {
			rest = min(rest, rest^other)
		}
		if rest != 0 {
			kept, reduced = append(kept, basis), append(reduced, rest)
		}
	}
	return kept
}

// reaches reports whether some number has the given image.
func (b bases) reaches(image uint32) bool {
	return len(append(slices.Clip(b), image).independent()) == len(b.independent())
}

// avoiding returns bases for those images that have none of a mask's bits.
func (b bases) avoiding(mask uint32) (kept bases) {
	var others bases
	for _, basis := range b {
		for _, other := range others {
			if (basis^other)&mask < basis&mask {
				basis ^= other
			}
		}
		if basis&mask == 0 {
			kept = append(kept, basis)
		} else {
			others = append(others, basis)
		}
	}
	return kept
}

// inverse undoes a map that is one-to-one, by Gauss-Jordan elimination.
func (b bases) inverse() bases {
	rows, inverse := slices.Clone(b), identity(len(b))
	for bit := range rows {
		pivot := bit + slices.IndexFunc(rows[bit:], func(row uint32) bool { return row>>bit&1 != 0 })
		rows[bit], rows[pivot] = rows[pivot], rows[bit]
		inverse[bit], inverse[pivot] = inverse[pivot], inverse[bit]
		for i := range rows {
			if i != bit && rows[i]>>bit&1 != 0 {
				rows[i] ^= rows[bit]
				inverse[i] ^= inverse[bit]
			}
		}
	}
	return inverse
}

func identity(length int) bases {
	b := make(bases, length)
	for i := range b {
		b[i] = 1 << i
	}
	return b
}

// builder hands out the bits of a tensor's coordinates, from the lowest, to the parts of a layout.
type builder struct {
	shape
	taken []int // bits, in each dimension
}

func newBuilder(s shape) *builder { return &builder{s, make([]int, len(s))} }

// add gives a list the next so many places along a dimension. Places past the tensor's end hold copies.
func (b *builder) add(list *bases, dim, places int) {
	for ; places > 1; places /= 2 {
		var basis uint32
		if b.taken[dim] < log2(b.shape[dim]) {
			basis = uint32(b.stride(dim)) << b.taken[dim]
		}
		*list = append(*list, basis)
		b.taken[dim]++
	}
}

// fill gives a list all that is left of some dimensions.
func (b *builder) fill(list *bases, dims ...int) {
	for _, dim := range dims {
		b.add(list, dim, b.shape[dim]>>b.taken[dim])
	}
}

func isPowerOfTwo(n int) bool { return n > 0 && n&(n-1) == 0 }

// log2 rounds up.
func log2(n int) int { return bits.Len(uint(n - 1)) }
