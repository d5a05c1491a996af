package kernelgraph

import "slices"

// tracer walks the operations in the order in which rocRoller generates their code.
// A block runs in rounds: each round is the pending nodes whose Sequence predecessors
// are all done, by ascending tag. A node that is in several blocks is visited from each.
type tracer struct {
	*pass
	record           func(*element) error
	done             []bool
	unfinishedBefore []int      // for each node, how many Sequence edges come into it from nodes that are not done
	waiting          [][]*block // for each node, the blocks in which it is pending but not ready, the innermost last
}

// block is one run of a node's body. A node that must wait is put in ready by its last predecessor, so no round has to look at it.
type block struct {
	ready  []*element // for the next round
	waited []*element // every node that has had to wait, to check at the end that all ran
}

// trace calls record for each operation, in the order of the generated code.
func (p *pass) trace(record func(*element) error) error {
	n := len(p.control.nodes)
	t := &tracer{pass: p, record: record, done: make([]bool, n), unfinishedBefore: make([]int, n), waiting: make([][]*block, n)}
	for _, node := range p.control.nodes {
		for next := range node.children(sequence) {
			t.unfinishedBefore[next.index]++
		}
	}
	return t.runBlock(p.root, body)
}

func (t *tracer) runBlock(parent *element, k kind) error {
	b := new(block)
	for child := range parent.children(k) {
		t.enqueue(b, child)
	}
	var round, previous []*element
	for {
		round, b.ready, previous = b.ready, previous[:0], round
		slices.SortFunc(round, byTag)
		// A node that follows another of its own round does not run again for that.
		round = slices.DeleteFunc(slices.Compact(round), func(node *element) bool {
			_, justRan := slices.BinarySearchFunc(previous, node, byTag)
			return justRan
		})
		if len(round) == 0 {
			return t.checkFinished(b, parent)
		}
		for _, node := range round {
			if err := t.visit(node); err != nil {
				return err
			}
			for next := range node.children(sequence) {
				t.enqueue(b, next)
			}
		}
	}
}

func (t *tracer) enqueue(b *block, node *element) {
	switch blocks := t.waiting[node.index]; {
	case t.unfinishedBefore[node.index] == 0:
		b.ready = append(b.ready, node)
	case len(blocks) == 0 || blocks[len(blocks)-1] != b:
		t.waiting[node.index] = append(blocks, b)
		b.waited = append(b.waited, node)
	}
}

func (t *tracer) visit(node *element) error {
	const stepsPerEdge = 32 // more than its time warrants, so that the budget also bounds the memory of nested blocks
	if err := t.budget.Spend(stepsPerEdge * (1 + len(node.out))); err != nil {
		return err
	}
	if err := t.record(node); err != nil {
		return err
	}
	switch node.kind {
	case kernel, nop, scope, setCoordinate, forLoop, conditional, unknownKind:
		if err := t.runBlock(node, body); err != nil {
			return err
		}
	}
	if node.kind == conditional {
		if err := t.runBlock(node, orElse); err != nil {
			return err
		}
	}
	t.finish(node)
	return nil
}

func (t *tracer) finish(node *element) {
	if t.done[node.index] {
		return
	}
	t.done[node.index] = true
	for next := range node.children(sequence) {
		t.unfinishedBefore[next.index]--
		if t.unfinishedBefore[next.index] == 0 {
			for _, b := range t.waiting[next.index] {
				b.ready = append(b.ready, next)
			}
			t.waiting[next.index] = nil
		}
	}
}

// checkFinished refuses a block that has run out of ready nodes while some still wait.
func (t *tracer) checkFinished(b *block, parent *element) error {
	for _, node := range b.waited {
		if t.unfinishedBefore[node.index] == 0 {
			continue
		}
		for _, edge := range node.in {
			if edge.kind == sequence && !t.done[edge.tail().index] {
				return t.control.errorf(node, "unreachable_order",
					"%v, within %v, can never run: it follows %v, which has not run by then", node, parent, edge.tail())
			}
		}
	}
	return nil
}
