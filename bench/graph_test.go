package bench

import (
	"runtime"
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

func BenchmarkGraphMemory(b *testing.B) {
	document, server := graphtest.Fixture(b, largestGraph), service.Start(b, service.Build(b))
	post(b, server.URL+"/graph/deduplicate", document)
	b.ReportMetric(peakMiB(b, server), "peak-MiB")
}
