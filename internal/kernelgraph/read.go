package kernelgraph

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"ldsperf/internal/diag"
)

// Read parses and checks a graph in rocRoller's YAML, or the same structure in JSON.
func Read(ctx context.Context, input []byte) (*Graph, error) {
	if !utf8.Valid(input) {
		return nil, diag.Malformedf("the body is not UTF-8 text; if it is compressed, %s", diag.Decompress)
	}
	parse := parseYAML
	if jsonStart.Match(input) {
		parse = parseJSON
	}
	document, err := parse(ctx, input)
	if err != nil {
		return nil, err
	}
	if document.shape != object {
		return nil, document.errorf("wrong_type", "want a kernel graph: a map with control, coordinates and mapper")
	}

	g := &Graph{source: document}
	if g.control, err = readHypergraph(document, "control", controlKinds, MaxElements); err != nil {
		return nil, err
	}
	if len(g.control.nodes) > MaxControlNodes {
		return nil, diag.At(diag.TooLargef("a graph may have %d control nodes; this one has %d", MaxControlNodes, len(g.control.nodes)), "control", "elements")
	}
	if g.coordinates, err = readHypergraph(document, "coordinates", coordinateKinds, MaxElements-len(g.control.elements)); err != nil {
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

// contextReader stops a parser, which takes no context, when the context ends.
type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

func readHypergraph(document *value, name string, kinds map[string]kind, room int) (*hypergraph, error) {
	source, err := document.require(name, object)
	if err != nil {
		return nil, err
	}
	h := &hypergraph{name: name, source: source, nextTag: 1}
	if err = h.readElements(kinds, room); err == nil {
		err = h.readNextIndex()
	}
	if err == nil {
		h.incidence, err = readIncidence(h)
	}
	return h, diag.At(err, name)
}

func (h *hypergraph) readElements(kinds map[string]kind, room int) error {
	sources, err := h.source.require("elements", list)
	if err != nil {
		return err
	}
	if len(sources.items) > room {
		return diag.At(diag.TooLargef("a graph may have %d elements, control and coordinates together", MaxElements), "elements")
	}
	elements := make([]element, len(sources.items))
	h.byTag = make(map[int]*element, len(elements))
	for i := range elements {
		e := &elements[i]
		e.source, e.position = &sources.items[i], int32(i)
		if err := e.read(kinds); err != nil {
			return diag.At(err, "elements", i)
		}
		if first := h.byTag[e.tag]; first != nil {
			return diag.At(e.source.errorf("repeated_id", "id %d is repeated: %v already has it", e.tag, first), "elements", i, "id")
		}
		h.byTag[e.tag], h.elements = e, append(h.elements, e)
		h.nextTag = max(h.nextTag, e.tag+1)
	}
	slices.SortFunc(h.elements, byTag)
	for _, e := range h.elements {
		if !e.isEdge {
			e.index, h.nodes = int32(len(h.nodes)), append(h.nodes, e)
		}
	}
	return nil
}

func (e *element) read(kinds map[string]kind) error {
	tag, tagErr := e.source.integer("id", 1)
	typeName, typeErr := e.source.require("type", text)
	if err := cmp.Or(tagErr, typeErr); err != nil {
		return err
	}
	e.tag, e.typeName, e.kind = tag, typeName.text, kinds[typeName.text]
	family, name, _ := strings.Cut(e.typeName, ".")
	if e.isEdge = family == "Edge"; name == "" || !e.isEdge && family != "Node" {
		return diag.At(typeName.errorf("unknown_type", "element %d has the type %s; want Node.KIND or Edge.KIND", tag, diag.Quote(e.typeName)), "type")
	}
	return nil
}

// readNextIndex takes the first free tag from the document. Later versions of rocRoller do not write it.
func (h *hypergraph) readNextIndex() error {
	const key = "nextIndex"
	if h.source.get(key) == nil {
		return nil
	}
	next, err := h.source.integer(key, 1)
	if err != nil {
		return err
	}
	if next < h.nextTag {
		return diag.At(h.source.get(key).errorf("out_of_range", "nextIndex is %d, but id %d is in use; raise it or leave it out", next, h.nextTag-1), key)
	}
	h.nextTag = next
	return nil
}

// find returns the element that a member of a row names.
func (h *hypergraph) find(row *value, key string) (*element, error) {
	tag, err := row.integer(key, 1)
	if err != nil {
		return nil, err
	}
	e, err := h.lookup(row.get(key), tag)
	if err != nil {
		return nil, diag.At(err, key)
	}
	return e, nil
}

func (h *hypergraph) lookup(at *value, tag int) (*element, error) {
	if e := h.byTag[tag]; e != nil {
		return e, nil
	}
	return nil, at.errorf("dangling_tag", "no element of %s has the id %d", h.name, tag)
}
