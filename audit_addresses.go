package ldsperf

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/check"
	"ldsperf/internal/lanes"
	"ldsperf/internal/target"
)

// AddressLists has a list for each address that an LDS instruction forms, with
// offsets included. A kernel can have millions, so they are made when asked for.
type AddressLists struct {
	site      *lanes.Site     // in a reply from Audit
	execution check.Execution // of the site; the zero value is its first
	decoded   []LaneValues    // in one that was read from JSON
}

// Lists returns one list, or two for a two-address opcode.
func (l AddressLists) Lists() []LaneValues {
	var lists []LaneValues
	l.each(func(addresses LaneValues, offset int64) {
		lists = append(lists, convertAll(addresses, func(address int64) int64 {
			if address == Inactive {
				return Inactive
			}
			return address + offset
		}))
	})
	return lists
}

// each visits the lists, each as addresses that last only for the visit and an offset to add to them.
func (l AddressLists) each(visit func(addresses LaneValues, offset int64)) {
	for _, list := range l.decoded {
		visit(list, 0)
	}
	if l.site != nil {
		var buffer [target.MaxWorkgroupSize]int64
		access := l.execution.Access(l.site, buffer[:])
		for _, offset := range access.Offsets[:access.Opcode.Addresses()] {
			visit(access.Addresses, offset)
		}
	}
}

func (l AddressLists) appendJSON(text []byte) []byte {
	text = append(text, '[')
	l.each(func(addresses LaneValues, offset int64) {
		if text[len(text)-1] == ']' {
			text = append(text, ',')
		}
		text = addresses.appendJSON(text, offset)
	})
	return append(text, ']')
}

// MarshalJSON writes a list of lists.
func (l AddressLists) MarshalJSON() ([]byte, error) { return l.appendJSON(nil), nil }

// MarshalJSONTo is MarshalJSON for a streaming encoder.
func (l AddressLists) MarshalJSONTo(enc *jsontext.Encoder) error {
	return enc.WriteValue(l.appendJSON(enc.AvailableBuffer()))
}

// UnmarshalJSON reads what MarshalJSON writes.
func (l *AddressLists) UnmarshalJSON(text []byte) error {
	*l = AddressLists{}
	return json.Unmarshal(text, &l.decoded)
}
