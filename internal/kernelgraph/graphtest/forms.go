package graphtest

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strconv"
	"testing"

	"go.yaml.in/yaml/v4"

	"ldsperf/internal/testenv"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Fixture returns a graph that rocRoller wrote, such as "j4x4_uk4.before".
func Fixture(tb testing.TB, name string) []byte {
	tb.Helper()
	file, err := os.Open(testenv.Shared(tb, "cases/graphs/"+name+".yaml.gz"))
	check(tb, err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	check(tb, err)
	document, err := io.ReadAll(unpacked)
	check(tb, err)
	return document
}

func marshal(tb testing.TB, document any) []byte {
	tb.Helper()
	text, err := json.Marshal(document)
	check(tb, err)
	return text
}

// ToJSON converts YAML that has no orderTable, as a caller's script would.
func ToJSON(tb testing.TB, document []byte) []byte {
	tb.Helper()
	var decoded any
	check(tb, yaml.Unmarshal(document, &decoded))
	return marshal(tb, decoded)
}

type row struct {
	Src       int `json:"src"`
	Dst       int `json:"dst"`
	EdgeOrder int `json:"edgeOrder"`
}

type lists struct {
	BySrc map[int][]int `json:"incidenceBySrc"`
	ByDst map[int][]int `json:"incidenceByDst"`
}

type document map[string]map[string]json.RawMessage

// eachGraph rewrites the control graph and the coordinates of a JSON document.
func eachGraph(tb testing.TB, text []byte, rewrite func(name string, graph map[string]json.RawMessage, isEdge map[int]bool)) []byte {
	tb.Helper()
	var d document
	check(tb, json.Unmarshal(text, &d))
	for _, name := range []string{"control", "coordinates"} {
		var elements []struct {
			ID   int
			Type string
		}
		check(tb, json.Unmarshal(d[name]["elements"], &elements))
		isEdge := map[int]bool{}
		for _, e := range elements {
			isEdge[e.ID] = e.Type[0] == 'E'
		}
		rewrite(name, d[name], isEdge)
	}
	return marshal(tb, d)
}

// ToLists rewrites JSON as later versions of rocRoller would: with incidence as two maps, and no nextIndex.
func ToLists(tb testing.TB, text []byte) []byte {
	tb.Helper()
	return eachGraph(tb, text, func(_ string, graph map[string]json.RawMessage, isEdge map[int]bool) {
		var rows []row
		check(tb, json.Unmarshal(graph["incidence"], &rows))
		edgeOf := func(r row) int {
			if isEdge[r.Src] {
				return r.Src
			}
			return r.Dst
		}
		slices.SortFunc(rows, func(a, b row) int { return cmp.Or(edgeOf(a)-edgeOf(b), a.EdgeOrder-b.EdgeOrder) })
		l := lists{map[int][]int{}, map[int][]int{}}
		for _, r := range rows {
			l.BySrc[r.Src], l.ByDst[r.Dst] = append(l.BySrc[r.Src], r.Dst), append(l.ByDst[r.Dst], r.Src)
		}
		graph["incidence"] = marshal(tb, l)
		delete(graph, "nextIndex")
	})
}

// ToRows undoes ToLists, taking each nextIndex from the original.
func ToRows(tb testing.TB, text, original []byte) []byte {
	tb.Helper()
	var before map[string]struct{ NextIndex int }
	check(tb, json.Unmarshal(original, &before))
	return eachGraph(tb, text, func(name string, graph map[string]json.RawMessage, isEdge map[int]bool) {
		var l lists
		check(tb, json.Unmarshal(graph["incidence"], &l))
		var rows []row
		for tag := range isEdge {
			if !isEdge[tag] {
				continue
			}
			for i, node := range l.ByDst[tag] {
				rows = append(rows, row{node, tag, i})
			}
			for i, node := range l.BySrc[tag] {
				rows = append(rows, row{tag, node, i})
			}
		}
		slices.SortFunc(rows, func(a, b row) int { return cmp.Or(a.Src-b.Src, a.EdgeOrder-b.EdgeOrder, a.Dst-b.Dst) })
		graph["incidence"], graph["nextIndex"] = marshal(tb, rows), json.RawMessage(strconv.Itoa(before[name].NextIndex))
	})
}
