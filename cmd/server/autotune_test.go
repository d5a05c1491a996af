package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"ldsperf/internal/api"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/service"
)

// A phase reads the first 16 bytes of rows 0 to 3 and the next 16 of rows 4 to 7. With a pad of
// 16 bytes, rows 0 and 7 share banks; with 32 bytes, all eight pieces have their own.
const bestPadding = "best: pad each row by 16 elements"

func autotune(t *testing.T, url string, flags ...string) (string, error) {
	args := append([]string{"../../examples/autotune.py", "--url", url}, flags...)
	output, err := exec.CommandContext(t.Context(), testenv.Tool(t, "python3"), args...).CombinedOutput()
	return string(output), err
}

func TestAutotuner(t *testing.T) {
	testenv.Tool(t, "python3")
	url := service.Start(t, service.Build(t)).URL
	whole, err := autotune(t, url)
	if err != nil || !strings.Contains(whole, bestPadding) {
		t.Fatalf("%v: %s", err, whole)
	}
	if manual := testenv.Run(t, "", "cat", "../../docs/python.md"); !strings.Contains(manual, whole) {
		t.Errorf("docs/python.md does not show\n%s", whole)
	}
	if batched, _ := autotune(t, url, "--batch=7"); batched != whole {
		t.Errorf("in batches:\n%s\nat once:\n%s", batched, whole)
	}
	if output, err := autotune(t, url, "--arch=gfx1"); err == nil || !strings.HasPrefix(output, "autotune: 422") || !strings.Contains(output, "/arch") {
		t.Errorf("with an unknown GPU: %v: %s", err, output)
	}
}

// flaky is the service behind a front that takes some of the requests itself.
type flaky struct {
	*httptest.Server
	mu       sync.Mutex
	arrivals []time.Time
	peers    map[string]bool
}

func newFlaky(t *testing.T, takes func(attempt int) bool, front http.HandlerFunc) *flaky {
	f, behind := &flaky{peers: map[string]bool{}}, api.New(api.Config{})
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.arrivals, f.peers[r.RemoteAddr] = append(f.arrivals, time.Now()), true
		if takes(len(f.arrivals)) {
			_, _ = io.Copy(io.Discard, r.Body)
			front(w, r)
			return
		}
		behind.ServeHTTP(w, r)
	}))
	t.Cleanup(f.Close)
	return f
}

func overloaded(retryAfter int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", fmt.Sprint(retryAfter))
		w.WriteHeader(http.StatusTooManyRequests)
	}
}

func TestAutotunerRetries(t *testing.T) {
	for name, test := range map[string]struct {
		takes                 func(attempt int) bool
		front                 http.HandlerFunc
		want                  string
		requests, connections int
		pause                 time.Duration // at least, after the first request
	}{
		"429 once":        {func(n int) bool { return n == 1 }, overloaded(2), bestPadding, 4, 1, 2 * time.Second},
		"429 for ever":    {func(int) bool { return true }, overloaded(0), "gave up after 6 attempts: 429", 6, 1, 0},
		"lost connection": {func(n int) bool { return n == 2 }, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, bestPadding, 4, 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			server := newFlaky(t, test.takes, test.front)
			output, err := autotune(t, server.URL, "--batch=11") // 33 paddings
			server.Close()
			if !strings.Contains(output, test.want) || (err == nil) != (test.want == bestPadding) {
				t.Errorf("%v: %s", err, output)
			}
			if len(server.arrivals) != test.requests || len(server.peers) != test.connections {
				t.Fatalf("%d requests on %d connections, want %d on %d", len(server.arrivals), len(server.peers), test.requests, test.connections)
			}
			if pause := server.arrivals[1].Sub(server.arrivals[0]); pause < test.pause {
				t.Errorf("came back after %v, before Retry-After", pause)
			}
		})
	}
}
