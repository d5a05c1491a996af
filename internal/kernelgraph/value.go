package kernelgraph

import (
	"math"
	"strconv"

	"ldsperf/internal/diag"
)

// shape is a value's type in JSON's terms.
type shape uint8

const (
	null shape = iota
	boolean
	number
	text
	list
	object
)

var shapeNames = [...]string{null: "null", boolean: "true or false", number: "a number", text: "a string", list: "a list", object: "a map"}

// value is a part of a document, whichever syntax it came in. It keeps the order
// of keys and the digits of numbers, in a fifth of the memory of a pair of yaml.Nodes.
type value struct {
	key   string // where it is a member of an object
	text  string // of a scalar
	items []value
	line  int32 // 0 in JSON
	shape shape
}

// maxKeyBytes keeps a key, however it is escaped, within the 1,024 characters that YAML allows one.
const maxKeyBytes = 250

var (
	errTooDeep       = diag.TooLargef("a graph may be nested %d deep", MaxNesting)
	errTooManyValues = diag.TooLargef("a graph may have %d values, not counting its orderTable", MaxValues)
)

func numberValue(key string, n int) value {
	return value{key: key, shape: number, text: strconv.Itoa(n)}
}

func (v *value) errorf(code, format string, args ...any) error {
	return diag.OnLine(diag.Invalidf(code, format, args...), int(v.line))
}

// get returns an object's member, or nil. It may be called on nil.
func (v *value) get(key string) *value {
	if v != nil && v.shape == object {
		for i := range v.items {
			if v.items[i].key == key {
				return &v.items[i]
			}
		}
	}
	return nil
}

// textOf returns a member's text, or "" where there is none.
func (v *value) textOf(key string) string {
	if member := v.get(key); member != nil {
		return member.text
	}
	return ""
}

// want checks a value's shape. YAML's empty value passes for an empty list.
func (v *value) want(s shape) error {
	if v.shape == s || v.shape == null && s == list {
		return nil
	}
	return v.errorf("wrong_type", "want %s, not %s", shapeNames[s], shapeNames[v.shape])
}

// require returns a member that must be there.
func (v *value) require(key string, s shape) (*value, error) {
	if err := v.want(object); err != nil {
		return nil, err
	}
	member := v.get(key)
	if member == nil {
		return nil, diag.At(v.errorf("required", "%s is required, as %s", key, shapeNames[s]), key)
	}
	if err := member.want(s); err != nil {
		return nil, diag.At(err, key)
	}
	return member, nil
}

// integer returns a member that must be a whole number of at least least.
func (v *value) integer(key string, least int) (int, error) {
	member, err := v.require(key, number)
	if err != nil {
		return 0, err
	}
	n, err := member.parseInteger(member.text, least)
	if err != nil {
		return 0, diag.At(err, key)
	}
	return n, nil
}

// parseInteger reads a value's text or key as one of rocRoller's ints.
func (v *value) parseInteger(digits string, least int) (int, error) {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil || int(n) < least {
		return 0, v.errorf("out_of_range", "want a whole number from %d to %d, not %s", least, math.MaxInt32, diag.Quote(digits))
	}
	return int(n), nil
}

// with returns a copy of an object with some of its members replaced.
func (v *value) with(members ...value) value {
	changed := *v
	changed.items = append([]value(nil), v.items...)
	for _, member := range members {
		if old := changed.get(member.key); old != nil {
			*old = member
		}
	}
	return changed
}

// checkKeys refuses an object with a repeated key.
func (v *value) checkKeys() error {
	seen := make(map[string]struct{})
	for i := range v.items {
		member := &v.items[i]
		if _, repeated := seen[member.key]; repeated {
			return diag.At(member.errorf("repeated_key", "the key %s is repeated", diag.Quote(member.key)), member.key)
		}
		seen[member.key] = struct{}{}
	}
	return nil
}

func checkKeyLength(key string) error {
	if len(key) > maxKeyBytes {
		return diag.TooLargef("a key may have %d bytes; %s is longer", maxKeyBytes, diag.Quote(key))
	}
	return nil
}

// isOrderTable recognises control.orderTable, which is derived from the rest and is dropped unread.
func isOrderTable(depth int, parentKey, key string) bool {
	return depth == 1 && parentKey == "control" && key == "orderTable"
}

// underLast places an error in the item that is being added to a list or an object.
func (v *value) underLast(err error) error {
	last := len(v.items) - 1
	if v.shape == object {
		return diag.At(err, v.items[last].key)
	}
	return diag.At(err, last)
}
