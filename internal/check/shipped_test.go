package check

import (
	"fmt"
	"strings"
	"testing"

	"ldsperf/internal/diag"
)

// These are shapes of shipped code that look like errors, each beside a near relation that is one.

// faultsIn lists the severity and the rule of each fault, and each guess of the workgroup.
func faultsIn(t *testing.T, code string, workgroup int) string {
	t.Helper()
	options := optionsFor(t, "gfx942")
	options.Workgroup = [3]int{workgroup, 1, 1}
	report, err := Run(t.Context(), strings.ReplaceAll(code, "|", "\n"), options, []*Analyzer{Races, Bounds, Waits})
	if err != nil {
		t.Fatal(err)
	}
	var faults []string
	for _, f := range diag.WorstFirst(report.Kernels[0].Findings) {
		if f.Severity > diag.SeverityNote {
			faults = append(faults, fmt.Sprint(f.Severity, " ", f.Rule))
		}
	}
	return strings.Join(faults, ", ")
}

func TestABranchThatTellsALoopsExitsApart(t *testing.T) {
	// The loop is unrolled twice. What follows it goes on with the second half's work if the count in s4 is even.
	unrolled := func(first, second, joined, count, ifEven string) string {
		return strings.Join([]string{
			"v_lshlrev_b32 v1, 2, v0|v_xor_b32 v2, 256, v1|s_mov_b32 s6, 0|s_mov_b32 s8, s4|top:", first,
			"s_add_u32 s6, s6, 1|s_cmp_ge_u32 s6, s4|s_cbranch_scc1 done", second,
			"s_sub_u32 s8, s8, 2|s_add_u32 s6, s6, 1|s_cmp_lt_u32 s6, s4|s_cbranch_scc1 top|done:", joined,
			"s_and_b32 s7, " + count + ", 1|s_cbranch_scc1 end", ifEven, "end:|s_endpgm",
		}, "|")
	}
	const (
		load, wait, use = "global_load_dword v3, v1, s[0:1]", "s_waitcnt vmcnt(0)", "v_mov_b32 v4, v3"
		write, read     = "ds_write_b32 v1, v0", "ds_read_b32 v3, v2|s_waitcnt lgkmcnt(0)|" + use
		drain, barrier  = "s_waitcnt lgkmcnt(0)", "s_barrier"
	)
	for _, c := range []struct{ name, code, want string }{
		{"a load of the other half", unrolled(load, wait, "", "s4", use), "warning missing_wait"},
		{"a count that the loop changes", unrolled(load, wait, "", "s8", use), "warning missing_wait"},
		{"a test of something else", unrolled(load, wait, "", "s5", use), "error missing_wait"},
		{"a test of a part of the count", "s_mul_i32 s4, s4, s5|" + unrolled(load, wait, "", "s5", use), "error missing_wait"},
		{"a use on both sides", unrolled(load, wait, use, "s4", ""), "error missing_wait"},
		{"a load after the exits meet", unrolled("", "", load, "s4", use), "error missing_wait"},
		{"a write of the other half", unrolled(write, drain+"|"+barrier, "", "s4", read), "warning race"},
		{"the same with another test", unrolled(write, drain+"|"+barrier, "", "s5", read), "error race"},
		{"a write that is pending", unrolled(write, drain, barrier, "s4", read), "warning missing_wait"},
		{"the same with another test", unrolled(write, drain, barrier, "s5", read), "error missing_wait"},
	} {
		if got := faultsIn(t, c.code, 128); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestABoundThatIsLargerThanTheLaunch(t *testing.T) {
	kernel := func(bound int, writers string) string {
		return "k:|v_lshlrev_b32 v1, 2, v0|v_cmpx_gt_u32 vcc, " + writers + ", v0|ds_write_b32 v1, v0|s_mov_b64 exec, -1|" +
			"s_waitcnt lgkmcnt(0)|s_barrier|ds_read_b32 v2, v1|s_endpgm|" +
			".amdhsa_kernel k|.amdhsa_group_segment_fixed_size 512|.end_amdhsa_kernel|" +
			fmt.Sprintf(".amdgpu_metadata|---|amdhsa.kernels:|  - .name: k|    .symbol: k.kd|    .max_flat_workgroup_size: %d|...|.end_amdgpu_metadata", bound)
	}
	for _, c := range []struct {
		name, code string
		workgroup  int
		want       string
	}{
		{"only waves that write nothing overrun", kernel(256, "128"), 0, "warning incomplete, warning out_of_bounds"},
		{"the launch is given", kernel(256, "128"), 256, "error out_of_bounds"},
		{"the smaller launch", kernel(256, "128"), 128, ""},
		{"every wave writes", kernel(256, "256"), 0, "error out_of_bounds, error out_of_bounds"},
		{"the compiler's default bound", kernel(1024, "256"), 0, "warning incomplete, warning out_of_bounds, warning out_of_bounds"},
		{"a bound that nothing rests on", strings.Replace(kernel(1024, "1024"), "512", "4096", 1), 0, ""},
	} {
		if got := faultsIn(t, c.code, c.workgroup); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestEachExitOfALoopIsTaken(t *testing.T) {
	const count = "s_add_u32 s6, s6, 1|s_cmp_lt_u32 s6, s4|"
	for unordered := -1; unordered < 3; unordered++ {
		code := "v_lshlrev_b32 v1, 2, v0|v_xor_b32 v2, 256, v1|s_mov_b32 s6, 0|top:|"
		for part, branch := range []string{"s_cbranch_scc0 out|", "s_cbranch_scc0 out|", "s_cbranch_scc1 top|"} {
			code += "ds_write_b32 v1, v0|s_waitcnt lgkmcnt(0)|"
			if part != unordered {
				code += "s_barrier|"
			}
			code += count + branch
		}
		want := map[bool]string{true: "error race"}[unordered >= 0]
		if got := faultsIn(t, code+"out:|ds_read_b32 v3, v2|s_endpgm", 128); got != want {
			t.Errorf("with no barrier before exit %d: got %q, want %q", unordered, got, want)
		}
	}
}
