package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"ldsperf"
	"ldsperf/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// description is openapi.yaml, made stricter: a reply may not have a field that it leaves out.
var description = sync.OnceValue(func() *openapi3.T {
	for _, mediaType := range []string{"text/html", "text/vnd.graphviz"} {
		openapi3filter.RegisterBodyDecoder(mediaType, openapi3filter.PlainBodyDecoder)
	}
	doc := must(openapi3.NewLoader().LoadFromData([]byte(ldsperf.OpenAPI)))
	seen := map[*openapi3.Schema]bool{}
	var closeObjects func(...*openapi3.SchemaRef)
	closeObjects = func(refs ...*openapi3.SchemaRef) {
		for _, ref := range refs {
			if ref == nil || seen[ref.Value] {
				continue
			}
			schema := ref.Value
			seen[schema] = true
			if len(schema.Properties) > 0 && schema.AdditionalProperties.Has == nil {
				schema.AdditionalProperties.Has = new(false)
			}
			for _, property := range schema.Properties {
				closeObjects(property)
			}
			closeObjects(schema.Items)
			closeObjects(schema.OneOf...)
		}
	}
	for _, schema := range doc.Components.Schemas {
		closeObjects(schema)
	}
	return doc
})

var shared = sync.OnceValue(func() *Server { return New(Config{}) })

type reply struct {
	t *testing.T
	*httptest.ResponseRecorder
}

// exchange sends a request to a server and holds the reply against openapi.yaml.
func exchange(t *testing.T, s *Server, request *http.Request) reply {
	t.Helper()
	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, request)
	item := description().Paths.Value(request.URL.Path)
	// The validator takes seconds over the replies at the limits, which repeat the shapes of small ones.
	if item == nil || item.GetOperation(request.Method) == nil || recorder.Body.Len() > mebibyte {
		return reply{t, recorder}
	}
	route := &routers.Route{Spec: description(), PathItem: item, Operation: item.GetOperation(request.Method)}
	err := openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
		Status:                 recorder.Code,
		Header:                 recorder.Header(),
		Body:                   io.NopCloser(bytes.NewReader(recorder.Body.Bytes())),
		Options:                &openapi3filter.Options{IncludeResponseStatus: true},
	})
	if err != nil {
		t.Errorf("%s: the reply does not conform: %.1500v\n%.500s", request.URL, err, recorder.Body)
	}
	return reply{t, recorder}
}

func newRequest(method, path, body string, headers ...string) *http.Request {
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return request
}

func post(t *testing.T, path, body string, headers ...string) reply {
	t.Helper()
	return exchange(t, shared(), newRequest(http.MethodPost, path, body, headers...))
}

func get(t *testing.T, path string) reply {
	t.Helper()
	return exchange(t, shared(), newRequest(http.MethodGet, path, ""))
}

func (r reply) is(status int) reply {
	r.t.Helper()
	if r.Code != status {
		r.t.Fatalf("got status %d, want %d: %.1000s", r.Code, status, r.Body)
	}
	return r
}

// has checks for a 200 whose JSON holds all that want does. Lists must be as long.
func (r reply) has(want string) {
	r.t.Helper()
	if err := testenv.HoldsJSON(r.is(http.StatusOK).Body.String(), want); err != nil {
		r.t.Errorf("%v\n%.2000s", err, r.Body)
	}
}

func (r reply) says(parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.Body.String(), part) {
			r.t.Errorf("no %q in %.2000s", part, r.Body)
		}
	}
}

// refuses checks the status, the first error's pointer, and words of its detail.
func (r reply) refuses(status int, pointer, words string) {
	r.t.Helper()
	var p problem
	if err := json.Unmarshal(r.is(status).Body.Bytes(), &p); err != nil {
		r.t.Fatal(err)
	}
	if first := p.Errors[0]; first.Pointer != pointer || !strings.Contains(p.Detail, words) {
		r.t.Errorf("got %q at %q, want %q at %q", p.Detail, first.Pointer, words, pointer)
	}
}

// refusalCase is a request body and what is wrong with it.
type refusalCase struct{ body, pointer, words string }

func checkRefusals(t *testing.T, path string, status int, cases []refusalCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(fmt.Sprintf("%s %s", c.pointer, c.words), func(t *testing.T) { post(t, path, c.body).refuses(status, c.pointer, c.words) })
	}
}

// repeated is a JSON list of so many copies of an item.
func repeated(item string, count int) string {
	return "[" + strings.Repeat(item+",", count-1) + item + "]"
}
