package api

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"golang.org/x/text/encoding/unicode"

	"ldsperf"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w := must(gzip.NewWriterLevel(&packed, gzip.BestSpeed))
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func TestOrdinaryBodiesGiveTheCleanResult(t *testing.T) {
	want := post(t, "/lds/analyze", gemmRead).Body.String()
	for name, got := range map[string]reply{
		"form type":       post(t, "/lds/analyze", gemmRead, "Content-Type", "application/x-www-form-urlencoded"),
		"byte-order mark": post(t, "/lds/analyze", "\ufeff"+gemmRead),
		"UTF-16":          post(t, "/lds/analyze", must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(gemmRead))),
		"CRLF":            post(t, "/lds/analyze", "\r\n"+strings.ReplaceAll(gemmRead, ", ", ",\r\n")+"\r\n"),
		"gzip":            post(t, "/lds/analyze", gzipped(gemmRead), "Content-Encoding", "GZIP"),
		"a browser":       post(t, "/lds/analyze", gemmRead, "Accept", "application/json, text/plain, */*"),
		"text as second":  post(t, "/lds/analyze", gemmRead, "Accept", "text/plain;q=0.5, application/json"),
		"an unknown type": post(t, "/lds/analyze", gemmRead, "Accept", "image/png"),
	} {
		if got.Body.String() != want {
			t.Errorf("%s: got %s", name, got.Body)
		}
	}
}

func TestMalformedBodies(t *testing.T) {
	checkRefusals(t, "/lds/analyze", http.StatusBadRequest, []refusalCase{
		{``, "", "not valid JSON"},
		{"{\n\"arch\": gfx942}", "/arch", "line 2"},
		{gemmRead + "x", "", "not valid JSON"},
		{`{"arch": "gfx942", "arch": "gfx950"}`, "/arch", "duplicate"},
		{`{"arch": 5, "accesses": [`, "/accesses", "EOF"},
		{"{\"arch\": \"\xff\"}", "/arch", "UTF-8"},
		{strings.Repeat("[", 20000), strings.Repeat("/0", 99), "depth"},
	})
	post(t, "/lds/analyze", gemmRead, "Content-Encoding", "gzip").refuses(http.StatusBadRequest, "", "gzip")
	post(t, "/lds/analyze", gzipped(gemmRead)[:40], "Content-Encoding", "gzip").refuses(http.StatusBadRequest, "", "EOF")
	post(t, "/lds/analyze", gemmRead, "Content-Encoding", "br").refuses(http.StatusUnsupportedMediaType, "", "gzip")
}

func TestBodyLimit(t *testing.T) {
	full := gemmRead + strings.Repeat(" ", maxBodyBytes-len(gemmRead))
	post(t, "/lds/analyze", full).is(http.StatusOK)
	post(t, "/lds/analyze", full+" ").refuses(http.StatusRequestEntityTooLarge, "", "32 MiB")
	post(t, "/lds/analyze", gzipped(full+" "), "Content-Encoding", "gzip").refuses(http.StatusRequestEntityTooLarge, "", "32 MiB")

	chunked := newRequest(http.MethodPost, "/lds/analyze", full+" ")
	chunked.ContentLength = -1
	exchange(t, shared(), chunked).refuses(http.StatusRequestEntityTooLarge, "", "32 MiB")
}

// withRoute is a server that also has POST /test.
func withRoute(config Config, weight int64, handle func(*call) error) *Server {
	s := New(config)
	s.post("/test", route{cost{fixed: weight, most: weight}, jsonOrText, handle})
	return s
}

func TestReplyLimit(t *testing.T) {
	s := withRoute(Config{}, 1, func(c *call) error {
		_, _ = c.reply.Write(make([]byte, maxReplyBytes))
		_, _ = c.reply.Write(c.body)
		return nil
	})
	exchange(t, s, newRequest(http.MethodPost, "/test", "")).is(http.StatusOK)
	exchange(t, s, newRequest(http.MethodPost, "/test", "x")).refuses(http.StatusRequestEntityTooLarge, "", "64 MiB")
}

func TestAReplyOfManyPartsArrivesWhole(t *testing.T) {
	for _, size := range []int{0, paceBytes - 1, paceBytes, paceBytes + 1, 3*paceBytes + 7} {
		want := strings.Repeat("0123456", size)[:size]
		s := withRoute(Config{}, 1, func(c *call) error {
			for piece := range slices.Chunk([]byte(want), paceBytes+1000) {
				_, _ = c.reply.Write(piece)
			}
			return nil
		})
		got := httptest.NewRecorder()
		s.ServeHTTP(got, newRequest(http.MethodPost, "/test", ""))
		if got.Body.String() != want || got.Header().Get("Content-Length") != strconv.Itoa(size) {
			t.Errorf("a reply of %d bytes came as %d, with the length %s", size, got.Body.Len(), got.Header().Get("Content-Length"))
		}
	}
}

func TestFindingsDoNotTakeTheRoomOfAnAuditsOtherLists(t *testing.T) {
	code := strings.Repeat("ds_read_b128 v[4:7], v0\nv_add_f32 v2, v4, v1\n", 56_000) // each pair is misaligned, stalls and lacks a wait
	got := httptest.NewRecorder()
	New(Config{Timeout: time.Hour}).ServeHTTP(got, newRequest(http.MethodPost, "/assembly/analyze?arch=gfx942", code))
	if got.Code != http.StatusOK || got.Body.Len() <= maxReplyBytes {
		t.Errorf("got %d with %d bytes, want 200 with over %d", got.Code, got.Body.Len(), maxReplyBytes)
	}
}

func TestOurOwnFaultsAreLoggedAndKeptFromTheCaller(t *testing.T) {
	for _, handle := range []func(*call) error{
		func(*call) error { panic("secret") },
		func(*call) error { return errors.New("secret") },
	} {
		var log strings.Builder
		s := withRoute(Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}, 1<<40, handle)
		for range 2 { // the second would get 429 if the first kept the pool
			r := exchange(t, s, newRequest(http.MethodPost, "/test", ""))
			r.refuses(http.StatusInternalServerError, "", "X-Request-Id")
			if !strings.Contains(log.String(), r.Header().Get(requestIDHeader)) || !strings.Contains(log.String(), "secret") || strings.Contains(r.Body.String(), "secret") {
				t.Errorf("reply %s, log %s", r.Body, log.String())
			}
		}
	}
}

func TestHeaders(t *testing.T) {
	for sent, kept := range map[string]bool{"job-7.a_B": true, "a b": false, `a"<b>`: false, strings.Repeat("x", 65): false, "": false} {
		header := post(t, "/lds/analyze", gemmRead, requestIDHeader, sent).Header()
		if id := header.Get(requestIDHeader); id == "" || (id == sent) != kept || header.Get("Ldsperf-Version") != ldsperf.Version {
			t.Errorf("%q: got %v", sent, header)
		}
	}
}

func TestUnroutedRequests(t *testing.T) {
	get(t, "/nowhere").refuses(http.StatusNotFound, "", "/docs")
	get(t, "/static/").refuses(http.StatusNotFound, "", "no such file")
	post(t, "/lds%2Fanalyze", gemmRead).refuses(http.StatusNotFound, "", "/docs")
	for allowed, r := range map[string]reply{"POST": get(t, "/lds/analyze"), "GET, HEAD": post(t, "/targets", "")} {
		r.refuses(http.StatusMethodNotAllowed, "", strings.TrimSuffix(allowed, ", HEAD"))
		if r.Header().Get("Allow") != allowed {
			t.Errorf("got %v", r.Header())
		}
	}
	exchange(t, shared(), newRequest(http.MethodHead, "/healthz", "")).is(http.StatusOK)
}

func TestReadiness(t *testing.T) {
	s := New(Config{})
	exchange(t, s, newRequest(http.MethodGet, "/readyz", "")).is(http.StatusOK)
	s.MarkUnready()
	exchange(t, s, newRequest(http.MethodGet, "/readyz", "")).is(http.StatusServiceUnavailable)
	exchange(t, s, newRequest(http.MethodGet, "/healthz", "")).is(http.StatusOK)
	exchange(t, s, newRequest(http.MethodPost, "/lds/analyze", gemmRead)).is(http.StatusOK)
}

func TestMetrics(t *testing.T) {
	s := New(Config{})
	exchange(t, s, newRequest(http.MethodPost, "/lds/analyze", gemmRead))
	exchange(t, s, newRequest(http.MethodPost, "/lds/analyze", "{}"))
	exchange(t, s, newRequest("BREW", "/made/up", ""))
	r := exchange(t, s, newRequest(http.MethodGet, "/metrics", ""))
	r.says(
		`ldsperf_http_requests_total{route="/lds/analyze",status="200"} 1`,
		`ldsperf_http_requests_total{route="/lds/analyze",status="422"} 1`,
		`ldsperf_http_requests_total{route="other",status="404"} 1`,
		`ldsperf_http_request_duration_seconds_count{route="/lds/analyze"} 2`,
		`ldsperf_http_request_body_bytes_sum{route="/lds/analyze"} 104`,
		`ldsperf_http_requests_in_flight{route="/lds/analyze"} 0`,
		`ldsperf_http_requests_in_flight{route="/metrics"} 1`,
		`ldsperf_work_items_total{route="/lds/analyze"} 1`,
		`ldsperf_admission_used_bytes{pool="small"} 0`,
		`version="`+ldsperf.Version+`"} 1`,
	)
	if strings.Contains(r.Body.String(), "made/up") || strings.Contains(r.Body.String(), "BREW") {
		t.Error("a caller's text became a label")
	}
}

func TestEveryRouteIsDescribedWithAWorkingExample(t *testing.T) {
	doc := description()
	if err := doc.Validate(t.Context()); err != nil || doc.Info.Version != ldsperf.Version {
		t.Fatalf("version %s: %v", doc.Info.Version, err)
	}
	described := doc.Paths.Len()
	err := chi.Walk(shared().router, func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if strings.HasSuffix(path, "*") { // the pages' own files
			return nil
		}
		described--
		item := doc.Paths.Value(path)
		if item == nil || item.GetOperation(method) == nil {
			return errors.New(method + " " + path + " is not in openapi.yaml")
		}
		if method == http.MethodGet {
			get(t, path).is(http.StatusOK)
			return nil
		}
		for mediaType, content := range item.Post.RequestBody.Value.Content {
			if mediaType == "application/octet-stream" || mediaType == "multipart/form-data" {
				continue // These have no example that can be written as text, and have tests of their own.
			}
			body, isText := content.Example.(string)
			if !isText {
				body = string(must(json.Marshal(content.Example)))
			}
			for format := range item.Post.Responses.Status(http.StatusOK).Value.Content {
				if got := post(t, path, body, "Accept", format).is(http.StatusOK).Header().Get("Content-Type"); !strings.HasPrefix(got, format) {
					t.Errorf("%s: asked for %s and got %s", path, format, got)
				}
			}
		}
		return nil
	})
	if err != nil || described != 0 {
		t.Errorf("%d described routes are not served: %v", described, err)
	}
}

func TestTheReferencePageWorksOffline(t *testing.T) {
	page := get(t, "/docs").is(http.StatusOK)
	page.says("/docs/swagger-ui-bundle.js", "/openapi.yaml")
	get(t, "/docs/swagger-ui-bundle.js").is(http.StatusOK)
}
