package ldsperf

import (
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
	"ldsperf/internal/ldsmodel"
)

// An audit gives an instruction's addresses as a list of lists: one for each address that it forms, with its offsets
// included. This file lets an access take them as they are.

var listOfLists = regexp.MustCompile(`^\[\s*\[`)

func (a *Access) decodeOne(text []byte) error {
	var given struct {
		Addresses jsontext.Value `json:"addresses"`
	}
	if json.Unmarshal(text, &given) != nil || !listOfLists.Match(given.Addresses) {
		return json.Unmarshal(text, a, plainDecoding)
	}
	var audited struct {
		*Access
		Lists []LaneValues `json:"addresses"`
	}
	audited.Access = a
	if err := json.Unmarshal(text, &audited, listsDecoding); err != nil {
		return err
	}
	a.Addresses, a.lists = audited.Lists[0], audited.Lists
	return nil
}

var listsDecoding = decoding(limitedList[LaneValues](listLimit{2, "lists of addresses in an access"}))

// takeLists gives an access that has the first of the lists its offsets.
func (a *Access) takeLists(access *ldsmodel.Access) error {
	if len(a.lists) != access.Opcode.Addresses() || a.Offset0 != nil || a.Offset1 != nil {
		return diag.At(diag.Invalidf("wrong_length", "lists of lists have their offsets in them, so give no offset0 or offset1, and %d for %s",
			access.Opcode.Addresses(), access.Opcode.Name), "addresses")
	}
	first, second := a.lists[0], a.lists[len(a.lists)-1]
	distance, isSet := int64(0), false
	for i := range max(len(first), len(second)) {
		if len(first) != len(second) || (first[i] == Inactive) != (second[i] == Inactive) || first[i] != Inactive && isSet && second[i]-first[i] != distance {
			return diag.At(diag.Invalidf("bad_value", "the two lists must have the same work-items active, and differ by one distance in all of them"), "addresses")
		}
		if first[i] != Inactive {
			distance, isSet = second[i]-first[i], true
		}
	}
	access.Offsets = [2]int64{0, distance}
	if distance < 0 {
		access.Addresses, access.Offsets = second, [2]int64{-distance, 0}
	}
	return nil
}
