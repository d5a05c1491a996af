package timeline

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// predict times code in which | ends a line, and every LDS instruction has the given addresses.
func predict(t *testing.T, gpu target.ID, text string, addresses []int64) Prediction {
	t.Helper()
	terms := Terms{GPU: target.Of(gpu), WorkItems: max(len(addresses), 64), MemoryLatency: 300}
	decoder := asm.NewDecoder(terms.GPU, nil)
	var (
		code  []*asm.Instruction
		steps []Step
	)
	for line := range strings.SplitSeq(text, "|") {
		in, err := decoder.Decode(line)
		if err != nil {
			t.Fatal(err)
		}
		var cost *ldsmodel.Cost
		if op, found := ldsmodel.FindOpcode(gpu, in.Name); found && addresses != nil {
			cost = new(ldsmodel.HardwareCost(terms.GPU, ldsmodel.Access{Opcode: op, Addresses: addresses}))
		}
		code, steps = append(code, in), append(steps, terms.StepOf(in, cost))
	}
	flow, err := ir.NewFlow(code)
	if err != nil {
		t.Fatal(err)
	}
	p, err := terms.Run(t.Context(), flow, steps)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPublishedCyclesPerRead(t *testing.T) {
	var cases []struct {
		Name, Arch, Opcode string
		Addresses          []int64
		One                int `json:"one_wave_cycles"`
		Four               int `json:"four_wave_cycles"`
	}
	text, err := os.ReadFile("../ldsmodel/testdata/measured.json")
	if err == nil {
		err = json.Unmarshal(text, &cases)
	}
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for _, c := range cases {
		for waves, want := range map[int]int{1: c.One, 4: c.Four} {
			if want == 0 {
				continue
			}
			gpu, _ := target.Parse(c.Arch)
			loop := "top:|" + strings.Repeat(c.Opcode+" v0, v0|", 8) + "s_cbranch_scc1 top"
			if got := predict(t, gpu.ID, loop, slices.Repeat(c.Addresses, waves)).Loops[0].CyclesPerIteration; got != 8*want {
				t.Errorf("%s, %d waves: %d cycles for 8 reads, want %d each", c.Name, waves, got, want)
			}
			checked++
		}
	}
	if checked < 10 {
		t.Errorf("only %d timings", checked)
	}
}

// rocRoller's authors published these from rocprofv3 on gfx950, for one wave. They include the wait's own 4 cycles.
func TestPublishedWaitTimes(t *testing.T) {
	addresses := make([]int64, 64)
	for lane := range addresses {
		addresses[lane] = 64 * int64(lane)
	}
	for reads, want := range map[int]int{2: 72, 3: 84, 4: 96, 5: 108} {
		p := predict(t, target.GFX950, strings.Repeat("ds_read_b128 v[0:3], v4|", reads)+"s_waitcnt lgkmcnt(0)", addresses)
		if got := p.Timings[reads].StallCycles() + SlotCycles; got != want {
			t.Errorf("after %d reads: %d cycles, want %d", reads, got, want)
		}
	}
}

func TestLastStall(t *testing.T) {
	const (
		load, store = "global_load_dword v1, v0, s[0:1]|", "global_store_dword v0, v0, s[0:1]|"
		mfma        = "v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], a[0:15]"
		scalar      = "s_load_dword s0, s[0:1], 0|"
	)
	for _, c := range []struct {
		gpu             target.ID
		code            string
		stall, waitsFor int
		cause           Cause
	}{
		{target.GFX942, load + load + "s_waitcnt vmcnt(0)", 300, 1, WaitVMEM},
		{target.GFX942, load + store + "s_waitcnt vmcnt(1)", 296, 0, WaitVMEM},
		{target.GFX1030, load + store + "s_waitcnt vmcnt(1)", 0, -1, 0},
		{target.GFX1030, load + store + "s_waitcnt_vscnt null, 0", 300, 1, WaitVMEM},
		{target.GFX942, "ds_read_b32 v0, v0|" + scalar + "s_waitcnt lgkmcnt(0)", 48, 1, WaitSMEM},
		{target.GFX942, "ds_read_b32 v0, v0|" + scalar + "s_waitcnt lgkmcnt(1)", 40, 0, WaitLDS},
		{target.GFX942, "v_mfma_f32_32x32x2_f32 a[0:15], v0, v1, a[0:15]|v_nop", 60, -1, Matrix},
		{target.GFX942, mfma + "|v_nop", 0, -1, 0},
		{target.GFX90A, "v_mfma_f64_4x4x4f64 v[0:1], v[2:3], v[4:5], v[0:1]|v_nop", 12, -1, Matrix},
		{target.GFX1100, "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]|v_nop", 28, -1, Matrix},
		{target.GFX1201, "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[16:19], v[0:7]|v_nop", 12, -1, Matrix},
		{target.GFX1201, "v_wmma_i32_16x16x16_iu8 v[0:7], v[8:9], v[16:17], v[0:7]|v_nop", 4, -1, Matrix},
		{target.GFX942, "ds_bpermute_b32 v0, v0, v0|s_waitcnt lgkmcnt(0)", 44, 0, WaitLDS},
		{target.GFX942, "buffer_load_dword v0, s[0:3], 0 offen lds|s_waitcnt lgkmcnt(0)", 0, -1, 0},
		{target.GFX942, strings.Repeat(load, 63) + load[:len(load)-1], 52, 0, WaitVMEM},
		{target.GFX942, mfma + "|v_nop|" + mfma, 24, -1, Matrix},
		{target.GFX942, "s_nop 3", 16, -1, Nop},
	} {
		timings := predict(t, c.gpu, c.code, nil).Timings
		if last := timings[len(timings)-1]; last.StallCycles() != c.stall || last.Cause() != c.cause || last.WaitsFor != c.waitsFor {
			t.Errorf("%.100s: %d cycles of %q for %d, want %d of %q for %d", c.code, last.StallCycles(), last.Cause(), last.WaitsFor, c.stall, c.cause, c.waitsFor)
		}
	}
}

func TestLoopsReachASteadyState(t *testing.T) {
	// Two loads are in flight, so each iteration takes half their latency.
	p := predict(t, target.GFX942, "top:|global_load_dword v1, v0, s[0:1]|s_waitcnt vmcnt(1)|s_cbranch_scc1 top", nil)
	if loop := p.Loops[0]; p.TotalCycles != 12 || loop.CyclesPerIteration != 156 {
		t.Errorf("got %d cycles and %+v", p.TotalCycles, loop)
	}
}

func TestEachInstructionStartsAfterItsStall(t *testing.T) {
	p := predict(t, target.GFX942, "global_load_dword v1, v0, s[0:1]|v_nop|s_waitcnt vmcnt(0)|s_nop 1|v_nop", nil)
	var got []int
	for _, timing := range p.Timings {
		got = append(got, timing.StartCycle)
	}
	// The data arrives 300 cycles after the load has issued. The wait then takes its own slot, and each nop another.
	if want := []int{0, 4, 308, 316, 316}; !slices.Equal(got, want) || p.TotalCycles != 320 {
		t.Errorf("got %v and %d in all, want %v and 320", got, p.TotalCycles, want)
	}
}

func TestAnInnerLoopCountsOnceInItsOuterLoop(t *testing.T) {
	p := predict(t, target.GFX942, "outer:|v_nop|inner:|v_nop|s_cbranch_scc1 inner|s_cbranch_scc0 outer|s_endpgm", nil)
	got := map[int]int{}
	for _, loop := range p.Loops {
		got[loop.First] = loop.CyclesPerIteration
	}
	if want := map[int]int{0: 16, 2: 8}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestACopyOfAClockIsIndependent(t *testing.T) {
	terms := &Terms{GPU: target.Of(target.GFX942), WorkItems: 64, MemoryLatency: 300}
	load, drain := Step{IssueCycles: SlotCycles, Raises: 1 << asm.LoadCounter}, Step{WaitLines: 1}
	drain.Wait.Tighten(asm.LoadCounter, 0)
	var clock Clock
	clock.Take(terms, &load, 0)
	other := clock
	other.Take(terms, &load, 1)
	if ours, theirs := clock.Take(terms, &drain, 2), other.Take(terms, &drain, 2); ours.WaitsFor != 0 || theirs.WaitsFor != 1 {
		t.Errorf("the clock waits for step %d, and its copy for step %d", ours.WaitsFor, theirs.WaitsFor)
	}
}
