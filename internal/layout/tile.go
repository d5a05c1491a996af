// Package layout finds where to put a tile's elements in the LDS so that its
// accesses do not conflict, and scores layouts that callers bring.
//
// A layout gives each element a byte address. It is legal when it is one-to-one,
// fits the budget, and leaves every instruction as it was: each work-item's
// bytes stay in order and aligned, and a second address stays as far from the
// first. Among legal layouts, fewer weighted conflict cycles are better, then
// fewer extra bytes, then a simpler formula.
package layout

import (
	"math/bits"

	"ldsperf/internal/diag"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

const dwordBytes = 4

// Tile is a matrix in the LDS.
type Tile struct {
	GPU             target.Target
	Rows, Cols      int
	ElementBytes    int // a power of two
	MaxExtraBytes   int // that a layout may add, if the LDS has the room
	DirectLoadBytes int // that each lane loads straight into the LDS, or 0
}

// Access is one instruction's use of a tile.
type Access struct {
	Opcode     *ldsmodel.Opcode
	Offsets    [2]int64 // as in ldsmodel.Access; they count bytes of the row-major tile
	Rows, Cols []int64  // of each work-item's first element; ldsmodel.Inactive in either disables it
	Weight     int
}

// Exert is told of work, in steps of a few nanoseconds, and ends it by failing.
type Exert func(effort int) error

// point is one byte of a tile.
type point struct{ row, byteInRow uint32 }

func (t *Tile) rowBytes() int { return t.Cols * t.ElementBytes }
func (t *Tile) bytes() int    { return t.Rows * t.rowBytes() }

// room is the most extra bytes that a layout may have.
func (t *Tile) room() int { return min(t.MaxExtraBytes, t.GPU.LDSBytes()-t.bytes()) }

// unit is the bytes that no layout divides: an element, or one lane's direct load.
func (t *Tile) unit() int { return max(t.ElementBytes, t.DirectLoadBytes) }

// directBlock is what one wave's direct load writes, or 0.
func (t *Tile) directBlock() int { return t.DirectLoadBytes * t.GPU.WaveSize }

// Check refuses a tile that the LDS cannot hold.
func (t *Tile) Check() error {
	if lds := t.GPU.LDSBytes(); t.Rows > lds || t.Cols > lds || t.bytes() > lds {
		return diag.At(diag.Invalidf("tile_too_large", "a tile of %d by %d elements of %d bytes is larger than the %d bytes of LDS on %s; use fewer rows or cols",
			t.Rows, t.Cols, t.ElementBytes, lds, t.GPU), "rows")
	}
	return nil
}

// CheckAccess refuses an access that no layout can serve. An error's pointer is relative to the access.
func (t *Tile) CheckAccess(a Access) error {
	for item := range a.active {
		if err := t.checkWorkItem(&a, item); err != nil {
			return err
		}
		if first := t.leader(&a, item); a.Opcode.AddTID && t.offset(t.start(&a, item))-t.offset(t.start(&a, first)) != dwordBytes*(item-first) {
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

// leader is the first active work-item in the wave of an active one.
func (t *Tile) leader(a *Access, item int) int {
	first := item &^ (t.GPU.WaveSize - 1)
	for !a.isActive(first) {
		first++
	}
	return first
}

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
