package kernelgraph

import "slices"

// programOrder lists the control nodes so that each comes before all that it leads to.
// Which of two unordered nodes comes first decides which duplicate is kept, so the
// order in which the kinds of edge are followed is rocRoller's.
func (g *Graph) programOrder() []*element {
	seen, order := make([]bool, len(g.control.nodes)), make([]*element, 0, len(g.control.nodes))
	var visit func(*element)
	visit = func(node *element) {
		seen[node.index] = true
		edges := node.outputs()
		for _, k := range [...]kind{sequence, increment, orElse, body, initialize} {
			for _, edge := range edges {
				if edge.kind == k && !seen[edge.head().index] {
					visit(edge.head())
				}
			}
		}
		order = append(order, node)
	}
	visit(g.root)
	slices.Reverse(order)
	return order
}

// positions gives each node's place in an order, by the node's index.
func (g *Graph) positions(order []*element) []int32 {
	position := make([]int32, len(g.control.nodes))
	for i, node := range order {
		position[node.index] = int32(i)
	}
	return position
}
