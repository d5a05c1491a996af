package kernelgraph

import (
	"cmp"
	"slices"
	"strconv"

	"ldsperf/internal/diag"
)

// incidenceLists is the later form: two maps from a tag to its neighbours in order, one for each direction.
type incidenceLists struct {
	source       *value
	bySrc, byDst direction
}

// direction is one of the two maps.
type direction struct {
	key        string
	neighbours func(*element) *[]*element
	listed     map[*element]bool // an entry that was there stays, even when it is empty
}

func readIncidenceLists(h *hypergraph, source *value) (*incidenceLists, error) {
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

func (d direction) read(h *hypergraph, source *value) error {
	if entries := source.get(d.key); entries != nil && entries.shape == null {
		return nil
	}
	entries, err := source.require(d.key, object)
	if err != nil {
		return err
	}
	for i := range entries.items {
		if err := d.readEntry(h, &entries.items[i]); err != nil {
			return diag.At(err, d.key, entries.items[i].key)
		}
	}
	return nil
}

func (d direction) readEntry(h *hypergraph, entry *value) error {
	find := func(at *value, digits string) (*element, error) {
		tag, err := at.parseInteger(digits, 1)
		if err != nil {
			return nil, err
		}
		return h.lookup(at, tag)
	}
	e, err := find(entry, entry.key)
	if err = cmp.Or(err, entry.want(list)); err != nil {
		return err
	}
	if d.listed[e] {
		return entry.errorf("repeated_key", "%v is listed twice", e)
	}
	d.listed[e] = true
	for i := range entry.items {
		item := &entry.items[i]
		neighbour, err := find(item, item.text)
		if err = cmp.Or(item.want(number), err); err == nil {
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
			return l.source.errorf("bad_incidence", "%v comes after [%s] in %s, but after [%s] in %s",
				e, listTags(sources[e], ", "), l.bySrc.key, listTags(listed, ", "), l.byDst.key)
		}
	}
	return nil
}

func (l *incidenceLists) write(h *hypergraph) value {
	return l.source.with(l.bySrc.write(h), l.byDst.write(h))
}

func (d direction) write(h *hypergraph) value {
	entries := value{key: d.key, shape: object}
	for _, e := range h.elements {
		if e.deleted {
			continue
		}
		entry := value{key: strconv.Itoa(e.tag), shape: list, items: make([]value, 0, len(*d.neighbours(e)))}
		for _, neighbour := range *d.neighbours(e) {
			if !neighbour.deleted {
				entry.items = append(entry.items, numberValue("", neighbour.tag))
			}
		}
		if len(entry.items) > 0 || d.listed[e] {
			entries.items = append(entries.items, entry)
		}
	}
	return entries
}
