// Package layout finds where to put a tile's elements in the LDS so that its
// accesses do not conflict, and scores layouts that callers bring.
//
// A layout gives each element a byte address. It is legal when it is one-to-one,
// fits the budget, and leaves every instruction as it was: each work-item's
// bytes stay in order and aligned, and a second address stays as far from the
// first. Among legal layouts, fewer weighted conflict cycles are better, then fewer
// once a compiler has merged accesses, then fewer extra bytes, then a simpler formula.
package layout

import (
	"math/bits"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/tritonlayout"
)

const dwordBytes = 4

// MaxWeight keeps the weighted sums well inside 64 bits.
const MaxWeight = 1_000_000_000

// Tile is a matrix in the LDS.
type Tile struct {
	GPU             target.Target
	Rows, Cols      int
	ElementBytes    int // 1, 2, 4, 8 or 16
	MaxExtraBytes   int // the most that a layout may add, if the LDS has the room
	DirectLoadBytes int // what each lane loads straight into the LDS: 4 or 16, or 0 if the tile is not filled that way

	// These describe a tile that was found in compiled code, and change only how its layouts are spelled.
	Stages  int     // how many copies follow one another, as in double buffering; 0 means 1
	Swizzle Swizzle // that its offsets have already. A layout is applied after it, and a Triton form replaces both.
	// GatheredBytes is the size of the vectors that a compiler may have made of single elements, or 0.
	GatheredBytes int

	isTransposed bool // its rows are the caller's columns
}

// Access is one instruction's use of a tile.
type Access struct {
	Opcode     *ldsmodel.Opcode
	Offsets    [2]int64 // as in ldsmodel.Access; they count bytes of the row-major tile
	Rows, Cols []int64  // of each work-item's first element; ldsmodel.Inactive in either disables it
	Weight     int      // how much its cycles count, such as how often it runs

	Region        int  // a compiler merges only accesses of one region
	IsConsecutive bool // a wave's addresses all follow from one, so its work-items must stay as far apart as they are

	registers *tritonlayout.Registers // if it is a copy, which has no active work-items of its own
}

// point is one byte of a tile.
type point struct{ row, byteInRow uint32 }

func (t *Tile) rowBytes() int { return t.Cols * t.ElementBytes }
func (t *Tile) bytes() int    { return t.Rows * t.rowBytes() }

// maxExtraBytes is the most extra bytes that a layout may have.
func (t *Tile) maxExtraBytes() int { return min(t.MaxExtraBytes, t.GPU.LDSBytes()-t.bytes()) }

// inOrder turns something of the caller's row and column into the same of the tile's, or back.
func inOrder[T any](t *Tile, row, col T) (T, T) {
	if t.isTransposed {
		return col, row
	}
	return row, col
}

// unit is the size of the pieces that no layout divides: an element, or one lane's direct load.
func (t *Tile) unit() int { return max(t.ElementBytes, t.DirectLoadBytes) }

// directLoadBlock is how many consecutive bytes one wave's direct load writes, or 0 if there is none.
func (t *Tile) directLoadBlock() int { return t.DirectLoadBytes * t.GPU.WaveSize }

// Check refuses sizes that the search does not support, and a tile that the LDS cannot hold.
func (t *Tile) Check() error {
	if !slices.Contains([]int{1, 2, 4, 8, 16}, t.ElementBytes) {
		return diag.At(diag.Invalidf("out_of_range", "%s must be 1, 2, 4, 8 or 16; describe packed 4-bit and 6-bit types as bytes", diag.ElementBytes), "element_bytes")
	}
	if !slices.Contains([]int{0, 4, 16}, t.DirectLoadBytes) {
		return diag.At(diag.Invalidf("out_of_range", "%s must be 4 or 16", diag.DirectLoadBytes), "direct_load_bytes")
	}
	if lds := t.GPU.LDSBytes(); t.Rows > lds || t.Cols > lds || t.bytes() > lds {
		return diag.At(diag.Invalidf("tile_too_large", "a tile of %d by %d elements of %d bytes is larger than the %d bytes of LDS on %s; use fewer rows or cols",
			t.Rows, t.Cols, t.ElementBytes, lds, t.GPU), "rows")
	}
	return nil
}

// CheckWeight refuses a weight that an access cannot have. An error's pointer is relative to the access.
func CheckWeight(weight int) error {
	if weight < 0 || weight > MaxWeight {
		return diag.At(diag.Invalidf("out_of_range", "weight must be at least 0 and at most %d", MaxWeight), "weight")
	}
	return nil
}

// CheckAccess refuses an access that no layout can serve. An error's pointer is relative to the access.
func (t *Tile) CheckAccess(a Access) error {
	for item := range a.active {
		if err := t.checkWorkItem(&a, item); err != nil {
			return err
		}
		if !a.Opcode.FromM0 {
			continue
		}
		first := t.firstActiveInWave(&a, item)
		if distance := t.offset(t.start(&a, item)) - t.offset(t.start(&a, first)); distance != dwordBytes*(item-first) {
			return diag.At(diag.Invalidf("not_consecutive", "%s gives consecutive lanes consecutive dwords, but work-item %d is not %d bytes after work-item %d",
				a.Opcode.Name, item, dwordBytes*(item-first), first), "col")
		}
	}
	return nil
}

func (t *Tile) checkWorkItem(a *Access, item int) error {
	row, col, op := a.Rows[item], a.Cols[item], a.Opcode
	if row >= int64(t.Rows) {
		return diag.At(diag.Invalidf("outside_tile", "work-item %d is at row %d, outside the tile's rows 0 to %d", item, row, t.Rows-1), "row")
	}
	if col >= int64(t.Cols) {
		return diag.At(diag.Invalidf("outside_tile", "work-item %d is at col %d, outside the tile's cols 0 to %d", item, col, t.Cols-1), "col")
	}
	start := t.start(a, item)
	for _, offset := range a.Offsets[:op.Addresses()] {
		piece := t.advance(start, offset)
		if int(piece.byteInRow)+op.Bytes > t.rowBytes() {
			return diag.At(diag.Invalidf("runs_off_row", "work-item %d runs off its row: %s touches %d bytes from col %d, and the last col is %d",
				item, op.Name, op.Bytes, int(piece.byteInRow)/t.ElementBytes, t.Cols-1), "col")
		}
		if int(piece.row) >= t.Rows {
			return diag.At(diag.Invalidf("outside_tile", "an offset of %d bytes takes work-item %d to row %d, outside the tile's rows 0 to %d", offset, item, piece.row, t.Rows-1), "row")
		}
	}
	// Padding can align the start of each row, but nothing within it.
	if int(start.byteInRow)%op.Alignment() != 0 && t.offset(start)%op.Alignment() != 0 {
		return diag.At(diag.Invalidf("misaligned", "work-item %d cannot be aligned: col %d is %d bytes into its row, and %s needs a multiple of %d",
			item, col, start.byteInRow, op.Name, op.Alignment()), "col")
	}
	return nil
}

func (a *Access) isActive(item int) bool {
	return item < len(a.Rows) && a.Rows[item] != ldsmodel.Inactive && a.Cols[item] != ldsmodel.Inactive
}

func (a *Access) active(yield func(item int) bool) {
	for item := range a.Rows {
		if a.isActive(item) && !yield(item) {
			return
		}
	}
}

// firstActiveInWave returns the first active work-item of the wave that an active work-item is in.
func (t *Tile) firstActiveInWave(a *Access, item int) int {
	first := item &^ (t.GPU.WaveSize - 1)
	for !a.isActive(first) {
		first++
	}
	return first
}

// start is the first byte that a work-item touches, before any offset.
func (t *Tile) start(a *Access, item int) point {
	return point{uint32(a.Rows[item]), uint32(int(a.Cols[item]) * t.ElementBytes)}
}

// advance applies an instruction's offset: whole rows down, and the rest along the row.
func (t *Tile) advance(p point, offset int64) point {
	return point{p.row + uint32(offset)/uint32(t.rowBytes()), p.byteInRow + uint32(offset)%uint32(t.rowBytes())}
}

// offset is a point's row-major address.
func (t *Tile) offset(p point) int { return int(p.row)*t.rowBytes() + int(p.byteInRow) }

func isPowerOfTwo(n int) bool { return n&(n-1) == 0 }

// log2 rounds up.
func log2(n int) int { return bits.Len(uint(n - 1)) }

// lowestBit is the largest power of two that divides n.
func lowestBit(n int) int { return n & -n }
