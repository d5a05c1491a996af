// Package scheduler interleaves streams of instructions into code that is safe to run.
//
// A Program collects and checks the streams. Scheduling is then four passes: a
// procedure chooses an order, waits and nops are inserted, the timeline times the
// result, and it is printed. Only the first is a matter of preference: whatever
// order it returns from the turns that the cursor allows, the rest make it safe.
package scheduler

import (
	"context"
	"errors"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/hazard"
	"ldsperf/internal/ir"
	"ldsperf/internal/timeline"
	"ldsperf/internal/waitcount"
)

// Schedule checks the streams and schedules them. It may be called once.
func (p *Program) Schedule(ctx context.Context) (*Result, error) {
	if err := p.seal(ctx); err != nil {
		return nil, err
	}
	var (
		code *finished
		err  error
	)
	if p.Procedure == Search {
		code, err = p.search(ctx)
	} else {
		code, err = p.scheduleBy(ctx, p.Procedure, p.Cost)
	}
	if err != nil {
		return nil, err
	}
	return p.print(code), nil
}

// seal makes the checks that need all the streams.
func (p *Program) seal(ctx context.Context) error {
	if p.Cost == NoCost && (p.Procedure == Priority || p.Procedure == Cooperative) {
		return diag.At(diag.Invalidf("needs_cost", "%s chooses by cost; use linear_weighted, uniform, min_nops or waitcnt_nop", procedureNames[p.Procedure]), "cost")
	}
	if p.Procedure == Search && p.count*len(p.streams) > MaxSearchSize {
		return diag.At(diag.TooLargef("with search, entries times streams may come to %d; split the request, or use priority", MaxSearchSize), "streams")
	}
	p.chooseObserver()
	if err := p.checkLocks(); err != nil {
		return err
	}
	if err := p.matchSyncs(); err != nil {
		return err
	}
	return p.checkIndependence(ctx)
}

func (p *Program) scheduleBy(ctx context.Context, procedure Procedure, cost Cost) (*finished, error) {
	order, err := p.choose(ctx, procedure, cost)
	if err != nil {
		return nil, err
	}
	return p.finish(ctx, order)
}

// finished is an order with what makes it safe, and its timeline. All run parallel to the order.
type finished struct {
	order []*entry
	waits []waitcount.Placed
	nops  []int
	timeline.Prediction
}

func (p *Program) finish(ctx context.Context, order []*entry) (*finished, error) {
	order = partWaitsFromLabels(order)
	flow, err := flowOf(order)
	if err != nil {
		return nil, err
	}
	ops, hazards := make([]*waitcount.Op, len(order)), make([]*hazard.Op, len(order))
	for i, e := range order {
		ops[i], hazards[i] = &e.Op, e.hazard
	}
	code := &finished{order: order}
	code.waits, err = p.waits.Insert(ctx, flow, ops)
	if paths, ok := errors.AsType[*waitcount.BranchError](err); ok {
		return nil, order[paths.Branch].fault("pending_at_branch",
			"other memory operations are pending at this branch than at its label (%s), and rocRoller's model cannot follow that; wait for them before both, or use %s", order[paths.Label], diag.HardwareModel)
	} else if err != nil {
		return nil, err
	}

	waitLines := make([]int, len(order))
	for i, wait := range code.waits {
		waitLines[i] = wait.Final().LineCount(p.GPU.ID)
	}
	if code.nops, err = p.hazards.Pad(ctx, flow, hazards, waitLines); err != nil {
		return nil, err
	}

	steps := make([]timeline.Step, len(order))
	for i, e := range order {
		steps[i] = e.stepAfter(code.waits[i].Final(), waitLines[i], code.nops[i])
	}
	code.Prediction, err = p.Run(ctx, flow, steps)
	return code, err
}

// partWaitsFromLabels gives a label's wait a step of its own. It is printed before the label, so a branch skips it.
func partWaitsFromLabels(order []*entry) []*entry {
	parted := make([]*entry, 0, len(order))
	for _, e := range order {
		if e.Kind != asm.Label || e.Explicit.Counts.Empty() && e.Explicit.Drain == 0 {
			parted = append(parted, e)
			continue
		}
		wait, label := *e, *e
		wait.Instruction = &asm.Instruction{Opcode: e.Opcode}
		label.Explicit, label.text, label.unlisted = waitcount.Wait{}, "", true
		parted = append(parted, &wait, &label)
	}
	return parted
}

func flowOf(order []*entry) (*ir.Flow, error) {
	code := make([]*asm.Instruction, len(order))
	for i, e := range order {
		code[i] = e.Instruction
	}
	return ir.NewFlow(code)
}
