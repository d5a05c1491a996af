package kernelgraph

import (
	"ldsperf/internal/kernelgraph/document"
)

// Document returns the graph as it now stands, with every field that was read and not understood.
func (g *Graph) Document() *document.Value {
	return new(g.source.With(g.control.write(), g.coordinates.write(), g.mapper.write()))
}

func (h *hypergraph) write() document.Value {
	elements := document.Value{Key: "elements", Shape: document.List}
	for _, e := range h.elements {
		switch {
		case e.deleted:
		case e.source != nil:
			elements.Items = append(elements.Items, *e.source)
		default:
			elements.Items = append(elements.Items, document.Value{Shape: document.Object, Items: []document.Value{
				document.NewNumber("id", e.tag), {Key: "type", Shape: document.String, Text: e.typeName},
			}})
		}
	}
	return h.source.With(document.NewNumber("nextIndex", h.nextTag), elements, h.incidence.write(h))
}
