package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"ldsperf/internal/kernelgraph"
	"ldsperf/internal/kernelgraph/graphtest"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/service"
)

const largestGraph = "j4x4_uk4.before"

func readGraph(b *testing.B, document []byte) *kernelgraph.Graph {
	g, err := kernelgraph.Read(b.Context(), document)
	if err != nil {
		b.Fatal(err)
	}
	return g
}

// graphPass times the pass alone. It changes its graph, so each round reads a fresh one.
func graphPass(b *testing.B, document []byte) testenv.Side {
	return func() time.Duration {
		g := readGraph(b, document)
		runtime.GC() // of what reading left behind
		start := time.Now()
		if _, err := kernelgraph.Deduplicate(b.Context(), g); err != nil {
			b.Fatal(err)
		}
		return time.Since(start)
	}
}

func BenchmarkGraphPassAgainstReading(b *testing.B) {
	document := graphtest.Fixture(b, largestGraph)
	b.ReportMetric(testenv.Compare(b, 9, graphPass(b, document), testenv.Timed(func() { readGraph(b, document) })), "pass/read")
}

func BenchmarkGraphScaling(b *testing.B) {
	const steps = 27 // ten times this is just within the limit on control nodes
	small, large := graphPass(b, graphtest.GEMM(steps).JSON()), graphPass(b, graphtest.GEMM(10*steps).JSON())
	meanOfSmall := func() (total time.Duration) { // rounds of like length are interrupted alike
		for range 10 {
			total += small()
		}
		return total / 10
	}
	b.ReportMetric(testenv.Compare(b, 9, large, meanOfSmall), "x-time-for-10x-operations")
}

// graphPeakMiB is the most memory that a process has had resident.
func graphPeakMiB(b *testing.B, server *service.Process) float64 {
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

func BenchmarkGraphMemory(b *testing.B) {
	document, server := graphtest.Fixture(b, largestGraph), service.Start(b, service.Build(b))
	post(b, server.URL+"/graph/deduplicate", document)
	b.ReportMetric(graphPeakMiB(b, server), "peak-MiB")
}

// BenchmarkGraphMemoryUnderLoad has 64 clients send bodies that are just within the limit on values, in the shapes that cost most to parse.
func BenchmarkGraphMemoryUnderLoad(b *testing.B) {
	const room = kernelgraph.MaxValues - 1000
	program, graph := service.Build(b), graphtest.New()
	for _, c := range []struct{ name, body string }{
		{"yaml-list", string(graph.YAML()) + "extra:\n" + strings.Repeat("- abcdefgh\n", room)},
		{"yaml-flow", string(graph.YAML()) + "extra:\n- [" + strings.Repeat("a,", room/6) + "a]"},
		{"json-list", `{"extra": [` + strings.Repeat(`"abcdefgh",`, room) + "0], " + string(graph.JSON()[1:])},
	} {
		b.Run(c.name, func(b *testing.B) {
			// Long timeouts keep a busy machine from shedding the load that is to be measured.
			server, body := service.Start(b, program, "--stall-timeout=2m", "--timeout=5m"), []byte(c.body)
			url := server.URL + "/graph/deduplicate"
			post(b, url, body)
			b.ReportMetric(graphPeakMiB(b, server), "peak-MiB-alone")

			for range 2 {
				var clients sync.WaitGroup
				for range 64 {
					clients.Go(func() { offerGraph(b, url, body) })
				}
				clients.Wait()
			}
			b.ReportMetric(graphPeakMiB(b, server), "peak-MiB-64-clients")
		})
	}
}

// offerGraph sends a body that an overloaded server may turn away.
func offerGraph(b *testing.B, url string, body []byte) {
	response, err := http.Post(url, "application/yaml", bytes.NewReader(body))
	if err != nil {
		b.Error(err)
		return
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK && response.StatusCode != http.StatusTooManyRequests {
		b.Errorf("%s: %v", response.Status, err)
	}
}
