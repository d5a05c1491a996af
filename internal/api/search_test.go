package api

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"ldsperf/internal/testenv/gemm"
	"ldsperf/internal/testenv/replay"
)

func TestSearchBeatsRocRollersProceduresOnGEMMs(t *testing.T) {
	for _, model := range []string{"rocroller", "hardware"} {
		for _, latency := range []int{100, 500} {
			logRatio, kernels := 0.0, gemm.Set()
			for _, k := range kernels {
				run := func(procedure string) scheduled {
					return post(t, "/schedule", marshal(object{"arch": k.Arch, "workgroup_size": k.WorkgroupSize, "streams": k.Streams,
						"model": model, "memory_latency_cycles": latency, "procedure": procedure})).schedule()
				}
				best := min(run("sequential").TotalCycles, run("round_robin").TotalCycles, run("cooperative").TotalCycles, run("priority").TotalCycles)
				found := run("search")
				if found.TotalCycles > best || replay.EarlyUses(k.Arch, found.Assembly) != nil {
					t.Errorf("%s: %d cycles against %d, with early uses at %v", k.Name, found.TotalCycles, best, replay.EarlyUses(k.Arch, found.Assembly))
				}
				logRatio += math.Log(float64(found.TotalCycles) / float64(best))
			}
			saving := 1 - math.Exp(logRatio/float64(len(kernels)))
			if t.Logf("%s, latency %d: %.1f%% fewer cycles", model, latency, 100*saving); saving < 0.10 {
				t.Error("want at least 10%")
			}
		}
	}
}

func TestDoubleBufferedLoopKeepsItsPrefetchInFlight(t *testing.T) {
	request := string(must(os.ReadFile("../../examples/schedule.json")))
	got := post(t, "/schedule", request).schedule()
	inFlight, barriers := 0, 0
	for _, line := range got.code() {
		var count int
		if _, err := fmt.Sscanf(line, "s_waitcnt vmcnt(%d)", &count); err == nil {
			inFlight = min(inFlight, count)
		} else if strings.HasPrefix(line, "buffer_load") {
			inFlight++
		} else if line == "s_barrier" && inFlight == 2 {
			barriers++
		}
	}
	if barriers != 2 || len(got.Loops) != 1 || replay.EarlyUses(got.Arch, got.Assembly) != nil {
		t.Errorf("%d barriers have both loads in flight in\n%s", barriers, got.Assembly)
	}
	assemble(t, got.Arch, got.Assembly)
}
