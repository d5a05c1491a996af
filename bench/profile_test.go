package bench

import (
	"flag"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/service"
)

var profilePath = flag.String("profile-to", "", "the file to which BenchmarkProfile writes the server's CPU profile")

// BenchmarkProfile records where the server spends its time on the other benchmarks' requests, for the compiler to optimise by.
func BenchmarkProfile(b *testing.B) {
	if *profilePath == "" {
		b.Skip("make profile runs this")
	}
	type request struct {
		path string
		body []byte
	}
	requests := []request{{"/lds/analyze", []byte(singleAccess)}}
	for _, model := range []target.Model{target.RocRoller, target.Hardware} {
		requests = append(requests,
			request{"/lds/analyze", batchOf(b, target.GFX942, model, oneWaveAccesses(target.GFX942)[:1000])},
			request{"/schedule", gemmStreams(b, 20_000, model.String(), "priority")},
			request{"/schedule", gemmStreams(b, 2_000, model.String(), "search")})
	}
	for _, f := range compiledFiles(b) {
		requests = append(requests, request{"/assembly/analyze", []byte(f.text)})
	}

	const secondsEach = 4
	server := service.Start(b, service.Build(b), "--pprof-addr", "127.0.0.1:0")
	url := fmt.Sprintf("%sprofile?seconds=%d", server.PprofURL, secondsEach*len(requests))
	curl := exec.Command(testenv.Tool(b, "curl"), "--silent", "--fail", "--output", *profilePath, url)
	if err := curl.Start(); err != nil {
		b.Fatal(err)
	}
	for _, r := range requests {
		for start := time.Now(); time.Since(start) < secondsEach*time.Second; {
			post(b, server.URL+r.path, r.body)
		}
	}
	if err := curl.Wait(); err != nil {
		b.Fatal(err)
	}
}
