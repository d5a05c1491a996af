package kernelgraph

import (
	"context"

	"ldsperf/internal/diag"
)

// Some of rocRoller's rules take quadratic or exponential time on contrived graphs.
// These bounds make such a graph a refusal, and the same one on any machine.
const (
	maxSteps           = 200_000_000
	maxStepsPerElement = 10_000  // so that a short request is also a quick one
	maxAdded           = 500_000 // control elements, including those that are deleted again
)

var errTooTangled = diag.At(diag.TooLargef(
	"the control graph is too tangled: the pass may take %d steps an element and %d in all, and add %d elements; look for nodes that are in many bodies at once",
	maxStepsPerElement, maxSteps, maxAdded), "control")

// budget counts the steps of the pass, each about an edge looked at, and watches the context.
type budget struct {
	ctx                     context.Context
	limit, spent, nextCheck int
}

func newBudget(ctx context.Context, elements int) budget {
	return budget{ctx: ctx, limit: min(maxStepsPerElement*elements, maxSteps)}
}

func (b *budget) spend(steps int) error {
	if b.spent += steps; b.spent < b.nextCheck {
		return nil
	}
	const checkEvery = 1 << 14
	if b.nextCheck = b.spent + checkEvery; b.spent > b.limit {
		return errTooTangled
	}
	return b.ctx.Err()
}
