package ldsperf

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/check"
	"ldsperf/internal/diag"
	"ldsperf/internal/number"
	"ldsperf/internal/target"
)

// Shape is a workgroup's size in x, y and z. Those of y and z default to 1, so Shape{256} will do.
type Shape [3]int

var errBadShape = diag.Invalidf("bad_value", "want one to three positive sizes whose product is at most %d, as in %s", target.MaxWorkgroupSize, diag.ShapeExample)

// filled gives y and z their defaults, unless the whole shape is absent.
func (s Shape) filled() [3]int {
	if s == (Shape{}) {
		return s
	}
	return [3]int{s[0], cmp.Or(s[1], 1), cmp.Or(s[2], 1)}
}

func (s *Shape) set(sizes []string) error {
	if len(sizes) > len(s) {
		return errBadShape
	}
	*s = Shape{1, 1, 1}
	for i, size := range sizes {
		s[i], _ = strconv.Atoi(number.Plain(strings.TrimSpace(size))) // A failure gives a size that is refused below.
	}
	if !check.IsWorkgroup(*s) {
		return errBadShape
	}
	return nil
}

// MarshalJSON writes a list of three sizes.
func (s Shape) MarshalJSON() ([]byte, error) { return json.Marshal(s.filled()) }

// UnmarshalJSON reads a list of one to three sizes.
func (s *Shape) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	list, isList := strings.CutPrefix(string(text), "[")
	if !isList {
		return errBadShape
	}
	return s.set(strings.SplitN(strings.TrimSuffix(list, "]"), ",", len(s)+1))
}

// Kernargs are the values of a kernel's arguments, by their offsets in bytes.
type Kernargs map[int]int64

// MaxKernargs is the most arguments that one request may give.
const MaxKernargs = 1024

const maxKernargOffset = 1<<16 - 1

var kernargLimit = listLimit{MaxKernargs, "kernel arguments"}

func badKernargOffset(text string) error {
	return diag.Invalidf("bad_value", "%s is not an argument's offset in bytes, from 0 to %d", diag.Quote(text), maxKernargOffset)
}

// check holds arguments that were built in Go to the rules of those that are read from text.
func (k Kernargs) check() error {
	if len(k) > MaxKernargs {
		return kernargLimit.exceeded()
	}
	for _, offset := range slices.Sorted(maps.Keys(k)) {
		if offset < 0 || offset > maxKernargOffset {
			return diag.At(badKernargOffset(strconv.Itoa(offset)), offset)
		}
	}
	return nil
}

// parseKernargInteger reads 64 bits, signed or not, in decimal or hexadecimal.
func parseKernargInteger(text string) (int64, error) {
	text, base := number.Plain(strings.TrimSpace(text)), 10
	if digits, isHex := strings.CutPrefix(strings.ToLower(text), "0x"); isHex {
		text, base = digits, 16
	}
	if value, err := strconv.ParseUint(text, base, 64); err == nil {
		return int64(value), nil
	}
	return strconv.ParseInt(text, base, 64)
}

func (k *Kernargs) set(offsetText, valueText string) error {
	offset, err := parseKernargInteger(offsetText)
	if err != nil || offset < 0 || offset > maxKernargOffset {
		return badKernargOffset(offsetText)
	}
	value, err := parseKernargInteger(valueText)
	if err != nil {
		return diag.Invalidf("bad_value", "the argument at %d must be an integer of at most 64 bits, as in %s", offset, diag.ArgumentExample)
	}
	if _, given := (*k)[int(offset)]; given {
		return diag.Invalidf("bad_value", "the argument at %d is given twice", offset)
	}
	if len(*k) == MaxKernargs {
		return kernargLimit.exceeded()
	}
	if *k == nil {
		*k = Kernargs{}
	}
	(*k)[int(offset)] = value
	return nil
}

// UnmarshalJSON reads an object of values by offset.
func (k *Kernargs) UnmarshalJSON(text []byte) error { return decode(text, k, plainDecoding) }

// UnmarshalJSONFrom is UnmarshalJSON for a streaming decoder.
func (k *Kernargs) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case '{':
	case 'n':
		return dec.SkipValue()
	default:
		return wrongType(dec, `an object of values by offset, such as {"16": 32}`)
	}
	_, err := dec.ReadToken()
	for err == nil && dec.PeekKind() != '}' {
		var offset string
		var value jsontext.Value
		if err = json.UnmarshalDecode(dec, &offset); err == nil {
			value, err = dec.ReadValue()
		}
		if err == nil {
			if err := k.set(offset, string(value)); err != nil {
				return placed(dec.StackPointer(), err)
			}
		}
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	return err
}

// NamedKernargs are the values of a kernel's arguments, by their names.
type NamedKernargs map[string]int64

func (k *NamedKernargs) set(name, valueText string) error {
	value, err := parseKernargInteger(valueText)
	if err != nil {
		return diag.Invalidf("bad_value", "the argument %s must be an integer of at most 64 bits", diag.Quote(name))
	}
	if _, given := (*k)[name]; given {
		return diag.Invalidf("bad_value", "the argument %s is given twice", diag.Quote(name))
	}
	if *k == nil {
		*k = NamedKernargs{}
	}
	(*k)[name] = value
	return nil
}
