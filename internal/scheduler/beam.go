package scheduler

import (
	"cmp"
	"context"
	"slices"

	"ldsperf/internal/timeline"
)

// trail is the streams that had each turn, last first.
type trail struct {
	stream  int
	earlier *trail
}

func (p *Program) replay(last *trail) []*entry {
	var streams []int
	for t := last; t != nil; t = t.earlier {
		streams = append(streams, t.stream)
	}
	order := make([]*entry, 0, p.count)
	issue := func(e *entry) { order = append(order, e) }
	c := p.start(issue)
	for _, stream := range slices.Backward(streams) {
		_ = c.turn(stream, issue) // the beam has made these same turns
	}
	return order
}

// node is a partial schedule.
type node struct {
	cursor
	guards
	clock timeline.Clock
	progress
	trail *trail
}

func (n *node) copyFrom(other *node) {
	n.cursor.copyFrom(&other.cursor)
	n.guards.copyFrom(&other.guards)
	n.clock, n.progress, n.trail = other.clock, other.progress, other.trail
}

func (n *node) extend(parent *node, stream int, o *outlook) error {
	n.copyFrom(parent)
	return n.turn(stream, func(e *entry) {
		pad := n.paddingFor(n.Program, e)
		n.pass(n.Program, e, pad)
		step := e.stepAfter(pad.Final(), pad.waitLines, pad.nops)
		timing := n.clock.Take(&n.Terms, &step, e.index)
		o.account(n, e, timing.StartCycle)
	})
}

// move is a turn that a node could take. Most are dropped, so they are scored on a scratch node and made again if kept.
type move struct {
	parent, stream int
	score          int
	place          uint64 // a hash of the streams' positions
	rank           int    // among the moves that reach that place
}

// runBeam returns finished schedules, the fastest first. All orders have the same number of turns.
func (p *Program) runBeam(ctx context.Context, o *outlook) ([]*node, error) {
	var (
		beam    = []*node{{cursor: p.start(func(*entry) {}), progress: o.whole}}
		spare   []*node
		scratch node
		moves   []move
		ranks   = map[uint64]int{}
		width   = p.beamWidth()
		ration  = p.newRation()
	)
	for {
		moves, ration.credit = moves[:0], ration.credit+width*p.branching()
		for i, parent := range beam {
			if i%256 == 0 && ctx.Err() != nil {
				return nil, ctx.Err()
			}
			moves = parent.appendMoves(moves, i, &scratch, o, ration)
		}
		if len(moves) == 0 {
			break
		}
		moves = keepBest(moves, width, ranks)
		for len(spare) < len(moves) {
			spare = append(spare, &node{})
		}
		for i, m := range moves {
			_ = spare[i].extend(beam[m.parent], m.stream, o) // it has just been tried
			spare[i].trail = &trail{m.stream, spare[i].trail}
		}
		beam, spare = spare[:len(moves)], beam
	}
	beam = slices.DeleteFunc(beam, func(n *node) bool { return n.deadlock() != nil })
	slices.SortStableFunc(beam, func(a, b *node) int { return a.clock.Now() - b.clock.Now() })
	return beam, nil
}

// appendMoves tries the ready streams, starting from the one that had the last turn.
func (n *node) appendMoves(moves []move, index int, scratch *node, o *outlook, ration *ration) []move {
	from, tried := 0, 0
	if n.trail != nil {
		from = n.trail.stream
	}
	// A second round, which no ration limits, is for a node that has only long turns left.
	for i := 0; i < len(n.streams) && tried < maxBranching || i < 2*len(n.streams) && tried == 0; i++ {
		stream := (from + i) % len(n.streams)
		// Any member of a sync would make the same turn.
		if e := n.ready(stream); e == nil || e.stream != stream || i < len(n.streams) && !ration.affords(e) || scratch.extend(n, stream, o) != nil {
			continue
		}
		place := uint64(0)
		for _, position := range scratch.next {
			place = (place + uint64(position) + 1) * 0x9e3779b97f4a7c15
		}
		moves = append(moves, move{parent: index, stream: stream, score: o.score(scratch), place: place})
		tried++
	}
	return moves
}

// keepBest favours the best way to each place over further ways to one, since scores only estimate what is left.
func keepBest(moves []move, width int, ranks map[uint64]int) []move {
	if len(moves) <= width {
		return moves
	}
	byScore := func(a, b move) int { return cmp.Or(a.score-b.score, a.parent-b.parent, a.stream-b.stream) }
	slices.SortFunc(moves, byScore)
	clear(ranks)
	for i := range moves {
		moves[i].rank = ranks[moves[i].place]
		ranks[moves[i].place]++
	}
	slices.SortFunc(moves, func(a, b move) int { return cmp.Or(a.rank-b.rank, byScore(a, b)) })
	return moves[:width]
}
