package buffers

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/formula"
	"ldsperf/internal/layout"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/work"
)

// Proposal is a layout for a buffer. Its figures are those of the whole buffer, over all executions.
type Proposal struct {
	layout.Described
	Cost Cost
	// Parted is two instructions that access neighbouring bytes, which the layout puts apart. It is nil if there are none.
	Parted []int
}

// Advice is what a search found for a buffer.
type Advice struct {
	Proposals []Proposal // best first; each beats the buffer as it is
	Narrower  *Narrower
	Warnings  []diag.Warning
	Effort    int // that the search took
}

// Narrower is a layout that beats all the proposals, once some instructions are split.
type Narrower struct {
	Proposal
	Bytes        int
	Opcodes      []string
	Instructions []int
}

// Room is how many bytes a buffer may grow by: in all, and without lowering the occupancy.
type Room struct{ Most, Free int }

const mostProposals = 5

// CanSearch is false if no tile describes the buffer's accesses.
func (b *Buffer) CanSearch() bool { return b.accesses != nil }

// Advise searches for layouts. If all the best ones lower the occupancy, the last is replaced with one that does not.
func (b *Buffer) Advise(ctx context.Context, room Room) (Advice, error) {
	advice, err := b.search(ctx, room.Most)
	if err != nil || advice.Proposals == nil || slices.ContainsFunc(advice.Proposals, func(p Proposal) bool { return p.ExtraBytes <= room.Free }) {
		return advice, err
	}
	thrifty, err := b.search(ctx, room.Free)
	if advice.Effort += thrifty.Effort; thrifty.Proposals != nil {
		advice.Proposals = append(advice.Proposals[:min(len(advice.Proposals), mostProposals-1)], thrifty.Proposals[0])
	}
	return advice, err
}

func (b *Buffer) search(ctx context.Context, extraBytes int) (advice Advice, err error) {
	tile := b.Tile
	tile.MaxExtraBytes = max(extraBytes-b.overhang(), 0) / tile.Stages
	report, err := layout.Optimize(ctx, &tile, b.accesses, layout.Options{Padding: true, Swizzle: true, Top: mostProposals, ExpectsMerging: true})
	if fault, ok := errors.AsType[*diag.Error](err); ok && fault.Code == layout.CannotAlign {
		return advice, nil
	} else if err != nil {
		return advice, err
	}
	advice.Warnings, advice.Effort = report.Warnings, report.Effort

	best := b.Cost
	for _, described := range report.Layouts {
		p, err := b.propose(ctx, described, b.asItIs().pieces)
		if err != nil {
			return advice, err
		}
		if p != nil && p.ExtraBytes <= extraBytes && p.Cost.beats(&b.Cost) {
			advice.Proposals = append(advice.Proposals, *p)
		}
	}
	slices.SortStableFunc(advice.Proposals, func(a, b Proposal) int { return cmp.Compare(a.Cost.MergedConflicts, b.Cost.MergedConflicts) })
	if advice.Proposals != nil {
		best = advice.Proposals[0].Cost
	}

	if n := report.Narrower; n != nil {
		p, err := b.propose(ctx, n.Layout, b.narrowed(n))
		if err != nil || p == nil || p.ExtraBytes > extraBytes || !p.Cost.beats(&best) || p.Cost.Cycles >= best.Cycles {
			return advice, err
		}
		advice.Narrower = &Narrower{Proposal: *p, Bytes: n.Bytes, Opcodes: n.Opcodes()}
		for _, i := range n.Split() {
			advice.Narrower.Instructions = append(advice.Narrower.Instructions, b.parts[i].index)
		}
		advice.Narrower.Instructions = slices.Compact(advice.Narrower.Instructions)
	}
	return advice, nil
}

func (c *Cost) beats(other *Cost) bool {
	return c.Conflicts+c.Misaligned < other.Conflicts+other.Misaligned
}

// overhang is the bytes of the tile's last row that lie after the buffer. A layout may move data there.
func (b *Buffer) overhang() int { return b.tileBytes()*b.Tile.Stages - b.Bytes }

// propose evaluates a layout's remap as a user would paste it, and prices that. It returns nil if the remap is not legal,
// which the search does not rule out where it sees only one of several stages.
func (b *Buffer) propose(ctx context.Context, d layout.Described, pieces []piece) (*Proposal, error) {
	remap, err := formula.Parse(d.Remap, "offset")
	if err != nil {
		return nil, nil //nolint:nilerr // It is too long to be offered.
	}
	const unitsPerAddress = 32
	if err := work.Spend(ctx, remap.Operations()*b.Bytes+unitsPerAddress*len(pieces)*len(b.parts[0].addresses)); err != nil {
		return nil, err
	}
	old, at := make([]int64, b.Bytes), placement{offsets: make([]int64, b.Bytes), pieces: pieces, mayMerge: d.MayMerge}
	for i := range old {
		old[i] = int64(i)
	}
	if err := remap.Eval(at.offsets, [][]int64{old}, func(int) string { return "an offset" }); err != nil {
		return nil, err
	}
	d.ExtraBytes *= b.Tile.Stages
	if b.overhang() > 0 {
		d.ExtraBytes = max(d.ExtraBytes, int(slices.Max(at.offsets))+1-b.Bytes)
	}
	if !b.isLegal(&at, b.Bytes+d.ExtraBytes) {
		return nil, nil
	}

	p := &Proposal{Described: d, Cost: b.price(at), Parted: b.parted(&at)}
	p.ConflictCycles, p.Cycles, p.MergedConflictCycles = Whole(p.Cost.Conflicts), Whole(p.Cost.Cycles), Whole(p.Cost.MergedConflicts)
	p.Accesses, p.MayMerge, p.Warnings = nil, nil, nil
	for _, c := range p.Cost.ByInstruction {
		p.Accesses = append(p.Accesses, ldsmodel.Analysis{Cost: c.First})
	}
	p.WarnOfCompilers()
	return p, nil
}

// Whole rounds a weighted sum. Deep nests of long loops stop at the largest integer that every reader of JSON holds exactly.
func Whole(cycles float64) int { return int(min(math.Round(cycles), 1<<53-1)) }

// isLegal reports whether a placement is one-to-one within so many bytes, and keeps each piece whole and aligned.
func (b *Buffer) isLegal(at *placement, bytes int) bool {
	isTaken := make([]bool, bytes)
	for _, offset := range at.offsets {
		if offset >= int64(bytes) || isTaken[offset] {
			return false
		}
		isTaken[offset] = true
	}
	for _, piece := range at.pieces {
		length := piece.opcode.Bytes
		if piece.opcode == piece.part.opcode {
			length = piece.part.bytes
		}
		for _, address := range piece.part.active {
			first := b.address(at, address+piece.skip)
			if first%int64(piece.opcode.Alignment()) != 0 || b.address(at, address+piece.skip+length-1) != first+int64(length-1) {
				return false
			}
		}
	}
	return true
}

// parted looks for what may be one vector in the source, though the compiler made two instructions of it, and which a placement divides.
func (b *Buffer) parted(at *placement) []int {
	type key struct {
		moment
		pattern uint64
		address int
	}
	keyOf := func(p part, distance int) key {
		_, address := p.first()
		return key{p.moment, patternOf(p.use, p.execution, address, 0), address + distance}
	}
	starts := map[key]int{}
	for _, p := range b.parts {
		starts[keyOf(p, 0)] = p.index
	}
	for _, p := range b.parts {
		next, found := starts[keyOf(p, p.bytes)]
		if !found || p.isCopy {
			continue
		}
		for _, address := range p.active {
			if b.address(at, address+p.bytes) != b.address(at, address)+int64(p.bytes) {
				return []int{p.index, next}
			}
		}
	}
	return nil
}
