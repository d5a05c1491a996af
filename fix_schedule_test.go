package ldsperf

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/testenv/binaries"
	"ldsperf/internal/testenv/compiled"
	"ldsperf/internal/testenv/wave"
)

func reschedule(t *testing.T, request FixRequest) (string, FixedKernel) {
	t.Helper()
	request.Fixes = append(request.Fixes, FixSchedule)
	reply := mustFix(t, request)
	return reply.Assembly, reply.Kernels[0]
}

// asLines turns | into line ends.
func asLines(code string) string { return strings.ReplaceAll(code, "|", "\n") + "\n" }

func TestLinesTravelWithTheirInstructions(t *testing.T) {
	const head, tail = `.file 1 "k.hip"|top: ; the loop|.loc 1 10|`, "s_cbranch_scc1 top|s_endpgm"
	text := asLines(head + "  GLOBAL_LOAD_DWORD v2, v0, s[4:5] // a|  s_waitcnt vmcnt(0)|.Ltmp0:|.loc 1 11|  v_add_f32 v4, v4, v2|.loc 1 12|; about b|" +
		"  global_load_dword v3, v0, s[6:7]|  s_waitcnt vmcnt(0)|.loc 1 13|  v_add_f32 v5, v5, v3|" + tail)
	want := asLines(head + "  GLOBAL_LOAD_DWORD v2, v0, s[4:5] // a|.Ltmp0:|.loc 1 12|; about b|  global_load_dword v3, v0, s[6:7]|" +
		".loc 1 11|  s_waitcnt vmcnt(1)|  v_add_f32 v4, v4, v2|.loc 1 13|  s_waitcnt vmcnt(0)|  v_add_f32 v5, v5, v3|" + tail)
	for _, dress := range []func(string) string{
		func(text string) string { return text },
		func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	} {
		got, k := reschedule(t, FixRequest{Arch: "gfx942", Assembly: dress(text)})
		if got != dress(want) || 3*k.After.Loops[0].CyclesPerIteration > 2*k.Before.Loops[0].CyclesPerIteration {
			t.Errorf("got %d cycles from %d in\n%s", k.After.Loops[0].CyclesPerIteration, k.Before.Loops[0].CyclesPerIteration, got)
		}
		if !slices.ContainsFunc(k.Warnings, func(w Warning) bool { return w.Code == "predicted" }) {
			t.Error("the reply does not say that the gain is predicted")
		}
	}
}

// Each loop would be twice as fast if its second load could pass what stands before it.
func TestWhatALoadMayNotPass(t *testing.T) {
	loop := func(between string) string {
		return asLines(".macro step|v_mov_b32 v9, 0|.endm|top:|global_load_dword v2, v0, s[4:5]|s_waitcnt vmcnt(0)|v_add_f32 v4, v4, v2|" + between +
			"|global_load_dword v3, v0, s[6:7]|s_waitcnt vmcnt(0)|v_add_f32 v5, v5, v3|s_cbranch_scc1 top|s_endpgm")
	}
	for between, passes := range map[string]bool{
		"v_mov_b32 v9, v2": true, "; sched_barrier mask(0x00000000)": true, "ds_write_b32 v0, v4": true,
		"s_barrier": false, "s_setprio 1": false, "buffer_inv sc1": false, "s_sleep 1": false, "s_memtime s[10:11]|s_waitcnt lgkmcnt(0)": false,
		"global_store_dword v0, v4, s[8:9]": false, "ds_add_u32 v0, v4": false, "v_cmpx_lt_f32 vcc, v4, v2": false, "v_mov_b32 v0, v2": false,
		"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1": false, ".set n, 1": false, "step": false, "entry:": false, "/* a|b */": false,
	} {
		got, _ := reschedule(t, FixRequest{Arch: "gfx942", Assembly: loop(between), Rename: true})
		if passed := strings.Index(got, "s[6:7]") < strings.Index(got, "v_add_f32 v4"); passed != passes {
			t.Errorf("with %q:\n%s", between, got)
		}
	}
}

func TestKnownAddressesLetAReadPassAWrite(t *testing.T) {
	loop := func(address, offset string) string {
		return asLines(address + "|top:|global_load_dword v2, v1, s[4:5]|s_waitcnt vmcnt(0)|ds_write_b32 v1, v2|ds_read_b32 v3, v1 offset:" + offset +
			"|s_waitcnt lgkmcnt(0)|v_add_f32 v5, v5, v3|s_cbranch_scc1 top|s_endpgm")
	}
	const byLane, byArgument = "v_lshlrev_b32 v1, 2, v0", "s_load_dword s2, s[0:1], 0|s_waitcnt lgkmcnt(0)|v_mul_lo_u32 v1, s2, v0"
	for name, c := range map[string]struct {
		request FixRequest
		passes  bool
	}{
		"apart":                  {FixRequest{Assembly: loop(byLane, "256"), Workgroup: Shape{64}}, true},
		"another lane's":         {FixRequest{Assembly: loop(byLane, "252"), Workgroup: Shape{64}}, false},
		"an unknown workgroup":   {FixRequest{Assembly: loop(byLane, "256")}, false},
		"with a race":            {FixRequest{Assembly: loop("v_and_b32 v1, 63, v0|v_lshlrev_b32 v1, 2, v1", "256"), Workgroup: Shape{128}}, false},
		"only for that argument": {FixRequest{Assembly: loop(byArgument, "256"), Workgroup: Shape{64}, Kernargs: Kernargs{0: 4}}, false},
	} {
		c.request.Arch = "gfx942"
		if got, _ := reschedule(t, c.request); strings.Index(got, "ds_read") < strings.Index(got, "ds_write") != c.passes {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

// The two are apart on the first trip, and meet on the hundred and first.
func TestAnAddressThatAdvancesMayMeetAnyOther(t *testing.T) {
	for _, trips := range []string{"s_movk_i32 s8, 120", "s_nop 0"} {
		for _, advancing := range []string{"v1", "v4"} {
			text := asLines(trips + "|v_lshlrev_b32 v1, 2, v0|v_mov_b32 v4, v1|v_add_u32 " + advancing + ", -25600, " + advancing +
				"|top:|global_load_dword v2, v0, s[4:5]|s_waitcnt vmcnt(0)|ds_write_b32 v1, v2 offset:25600|ds_read_b32 v3, v4 offset:25600|s_waitcnt lgkmcnt(0)" +
				"|v_add_f32 v5, v5, v3|v_add_u32 " + advancing + ", 256, " + advancing + "|s_sub_u32 s8, s8, 1|s_cmp_lg_u32 s8, 0|s_cbranch_scc1 top|s_endpgm")
			if got, _ := reschedule(t, FixRequest{Arch: "gfx942", Assembly: text, Workgroup: Shape{64}}); strings.Index(got, "ds_read") < strings.Index(got, "ds_write") {
				t.Errorf("the read has passed the write:\n%s", got)
			}
		}
	}
}

// Wave 1 reads what wave 0 writes with no barrier, so the write may be a flag that says that the load is done.
func TestNothingPassesWhatMayBeAFlag(t *testing.T) {
	for address, passes := range map[string]bool{"v_lshlrev_b32 v1, 2, v0|v_mov_b32 v6, v1": true, "v_lshlrev_b32 v1, 2, v0|v_xor_b32 v6, 256, v1": false} {
		text := asLines(address + "|top:|ds_read_b32 v7, v6|s_waitcnt lgkmcnt(0)|v_add_f32 v8, v7, v8|ds_write_b32 v1, v8|" +
			"global_load_dword v3, v1, s[6:7]|s_waitcnt vmcnt(0)|v_add_f32 v5, v5, v3|s_cbranch_scc1 top|s_endpgm")
		got, _ := reschedule(t, FixRequest{Arch: "gfx942", Assembly: text, Workgroup: Shape{128}})
		if strings.Index(got, "global_load") < strings.Index(got, "ds_write") != passes {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestAWorkaroundThatMovesNothingIsPadding(t *testing.T) {
	text := asLines("top:|global_load_dword v2, v0, s[4:5]|s_waitcnt vmcnt(0)|v_add_f32 v4, v4, v2|global_load_dword v2, v0, s[6:7]|s_waitcnt vmcnt(0)|" +
		"v_mov_b32 v2, v2|v_add_f32 v5, v5, v2|s_cbranch_scc1 top|global_store_dwordx2 v0, v[4:5], s[4:5]|s_endpgm")
	if got, k := reschedule(t, FixRequest{Arch: "gfx1030", Assembly: text, Rename: true}); len(k.Applied) == 0 || strings.Contains(got, "v_mov_b32") {
		t.Errorf("got\n%s", got)
	}
}

func TestClausesAndDelaysAreMadeAnew(t *testing.T) {
	half := func(pointer, a, b string) string {
		return "s_clause 0x1|global_load_b32 " + a + ", v0, " + pointer + "|global_load_b32 " + b + ", v0, " + pointer + " offset:4|s_waitcnt vmcnt(0)|" +
			"v_mul_f32 " + a + ", " + a + ", " + b + "|s_delay_alu instid0(VALU_DEP_1)|v_add_f32 v9, v9, " + a + "|"
	}
	got, k := reschedule(t, FixRequest{Arch: "gfx1100", Assembly: asLines("top:|" + half("s[4:5]", "v1", "v2") + half("s[6:7]", "v3", "v4") + "s_cbranch_scc1 top|s_endpgm")})
	clauses := regexp.MustCompile(`s_clause 0x1\n(global_load.*\n){2}`).FindAllString(got, -1)
	if len(k.Applied) == 0 || len(clauses) != 2 || !regexp.MustCompile(`instid0\(VALU_DEP_\d\)\nv_add_f32`).MatchString(got) {
		t.Errorf("got\n%s", got)
	}
	binaries.Assemble(t, got, "gfx1100")
}

func TestLoopsThatAreDeclinedSayWhy(t *testing.T) {
	const body = "global_load_dword v2, v0, s[4:5]|s_waitcnt vmcnt(0)|v_add_f32 v4, v4, v2"
	for reason, code := range map[string]string{
		"not understood":      "top:|v_new_thing v1|" + body,
		"s_set_gpr_idx_on":    "top:|s_set_gpr_idx_on s0, gpr_idx(SRC0)|" + body,
		"a repetition":        "top:|.rept 2|" + body + "|.endr",
		"no order was found":  "top:|" + body,
		"given as a distance": "s_getpc_b64 s[0:1]|top:|" + body,
	} {
		text := asLines(code + "|s_cbranch_scc1 top|s_endpgm")
		if got, k := reschedule(t, FixRequest{Arch: "gfx942", Assembly: text}); got != text || len(k.Declined) != 1 || !strings.Contains(k.Declined[0].Reason, reason) {
			t.Errorf("%s: declined %+v", reason, k.Declined)
		}
	}
}

func TestRenamingCostsNoOccupancyAndUpdatesTheCounts(t *testing.T) {
	text := compiled.GEMM(t, "gfx950", "-DNBUF=2", "-DOFF(r,c)=((r)*128+(((c)*2)^((r)%8*16)))")
	request := FixRequest{Assembly: text, MemoryBytesPerCycle: new(64.0), MemoryLatencyCycles: new(300), WorkgroupsPerCU: new(1)}
	_, reordered := reschedule(t, request)
	request.Rename = true
	got, renamed := reschedule(t, request)
	cycles := []int{renamed.After.Loops[0].CyclesPerIteration, reordered.After.Loops[0].CyclesPerIteration, renamed.Before.Loops[0].CyclesPerIteration}
	if 100*cycles[0] > 85*cycles[2] || 100*cycles[1] > 92*cycles[2] || *reordered.After.Resources.VGPRs != *reordered.Before.Resources.VGPRs {
		t.Errorf("renamed, reordered and as written, the loop takes %v", cycles)
	}
	before, errBefore := Audit(t.Context(), AuditRequest{Assembly: text})
	after, errAfter := Audit(t.Context(), AuditRequest{Binary: binaries.Link(t, binaries.Assemble(t, got, "gfx950"))})
	if errBefore != nil || errAfter != nil {
		t.Fatal(errBefore, errAfter)
	}
	was, is := before.Kernels[0].Resources, after.Kernels[0].Resources
	if *is.VGPRs <= *was.VGPRs || *is.VGPRs != *renamed.After.Resources.VGPRs || *is.WorkgroupsPerCU != *was.WorkgroupsPerCU || after.Kernels[0].Summary.Errors > 0 {
		t.Errorf("the binary has %d VGPRs and %d workgroups, from %d and %d", *is.VGPRs, *is.WorkgroupsPerCU, *was.VGPRs, *was.WorkgroupsPerCU)
	}
}

func TestEveryFixTogetherRunsAsSafetyAloneDoes(t *testing.T) {
	const loops = 40
	faster := 0
	for seed := range uint64(loops) {
		request := FixRequest{Assembly: wave.Kernel(rand.New(rand.NewPCG(seed, 3)), 40), Workgroup: Shape{64}, Trips: Trips{"top": 3}}
		safe := wave.Run(mustFix(t, request).Assembly)
		request.Fixes, request.Rename = []FixKind{FixSafety}, true
		got, k := reschedule(t, request)
		if fault := wave.Run(got).Differs(safe); fault != "" || safe.IsEarly {
			t.Fatalf("seed %d: %s; safety left an early use: %t\n%s", seed, fault, safe.IsEarly, got)
		}
		if slices.Contains(k.Applied, FixSchedule) {
			faster++
		}
	}
	if faster < loops/2 {
		t.Errorf("only %d of %d loops got faster", faster, loops)
	}
}
