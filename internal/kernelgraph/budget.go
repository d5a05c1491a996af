package kernelgraph

import (
	"context"

	"ldsperf/internal/diag"
	"ldsperf/internal/work"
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

// newBudget bounds the steps of the pass over a control graph. A step is about one edge looked at.
func newBudget(ctx context.Context, elements int) *work.Budget {
	return work.NewBudget(ctx, work.Limit{Steps: min(maxStepsPerElement*elements, maxSteps), UnitsPerStep: 1, Exceeded: errTooTangled})
}
