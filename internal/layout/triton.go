package layout

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"ldsperf/internal/tritonlayout"
)

// Triton counts elements, not bytes, and its tensors have sides that are powers of two. Any XOR swizzle or row
// permutation of such a tile is linear, and Triton states it by its bases: the element in slot 1, 2, 4 and so on.
// The two familiar classes are used where they fit.

// Triton is the layout that the tile has now, in Gluon's Python, or "" where Triton cannot express it.
func (t *Tile) Triton() string {
	rowMajor := t.rowMajor()
	return rowMajor.triton(t)
}

// triton is the layout in Gluon's Python, or "" where Triton cannot express it.
func (l *layout) triton(t *Tile) string {
	if !l.hasTritonForm(t) || l.pads != nil && t.Swizzle != (Swizzle{}) {
		return ""
	}
	order, shape := fmt.Sprintf("[%d, %d]", pairOf(t, 1, 0)...), fmt.Sprintf("[%d, %d]", pairOf(t, t.Rows, t.Cols)...)
	whole := *l
	whole.terms = compose(t.Swizzle.terms(), l.terms)
	switch {
	case whole.isTritonSwizzle(t):
		vec, perPhase, maxPhase := 1, 1, 1
		for _, only := range whole.terms {
			chunk := lowestBit(int(only.mask))
			vec, perPhase, maxPhase = chunk/t.ElementBytes, chunk<<only.shift/l.pitch, int(only.mask)/chunk+1
		}
		return fmt.Sprintf("SwizzledSharedLayout(vec=%d, per_phase=%d, max_phase=%d, order=%s)", vec, perPhase, maxPhase, order)
	case whole.isTritonPadding(t):
		return fmt.Sprintf("PaddedSharedLayout.with_identity_for(%s, %s, %s)", l.tritonPads(t), shape, order)
	case l.pads != nil:
		return fmt.Sprintf("PaddedSharedLayout(%s, %s, [], %s)", l.tritonPads(t), pythonList(l.tritonBases(t)), shape)
	}
	return fmt.Sprintf("%s(offset_bases=%s)", linearClass, pythonList(l.tritonBases(t)))
}

const linearClass = "SharedLinearLayout"

func hasSeveralBits(basis [2]int) bool {
	return bits.OnesCount(uint(basis[0]))+bits.OnesCount(uint(basis[1])) > 1
}

func pairOf(t *Tile, row, col int) []any {
	first, second := inOrder(t, row, col)
	return []any{first, second}
}

// hasTritonForm holds for linear layouts. Triton pads only by powers of two, and only a tile whose bits are permuted, not XORed.
func (l *layout) hasTritonForm(t *Tile) bool {
	return l.hasTritonShape(t) && l.rotation.step == 0 && (l.pads == nil || len(l.terms) == 0) &&
		!slices.ContainsFunc(l.pads, func(p pad) bool { return !isPowerOfTwo(p.interval) || !isPowerOfTwo(p.bytes) })
}

// shared is a layout that has a Triton form, as the copies see it.
func (l *layout) shared(t *Tile) *tritonlayout.Shared {
	var (
		elements []uint32
		pads     []tritonlayout.Pad
	)
	for _, basis := range l.tritonBases(t) {
		elements = append(elements, uint32(basis[0]*t.Tensor().Cols+basis[1]))
	}
	for _, p := range l.pads {
		pads = append(pads, tritonlayout.Pad{Interval: p.interval / t.ElementBytes, Elements: p.bytes / t.ElementBytes})
	}
	return tritonlayout.NewShared(t.Tensor(), elements, pads)
}

func (l *layout) tritonPads(t *Tile) string {
	var pairs [][2]int
	for _, p := range l.pads {
		pairs = append(pairs, [2]int{p.interval / t.ElementBytes, p.bytes / t.ElementBytes})
	}
	return pythonList(pairs)
}

// tritonBases lists the row and column of the element at each position that is a power of two.
func (l *layout) tritonBases(t *Tile) (bases [][2]int) {
	undo, undoPresent := invert(l.terms), invert(t.Swizzle.terms())
	for position := uint32(t.ElementBytes); int(position) < t.bytes(); position *= 2 {
		p := t.advance(point{}, int64(position^flips(undo, position)))
		if l.isReordered() {
			p.row = l.interleave.inverse().apply(p.row)
		}
		offset := uint32(t.offset(p))
		p = t.advance(point{}, int64(offset^flips(undoPresent, offset)))
		row, col := inOrder(t, int(p.row), int(p.byteInRow)/t.ElementBytes)
		bases = append(bases, [2]int{row, col})
	}
	return bases
}

func pythonList(pairs [][2]int) string {
	var items []string
	for _, pair := range pairs {
		items = append(items, fmt.Sprintf("[%d, %d]", pair[0], pair[1]))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func (l *layout) hasTritonShape(t *Tile) bool {
	return isPowerOfTwo(t.Rows) && isPowerOfTwo(t.Cols) && l.pitch == t.rowBytes()
}

// isTritonSwizzle holds where one run of the row's bits, or none, flips one run of the column's.
func (l *layout) isTritonSwizzle(t *Tile) bool {
	if !l.hasTritonShape(t) || l.isReordered() || len(l.pads) > 0 || len(l.terms) > 1 {
		return false
	}
	return !slices.ContainsFunc(l.terms, func(only term) bool {
		chunk := lowestBit(int(only.mask))
		return !isPowerOfTwo(int(only.mask)+chunk) || !l.staysInRow() || chunk<<only.shift < l.pitch
	})
}

func (l *layout) isTritonPadding(t *Tile) bool {
	return l.hasTritonForm(t) && !l.isReordered() && len(l.pads) > 0
}
