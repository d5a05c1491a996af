package bench

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"ldsperf"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/binaries"
	"ldsperf/internal/testenv/compiled"
	"ldsperf/internal/testenv/triton"
)

const (
	paddedRows   = "-DOFF(r,c)=((r)*144+(c)*2)"
	swizzledRows = "-DOFF(r,c)=((r)*128+(((c)*2)^((r)%8*16)))"
)

var gemmVariants = map[string][]string{
	"plain": nil, "padded": {"-DPITCH=144", paddedRows}, "swizzled": {swizzledRows},
	"two buffers": {"-DNBUF=2"}, "two swizzled buffers": {"-DNBUF=2", swizzledRows},
	"64x64": {"-DBM=64", "-DBN=64"}, "256x128": {"-DBM=256", "-DWM=4"}, "32 deep": {"-DBK=32"}, "inner loop": {"-DINNER_LOOP"},
}

func gemms(b *testing.B, gpus ...string) map[string]ldsperf.FixRequest {
	requests := map[string]ldsperf.FixRequest{}
	for _, gpu := range gpus {
		for name, macros := range gemmVariants {
			requests[name+" on "+gpu] = ldsperf.FixRequest{Assembly: compiled.GEMM(b, gpu, macros...)}
		}
	}
	return requests
}

func matmuls(b *testing.B) map[string]ldsperf.FixRequest {
	requests := map[string]ldsperf.FixRequest{}
	for _, gpu := range []target.ID{target.GFX90A, target.GFX942, target.GFX950, target.GFX1100, target.GFX1201} {
		c := triton.Compile(b, triton.Matmul, target.Of(gpu), triton.Config{M: 128, N: 128, K: 64})
		requests[gpu.String()] = ldsperf.FixRequest{Assembly: c.Assembly, DynamicLDSBytes: &c.SharedBytes}
	}
	return requests
}

// realFiles leaves out the disassembly, whose branches are distances.
func realFiles(b *testing.B) map[string]ldsperf.FixRequest {
	requests := map[string]ldsperf.FixRequest{}
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(b, "cases/real"), "*.gfx*"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		if filepath.Ext(path) != ".txt" {
			requests[filepath.Base(path)] = ldsperf.FixRequest{Assembly: string(text)}
		}
	}
	return requests
}

// BenchmarkReschedule gives the predicted cycles that rescheduling saves in the busiest loop, as a geometric mean.
// It fails if anything gets slower, loses occupancy, is not proved or does not assemble.
func BenchmarkReschedule(b *testing.B) {
	for _, set := range []struct {
		name     string
		requests func(*testing.B) map[string]ldsperf.FixRequest
	}{
		{"gemm", func(b *testing.B) map[string]ldsperf.FixRequest { return gemms(b, "gfx90a", "gfx942", "gfx950") }},
		{"gemm-gfx950", func(b *testing.B) map[string]ldsperf.FixRequest { return gemms(b, "gfx950") }},
		{"triton", matmuls},
		{"real", realFiles},
	} {
		b.Run(set.name, func(b *testing.B) {
			requests := set.requests(b)
			for _, mode := range []string{"ample", "ample-renamed", "default", "default-renamed"} {
				logs := 0.0
				for name, r := range requests {
					r.Fixes, r.Rename = []ldsperf.FixKind{ldsperf.FixSchedule}, strings.HasSuffix(mode, "renamed")
					if strings.HasPrefix(mode, "ample") {
						r = withAmpleMemory(r)
					}
					logs += math.Log(rescheduledShare(b, name, r))
				}
				b.ReportMetric(100-100*math.Exp(logs/float64(len(requests))), "%-saved-"+mode)
			}
		})
	}
}

func withAmpleMemory(r ldsperf.FixRequest) ldsperf.FixRequest {
	r.MemoryBytesPerCycle, r.MemoryLatencyCycles, r.WorkgroupsPerCU = new(64.0), new(300), new(1)
	return r
}

// rescheduledShare is the busiest loop's time over what it was.
func rescheduledShare(b *testing.B, name string, request ldsperf.FixRequest) (share float64) {
	reply, err := ldsperf.Fix(b.Context(), request)
	if err != nil {
		b.Fatal(name, err)
	}
	k, most := reply.Kernels[0], 0
	for i, before := range k.Before.Loops {
		after := k.After.Loops[i]
		if after.CyclesPerIteration > before.CyclesPerIteration {
			b.Errorf("%s: %s is slower", name, before.Label)
		}
		if cycles := before.CyclesPerIteration * *before.Executions; cycles > most {
			most, share = cycles, float64(after.CyclesPerIteration)/float64(before.CyclesPerIteration)
		}
	}
	if k.After.Prediction.Cycles > k.Before.Prediction.Cycles || k.After.Resources.WavesPerSIMD < k.Before.Resources.WavesPerSIMD {
		b.Errorf("%s is slower, or has lost occupancy", name)
	}
	for _, w := range k.Warnings {
		if w.Code == "not_proved" {
			b.Errorf("%s: %s", name, w.Message)
		}
	}
	var flags []string
	if strings.Contains(request.Assembly, ":sramecc+") {
		flags = []string{"-mattr=+sramecc"}
	}
	binaries.Assemble(b, reply.Assembly, k.Arch, flags...)
	return share
}

// longLoop repeats the body of a GEMM's loop until it has 2,000 instructions.
func longLoop(b *testing.B, macros ...string) string {
	text := compiled.GEMM(b, "gfx950", macros...)
	body := regexp.MustCompile(`(?s)Inner Loop Header[^\n]*\n(.*?)\ts_cbranch`).FindStringSubmatch(text)[1]
	length := len(regexp.MustCompile(`(?m)^\t\w`).FindAllString(body, -1))
	return strings.Replace(text, body, strings.Repeat(body, (2000+length-1)/length), 1)
}

// loopWithoutLDS has 2,000 instructions too. Its audit has no addresses to follow, and so is as quick as one can be.
func loopWithoutLDS() string {
	step := func(i int) string {
		return fmt.Sprintf("global_load_dword v%d, v0, s[0:1] offset:%d\ns_waitcnt vmcnt(0)\nv_mul_f32 v1, v%[1]d, v%[1]d\nv_add_f32 v%[3]d, v1, v%[3]d", 8+i%4, 4*i, 2+i%4)
	}
	return ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\nv_mov_b32 v63, 0\ntop:\n" + join(500, "\n", step) + "\ns_cbranch_scc1 top\ns_endpgm\n"
}

// onProcessor makes a side that counts this process's processor time, the collector's included.
func onProcessor(b *testing.B, work func() error) testenv.Side {
	used := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return func() time.Duration {
		const repeats = 4 // so that each side pays for its own garbage
		start := used()
		for range repeats {
			if err := work(); err != nil {
				b.Fatal(err)
			}
		}
		return (used() - start) / repeats
	}
}

// BenchmarkRescheduleTime sets a whole fix of a 2,000-instruction loop, with its audits and its proof, against one audit.
func BenchmarkRescheduleTime(b *testing.B) {
	for _, loop := range []struct{ name, text string }{
		{"gemm", longLoop(b)}, {"gemm with two buffers", longLoop(b, gemmVariants["two swizzled buffers"]...)}, {"no LDS", loopWithoutLDS()},
	} {
		for _, mode := range []string{"reordered", "renamed"} {
			b.Run(loop.name+"/"+mode, func(b *testing.B) {
				request := withAmpleMemory(ldsperf.FixRequest{Assembly: loop.text, Fixes: []ldsperf.FixKind{ldsperf.FixSchedule}, Rename: mode == "renamed"})
				fix := onProcessor(b, func() error {
					reply, err := ldsperf.Fix(b.Context(), request)
					if err == nil && reply.Diff == "" {
						b.Fatal("nothing was changed, so there was no proof to time")
					}
					return err
				})
				audit := onProcessor(b, func() error {
					_, err := ldsperf.Audit(b.Context(), request.AuditRequest())
					return err
				})
				b.ReportMetric(testenv.Compare(b, 7, fix, audit), "x-audit")
			})
		}
	}
}
