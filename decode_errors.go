package ldsperf

import (
	"bytes"
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
)

// explainJSON turns a decoding error into one that points into the text and says what is accepted there.
func explainJSON(err error, text []byte) *diag.Error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return &diag.Error{
			Kind: diag.Malformed, Code: "malformed", Pointer: shorten(syntax.JSONPointer),
			Line:   1 + bytes.Count(text[:min(int(syntax.ByteOffset), len(text))], []byte{'\n'}),
			Detail: fmt.Sprintf("%s is not valid JSON: %v", diag.TheInput, syntax.Err),
		}
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return &diag.Error{Kind: diag.Malformed, Code: "malformed", Detail: err.Error()}
	}
	explained := &diag.Error{Code: "wrong_type", Detail: "want " + describeType(semantic.GoType)}
	if fault, ok := errors.AsType[*diag.Error](semantic.Err); ok {
		*explained = *fault
	} else if fault, ok := errors.AsType[*Error](semantic.Err); ok { // of a request that lies inside this one
		*explained = diag.Error{Kind: diag.Kind(fault.Kind), Code: fault.Code, Pointer: fault.Pointer, Detail: cmp.Or(fault.hinted, fault.Detail)}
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
	case t == reflect.TypeFor[[]byte]():
		return "a string in base64"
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
		if name := jsonName(field); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}
