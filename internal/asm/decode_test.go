package asm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ldsperf/internal/isa"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

func someSymbols(name string) (int64, bool) {
	value, found := map[string]int64{"base": 8, "A0": 3}[name]
	return value, found
}

func TestRoles(t *testing.T) {
	for gpu, cases := range map[target.ID]map[string]string{
		target.GFX942: {
			"V_ADD_U32 V1, v[base+1], A0":                      "[v1] [v9 exec]",
			"v_add_co_u32 v1, v2, v3":                          "[v1 vcc] [v2 v3 exec]",
			"v_cmpx_lt_u32 v1, v2":                             "[vcc exec] [v1 v2 exec]",
			"v_fmac_f32 v1, -v2, |v3|":                         "[v1] [v1 v2 v3 exec mode]",
			"v_accvgpr_read v1, acc[2]":                        "[v1] [a2 exec]",
			"s_and_saveexec_b64 s[0:1], vcc":                   "[s[0:1] scc exec] [vcc exec]",
			"s_cselect_b32 s0, 1, 0":                           "[s0] [scc]",
			"s_nop 3":                                          "[] []",
			"ds_write2_b32 v1, v2, v3 offset0:1 offset1:base":  "[] [v1 v2 v3 exec]",
			"ds_add_rtn_u32 v0, v1, v2":                        "[v0] [v1 v2 exec]",
			"buffer_load_dword v1, s[4:7], 0 offen lds":        "[] [v1 s[4:7] m0 exec]",
			"buffer_atomic_add v1, v2, s[4:7], 0 offen sc0":    "[v1] [v1 v2 s[4:7] exec]",
			"global_atomic_add v[2:3], v1, off":                "[] [v[2:3] v1 exec]",
			"global_load_dword v1, v2, [s4, s5] offset:-8 nt":  "[v1] [v2 s[4:5] exec]",
			"s_getreg_b32 s4, hwreg(HW_REG_MODE, 0, 2)":        "[s4] [mode]",
			"v_future_b32 v[4:5], v1 new:(syntax that:we lack": "[v[4:5]] [v1]",
		},
		target.GFX1201: {
			"v_cmpx_lt_u32 v1, v2":                              "[exec] [v1 v2 exec]",
			"v_dual_mov_b32 v0, v1 :: v_dual_and_b32 v3, 1, v2": "[v0 v3] [v1 exec v2 exec]",
			"v_add_co_ci_u32 v3, null, s1, v3, vcc_lo":          "[v3] [s1 v3 vcc exec]",
			"s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT)":  "[] []",
		},
	} {
		for line, want := range cases {
			in, err := NewDecoder(target.Of(gpu), someSymbols).Decode(line)
			if got := fmt.Sprint(in.Writes, in.Reads); err != nil || got != want {
				t.Errorf("%s: got %s, %v; want %s", line, got, err, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for line, words := range map[string]string{
		"v_mov_b32 v256, 0":                     "out of range",
		"v_mov_b32 v[0:4000000000], 0":          "out of range",
		"v_mov_b32 v[3:1], 0":                   "out of range",
		"v_mov_b32 v99999999999999999999, 0":    "out of range",
		"v_mov_b32 v[other], 0":                 "has no value",
		"v_mov_b32 v0, (1":                      "expected )",
		"v_mov_b32 v0, 1/0":                     "division by zero",
		"s_waitcnt":                             "expected a value",
		"s_waitcnt lgkmcnt(16)":                 "0 to 15",
		"s_waitcnt vmcnt(0) dscnt(0)":           "expected vmcnt",
		"s_nop v0":                              "one count",
		"/tmp/file":                             "not an instruction",
		"v_mov_b32 v0, " + nested(MaxNesting+1): "may nest",
	} {
		if _, err := NewDecoder(target.Of(target.GFX942), nil).Decode(line); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%.50s: got %v, want %q", line, err, words)
		}
	}
}

func nested(depth int) string { return strings.Repeat("(", depth) + "1" + strings.Repeat(")", depth) }

func TestExpressionsAgainstLLVM(t *testing.T) {
	expressions := []string{
		"1+2<<3", "1|2+4&6", "7-2-1", "-7/2", "-7%3", "-8>>60", "3<4", "3>=4", "2<>3", "1==1&&2", "0||0", "!5+~2", "010+0b11+0xF", "(1+2)*3^1", "1<2==-1",
	}
	printed := testenv.Run(t, ".quad "+strings.Join(expressions, "\n.quad ")+"\n", "llvm-mc-22", "-triple=amdgcn", "-mcpu=gfx942")
	for i, want := range strings.Split(printed, ".quad")[1:] {
		if got, _, err := Evaluate(expressions[i], nil); err != nil || strconv.FormatInt(got, 10) != strings.TrimSpace(want) {
			t.Errorf("%s: got %d, %v; want %s", expressions[i], got, err, want)
		}
	}
}

// llvm-mc prints a wait's number by its fields.
func TestWaitNumbersAgainstLLVM(t *testing.T) {
	for _, id := range []target.ID{target.GFX942, target.GFX1030, target.GFX1100} {
		var lines []string
		for number := 0; number < 1<<16; number += 251 {
			lines = append(lines, fmt.Sprint("s_waitcnt ", number))
		}
		printed, _ := llvmMC(t, target.Of(id), lines)
		for i, line := range lines {
			packed, _ := decodeAndVerify(target.Of(id), line)
			named, _ := decodeAndVerify(target.Of(id), printed[i])
			for counter := range Counters {
				if int(named.Wait[counter]) > counter.Maximum(id) {
					named.Wait[counter] = 0
				}
			}
			if packed.Wait != named.Wait {
				t.Errorf("%s: %s gives %v, and %s gives %v", id, line, packed.Wait, printed[i], named.Wait)
			}
		}
	}
}

func TestStripComments(t *testing.T) {
	for line, want := range map[string]string{
		"a ; b": "a", "a// b": "a", "# b": "", "a # b": "a", "a /* b */ c": "a   c", `.file "a;b" ; c`: `.file "a;b"`, "a /* b": "a",
	} {
		if got, open := StripComments(line, false); got != want || open != (line == "a /* b") {
			t.Errorf("%q: got %q, %v", line, got, open)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, line := range []string{
		"v_dual_mov_b32 v0, v1 :: v_dual_and_b32 v3, 1, v2", "s_waitcnt vmcnt(1) & lgkmcnt_sat(99)", "ds_read2_b32 v[base:base+1], v0 offset1:2",
		"v_add_f32_sdwa v0, -|v1|, sext(v2) dst_sel:WORD_1", "image_sample v[0:3], [v4, v6], s[0:7], s[8:11] dim:2D", "s_set_vgpr_msb 0xff", "new[", "v_pk_add_u16 v0.l, 1.5e3, lit(2) op_sel:[1,0]",
	} {
		f.Add(line, uint8(target.GFX1250))
		f.Add(line, uint8(target.GFX942))
	}
	f.Fuzz(func(t *testing.T, line string, id uint8) {
		gpu := target.Of(target.ID(id) % target.Count)
		in, err := NewDecoder(gpu, someSymbols).Decode(line)
		if err != nil {
			return
		}
		_ = verifyAlone(in)
		for _, r := range slices.Concat(in.Writes, in.Reads) {
			if r.Count == 0 || r.End() > isa.RegisterCount {
				t.Errorf("%q names the registers %#v", line, r)
			}
		}
	})
}

func TestSlipsAndPlausibleSymbols(t *testing.T) {
	for name := range strings.FieldsSeq("v1O vO sl v_4 vv3 s5x v.7 c12 Ox80 x10 l3 O vc vcc_l0 exce of nul mO m1 v0.x") {
		if !looksMistyped(name) {
			t.Errorf("%s passes for a symbol", name)
		}
	}
	for name := range strings.FieldsSeq("K N128 k0 BLOCK_M stride lds_base sgprWorkGroup0 vgprValuC offset BK32 size a_tile all full offs sz p0 .L12_end 1f") {
		if looksMistyped(name) {
			t.Errorf("%s is taken for a slip", name)
		}
	}
}
