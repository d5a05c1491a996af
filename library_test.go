package ldsperf_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"

	"ldsperf"
)

func failure[Request, Reply any](call func(context.Context, Request) (Reply, error), request Request) error {
	_, err := call(context.Background(), request)
	return err
}

// These are mistakes that only Go can make, since reading JSON would have caught them.
func TestRequestsBuiltInGoAreChecked(t *testing.T) {
	const arch = "gfx942"
	access := func(a ldsperf.Access) error {
		return failure(ldsperf.Analyze, ldsperf.AnalyzeRequest{Arch: arch, Model: ldsperf.ModelHardware, Accesses: []ldsperf.Access{a}})
	}
	entry := func(e ldsperf.Entry) error {
		return failure(ldsperf.Schedule, ldsperf.ScheduleRequest{Arch: arch, Streams: []ldsperf.Stream{{Instructions: []ldsperf.Entry{e}}}})
	}
	tile := func(change func(*ldsperf.OptimizeRequest)) error {
		request := ldsperf.OptimizeRequest{Arch: arch, Rows: 64, Cols: 64, ElementBytes: 4, Accesses: []ldsperf.TileAccess{
			{Opcode: "ds_read_b32", Row: ldsperf.Coordinate{Formula: "lane"}, Col: ldsperf.Coordinate{Formula: "0"}},
		}}
		change(&request)
		return failure(ldsperf.Optimize, request)
	}
	for want, err := range map[string]error{
		"/arch required":                                failure(ldsperf.Analyze, ldsperf.AnalyzeRequest{}),
		"/model unknown_model":                          failure(ldsperf.Simulate, ldsperf.SimulateRequest{Arch: arch, Model: "gpu"}),
		"/steps too_large":                              failure(ldsperf.Simulate, ldsperf.SimulateRequest{Arch: arch, Steps: make([]ldsperf.Step, ldsperf.MaxAccesses+1)}),
		"/cost unknown_cost":                            failure(ldsperf.Schedule, ldsperf.ScheduleRequest{Arch: arch, Cost: "cheap", Streams: []ldsperf.Stream{}}),
		"/streams too_large":                            failure(ldsperf.Schedule, ldsperf.ScheduleRequest{Arch: arch, Streams: make([]ldsperf.Stream, 257)}),
		"/waits/0 unexpected_field":                     failure(ldsperf.Waitcount, ldsperf.WaitcountRequest{Arch: arch, Waits: []ldsperf.Wait{{Text: "zero", DS: new(1)}}}),
		"/assembly no_code":                             failure(ldsperf.Audit, ldsperf.AuditRequest{}),
		"/workgroup bad_value":                          failure(ldsperf.Audit, ldsperf.AuditRequest{Workgroup: ldsperf.Shape{0, 4}}),
		"/kernargs/-4 bad_value":                        failure(ldsperf.Audit, ldsperf.AuditRequest{Kernargs: ldsperf.Kernargs{-4: 1}}),
		" malformed":                                    failure(ldsperf.Deduplicate, ldsperf.DeduplicateRequest{}),
		"/accesses/0/opcode unknown_opcode":             access(ldsperf.Access{Opcode: "ds_read_b7"}),
		"/accesses/0/addresses/1 bad_value":             access(ldsperf.Access{Opcode: "ds_read_b32", Addresses: ldsperf.LaneValues{0, -4}}),
		"/accesses/0/addresses wrong_length":            access(ldsperf.Access{Opcode: "ds_read_b32", Addresses: make(ldsperf.LaneValues, 1025)}),
		"/streams/0/instructions/0/lock unknown_lock":   entry(ldsperf.Entry{Lock: "exec"}),
		"/streams/0/instructions/0/unlock unknown_lock": entry(ldsperf.Entry{Unlock: "exec"}),
		"/kinds/0 unknown_kind":                         tile(func(r *ldsperf.OptimizeRequest) { r.Kinds = []ldsperf.SearchKind{"rotate"} }),
		"/accesses/0/row unexpected_field":              tile(func(r *ldsperf.OptimizeRequest) { r.Accesses[0].Row.Values = ldsperf.LaneValues{0} }),
		"/candidates/0/id wrong_type":                   tile(func(r *ldsperf.OptimizeRequest) { r.Candidates = []ldsperf.Candidate{{ID: []byte(`"a`), Address: "0"}} }),
	} {
		fault, ok := errors.AsType[*ldsperf.Error](err)
		if !ok || fault.Pointer+" "+fault.Code != want || regexp.MustCompile(`curl|GET /|\x1f`).MatchString(fault.Detail) {
			t.Errorf("got %#v, want %s, in words that suit a library", err, want)
		}
	}
}

func TestAnEndedContextGivesItsError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ldsperf.Waitcount(ctx, ldsperf.WaitcountRequest{Arch: "gfx942", Waits: []ldsperf.Wait{}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOneRequestMayBeUsedConcurrently(t *testing.T) {
	var request ldsperf.ScheduleRequest
	text, err := os.ReadFile("examples/schedule.json")
	if err := errors.Join(err, json.Unmarshal(text, &request)); err != nil {
		t.Fatal(err)
	}
	var replies [4]ldsperf.ScheduleReply
	var calls sync.WaitGroup
	for i := range replies {
		calls.Go(func() { replies[i], _ = ldsperf.Schedule(t.Context(), request) })
	}
	calls.Wait()
	for _, reply := range replies {
		if reply.Assembly == "" || !reflect.DeepEqual(reply, replies[0]) {
			t.Errorf("got %v and %v", reply, replies[0])
		}
	}
}

func TestNoInternalTypeLeaks(t *testing.T) {
	seen := map[reflect.Type]bool{}
	var visit func(reflect.Type, string)
	visit = func(typ reflect.Type, path string) {
		if seen[typ] {
			return
		}
		seen[typ] = true
		if strings.Contains(typ.PkgPath(), "ldsperf/internal") || typ.PkgPath() == "ldsperf" && typ.Name()[0] >= 'a' {
			t.Errorf("%s is a %v, which another module cannot name", path, typ)
		}
		switch typ.Kind() {
		case reflect.Struct:
			for field := range typ.Fields() {
				if field.IsExported() || field.Anonymous {
					visit(field.Type, path+"."+field.Name)
				}
			}
		case reflect.Map:
			visit(typ.Key(), path)
			visit(typ.Elem(), path)
		case reflect.Pointer, reflect.Slice, reflect.Array:
			visit(typ.Elem(), path)
		}
	}
	for _, function := range []any{ldsperf.Analyze, ldsperf.Simulate, ldsperf.Optimize, ldsperf.Waitcount, ldsperf.Schedule, ldsperf.Audit, ldsperf.Deduplicate} {
		for _, typ := range []reflect.Type{reflect.TypeOf(function).In(1), reflect.TypeOf(function).Out(0)} {
			visit(typ, typ.Name())
		}
	}
}

// The manual's Go blocks are parts of example_test.go, which go test runs.
func TestGoInTheManualIsFromTheExamples(t *testing.T) {
	examples, examplesErr := os.ReadFile("example_test.go")
	page, pageErr := os.ReadFile("docs/library.md")
	blocks := regexp.MustCompile("(?ms)^```go\n(.*?)^```").FindAllSubmatch(page, -1)
	if err := errors.Join(examplesErr, pageErr); err != nil || blocks == nil {
		t.Fatalf("no Go blocks: %v", err)
	}
	words := func(text []byte) string { return strings.Join(strings.Fields(string(text)), " ") }
	for _, block := range blocks {
		if !strings.Contains(words(examples), words(block[1])) {
			t.Errorf("this is not in an example:\n%s", block[1])
		}
	}
}
