package kernelgraph

// pathFinder reduces a few new edges without a sweep of the whole graph. It is enough when
// the graph was reduced before and each edge only shortens a path, for then no old edge is implied.
type pathFinder struct {
	*pass
	position []int32    // splicing out nodes leaves the order of the others valid
	seenFor  []*element // the edge for which a node was last searched
}

func (p *pass) newPathFinder() *pathFinder {
	return &pathFinder{p, p.positions(p.programOrder()), make([]*element, len(p.control.nodes))}
}

// reduce deletes those of the edges that others imply. They go by ascending tag, so the highest of parallel edges stays.
func (f *pathFinder) reduce(edges []*element) error {
	for _, edge := range edges {
		if edge.kind == sequence && !edge.deleted {
			edge.deleted = f.bypasses(edge, edge.tail())
		}
		if err := f.spend(1); err != nil {
			return err
		}
	}
	return nil
}

// bypasses reports whether other Sequence edges lead from a node to an edge's head.
func (f *pathFinder) bypasses(edge, from *element) bool {
	f.spent += len(from.out)
	goal := edge.head()
	for _, other := range from.outputs() {
		next := other.head()
		if other == edge || other.kind != sequence || f.seenFor[next.index] == edge || f.position[next.index] > f.position[goal.index] {
			continue
		}
		if f.seenFor[next.index] = edge; next == goal || f.bypasses(edge, next) {
			return true
		}
	}
	return false
}
