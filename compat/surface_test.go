package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"ldsperf"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/service"
)

// surfaceFile has a line for each thing that has been released. Lines are only ever added.
const surfaceFile = "testdata/surface.txt"

// The root package's released names. The compiler fails this test if one goes.
var _ = []string{ldsperf.Version, ldsperf.OpenAPI}

// surface is the set of things that a program offers its callers.
type surface map[string]bool

func (s surface) add(words ...any) { s[strings.TrimSpace(fmt.Sprintln(words...))] = true }

func surfaceOf(t *testing.T, program string) surface {
	s, running := surface{}, server(service.Start(t, program).URL)
	for _, option := range regexp.MustCompile(`--[a-z-]+|\$LDSPERF_\w+`).FindAllString(testenv.Run(t, "", program, "--help"), -1) {
		s.add("flag", option)
	}
	for _, series := range regexp.MustCompile(`(?m)^(ldsperf_\w+)(.*)`).FindAllStringSubmatch(string(running.get("/metrics")), -1) {
		s.add("metric", series[1])
		for _, label := range regexp.MustCompile(`(\w+)="`).FindAllStringSubmatch(series[2], -1) {
			s.add("metric", series[1], label[1])
		}
	}
	s.addTargets(running.get("/targets"))
	for path, item := range must(openapi3.NewLoader().LoadFromData(running.get("/openapi.yaml"))).Paths.Map() {
		for method, operation := range item.Operations() {
			if status, _ := running.send(method, request{path: path}); status != http.StatusNotFound && status != http.StatusMethodNotAllowed {
				s.add("route", method, path)
			}
			s.addOperation(path, operation)
		}
	}
	return s
}

func (s surface) addTargets(text []byte) {
	listed := parse[struct {
		Targets []ldsperf.Target
		Limits  object
	}](text)
	for _, gpu := range listed.Targets {
		s.add("target", gpu.Arch)
		for _, product := range gpu.Products {
			s.add("target", gpu.Arch, product)
		}
		for _, opcode := range gpu.Opcodes[ldsperf.ModelHardware] {
			s.add("opcode", opcode)
		}
	}
	for name := range listed.Limits {
		s.add("limit", name)
	}
}

func (s surface) addOperation(path string, operation *openapi3.Operation) {
	for _, parameter := range operation.Parameters {
		s.add(parameter.Value.In, path, parameter.Value.Name)
	}
	if body := operation.RequestBody; body != nil && body.Value.Content[jsonType] != nil {
		s.addSchema("request "+path+" ", body.Value.Content[jsonType].Schema)
	}
	for format, content := range operation.Responses.Status(http.StatusOK).Value.Content {
		s.add("format", path, format)
		if format == jsonType {
			s.addSchema("reply "+path+" ", content.Schema)
		}
	}
	if refused := operation.Responses.Value("4XX"); refused != nil {
		s.addSchema("problem ", refused.Value.Content["application/problem+json"].Schema)
	}
}

// addSchema adds the fields and enumerated values below a path. A list's items are at "*".
func (s surface) addSchema(path string, ref *openapi3.SchemaRef) {
	if ref == nil {
		return
	}
	schema := ref.Value
	for _, value := range schema.Enum {
		s.add(path, "=", string(must(json.Marshal(value))))
	}
	for name, property := range schema.Properties {
		s.add(path + "/" + name)
		s.addSchema(path+"/"+name, property)
	}
	s.addSchema(path+"/*", schema.Items)
	for _, form := range slices.Concat(schema.OneOf, schema.AnyOf, schema.AllOf) {
		s.addSchema(path, form)
	}
}

func TestNothingReleasedDisappears(t *testing.T) {
	if *record {
		writeLines(t, surfaceFile, slices.Sorted(maps.Keys(surfaceOf(t, *release))))
	}
	present := surfaceOf(t, service.Build(t))
	for _, line := range readLines(surfaceFile) {
		if !present[line] {
			t.Errorf("released, and now gone: %s", line)
		}
	}
}

// The description could keep a field or a value that the code has lost, so each one is also sent.
func TestReleasedFieldsAndValuesAreStillRead(t *testing.T) {
	present, sent := startPresent(t), 0
	isUnknown := regexp.MustCompile(`"detail":"unknown (field|option|\w+ \\")`)
	for _, line := range readLines(surfaceFile) {
		words := strings.Fields(line)
		var r request
		switch {
		case words[0] == "query":
			r = request{path: words[1] + "?" + words[2] + "="}
		case words[0] == "request" && words[1] != "/graph/deduplicate":
			value := "null"
			if len(words) > 3 {
				value = words[4]
			}
			r = request{path: words[1], body: requestWith(words[2], value)}
		default:
			continue
		}
		sent++
		if _, reply := present.post(r); isUnknown.Match(reply) {
			t.Errorf("%s: %s", line, reply)
		}
	}
	if _, reply := present.post(request{path: "/schedule", body: requestWith("/streams/*/never", "null")}); sent < 100 || !isUnknown.Match(reply) {
		t.Errorf("%d were sent, and a field that never existed gives %s", sent, reply)
	}
}

// requestWith is a request for some GPU that has a value at a path.
func requestWith(path, value string) []byte {
	var body any = json.RawMessage(value)
	for _, step := range slices.Backward(strings.Split(path, "/")[1:]) {
		if step == "*" {
			body = []any{body}
		} else {
			body = object{step: body}
		}
	}
	return must(json.Marshal(with(object{"arch": "gfx1200"}, body.(object))))
}
