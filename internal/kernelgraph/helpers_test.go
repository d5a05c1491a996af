package kernelgraph

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"ldsperf/internal/diag"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readAndDeduplicate(t *testing.T, input []byte) (*Result, error) {
	g, err := Read(t.Context(), input)
	if err != nil {
		return nil, err
	}
	return Deduplicate(t.Context(), g)
}

func deduplicated(t *testing.T, input []byte) *Result {
	t.Helper()
	r, err := readAndDeduplicate(t, input)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// refused checks the code of the error that an input gets, and words of its text.
func refused(t *testing.T, input []byte, code, words string) {
	t.Helper()
	_, err := readAndDeduplicate(t, input)
	if fault, ok := errors.AsType[*diag.Error](err); !ok || fault.Code != code || !strings.Contains(fault.Error(), words) {
		t.Errorf("got %#v, want %s with %q", err, code, words)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func jsonOf(g *Graph) []byte {
	var out bytes.Buffer
	if err := g.Document().WriteJSON(jsontext.NewEncoder(&out)); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(out.Bytes())
}

func yamlOf(g *Graph) []byte {
	var out bytes.Buffer
	if err := g.Document().WriteYAML(&out); err != nil {
		panic(err)
	}
	return out.Bytes()
}

// pairs maps each removed operation to the one that it repeated.
func pairs(r *Result) map[int]int {
	found := map[int]int{}
	for _, removal := range r.RemovedOperations {
		found[removal.Tag] = removal.DuplicateOf
	}
	return found
}

// loadStoreColours gives the colours of the input's loads and stores, where they are not empty.
func loadStoreColours(r *Result) map[int]map[int]int32 {
	colours := map[int]map[int]int32{}
	for _, op := range r.Graph.control.nodes {
		if op.kind != loadTiled && op.kind != loadLDSTile && op.kind != storeLDSTile {
			continue
		}
		for coordinate, value := range r.colours.of(op) {
			if colours[op.tag] == nil {
				colours[op.tag] = map[int]int32{}
			}
			colours[op.tag][coordinate.tag] = value
		}
	}
	return colours
}

// edges lists the remaining control edges, sorted, as "Body 1 2". A NOP is 0.
func edges(g *Graph) (found []string) {
	name := func(node *element) int {
		if node.kind == nop {
			return 0
		}
		return node.tag
	}
	for _, e := range g.control.elements {
		if e.isEdge && !e.deleted {
			found = append(found, fmt.Sprint(e.name(), " ", name(e.tail()), name(e.head())))
		}
	}
	slices.Sort(found)
	return found
}
