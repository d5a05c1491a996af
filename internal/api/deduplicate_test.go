package api

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ldsperf/internal/kernelgraph/graphtest"
	"ldsperf/internal/testenv"
)

const deduplicatePath = "/graph/deduplicate"

func exampleGraph(t *testing.T) string {
	return string(must(os.ReadFile(filepath.Join(testenv.Root(t), "examples", "deduplicate.yaml"))))
}

func TestDeduplicateSaysWhatWent(t *testing.T) {
	post(t, deduplicatePath, exampleGraph(t)).has(`{
		"removed_operations": [{"tag": 6, "duplicate_of": 4, "pass": "wave"}], "removed_coordinates": [4], "warnings": null,
		"graph": {"coordinates": {"elements": [{"id": 1}, {"id": 2}, {"id": 3}, {"id": 5}], "incidence": []}}}`)
}

func TestDeduplicatedGraphsCanBeSentAgain(t *testing.T) {
	var first struct{ Graph json.RawMessage }
	if err := json.Unmarshal(post(t, deduplicatePath, exampleGraph(t)).is(http.StatusOK).Body.Bytes(), &first); err != nil {
		t.Fatal(err)
	}
	asYAML := post(t, deduplicatePath, exampleGraph(t), "Accept", mediaYAML).is(http.StatusOK)
	asYAML.says("---\ncontrol:\n")
	for _, graph := range []string{string(first.Graph), asYAML.Body.String()} {
		post(t, deduplicatePath, graph).has(`{"removed_operations": [], "removed_coordinates": [], "graph": ` + string(first.Graph) + `}`)
	}
}

func TestDeduplicateDraws(t *testing.T) {
	r := post(t, deduplicatePath, exampleGraph(t), "Accept", mediaGraphviz).is(http.StatusOK)
	r.says("digraph control {", `duplicate of 4`)
	if got := r.Header().Get("Content-Type"); !strings.HasPrefix(got, mediaGraphviz) {
		t.Errorf("got %s", got)
	}
}

func TestDeduplicateWarnsAndKeepsTheLaterForm(t *testing.T) {
	graph := graphtest.ToLists(t, graphtest.ToJSON(t, []byte(strings.Replace(exampleGraph(t), "Node.Multiply", "Node.Convolve", 1))))
	post(t, deduplicatePath, string(graph)).has(`{"warnings": [{"code": "unknown_operation"}],
		"graph": {"control": {"nextIndex": null, "incidence": {"incidenceBySrc": {"1": [8]}}}}}`)
}

func TestAGraphIsReadHoweverItWasSaved(t *testing.T) {
	graph := exampleGraph(t)
	want := post(t, deduplicatePath, graph).is(http.StatusOK).Body.String()
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	must(packer.Write([]byte(graph)))
	packer.Close()
	for name, r := range map[string]reply{
		"from Windows": post(t, deduplicatePath, "\ufeff"+strings.ReplaceAll(graph, "\n", "\r\n\r\n")),
		"gzipped":      post(t, deduplicatePath, packed.String(), "Content-Encoding", "gzip"),
	} {
		if r.Body.String() != want {
			t.Errorf("%s: got %s", name, r.Body)
		}
	}
}

func TestDeduplicateRefusals(t *testing.T) {
	edited := func(old, replacement string) string { return strings.Replace(exampleGraph(t), old, replacement, 1) }
	checkRefusals(t, deduplicatePath, http.StatusUnprocessableEntity, []refusalCase{
		{edited("dst: 7", "dst: 70"), "/control/incidence/11/dst", "id 70"},
		{edited("id: 7", "id: 6"), "/control/elements/6/id", "id 6 is repeated"},
		{edited("id: 7", "id: 7, id: 7"), "/control/elements/6/id", "is repeated"},
		{`{"control": {}, "control": {}}`, "/control", "is repeated"},
		{edited("dst: 7", "dst: 2"), "/control/elements/1", "2 -> 3 -> 5 -> 2"},
		{edited("dst: 7", "dst: 6"), "/control/elements/6", "Multiply 7"},
		{edited("scaleA: None, scaleB: None", "scaleA: &s None, scaleB: *s"), "/control/elements/6/scaleB", "aliases"},
	})
	checkRefusals(t, deduplicatePath, http.StatusBadRequest, []refusalCase{
		{"", "", "empty"}, {`{"control": `, "", "not valid JSON"}, {"control: [", "", "not valid YAML"},
		{"\x1f\x8b\x08", "", "Content-Encoding"}, {"a: b: c", "", "--data-binary"},
	})
	checkRefusals(t, deduplicatePath, http.StatusRequestEntityTooLarge, []refusalCase{{"a: [" + strings.Repeat("1,", 2<<20) + "1]", "", "values"}})
}

func TestDeduplicateEndsAtTheDeadline(t *testing.T) {
	exchange(t, New(Config{Timeout: time.Nanosecond}), newRequest(http.MethodPost, deduplicatePath, exampleGraph(t))).
		refuses(http.StatusServiceUnavailable, "", "time limit")
}
