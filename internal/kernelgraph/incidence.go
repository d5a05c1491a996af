package kernelgraph

import (
	"cmp"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/kernelgraph/document"
)

// incidence is the form in which a document links nodes and edges. A graph is written in the form that it came in.
type incidence interface {
	write(h *hypergraph) document.Value
}

const incidenceKey = "incidence"

func readIncidence(h *hypergraph) (incidence, error) {
	if source := h.source.Get(incidenceKey); source != nil && source.Shape == document.Object {
		lists, err := readIncidenceLists(h, source)
		return lists, diag.At(err, incidenceKey)
	}
	source, err := h.source.Require(incidenceKey, document.List)
	if err != nil {
		return nil, err
	}
	rows, err := readIncidenceRows(h, source)
	return rows, diag.At(err, incidenceKey)
}

func checkLink(at *document.Value, src, dst *element) error {
	if src.isEdge == dst.isEdge {
		return at.Errorf("bad_incidence", "%v leads straight to %v; nodes and edges must alternate", src, dst)
	}
	return nil
}

// incidenceRows is the older form: a list of {src, dst, edgeOrder}.
type incidenceRows []incidenceRow

type incidenceRow struct {
	src, dst *element
	order    int
	source   *document.Value
}

func readIncidenceRows(h *hypergraph, source *document.Value) (incidenceRows, error) {
	type place struct {
		edge    *element
		order   int
		isInput bool
	}
	rows, taken := make(incidenceRows, 0, len(source.Items)), make(map[place]bool)
	for i := range source.Items {
		row, err := readIncidenceRow(h, &source.Items[i])
		if err != nil {
			return nil, diag.At(err, i)
		}
		p := place{edge: row.src, order: row.order}
		if row.dst.isEdge {
			p = place{edge: row.dst, order: row.order, isInput: true}
		}
		if taken[p] {
			return nil, diag.At(row.source.Errorf("bad_incidence", "%v has two nodes on one side with edgeOrder %d", p.edge, p.order), i)
		}
		taken[p] = true
		rows = append(rows, row)
		row.src.out, row.dst.in = append(row.src.out, row.dst), append(row.dst.in, row.src)
	}
	// In this form a node's edges go by tag. The order of an edge's nodes is never asked for.
	for _, node := range h.nodes {
		slices.SortFunc(node.in, byTag)
		slices.SortFunc(node.out, byTag)
	}
	return rows, nil
}

func readIncidenceRow(h *hypergraph, source *document.Value) (incidenceRow, error) {
	src, srcErr := h.find(source, "src")
	dst, dstErr := h.find(source, "dst")
	order, orderErr := source.Integer("edgeOrder", 0)
	if err := cmp.Or(srcErr, dstErr, orderErr); err != nil {
		return incidenceRow{}, err
	}
	return incidenceRow{src: src, dst: dst, order: order, source: source}, checkLink(source, src, dst)
}

func (rows incidenceRows) write(h *hypergraph) document.Value {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row incidenceRow) bool { return row.src.deleted || row.dst.deleted })
	for _, e := range h.elements {
		if e.isEdge && e.source == nil && !e.deleted {
			rows = append(rows, incidenceRow{src: e.tail(), dst: e}, incidenceRow{src: e, dst: e.head()})
		}
	}
	slices.SortFunc(rows, func(a, b incidenceRow) int { return cmp.Or(byTag(a.src, b.src), a.order-b.order, byTag(a.dst, b.dst)) })
	items := make([]document.Value, len(rows))
	for i, row := range rows {
		if row.source != nil {
			items[i] = *row.source
		} else {
			items[i] = document.Value{Shape: document.Object, Items: []document.Value{document.NewNumber("src", row.src.tag), document.NewNumber("dst", row.dst.tag), document.NewNumber("edgeOrder", 0)}}
		}
	}
	return document.Value{Key: incidenceKey, Shape: document.List, Items: items}
}
