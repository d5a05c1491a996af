package feasible

import (
	"context"
	"maps"
	"slices"

	"ldsperf/internal/ir"
)

// An unrolled loop may be left at several places, depending on its trip count. Code after it often works out from that
// count which place it was, as by testing its parity. The names of the tests differ, so Facts cannot show which exit
// goes with which side of such a branch, and a path that pairs them may be impossible.

// Remainders are the branches of a kernel that may tell a loop's exits apart. The zero value has none.
type Remainders struct {
	flow  *ir.Flow
	sides []remainderSide
}

// remainderSide is one side of such a branch. Its sets are by block.
type remainderSide struct {
	reachedWithout []bool // from the entry, without taking this side
	afterEveryExit []bool
}

// mostRemainders keeps the cost linear.
const mostRemainders = 64

// Remainders finds the branches that follow several exits of a loop, and test something derived from what those exits test.
func (s *Slice) Remainders(ctx context.Context) (Remainders, error) {
	r, nest := Remainders{flow: s.flow}, s.flow.Nest()
	loops := loopsWithSeveralExits(s.flow, nest)
	if len(loops) == 0 || len(s.flow.Blocks)*len(s.registers) > mostTerms {
		return r, nil
	}
	tests := nameBranches(s).tests
	branches := slices.Sorted(maps.Keys(tests))
	for _, exits := range loops {
		if err := ctx.Err(); err != nil {
			return r, err
		}
		after := make([][]bool, len(exits))
		for i, exit := range exits {
			after[i] = reach(s.flow, exit.to, func(e edge) bool { return nest.Rank[e.to] > nest.Rank[e.from] })
		}
		for _, block := range branches {
			var leading [][]bool
			isDerived := false
			for i, exit := range exits {
				if after[i][block] {
					leading = append(leading, after[i])
					isDerived = isDerived || tests[block].mayFollowFrom(tests[exit.from])
				}
			}
			if isDerived && len(leading) > 1 && len(r.sides) < 2*mostRemainders {
				r.add(block, leading)
			}
		}
	}
	return r, nil
}

// mayFollowFrom reports whether a test is of another value, which is made from all that an earlier test's is.
func (t Test) mayFollowFrom(earlier Test) bool {
	return t.name != earlier.name && earlier.inputs != 0 && earlier.inputs&^t.inputs == 0
}

func (r *Remainders) add(branch int, afterExits [][]bool) {
	afterEveryExit := slices.Clone(afterExits[0])
	for _, after := range afterExits[1:] {
		for block := range after {
			afterEveryExit[block] = afterEveryExit[block] && after[block]
		}
	}
	for _, to := range r.flow.Blocks[branch].Successors() {
		without := reach(r.flow, 0, func(e edge) bool { return e != edge{branch, to} })
		r.sides = append(r.sides, remainderSide{reachedWithout: without, afterEveryExit: afterEveryExit})
	}
}

// Separate reports whether one instruction comes before a loop's exits have met, and another only on one side of such a branch.
func (r *Remainders) Separate(earlier, later int) bool {
	return slices.ContainsFunc(r.sides, func(side remainderSide) bool {
		from, to := r.blockOf(earlier), r.blockOf(later)
		return side.reachedWithout[from] && !side.afterEveryExit[from] && !side.reachedWithout[to] && side.afterEveryExit[to]
	})
}

func (r *Remainders) blockOf(index int) int {
	block, _ := slices.BinarySearchFunc(r.flow.Blocks, index, func(b ir.Block, index int) int { return b.End - 1 - index })
	return block
}

type edge struct{ from, to int }

// loopsWithSeveralExits lists the exits of each such loop, within the bound.
func loopsWithSeveralExits(flow *ir.Flow, nest *ir.Nest) (loops [][]edge) {
	exits := make([][]edge, len(flow.Blocks)) // by header
	for block, loop := range nest.Innermost {
		for _, to := range flow.Blocks[block].Successors() {
			if loop != ir.Nowhere && !nest.Holds(loop, to) {
				exits[loop] = append(exits[loop], edge{block, to})
			}
		}
	}
	room := 4 * mostRemainders
	for _, list := range exits {
		if len(list) > 1 && len(list) <= room {
			loops, room = append(loops, list), room-len(list)
		}
	}
	return loops
}

// reach marks the blocks that some edges lead to from a first one.
func reach(flow *ir.Flow, first int, follows func(edge) bool) []bool {
	reached := make([]bool, len(flow.Blocks))
	reached[first] = true
	for queue := []int{first}; len(queue) > 0; queue = queue[1:] {
		for _, to := range flow.Blocks[queue[0]].Successors() {
			if !reached[to] && follows(edge{queue[0], to}) {
				reached[to], queue = true, append(queue, to)
			}
		}
	}
	return reached
}
