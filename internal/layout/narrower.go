package layout

import (
	"context"
	"slices"

	"ldsperf/internal/ldsmodel"
)

// A layout must move the bytes of the widest access as one, which can leave the narrower accesses
// too few banks to spread over. Splitting the wide ones takes more instructions, but may take fewer cycles.

// Narrower is a layout that beats all the others, once the widest accesses are split.
type Narrower struct {
	Bytes int // of each piece
	// Accesses replace the caller's, and Origins has the index of the access that each comes from.
	Accesses []Access
	Origins  []int
	Layout   Described
}

// Split lists the caller's accesses that are split.
func (n *Narrower) Split() (indexes []int) {
	for i := range n.laterPieces {
		indexes = append(indexes, n.Origins[i])
	}
	return slices.Compact(indexes)
}

// Opcodes names the opcodes of the pieces.
func (n *Narrower) Opcodes() (names []string) {
	for i := range n.laterPieces {
		names = append(names, n.Accesses[i].Opcode.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// laterPieces yields the index of each piece that is not the first of its access.
func (n *Narrower) laterPieces(yield func(int) bool) {
	for i := 1; i < len(n.Origins); i++ {
		if n.Origins[i] == n.Origins[i-1] && !yield(i) {
			return
		}
	}
}

// adviseNarrower adds to a report if splitting leaves both fewer conflicts and fewer cycles than its best layout has.
func (w *workload) adviseNarrower(ctx context.Context, options Options, report *Report) error {
	const widestPiece = 8
	best := options.expected(&report.Layouts[0])
	options.Top = 1
	for bytes := widestPiece; bytes >= max(dwordBytes, w.unit()) && best.ConflictCycles > 0; bytes /= 2 {
		n := w.narrowed(bytes)
		if len(n.Accesses) == len(w.accesses) {
			continue
		}
		narrow, err := newWorkload(ctx, w.Tile, n.Accesses)
		if err != nil {
			return err
		}
		s := newSearch(ctx, narrow, options)
		if err := s.run(briefly(stages)); err != nil {
			return err
		}
		if report.Effort += s.meter.Spent(); s.ranked == nil {
			continue
		}
		if n.Layout, err = narrow.describe(ctx, &s.ranked[0].layout, false); err != nil {
			return err
		}
		if found := options.expected(&n.Layout); found.ConflictCycles < best.ConflictCycles && found.Cycles < best.Cycles {
			n.Layout.WarnOfCompilers()
			report.Narrower, best = n, found
		}
	}
	return nil
}

func (o Options) expected(d *Described) Figures {
	if o.ExpectsMerging {
		return Figures{ConflictCycles: d.MergedConflictCycles, Cycles: d.mergedCycles}
	}
	return d.Figures
}

// narrowed splits each vector that is wider than so many bytes.
func (w *workload) narrowed(bytes int) *Narrower {
	n := &Narrower{Bytes: bytes}
	for i, a := range w.accesses {
		op, found := ldsmodel.PlainOpcode(w.GPU.ID, a.Opcode.Kind, bytes)
		width := a.vectorBytes()
		if !found || width <= bytes || width%bytes != 0 {
			n.Accesses, n.Origins = append(n.Accesses, a), append(n.Origins, i)
			continue
		}
		for skip := 0; skip < width; skip += bytes {
			piece := Access{Opcode: op, Rows: slices.Clone(a.Rows), Cols: slices.Clone(a.Cols), Weight: a.Weight, Region: a.Region}
			for item := range a.active {
				p := w.advance(w.start(&a, item), a.Offsets[0]+int64(skip))
				piece.Rows[item], piece.Cols[item] = int64(p.row), int64(int(p.byteInRow)/w.ElementBytes)
			}
			n.Accesses, n.Origins = append(n.Accesses, piece), append(n.Origins, i)
		}
	}
	return n
}

// vectorBytes is the run of bytes that each work-item reads or writes, if plain instructions could do that in pieces, and otherwise 0.
func (a *Access) vectorBytes() int {
	switch op := a.Opcode; {
	case a.IsConsecutive:
	case op.IsPlain():
		return op.Bytes
	case op.Kind != ldsmodel.Atomic && op.Addresses() == 2 && a.Offsets[1]-a.Offsets[0] == int64(op.Bytes):
		return 2 * op.Bytes
	}
	return 0
}
