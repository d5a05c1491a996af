package reorder

import (
	"context"
	"math/bits"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/waitcount"
)

// graph is a region's dependences, as a scheduler.Problem. Its vertices are numbered by a legal order.
//
// The search sees the region between the code that runs before and after it in its loop. That tells
// it which results are still on their way at the start, and which will soon be wanted at the end.
type graph struct {
	dependences

	ops           []*scheduler.Op // the opening, the vertices and the closing; an op's ID is its place here
	opening, size int
	classes       [classCount]vertexSet
	offered       offers
}

// class is vertices that compete for one unit.
type class uint8

const (
	matrixClass class = iota
	vectorClass
	scalarClass
	ldsReadClass
	ldsWriteClass
	memoryClass
	barrierClass
	classCount
)

func classOf(in *asm.Instruction) class {
	switch {
	case in.Has(isa.MFMA | isa.WMMA):
		return matrixClass
	case in.Has(isa.Vector):
		return vectorClass
	case in.Has(isa.LDS) && in.Has(isa.Store):
		return ldsWriteClass
	case in.Has(isa.LDS):
		return ldsReadClass
	case in.Has(isa.VectorMemory | isa.Tensor | isa.SMEM):
		return memoryClass
	case in.Has(isa.Barrier):
		return barrierClass
	}
	return scalarClass
}

// search returns the best order that the beam finds for a plan's instructions.
func (r *reorderer) search(ctx context.Context, g *region, start *plan, t tactic) (*plan, error) {
	start = r.ranked(g, start, t.ranking)
	problem := r.newGraph(g, start, t.offers)
	order, err := r.machine.BestOrder(ctx, problem, r.options.Effort)
	if err != nil {
		return nil, err
	}
	found := &plan{order: make([]int32, problem.size), ops: start.ops, shifts: start.shifts}
	for i, op := range order[problem.opening:][:problem.size] {
		found.order[i] = start.order[op.ID-problem.opening]
	}
	return found, nil
}

func (r *reorderer) newGraph(g *region, start *plan, offered offers) *graph {
	opening, closing := r.surroundings(g)
	size := len(start.order)
	d := &graph{opening: len(opening), size: size, offered: offered, dependences: newDependences(g, start)}
	copies := make([]scheduler.Op, 0, len(opening)+size+1+len(closing))
	add := func(op *scheduler.Op) *scheduler.Op {
		copies = append(copies, *op)
		op = &copies[len(copies)-1]
		op.ID, d.ops = len(d.ops), append(d.ops, op)
		return op
	}
	for _, index := range opening {
		add(&r.ops[index])
	}
	for _, id := range start.order {
		g.imitate(add(start.ops[id]), int(id), &g.nodes[id].needs)
	}
	g.imitate(add(&g.exitOp), size, &g.exit)
	for _, index := range closing {
		add(&r.ops[index])
	}
	for c := range d.classes {
		d.classes[c] = newVertexSet(size)
	}
	for vertex, id := range start.order {
		d.classes[classOf(start.ops[id].Instruction)].add(vertex)
	}
	return d
}

// surroundings returns the indexes of some instructions that run before a region and after it, going round its loop in printed order.
func (r *reorderer) surroundings(g *region) (opening, closing []int) {
	reach := min(32+2*len(g.nodes), 256)
	first, end := g.first, g.end
	for _, loop := range r.loops {
		if loop.First <= g.first && g.end <= loop.Last+1 {
			first, end = loop.First, loop.Last+1
		}
	}
	for step := range min(reach, end-first) {
		before, after := first+(g.first-first+end-first-1-step)%(end-first), first+(g.end-first+step)%(end-first)
		if in := r.Code[before]; in.Kind == asm.Operation && !in.Has(isa.Control) {
			opening = append(opening, before)
		}
		if in := r.Code[after]; in.Kind == asm.Operation && !in.Has(isa.Control) {
			closing = append(closing, after)
		}
	}
	slices.Reverse(opening)
	return opening, closing
}

// imitate makes an op wait, in the search, about as its requirement will make it. The true counts depend on the order.
func (g *region) imitate(op *scheduler.Op, id int, needs *requirement) {
	var required, drained waitcount.CounterSet
	for _, other := range needs.finished {
		required |= 1 << g.nodes[other].queue
	}
	for queue := range required.All() {
		for other := id - 1; other >= 0; other-- {
			if n := &g.nodes[other]; n.ticket != 0 && n.queue == queue {
				if slices.Contains(needs.finished, int32(other)) {
					drained |= 1 << queue
				}
				break
			}
		}
	}
	op.Explicit.Drain = drained
	hasCopies := slices.ContainsFunc(g.incoming[:], func(kinds access) bool { return kinds&copiesIn != 0 })
	if op.Has(isa.Barrier) && drained.Has(asm.DSCounter) && !hasCopies {
		op.Buffers = nil // The search's lower bound then knows that the barrier waits for the LDS.
	}
}

// Ops lists the opening, the vertices and the closing.
func (d *graph) Ops() []*scheduler.Op { return d.ops }

// Width is the most vertices that are offered at once.
func (d *graph) Width() (width int) {
	for _, count := range d.offered {
		width += count
	}
	return width
}

// Precedes knows only of direct dependences, which are all that the search asks about.
func (d *graph) Precedes(a, b *scheduler.Op) bool {
	from, to := a.ID-d.opening, b.ID-d.opening
	if from < 0 || to >= d.size || from >= to {
		return from <= to
	}
	_, isDirect := slices.BinarySearch(d.predecessors[to], int32(from))
	return isDirect
}

// AppendSuccessors makes every vertex lead to the closing, which is a chain.
func (d *graph) AppendSuccessors(ids []int, op *scheduler.Op) []int {
	switch vertex := op.ID - d.opening; {
	case vertex < 0 || op.ID+1 == len(d.ops):
		return ids
	case vertex >= d.size:
		return append(ids, op.ID+1)
	default:
		for _, next := range d.successors[vertex] {
			ids = append(ids, d.opening+int(next))
		}
		return append(ids, d.opening+d.size)
	}
}

// Start issues the opening.
func (d *graph) Start() (scheduler.ReadySet, []*scheduler.Op) {
	f := &frontier{graph: d, issued: newVertexSet(d.size), ready: newVertexSet(d.size), left: d.size}
	for vertex, before := range d.predecessors {
		if len(before) == 0 {
			f.ready.add(vertex)
		}
	}
	f.offer()
	return f, d.ops[:d.opening]
}

// vertexSet has a bit for each vertex.
type vertexSet []uint64

func newVertexSet(size int) vertexSet   { return make(vertexSet, (size+63)/64) }
func (s vertexSet) add(vertex int)      { s[vertex/64] |= 1 << (vertex % 64) }
func (s vertexSet) remove(vertex int)   { s[vertex/64] &^= 1 << (vertex % 64) }
func (s vertexSet) has(vertex int) bool { return s[vertex/64]>>(vertex%64)&1 != 0 }

// frontier is a graph's scheduler.ReadySet. A turn's choice is its vertex, and the last turn is the closing.
type frontier struct {
	*graph

	issued, ready vertexSet
	offers        []int // in rising order
	left          int
}

func (f *frontier) offer() {
	f.offers = f.offers[:0]
	if f.left == 0 {
		f.offers = append(f.offers, f.size)
	}
	room := f.offered
	for word, ready := range f.ready {
		for c := 0; ready != 0 && c < len(room); c++ {
			for own := ready & f.classes[c][word]; own != 0 && room[c] > 0; own &= own - 1 {
				f.offers = append(f.offers, 64*word+bits.TrailingZeros64(own))
				room[c]--
			}
		}
	}
	slices.Sort(f.offers)
}

// Next returns the first vertex on offer, from the given one up.
func (f *frontier) Next(from int) (scheduler.Turn, bool) {
	for _, vertex := range f.offers {
		if vertex >= from {
			return scheduler.Turn{Choice: vertex, Op: f.ops[f.opening+vertex], Length: 1}, true
		}
	}
	return scheduler.Turn{}, false
}

// Take issues a vertex, or the closing.
func (f *frontier) Take(vertex int, order []*scheduler.Op) ([]*scheduler.Op, error) {
	f.left--
	if vertex == f.size {
		f.offers = f.offers[:0]
		return append(order, f.ops[f.opening+f.size:]...), nil
	}
	f.issued.add(vertex)
	f.ready.remove(vertex)
	for _, next := range f.successors[vertex] {
		if f.areAllIssued(f.predecessors[next]) {
			f.ready.add(int(next))
		}
	}
	f.offer()
	return append(order, f.ops[f.opening+vertex]), nil
}

func (f *frontier) areAllIssued(vertices []int32) bool {
	for _, vertex := range slices.Backward(vertices) { // The last is the likeliest not to be.
		if !f.issued.has(int(vertex)) {
			return false
		}
	}
	return true
}

// Deadlock is always nil, since the graph has no cycle.
func (*frontier) Deadlock() error { return nil }

// AppendFrontier gives only the vertices on offer. Two sets that agree on those seldom differ, and the search only loses some variety if they do.
func (f *frontier) AppendFrontier(ids []int) []int {
	for _, vertex := range f.offers {
		ids = append(ids, f.opening+vertex)
	}
	return ids
}

// CopyTo returns an independent copy, in spare's memory if there is one.
func (f *frontier) CopyTo(spare scheduler.ReadySet) scheduler.ReadySet {
	clone, isReused := spare.(*frontier)
	if !isReused {
		clone = &frontier{graph: f.graph}
	}
	clone.issued, clone.ready = append(clone.issued[:0], f.issued...), append(clone.ready[:0], f.ready...)
	clone.offers, clone.left = append(clone.offers[:0], f.offers...), f.left
	return clone
}
