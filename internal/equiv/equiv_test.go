package equiv

import (
	"errors"
	"strings"
	"testing"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/ir"
	"ldsperf/internal/target"
)

// read takes lines with | between them. Unless they end in "…", which leaves the code, the program ends after them.
func read(t *testing.T, arch, code string) *ir.Kernel {
	t.Helper()
	code, leaves := strings.CutSuffix(code, "…")
	if !leaves && !strings.Contains(code, "s_endpgm") {
		code += "|s_endpgm"
	}
	gpu, err := target.Parse(arch)
	if err != nil {
		t.Fatal(err)
	}
	file, err := asmfile.Read(t.Context(), strings.ReplaceAll(code, "|", "\n"), asmfile.Options{GPU: &gpu})
	if err != nil {
		t.Fatal(code, err)
	}
	return file.Kernels[0]
}

// expand writes out both sides of a case, in which {a>b} is a in the original and b once rewritten, and {a<>b} changes places.
func expand(code string) (original, rewritten string) {
	for {
		plain, rest, found := strings.Cut(code, "{")
		if original, rewritten = original+plain, rewritten+plain; !found {
			return original, rewritten
		}
		var choice string
		choice, code, _ = strings.Cut(rest, "}")
		if a, b, swaps := strings.Cut(choice, "<>"); swaps {
			original, rewritten = original+a+"|"+b, rewritten+b+"|"+a
		} else {
			a, b, _ := strings.Cut(choice, ">")
			original, rewritten = original+a, rewritten+b
		}
	}
}

const proved Fault = ""

const (
	use        = "|global_store_dword v0, v1, s[0:1]"
	masked     = "s_and_saveexec_b64 s[8:9], vcc|"
	restored   = "|s_or_b64 exec, exec, s[8:9]"
	fill       = "global_load_lds_dword v0, s[0:1]"
	named      = ".type k,@function|k:|"
	descriptor = "|s_endpgm|.amdhsa_kernel k|"
)

var cases = []struct {
	name, arch, code string
	want             Fault
}{
	{"independent arithmetic", "gfx942", "{v_mov_b32 v1, 1<>v_mov_b32 v2, 2}…", proved},
	{"a temporary in another register", "gfx942", "v_mov_b32 {v2>v0}, 1|v_add_u32 v1, {v2>v0}, v3|v_mov_b32 v0, 0" + use, proved},
	{"loads pass loads", "gfx942", "{global_load_dword v1, v0, s[0:1]<>global_load_dword v2, v0, s[0:1]}|s_waitcnt vmcnt(0)…", proved},
	{"an LDS read passes a store to memory", "gfx942", "{global_store_dword v0, v1, s[0:1]<>ds_read_b32 v2, v0}", proved},
	{"arithmetic passes a barrier", "gfx942", "{s_barrier<>v_mov_b32 v1, 1}…", proved},
	{"a looser wait", "gfx942", "ds_read_b32 v1, v0|ds_read_b32 v2, v0 offset:4|s_waitcnt lgkmcnt({0>1})" + use, proved},
	{"a shift's workaround", "gfx90a", "{v_lshlrev_b64 v[0:1], v7, v[2:3]>v_mov_b32 v0, v7|v_lshlrev_b64 v[0:1], v0, v[2:3]}…", proved},
	{"full again after divergence", "gfx942", masked + "v_mov_b32 v3, 0" + restored + "|v_mov_b32 {v3>v2}, 1|v_add_u32 v1, {v3>v2}, v0" + use, proved},

	{"another branch", "gfx942", "top:|{s_cbranch_scc1>s_cbranch_scc0} top", Control},
	{"a lost priority", "gfx942", "v_mov_b32 v1, 1|{s_setprio 1>}", Control},
	{"out of a block", "gfx942", "{top:<>v_add_u32 v1, v1, v1}|s_cbranch_scc1 top", Value},
	{"across a write of MODE", "gfx942", "{s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1<>v_add_f32 v1, v2, v3}", Value},
	{"across a switch of banks", "gfx1250", "{s_set_vgpr_msb 0x40<>v_mov_b32 v1, v2}", Value},
	{"in index mode", "gfx942", "s_set_gpr_idx_on s0, gpr_idx(SRC0)|{v_mov_b32 v1, v2<>v_mov_b32 v3, v4}|s_set_gpr_idx_off", Control},

	{"a read before its write", "gfx942", "{v_mov_b32 v2, 1<>v_add_u32 v1, v2, v3}", Value},
	{"a write before a read", "gfx942", "{v_add_u32 v1, v2, v3<>v_mov_b32 v2, 1}", Value},
	{"a lost instruction", "gfx942", "v_mov_b32 v1, 1|{v_mov_b32 v2, 2>}", Value},
	{"a repeated store", "gfx942", "ds_write_b32 v0, v1|{>ds_write_b32 v0, v1}", Value},
	{"another constant", "gfx942", "v_mov_b32 v1, {1>2}", Value},
	{"another offset", "gfx942", "ds_write_b32 v0, v1 offset:{4>8}", Value},
	{"a lost negation", "gfx942", "v_add_f32_e64 v1, {-v2>v2}, v3", Value},
	{"sources exchanged", "gfx942", "v_sub_u32 v1, {v2, v3>v3, v2}", Value},
	{"exec", "gfx942", "{s_mov_b64 exec, s[2:3]<>v_mov_b32 v1, 1}", Value},
	{"m0", "gfx942", "{s_mov_b32 m0, 64<>" + fill + "}", Value},
	{"scc", "gfx942", "s_add_u32 s0, s0, s2|{s_addc_u32 s1, s1, 0<>s_cmp_eq_u32 s4, 0}", Value},
	{"vcc", "gfx942", "{v_cmp_lt_u32 vcc, v0, v1<>v_cndmask_b32 v2, v3, v4, vcc}", Value},
	{"the other half of a register", "gfx1100", "v_mov_b16 v1.{l>h}, 1", Value},
	{"a half written elsewhere", "gfx1100", "v_mov_b32 v2, 0|v_mov_b16 {v2>v1}.l, 1|v_add_nc_u32 v1, {v2>v1}, v0|global_store_b32 v0, v1, s[0:1]", Value},
	{"a 16-bit result elsewhere", "gfx1030", "v_cvt_f16_f32 {v2>v1}, v0|v_add_nc_u32 v1, {v2>v1}, v0" + use, Value},
	{"the lanes that a mask leaves", "gfx942", masked + "v_mov_b32 {v2>v1}, 1" + restored + "|v_add_u32 v1, {v2>v1}, v0" + use, Value},
	{"the second of a pair", "gfx1100", "v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, {v3>v7}", Value},
	{"a destination over a source", "gfx1100", "v_mad_u64_u32 {v[4:5]>v[2:3]}, null, v2, v0, 0", Value},

	{"writes exchanged", "gfx942", "{v_mov_b32 v1, 1<>v_mov_b32 v1, 2}|s_setprio 0" + use, Live},
	{"a result in another register", "gfx942", "v_mov_b32 {v2>v1}, 1…", Live},
	{"a value for the next trip", "gfx942", "top:|v_add_u32 v1, v1, v2|v_mov_b32 {v2>v0}, 1|s_cbranch_scc1 top", Live},
	{"a value for after the loop", "gfx942", "top:|v_mov_b32 {v2>v1}, 1|s_cbranch_scc1 top" + use, Live},
	{"a value under a later masked write", "gfx942", "v_mov_b32 {v2>v1}, 1|s_setprio 0|" + masked + "v_mov_b32 v1, 2" + restored + use, Live},
	{"the branch's condition", "gfx942", "top:|{s_add_u32 s0, s0, 1<>s_cmp_eq_u32 s4, 0}|s_cbranch_scc1 top", Live},

	{"an LDS read passes a write", "gfx942", "{ds_write_b32 v0, v1<>ds_read_b32 v2, v0 offset:4}", Order},
	{"LDS writes", "gfx942", "{ds_write_b32 v0, v1<>ds_write_b32 v0, v2}", Order},
	{"a read passes a barrier", "gfx942", "{s_barrier<>ds_read_b32 v2, v0}", Order},
	{"a load passes a barrier", "gfx942", "{s_barrier<>global_load_dword v2, v0, s[0:1]}", Order},
	{"the halves of a barrier", "gfx1201", "{s_barrier_signal -1<>s_barrier_wait -1}", Order},
	{"a load passes a store", "gfx942", "{global_store_dword v0, v1, s[0:1]<>global_load_dword v2, v0, s[2:3]}", Order},
	{"a scalar load passes a store", "gfx942", "{global_store_dword v0, v1, s[0:1]<>s_load_dword s4, s[2:3], 0}", Order},
	{"a read passes an atomic", "gfx942", "{global_atomic_add v0, v1, s[0:1]<>ds_read_b32 v2, v0}", Order},
	{"a load passes a coherent one", "gfx942", "{global_load_dword v1, v0, s[0:1] sc1<>global_load_dword v2, v0, s[2:3]}", Order},
	{"a read passes a load into LDS", "gfx942", "{" + fill + "<>ds_read_b32 v2, v0}", Order},
	{"a read passes a flat store", "gfx942", "{flat_store_dword v[4:5], v1<>ds_read_b32 v2, v0}", Order},
	{"a load passes an invalidation", "gfx942", "{buffer_inv sc1<>global_load_dword v2, v0, s[2:3]}", Value},

	{"a wait too loose", "gfx942", "ds_read_b32 v1, v0|s_waitcnt lgkmcnt({0>1})" + use, Wait},
	{"a count for another order", "gfx942", "{ds_read_b32 v1, v0<>ds_read_b32 v2, v0 offset:4}|s_waitcnt lgkmcnt(1)" + use, Wait},
	{"a scalar load out of order", "gfx942", "s_load_dword s4, s[0:1], 0|ds_read_b32 v2, v0|s_waitcnt lgkmcnt({0>1})|v_mov_b32 v1, s4", Wait},
	{"overwritten while pending", "gfx942", "ds_read_b32 v1, v0|{s_waitcnt lgkmcnt(0)<>v_mov_b32 v1, 0}", Wait},
	{"across the back edge", "gfx942", "top:|s_waitcnt vmcnt(1)|v_mov_b32 v3, v1|{global_load_dword v1, v0, s[0:1]<>global_load_dword v2, v0, s[2:3]}|s_cbranch_scc1 top", Wait},
	{"after the loop", "gfx942", "top:|ds_read_b32 v1, v0|{s_waitcnt lgkmcnt(0)>}|s_cbranch_scc1 top" + use, Wait},
	{"at an exit", "gfx942", "ds_read_b32 v1, v0|{s_waitcnt lgkmcnt(0)>}|v_mov_b32 v2, 0…", Wait},
	{"a write at a barrier", "gfx942", "ds_write_b32 v0, v1|{s_waitcnt lgkmcnt(0)<>s_barrier}", Wait},
	{"a store at a barrier", "gfx1201", "global_store_b32 v0, v1, s[0:1]|{s_wait_storecnt 0>}|s_barrier_signal -1", Wait},
	{"a store at its flag", "gfx942", use[1:] + "|{s_waitcnt vmcnt(0)>}|global_store_dword v0, v2, s[2:3] sc1", Wait},
	{"a load into LDS at a read", "gfx942", fill + "|{s_waitcnt vmcnt(0)>}|ds_read_b32 v2, v0", Wait},
	{"the trip before's load into LDS", "gfx942", "top:|" + fill + "|s_waitcnt vmcnt({1>2})|s_barrier|s_cbranch_scc1 top", Wait},
	{"the prologue's load into LDS", "gfx942", fill + "|top:|s_waitcnt vmcnt({1>2})|s_barrier|global_load_dword v1, v0, s[0:1]|s_cbranch_scc1 top", Wait},

	{"a lost nop", "gfx942", "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[4:7]|s_nop {7>2}|v_mov_b32 v1, v4", Hazard},
	{"a gap that closes", "gfx942", "s_mov_b32 m0, 0|{v_mov_b32 v1, 0<>" + fill + "}", Hazard},
	{"a replay that may overwrite its address", "gfx942", "global_load_dword v1, v0, s[0:1]|{s_nop 0>}|global_load_dword v0, v2, s[0:1]", Hazard},
	{"arithmetic in a clause", "gfx1100", "s_clause 1|global_load_b32 v1, v0, s[0:1]|{global_load_b32 v2, v0, s[2:3]<>v_mov_b32 v3, 0}", Hazard},

	{"a register that is not allocated", "gfx1030", named + "v_mov_b32 {v2>v8}, 1" + descriptor + ".amdhsa_next_free_vgpr 8|.end_amdhsa_kernel", Resources},
	{"a register that is", "gfx1030", named + "v_mov_b32 {v2>v8}, 1" + descriptor + ".amdhsa_next_free_vgpr {8>9}|.end_amdhsa_kernel", proved},
	{"a register among the AGPRs", "gfx942", named + "v_mov_b32 {v2>v8}, 1" + descriptor + ".amdhsa_next_free_vgpr 16|.amdhsa_accum_offset 8|.end_amdhsa_kernel", Resources},
	{"AGPRs pushed out", "gfx942", named + "v_accvgpr_write_b32 a7, 1" + descriptor + ".amdhsa_next_free_vgpr 16|.amdhsa_accum_offset {8>12}|.end_amdhsa_kernel", Resources},
	{"less LDS", "gfx1030", named + "s_nop 0" + descriptor + ".amdhsa_group_segment_fixed_size {8>4}|.end_amdhsa_kernel", Resources},
}

func faultOf(t *testing.T, err error) Fault {
	difference, differs := errors.AsType[*Difference](err)
	if !differs {
		if err != nil {
			t.Fatal(err)
		}
		return proved
	}
	return difference.Fault
}

func TestPlantedFaults(t *testing.T) {
	for _, c := range cases {
		original, rewritten := expand(c.code)
		before, facts := read(t, c.arch, original), Facts{WholeWaves: true}
		if err := Prove(t.Context(), before, read(t, c.arch, rewritten), facts); faultOf(t, err) != c.want {
			t.Errorf("%s: got %q (%v), want %q", c.name, faultOf(t, err), err, c.want)
		}
		if err := Prove(t.Context(), before, read(t, c.arch, original), facts); err != nil {
			t.Errorf("%s: the original differs from itself: %v", c.name, err)
		}
	}
}

func TestKnownAddressesLetOnlyLDSAccessesPass(t *testing.T) {
	apart := Facts{AreApart: func(_, _ int) bool { return true }}
	for code, want := range map[string]Fault{
		"{ds_write_b32 v0, v1<>ds_read_b32 v2, v0 offset:256}": proved,
		fill + "|{s_waitcnt vmcnt(0)>}|ds_read_b32 v2, v0":     proved,
		"{ds_write_b32 v0, v1<>s_barrier}":                     Order,
		"{ds_add_u32 v0, v1<>ds_read_b32 v2, v0 offset:256}":   Order,
	} {
		original, rewritten := expand(code)
		if got := faultOf(t, Prove(t.Context(), read(t, "gfx942", original), read(t, "gfx942", rewritten), apart)); got != want {
			t.Errorf("%s: got %q, want %q", code, got, want)
		}
	}
}
