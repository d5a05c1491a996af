package kernelgraph

import "slices"

// reduceSequences deletes each Sequence edge that other Sequence edges imply: it is a transitive reduction.
//
// Only an edge into a join, a node with several of them, can be implied. The joins are taken
// 64 at a time, a bit each, and a backward sweep finds which of them every node reaches. It covers
// only the stretch of the program that their edges span, so local edges take linear time in all.
func (p *pass) reduceSequences() error {
	order := p.programOrder()
	s := newSuccessors(order, p.positions(order))
	if err := p.budget.Spend(8 * len(p.control.elements)); err != nil {
		return err
	}
	// For the joins in hand, bit has each one's own bit, and reachable has the bits of those that a node leads to.
	bit, reachable := make([]uint64, len(order)), make([]uint64, len(order))
	for joins := range slices.Chunk(s.joins, 64) {
		first, last := joins[0], joins[len(joins)-1]
		for i, join := range joins {
			bit[join], first = 1<<i, min(first, s.earliestTail[join])
		}
		for node := last; node >= first; node-- {
			var direct, indirect uint64
			for _, head := range s.heads[s.start[node]:s.start[node+1]] {
				direct, indirect = direct|bit[head], indirect|reachable[head]
			}
			reachable[node] = direct | indirect
			if direct&indirect == 0 {
				continue
			}
			for i := s.start[node]; i < s.start[node+1]; i++ {
				if bit[s.heads[i]]&indirect != 0 {
					s.edges[i].deleted = true
				}
			}
		}
		clear(bit[first : last+1])
		clear(reachable[first : last+1])
		if err := p.budget.Spend(int(last-first+s.start[last]-s.start[first]) / 2); err != nil {
			return err
		}
	}
	return nil
}

// successors is the Sequence edges in flat arrays. Nodes are named by their place in the program order.
type successors struct {
	start        []int32 // where each node's edges begin in heads and edges
	heads        []int32
	edges        []*element
	joins        []int32 // ascending
	earliestTail []int32 // for each node, its first predecessor
}

// newSuccessors also deletes parallel edges, all but the one with the highest tag.
func newSuccessors(order []*element, position []int32) *successors {
	n := len(order)
	s := &successors{start: make([]int32, n+1), heads: make([]int32, 0, 2*n), edges: make([]*element, 0, 2*n), earliestTail: make([]int32, n)}
	tails, lastEdge := make([]int32, n), make([]int32, n)
	for at, node := range order {
		if tails[at] > 1 {
			s.joins = append(s.joins, int32(at))
		}
		for _, edge := range node.outputs() {
			if edge.kind != sequence {
				continue
			}
			head := position[edge.head().index]
			if tails[head] > 0 && lastEdge[head] >= s.start[at] {
				parallel := &s.edges[lastEdge[head]]
				if edge.tag > (*parallel).tag {
					edge, *parallel = *parallel, edge
				}
				edge.deleted = true
				continue
			}
			tails[head]++
			if tails[head] == 1 {
				s.earliestTail[head] = int32(at)
			}
			lastEdge[head] = int32(len(s.edges))
			s.heads, s.edges = append(s.heads, head), append(s.edges, edge)
		}
		s.start[at+1] = int32(len(s.edges))
	}
	return s
}
