package race

import (
	"cmp"
	"math/bits"

	"ldsperf/internal/lanes"
	"ldsperf/internal/work"
)

// writeTable says which accesses of an epoch write each byte. It has a list for each cell of the LDS.
type writeTable struct {
	heads   []int32 // by cell: an index in entries, or 0
	entries []entry
	// regions has a flag for each piece of the LDS that is written, which lets most reads skip the table.
	regions []bool
	size    int // of the LDS
	steps   int
	pieces  []piece // reused for each access
}

const (
	cellBytes   = 16
	regionBytes = 256
	// longestList bounds how many writes of one cell are compared with an access.
	longestList = 256
)

// piece is the part of an access that lies in one cell.
type piece struct {
	cell  int32
	bytes uint16 // a bit for each
}

type entry struct {
	piece
	write *access
	next  int32
}

func (t *writeTable) reset(size int) {
	if t.heads == nil {
		t.heads, t.regions, t.size = make([]int32, size/cellBytes), make([]bool, size/regionBytes), size
	}
	for _, e := range t.entries {
		t.heads[e.cell] = 0
	}
	clear(t.regions)
	t.entries = append(t.entries[:0], entry{})
}

// charge pays for the steps since it was last called, and for one more access.
func (t *writeTable) charge(budget *work.Budget) error {
	const stepsPerUnit = 2
	units := 1 + t.steps/stepsPerUnit
	t.steps = 0
	return budget.Spend(units)
}

// piecesOf cuts up the part of an access that lies in the LDS. The result lasts until the next call.
func (t *writeTable) piecesOf(a *access) []piece {
	pieces := t.pieces[:0]
	for first, end := range a.Spans() {
		end = min(end, t.size)
		for at := first &^ (cellBytes - 1); at < end; at += cellBytes {
			p := piece{cell: int32(at / cellBytes), bytes: uint16(0xffff) << max(first-at, 0) & (0xffff >> max(at+cellBytes-end, 0))}
			if last := len(pieces) - 1; last >= 0 && pieces[last].cell == p.cell {
				pieces[last].bytes |= p.bytes
			} else {
				pieces = append(pieces, p)
			}
		}
	}
	t.pieces = pieces
	t.steps += len(pieces)
	return pieces
}

// standsFor reports whether an earlier write meets everything that a later one to the same bytes does.
func (a *access) standsFor(later *access) bool {
	return a.wave == later.wave && a.Site.Kind == later.Site.Kind && a.doubt == later.doubt && a.unseen == later.unseen &&
		a.passed == later.passed && a.arrived == later.arrivedAtEnd && !a.bypasses && !later.bypasses
}

func (t *writeTable) add(a *access) {
	for _, p := range t.piecesOf(a) {
		head := &t.entries[t.heads[p.cell]]
		switch {
		case head.write == a:
			head.bytes |= p.bytes
		case head.write == nil || p.bytes&^head.bytes != 0 || !head.write.standsFor(a):
			t.entries = append(t.entries, entry{piece: p, write: a, next: t.heads[p.cell]})
			t.heads[p.cell], t.regions[p.cell*cellBytes/regionBytes] = int32(len(t.entries)-1), true
		}
	}
}

// mayHold reports whether anything is written near an access.
func (t *writeTable) mayHold(a *access) bool {
	first, end := a.Extent()
	for region := first / regionBytes; region*regionBytes < min(end, t.size); region++ {
		if t.regions[region] {
			return true
		}
	}
	return false
}

// eachMeeting visits the writes that share a byte with an access. isOwn says that the access reads what its own wave has just written.
func (t *writeTable) eachMeeting(a *access, visit func(write *access, byteAddress int, isOwn bool)) {
	var last *access
	var lastIsOwn bool
	for _, p := range t.piecesOf(a) {
		own, isOwnKnown := uint16(0), false
		for i, n := t.heads[p.cell], 0; i != 0 && n < longestList; i, n = t.entries[i].next, n+1 {
			t.steps++
			write, shared := t.entries[i].write, t.entries[i].bytes&p.bytes
			if shared == 0 || write == a || write == last && !lastIsOwn {
				continue
			}
			if write.wave == a.wave && !a.overtakes(write) && !write.overtakes(a) {
				continue
			}
			if !isOwnKnown {
				own, isOwnKnown = t.ownBytes(a, p.cell), true
			}
			foreign := shared &^ own
			last, lastIsOwn = write, foreign == 0
			visit(write, int(p.cell)*cellBytes+bits.TrailingZeros16(cmp.Or(foreign, shared)), lastIsOwn)
		}
	}
}

// ownBytes are those of a cell that a read's own wave has written since its last barrier.
func (t *writeTable) ownBytes(a *access, cell int32) (own uint16) {
	for i, n := t.heads[cell], 0; i != 0 && n < longestList && a.Site.Kind == lanes.Read; i, n = t.entries[i].next, n+1 {
		t.steps++
		if w := t.entries[i].write; w.wave == a.wave && w.Site.Kind == lanes.Write && w.position < a.position && w.arrived >= a.passed {
			own |= t.entries[i].bytes
		}
	}
	return own
}
