package kernelgraph

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"ldsperf/internal/diag"
	"ldsperf/internal/kernelgraph/document"
	"ldsperf/internal/kernelgraph/graphtest"
)

// small is laid out as WriteYAML lays it out.
const small = `---
control:
  nextIndex: 6
  elements:
    - id: 1
      type: Node.Kernel
    - id: 2
      type: Node.ForLoopOp
      loopName: KLoop
    - id: 3
      type: Edge.Body
    - id: 4
      type: Node.Barrier
    - id: 5
      type: Edge.Body
  incidence:
    - {src: 1, dst: 3, edgeOrder: 0}
    - {src: 2, dst: 5, edgeOrder: 0}
    - {src: 3, dst: 2, edgeOrder: 0}
    - {src: 5, dst: 4, edgeOrder: 0}
coordinates:
  elements:
    - id: 1
      type: Node.LDS
  incidence: []
mapper:
  connections:
    - control: 4
      coordinate: 1
      connection: {type: TypeAndSubDimension, id: LDS, subdimension: 0}
...
`

// edited is small with each old text, once, replaced by the new one that follows it.
func edited(oldNew ...string) []byte {
	text := small
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(text, oldNew[i]) {
			panic("no " + oldNew[i])
		}
		text = strings.Replace(text, oldNew[i], oldNew[i+1], 1)
	}
	return []byte(text)
}

func withField(field string) []byte { return edited("mapper:", field+"\nmapper:") }

const orderTable = "  orderTable:\n    LeftFirst:\n      1: [2, 4]\n# a comment\n\n      2: [4]\n    RightFirst: {}\ncoordinates:"

func TestLayoutDoesNotMatter(t *testing.T) {
	asJSON := jsonOf(must(Read(t.Context(), []byte(small))))
	for name, input := range map[string][]byte{
		"as it is":            []byte(small),
		"CRLF":                bytes.ReplaceAll(edited("coordinates:", orderTable), []byte("\n"), []byte("\r\n")),
		"CR":                  bytes.ReplaceAll(edited("coordinates:", orderTable), []byte("\n"), []byte("\r")),
		"blank lines":         bytes.ReplaceAll(edited("coordinates:", orderTable), []byte("\n"), []byte("\n  \n")),
		"no markers":          edited("---\n", "", "...\n", ""),
		"a version":           edited("---\n", "# by a tool\n%YAML 1.2\n---\n"),
		"a stray marker":      edited("...\n", "---\n"),
		"quotes and comments": edited("KLoop", `"KLoop" # it's [the loop`),
		"an orderTable":       edited("coordinates:", orderTable),
		"a flow orderTable":   edited("coordinates:", "  orderTable: {LeftFirst: {1: [2]}}\ncoordinates:"),
		"elements unsorted":   edited("    - id: 1\n      type: Node.Kernel\n", "", "  incidence:", "    - {id: 1, type: Node.Kernel}\n  incidence:"),
		"JSON":                asJSON,
		"JSON, orderTable":    bytes.Replace(asJSON, []byte(`"elements"`), []byte(`"orderTable": {"a": [1]}, "elements"`), 1),
		"flow YAML":           bytes.ReplaceAll(bytes.ReplaceAll(asJSON, []byte(`":`), []byte(": ")), []byte(`"`), nil),
	} {
		t.Run(name, func(t *testing.T) { same(t, string(yamlOf(deduplicated(t, input).Graph)), small) })
	}
}

func TestUnknownFieldsAreCarriedThrough(t *testing.T) {
	input := edited(
		"control:", "name: gemm\ncontrol:\n  notes:\n    - - 1\n      - {a: []}",
		"Node.Barrier", "Node.Barrier\n"+`      odd: [null, true, 1.50, 18446744073709551615, "1", "no", "", "a: b", "x\ny\x00", {"k k:": é}]`,
		"edgeOrder: 0}", "edgeOrder: 0, weight: 2}",
		"subdimension: 0}", "subdimension: 0, extra: 1}\n      orderTable: kept",
		"mapper:", "mapper:\n  version: 2",
		"é", `"é"`,
	)
	r := deduplicated(t, input)
	same(t, string(yamlOf(r.Graph)), string(input))
	same(t, string(yamlOf(deduplicated(t, jsonOf(r.Graph)).Graph)), string(input))
}

func TestYAMLsOwnSpellingsBecomeJSON(t *testing.T) {
	got := string(jsonOf(must(Read(t.Context(), withField("odd: [0x10, +1, .5, ~, True, -.inf, 2001-01-01]")))))
	if want := `"odd":[16,1,0.5,null,true,"-.inf","2001-01-01"]`; !strings.Contains(got, want) {
		t.Errorf("no %s in %s", want, got)
	}
}

func TestOnlyTheRealOrderTableIsCut(t *testing.T) {
	g := must(Read(t.Context(), edited("control:", "note: |\n  orderTable:\n    LeftFirst:\n      1: [2]\ncontrol:")))
	same(t, g.source.TextOf("note"), "orderTable:\n  LeftFirst:\n    1: [2]\n")

	// A table too large to parse is no obstacle, and lines after it keep their numbers.
	huge := strings.Replace(orderTable, "[4]", "["+strings.Repeat("4, ", document.MaxValues)+"4]", 1)
	refused(t, edited("coordinates:", huge, "control: 4", "control: 9"), "dangling_tag", "line 35:")
}

func TestBothFormsOfIncidenceAreWrittenAsRead(t *testing.T) {
	rows := graphtest.GEMM(2).JSON()
	fromLists := jsonOf(deduplicated(t, graphtest.ToLists(t, rows)).Graph)
	same(t, bytes.Contains(fromLists, []byte("nextIndex")), false)
	same(t, readPlain(t, graphtest.ToRows(t, fromLists, rows)).invariant(), readPlain(t, jsonOf(deduplicated(t, rows).Graph)).invariant())
}

func TestBadGraphs(t *testing.T) {
	lists := func(bySrc, byDst string) []byte {
		return edited("  incidence:\n", fmt.Sprintf("  incidence: {incidenceBySrc: {%s}, incidenceByDst: {%s}}\n  old:\n", bySrc, byDst))
	}
	for _, c := range []struct {
		input       []byte
		code, words string
	}{
		{nil, "malformed", "empty"},
		{[]byte("\x1f\x8b\x08"), "malformed", string(diag.Decompress)},
		{[]byte(strings.ReplaceAll(small, "\n", "")), "malformed", string(diag.KeepLineBreaks)},
		{[]byte("a: [1"), "malformed", "not valid YAML"},
		{[]byte("{\"a\":\n tru}"), "malformed", "line 2: " + string(diag.TheInput) + " is not valid JSON"},
		{[]byte(`{"a": [1,`), "malformed", "not valid JSON"},
		{[]byte(`{"a": 1} {}`), "malformed", "more after"},
		{[]byte(`{"a": {"b": 1, "b": 2}}`), "repeated_key", "/a/b:"},
		{[]byte("[1]"), "wrong_type", "want a kernel graph"},
		{[]byte("{}"), "required", "/control:"},
		{[]byte("control: {elements: [], incidence: []}\ncoordinates: {elements: , incidence: }\nmapper: {connections: }"), "no_root", "empty"},
		{[]byte(small + small), "several_documents", "line 32"},
		{edited("mapper:", "other:"), "required", "/mapper:"},
		{edited("id: 4", "id: 2"), "repeated_id", "/control/elements/3/id: line 12: id 2 is repeated: ForLoopOp 2"},
		{edited("id: 4", "id: 0"), "out_of_range", "/control/elements/3/id"},
		{edited("id: 4", "id: 4.5"), "out_of_range", `"4.5"`},
		{edited("id: 4", "id: four"), "wrong_type", "want a number"},
		{edited("id: 4", "id: 4\n      id: 4"), "repeated_key", "/control/elements/3/id: line 13"},
		{edited("nextIndex: 6", "nextIndex: 5"), "out_of_range", "id 5 is in use"},
		{edited("Node.Barrier", "Barrier"), "unknown_type", "/control/elements/3/type"},
		{edited("Edge.Body", "Edge.Bodice"), "unknown_type", `"Edge.Bodice" 3`},
		{edited("loopName", "name"), "required", "/control/elements/1/loopName"},
		{edited("Node.Kernel", "Node.Block"), "no_root", "Block 1"},
		{edited("dst: 4", "dst: 44"), "dangling_tag", "/control/incidence/3/dst: line 20: no element of control has the id 44"},
		{edited("coordinate: 1", "coordinate: 2"), "dangling_tag", "/mapper/connections/0/coordinate"},
		{edited("control: 4", "control: 5"), "dangling_tag", "Body 5 is an edge"},
		{edited("src: 5", "src: 2"), "bad_incidence", "must alternate"},
		{edited("src: 5", "src: 3"), "bad_incidence", "Body 3 has two nodes"},
		{edited("    - {src: 5, dst: 4, edgeOrder: 0}\n", ""), "bad_incidence", "Body 5 needs one input and one output"},
		{edited("dst: 4", "dst: 1"), "cycle", "1 -> 2 -> 1"},
		{edited("src: 2", "src: 4"), "cycle", "4 -> 4"},
		{edited("dst: 4", "dst: 2", "src: 2", "src: 1"), "several_roots", "/control/elements/3: line 12: no edge leads to Barrier 4"},
		{edited(", subdimension: 0", ""), "required", "/mapper/connections/0/connection/subdimension"},
		{edited("...", "    - {control: 4, coordinate: 1, connection: {id: LDS, subdimension: 0, type: TypeAndSubDimension}}"), "repeated_connection", "Barrier 4"},
		{lists("1: [9]", ""), "dangling_tag", "/control/incidence/incidenceBySrc/1/0"},
		{lists("one: []", ""), "out_of_range", `"one"`},
		{lists("1: [3], 01: []", ""), "repeated_key", "Kernel 1"},
		{lists("1: [2]", ""), "bad_incidence", "must alternate"},
		{lists("1: [3]", "3: [2]"), "bad_incidence", "Body 3 comes after [1] in incidenceBySrc, but after [2]"},
		{withField("a: &x [1]\nb: [*x, *x]"), "yaml_alias", `/b/0: line 27: YAML aliases are not accepted; write out the value of "*x"`},
		{withField("a: &x [*x]"), "yaml_alias", "/a/0"},
		{withField("a: {<<: {b: 1}}"), "yaml_alias", "<<"},
		{withField("a: !!binary AA=="), "yaml_tag", "!!binary"},
		{withField("[a]: 1"), "wrong_type", "a key must be"},
		{[]byte("%TAG ! long\n" + small), "yaml_tag", "%TAG"},
	} {
		t.Run(c.code+" "+c.words, func(t *testing.T) { refused(t, c.input, c.code, c.words) })
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	deepest := deduplicated(t, withField("a: "+nested(document.MaxNesting-1)))
	deduplicated(t, jsonOf(deepest.Graph))

	manyNodes, manyElements := graphtest.New(), graphtest.New()
	for range MaxControlNodes {
		manyNodes.Op("NOP")
	}
	for range MaxElements {
		manyElements.Coordinate("VGPR")
	}
	for _, c := range []struct {
		input []byte
		words string
	}{
		{withField("a: " + nested(document.MaxNesting)), "nested 200 deep"},
		{withField("a: " + nested(100_000)), "nested 200 deep"},
		{[]byte(`{"a": ` + nested(document.MaxNesting) + "}"), "nested 200 deep"},
		{withField(strings.Repeat("k", 251) + ": 1"), "a key may have"},
		{[]byte(`{"a": [` + strings.Repeat("0,", document.MaxValues) + "0]}"), "3000000 values"},
		{withField("a:\n" + strings.Repeat("-\n", document.MaxValues)), "3000000 values"},
		{withField("a:\n- [" + strings.Repeat(`"]"`+"\n", document.MaxValues/8)), "3000000 values"},
		{manyNodes.JSON(), "20000 control nodes"},
		{manyElements.JSON(), "200000 elements"},
	} {
		refused(t, c.input, "too_large", c.words)
	}
}

// FuzzRead checks that any text gives a refusal or a graph that survives both formats.
func FuzzRead(f *testing.F) {
	s := newScene("KLoop")
	s.Chain(s.kLoop, s.Set(s.k, 0, s.read(s.tile())), s.Set(s.k, 0, s.read(s.tile())))
	rows := s.JSON()
	for _, seed := range [][]byte{
		[]byte(small), edited("coordinates:", orderTable), withField("odd: [0x10, {a, b}, c: d, ? e, 'f', .inf, 1e3]\n? g\nh: |\n  i"),
		rows, graphtest.ToLists(f, rows), []byte("{a,b,c}"), []byte("- - ? \n- [a: , b: ]"),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		r, err := readAndDeduplicate(t, input)
		if _, isRefusal := errors.AsType[*diag.Error](err); isRefusal {
			return
		}
		if err == nil {
			err = r.WriteDOT(io.Discard)
		}
		if err != nil {
			t.Fatal(err)
		}
		want := jsonOf(r.Graph)
		for _, written := range [][]byte{want, yamlOf(r.Graph)} {
			again, err := Read(t.Context(), written)
			if err != nil {
				t.Fatalf("%v in\n%s", err, written)
			}
			same(t, string(jsonOf(again)), string(want))
		}
	})
}
