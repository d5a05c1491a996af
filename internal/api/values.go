package api

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
	"ldsperf/internal/formula"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// laneValues has a non-negative integer for each work-item, or ldsmodel.Inactive where the JSON has null.
type laneValues []int64

// tooManyDigits keeps a value, with any offset, inside 64 bits.
const tooManyDigits = 1e18

// UnmarshalJSONFrom is the hot path of a batch, and the usual decoding would read null as 0.
func (v *laneValues) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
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

// parseLaneValues reads a list that is known to be well-formed JSON.
func parseLaneValues(text []byte) (laneValues, error) {
	count := bytes.Count(text, []byte{','}) + 1
	if count > target.MaxWorkgroupSize {
		return nil, diag.Invalidf("wrong_length", "a list may have %d entries, one for each work-item of the largest workgroup", target.MaxWorkgroupSize)
	}
	values := make(laneValues, 0, count)
	for i := 1; i < len(text)-1; i++ {
		switch c := text[i]; {
		case c <= ' ' || c == ',':
		case c == 'n':
			values = append(values, ldsmodel.Inactive)
			i += len("ull")
		default:
			var value uint64
			for ; text[i]-'0' <= 9 && value < tooManyDigits; i++ {
				value = value*10 + uint64(text[i]-'0')
			}
			if end := text[i]; end > ' ' && end != ',' && end != ']' || value >= tooManyDigits {
				return nil, diag.At(diag.Invalidf("bad_value", "want a non-negative integer of at most 18 digits, or null for an inactive lane"), len(values))
			}
			values = append(values, int64(value))
		}
	}
	return values, nil
}

// checkLength refuses a list that is not for this workgroup.
func (w workgroup) checkLength(values laneValues) error {
	switch {
	case w.anyLength && len(values) == 0:
		return diag.Invalidf("wrong_length", "the list is empty; give an entry for each of 1 to %d work-items", target.MaxWorkgroupSize)
	case !w.anyLength && len(values) != w.size:
		return diag.Invalidf("wrong_length", "the list has %d entries and the workgroup %d work-items; give one for each, or set workgroup_size", len(values), w.size)
	}
	return nil
}

// parseFormula reads a formula and pays for evaluating it over the workgroup.
func (c *call) parseFormula(w workgroup, text string) (*formula.Formula, error) {
	f, err := formula.ParseLanes(text)
	if err != nil {
		return nil, err
	}
	if err := c.formulas.Spend(f, w.size); err != nil {
		return nil, err
	}
	return f, c.exert(f.Operations() * w.size)
}

// evaluate gives a formula's value for each work-item.
func (w workgroup) evaluate(f *formula.Formula) (laneValues, error) {
	values := make(laneValues, w.size)
	if err := f.EvalLanes(values, w.gpu.WaveSize); err != nil {
		return nil, err
	}
	for i, value := range values {
		if value < 0 || value >= tooManyDigits {
			return nil, diag.Invalidf("bad_value", "the formula gives %d for work-item %d; want a non-negative integer of at most 18 digits", value, i)
		}
	}
	return values, nil
}

// resolve gives the values of a formula, where there is one, or else of a list.
func (c *call) resolve(w workgroup, text *string, list laneValues) (laneValues, error) {
	if text == nil {
		return list, w.checkLength(list)
	}
	f, err := c.parseFormula(w, *text)
	if err != nil {
		return nil, err
	}
	return w.evaluate(f)
}
