package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/service"
)

const singleAccess = `{"arch": "gfx950", "accesses": [{"opcode": "ds_read_b128", "address": "64*(lane%16) + 16*(lane/16)"}]}`

// BenchmarkThroughput sets single accesses against a handler that only reads the body and writes the same reply.
func BenchmarkThroughput(b *testing.B) {
	url := serve(b) + "/lds/analyze"
	reply := post(b, url, []byte(singleAccess))
	bare := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(reply)
	}))
	defer bare.Close()
	script := filepath.Join(b.TempDir(), "post.lua")
	if err := os.WriteFile(script, []byte("wrk.method = 'POST'\nwrk.body = '"+singleAccess+"'\n"), 0o600); err != nil {
		b.Fatal(err)
	}
	perRequest := func(url string) testenv.Side {
		return func() time.Duration {
			report := testenv.Run(b, "", "wrk", "-t1", "-c32", "-d2s", "-s", script, url)
			rate := regexp.MustCompile(`Requests/sec:\s*(\d+)`).FindStringSubmatch(report)
			if rate == nil || strings.Contains(report, "Non-2xx") || strings.Contains(report, "errors") {
				b.Fatal(report)
			}
			perSecond, _ := strconv.Atoi(rate[1])
			return time.Second / time.Duration(perSecond)
		}
	}
	b.ReportMetric(100*testenv.Compare(b, 7, perRequest(bare.URL), perRequest(url)), "%-of-bare-handler")
}

// BenchmarkOverload has 64 clients send the costliest requests to a server with default settings,
// one kind at a time and then all together, while another sends small requests and probes.
func BenchmarkOverload(b *testing.B) {
	program, requests := service.Build(b), costliestRequests(b)
	for _, r := range requests {
		b.Run(r.name, func(b *testing.B) { overload(b, program, r) })
	}
	b.Run("all", func(b *testing.B) { overload(b, program, requests...) })
}

func overload(b *testing.B, program string, requests ...costly) {
	server := service.Start(b, program)
	var bodies [][]byte
	for _, r := range requests {
		bodies = append(bodies, []byte(r.body()))
	}
	if len(requests) == 1 {
		start := time.Now()
		post(b, server.URL+requests[0].path, bodies[0])
		b.ReportMetric(time.Since(start).Seconds(), "s-alone")
		b.ReportMetric(peakMiB(b, server), "peak-MiB-alone")
	}
	var (
		clients  sync.WaitGroup
		mutex    sync.Mutex
		statuses = map[int]int{}
	)
	ctx, cancel := context.WithTimeout(b.Context(), time.Duration(6+2*len(requests))*time.Second)
	defer cancel()
	for client := range 64 {
		clients.Go(func() {
			for i := client; ctx.Err() == nil; i++ {
				status := offer(b, http.MethodPost, server.URL+requests[i%len(requests)].path, bodies[i%len(requests)])
				mutex.Lock()
				statuses[status]++
				mutex.Unlock()
				if status == http.StatusTooManyRequests {
					time.Sleep(time.Second) // as Retry-After asks
				}
			}
		})
	}
	small := 0
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		analyzed, ready := offer(b, http.MethodPost, server.URL+"/lds/analyze", []byte(singleAccess)), offer(b, http.MethodGet, server.URL+"/readyz", nil)
		if small++; analyzed != http.StatusOK || ready != http.StatusOK {
			b.Errorf("a small request got %d, and the probe %d", analyzed, ready)
		}
	}
	clients.Wait()
	served, shed := statuses[http.StatusOK], statuses[http.StatusTooManyRequests]
	delete(statuses, http.StatusOK)
	if delete(statuses, http.StatusTooManyRequests); len(statuses) > 0 || served == 0 {
		b.Errorf("%d were served, and there were other statuses: %v", served, statuses)
	}
	b.ReportMetric(peakMiB(b, server), "peak-MiB")
	b.ReportMetric(float64(served), "200s")
	b.ReportMetric(float64(shed), "429s")
	b.ReportMetric(float64(small), "small-200s")
}

// offer returns the status of a request, or 0 if the exchange breaks.
func offer(b *testing.B, method, url string, body []byte) int {
	request, err := http.NewRequestWithContext(b.Context(), method, url, bytes.NewReader(body))
	if err != nil {
		b.Error(err)
		return 0
	}
	response, err := http.DefaultClient.Do(request)
	if err == nil {
		defer response.Body.Close()
		_, err = io.Copy(io.Discard, response.Body)
	}
	if err != nil {
		b.Log(err)
		return 0
	}
	return response.StatusCode
}

// peakMiB is the most memory that a process has had resident.
func peakMiB(b *testing.B, server *service.Process) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Process.Pid))
	if err != nil {
		testenv.Missing(b, "/proc")
	}
	var kib float64
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(peak, &kib); err != nil {
		b.Fatal(err)
	}
	return kib / 1024
}
