package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"ldsperf/internal/api"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/gemm"
)

// gemmStreams is a request with four streams of about so many instructions in all, with their LDS addresses.
func gemmStreams(b *testing.B, instructions int, model, procedure string) []byte {
	tile := gemm.Tile{Arch: "gfx942", Waves: 1, Loads: 4, Reads: 8, MFMAs: 24, Conflicts: true}
	k := tile.Fused(instructions / (2*tile.Loads + tile.Reads + tile.MFMAs))
	body, err := json.Marshal(map[string]any{"arch": k.Arch, "streams": k.Streams, "model": model, "procedure": procedure})
	if err != nil {
		b.Fatal(err)
	}
	return body
}

func BenchmarkSchedule(b *testing.B) {
	url := serve(b) + "/schedule"
	for _, model := range []string{"rocroller", "hardware"} {
		side := func(b *testing.B, instructions int, procedure string) testenv.Side {
			body := gemmStreams(b, instructions, model, procedure)
			return testenv.Timed(func() { post(b, url, body) })
		}
		b.Run(model+"/against-llvm-mca", func(b *testing.B) {
			var reply struct{ Assembly string }
			if err := json.Unmarshal(post(b, url, gemmStreams(b, 20_000, model, "priority")), &reply); err != nil {
				b.Fatal(err)
			}
			mca := testenv.Timed(func() {
				testenv.Run(b, reply.Assembly, "llvm-mca-22", "-mtriple=amdgcn", "-mcpu=gfx942", "-iterations=1", "-o", "/dev/null")
			})
			b.ReportMetric(testenv.Compare(b, 9, mca, side(b, 20_000, "priority")), "x-faster-than-llvm-mca")
		})
		b.Run(model+"/ten-times-the-input", func(b *testing.B) {
			b.ReportMetric(testenv.Compare(b, 9, side(b, 200_000, "priority"), side(b, 20_000, "priority")), "x-time")
			b.ReportMetric(allocated(b, gemmStreams(b, 200_000, model, "priority"))/allocated(b, gemmStreams(b, 20_000, model, "priority")), "x-memory")
		})
		b.Run(model+"/search", func(b *testing.B) {
			for _, size := range []int{200, 2_000, 20_000} {
				b.ReportMetric(testenv.Compare(b, 5, side(b, size, "search"), side(b, size, "priority")), fmt.Sprint("x-priority-at-", size))
			}
			b.ReportMetric(testenv.Compare(b, 5, side(b, 20_000, "search"), side(b, 2_000, "search")), "x-time-for-ten-times")
		})
	}
}

// allocated is the bytes that one request to /schedule allocates, in this process.
func allocated(b *testing.B, body []byte) float64 {
	var before, after runtime.MemStats
	server, request, reply := api.New(api.Config{}), httptest.NewRequest(http.MethodPost, "/schedule", strings.NewReader(string(body))), httptest.NewRecorder()
	reply.Body = nil
	runtime.ReadMemStats(&before)
	server.ServeHTTP(reply, request)
	if runtime.ReadMemStats(&after); reply.Code != http.StatusOK {
		b.Fatalf("got status %d", reply.Code)
	}
	return float64(after.TotalAlloc - before.TotalAlloc)
}
