package scheduler

import (
	"context"
	"math/rand/v2"
)

// Procedure chooses the next turn, or reports that none is ready. It is told the last choice,
// which is -1 at first, and the ops that have been issued since it was last asked.
// A procedure may keep state, so each serves for one schedule.
type Procedure func(ready ReadySet, last int, issued []*Op) (choice int, found bool)

// Follow returns the schedule that a procedure's choices lead to.
func (m *Machine) Follow(ctx context.Context, problem Problem, procedure Procedure) (*Schedule, error) {
	if err := sizeOf(problem, 1).reserve(ctx, 0); err != nil {
		return nil, err
	}
	return m.follow(ctx, problem, procedure)
}

func (m *Machine) follow(ctx context.Context, problem Problem, procedure Procedure) (*Schedule, error) {
	ready, opening := problem.Start()
	order := append(make([]*Op, 0, len(problem.Ops())), opening...)
	meter := newTrialMeter(ctx)
	for last, seen := -1, 0; ; {
		choice, found := procedure(ready, last, order[seen:])
		if !found {
			break
		}
		last, seen = choice, len(order)
		var err error
		if order, err = ready.Take(choice, order); err != nil {
			return nil, err
		}
		if err := meter.Spend(1); err != nil {
			return nil, err
		}
	}
	if err := ready.Deadlock(); err != nil {
		return nil, err
	}
	return m.Finish(ctx, order)
}

// Sequential repeats its last choice for as long as that is ready.
func Sequential() Procedure {
	return func(ready ReadySet, last int, _ []*Op) (int, bool) { return firstReady(ready, max(last, 0)) }
}

// RoundRobin takes the next ready choice after its last.
func RoundRobin() Procedure {
	return func(ready ReadySet, last int, _ []*Op) (int, bool) { return firstReady(ready, last+1) }
}

func firstReady(ready ReadySet, from int) (choice int, found bool) {
	for turn := range readyTurns(ready, from) {
		return turn.Choice, true
	}
	return 0, false
}

// Random takes any ready choice. The same seed gives the same schedule.
func Random(seed uint64) Procedure {
	random := rand.New(rand.NewPCG(seed, 0))
	var choices []int
	return func(ready ReadySet, _ int, _ []*Op) (int, bool) {
		choices = choices[:0]
		for turn := range readyTurns(ready, 0) {
			choices = append(choices, turn.Choice)
		}
		if len(choices) == 0 {
			return 0, false
		}
		return choices[random.IntN(len(choices))], true
	}
}

// CostModel prices ops by what has been issued before them.
type CostModel interface {
	// Cost is the price of issuing an op now. It is never negative.
	Cost(op *Op) float32
	// Issue records that an op has been issued.
	Issue(op *Op)
}

// Priority takes the cheapest turn. Ties go to the lowest choice.
func Priority(costs CostModel) Procedure {
	return func(ready ReadySet, _ int, issued []*Op) (int, bool) { return cheapest(ready, 0, costs, issued) }
}

// Cooperative takes the cheapest turn. Ties go to its last choice, or else to the next after that.
func Cooperative(costs CostModel) Procedure {
	return func(ready ReadySet, last int, issued []*Op) (int, bool) {
		return cheapest(ready, max(last, 0), costs, issued)
	}
}

// cheapest brings the costs up to date with the issued ops, and returns the first of the cheapest turns that it meets.
func cheapest(ready ReadySet, from int, costs CostModel, issued []*Op) (choice int, found bool) {
	for _, op := range issued {
		costs.Issue(op)
	}
	var least float32
	for turn := range readyTurns(ready, from) {
		if cost := costs.Cost(turn.Op); !found || cost < least {
			choice, least, found = turn.Choice, cost, true
		}
		if least == 0 {
			break
		}
	}
	return choice, found
}
