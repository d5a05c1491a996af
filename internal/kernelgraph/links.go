package kernelgraph

// links is an index of the coordinate graph, built in one sweep over its edges. Without it the pass would
// be quadratic, since a tile may have as many edges as there are operations that ask about it.
type links struct {
	across   map[step]neighbours
	fedByLDS map[*element]bool       // tiles with an LDS buffer one DataFlow edge upstream
	unrolls  map[*element][]*element // up to two Unroll coordinates that are split off beside a coordinate
}

// step is a way to leave a node: by the edges of one kind, in one direction.
type step struct {
	from     *element
	kind     kind
	backward bool
}

// neighbours is how many nodes a step can reach, and one of them.
type neighbours struct {
	count int
	last  *element
}

func newLinks(h *hypergraph) *links {
	l := &links{across: map[step]neighbours{}, fedByLDS: map[*element]bool{}, unrolls: map[*element][]*element{}}
	for _, edge := range h.elements {
		switch edge.kind {
		case view:
			l.addSteps(edge.out, edge.in, view, true)
			l.addSteps(edge.in, edge.out, view, false)
		case index, duplicateOf:
			l.addSteps(edge.in, edge.out, edge.kind, false)
		case dataFlow:
			if len(firstTwo(nil, edge.in, ldsBuffer)) > 0 {
				for _, node := range edge.out {
					l.fedByLDS[node] = true
				}
			}
		case split:
			unrolls := firstTwo(nil, edge.out, unroll)
			for _, node := range edge.out {
				l.unrolls[node] = firstTwo(l.unrolls[node], unrolls, unroll)
			}
		}
	}
	return l
}

func (l *links) addSteps(from, to []*element, k kind, backward bool) {
	if len(to) == 0 {
		return
	}
	for _, node := range from {
		s := step{node, k, backward}
		l.across[s] = neighbours{l.across[s].count + len(to), to[0]}
	}
}

// firstTwo adds nodes of a kind to a set until it has two, which is enough to tell one from several.
func firstTwo(set, nodes []*element, k kind) []*element {
	for _, node := range nodes {
		if node.kind == k && (len(set) == 0 || len(set) == 1 && set[0] != node) {
			set = append(set, node)
		}
	}
	return set
}

// after and before return the one node that edges of a kind lead to or come from.
// If there is none, or several, they return the node that they were given.
func (l *links) after(k kind, node *element) *element  { return l.follow(step{node, k, false}) }
func (l *links) before(k kind, node *element) *element { return l.follow(step{node, k, true}) }

func (l *links) follow(s step) *element {
	if found := l.across[s]; found.count == 1 {
		return found.last
	}
	return s.from
}
