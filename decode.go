package ldsperf

import (
	"bytes"
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
	"ldsperf/internal/number"
)

// decoding returns the options for reading a request: unknown fields are refused,
// whole numbers may be written as 64.0, and the given lists are read by their own rules.
func decoding(lists ...*json.Unmarshalers) json.Options {
	integers := []*json.Unmarshalers{
		json.UnmarshalFromFunc(decodeInteger[int]), json.UnmarshalFromFunc(decodeInteger[int64]), json.UnmarshalFromFunc(decodeInteger[uint8]),
	}
	return json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(json.JoinUnmarshalers(append(integers, lists...)...)))
}

var plainDecoding = decoding()

// decode reads JSON into a value. Its error is an *Error that points into the text.
func decode(text []byte, value any, options json.Options) error {
	err := json.Unmarshal(text, value, options)
	if err == nil {
		return nil
	}
	// A wrong value may stand before the point at which the text stops being JSON.
	if fault, ok := errors.AsType[*diag.Error](err); !ok || fault.Kind != diag.TooLarge {
		if malformed := json.Unmarshal(text, new(anyValue)); malformed != nil {
			err = malformed
		}
	}
	return newError(context.Background(), explainJSON(err, text))
}

// A request's own int fields mean "the default" when they are 0, and none of them
// may be 0 otherwise. JSON can tell the two apart, so a 0 that it spells out is
// kept as writtenZero, which is below every field's range and is refused later.
const (
	writtenZero = math.MinInt
	notWritten  = math.MinInt + 1
)

// decodeRequest is decode for a pointer to a request's fields.
func decodeRequest(text []byte, request any, options json.Options) error {
	if string(bytes.TrimSpace(text)) == "null" {
		return nil
	}
	fields := reflect.ValueOf(request).Elem()
	replaceInts(fields, 0, notWritten)
	err := decode(text, request, options)
	replaceInts(fields, 0, writtenZero)
	replaceInts(fields, notWritten, 0)
	return err
}

func replaceInts(fields reflect.Value, old, replacement int64) {
	for i := range fields.NumField() {
		if field := fields.Field(i); field.Kind() == reflect.Int && field.Int() == old {
			field.SetInt(replacement)
		}
	}
}

// decodeInteger reads a whole number, and leaves the value alone for null.
func decodeInteger[T int | int64 | uint8](dec *jsontext.Decoder, value *T) error {
	text, err := dec.ReadValue()
	if err != nil || text.Kind() == 'n' {
		return err
	}
	parsed, err := strconv.ParseInt(number.Plain(string(text)), 10, 64)
	if err != nil || int64(T(parsed)) != parsed {
		return placed(dec.StackPointer(), diag.Invalidf("wrong_type", "want %s", describeType(reflect.TypeFor[T]())))
	}
	*value = T(parsed)
	return nil
}

// anyValue takes any JSON value, and keeps nothing of it.
type anyValue struct{}

func (*anyValue) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	_, err := dec.ReadValue()
	return err
}

// limitedList makes every list of T in a request stop at a limit.
func limitedList[T any](limit listLimit) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(dec *jsontext.Decoder, list *[]T) error {
		return decodeList(dec, list, limit, func(item *T) error { return json.UnmarshalDecode(dec, item) })
	})
}

// decodeList reads a JSON list or null, calling next to consume each item.
func decodeList[T any](dec *jsontext.Decoder, list *[]T, limit listLimit, next func(*T) error) error {
	switch dec.PeekKind() {
	case '[':
	case 'n':
		*list = nil
		return dec.SkipValue()
	default:
		return wrongType(dec, "a list of "+limit.items)
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	// The items are gathered in chunks and copied once. Growing one slice would copy a long list several times over.
	const shortestChunk, longestChunk = 4, 512
	var full [][]T
	chunk := []T{}
	for count := 0; dec.PeekKind() != ']'; count++ {
		if count == limit.most {
			return placed(dec.StackPointer().Parent(), limit.exceeded())
		}
		if len(chunk) == cap(chunk) {
			if count > 0 {
				full = append(full, chunk)
			}
			chunk = make([]T, 0, min(max(count, shortestChunk), longestChunk))
		}
		chunk = chunk[:len(chunk)+1]
		if err := next(&chunk[len(chunk)-1]); err != nil {
			return err
		}
	}
	*list = chunk
	if full != nil {
		*list = slices.Concat(append(full, chunk)...)
	}
	_, err := dec.ReadToken()
	return err
}

// wrongType refuses the decoder's next value.
func wrongType(dec *jsontext.Decoder, want string) error {
	if err := dec.SkipValue(); err != nil {
		return err
	}
	return placed(dec.StackPointer(), diag.Invalidf("wrong_type", "want %s", want))
}

// placed says where in the text an error belongs, so that the decoder does not guess.
func placed(pointer jsontext.Pointer, err error) error {
	return &json.SemanticError{JSONPointer: pointer, Err: err, GoType: reflect.TypeFor[anyValue]()}
}
