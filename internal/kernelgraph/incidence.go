package kernelgraph

import (
	"cmp"
	"slices"

	"ldsperf/internal/diag"
)

// incidence is the form in which a document links nodes and edges. A graph is written in the form that it came in.
type incidence interface {
	write(h *hypergraph) value
}

const incidenceKey = "incidence"

func readIncidence(h *hypergraph) (incidence, error) {
	if source := h.source.get(incidenceKey); source != nil && source.shape == object {
		lists, err := readIncidenceLists(h, source)
		return lists, diag.At(err, incidenceKey)
	}
	source, err := h.source.require(incidenceKey, list)
	if err != nil {
		return nil, err
	}
	rows, err := readIncidenceRows(h, source)
	return rows, diag.At(err, incidenceKey)
}

func checkLink(at *value, src, dst *element) error {
	if src.isEdge == dst.isEdge {
		return at.errorf("bad_incidence", "%v leads straight to %v; nodes and edges must alternate", src, dst)
	}
	return nil
}

// incidenceRows is the older form: a list of {src, dst, edgeOrder}.
type incidenceRows []incidenceRow

type incidenceRow struct {
	src, dst *element
	order    int
	source   *value
}

func readIncidenceRows(h *hypergraph, source *value) (incidenceRows, error) {
	type place struct {
		edge    *element
		order   int
		isInput bool
	}
	rows, taken := make(incidenceRows, 0, len(source.items)), make(map[place]bool)
	for i := range source.items {
		row, err := readIncidenceRow(h, &source.items[i])
		if err != nil {
			return nil, diag.At(err, i)
		}
		p := place{row.src, row.order, false}
		if row.dst.isEdge {
			p = place{row.dst, row.order, true}
		}
		if taken[p] {
			return nil, diag.At(row.source.errorf("bad_incidence", "%v has two nodes on one side with edgeOrder %d", p.edge, p.order), i)
		}
		taken[p], rows = true, append(rows, row)
		row.src.out, row.dst.in = append(row.src.out, row.dst), append(row.dst.in, row.src)
	}
	// In this form a node's edges go by tag. The order of an edge's nodes is never asked for.
	for _, node := range h.nodes {
		slices.SortFunc(node.in, byTag)
		slices.SortFunc(node.out, byTag)
	}
	return rows, nil
}

func readIncidenceRow(h *hypergraph, source *value) (incidenceRow, error) {
	src, srcErr := h.find(source, "src")
	dst, dstErr := h.find(source, "dst")
	order, orderErr := source.integer("edgeOrder", 0)
	if err := cmp.Or(srcErr, dstErr, orderErr); err != nil {
		return incidenceRow{}, err
	}
	return incidenceRow{src, dst, order, source}, checkLink(source, src, dst)
}

func (rows incidenceRows) write(h *hypergraph) value {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row incidenceRow) bool { return row.src.deleted || row.dst.deleted })
	for _, e := range h.elements {
		if e.isEdge && e.source == nil && !e.deleted {
			rows = append(rows, incidenceRow{src: e.tail(), dst: e}, incidenceRow{src: e, dst: e.head()})
		}
	}
	slices.SortFunc(rows, func(a, b incidenceRow) int { return cmp.Or(byTag(a.src, b.src), a.order-b.order, byTag(a.dst, b.dst)) })
	items := make([]value, len(rows))
	for i, row := range rows {
		if row.source != nil {
			items[i] = *row.source
		} else {
			items[i] = value{shape: object, items: []value{numberValue("src", row.src.tag), numberValue("dst", row.dst.tag), numberValue("edgeOrder", 0)}}
		}
	}
	return value{key: incidenceKey, shape: list, items: items}
}
