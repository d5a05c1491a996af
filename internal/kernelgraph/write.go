package kernelgraph

import "github.com/go-json-experiment/json/jsontext"

// document is the graph as it now stands, with all that was only carried through.
func (g *Graph) document() *value {
	document := g.source.with(g.control.write(), g.coordinates.write(), g.mapper.write())
	return &document
}

func (h *hypergraph) write() value {
	elements := value{key: "elements", shape: list}
	for _, e := range h.elements {
		switch {
		case e.deleted:
		case e.source != nil:
			elements.items = append(elements.items, *e.source)
		default:
			elements.items = append(elements.items, value{shape: object, items: []value{
				numberValue("id", e.tag), {key: "type", shape: text, text: e.typeName},
			}})
		}
	}
	return h.source.with(numberValue("nextIndex", h.nextTag), elements, h.incidence.write(h))
}

// MarshalJSONTo writes the structure of rocRoller's YAML as JSON.
func (g *Graph) MarshalJSONTo(enc *jsontext.Encoder) error { return g.document().writeJSON(enc) }

func (v *value) writeJSON(enc *jsontext.Encoder) error {
	begin, end := jsontext.BeginArray, jsontext.EndArray
	switch {
	case v.shape == object:
		begin, end = jsontext.BeginObject, jsontext.EndObject
	case v.shape == text, v.shape == number && !isJSONNumber(v.text):
		return enc.WriteToken(jsontext.String(v.text))
	case v.shape != list:
		return enc.WriteValue(append(enc.AvailableBuffer(), v.text...))
	}
	if err := enc.WriteToken(begin); err != nil {
		return err
	}
	for i := range v.items {
		if v.shape == object {
			if err := enc.WriteToken(jsontext.String(v.items[i].key)); err != nil {
				return err
			}
		}
		if err := v.items[i].writeJSON(enc); err != nil {
			return err
		}
	}
	return enc.WriteToken(end)
}
