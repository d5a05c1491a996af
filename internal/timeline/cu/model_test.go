package cu_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ldsperf"
	"ldsperf/internal/work"
)

// audit takes code in which | ends a line, and options as a query has them.
func audit(t *testing.T, code, options string) ldsperf.Kernel {
	t.Helper()
	request := ldsperf.AuditRequest{Assembly: strings.ReplaceAll(code, "|", "\n"), Arch: "gfx942"}
	for option := range strings.FieldsSeq(options) {
		name, value, _ := strings.Cut(option, "=")
		if err := request.SetOption(name, value); err != nil {
			t.Fatal(err)
		}
	}
	reply, err := ldsperf.Audit(t.Context(), request)
	if err != nil {
		t.Fatalf("%v in %s", err, code)
	}
	return reply.Kernels[0]
}

// loop repeats a body for as long as an unknown register says.
func loop(body string) string {
	return "top:|" + body + "s_sub_u32 s20, s20, 1|s_cbranch_scc0 top|s_endpgm"
}

func near(got, want int) bool { return math.Abs(float64(got-want)) <= 0.04*float64(want) }

const (
	mfma = "v_mfma_f32_32x32x8_f16 a[0:15], v[4:5], v[6:7], a[0:15]|"
	load = "global_load_dwordx4 v[8:11], v0, s[0:1]|"
	// branch is what the end of a loop adds, where nothing hides it.
	branch = 28
)

var times = strings.Repeat

func TestWavesShareTheirUnits(t *testing.T) {
	const wmma = "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]|"
	for _, c := range []struct {
		name, body, options string
		cycles              int
		bottleneck          ldsperf.Bottleneck
	}{
		{"a wave on each matrix unit", times(mfma, 8), "workgroup=256", 256, "matrix"},
		{"four on each", times(mfma, 8), "workgroup=1024", 1024, "matrix"},
		{"from two workgroups", times(mfma, 8), "workgroup=256 workgroups_per_cu=2", 512, "matrix"},
		{"moves", times("v_mov_b32 v1, v2|", 64), "", 256 + branch, "valu"},
		{"reciprocals of doubles", times("v_rcp_f64 v[2:3], v[4:5]|", 64), "", 1024 + branch, "valu"},
		{"one vector port", times("v_mov_b32 v1, v2|", 64), "workgroup=1024", 1024, "valu"},
		{"scalar work", times("s_mov_b32 s1, s2|", 64), "", 256 + branch, "issue"},
		{"f16 MFMAs hide VALU", times(mfma+times("v_mov_b32 v1, v2|", 4), 32), "", 1024, "matrix"},
		{"f32 MFMAs do not", times("v_mfma_f32_16x16x4_f32 a[0:3], v4, v5, a[0:3]|"+times("v_mov_b32 v1, v2|", 4), 32), "", 1536 + branch, "valu"},
		{"WMMA", times(wmma, 8), "arch=gfx1100", 256, "matrix"},
		{"independent VALU on RDNA", times("v_add_f32 v1, v2, v3|", 200), "arch=gfx1100", 237, "valu"},
		{"dependent VALU on RDNA", times("v_add_f32 v1, v1, v3|", 200), "arch=gfx1100", 1033, "latency"},
		{"bandwidth", times(load, 4), "workgroup=256 memory_bytes_per_cycle=8", 2048, "memory"},
		{"non-temporal loads", "global_load_dwordx4 v[8:11], v0, s[0:1] nt|", "workgroup=256", 4096 / 9, "memory"},
		{"bytes in flight", load, "workgroup=256 memory_bytes_per_cycle=1000 memory_latency_cycles=4400", 400, "latency"},
		{"latency", load + "s_waitcnt vmcnt(0)|", "memory_bytes_per_cycle=1024 memory_latency_cycles=1000", 1004 + branch, "latency"},
		{"scalar loads", "s_load_dword s2, s[0:1], 0|s_waitcnt lgkmcnt(0)|", "", 56 + branch, "latency"},
		{"the LDS", times("ds_read_b64 v[2:3], v1|", 16), "workgroup=256", 256, "lds"},
		{"writes hold a pair's port", times("ds_write_b64 v1, v[2:3]|", 16), "workgroup=256", 16 * 24, "lds"},
	} {
		if got := audit(t, loop(c.body), c.options).Loops[0]; !near(got.CyclesPerIteration, c.cycles) || got.Bottleneck != c.bottleneck {
			t.Errorf("%s: %d cycles, bound by %s; want %d, by %s\n%+v", c.name, got.CyclesPerIteration, got.Bottleneck, c.cycles, c.bottleneck, got)
		}
	}
}

func TestAnIterationsWorkAndStalls(t *testing.T) {
	got := audit(t, loop(times(mfma, 2)+load+"v_fma_f32 v1, v2, v3, v1|s_waitcnt vmcnt(0)|"), "workgroup=256 memory_bytes_per_cycle=16").Loops[0]
	if got.MatrixFlops != 4*2*2*32*32*8 || got.VectorFlops != 512 || got.MemoryBytes != 4096 || got.Bounds.Matrix != 64 || got.Bounds.Memory != 256 {
		t.Errorf("got %+v", got)
	}
	accounted := got.Bounds.Issue
	for _, cycles := range got.StallCyclesByCause {
		accounted += cycles
	}
	if !near(accounted, got.CyclesPerIteration) || got.StallCyclesByCause[ldsperf.CauseWaitVMEM] < 500 {
		t.Errorf("issue and stalls come to %d cycles: %+v", accounted, got)
	}
}

func TestPingPongHalvesStayAPhaseApart(t *testing.T) {
	const extraBarrier = "v_readfirstlane_b32 s4, v0|s_cmp_lt_u32 s4, 256|s_cbranch_scc1 top|s_barrier|"
	body := loop(times(mfma, 16) + "s_barrier|" + times("s_nop 15|", 8) + "s_barrier|")
	inStep, skewed := audit(t, body, "workgroup=512").Loops[0], audit(t, extraBarrier+body, "workgroup=512").Loops[0]
	// In step, two waves take turns on the matrix unit and then both idle. Apart, one idles while the other works.
	if inStep.CyclesPerIteration < 1500 || skewed.CyclesPerIteration > 1120 || inStep.StallCyclesByCause[ldsperf.CauseBarrier] == 0 {
		t.Errorf("in step: %+v\napart: %+v", inStep, skewed)
	}
}

func TestAConsumerWaitsForItsProducer(t *testing.T) {
	const code = "v_readfirstlane_b32 s4, v0|s_cmp_lt_u32 s4, 64|s_cbranch_scc1 producer|" +
		"consumer:|s_barrier|v_nop|s_sub_u32 s20, s20, 1|s_cbranch_scc0 consumer|s_endpgm|" +
		"producer:|global_load_dword v1, v0, s[0:1]|s_waitcnt vmcnt(0)|s_barrier|s_sub_u32 s20, s20, 1|s_cbranch_scc0 producer|s_endpgm"
	loops := audit(t, code, "workgroup=128").Loops
	if loops[1].CyclesPerIteration < 500 || !near(loops[0].CyclesPerIteration, loops[1].CyclesPerIteration) {
		t.Errorf("got %+v", loops)
	}
}

func TestSplitBarriersLetWorkOverlap(t *testing.T) {
	// Each wave is slow in a different half of the loop.
	slowIf := func(test, label string) string {
		return "s_cmp_" + test + "_u32 s4, 0|s_cbranch_scc0 " + label + "|" + times("v_mov_b32 v1, v2|", 300) + label + ":|"
	}
	const start, signal, wait = "v_readfirstlane_b32 s4, v0|", "s_barrier_signal -1|", "s_barrier_wait -1|"
	joined := audit(t, start+loop(slowIf("eq", "a")+signal+wait+slowIf("lg", "b")+signal+wait), "arch=gfx1201 workgroup=64").Loops[0]
	split := audit(t, start+loop(slowIf("eq", "a")+signal+slowIf("lg", "b")+wait), "arch=gfx1201 workgroup=64").Loops[0]
	if joined.CyclesPerIteration < 600 || split.CyclesPerIteration > 400 {
		t.Errorf("%d cycles with whole barriers, and %d with a split one", joined.CyclesPerIteration, split.CyclesPerIteration)
	}
}

func nest(inner, outer int) string {
	return fmt.Sprintf("s_mov_b32 s21, %d|outer:|s_mov_b32 s20, %d|inner:|%ss_sub_u32 s20, s20, 1|s_cmp_lg_u32 s20, 0|s_cbranch_scc1 inner|"+
		"s_sub_u32 s21, s21, 1|s_cmp_lg_u32 s21, 0|s_cbranch_scc1 outer|s_endpgm", outer, inner, times(mfma, 32))
}

func TestInnerLoopsAreRun(t *testing.T) {
	for _, trips := range [][2]int{{1, 1}, {7, 3}, {100, 20}, {100_000, 1}} {
		k := audit(t, nest(trips[0], trips[1]), "workgroup=256")
		outer, inner := k.Loops[0], k.Loops[1]
		if inner.Trips != trips[0] || outer.Trips != trips[1] || inner.TripsAssumed || k.Prediction.TripsAssumed ||
			!near(outer.CyclesPerIteration, 1024*trips[0]+20) || !near(k.Prediction.Cycles, 1024*trips[0]*trips[1]+30) {
			t.Errorf("%v: got %+v\n%+v", trips, k.Loops, k.Prediction)
		}
	}
}

func TestALoopWhoseTestNeverChanges(t *testing.T) {
	const code = "top:|v_nop|s_cbranch_scc1 top|s_endpgm"
	byDefault, given := audit(t, code, "").Loops[0], audit(t, code, "trips=top:100").Loops[0]
	if byDefault.Trips != 32 || !byDefault.TripsAssumed || given.Trips != 100 || given.TripsAssumed {
		t.Errorf("got %+v, and with its trips given %+v", byDefault, given)
	}
}

type meter struct{ units int }

func (m *meter) Spend(units int) error { m.units += units; return nil }
func (m *meter) Reserve(int64) error   { return nil }

func TestCostDoesNotGrowWithTrips(t *testing.T) {
	cost := func(trips int) (units, cycles int) {
		m, request := &meter{}, ldsperf.AuditRequest{Assembly: strings.ReplaceAll(loop(times(mfma, 8)), "|", "\n"), Arch: "gfx942"}
		if err := request.SetOption("trips", fmt.Sprint("top:", trips)); err != nil {
			t.Fatal(err)
		}
		reply := must(ldsperf.Audit(work.WithMeter(t.Context(), m), request))
		return m.units, reply.Kernels[0].Prediction.Cycles
	}
	few, _ := cost(100_000)
	many, cycles := cost(1_000_000_000)
	if many > few || !near(cycles, 256_000_000_000) {
		t.Errorf("%d units of work against %d, and %d cycles", many, few, cycles)
	}
}

func TestSeconds(t *testing.T) {
	const options = "workgroup=256 workgroups_per_cu=2 trips=top:1000 "
	code := loop(times(mfma, 8))
	// Four workgroups for each of 304 units, at the peak of 2,048 flops a cycle, at 2.1 GHz.
	p := audit(t, code, options+"arch=MI300X grid=1216").Prediction
	if want := 4 * 256_000 / 2.1e9; math.Abs(p.Seconds/want-1) > 0.01 || math.Abs(p.FlopsPerCUCycle/2048-1) > 0.01 {
		t.Errorf("got %+v, want %g s", p, want)
	}
	for _, lacking := range []string{"arch=gfx942 grid=1216", "arch=MI300X"} {
		if p := audit(t, code, options+lacking).Prediction; p.Seconds != 0 {
			t.Errorf("%s gives %g s", lacking, p.Seconds)
		}
	}
}

func TestWhatAConflictCosts(t *testing.T) {
	const start, read = "v_lshlrev_b32 v1, 7, v0|", "ds_read_b32 v2, v1|"
	saving := func(body string) int {
		for _, f := range audit(t, start+loop(body), "trips=top:100").Findings {
			if f.Rule == ldsperf.RuleBankConflict {
				return *f.SavingCycles
			}
		}
		t.Fatal("no conflict")
		return 0
	}
	// The read takes 64 cycles, where the port alone would take 4.
	if exposed, hidden := saving(read+"s_waitcnt lgkmcnt(0)|"), saving(read+times(mfma, 8)+"s_waitcnt lgkmcnt(0)|"); !near(exposed, 6000) || hidden != 0 {
		t.Errorf("an exposed conflict costs %d cycles, and a hidden one %d", exposed, hidden)
	}
}

func TestTheScheduleHasTheSameLoops(t *testing.T) {
	code := strings.ReplaceAll(loop(times(mfma, 8)), "|", "\n")
	reply := must(ldsperf.Schedule(t.Context(), ldsperf.ScheduleRequest{
		Arch: "gfx942", Model: ldsperf.ModelHardware, WorkgroupSize: 512, Streams: []ldsperf.Stream{{Assembly: code}},
	}))
	audited := audit(t, reply.Assembly, "workgroup=512").Loops[0]
	if got := reply.Loops[0]; got.CyclesPerIteration != audited.CyclesPerIteration || got.Bounds != audited.Bounds || !near(got.CyclesPerIteration, 512) {
		t.Errorf("the schedule has %+v, and its audit %+v", got, audited)
	}
}

// Tangled branches, endless loops and barriers that do not pair up must all end, with figures that agree with each other.
func TestAnyControlFlow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := []string{mfma, load, "s_barrier|", "s_waitcnt 0|", "ds_write_b32 v0, v0|", "s_setprio 2|", "s_cmp_lt_u32 s4, 128|", "s_cmp_lt_u32 s9, 1|", "s_endpgm|"}
	for range 300 {
		const labels = 6
		code := "v_readfirstlane_b32 s4, v0|"
		for label := range labels {
			code += fmt.Sprintf("l%d:|", label)
			for range random.IntN(4) {
				code += lines[random.IntN(len(lines))]
			}
			if branch := []string{"", "s_branch", "s_cbranch_scc0", "s_cbranch_scc1"}[random.IntN(4)]; branch != "" {
				code += fmt.Sprintf("%s l%d|", branch, random.IntN(labels))
			}
		}
		k := audit(t, code, "workgroup=256 workgroups_per_cu=2")
		for _, l := range k.Loops {
			if b := l.Bounds; l.CyclesPerIteration < max(b.Matrix, b.VALU, b.LDS, b.Memory, b.Issue, 1) || l.CyclesPerIteration > 1<<53 || l.Trips < 1 {
				t.Fatalf("%s: %+v", code, l)
			}
		}
		if k.Prediction.Cycles <= 0 || k.Prediction.MatrixUtilization > 1 {
			t.Fatalf("%s: %+v", code, k.Prediction)
		}
	}
}

func TestPublishedCyclesPerRead(t *testing.T) {
	var cases []struct {
		Name, Arch, Opcode string
		Addresses          []int64
		One                int `json:"one_wave_cycles"`
		Four               int `json:"four_wave_cycles"`
	}
	if err := json.Unmarshal(must(os.ReadFile("../../ldsmodel/testdata/measured.json")), &cases); err != nil {
		t.Fatal(err)
	}
	const reads = 256
	checked := 0
	for _, c := range cases {
		for waves, want := range map[int]int{1: c.One, 4: c.Four} {
			if want == 0 {
				continue
			}
			entries, dwords := []ldsperf.Entry{{Text: "top:"}}, must(strconv.Atoi(strings.TrimPrefix(c.Opcode, "ds_read_b")))/32
			for i := range reads {
				first := 4 + 4*(i%32)
				text := fmt.Sprintf("%s v[%d:%d], v1", c.Opcode, first, first+dwords-1)
				entries = append(entries, ldsperf.Entry{Text: text, Addresses: slices.Repeat(c.Addresses, waves)})
			}
			entries = append(entries, ldsperf.Entry{Text: "s_cbranch_scc1 top"})
			reply := must(ldsperf.Schedule(t.Context(), ldsperf.ScheduleRequest{
				Arch: c.Arch, Model: ldsperf.ModelHardware, WorkgroupSize: 64 * waves, Streams: []ldsperf.Stream{{Instructions: entries}},
			}))
			if got := reply.Loops[0].CyclesPerIteration; !near(got, reads*want) {
				t.Errorf("%s, %d waves: %d cycles for %d reads, want %d each", c.Name, waves, got, reads, want)
			}
			checked++
		}
	}
	if checked < 10 {
		t.Errorf("only %d timings", checked)
	}
}
