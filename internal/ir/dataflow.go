package ir

import (
	"context"
	"slices"

	"ldsperf/internal/diag"
)

// Dataflow is an analysis whose facts, of type S, travel along the edges between blocks.
// Every block starts from the zero S.
type Dataflow[S any] struct {
	// Through carries a state across a block, in the direction of the analysis. It must not change the state that it is given.
	Through func(block int, state S) S
	// Join merges what arrives along one edge into a block's state, and reports whether that added anything. It may only add.
	Join func(into *S, from S) (grew bool)
}

// maxPasses bounds the sweeps over the blocks. Compiled code settles in a handful.
const maxPasses = 500

// Forward runs the analysis from the entry onwards, and returns the state at the start of each block.
// Blocks that the entry does not reach are solved too, but pass nothing to those that it does,
// so dead code raises no alarm in live code.
func (d Dataflow[S]) Forward(ctx context.Context, f *Flow) ([]S, error) {
	return d.solve(ctx, f.Order, func(block int) []int {
		return slices.DeleteFunc(f.Blocks[block].Successors(), func(next int) bool { return !f.reached[block] && f.reached[next] })
	})
}

// Backward runs the analysis from the exits back, and returns the state at the end of each block.
func (d Dataflow[S]) Backward(ctx context.Context, f *Flow) ([]S, error) {
	order := slices.Clone(f.Order)
	slices.Reverse(order)
	return d.solve(ctx, order, func(block int) []int { return f.Blocks[block].Predecessors })
}

// solve sweeps the blocks in the given order until no state grows. Edges lists where a block's result goes.
func (d Dataflow[S]) solve(ctx context.Context, order []int, edges func(block int) []int) ([]S, error) {
	states := make([]S, len(order))
	stale := slices.Repeat([]bool{true}, len(order))
	for pass := 0; slices.Contains(stale, true); pass++ {
		if pass == maxPasses {
			return nil, diag.TooLargef("the branches are too tangled to follow in %d passes; send less code at once", maxPasses)
		}
		for _, block := range order {
			if !stale[block] {
				continue
			}
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			stale[block] = false
			result := d.Through(block, states[block])
			for _, next := range edges(block) {
				if d.Join(&states[next], result) {
					stale[next] = true
				}
			}
		}
	}
	return states, nil
}
