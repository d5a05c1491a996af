package scheduler

import (
	"context"
	"errors"
	"fmt"

	"ldsperf/internal/asm"
	"ldsperf/internal/hazard"
	"ldsperf/internal/ir"
	"ldsperf/internal/timeline"
	"ldsperf/internal/waitcount"
)

// Schedule is an order, with the waits and hazard fixes that make it safe, and its predicted timeline.
// Waits, Fixes and Timings run parallel to Order.
type Schedule struct {
	// Order has each op once, except that a label with a wait of its own becomes two ops with one ID: the wait, then the label.
	// It may also have ops that are marked as inserted.
	Order []*Op
	Waits []waitcount.Placed
	Fixes []hazard.Fix // what hazards need, beyond the op's own nops
	// OpenHazards are those that code which follows might run into. Their producers are indexes in Order.
	OpenHazards []hazard.Open
	Leftover    waitcount.Leftover // the memory operations that are pending there, likewise
	Banks       uint8              // the setting of s_set_vgpr_msb there
	timeline.Prediction

	flow  *ir.Flow
	steps []timeline.Step
}

// BranchError refuses an order under rocRoller's model, which cannot follow
// a branch that has other memory operations pending than its label has.
type BranchError struct{ Branch, Label *Op }

func (e *BranchError) Error() string {
	return fmt.Sprintf("other memory operations are pending at %s than at its label", e.Branch.Text)
}

// Finish inserts the waits and nops that an order needs on every path, and times the result.
func (m *Machine) Finish(ctx context.Context, order []*Op) (*Schedule, error) {
	order, banks, err := m.keepBanks(order)
	if err != nil {
		return nil, err
	}
	order = splitWaitsFromLabels(order)
	flow, err := FlowOf(order)
	if err != nil {
		return nil, err
	}
	placement, err := m.PlaceWaits(ctx, flow, order)
	if paths, disagree := errors.AsType[*waitcount.BranchError](err); disagree {
		return nil, &BranchError{Branch: order[paths.Branch], Label: order[paths.Label]}
	}
	if err != nil {
		return nil, err
	}

	// Hazards come after waits, because a wait instruction is a wait state too, and ends some hazards outright.
	waits := placement.Waits
	padding, err := m.PadHazards(ctx, flow, order, waits)
	if err != nil {
		return nil, err
	}

	steps := make([]timeline.Step, len(order))
	for i, op := range order {
		steps[i] = m.PaddedStep(op, waits[i].Final(), padding.Fixes[i])
	}
	prediction, err := m.Run(ctx, flow, steps)
	if err != nil {
		return nil, err
	}
	return &Schedule{
		Order: order, Waits: waits, Fixes: padding.Fixes, Prediction: prediction,
		OpenHazards: padding.Open, Leftover: placement.Leftover, Banks: banks, flow: flow, steps: steps,
	}, nil
}

// PlaceWaits returns the loosest waits that an order needs on every path, with those that its ops ask for.
func (m *Machine) PlaceWaits(ctx context.Context, flow *ir.Flow, order []*Op) (waitcount.Placement, error) {
	ops := make([]*waitcount.Op, len(order))
	for i, op := range order {
		ops[i] = &op.Op
	}
	return m.waits.Insert(ctx, flow, ops)
}

// PaddedStep is what an op costs the timeline, with a wait and a fix before it.
func (m *Machine) PaddedStep(op *Op, wait waitcount.Counts, fix hazard.Fix) timeline.Step {
	return op.paddedStep(wait, wait.LineCount(m.GPU.ID), fix.Slots())
}

// IsPadded reports whether any wait or fix is printed between an op and the one before it.
func (s *Schedule) IsPadded(i int) bool {
	before := s.Fixes[i]
	before.DrainAfter = 0
	return !s.Waits[i].Final().Empty() || !before.Empty() || i > 0 && s.Fixes[i-1].DrainAfter != 0
}

// splitWaitsFromLabels gives a label's wait an op of its own. The wait is printed before the label, so a branch skips it.
func splitWaitsFromLabels(order []*Op) []*Op {
	split := make([]*Op, 0, len(order))
	for _, op := range order {
		if op.Kind != asm.Label || op.Explicit.Counts.Empty() && op.Explicit.Drain == 0 {
			split = append(split, op)
			continue
		}
		wait, label := *op, *op
		wait.Instruction = asm.NewBlank()
		label.Explicit = waitcount.Wait{}
		split = append(split, &wait, &label)
	}
	return split
}

// FlowOf returns the control-flow graph of ops in the given order.
func FlowOf(order []*Op) (*ir.Flow, error) {
	code := make([]*asm.Instruction, len(order))
	for i, op := range order {
		code[i] = op.Instruction
	}
	return ir.NewFlow(code)
}
