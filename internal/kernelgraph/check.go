package kernelgraph

import (
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/kernelgraph/document"
)

// checkControl establishes what the pass relies on: every edge joins two nodes,
// there is no cycle, and all hangs from one Kernel, which it returns.
func checkControl(h *hypergraph) (root *element, err error) {
	var roots []*element
	for _, e := range h.elements {
		switch {
		case e.isEdge && e.kind == unknownKind:
			return nil, h.place(diag.Invalidf("unknown_type",
				"%v is not a control edge; use Edge.Sequence, Edge.Body, Edge.Else, Edge.Initialize or Edge.ForLoopIncrement", e), e, "type")
		case e.isEdge && (len(e.in) != 1 || len(e.out) != 1):
			return nil, h.errorf(e, "bad_incidence", "the control edge %v needs one input and one output, but incidence gives it %d and %d", e, len(e.in), len(e.out))
		case e.kind == forLoop:
			if _, err := e.source.Require("loopName", document.String); err != nil {
				return nil, h.place(err, e)
			}
		}
		if len(e.in) == 0 {
			roots = append(roots, e)
		}
	}
	if cycle := findCycle(h); cycle != nil {
		return nil, h.errorf(cycle[0], "cycle", "the control graph has a cycle through %v: %s", cycle[0], listTags(cycle, " -> "))
	}
	switch {
	case len(roots) == 0:
		return nil, diag.At(h.source.Errorf("no_root", "the control graph is empty; it needs a Node.Kernel"), h.name, "elements")
	case len(roots) > 1:
		stray := roots[0]
		if stray.kind == kernel {
			stray = roots[1]
		}
		return nil, h.errorf(stray, "several_roots", "no edge leads to %v, so the control graph has several roots (%s); only the Kernel may be one", stray, listTags(roots, ", "))
	case roots[0].kind != kernel:
		return nil, h.errorf(roots[0], "no_root", "the root of the control graph is %v; it must be a Node.Kernel", roots[0])
	}
	return roots[0], nil
}

// findCycle returns the nodes of a cycle, the first repeated at the end, or nil.
func findCycle(h *hypergraph) []*element {
	entered, left := make([]bool, len(h.nodes)), make([]bool, len(h.nodes))
	var path []*element
	var visit func(*element) bool
	visit = func(node *element) (found bool) {
		if left[node.index] {
			return false
		}
		path = append(path, node)
		if entered[node.index] {
			return true
		}
		entered[node.index] = true
		if slices.ContainsFunc(node.out, func(edge *element) bool { return visit(edge.head()) }) {
			return true
		}
		path = path[:len(path)-1]
		left[node.index] = true
		return false
	}
	if !slices.ContainsFunc(h.nodes, visit) {
		return nil
	}
	return path[slices.Index(path, path[len(path)-1]):]
}
