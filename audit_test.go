package ldsperf_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"ldsperf"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/compiled"
)

func auditKernel(t *testing.T, request ldsperf.AuditRequest) ldsperf.Kernel {
	t.Helper()
	reply, err := ldsperf.Audit(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return reply.Kernels[0]
}

// auditLines takes code with " | " for its line ends, and options as a query has them.
func auditLines(t *testing.T, options, code string) ldsperf.Kernel {
	t.Helper()
	request := ldsperf.AuditRequest{Arch: "gfx942", Assembly: strings.ReplaceAll(code, " | ", "\n")}
	for option := range strings.FieldsSeq(options) {
		name, value, _ := strings.Cut(option, "=")
		if err := request.SetOption(name, value); err != nil {
			t.Fatal(err)
		}
	}
	return auditKernel(t, request)
}

func TestReducedBugReports(t *testing.T) {
	text, err := os.ReadFile(testenv.Shared(t, "cases/findings.json"))
	var cases []struct {
		Name             string
		Request, Control *ldsperf.AuditRequest
		Error            *struct {
			Rule  ldsperf.Rule
			Lines []int
		}
	}
	if err != nil || json.Unmarshal(text, &cases) != nil {
		t.Fatal("the cases cannot be read: ", err)
	}
	for _, c := range cases {
		k := auditKernel(t, *c.Request)
		isWanted := func(f ldsperf.Finding) bool {
			return f.Severity == ldsperf.SeverityError && f.Rule == c.Error.Rule && slices.Contains(c.Error.Lines, f.Line)
		}
		if c.Error == nil && k.Summary.Errors > 0 || c.Error != nil && !slices.ContainsFunc(k.Findings, isWanted) {
			t.Errorf("%s: got %+v", c.Name, k.Findings)
		}
		if c.Control != nil && auditKernel(t, *c.Control).Summary.Errors > 0 {
			t.Errorf("%s: the corrected code has an error", c.Name)
		}
	}
}

func TestWhatIsAnError(t *testing.T) {
	const (
		start    = "s_load_dword s4, s[0:1], 0 | s_waitcnt lgkmcnt(0) | v_lshlrev_b32 v1, 2, v0 | v_xor_b32 v2, 256, v1 | "
		write    = "ds_write_b32 v1, v0 | "
		read     = "ds_read_b32 v3, v2 | s_waitcnt lgkmcnt(0) | "
		sync     = "s_waitcnt lgkmcnt(0) | s_barrier | "
		repeat   = "s_sub_u32 s4, s4, 1 | s_cmp_lg_u32 s4, 0 | s_cbranch_scc1 top | "
		turn     = "v_xor_b32 v1, 1024, v1 | v_xor_b32 v2, 1024, v2 | "
		load     = "global_load_dword v5, v1, s[2:3] | "
		sized    = "s_endpgm | .amdhsa_kernel k | .amdhsa_group_segment_fixed_size %d | .end_amdhsa_kernel"
		twoTests = "s_cmp_lt_i32 s4, 8 | s_cbranch_scc1 1f | " + load + "1: | s_cmp_lt_i32 s4, %d | s_cbranch_scc1 2f | s_waitcnt vmcnt(0) | 2: | v_mov_b32 v6, v5"
		m0Hazard = "s_cmp_eq_u32 s4, 0 | s_cselect_b64 vcc, -1, 0 | s_cbranch_vccz 1f | v_readfirstlane_b32 s8, v0 | 1: | s_cbranch_vcc%s 2f | " +
			"buffer_load_dword v5, v1, s[8:11], 0 offen | 2:"
	)
	for name, c := range map[string]struct{ options, code, want string }{
		"across a back edge": {"", start + "top: | " + write + sync + read + repeat, "error race"},
		"buffers in turn":    {"", start + "top: | " + write + sync + read + turn + repeat, ""},
		"a loop behind a flag": {"", start + "s_cmp_gt_i32 s4, 63 | s_cbranch_scc1 1f | s_mov_b64 vcc, -1 | v_nop | v_nop | s_branch 2f | 1: | s_mov_b64 vcc, 0 | 2: | " +
			"s_cbranch_vccnz 3f | top: | " + write + sync + read + repeat + "3:", "error race"},
		"a barrier on one side":         {"", start + write + "s_cmp_eq_u32 s4, 0 | s_cbranch_scc1 1f | " + sync + "1: | " + read, "error race"},
		"a barrier under the same test": {"", start + "s_cmp_eq_u32 s4, 0 | s_cbranch_scc1 1f | " + write + sync + "1: | " + read, ""},
		"one wave, whichever it is":     {"", start + "v_readfirstlane_b32 s5, v0 | s_cmp_lg_u32 s5, s4 | s_cbranch_scc1 1f | " + write + read + "1:", ""},
		"under a bounds check":          {"", start + "v_cmp_gt_u32 vcc, s4, v0 | s_and_b64 exec, exec, vcc | " + write + read, "warning race"},
		"atomics":                       {"", start + "ds_add_u32 v1, v0 | ds_add_u32 v2, v0", ""},
		"two writes":                    {"", start + write + "ds_write_b32 v2, v0", "warning race"},
		"a read ahead that is unused":   {"", start + "s_mov_b32 s5, 0 | " + read + "s_cmp_eq_u32 s5, 0 | s_cbranch_scc1 1f | v_mov_b32 v4, v3 | 1: | " + write + "s_endpgm", "warning race"},
		"waves that end early":          {"", start + "v_readfirstlane_b32 s5, v0 | s_cmp_eq_u32 s5, 0 | s_cbranch_scc1 1f | s_barrier | 1: | s_endpgm", ""},
		"a wait with no signal":         {"arch=gfx1201", "s_barrier_wait -1 | s_endpgm", "error race"},
		"past the descriptor's size":    {"", "k: | " + start + write + fmt.Sprintf(sized, 256), "error out_of_bounds"},
		"with more given at launch":     {"dynamic_lds_bytes=256", "k: | " + start + write + fmt.Sprintf(sized, 256), ""},
		"with too little at launch":     {"dynamic_lds_bytes=511", "k: | " + start + write + fmt.Sprintf(sized, 0), "error out_of_bounds"},
		"a size given at launch":        {"", "k: | " + start + write + fmt.Sprintf(sized, 0), "note out_of_bounds"},
		"parked lanes":                  {"", "k: | v_mov_b32 v1, -1 | " + write + fmt.Sprintf(sized, 256), ""},
		"ranges that agree":             {"", start + fmt.Sprintf(twoTests, 4), ""},
		"ranges that do not":            {"", start + fmt.Sprintf(twoTests, 12), "error missing_wait"},
		"a hazard on no path":           {"", start + fmt.Sprintf(m0Hazard, "nz"), ""},
		"a hazard on one path":          {"", start + fmt.Sprintf(m0Hazard, "z"), "error hazard"},
	} {
		var got []string
		for _, f := range auditLines(t, "workgroup=128 "+c.options, c.code).Findings {
			if f.Severity == ldsperf.SeverityError || f.Rule == ldsperf.RuleRace || f.Rule == ldsperf.RuleOutOfBounds || f.Rule == ldsperf.RuleMissingWait {
				got = append(got, fmt.Sprint(f.Severity, " ", f.Rule))
			}
		}
		if strings.Join(slices.Compact(got), ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestExecutionsAreCounted(t *testing.T) {
	const loop = "s_load_dword s4, s[0:1], 0 | v_lshlrev_b32 v1, 7, v0 | top: | ds_write_b32 v1, v0 | s_sub_u32 s4, s4, 1 | s_cmp_lg_u32 s4, 0 | s_cbranch_scc1 top"
	for options, want := range map[string]int{"": 32, "trips=top:5": 5, "trips=top:900000": 900000, "kernargs=0:7 trips=top:5": 7, "kernargs=0:1000000": 1000000} {
		k := auditLines(t, options, loop)
		if got := k.LDS[0]; got.Executions != want || got.TotalConflictCycles != 62*want || k.Summary.TotalConflictCycles != 62*want || got.ConflictCycles != 62 {
			t.Errorf("%q: got %+v, want %d executions", options, got, want)
		}
	}
}

func TestTheSharedSources(t *testing.T) {
	compile := func(name, level string) string {
		return compiled.HIP(t, "gfx942", "", level, testenv.Shared(t, "cases/sources/"+name))
	}
	for _, level := range []string{"-O0", "-O3"} {
		for name, want := range map[string]int{"later_iterations.hip": 114, "volatile_flat.hip": 124} {
			k := auditKernel(t, ldsperf.AuditRequest{Assembly: compile(name, level), Workgroup: ldsperf.Shape{64}, Detail: true})
			worst := k.LDS[len(k.LDS)-1].Worst
			if k.Summary.TotalConflictCycles != want || !k.Summary.Complete || worst.Ways != 32 || worst.Addresses.Lists()[0][2]%128 != 0 {
				t.Errorf("%s %s: got %+v and %+v", name, level, k.Summary, worst)
			}
		}
	}
	k := auditKernel(t, ldsperf.AuditRequest{Assembly: compile("unreached.hip", "-O3"), Workgroup: ldsperf.Shape{256}})
	if got := k.LDS[1]; !k.Summary.Complete || got.Status != ldsperf.AddressUnreached || got.Executions != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestAFlatAccessThatMayBeLDSIsIncomplete(t *testing.T) {
	const code = "k: | s_load_dwordx2 s[4:5], s[0:1], 0 | s_mov_b64 s[2:3], src_shared_base | s_waitcnt lgkmcnt(0) | v_mov_b32 v2, s4 | v_mov_b32 v3, %s | " +
		"flat_store_dword v[2:3], v0 | s_endpgm | .amdhsa_kernel k | .amdhsa_user_sgpr_kernarg_segment_ptr 1 | .end_amdhsa_kernel"
	for high, want := range map[string]bool{"s3": false, "s5": true} {
		if got := auditLines(t, "workgroup=64", fmt.Sprintf(code, high)).Summary.Complete; got != want {
			t.Errorf("with %s as the high word, complete is %t", high, got)
		}
	}
}
