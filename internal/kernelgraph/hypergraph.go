package kernelgraph

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/kernelgraph/document"
)

// element is a node or an edge. A node's neighbours are edges, and an edge's are nodes.
type element struct {
	tag      int
	typeName string
	in, out  []*element      // in neighbour order; they may hold deleted elements
	source   *document.Value // nil for what the pass adds
	position int32           // in the document's list
	index    int32           // of a node, in its graph's nodes
	kind     kind
	isEdge   bool
	deleted  bool
}

// hypergraph is the control graph or the coordinate graph. Deleting an element
// only marks it, so that it costs the same however many edges its neighbours have.
type hypergraph struct {
	name      string     // its key in the document
	elements  []*element // by ascending tag
	nodes     []*element // likewise
	byTag     map[int]*element
	nextTag   int
	source    *document.Value
	incidence incidence
}

func isDeleted(e *element) bool { return e.deleted }

// inputs and outputs are a node's remaining edges.
func (e *element) inputs() []*element {
	e.in = slices.DeleteFunc(e.in, isDeleted)
	return e.in
}

func (e *element) outputs() []*element {
	e.out = slices.DeleteFunc(e.out, isDeleted)
	return e.out
}

// tail and head are the two ends of a control edge.
func (e *element) tail() *element { return e.in[0] }
func (e *element) head() *element { return e.out[0] }

// children are the heads of a control node's edges of one kind.
func (e *element) children(k kind) iter.Seq[*element] {
	return func(yield func(*element) bool) {
		for _, edge := range e.out {
			if edge.kind == k && !edge.deleted && !yield(edge.head()) {
				return
			}
		}
	}
}

// remove deletes a node and its edges.
func (e *element) remove() {
	e.deleted = true
	for _, edges := range [][]*element{e.in, e.out} {
		for _, edge := range edges {
			edge.deleted = true
		}
	}
}

// name is the type without its family: "LoadTiled", "Body".
func (e *element) name() string {
	_, name, _ := strings.Cut(e.typeName, ".")
	return name
}

func (e *element) String() string {
	if e.kind == unknownKind {
		return fmt.Sprintf("%s %d", diag.Quote(e.typeName), e.tag)
	}
	return fmt.Sprintf("%s %d", e.name(), e.tag)
}

func byTag(a, b *element) int { return a.tag - b.tag }

func (h *hypergraph) add(e *element) *element {
	e.tag = h.nextTag
	h.nextTag++
	h.elements = append(h.elements, e)
	return e
}

func (h *hypergraph) addNOP() *element {
	node := h.add(&element{typeName: "Node.NOP", kind: nop, index: int32(len(h.nodes))})
	h.nodes = append(h.nodes, node)
	return node
}

// addEdge adds a control edge of the same type as model.
func (h *hypergraph) addEdge(model, tail, head *element) {
	edge := h.add(&element{typeName: model.typeName, kind: model.kind, isEdge: true, in: []*element{tail}, out: []*element{head}})
	tail.out, head.in = append(tail.out, edge), append(head.in, edge)
}

// place points an error at an element of the document, or at a field of it.
func (h *hypergraph) place(err error, e *element, path ...any) error {
	if err == nil || e.source == nil {
		return err
	}
	return diag.OnLine(diag.At(diag.At(err, path...), h.name, "elements", e.position), int(e.source.Line))
}

func (h *hypergraph) errorf(e *element, code, format string, args ...any) error {
	return h.place(diag.Invalidf(code, format, args...), e)
}

// listTags spells a few tags for a message.
func listTags(elements []*element, separator string) string {
	const most = 12
	var tags []string
	for _, e := range elements[:min(len(elements), most)] {
		tags = append(tags, fmt.Sprint(e.tag))
	}
	if len(elements) > most {
		tags = append(tags, "…")
	}
	return strings.Join(tags, separator)
}
