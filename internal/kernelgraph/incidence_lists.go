package kernelgraph

import (
	"cmp"
	"slices"
	"strconv"

	"ldsperf/internal/diag"
	"ldsperf/internal/kernelgraph/document"
)

// incidenceLists is the later form: two maps from a tag to its neighbours in order, one for each direction.
type incidenceLists struct {
	source       *document.Value
	bySrc, byDst direction
}

// direction is one of the two maps.
type direction struct {
	key        string
	neighbours func(*element) *[]*element
	listed     map[*element]bool // an entry that was there stays, even when it is empty
}

func readIncidenceLists(h *hypergraph, source *document.Value) (*incidenceLists, error) {
	l := &incidenceLists{
		source: source,
		bySrc:  direction{"incidenceBySrc", func(e *element) *[]*element { return &e.out }, map[*element]bool{}},
		byDst:  direction{"incidenceByDst", func(e *element) *[]*element { return &e.in }, map[*element]bool{}},
	}
	if err := cmp.Or(l.bySrc.read(h, source), l.byDst.read(h, source)); err != nil {
		return nil, err
	}
	return l, l.checkAgreement(h)
}

func (d direction) read(h *hypergraph, source *document.Value) error {
	if entries := source.Get(d.key); entries != nil && entries.Shape == document.Null {
		return nil
	}
	entries, err := source.Require(d.key, document.Object)
	if err != nil {
		return err
	}
	for i := range entries.Items {
		if err := d.readEntry(h, &entries.Items[i]); err != nil {
			return diag.At(err, d.key, entries.Items[i].Key)
		}
	}
	return nil
}

func (d direction) readEntry(h *hypergraph, entry *document.Value) error {
	find := func(at *document.Value, digits string) (*element, error) {
		tag, err := at.ParseInteger(digits, 1)
		if err != nil {
			return nil, err
		}
		return h.lookup(at, tag)
	}
	e, err := find(entry, entry.Key)
	if err = cmp.Or(err, entry.Want(document.List)); err != nil {
		return err
	}
	if d.listed[e] {
		return entry.Errorf("repeated_key", "%v is listed twice", e)
	}
	d.listed[e] = true
	for i := range entry.Items {
		item := &entry.Items[i]
		neighbour, err := find(item, item.Text)
		if err = cmp.Or(item.Want(document.Number), err); err == nil {
			err = checkLink(item, e, neighbour)
		}
		if err != nil {
			return diag.At(err, i)
		}
		*d.neighbours(e) = append(*d.neighbours(e), neighbour)
	}
	return nil
}

// checkAgreement refuses a link that the two maps do not list equally often.
func (l *incidenceLists) checkAgreement(h *hypergraph) error {
	sources := make(map[*element][]*element, len(h.elements))
	for _, e := range h.elements {
		for _, dst := range e.out {
			sources[dst] = append(sources[dst], e)
		}
	}
	for _, e := range h.elements {
		if listed := slices.SortedFunc(slices.Values(e.in), byTag); !slices.Equal(listed, sources[e]) {
			return l.source.Errorf("bad_incidence", "%v comes after [%s] in %s, but after [%s] in %s",
				e, listTags(sources[e], ", "), l.bySrc.key, listTags(listed, ", "), l.byDst.key)
		}
	}
	return nil
}

func (l *incidenceLists) write(h *hypergraph) document.Value {
	return l.source.With(l.bySrc.write(h), l.byDst.write(h))
}

func (d direction) write(h *hypergraph) document.Value {
	entries := document.Value{Key: d.key, Shape: document.Object}
	for _, e := range h.elements {
		if e.deleted {
			continue
		}
		entry := document.Value{Key: strconv.Itoa(e.tag), Shape: document.List, Items: make([]document.Value, 0, len(*d.neighbours(e)))}
		for _, neighbour := range *d.neighbours(e) {
			if !neighbour.deleted {
				entry.Items = append(entry.Items, document.NewNumber("", neighbour.tag))
			}
		}
		if len(entry.Items) > 0 || d.listed[e] {
			entries.Items = append(entries.Items, entry)
		}
	}
	return entries
}
