package scheduler

import (
	"context"
	"math"

	"ldsperf/internal/work"
)

// The scheduler's work is counted in trials. A trial is one turn, tried on one partial schedule.
const (
	// maxTrials narrows the beam on long inputs. It is a count and not a time, so that the result is repeatable.
	maxTrials = 4_000_000
	// maxBranching is how many of the ready turns a partial schedule tries.
	maxBranching = 12
	// fewTrials take about a millisecond, which is too little to announce.
	fewTrials = 4096
	// unitsPerTrial is what a trial costs the request's meter.
	unitsPerTrial = 64
)

// size is the extent of a search. A procedure has the size of a search that keeps one partial schedule.
type size struct {
	ops       int
	branching int // how many turns each partial schedule tries
	beamWidth int // how many partial schedules are kept
}

// sizeOf fits a beam of at most the given width to a problem.
func sizeOf(problem Problem, beamWidth int) size {
	s := size{ops: len(problem.Ops()), branching: min(max(problem.Width(), 1), maxBranching)}
	s.beamWidth = max(min(beamWidth, maxTrials/(max(s.ops, 1)*s.branching)), 1)
	return s
}

func (s size) trials() int { return s.ops * s.branching * s.beamWidth }

// beamBytes bounds the memory of two generations of partial schedules, and of the paths that led to them.
func (s size) beamBytes() int64 {
	const perNode, perTrial = 3 << 10, 8
	return int64(2*s.beamWidth*perNode + s.trials()*perTrial)
}

// reserve announces the work if it is long, as even a search of a few lines can be.
func (s size) reserve(ctx context.Context, bytes int64) error {
	if s.trials() <= fewTrials {
		return nil
	}
	return work.Reserve(ctx, bytes)
}

// newTrialMeter reports trials as they are made. It sets no limit, since the size of the search has done that.
func newTrialMeter(ctx context.Context) *work.Budget {
	return work.NewBudget(ctx, work.Limit{Steps: math.MaxInt, UnitsPerStep: unitsPerTrial})
}

// longTurnBudget limits how often the search tries turns that issue many ops.
// Trying such a turn again after every short one would take quadratic time.
type longTurnBudget struct {
	left    int // in ops
	perStep int // what each step of the beam adds
}

func newLongTurnBudget(s size) longTurnBudget {
	const enoughForShortCode = 1 << 16
	return longTurnBudget{left: s.trials() + enoughForShortCode, perStep: s.beamWidth * s.branching}
}

func (b *longTurnBudget) refill() { b.left += b.perStep }

// pay reports whether a turn may be tried, and charges for it if so. Short turns are free.
func (b *longTurnBudget) pay(turn Turn) bool {
	const short = 32
	if turn.Length <= short {
		return true
	}
	if turn.Length > b.left {
		return false
	}
	b.left -= turn.Length
	return true
}
