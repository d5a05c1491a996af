package compat

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"ldsperf/internal/api"
	"ldsperf/internal/testenv/service"
)

var (
	release = flag.String("release", "", "the released program, to compare with or to record")
	record  = flag.Bool("record", false, "write testdata anew from the -release program")
	accept  = flag.String("accept", "", "accept the present replies of the cases whose names match this regular expression")
)

const jsonType = "application/json"

type object = map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse[T any](text []byte) (value T) {
	err := json.Unmarshal(text, &value)
	return must(value, err)
}

// server is the URL of a running service.
type server string

func startPresent(t *testing.T) server {
	listening := httptest.NewServer(api.New(api.Config{}))
	t.Cleanup(listening.Close)
	return server(listening.URL)
}

func startRelease(t *testing.T) server { return server(service.Start(t, *release).URL) }

// request is one call to a route.
type request struct {
	name, path, accept string
	body               []byte
}

func (r request) route() string {
	route, _, _ := strings.Cut(r.path, "?")
	return route
}

func (s server) post(r request) (status int, reply []byte) { return s.send(http.MethodPost, r) }

func (s server) get(path string) []byte {
	_, reply := s.send(http.MethodGet, request{path: path})
	return reply
}

func (s server) send(method string, r request) (status int, reply []byte) {
	sent := must(http.NewRequest(method, string(s)+r.path, bytes.NewReader(r.body)))
	sent.Header.Set("Accept", r.accept)
	response, err := http.DefaultClient.Do(sent)
	if err != nil {
		panic(err)
	}
	defer response.Body.Close()
	return response.StatusCode, must(io.ReadAll(response.Body))
}

func readLines(path string) []string {
	return strings.Split(strings.TrimSpace(string(must(os.ReadFile(path)))), "\n")
}

func writeLines(t *testing.T, path string, lines []string) {
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}
