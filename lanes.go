package ldsperf

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
	"ldsperf/internal/formula"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/number"
	"ldsperf/internal/target"
)

// Formula gives each work-item a value. It is integer arithmetic on tid, lane and
// wave that means the same in C and in Python, such as "64*(lane%16) + 16*(lane/16)".
type Formula string

// UnmarshalText refuses an empty formula, which would otherwise be taken for an absent one.
func (f *Formula) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		_, err := formula.ParseLanes("")
		return err
	}
	*f = Formula(text)
	return nil
}

// LaneValues has a non-negative integer, or Inactive, for each work-item.
type LaneValues []int64

// Inactive stands for a lane that EXEC disables. In JSON it is null.
const Inactive = ldsmodel.Inactive

// This bound keeps a value, with any offset, inside 64 bits.
const (
	maxLaneDigits = 18
	laneValueEnd  = 1e18 // one more than the largest value
)

var (
	errBadLaneValue = diag.Invalidf("bad_value", "want a non-negative integer of at most 18 digits, or null for an inactive lane")
	errTooManyLanes = diag.Invalidf("wrong_length", "a list may have %d entries, one for each work-item of the largest workgroup", target.MaxWorkgroupSize)
)

// check holds a list that was built in Go to the rules of one that is read from JSON.
func (v LaneValues) check() error {
	if len(v) > target.MaxWorkgroupSize {
		return errTooManyLanes
	}
	for i, value := range v {
		if value < Inactive || value >= laneValueEnd {
			return diag.At(errBadLaneValue, i)
		}
	}
	return nil
}

// MarshalJSON writes a list, with null for each inactive lane.
func (v LaneValues) MarshalJSON() ([]byte, error) { return v.appendJSON(nil, 0), nil }

// appendJSON writes the list with an offset added to each active lane.
func (v LaneValues) appendJSON(text []byte, offset int64) []byte {
	text = append(text, '[')
	for i, value := range v {
		if i > 0 {
			text = append(text, ',')
		}
		if value == Inactive {
			text = append(text, "null"...)
		} else {
			text = strconv.AppendInt(text, value+offset, 10)
		}
	}
	return append(text, ']')
}

// UnmarshalJSON reads a list, with null for each inactive lane.
func (v *LaneValues) UnmarshalJSON(text []byte) error { return decode(text, v, plainDecoding) }

// UnmarshalJSONFrom is UnmarshalJSON for a streaming decoder.
func (v *LaneValues) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case '[':
	case 'n':
		return dec.SkipValue()
	default:
		return wrongType(dec, "a list with an integer or null for each work-item")
	}
	text, err := dec.ReadValue()
	if err != nil {
		return err
	}
	if *v, err = parseLaneValues(text); err != nil {
		return placed(dec.StackPointer(), err)
	}
	return nil
}

// parseLaneValues reads a list that is known to be well-formed JSON. A batch
// spends most of its time here, so plain digits are read without a call.
func parseLaneValues(text []byte) (LaneValues, error) {
	count := bytes.Count(text, []byte{','}) + 1
	if count > target.MaxWorkgroupSize {
		return nil, errTooManyLanes
	}
	values := make(LaneValues, 0, count)
	for i := 1; i < len(text)-1; i++ {
		switch c := text[i]; {
		case c <= ' ' || c == ',':
		case c == 'n':
			values = append(values, Inactive)
			i += len("ull")
		default:
			start, value := i, uint64(0)
			for ; text[i]-'0' <= 9; i++ {
				value = value*10 + uint64(text[i]-'0')
			}
			if next := text[i]; next > ' ' && next != ',' && next != ']' || i-start > maxLaneDigits {
				i = start + bytes.IndexAny(text[start:], ", \t\r\n]")
				var err error
				value, err = strconv.ParseUint(number.Plain(string(text[start:i])), 10, 64)
				if err != nil || value >= laneValueEnd {
					return nil, diag.At(errBadLaneValue, len(values))
				}
			}
			values = append(values, int64(value))
		}
	}
	return values, nil
}
