package api

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

const wholePool = 1 << 40

// occupy fills a server's heavy pool until the test ends.
func occupy(t *testing.T, s *Server) {
	held := must(s.admission.heavy.try(wholePool))
	t.Cleanup(held.release)
}

// await polls a gauge. The time allowed only keeps a failure from hanging.
func await(t *testing.T, what string, gauge prometheus.Gauge, holds func(float64) bool) {
	t.Helper()
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(time.Millisecond) {
		var metric dto.Metric
		if gauge.Write(&metric) == nil && holds(metric.GetGauge().GetValue()) {
			return
		}
	}
	t.Fatalf("never saw %s", what)
}

func isZero(value float64) bool     { return value == 0 }
func isPositive(value float64) bool { return value > 0 }

func TestHeavyRequestsDoNotStarveSmallOnes(t *testing.T) {
	s := New(Config{QueueTimeout: time.Millisecond})
	occupy(t, s)
	exchange(t, s, newRequest(http.MethodPost, "/lds/analyze", gemmRead)).is(http.StatusOK)
	exchange(t, s, newRequest(http.MethodGet, "/readyz", "")).is(http.StatusOK)

	formula := `{"opcode": "ds_read_b32", "address": "0` + strings.Repeat("+4", 400) + `"}`
	for name, body := range map[string]string{
		"a long body":                 gemmRead + strings.Repeat(" ", mebibyte),
		"a short body with much work": `{"arch": "gfx942", "workgroup_size": 1024, "on_error": "item", "accesses": ` + repeated(formula, 2) + `}`,
	} {
		r := exchange(t, s, newRequest(http.MethodPost, "/lds/analyze", body))
		if r.Code != http.StatusTooManyRequests || r.Header().Get("Retry-After") == "" {
			t.Errorf("%s: got %d, %v", name, r.Code, r.Header())
		}
	}
}

func TestAQueuedRequestRunsWhenThereIsRoom(t *testing.T) {
	s := withRoute(Config{QueueTimeout: time.Minute}, wholePool, func(*call) error { return nil })
	held := must(s.admission.heavy.try(wholePool))
	recorder, done := httptest.NewRecorder(), make(chan struct{})
	go func() {
		defer close(done)
		s.ServeHTTP(recorder, newRequest(http.MethodPost, "/test", ""))
	}()
	await(t, "the request arrive", s.metrics.inFlight.WithLabelValues("/test"), isPositive)
	held.release()
	<-done
	reply{t, recorder}.is(http.StatusOK)
}

func TestBodiesAreRefusedOnceTransfersAreFull(t *testing.T) {
	s := New(Config{})
	held := must(s.admission.transfers.try(wholePool))
	defer held.release()
	exchange(t, s, newRequest(http.MethodPost, "/lds/analyze", gemmRead+strings.Repeat(" ", mebibyte))).is(http.StatusTooManyRequests)
	exchange(t, s, newRequest(http.MethodPost, "/lds/analyze", gemmRead)).is(http.StatusOK)
}

func TestWorkEndsAtTheDeadline(t *testing.T) {
	exchange(t, New(Config{Timeout: time.Nanosecond}), newRequest(http.MethodPost, "/lds/analyze", gemmRead)).
		refuses(http.StatusServiceUnavailable, "", "time limit")
}

func TestWorkEndsWhenTheCallerLeaves(t *testing.T) {
	s := withRoute(Config{Timeout: time.Hour}, wholePool, func(c *call) error {
		<-c.ctx.Done()
		return c.ctx.Err()
	})
	listening := httptest.NewServer(s)
	defer listening.Close()
	ctx, leave := context.WithCancel(t.Context())
	go func() {
		if response, err := listening.Client().Do(must(http.NewRequestWithContext(ctx, http.MethodPost, listening.URL+"/test", strings.NewReader("{}")))); err == nil {
			response.Body.Close()
		}
	}()
	await(t, "the work start", s.admission.heavy.used, isPositive)
	leave()
	await(t, "the work stop", s.admission.heavy.used, isZero)
}

// dial opens a connection to s and sends the start of a request to /test.
func dial(t *testing.T, s *Server, promised int, sent string) net.Conn {
	listening := httptest.NewServer(s)
	t.Cleanup(listening.Close)
	conn := must(net.Dial("tcp", listening.Listener.Addr().String()))
	t.Cleanup(func() { conn.Close() })
	if _, err := fmt.Fprintf(conn, "POST /test HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n%s", promised, sent); err != nil {
		t.Fatal(err)
	}
	return conn
}

func statusFrom(t *testing.T, conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestAStalledSenderHoldsNoPlaceForWork(t *testing.T) {
	s := withRoute(Config{StallTimeout: time.Hour, QueueTimeout: time.Millisecond}, wholePool, func(*call) error { return nil })
	dial(t, s, maxBodyBytes, strings.Repeat(" ", 100<<10))
	await(t, "only what arrived paid for", s.admission.transfers.used, func(used float64) bool { return used > 0 && used < mebibyte })
	exchange(t, s, newRequest(http.MethodPost, "/test", "")).is(http.StatusOK)
}

func TestAStalledSenderIsCutOff(t *testing.T) {
	s := withRoute(Config{StallTimeout: 20 * time.Millisecond, Timeout: time.Hour}, 1, func(*call) error { return nil })
	if got := statusFrom(t, dial(t, s, 100, "{")); got != http.StatusRequestTimeout {
		t.Errorf("got %d", got)
	}
}

func TestWorkMayOutlastTheStallTimeout(t *testing.T) {
	const stall = 200 * time.Millisecond
	s := withRoute(Config{StallTimeout: stall}, 1, func(c *call) error {
		time.Sleep(2 * stall)
		return c.ctx.Err()
	})
	if got := statusFrom(t, dial(t, s, 0, "")); got != http.StatusOK {
		t.Errorf("got %d", got)
	}
}

func TestAStalledReaderIsCutOff(t *testing.T) {
	s := withRoute(Config{StallTimeout: 20 * time.Millisecond, Timeout: time.Hour}, wholePool, func(c *call) error {
		_, err := c.reply.Write(make([]byte, maxReplyBytes))
		return err
	})
	conn := dial(t, s, 0, "")
	if _, err := conn.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	await(t, "the request end", s.metrics.inFlight.WithLabelValues("/test"), isZero)
	if taken, _ := io.Copy(io.Discard, conn); taken >= maxReplyBytes {
		t.Error("the whole reply was kept for a reader who had stalled")
	}
}

func TestAClientThatSendsEverythingFirstSeesItsRefusal(t *testing.T) {
	conn := dial(t, withRoute(Config{}, 1, nil), maxBodyBytes+1, strings.Repeat(" ", maxBodyBytes+1))
	if got := statusFrom(t, conn); got != http.StatusRequestEntityTooLarge {
		t.Errorf("got %d", got)
	}
}
