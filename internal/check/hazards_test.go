package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/diag"
	"ldsperf/internal/testenv"
)

func TestHazardsAreNamedGradedAndCured(t *testing.T) {
	const (
		mfma  = "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], 0;"
		shift = "v_lshlrev_b64 v[0:1], v7, v[2:3]"

		otherMFMA = "v_mfma_f32_16x16x16_f16 v[12:15], v[4:5], v[6:7], 0;"
	)
	// After so many loads, one overwrites the address of the first.
	clause := func(loads int) (code string) {
		for i := range loads {
			code += fmt.Sprintf("global_load_dword v%d, v%d, s[0:1];", 10+i, i)
		}
		return code + "global_load_dword v0, v9, s[0:1];s_waitcnt vmcnt(0)"
	}
	for _, c := range []struct{ arch, code, want, cured string }{
		// What AMD's kernels do all the time is a warning. Its near relations are errors.
		{arch: "gfx942", code: "v_cmp_eq_u32 vcc, v0, v1;v_cndmask_b32 v0, v1, v2, vcc", want: "warning sgpr_then_mask"},
		{arch: "gfx942", code: "v_add_co_u32 v0, vcc, v0, v1;v_addc_co_u32 v1, vcc, v1, v2, vcc", want: "warning sgpr_then_mask"},
		{arch: "gfx942", code: "v_cmp_eq_u32 vcc, v0, v1;v_mov_b32 v0, vcc_lo", want: "error sgpr_then_valu"},
		{arch: "gfx942", code: "s_mov_b32 m0, 0;buffer_load_dword v0, s[0:3], 0 offen lds", want: "warning m0_then_lds_load"},
		{arch: "gfx942", code: "s_mov_b32 m0, 0;s_sendmsg 1", want: "error m0_write"},
		{arch: "gfx942", code: "v_pk_mul_f32 v[0:1], v[0:1], v[2:3];v_mov_b32 v4, v0", want: "warning packed_result"},
		{arch: "gfx942", code: "v_mov_b32_sdwa v0, v1 dst_sel:WORD_1;v_mov_b32 v4, v0", want: "error partial_result"},
		{arch: "gfx942", code: "v_mov_b32 v0, 0;v_mov_b32_dpp v0, v1 row_shr:1", want: "warning vgpr_then_dpp_operand"},
		{arch: "gfx942", code: "v_mov_b32 v0, 0;v_mov_b32_dpp v1, v0 row_shr:1", want: "error vgpr_then_dpp"},
		{arch: "gfx1250", code: "v_exp_f32 v0, v0;v_mov_b32 v1, v0", want: "warning trans_coexecution"},

		// What lies in between may put a hazard in doubt.
		{arch: "gfx942", code: "v_readlane_b32 s0, v1, 0;s_and_b32 s0, s0, 255;v_mov_b32 v2, s0", want: "warning sgpr_then_valu"},
		{arch: "gfx942", code: "v_readlane_b32 s0, v1, 0;s_and_b32 s1, s0, 255;v_mov_b32 v2, s0", want: "error sgpr_then_valu"},
		{arch: "gfx942", code: "v_readlane_b32 s0, v1, 0;s_mov_b32 s1, 0;v_mov_b64 v[2:3], s[0:1]", want: "error sgpr_then_valu"},
		{arch: "gfx942", code: mfma + "v_pk_mul_f32 v[8:9], v[8:9], v[4:5];v_mov_b32 v10, v0", want: "warning mfma_result"},
		{arch: "gfx942", code: mfma + "v_mul_f32 v8, v8, v4;v_mov_b32 v10, v0", want: "error mfma_result"},
		{arch: "gfx942", code: mfma + otherMFMA + "s_nop 2;v_mov_b32 v10, v0", want: "warning mfma_result"},
		{arch: "gfx942", code: mfma + otherMFMA + "s_nop 1;v_mov_b32 v10, v0", want: "error mfma_result"},
		{arch: "gfx942", code: mfma + "s_cbranch_scc1 join;v_pk_mul_f32 v[8:9], v[8:9], v[4:5];join: v_mov_b32 v10, v0", want: "error mfma_result"},

		// So does what llc itself leaves unpadded.
		{arch: "gfx90a:xnack+", code: clause(5), want: "error xnack_clause"},
		{arch: "gfx90a:xnack+", code: clause(6), want: "warning xnack_clause"},
		{arch: "gfx950", code: mfma + "v_mfma_f32_16x16x16_bf16 v[0:3], v[4:5], v[6:7], v[0:3]", want: "warning mfma_result_as_addend"},
		{arch: "gfx950", code: mfma + "v_mfma_f32_16x16x16_bf16 v[2:5], v[8:9], v[6:7], v[2:5]", want: "error mfma_result_as_addend"},

		// A warning hides no error: not one that its fix would cure, nor a smaller one of the same instruction.
		{arch: "gfx942", code: mfma + "s_nop 3;v_cmp_eq_u32 vcc, v8, v9;v_cndmask_b32 v8, v8, v9, vcc;v_mov_b32 v8, v0", want: "warning sgpr_then_mask, error mfma_result"},
		{arch: "gfx942", code: mfma + "s_nop 4;v_cmp_eq_u32 vcc, v8, v9;v_cndmask_b32 v8, v8, v0, vcc", want: "error mfma_result"},

		{arch: "gfx90a", code: shift, want: "error shift64_amount", cured: "v_mov_b32_e32 v0, v7;v_lshlrev_b64 v[0:1], v0, v[2:3]"},
		{arch: "gfx90a", code: "top: " + shift, want: "error shift64_amount", cured: "top:;v_mov_b32_e32 v0, v7;v_lshlrev_b64 v[0:1], v0, v[2:3]"},
		{arch: "gfx90a", code: "v_lshlrev_b64 v[0:1], v7, v[0:1]", want: "error shift64_amount", cured: "v_lshlrev_b64 v[0:1], v7, v[0:1]"},
		{arch: "gfx90a", code: "v_mov_b32 v8, 0;" + shift},
		{arch: "gfx942", code: shift},

		{
			arch: "gfx1250", code: "top: ds_atomic_async_barrier_arrive_b64 v1", want: "error async_barrier_arrive, error async_barrier_arrive",
			cured: "top:;s_wait_alu depctr_vm_vsrc(0);ds_atomic_async_barrier_arrive_b64 v1;s_wait_alu depctr_vm_vsrc(0)",
		},
		// Here v1 as a destination is v257, so a move of v1 onto itself cannot be written.
		{
			arch: "gfx1250", code: "v_cmpx_eq_u32 0, v0;s_set_vgpr_msb 0x40;v_permlane16_b32 v1, v1, s0, s1", want: "error cmpx_then_permlane",
			cured: "v_cmpx_eq_u32 0, v0;s_set_vgpr_msb 0x40;v_cmp_eq_u32_e64 null, 0, 0;v_permlane16_b32 v1, v1, s0, s1",
		},
		{
			arch: "gfx1100", code: "ds_load_b32 v1, v0;v_cmpx_eq_u32 0, v0;v_permlane16_b32 v1, v1, s0, s1", want: "error cmpx_then_permlane",
			cured: "ds_load_b32 v1, v0;v_cmpx_eq_u32 0, v0;v_cmp_eq_u32_e64 null, 0, 0;s_waitcnt lgkmcnt(0);v_permlane16_b32 v1, v1, s0, s1",
		},
		// The move reads the transcendental's result, so the wait must come first.
		{
			arch: "gfx1100", code: "v_exp_f32 v1, v0;v_cmpx_eq_u32 0, v0;v_permlane16_b32 v1, v1, s0, s1", want: "error trans_use",
			cured: "v_exp_f32 v1, v0;v_cmpx_eq_u32 0, v0;s_waitcnt_depctr depctr_va_vdst(0);v_mov_b32_e32 v1, v1;v_permlane16_b32 v1, v1, s0, s1",
		},
	} {
		text := strings.ReplaceAll(c.code, ";", "\n")
		var got []string
		for _, f := range findingsIn(t, c.arch, text, Hazards) {
			if f.Rule == diag.Hazard {
				got = append(got, f.Severity.String()+" "+f.Kind)
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q, for %s", c.arch, got, c.want, c.code)
		}
		_, cured, left := checkAllChoices(t, c.arch, text, 3)
		if len(left.hazards) > 0 || c.cured != "" && strings.ReplaceAll(strings.TrimSpace(cured), "\n", ";") != c.cured || !assembles(t, c.arch, cured) {
			t.Errorf("%s: the edits leave %v in\n%s", c.arch, left.hazards, cured)
		}
	}
}

func TestAdviceKeepsWorkarounds(t *testing.T) {
	source := testenv.Shared(t, "cases/sources/lds_branch_vmem.cl")
	compiled := testenv.Run(t, "", "clang-22", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx1012", "-nogpulib", "-O3", "-S", "-o", "-", source)
	for text, wait := range map[string]string{
		compiled: "s_waitcnt_vscnt null, 0x0",
		// A looser wait would cover the load, but only a wait for everything shows that s0 has been read.
		"buffer_load_dword v0, off, s[0:3], 0\nbuffer_load_dword v1, off, s[0:3], 0\ns_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)\ns_mov_b32 s0, 0\nv_mov_b32 v2, v0\ns_endpgm": "expcnt(0)",
	} {
		if slices.ContainsFunc(findingsIn(t, "gfx1012", text, Waits), func(f diag.Finding) bool { return f.Severity == diag.SeverityError }) {
			t.Errorf("an error is found in\n%s", text)
		}
		if _, advised, left := checkAllChoices(t, "gfx1012", text, 5); !strings.Contains(advised, wait) || len(left.hazards) > 0 {
			t.Errorf("the advice removes %s, or leaves %v:\n%s", wait, left.hazards, advised)
		}
	}
}
