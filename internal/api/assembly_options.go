package api

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
	"ldsperf/internal/inspect"
	"ldsperf/internal/target"
)

// Limits on the kernel arguments of one request.
const (
	maxKernargs      = 1024
	maxKernargOffset = 1<<16 - 1
)

// readQuery takes the options that come with a file. An empty one is as good as none, which suits forms.
func (r *assemblyRequest) readQuery(raw string) error {
	// A target id's "+" is no blank.
	query, err := url.ParseQuery(strings.ReplaceAll(raw, "+", "%2B"))
	if err != nil {
		return diag.Malformedf("the query cannot be read: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if len(query[name]) > 1 {
			err = diag.Invalidf("bad_value", "the option %s is given twice", diag.Quote(name))
		} else {
			err = r.setOption(name, strings.TrimSpace(query.Get(name)))
		}
		if err != nil {
			return diag.At(err, name[:min(len(name), 80)])
		}
	}
	return nil
}

func (r *assemblyRequest) setOption(name, text string) (err error) {
	integer := func() (*int, error) {
		value, err := strconv.Atoi(text)
		if err != nil {
			return nil, diag.Invalidf("wrong_type", "want an integer")
		}
		return &value, nil
	}
	options := []string{"arch", "detail", "kernargs", "kernel", "memory_latency_cycles", "wave_size", "workgroup"}
	switch {
	case !slices.Contains(options, name):
		return diag.Invalidf("unknown_field", "unknown option %s; the options are %s", diag.Quote(name), strings.Join(options, ", "))
	case name == "detail":
		if r.Detail, err = strconv.ParseBool(text); err != nil {
			return diag.Invalidf("wrong_type", "want true or false")
		}
	case text == "":
	case name == "arch":
		r.Arch = text
	case name == "kernel":
		r.Kernel = text
	case name == "wave_size":
		r.WaveSize, err = integer()
	case name == "memory_latency_cycles":
		r.MemoryLatency, err = integer()
	case name == "workgroup":
		return r.Workgroup.set(strings.Split(strings.ReplaceAll(strings.ToLower(text), ",", "x"), "x"))
	default:
		for pair := range strings.SplitSeq(text, ",") {
			offset, value, _ := strings.Cut(pair, ":")
			if err := r.Kernargs.set(offset, value); err != nil {
				return err
			}
		}
	}
	return err
}

// workgroupShape is all zeros where it is not given.
type workgroupShape [3]int

var errBadShape = diag.Invalidf("bad_value", "want one to three positive sizes whose product is at most %d, as in [128, 2, 1] or ?workgroup=128x2", target.MaxWorkgroupSize)

func (s *workgroupShape) set(sizes []string) error {
	if len(sizes) > len(s) {
		return errBadShape
	}
	*s = workgroupShape{1, 1, 1}
	for i, size := range sizes {
		s[i], _ = strconv.Atoi(strings.TrimSpace(size))
	}
	if !inspect.IsWorkgroup(*s) {
		return errBadShape
	}
	return nil
}

func (s *workgroupShape) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	list, isList := strings.CutPrefix(string(text), "[")
	if !isList {
		return errBadShape
	}
	return s.set(strings.SplitN(strings.TrimSuffix(list, "]"), ",", len(s)+1))
}

// kernelArguments are values by their offsets.
type kernelArguments map[int]int64

func parseInteger(text string) (int64, error) {
	text, base := strings.TrimSpace(text), 10
	if digits, isHex := strings.CutPrefix(strings.ToLower(text), "0x"); isHex {
		text, base = digits, 16
	}
	if value, err := strconv.ParseUint(text, base, 64); err == nil {
		return int64(value), nil
	}
	return strconv.ParseInt(text, base, 64)
}

func (k *kernelArguments) set(offsetText, valueText string) error {
	offset, err := parseInteger(offsetText)
	if err != nil || offset < 0 || offset > maxKernargOffset {
		return diag.Invalidf("bad_value", "%s is not an argument's offset in bytes, from 0 to %d", diag.Quote(offsetText), maxKernargOffset)
	}
	value, err := parseInteger(valueText)
	if err != nil {
		return diag.Invalidf("bad_value", `the argument at %d must be an integer of at most 64 bits, as in {"16": 32} or ?kernargs=16:32`, offset)
	}
	if _, given := (*k)[int(offset)]; given {
		return diag.Invalidf("bad_value", "the argument at %d is given twice", offset)
	}
	if len(*k) == maxKernargs {
		return tooMany(maxKernargs, "kernel arguments")
	}
	if *k == nil {
		*k = kernelArguments{}
	}
	(*k)[int(offset)] = value
	return nil
}

func (k *kernelArguments) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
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
