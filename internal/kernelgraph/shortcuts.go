package kernelgraph

// pathFinder deletes the implied edges among a few new ones, without a sweep of the whole graph. That is enough
// if the graph had no implied edge before and each new edge only shortens a path, since no old edge can then become implied.
type pathFinder struct {
	*pass
	position []int32    // splicing out nodes leaves the order of the others valid
	seenFor  []*element // the edge for which a node was last searched
}

func (p *pass) newPathFinder() *pathFinder {
	return &pathFinder{pass: p, position: p.positions(p.programOrder()), seenFor: make([]*element, len(p.control.nodes))}
}

// reduce deletes those of the edges that others imply. They go by ascending tag, so the highest of parallel edges stays.
func (f *pathFinder) reduce(edges []*element) error {
	for _, edge := range edges {
		if edge.kind == sequence && !edge.deleted {
			edge.deleted = f.bypasses(edge, edge.tail())
		}
		if err := f.budget.Spend(1); err != nil {
			return err
		}
	}
	return nil
}

// bypasses reports whether other Sequence edges lead from a node to an edge's head.
func (f *pathFinder) bypasses(edge, from *element) bool {
	_ = f.budget.Spend(len(from.out)) // checked once the search has ended
	goal := edge.head()
	for _, other := range from.outputs() {
		next := other.head()
		if other == edge || other.kind != sequence || f.seenFor[next.index] == edge || f.position[next.index] > f.position[goal.index] {
			continue
		}
		f.seenFor[next.index] = edge
		if next == goal || f.bypasses(edge, next) {
			return true
		}
	}
	return false
}
