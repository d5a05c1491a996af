package kernelgraph

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.yaml.in/yaml/v4"

	"ldsperf/internal/kernelgraph/graphtest"
	"ldsperf/internal/testenv"
)

// plain is a document as another program would read it, without this package's reader.
type plain struct {
	Control, Coordinates struct {
		NextIndex int `yaml:"nextIndex"`
		Elements  []map[string]any
		Incidence []struct {
			Src, Dst  int
			EdgeOrder int `yaml:"edgeOrder"`
		}
	}
	Mapper struct{ Connections []map[string]any }
}

// invariant is what does not depend on the tags of new elements, as sorted lines.
func (d plain) invariant() (lines []string) {
	types, tails, heads := map[int]string{}, map[int]int{}, map[int]int{}
	for _, e := range d.Control.Elements {
		types[e["id"].(int)] = e["type"].(string)
	}
	anonymous := func(tag int) int {
		if types[tag] == "Node.NOP" {
			return 0
		}
		return tag
	}
	for _, row := range d.Control.Incidence {
		tails[row.Dst], heads[row.Src] = anonymous(row.Src), anonymous(row.Dst)
	}
	for _, e := range d.Control.Elements {
		switch tag := e["id"].(int); {
		case strings.HasPrefix(types[tag], "Edge."):
			lines = append(lines, fmt.Sprint(types[tag], " ", tails[tag], heads[tag]))
		case anonymous(tag) == 0:
			lines = append(lines, "NOP")
		default:
			lines = append(lines, fmt.Sprintf("%#v", e))
		}
	}
	for _, row := range d.Mapper.Connections {
		lines = append(lines, fmt.Sprintf("%#v", row))
	}
	slices.Sort(lines)
	// The coordinate graph is compared in its order.
	for _, e := range d.Coordinates.Elements {
		lines = append(lines, fmt.Sprintf("%#v", e))
	}
	for _, row := range d.Coordinates.Incidence {
		lines = append(lines, fmt.Sprint(row))
	}
	return append(lines, fmt.Sprint(d.Coordinates.NextIndex))
}

func readPlain(t *testing.T, document []byte) (d plain) {
	t.Helper()
	if err := yaml.Unmarshal(document, &d); err != nil {
		t.Fatal(err)
	}
	return d
}

// stripOrderTable spares the library the 3 million numbers that it would skip.
func stripOrderTable(document []byte) []byte {
	before, rest, _ := bytes.Cut(document, []byte("  orderTable:"))
	_, after, _ := bytes.Cut(rest, []byte("\ncoordinates:"))
	return slices.Concat(before, []byte("coordinates:"), after)
}

func TestRocRollersGraphs(t *testing.T) {
	var cases map[string]struct {
		RemovedLoadStoreOps, RemovedCoordinates []int
		DuplicateOf                             map[int]int
		LoadStoreColours                        map[int]map[int]int32
	}
	if err := json.Unmarshal(must(os.ReadFile(testenv.Shared(t, "cases/graphs/expected.json"))), &cases); err != nil || len(cases) == 0 {
		t.Fatal(len(cases), err)
	}
	for name, want := range cases {
		t.Run(name, func(t *testing.T) {
			before := graphtest.Fixture(t, name+".before")
			after := readPlain(t, stripOrderTable(graphtest.Fixture(t, name+".after"))).invariant()
			asJSON := graphtest.ToJSON(t, stripOrderTable(before))
			for form, input := range map[string][]byte{"YAML": before, "JSON": asJSON, "lists": graphtest.ToLists(t, asJSON)} {
				r := deduplicated(t, input)
				got := pairs(r)
				for what, diff := range map[string]string{
					"operations":  cmp.Diff(want.RemovedLoadStoreOps, slices.Sorted(maps.Keys(got)), cmpopts.EquateEmpty()),
					"pairs":       cmp.Diff(want.DuplicateOf, got),
					"coordinates": cmp.Diff(want.RemovedCoordinates, r.RemovedCoordinates, cmpopts.EquateEmpty()),
					"colours":     cmp.Diff(want.LoadStoreColours, loadStoreColours(r)),
				} {
					if diff != "" {
						t.Errorf("from %s, the %s differ:\n%.2000s", form, what, diff)
					}
				}
				if len(r.Warnings) > 0 {
					t.Errorf("from %s: %v", form, r.Warnings)
				}
				output := yamlOf(r.Graph)
				switch form {
				case "JSON":
					output = jsonOf(r.Graph)
				case "lists":
					output = graphtest.ToRows(t, jsonOf(r.Graph), asJSON)
				}
				if got := readPlain(t, output).invariant(); !slices.Equal(after, got) {
					t.Errorf("from %s, the graph differs:\n%.2000s", form, cmp.Diff(after, got))
				}
			}
		})
	}
}

func TestYAMLIsWrittenAsRocRollerWritesIt(t *testing.T) {
	input := graphtest.Fixture(t, "j1x1_uk4_tail.before")
	// The differences: rocRoller spreads bufOpts over several lines, and quotes less.
	want := strings.NewReplacer("0 == beta", `"0 == beta"`, "bufOpts:\n        ", "bufOpts: {", "\n        lds: false", ", lds: false}", "\n        ", ", ").
		Replace(string(stripOrderTable(input)))
	if diff := cmp.Diff(want, string(yamlOf(must(Read(t.Context(), input))))); diff != "" {
		t.Errorf("%.2000s", diff)
	}
}
