package reorder

import (
	"slices"

	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/scheduler"
)

// ranking breaks the ties among instructions that could start at the same time.
type ranking uint8

const (
	byFirstUse     ranking = iota // as they stand, but a load by when its result is first used
	byCriticalPath                // the one with the longest chain behind it first, which suits code that reuses its registers
)

// ranked returns a plan with the same instructions, in the order in which they could start if each unit
// took its next one as soon as it was free.
//
// The search is offered the first few ready vertices of each class. In the compiler's order
// those are often waiting for the last load, and would hide the ones whose data has come.
func (r *reorderer) ranked(g *region, p *plan, by ranking) *plan {
	d := newDependences(g, p)
	op := func(vertex int32) *scheduler.Op { return p.ops[p.order[vertex]] }
	var (
		size             = len(p.order)
		ranks, dataReady = r.ranks(d, op, by), make([]int, size)
		waiting, classes = make([]int, size), make([]class, size)
		ready            []int32
		unitFree         [classCount]int
	)
	for vertex := range int32(size) {
		waiting[vertex], classes[vertex] = len(d.predecessors[vertex]), classOf(op(vertex).Instruction)
		if classes[vertex] == ldsWriteClass {
			classes[vertex] = ldsReadClass // They share the banks.
		}
		if waiting[vertex] == 0 {
			ready = append(ready, vertex)
		}
	}
	start := func(vertex int32) int { return max(dataReady[vertex], unitFree[classes[vertex]]) }
	result := &plan{order: make([]int32, 0, size), ops: p.ops, shifts: p.shifts}
	for len(ready) > 0 {
		first := 0
		for i, vertex := range ready {
			if sooner := start(ready[first]) - start(vertex); sooner > 0 || sooner == 0 && ranks[vertex] < ranks[ready[first]] {
				first = i
			}
		}
		vertex := ready[first]
		ready, result.order = slices.Delete(ready, first, first+1), append(result.order, p.order[vertex])
		at := start(vertex)
		end := at + busyCycles(op(vertex))
		unitFree[classes[vertex]] = end
		for _, next := range d.successors[vertex] {
			dataReady[next] = max(dataReady[next], at)
			if usesResult(op(vertex), op(next)) {
				dataReady[next] = max(dataReady[next], end+r.latencyOf(op(vertex)))
			}
			if waiting[next]--; waiting[next] == 0 {
				ready = append(ready, next)
			}
		}
	}
	return result
}

// ranks has a number for each vertex. The lowest goes first.
func (r *reorderer) ranks(d dependences, op func(vertex int32) *scheduler.Op, by ranking) []int {
	ranks := make([]int, len(d.successors))
	for vertex, successors := range slices.Backward(d.successors) {
		own := op(int32(vertex))
		isUser := func(next int32) bool { return usesResult(own, op(next)) }
		if by == byFirstUse {
			ranks[vertex] = vertex
			if at := slices.IndexFunc(successors, isUser); at >= 0 && own.Step.Raises != 0 {
				ranks[vertex] = int(successors[at])
			}
			continue
		}
		for _, next := range successors {
			if ranks[vertex] = min(ranks[vertex], ranks[next]); isUser(next) {
				ranks[vertex] = min(ranks[vertex], ranks[next]-r.latencyOf(own))
			}
		}
		ranks[vertex] -= busyCycles(own)
	}
	return ranks
}

func busyCycles(op *scheduler.Op) int {
	return max(op.Step.IssueCycles, op.Step.MatrixCycles, op.Step.LDS.BusyCycles)
}

func usesResult(producer, user *scheduler.Op) bool {
	for _, result := range producer.Writes {
		if result.OverlapsAny(user.Reads) {
			return true
		}
	}
	return false
}

func (r *reorderer) latencyOf(op *scheduler.Op) int {
	switch classOf(op.Instruction) {
	case ldsReadClass:
		return ldsmodel.RoundTripCycles
	case memoryClass:
		return r.Memory.LatencyCycles
	}
	return op.Form.Rate.Latency
}
