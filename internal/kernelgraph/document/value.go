package document

import (
	"math"
	"strconv"

	"ldsperf/internal/diag"
	"ldsperf/internal/number"
)

// Shape is a value's type in JSON's terms.
type Shape uint8

// The shapes.
const (
	Null Shape = iota
	Boolean
	Number
	String
	List
	Object
)

var shapeNames = [...]string{Null: "null", Boolean: "true or false", Number: "a number", String: "a string", List: "a list", Object: "a map"}

// Value is a part of a document, whichever syntax it came in. It keeps the order
// of keys and the digits of numbers, in a fifth of the memory of a pair of yaml.Nodes.
type Value struct {
	Key   string  // if it is a member of an object
	Text  string  // of a scalar
	Items []Value // of a list or an object
	Line  int32   // in the YAML text, or 0 if it came as JSON
	Shape Shape
}

// maxKeyBytes keeps a key, however it is escaped, within the 1,024 characters that YAML allows one.
const maxKeyBytes = 250

var (
	errTooDeep       = diag.TooLargef("a graph may be nested %d deep", MaxNesting)
	errTooManyValues = diag.TooLargef("a graph may have %d values, not counting its orderTable", MaxValues)
)

// NewNumber returns a whole number, as the member of an object that has the given key.
func NewNumber(key string, n int) Value {
	return Value{Key: key, Shape: Number, Text: strconv.Itoa(n)}
}

// Errorf refuses the document because of this value, and gives the value's line.
func (v *Value) Errorf(code, format string, args ...any) error {
	return diag.OnLine(diag.Invalidf(code, format, args...), int(v.Line))
}

// Get returns an object's member, or nil. It may be called on nil.
func (v *Value) Get(key string) *Value {
	if v != nil && v.Shape == Object {
		for i := range v.Items {
			if v.Items[i].Key == key {
				return &v.Items[i]
			}
		}
	}
	return nil
}

// TextOf returns a member's text, or "" where there is none.
func (v *Value) TextOf(key string) string {
	if member := v.Get(key); member != nil {
		return member.Text
	}
	return ""
}

// Want checks a value's shape. YAML's empty value passes for an empty list.
func (v *Value) Want(s Shape) error {
	if v.Shape == s || v.Shape == Null && s == List {
		return nil
	}
	return v.Errorf("wrong_type", "want %s, not %s", shapeNames[s], shapeNames[v.Shape])
}

// Require returns a member that must be there.
func (v *Value) Require(key string, s Shape) (*Value, error) {
	if err := v.Want(Object); err != nil {
		return nil, err
	}
	member := v.Get(key)
	if member == nil {
		return nil, diag.At(v.Errorf("required", "%s is required, as %s", key, shapeNames[s]), key)
	}
	if err := member.Want(s); err != nil {
		return nil, diag.At(err, key)
	}
	return member, nil
}

// Integer returns a member that must be a whole number no less than least.
func (v *Value) Integer(key string, least int) (int, error) {
	member, err := v.Require(key, Number)
	if err != nil {
		return 0, err
	}
	n, err := member.ParseInteger(member.Text, least)
	if err != nil {
		return 0, diag.At(err, key)
	}
	return n, nil
}

// ParseInteger reads a value's text or key as one of rocRoller's ints.
func (v *Value) ParseInteger(digits string, least int) (int, error) {
	plain := number.Plain(digits)
	if digits == v.Text {
		v.Text = plain // rocRoller could not read 64.0 back.
	}
	n, err := strconv.ParseInt(plain, 10, 32)
	if err != nil || int(n) < least {
		return 0, v.Errorf("out_of_range", "want a whole number from %d to %d, not %s", least, math.MaxInt32, diag.Quote(digits))
	}
	return int(n), nil
}

// With returns a copy of an object with some of its members replaced.
func (v *Value) With(members ...Value) Value {
	changed := *v
	changed.Items = append([]Value(nil), v.Items...)
	for _, member := range members {
		if old := changed.Get(member.Key); old != nil {
			*old = member
		}
	}
	return changed
}

// checkKeys refuses an object with a repeated key.
func (v *Value) checkKeys() error {
	seen := make(map[string]struct{})
	for i := range v.Items {
		member := &v.Items[i]
		if _, repeated := seen[member.Key]; repeated {
			return diag.At(member.Errorf("repeated_key", "the key %s is repeated", diag.Quote(member.Key)), member.Key)
		}
		seen[member.Key] = struct{}{}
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
func (v *Value) underLast(err error) error {
	last := len(v.Items) - 1
	if v.Shape == Object {
		return diag.At(err, v.Items[last].Key)
	}
	return diag.At(err, last)
}
