package scheduler

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/work"
)

// Bounds of the search's effort, which counts from 1.
const (
	DefaultEffort = 4
	MaxEffort     = 10
)

// beamWidths are by effort. The last holds all 34,650 orders of three chains of four ops.
var beamWidths = [MaxEffort + 1]int{1: 2, 4, 8, 16, 48, 128, 512, 2048, 8192, 36_000}

// BeamWidth is how many partial schedules a search keeps at an effort, where the problem is small enough for that.
func BeamWidth(effort int) int { return beamWidths[effort] }

// Search returns the fastest schedule that a beam search finds. The baselines' schedules
// compete too, so the result is never slower than any of them, and a tie goes to the first.
func (m *Machine) Search(ctx context.Context, problem Problem, effort int, baselines ...Procedure) (*Schedule, error) {
	size := sizeOf(problem, beamWidths[effort])
	if err := size.reserve(ctx, size.beamBytes()); err != nil {
		return nil, err
	}
	if problem.Width() < 2 { // there is only one order
		return m.follow(ctx, problem, Sequential())
	}

	var fastest selection
	for _, procedure := range baselines {
		if err := fastest.consider(m.follow(ctx, problem, procedure)); err != nil {
			return nil, err
		}
	}
	paths, err := newBeam(m, problem, size, fastest.best).run(ctx)
	if err != nil {
		return nil, err
	}

	// The beam's clock is exact on straight-line code, so its best order is enough there. Branches may
	// change the waits and nops, or have an order refused, so an eighth more work goes on the runners-up.
	finalists := 1
	if slices.ContainsFunc(problem.Ops(), func(op *Op) bool { return op.Has(isa.Control) }) {
		finalists = max(size.trials()/8/size.ops, 1)
	}
	for _, path := range paths[:min(len(paths), finalists)] {
		if err := work.Spend(ctx, size.ops*unitsPerTrial); err != nil {
			return nil, err
		}
		if err := fastest.consider(m.Finish(ctx, path.replay(problem))); err != nil {
			return nil, err
		}
	}
	switch {
	case fastest.best != nil:
		return fastest.best, nil
	case fastest.refusal != nil:
		return nil, fastest.refusal
	}
	// There was no baseline, and every path of the beam deadlocked. A procedure will say how.
	return m.follow(ctx, problem, Sequential())
}

// BestOrder runs the same beam as Search, for a caller that pads and judges the order itself. It is nil if every order deadlocks.
func (m *Machine) BestOrder(ctx context.Context, problem Problem, effort int) ([]*Op, error) {
	size := sizeOf(problem, beamWidths[effort])
	if err := size.reserve(ctx, size.beamBytes()); err != nil {
		return nil, err
	}
	paths, err := newBeam(m, problem, size, nil).run(ctx)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	return paths[0].replay(problem), nil
}

// selection keeps the fastest of the schedules that it is shown. Ties go to the one with the fastest loops, and then to the first.
type selection struct {
	best    *Schedule
	refusal error // why the first refused order was refused
}

// consider takes the outcome of finishing an order. A deadlock, a BranchError or a HazardError refuses
// only that order, and another may succeed. Any other error is returned, to end the search.
func (s *selection) consider(schedule *Schedule, err error) error {
	_, badInput := errors.AsType[*diag.Error](err)
	_, badBranch := errors.AsType[*BranchError](err)
	_, badHazard := errors.AsType[*HazardError](err)
	switch {
	case badInput || badBranch || badHazard:
		s.refusal = cmp.Or(s.refusal, err)
	case err != nil:
		return err
	case s.best == nil || cmp.Or(schedule.TotalCycles-s.best.TotalCycles, schedule.loopCycles()-s.best.loopCycles()) < 0:
		s.best = schedule
	}
	return nil
}

func (s *Schedule) loopCycles() (sum int) {
	for _, loop := range s.Loops {
		sum += loop.CyclesPerIteration
	}
	return sum
}
