package kernelgraph

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/kernelgraph/document"
)

// Read parses and checks a graph in rocRoller's YAML, or the same structure in JSON.
func Read(ctx context.Context, input []byte) (*Graph, error) {
	source, err := document.Parse(ctx, input)
	if err != nil {
		return nil, err
	}
	if source.Shape != document.Object {
		return nil, source.Errorf("wrong_type", "want a kernel graph: a map with control, coordinates and mapper")
	}

	g := &Graph{source: source}
	if g.control, err = readHypergraph(source, "control", controlKinds, MaxElements); err != nil {
		return nil, err
	}
	if len(g.control.nodes) > MaxControlNodes {
		return nil, diag.At(diag.TooLargef("a graph may have %d control nodes; this one has %d", MaxControlNodes, len(g.control.nodes)), "control", "elements")
	}
	if g.coordinates, err = readHypergraph(source, "coordinates", coordinateKinds, MaxElements-len(g.control.elements)); err != nil {
		return nil, err
	}
	if g.mapper, err = g.readMapper(); err != nil {
		return nil, err
	}
	if g.root, err = checkControl(g.control); err != nil {
		return nil, err
	}
	return g, ctx.Err()
}

// readHypergraph reads one of the two graphs, which may have so many elements.
func readHypergraph(root *document.Value, name string, kinds map[string]kind, maxElements int) (*hypergraph, error) {
	source, err := root.Require(name, document.Object)
	if err != nil {
		return nil, err
	}
	h := &hypergraph{name: name, source: source, nextTag: 1}
	if err := h.readElements(kinds, maxElements); err != nil {
		return nil, diag.At(err, name)
	}
	if err := h.readNextIndex(); err != nil {
		return nil, diag.At(err, name)
	}
	h.incidence, err = readIncidence(h)
	return h, diag.At(err, name)
}

func (h *hypergraph) readElements(kinds map[string]kind, maxElements int) error {
	sources, err := h.source.Require("elements", document.List)
	if err != nil {
		return err
	}
	if len(sources.Items) > maxElements {
		return diag.At(diag.TooLargef("a graph may have %d elements, control and coordinates together", MaxElements), "elements")
	}
	elements := make([]element, len(sources.Items))
	h.byTag = make(map[int]*element, len(elements))
	for i := range elements {
		e := &elements[i]
		e.source, e.position = &sources.Items[i], int32(i)
		if err := e.read(kinds); err != nil {
			return diag.At(err, "elements", i)
		}
		if first := h.byTag[e.tag]; first != nil {
			return diag.At(e.source.Errorf("repeated_id", "id %d is repeated: %v already has it", e.tag, first), "elements", i, "id")
		}
		h.byTag[e.tag] = e
		h.elements = append(h.elements, e)
		h.nextTag = max(h.nextTag, e.tag+1)
	}
	slices.SortFunc(h.elements, byTag)
	for _, e := range h.elements {
		if !e.isEdge {
			e.index = int32(len(h.nodes))
			h.nodes = append(h.nodes, e)
		}
	}
	return nil
}

func (e *element) read(kinds map[string]kind) error {
	tag, tagErr := e.source.Integer("id", 1)
	typeName, typeErr := e.source.Require("type", document.String)
	if err := cmp.Or(tagErr, typeErr); err != nil {
		return err
	}
	e.tag, e.typeName, e.kind = tag, typeName.Text, kinds[typeName.Text]
	family, name, _ := strings.Cut(e.typeName, ".")
	e.isEdge = family == "Edge"
	if name == "" || !e.isEdge && family != "Node" {
		return diag.At(typeName.Errorf("unknown_type", "element %d has the type %s; want Node.KIND or Edge.KIND", tag, diag.Quote(e.typeName)), "type")
	}
	return nil
}

// readNextIndex takes the first free tag from the document. Later versions of rocRoller do not write it.
func (h *hypergraph) readNextIndex() error {
	const key = "nextIndex"
	if h.source.Get(key) == nil {
		return nil
	}
	next, err := h.source.Integer(key, 1)
	if err != nil {
		return err
	}
	if next < h.nextTag {
		return diag.At(h.source.Get(key).Errorf("out_of_range", "nextIndex is %d, but id %d is in use; raise it or leave it out", next, h.nextTag-1), key)
	}
	h.nextTag = next
	return nil
}

// find returns the element that a member of a row names.
func (h *hypergraph) find(row *document.Value, key string) (*element, error) {
	tag, err := row.Integer(key, 1)
	if err != nil {
		return nil, err
	}
	e, err := h.lookup(row.Get(key), tag)
	if err != nil {
		return nil, diag.At(err, key)
	}
	return e, nil
}

func (h *hypergraph) lookup(at *document.Value, tag int) (*element, error) {
	if e := h.byTag[tag]; e != nil {
		return e, nil
	}
	return nil, at.Errorf("dangling_tag", "no element of %s has the id %d", h.name, tag)
}
