package reorder

import (
	"slices"

	"ldsperf/internal/isa"
)

// dependences say which orders of a plan's instructions are legal. A vertex is a place in the plan's own order.
type dependences struct {
	predecessors, successors [][]int32 // in rising order
}

// newDependences makes each vertex follow the last writer of every register that it touches, the readers of those
// that it writes, and what memory requires. Exec, m0, vcc, scc and MODE are registers like any other.
// Writes keep their order even where nothing reads the first, since the second may change only some lanes or bits.
func newDependences(g *region, start *plan) dependences {
	size := len(start.order)
	d := dependences{predecessors: make([][]int32, size), successors: make([][]int32, size)}
	var (
		writer  [isa.RegisterCount]int32 // plus one
		readers [isa.RegisterCount][]int32
	)
	vertexOf := make([]int32, size)
	for vertex, id := range start.order {
		vertexOf[id] = int32(vertex)
		var before []int32
		for _, other := range g.nodes[id].after {
			before = append(before, vertexOf[other])
		}
		in := start.ops[id].Instruction
		for _, read := range in.Reads {
			for r := read.First; r < read.End(); r++ {
				before, readers[r] = append(before, writer[r]-1), append(readers[r], int32(vertex))
			}
		}
		for _, written := range in.Writes {
			for r := written.First; r < written.End(); r++ {
				before = append(append(before, writer[r]-1), readers[r]...)
				writer[r], readers[r] = int32(vertex+1), readers[r][:0]
			}
		}
		before = slices.DeleteFunc(before, func(other int32) bool { return other < 0 || other == int32(vertex) })
		slices.Sort(before)
		d.predecessors[vertex] = slices.Compact(before)
		for _, other := range d.predecessors[vertex] {
			d.successors[other] = append(d.successors[other], int32(vertex))
		}
	}
	return d
}
