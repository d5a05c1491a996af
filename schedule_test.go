package ldsperf_test

import (
	"errors"
	"strings"
	"testing"

	"ldsperf"
	"ldsperf/internal/testenv"
)

// streamOf splits entries at "|". The entries "lock" and "unlock" take and release the scc lock.
func streamOf(entries string) (stream ldsperf.Stream) {
	for text := range strings.SplitSeq(entries, "|") {
		switch text {
		case "lock":
			stream.Instructions = append(stream.Instructions, ldsperf.Entry{Lock: "scc"})
		case "unlock":
			stream.Instructions = append(stream.Instructions, ldsperf.Entry{Unlock: "scc"})
		default:
			stream.Instructions = append(stream.Instructions, ldsperf.Entry{Text: text})
		}
	}
	return stream
}

func roundRobin(t *testing.T, arch string, streams ...string) (ldsperf.ScheduleReply, *ldsperf.Error) {
	t.Helper()
	request := ldsperf.ScheduleRequest{Arch: arch, Model: "hardware", Procedure: "round_robin"}
	for _, entries := range streams {
		request.Streams = append(request.Streams, streamOf(entries))
	}
	reply, err := ldsperf.Schedule(t.Context(), request)
	fault, _ := errors.AsType[*ldsperf.Error](err)
	if err != nil && fault == nil {
		t.Fatal(err)
	}
	return reply, fault
}

func TestImplicitRegistersAreShared(t *testing.T) {
	const adds = "v_add_f32 v4, v5, v6|v_add_f32 v4, v4, v6"
	for name, c := range map[string]struct{ arch, first, second, shared string }{
		"a block load's m0":   {"gfx1200", "s_mov_b32 m0, 3|global_load_block v[32:63], v[0:1], off", "s_mov_b32 m0, 255", "m0"},
		"a cluster load's m0": {"gfx1250", "s_mov_b32 m0, 3|cluster_load_b32 v2, v[0:1], off", "s_mov_b32 m0, 255", "m0"},
		"s_round_mode":        {"gfx1200", "s_round_mode 1|v_add_f32 v0, v1, v2|s_round_mode 0", adds, "mode"},
		"s_denorm_mode":       {"gfx1030", "s_denorm_mode 15|v_add_f32 v0, v1, v2", adds, "mode"},
		"s_setreg":            {"gfx942", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1|v_add_f32 v0, v1, v2", adds, "mode"},
		"scalar floats":       {"gfx1151", "s_round_mode 1", "s_add_f32 s0, s1, s2", "mode"},
		"vccz":                {"gfx942", "v_cmp_eq_u32 vcc, v0, v1", "s_mov_b32 s0, src_vccz", "vcc"},
		"half restored":       {"gfx1200", "lock|s_getreg_b32 s0, hwreg(HW_REG_MODE, 0, 2)|s_round_mode 1|s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s0|unlock", adds, "mode"},
		"integers are apart":  {"gfx1200", "s_round_mode 1|v_add_f32 v0, v1, v2|s_round_mode 0", "v_add_nc_u32 v4, v5, v6", ""},
		"another hwreg":       {"gfx942", "s_setreg_imm32_b32 hwreg(HW_REG_TRAPSTS, 0, 2), 0", adds, ""},
		"saved and restored":  {"gfx1200", "lock|s_getreg_b32 s0, hwreg(HW_REG_MODE, 0, 4)|s_round_mode 1|v_add_f32 v0, v1, v2|s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0|unlock", adds, ""},
		"LDS does not use m0": {"gfx942", "ds_read_b32 v0, v1", "s_mov_b32 m0, 255", ""},
	} {
		switch _, fault := roundRobin(t, c.arch, c.first, c.second); {
		case c.shared == "" && fault != nil:
			t.Errorf("%s: %v", name, fault)
		case c.shared != "" && (fault == nil || fault.Code != "shared_register" || !strings.Contains(fault.Detail, " "+c.shared+", which")):
			t.Errorf("%s: got %v, want a complaint about %s", name, fault, c.shared)
		}
	}
}

func TestSlipsAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"gfx942", "v_add_f32 v6, v6, v1O", `operand 3 of v_add_f32`},
		{"gfx1201", "v_add_f32 v6, v1O, v6", `operand 2 of v_add_f32 has "v1O", which is no defined symbol and looks like a mistyped register`},
		{"gfx1201", "s_and_b32 s0, s1, exec_l0", "mistyped register"},
		{"gfx1201", "v_cmp_eq_u32 vcc, v0, v1", "operand 1 of v_cmp_eq_u32, vcc, must be 1 register wide: a mask is vcc in wave64, and vcc_lo in wave32"},
		{"gfx942", "s_add_u32 s0, v1, s2", "operand 2 of s_add_u32, v1, must be an SGPR or a constant"},
		{"gfx942", "v_add_f32 v0, a1, v2", "operand 2 of v_add_f32, a1, must be a VGPR, an SGPR or"},
		{"gfx942", "v_fma_f32 v0, v1, v2, 0x1234", "operand 4 of v_fma_f32, \"0x1234\", must be a VGPR, an SGPR or an inline constant"},
		{"gfx942", "v_add_f32 v0, s1, s2", "constant bus carries 1"},
		{"gfx942", "global_load_dwordx2 v0, v[2:3], off", "operand 1 of global_load_dwordx2, v0, must be 2 registers wide"},
		{"gfx942", "global_load_dword v0, v[2:3], off glc", `takes no modifier "glc"`},
		{"gfx942", "global_load_dword v0, v[2:3]", "has 2 operands and takes 3"},
		{"gfx942", "buffer_load_dword v0, v1, s[0:3], 0", "needs the modifier idxen or offen"},
		{"gfx942", "buffer_load_dword v0, v1, s[0:3], 0 offset:4 offen", "offen of buffer_load_dword must come before offset"},
		{"gfx942", "global_load_dword v0, v[2:3], off offset:4096", "offset of global_load_dword is 4096; use -4096 to 4095"},
		{"gfx942", "s_add_u32 s2, s2, table@rel23@lo+4", "no symbol with a relocation"},
		{"gfx942", "ds_read_b32 v0, v1 offset:top|top:", `offset of ds_read_b32 is the label "top"`},
		{"gfx1250", "v_pk_mul_f32 v[0:1], s[4:5], v[6:7] op_sel_hi:[1,0]", "operand 2 of v_pk_mul_f32, s[4:5], is scalar"},
		{"gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v3", "one must be even and the other odd"},
		{"gfx1100", "s_getreg_b32 s0, hwreg(HW_REG_XCC_ID)", `gfx1100 has no hardware register "HW_REG_XCC_ID"`},
	} {
		_, fault := roundRobin(t, c[0], "s_nop 0", "s_nop 0|"+c[1])
		if fault == nil || fault.Code != "bad_operands" || fault.Pointer != "/streams/1/instructions/1" || !strings.Contains(fault.Detail, c[2]) {
			t.Errorf("%s: got %v, want %s", c[1], fault, c[2])
		}
	}
}

func TestWhatTheSurroundingKernelMustSupplyIsAWarning(t *testing.T) {
	for entries, want := range map[string]string{
		"s_cbranch_scc1 loop_exit":                    "undefined_symbol",
		"v_add_nc_u32 v0, lds_base, v1":               "undefined_symbol",
		"ds_load_b32 v0, v1 offset:TILE_BYTES":        "undefined_symbol",
		"s_add_u32 s0, s0, table@rel32@lo+4":          "undefined_symbol",
		"v_mov_b16 v0.l, v1.h":                        "needs_true16",
		"s_cbranch_scc1 done|done:":                   "",
		"v_mov_b32 v0, sx1|.set sx1, 4":               "undefined_symbol",
		"b0:|s_add_u32 s0, s0, b1-b0|b1:":             "",
		"rows = 4|v_mov_b32 v0, rows":                 "",
		"s_cbranch_scc1 1f|1:":                        "",
		".set stride, 64|v_mul_lo_u32 v0, stride, v1": "",
		"s_getreg_b32 s0, hwreg(HW_REG_MODE)":         "",
	} {
		reply, fault := roundRobin(t, "gfx1201", entries)
		got := ""
		for _, row := range reply.Rows {
			for _, warning := range row.Warnings {
				got += warning.Code
			}
		}
		if fault != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", entries, got, fault, want)
		}
	}
}

func TestLabelsAndDirectivesAgainstLLVM(t *testing.T) {
	for text, valid := range map[string]bool{
		"top: s_nop 0": true, "a: b: v_nop // c: d": true, "7: s_branch 7b": true, ".L1:": true, ".p2align 6": true, ".balign 16, 0": true,
		".file 1 \"a.c\"\n.loc 1 2 3 is_stmt 0": true, ".type f,@function": true, ".globl f, g": true, "n = 2*3\nv_mov_b32 v0, n": true,
		"tbuffer_load_format_x v0, off, s[0:3], dfmt:4, nfmt:7, 0": true,
		"1a:": false, "09:": false, ".:": false, ".align 3": false, ".p2align 99": false, ".p2align 4 x": false, ".cfi_bogus 1": false,
		".loc": false, ".type": false, ".set 1x, 1": false, "x:\n.set x, 1": false, "tbuffer_load_format_x v0, off, s[0:3], dfmt:16, 0": false,
	} {
		reply, err := ldsperf.Schedule(t.Context(), ldsperf.ScheduleRequest{Arch: "gfx942", Streams: []ldsperf.Stream{{Assembly: text}}})
		if (err == nil) != valid {
			t.Errorf("%q: got %v", text, err)
		} else if valid {
			testenv.Run(t, reply.Assembly, "llvm-mc-22", "-triple=amdgcn", "-mcpu=gfx942", "-filetype=null")
		}
	}
}

func TestWhatIsPrintedAssembles(t *testing.T) {
	reply, fault := roundRobin(t, "gfx1201", "V_MOV_B32 V0, SRC_SHARED_BASE # the aperture|GLOBAL_LOAD_B32 V1, V[2:3], OFF TH:th_load_nt|"+
		"S_GETREG_B32 S0, HWREG(hw_reg_mode, 0, 4)|v_add_f32 /* first */ V4, -ABS(V5), V6|# a comment|DONE: # here|V_MOV_B32 V0, SRC_SHARED_BASE # the aperture")
	if fault != nil {
		t.Fatal(fault)
	}
	testenv.Run(t, reply.Assembly, "llvm-mc-22", "-triple=amdgcn", "-mcpu=gfx1201", "-filetype=null")
	if strings.Contains(reply.Assembly, "SRC_") || strings.Count(reply.Assembly, "// the aperture") != 2 {
		t.Error(reply.Assembly)
	}
}
