package scheduler

import (
	"cmp"
	"context"
	"slices"

	"ldsperf/internal/timeline"
)

// beam is a beam search. At each step it extends every partial schedule that it has kept by
// each ready turn, and keeps those with the best lower bounds. If it is wider than the
// number of orders it drops nothing, and the search is exhaustive.
type beam struct {
	machine   *Machine
	problem   Problem
	width     int
	bound     *lowerBound
	longTurns longTurnBudget

	// These are reused by every trial, so that a trial allocates nothing.
	scratch  node
	issued   []*Op
	frontier []int
	ranks    map[uint64]int
}

// node is a partial schedule.
type node struct {
	ready     ReadySet
	padder    Padder
	clock     timeline.Clock
	remaining remainingWork
	path      *path
}

// path is the choices that led to a node, as a list from the last to the first. Nodes share their common history.
type path struct {
	choice   int
	previous *path
}

// move is a turn that a node could take. Most moves are dropped, so each
// is scored on the scratch node, and made a second time only if it is kept.
type move struct {
	parent, choice int
	score          int
	state          uint64 // a hash of which ops have been issued
	rank           int    // how many better moves reach the same state
}

// newBeam prepares a search. The sample, which may be nil, is any schedule of the problem.
func newBeam(m *Machine, problem Problem, s size, sample *Schedule) *beam {
	return &beam{
		machine: m, problem: problem, width: s.beamWidth,
		bound: newLowerBound(problem, m.MemoryLatency, sample), longTurns: newLongTurnBudget(s), ranks: map[uint64]int{},
	}
}

// run returns the paths to complete schedules, the fastest first.
func (b *beam) run(ctx context.Context) ([]*path, error) {
	var (
		nodes = []*node{b.root()}
		spare []*node // the generation before, whose memory the next one takes
		moves []move
		meter = newTrialMeter(ctx)
	)
	for {
		moves = moves[:0]
		b.longTurns.refill()
		for i, parent := range nodes {
			before := len(moves)
			moves = b.appendMoves(moves, parent, i)
			if err := meter.Spend(len(moves) - before); err != nil {
				return nil, err
			}
		}
		if len(moves) == 0 {
			return completePaths(nodes), nil
		}
		moves = b.keepBest(moves)
		for len(spare) < len(moves) {
			spare = append(spare, &node{})
		}
		for i, m := range moves {
			parent, child := nodes[m.parent], spare[i]
			_ = b.extend(child, parent, m.choice) // the same turn has just succeeded on the scratch node
			child.path = &path{choice: m.choice, previous: parent.path}
		}
		nodes, spare = spare[:len(moves)], nodes
	}
}

func (b *beam) root() *node {
	ready, opening := b.problem.Start()
	root := &node{ready: ready, padder: b.machine.NewPadder(), remaining: b.bound.total}
	b.issue(root, opening)
	return root
}

// extend makes child the schedule that follows from a turn of parent's.
func (b *beam) extend(child, parent *node, choice int) (err error) {
	child.ready = parent.ready.CopyTo(child.ready)
	if b.issued, err = child.ready.Take(choice, b.issued[:0]); err != nil {
		return err
	}
	child.padder.copyFrom(&parent.padder)
	child.clock = parent.clock
	child.remaining = parent.remaining
	b.issue(child, b.issued)
	return nil
}

// issue pads and times ops at the end of a node.
func (b *beam) issue(n *node, ops []*Op) {
	var padding Padding
	for _, op := range ops {
		n.padder.findPadding(op, &padding)
		n.padder.Issue(op, &padding)
		step := op.paddedStep(padding.final, padding.WaitLines, padding.Fix.Slots())
		timing := n.clock.Take(&b.machine.Terms, &step, op.ID)
		b.bound.account(&n.remaining, &n.clock, op, timing.StartCycle)
	}
}

// appendMoves tries a node's ready turns, starting from its last choice. Index is the node's place in the beam.
func (b *beam) appendMoves(moves []move, parent *node, index int) []move {
	from, first := 0, len(moves)
	if parent.path != nil {
		from = parent.path.choice
	}
	for turn := range readyTurns(parent.ready, from) {
		if !turn.Duplicate && b.longTurns.pay(turn) {
			moves = b.appendMove(moves, parent, index, turn.Choice)
		}
		if len(moves)-first == maxBranching {
			break
		}
	}
	if len(moves) > first {
		return moves
	}
	// Only turns beyond the budget are left, if any. The node must still go on, so it takes the first that succeeds.
	for turn := range readyTurns(parent.ready, from) {
		if !turn.Duplicate {
			moves = b.appendMove(moves, parent, index, turn.Choice)
		}
		if len(moves) > first {
			break
		}
	}
	return moves
}

// appendMove scores a turn, and appends it unless it cannot be completed.
func (b *beam) appendMove(moves []move, parent *node, index, choice int) []move {
	n := &b.scratch
	if b.extend(n, parent, choice) != nil {
		return moves
	}
	b.frontier = n.ready.AppendFrontier(b.frontier[:0])
	var state uint64
	for _, id := range b.frontier {
		state = (state + uint64(id) + 1) * 0x9e3779b97f4a7c15
	}
	return append(moves, move{parent: index, choice: choice, score: b.bound.score(&n.remaining, &n.clock, b.frontier), state: state})
}

// keepBest narrows the moves to the beam's width. Scores only estimate the time left, so it keeps
// the beam varied: the best move to every state comes before the second best to any.
func (b *beam) keepBest(moves []move) []move {
	if len(moves) <= b.width {
		return moves
	}
	byScore := func(x, y move) int { return cmp.Or(x.score-y.score, x.parent-y.parent, x.choice-y.choice) }
	slices.SortFunc(moves, byScore)
	clear(b.ranks)
	for i := range moves {
		moves[i].rank = b.ranks[moves[i].state]
		b.ranks[moves[i].state]++
	}
	slices.SortFunc(moves, func(x, y move) int { return cmp.Or(x.rank-y.rank, byScore(x, y)) })
	return moves[:b.width]
}

// completePaths takes nodes that have no ready turn, and returns the paths of those that issued every op, the fastest first.
func completePaths(nodes []*node) []*path {
	nodes = slices.DeleteFunc(nodes, func(n *node) bool { return n.ready.Deadlock() != nil })
	slices.SortStableFunc(nodes, func(x, y *node) int { return x.clock.Now() - y.clock.Now() })
	paths := make([]*path, len(nodes))
	for i, n := range nodes {
		paths[i] = n.path
	}
	return paths
}

// replay returns the order that the path's choices give.
func (p *path) replay(problem Problem) []*Op {
	var choices []int
	for ; p != nil; p = p.previous {
		choices = append(choices, p.choice)
	}
	ready, opening := problem.Start()
	order := append(make([]*Op, 0, len(problem.Ops())), opening...)
	for _, choice := range slices.Backward(choices) {
		order, _ = ready.Take(choice, order) // the beam has made these same turns
	}
	return order
}
