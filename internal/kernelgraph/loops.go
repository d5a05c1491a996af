package kernelgraph

import "strings"

// isKLoop goes by prefix, since later versions of rocRoller name the remainder loop KLoopTail.
func isKLoop(loop *element) bool { return strings.HasPrefix(loop.source.TextOf("loopName"), "KLoop") }

func isLoopBody(edge *element) bool { return edge.kind == body && edge.tail().kind == forLoop }

// containingLoops gives each control node's innermost loop, or nil, by the node's index. searchForLoop
// defines that loop, but is needed only for the few nodes that cannot take it from their first parent.
func (p *pass) containingLoops() ([]*element, error) {
	n := len(p.control.nodes)
	loops, belowLoop, seenBy := make([]*element, n), make([]bool, n), make([]*element, n)
	for _, node := range p.programOrder()[1:] {
		for _, edge := range node.in {
			belowLoop[node.index] = belowLoop[node.index] || isLoopBody(edge) || belowLoop[edge.tail().index]
		}
		switch first := node.in[0]; {
		case isLoopBody(first):
			loops[node.index] = first.tail()
		case loops[first.tail().index] != nil || len(node.in) == 1:
			loops[node.index] = loops[first.tail().index]
		case belowLoop[node.index]:
			loops[node.index] = p.searchForLoop(node, node, seenBy)
			if err := p.budget.Err(); err != nil {
				return nil, err
			}
		}
	}
	return loops, nil
}

// searchForLoop goes backwards, depth first, to the first loop that it enters from that loop's body.
// It enters no node twice, so a loop that it has passed some other way cannot be the answer.
func (p *pass) searchForLoop(start, node *element, seenBy []*element) *element {
	_ = p.budget.Spend(2 * len(node.in)) // checked once the search has ended
	for _, edge := range node.in {
		parent := edge.tail()
		if seenBy[parent.index] == start {
			continue
		}
		seenBy[parent.index] = start
		if isLoopBody(edge) {
			return parent
		}
		if loop := p.searchForLoop(start, parent, seenBy); loop != nil {
			return loop
		}
	}
	return nil
}

// jammedUnrolls finds the unrolls of loops other than K loops, whose copies have been fused around one K loop.
func (p *pass) jammedUnrolls() (map[*element]bool, error) {
	jammed := map[*element]bool{}
	for _, loop := range p.control.nodes {
		if loop.kind != forLoop || isKLoop(loop) {
			continue
		}
		switch unrolls := p.links.unrolls[p.mapper.get(loop, typeRole("ForLoop"))]; len(unrolls) {
		case 1:
			jammed[unrolls[0]] = true
		case 2:
			return nil, p.control.errorf(loop, "several_unrolls", "the coordinate of %v is split beside two Unroll coordinates, %s", loop, listTags(unrolls, " and "))
		}
	}
	return jammed, nil
}
