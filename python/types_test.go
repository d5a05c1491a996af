package python

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"ldsperf"
)

var update = flag.Bool("update", false, "rewrite ldsperf/types.py")

const preamble = `"""The requests and replies. Generated from openapi.yaml, which describes each field; do not edit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict

if TYPE_CHECKING:
    from typing_extensions import Required
`

// keywords are those of Python's that a field might be called, and that a class cannot declare.
var keywords = []string{"class", "from", "global", "in", "pass", "return"}

// typedDicts has a class for each schema of an object, by name.
type typedDicts map[string]string

// annotation returns a schema's type. An object that has no name of its own takes the given one.
func (d typedDicts) annotation(name string, ref *openapi3.SchemaRef) string {
	s := ref.Value
	if ref.Ref != "" {
		name = ref.Ref[strings.LastIndexByte(ref.Ref, '/')+1:]
	}
	var choices []string
	for i, choice := range s.OneOf {
		choices = append(choices, d.annotation(name+strconv.Itoa(i+1), choice))
	}
	switch {
	case choices != nil:
	case s.Enum != nil:
		var values []string
		for _, value := range s.Enum {
			values = append(values, fmt.Sprintf("%#v", value))
		}
		choices = append(choices, "Literal["+strings.Join(values, ", ")+"]")
	case len(s.Properties) > 0:
		d.define(name, s)
		choices = append(choices, name)
	case s.Type.Is("array"):
		choices = append(choices, "Sequence["+d.annotation(name+"Item", s.Items)+"]")
	case s.AdditionalProperties.Schema != nil:
		choices = append(choices, "Mapping[str, "+d.annotation(name+"Value", s.AdditionalProperties.Schema)+"]")
	case s.Format == "byte":
		choices = append(choices, "bytes")
	case s.Type == nil:
		choices = append(choices, "Any")
	default:
		plain := map[string]string{"string": "str", "integer": "int", "number": "float", "boolean": "bool", "object": "Mapping[str, Any]"}
		choices = append(choices, plain[s.Type.Slice()[0]])
	}
	if s.Nullable {
		choices = append(choices, "None")
	}
	return strings.Join(choices, " | ")
}

func (d typedDicts) define(name string, s *openapi3.Schema) {
	if _, isBegun := d[name]; isBegun {
		return
	}
	d[name] = ""
	class, row, end := "class "+name+"(TypedDict, total=False):\n", "    %s: %s\n", ""
	if slices.ContainsFunc(keywords, func(word string) bool { return s.Properties[word] != nil }) {
		class, row, end = fmt.Sprintf("%s = TypedDict(%[1]q, {\n", name), "    %q: %q,\n", "}, total=False)\n"
	}
	for _, field := range slices.Sorted(maps.Keys(s.Properties)) {
		inner := name
		for word := range strings.SplitSeq(field, "_") {
			inner += strings.ToUpper(word[:1]) + word[1:]
		}
		annotation := d.annotation(inner, s.Properties[field])
		if slices.Contains(s.Required, field) {
			annotation = "Required[" + annotation + "]"
		}
		class += fmt.Sprintf(row, field, annotation)
	}
	d[name] = class + end
}

func TestTypesAreCurrent(t *testing.T) {
	description, err := openapi3.NewLoader().LoadFromData([]byte(ldsperf.OpenAPI))
	if err != nil {
		t.Fatal(err)
	}
	classes, want := typedDicts{}, preamble
	for name, schema := range description.Components.Schemas {
		classes.annotation(name, schema)
	}
	for _, name := range slices.Sorted(maps.Keys(classes)) {
		want += "\n\n" + classes[name]
	}
	const path = "ldsperf/types.py"
	if *update {
		err = os.WriteFile(path, []byte(want), 0o644)
	}
	if got, _ := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s is out of date (%v); run go test ./python -run Types -update", path, err)
	}
}
