package compat

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"ldsperf"
	"ldsperf/internal/testenv"
)

func exampleRequests(t *testing.T) (requests []request) {
	for file, route := range map[string]string{
		"analyze.json": "/lds/analyze", "simulate.json": "/lds/simulate", "optimize.json": "/lds/optimize", "waitcount.json": "/waitcount",
		"schedule.json": "/schedule", "kernel.s": "/assembly/analyze", "fix.json": "/assembly/fix", "deduplicate.yaml": "/graph/deduplicate",
		"compare.json": "/assembly/compare",
	} {
		requests = append(requests, request{name: file, path: route, accept: jsonType, body: must(os.ReadFile("../examples/" + file))})
	}
	commands := regexp.MustCompile(`localhost:8080(/\S+) -d '([^']*)'`).FindAllStringSubmatch(string(must(os.ReadFile("../README.md"))), -1)
	if commands == nil {
		t.Error("the README has no request")
	}
	for _, command := range commands {
		requests = append(requests, request{name: "README.md", path: command[1], accept: jsonType, body: []byte(command[2])})
	}
	return requests
}

func checkSameJSON(t *testing.T, what string, got, want []byte) {
	t.Helper()
	if !bytes.Equal(got, bytes.TrimSpace(want)) {
		if diff := cmp.Diff(parse[any](want), parse[any](got)); diff != "" {
			t.Errorf("%s (-service +library):\n%.2000s", what, diff)
		}
	}
}

func TestAnotherModuleGetsTheServicesReplies(t *testing.T) {
	dir, root := t.TempDir(), testenv.Root(t)
	module := strings.Replace(string(must(os.ReadFile("../go.mod"))), "module ldsperf", "module example.com/consumer", 1)
	for name, text := range map[string][]byte{
		"go.mod":  []byte(module + "require ldsperf v0.0.0\nreplace ldsperf => \"" + root + "\"\n"),
		"go.sum":  must(os.ReadFile("../go.sum")),
		"main.go": must(os.ReadFile("testdata/consumer/main.go")),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	testenv.Run(t, "", "go", "build", "-C", dir, "-o", "consumer")
	present := startPresent(t)
	for _, r := range exampleRequests(t) {
		_, want := present.post(r)
		checkSameJSON(t, r.name, []byte(testenv.Run(t, string(r.body), filepath.Join(dir, "consumer"), r.path)), want)
	}
}

// agrees holds one function of the library to its route, in both directions and under both JSON packages.
func agrees[Request, Reply any](call func(context.Context, Request) (Reply, error)) func(*testing.T, server, request) {
	return func(t *testing.T, present server, r request) {
		status, want := present.post(r)
		var given Request
		err := json.Unmarshal(r.body, &given)
		before := must(json.Marshal(given))
		var reply Reply
		if err == nil {
			reply, err = call(t.Context(), given)
		}
		if status != http.StatusOK {
			first := parse[struct{ Errors ldsperf.Errors }](want).Errors[0]
			if fault, ok := errors.AsType[*ldsperf.Error](err); !ok || fault.Code != first.Code || fault.Pointer != first.Pointer {
				t.Errorf("%s: got %v, want %v", r.name, err, first)
			}
			return
		}
		if err != nil {
			t.Fatalf("%s: %v", r.name, err)
		}
		checkSameJSON(t, r.name, must(json.Marshal(reply)), want)
		checkSameJSON(t, r.name+", as a reply that was read back", must(json.Marshal(parse[Reply](want))), want)
		checkSameJSON(t, r.name+", as a request after the call", must(jsonv2.Marshal(given)), before)
		r.body = before
		if _, again := present.post(r); !bytes.Equal(again, want) {
			t.Errorf("%s: marshalled again as %.500s, it gives %.500s", r.name, before, again)
		}
	}
}

func TestTheLibraryAgreesWithTheService(t *testing.T) {
	checks := map[string]func(*testing.T, server, request){
		"/lds/analyze": agrees(ldsperf.Analyze), "/lds/simulate": agrees(ldsperf.Simulate), "/lds/optimize": agrees(ldsperf.Optimize),
		"/waitcount": agrees(ldsperf.Waitcount), "/schedule": agrees(ldsperf.Schedule), "/assembly/analyze": agrees(ldsperf.Audit),
		"/graph/deduplicate": agrees(ldsperf.Deduplicate), "/assembly/fix": agrees(ldsperf.Fix), "/assembly/compare": agrees(ldsperf.CompareFiles),
	}
	present := startPresent(t)
	kernel := string(must(os.ReadFile("../examples/kernel.s")))
	graph := ldsperf.DeduplicateRequest{Graph: must(os.ReadFile("../examples/deduplicate.yaml"))}
	for _, r := range []request{
		{name: "a graph", path: "/graph/deduplicate", body: must(json.Marshal(graph))},
		{name: "a kernel", path: "/assembly/analyze", body: must(json.Marshal(object{"assembly": kernel, "detail": true, "workgroup": []int{64}, "kernargs": object{"0x10": 4}}))},
		{name: "a fix", path: "/assembly/fix", body: must(os.ReadFile("../examples/fix.json"))},
		{name: "item errors", path: "/lds/analyze", body: []byte(`{"arch": "gfx942", "model": "hardware", "on_error": "item", "detail": true, "accesses": [
			{"opcode": "ds_read2_b32", "addresses": [0, null], "offset1": 0, "operation": 0}, {"opcode": "ds_read_b32", "address": "1/0", "lds": 0}]}`)},
		{name: "no accesses", path: "/lds/analyze", body: []byte(`{"arch": "gfx942", "accesses": []}`)},
		{name: "a written zero", path: "/lds/analyze", body: []byte(`{"arch": "gfx942", "workgroup_size": 0, "accesses": []}`)},
		{name: "waits", path: "/waitcount", body: []byte(`{"arch": "gfx942", "waits": ["max", {"ds": 0, "drain": ["load"], "comment": "<a>"}, {}]}`)},
		{name: "entries", path: "/schedule", body: []byte(`{"arch": "gfx942", "memory_latency_cycles": 0, "streams": [{"assembly": ""}, {"instructions": []},
			{"instructions": [{"lock": "M0"}, {"text": "ds_read_b32 v0, v1", "address": "4*lane", "lds": 1}, {"wait": "zero"}, {"unlock": true}, "s_nop 0"]}]}`)},
	} {
		checks[r.path](t, present, r)
	}
	for i, r := range sharedRequests(t) {
		const oneIn = 3 // Neighbouring cases have replies of the same shape.
		if i%oneIn == 0 && r.accept == jsonType && r.path == r.route() && json.Valid(r.body) {
			checks[r.path](t, present, r)
		}
	}
}
