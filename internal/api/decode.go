package api

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
)

var strict = json.RejectUnknownMembers(true)

// decode reads the body into a request and checks its validate tags.
func (c *call) decode(request any) error {
	if err := json.Unmarshal(c.body, request, strict); err != nil {
		// A wrong value may stand before the point at which the body stops being JSON.
		if malformed := json.Unmarshal(c.body, new(skipped)); malformed != nil && !isTooLarge(err) {
			err = malformed
		}
		return explainJSON(err, c.body)
	}
	return c.check(request)
}

// skipped takes any JSON value.
type skipped struct{}

func (*skipped) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	_, err := dec.ReadValue()
	return err
}

func isTooLarge(err error) bool {
	fault, ok := errors.AsType[*diag.Error](err)
	return ok && fault.Kind == diag.TooLarge
}

// explainJSON turns a decoding error into one that points into the text and says what is accepted there.
func explainJSON(err error, text []byte) *diag.Error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return &diag.Error{
			Kind: diag.Malformed, Code: "malformed", Pointer: shorten(syntax.JSONPointer),
			Line:   1 + bytes.Count(text[:min(int(syntax.ByteOffset), len(text))], []byte{'\n'}),
			Detail: fmt.Sprintf("the body is not valid JSON: %v", syntax.Err),
		}
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return &diag.Error{Kind: diag.Malformed, Code: "malformed", Detail: err.Error()}
	}
	explained := &diag.Error{Code: "wrong_type", Detail: "want " + describeType(semantic.GoType)}
	if fault, ok := errors.AsType[*diag.Error](semantic.Err); ok {
		*explained = *fault
	} else if errors.Is(semantic.Err, json.ErrUnknownName) {
		explained.Code = "unknown_field"
		explained.Detail = fmt.Sprintf("unknown field %s; the fields here are %s",
			diag.Quote(semantic.JSONPointer.LastToken()), strings.Join(fieldNames(semantic.GoType), ", "))
	}
	explained.Pointer = shorten(semantic.JSONPointer) + explained.Pointer
	return explained
}

// shorten backs out of a pointer that a caller's long keys or deep nesting made too long to show.
func shorten(pointer jsontext.Pointer) string {
	const longest = 200
	if len(pointer) > longest {
		pointer = pointer[:longest].Parent()
	}
	return string(pointer)
}

func describeType(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.String || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Slice:
		return "a list"
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		return "an object"
	case t.Kind() == reflect.Float64:
		return "a number"
	case reflect.Zero(t).CanUint():
		return fmt.Sprintf("a non-negative integer of at most %d bits", t.Bits())
	}
	return "an integer of at most 64 bits"
}

func fieldNames(t reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(t) {
		if name := jsonName(field); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// decodeList reads a JSON list with next, which consumes one item each time.
// It stops at the limit, since a short text can hold very many items.
func decodeList[T any](dec *jsontext.Decoder, limit int, what string, next func(*T) error) ([]T, error) {
	switch dec.PeekKind() {
	case '[':
	case 'n':
		return nil, dec.SkipValue()
	default:
		return nil, wrongType(dec, "a list of "+what)
	}
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	items := []T{}
	for dec.PeekKind() != ']' {
		if len(items) == limit {
			return nil, placed(dec.StackPointer().Parent(), tooMany(limit, what))
		}
		items = append(items, *new(T))
		if err := next(&items[len(items)-1]); err != nil {
			return nil, err
		}
	}
	_, err := dec.ReadToken()
	return items, err
}

// decodeItems is decodeList for items that need no special reading.
func decodeItems[T any](dec *jsontext.Decoder, limit int, what string) ([]T, error) {
	return decodeList(dec, limit, what, func(item *T) error { return json.UnmarshalDecode(dec, item) })
}

func tooMany(limit int, what string) error {
	return diag.TooLargef("a request may have %d %s; split it", limit, what)
}

// wrongType refuses the decoder's next value.
func wrongType(dec *jsontext.Decoder, want string) error {
	if err := dec.SkipValue(); err != nil {
		return err
	}
	return placed(dec.StackPointer(), diag.Invalidf("wrong_type", "want %s", want))
}

// placed keeps the decoder from guessing where an error belongs.
func placed(pointer jsontext.Pointer, err error) error {
	return &json.SemanticError{JSONPointer: pointer, Err: err, GoType: reflect.TypeFor[skipped]()}
}
