package waitcount

import (
	"context"
	"fmt"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
)

// Placed is the wait before one instruction.
type Placed struct {
	Asked Counts // by the caller
	Need  Counts // by the instruction
}

// Final is the wait to print.
func (p Placed) Final() Counts { return p.Asked.Combine(p.Need) }

// Before works out the wait before an instruction.
func (r *Rules) Before(p *Pending, op *Op) Placed {
	asked := r.asked(p, op)
	return Placed{Asked: asked, Need: r.need(p, op, asked)}
}

// Pass moves past that wait and the instruction.
func (r *Rules) Pass(p *Pending, op *Op, wait Placed) { r.pass(p, op, wait, 0) }

func (r *Rules) pass(p *Pending, op *Op, wait Placed, index int) {
	r.wait(p, wait.Final())
	r.issue(p, op, index)
}

// Placement is the waits of some code.
type Placement struct {
	Waits    []Placed // one for each line
	Leftover Leftover
}

// Insert places a wait before each of ops, which are the flow's code.
// With rocRoller, code whose paths disagree gives a *BranchError.
func (r *Rules) Insert(ctx context.Context, flow *ir.Flow, ops []*Op) (Placement, error) {
	if r.followsBranches {
		return r.alongEveryPath(ctx, flow, ops)
	}
	printed, err := r.inPrintedOrder(flow, ops)
	hasBranch := slices.ContainsFunc(flow.Blocks, func(b ir.Block) bool { return b.Taken != ir.Nowhere })
	if err != nil || !hasBranch {
		return printed, err
	}
	// rocRoller's check passes paths that differ in pending stores, which a drain must not miss, and in the counters that it does not know.
	solved, err := r.alongEveryPath(ctx, flow, ops)
	for i, wait := range solved.Waits {
		placed := &printed.Waits[i]
		placed.Asked = placed.Asked.Combine(wait.Asked)
		placed.Need = placed.Need.Combine(wait.Need.only(registerCounters | ops[i].drains))
	}
	return Placement{Waits: printed.Waits, Leftover: solved.Leftover}, err
}

func (r *Rules) alongEveryPath(ctx context.Context, flow *ir.Flow, ops []*Op) (Placement, error) {
	first, err := r.solve(ctx, flow, ops, nil)
	if err != nil || len(flow.Loops()) == 0 {
		return first, err
	}
	// What went round a loop before its waits were known has left needless waits behind it.
	return r.solve(ctx, flow, ops, first.Waits)
}

// solve places waits at a fixed point. It starts from any earlier ones, less those that retire nothing.
func (r *Rules) solve(ctx context.Context, flow *ir.Flow, ops []*Op, earlier []Placed) (Placement, error) {
	waits, atExits := make([]Placed, len(ops)), map[int]Pending{}
	// The last pass through a block starts from its final state, so its waits are the ones left.
	through := func(b int, start Pending) (p Pending) {
		block := &flow.Blocks[b]
		p.CopyFrom(&start)
		for i := block.First; i < block.End; i++ {
			waits[i] = r.Before(&p, ops[i])
			if earlier != nil {
				waits[i].Need = waits[i].Need.Combine(r.effective(&p, earlier[i].Need))
			}
			r.pass(&p, ops[i], waits[i], i)
		}
		if block.Leaves {
			atExits[b] = p
		}
		return p
	}
	_, err := ir.Dataflow[Pending]{Through: through, Join: func(into *Pending, from Pending) bool { return into.Join(&from) }}.Forward(ctx, flow)
	var left Pending
	for b := range flow.Blocks {
		if p, leaves := atExits[b]; leaves {
			left.Join(&p)
		}
	}
	return Placement{Waits: waits, Leftover: r.leftover(&left)}, err
}

// effective is the part of a wait that retires something.
func (r *Rules) effective(p *Pending, wait Counts) Counts {
	for counter := range asm.Counters {
		var alone Counts
		alone[counter] = wait[counter]
		if !alone.Empty() {
			if limits := r.byQueue(alone); !slices.ContainsFunc(p.operations, func(it operation) bool { return r.proves(p, &limits, &it) }) {
				wait[counter] = 0
			}
		}
	}
	return wait
}

// BranchError says that different operations are pending at a branch and at its label, by their indexes.
type BranchError struct{ Branch, Label int }

func (e *BranchError) Error() string {
	return fmt.Sprintf("different operations are pending at the branch at %d and at its label at %d", e.Branch, e.Label)
}

// inPrintedOrder is rocRoller's way: it ignores branches, and then checks that it could.
func (r *Rules) inPrintedOrder(flow *ir.Flow, ops []*Op) (Placement, error) {
	var (
		waits          = make([]Placed, len(ops))
		starts, finals = make([]Pending, len(flow.Blocks)), make([]Pending, len(flow.Blocks))
		p, left        Pending
	)
	for b, block := range flow.Blocks {
		for i := block.First; i < block.End; i++ {
			waits[i] = r.Before(&p, ops[i])
			r.pass(&p, ops[i], waits[i], i)
			if i == block.First {
				starts[b] = p.ofMemory()
			}
		}
		finals[b] = p.ofMemory()
		if block.Leaves {
			left.Join(&p)
		}
	}
	hasBarrier := slices.ContainsFunc(ops, func(op *Op) bool { return op.isBarrier })
	harmless := func(p *Pending) bool {
		return p.unordered == 0 && !slices.ContainsFunc(p.operations, func(it operation) bool { return it.holds != ldsAccess || hasBarrier })
	}
	for b, block := range flow.Blocks {
		if block.Taken == ir.Nowhere {
			continue
		}
		if atBranch, atLabel := &finals[b], &starts[block.Taken]; !atBranch.Equal(atLabel) && (!harmless(atBranch) || !harmless(atLabel)) {
			return Placement{}, &BranchError{Branch: block.End - 1, Label: flow.Blocks[block.Taken].First}
		}
	}
	return Placement{Waits: waits, Leftover: r.leftover(&left)}, nil
}

// ofMemory returns a copy without the counters that guard only registers.
func (p *Pending) ofMemory() (rest Pending) {
	rest.CopyFrom(p)
	rest.drop(func(it operation) bool { return registerCounters.Has(it.counter) })
	for counter := range registerCounters.All() {
		rest.lengths[counter] = 0
	}
	return rest
}
