package waitcount

import (
	"context"
	"fmt"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/target"
)

// Placed is the wait before one instruction.
type Placed struct {
	Asked Counts // by the caller
	Need  Counts // by the instruction
}

// Final is the wait to print.
func (p Placed) Final() Counts { return p.Asked.Combine(p.Need) }

// Step works out the wait before an instruction, and moves past both.
func (r *Rules) Step(p *Pending, op *Op, index int) Placed {
	placed := Placed{r.Asked(p, op), r.Need(p, op)}
	r.Wait(p, placed.Final())
	r.Issue(p, op, index)
	return placed
}

// Insert returns the wait before each of ops, which are the flow's code.
// With rocRoller, code whose paths disagree gives a *BranchError.
func (r *Rules) Insert(ctx context.Context, flow *asm.Flow, ops []*Op) ([]Placed, error) {
	if r.model == target.Hardware {
		return r.alongEveryPath(ctx, flow, ops)
	}
	waits, err := r.inPrintedOrder(flow, ops)
	if err != nil || len(flow.Blocks) < 2 || !slices.ContainsFunc(ops, func(op *Op) bool { return op.Explicit.Drain != 0 }) {
		return waits, err
	}
	// rocRoller's check passes paths that differ in pending stores, which a drain must not miss.
	solved, err := r.alongEveryPath(ctx, flow, ops)
	for i := range solved {
		waits[i].Asked = waits[i].Asked.Combine(solved[i].Asked)
	}
	return waits, err
}

func (r *Rules) alongEveryPath(ctx context.Context, flow *asm.Flow, ops []*Op) ([]Placed, error) {
	waits := make([]Placed, len(ops))
	// The last pass through a block starts from its final state, so its waits are the ones left.
	through := func(block asm.Block, start Pending) (p Pending) {
		p.CopyFrom(&start)
		for i := block.First; i < block.End; i++ {
			waits[i] = r.Step(&p, ops[i], i)
		}
		return p
	}
	_, err := asm.Solve(ctx, flow, through, func(into *Pending, from Pending) bool { return into.Join(&from) })
	return waits, err
}

// BranchError says that different operations are pending at a branch and at its label, by their indexes.
type BranchError struct{ Branch, Label int }

func (e *BranchError) Error() string {
	return fmt.Sprintf("different operations are pending at the branch at %d and at its label at %d", e.Branch, e.Label)
}

// inPrintedOrder is rocRoller's way: it ignores branches, and then checks that it could.
func (r *Rules) inPrintedOrder(flow *asm.Flow, ops []*Op) ([]Placed, error) {
	var (
		waits          = make([]Placed, len(ops))
		starts, finals = make([]Pending, len(flow.Blocks)), make([]Pending, len(flow.Blocks))
		p              Pending
	)
	for b, block := range flow.Blocks {
		for i := block.First; i < block.End; i++ {
			if waits[i] = r.Step(&p, ops[i], i); i == block.First {
				starts[b].CopyFrom(&p)
			}
		}
		finals[b].CopyFrom(&p)
	}
	hasBarrier := slices.ContainsFunc(ops, func(op *Op) bool { return op.gathers })
	harmless := func(p *Pending) bool {
		return p.unordered == 0 && !slices.ContainsFunc(p.items, func(it item) bool { return it.holds != ldsAccess || hasBarrier })
	}
	for b, block := range flow.Blocks {
		if block.Taken == asm.Nowhere {
			continue
		}
		if atBranch, atLabel := &finals[b], &starts[block.Taken]; !atBranch.Equal(atLabel) && (!harmless(atBranch) || !harmless(atLabel)) {
			return nil, &BranchError{block.End - 1, flow.Blocks[block.Taken].First}
		}
	}
	return waits, nil
}
