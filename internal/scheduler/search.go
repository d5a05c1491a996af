package scheduler

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
)

// The search is a beam: it extends each partial schedule that it has kept by every turn that
// is allowed, and keeps those with the best outlook. Where the beam is wider than the number
// of orders, nothing is ever dropped, and that is exhaustive search.

// Bounds of Options.Effort.
const (
	DefaultEffort = 4
	MaxEffort     = 10
)

// MaxSearchSize bounds entries times streams: the search includes two procedures that price every stream at every turn.
const MaxSearchSize = 64 * ir.MaxInstructions

// beamWidths are by effort. The last holds all 34,650 orders of three streams of four entries.
var beamWidths = [MaxEffort + 1]int{1: 2, 4, 8, 16, 48, 128, 512, 2048, 8192, 36_000}

const (
	// maxTrials narrows the beam on long inputs. It is a count and not a time, so that the result is repeatable.
	maxTrials = 4_000_000
	// maxBranching is how many streams a partial schedule tries.
	maxBranching = 12
)

func (p *Program) branching() int { return min(max(len(p.streams), 1), maxBranching) }

func (p *Program) beamWidth() int {
	return max(min(beamWidths[p.Effort], maxTrials/(max(p.count, 1)*p.branching())), 1)
}

// Trials is about how many times scheduling will try an entry out.
func (p *Program) Trials() int {
	if p.Procedure == Search {
		return p.count * p.branching() * p.beamWidth()
	}
	return p.count * p.branching()
}

// SearchBytes bounds the memory that the beam adds to the entries'.
func (p *Program) SearchBytes() int64 {
	const perNode, perTrial = 3 << 10, 8
	if p.Procedure != Search {
		return 0
	}
	return int64(2*p.beamWidth()*perNode + p.Trials()*perTrial)
}

// search returns the best of the beam's schedules and of rocRoller's procedures', so it is never worse than they.
func (p *Program) search(ctx context.Context) (*finished, error) {
	var contest contest
	contest.enter(p.scheduleBy(ctx, Sequential, NoCost))
	if len(p.streams) < 2 {
		return contest.winner()
	}
	contest.enter(p.scheduleBy(ctx, RoundRobin, NoCost))
	cost := p.Cost
	if cost == NoCost {
		cost = LinearWeighted
	}
	contest.enter(p.scheduleBy(ctx, Priority, cost))
	contest.enter(p.scheduleBy(ctx, Cooperative, cost))

	beam, err := p.runBeam(ctx, p.newOutlook(contest.best))
	if err != nil {
		return nil, err
	}
	// The beam's clock is exact on straight-line code. Branches may change waits and nops, or be refused.
	finalists := 1
	if slices.ContainsFunc(p.reference, func(e *entry) bool { return e.Has(asm.Control) }) {
		finalists = max(p.Trials()/8/p.count, 1)
	}
	for _, node := range beam[:min(len(beam), finalists)] {
		contest.enter(p.finish(ctx, p.replay(node.trail)))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return contest.winner()
}

// contest keeps the fastest schedule; of equals, the one with the fastest loops, and then the first.
// An order may be refused, by a deadlock or by rocRoller's rule for branches, while another is not.
type contest struct {
	best           *finished
	refusal, fault error
}

func (c *contest) enter(code *finished, err error) {
	if _, refused := errors.AsType[*diag.Error](err); refused {
		c.refusal = cmp.Or(c.refusal, err)
	} else if err != nil {
		c.fault = err
	} else if c.best == nil || cmp.Or(code.TotalCycles-c.best.TotalCycles, code.loopCycles()-c.best.loopCycles()) < 0 {
		c.best = code
	}
}

func (c *contest) winner() (*finished, error) {
	if c.fault != nil || c.best == nil {
		return nil, cmp.Or(c.fault, c.refusal)
	}
	return c.best, nil
}

func (f *finished) loopCycles() (sum int) {
	for _, loop := range f.Loops {
		sum += loop.CyclesPerIteration
	}
	return sum
}
