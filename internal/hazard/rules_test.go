package hazard

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

func program(tb testing.TB, gpu target.Target, text string) []*asm.Instruction {
	tb.Helper()
	return decode(tb, gpu, strings.Split(text, ";")...)
}

// oneOfEachFamily lists a GPU of every family, in each of its wave sizes.
func oneOfEachFamily() (gpus []target.Target) {
	var seen [target.Families]bool
	for _, gpu := range target.All() {
		if seen[gpu.Family()] {
			continue
		}
		seen[gpu.Family()] = true
		for _, gpu.WaveSize = range gpu.WaveSizes() {
			gpus = append(gpus, gpu)
		}
	}
	return gpus
}

func TestEveryTargetHasARow(t *testing.T) {
	const (
		mfma = "v_mfma_f32_32x32x4f16 a[0:31], v[0:1], v[2:3], 0; v_accvgpr_read_b32 v0, a0"
		wmma = "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]; v_mov_b32 v9, v0"
		lane = "v_readlane_b32 s0, v0, 0; v_readlane_b32 s1, v0, s0"
	)
	rows := map[target.Family]struct {
		pair                string
		rocRoller, hardware int
	}{
		target.Vega:  {lane, 4, 4},
		target.CDNA1: {mfma, 18, 18}, target.CDNA2: {mfma, 19, 19}, target.CDNA3: {mfma, 19, 19}, target.CDNA4: {mfma, 20, 20},
		target.RDNA1: {lane, 0, 0}, target.RDNA2: {lane, 0, 0}, target.RDNA3: {lane, 0, 0}, target.RDNA35: {lane, 0, 0},
		target.RDNA4: {wmma, 8, 0},
		target.CDNA5: {"v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]; v_mov_b32 v9, 0", 4, 4},
	}
	for _, gpu := range target.All() {
		row, ok := rows[gpu.Family()]
		if !ok {
			t.Fatalf("decide which rules %s has, and give its family a row here", gpu)
		}
		for model, want := range map[target.Model]int{target.RocRoller: row.rocRoller, target.Hardware: row.hardware} {
			if got := pad(t, For(gpu, model), program(t, gpu, row.pair))[1]; got != want {
				t.Errorf("%s, %s: %d nops, want %d", gpu, model, got, want)
			}
		}
	}
}

func TestLastLinesNops(t *testing.T) {
	const (
		mfma = "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]"
		wmma = "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]"
		load = "global_load_dword v0, v[2:3], off;"
	)
	for _, c := range []struct {
		arch, code          string
		rocRoller, hardware int
	}{
		// What passes time.
		{"gfx942", mfma + "; s_waitcnt 0; v_mov_b32 v8, v0", 7, 6},
		{"gfx942", mfma + "; s_nop 2; here:; .p2align 2; // note; v_mov_b32 v8, v0", 4, 4},
		{"gfx1201", wmma + "; s_wait_dscnt 0; v_nop; v_mov_b32 v20, v0", 7, 0},

		// Spellings that llc does not print.
		{"gfx942", "V_CMP_EQ_U32 v0, v1; v_cndmask_b32 v2, v3, v4", 2, 2},
		{"gfx950", mfma + "; v_mfma_f32_16x16x16f16 v[0:3], v[4:5], v[6:7], v[0:3]", 0, 0},
		{"gfx950", "v_mfma_f32_4x4x4bf16_1k v[0:3], v[4:5], v[6:7], 0; v_mfma_f32_4x4x4_16b_bf16 v[0:3], v[4:5], v[6:7], v[0:3]", 2, 2},
		{"gfx942", "v_mfma_f32_16x16x4f32 v[0:3], v4, v5, 0; v_mov_b32 v8, v0", 11, 10},
		{"gfx942", "v_mfma_f32_16x16x8xf32 v[0:3], v[4:5], v[6:7], 0; v_mov_b32 v8, v0", 7, 7},
		{"gfx942", "v_mfma_f32_32x32x8bf16_1k v[0:15], v[20:21], v[22:23], 0; v_mov_b32 v30, v0", 19, 11},
		{"gfx90a", "v_cmp_eq_u32 vcc, v0, v1; v_mov_b32 v2, VCCZ", 5, 5},
		{"gfx908", "s_mov_b32 m0, 0; v_mov_b32 v0, lds_direct", 1, 1},
		{"gfx90a", "s_mov_b32 m0, 0; buffer_store_lds_dword s[4:7], s8 lds", 1, 1},
		{"gfx90a", "s_mov_b32 m0, 0; ds_gws_barrier v0 gds", 1, 1},
		{"gfx942", "s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0; s_getreg_b32 s1, hwreg(1)", 2, 2},
		{"gfx942", "s_setreg_b32 0x1801, s0; s_getreg_b32 s1, hwreg(HW_REG_MODE)", 2, 2},
		{"gfx942", "s_setreg_b32 0x1801, s0; s_getreg_b32 s1, hwreg(HW_REG_XCC_ID)", 0, 0},
		{"gfx942", "s_setreg_b32 hwreg(chosen), s0; s_getreg_b32 s1, hwreg(HW_REG_XCC_ID)", 2, 2},
		{"gfx942", "s_setreg_b32 hwreg(HW_REG_MODE, 28, 1), s0; v_mov_b32 v0, 0", 2, 2},
		{"gfx942", "s_setreg_b32 hwreg(HW_REG_MODE, 0, 28), s0; v_mov_b32 v0, 0", 0, 0},

		// Where llc 22 pads too little.
		{"gfx950", "v_mfma_f32_32x32x4_2b_f16 v[0:31], v[40:41], v[42:43], 0; s_nop 15; s_nop 2; v_mov_b32 v44, v0", 1, 1},
		{"gfx950", "v_mfma_f32_16x16x32_f16 v[0:3], v[4:7], v[8:11], v[0:3];" + mfma, 6, 6},
		{"gfx950", "buffer_store_dwordx4 v[0:3], v4, s[0:3], s4 offen; v_mov_b32 v1, 0", 1, 1},
		{"gfx942:xnack+", load + strings.Repeat("global_load_dword v1, v[4:5], off;", 40) + "global_load_dword v2, v[4:5], off", 1, 1},

		// Clauses.
		{"gfx942", load + "global_load_dword v2, v[4:5], off", 0, 0},
		{"gfx942:xnack+", load + "here:; global_load_dword v2, v[4:5], off", 1, 1},
		{"gfx942:xnack+", load + "s_waitcnt 0; global_load_dword v2, v[4:5], off", 0, 0},
		{"gfx942:xnack+", "s_load_dwordx2 s[0:1], s[2:3], 0; s_atc_probe 7, s[0:1], 0", 1, 1},
		{"gfx1030:xnack+", load + "global_load_dword v2, v[4:5], off", 0, 0},

		// WMMA.
		{"gfx1200", wmma + ";" + wmma, 0, 0},
		{"gfx1200", "v_wmma_f32_16x16x16_fp8_fp8 v[0:7], v[8:9], v[12:13], v[0:7]; v_mov_b32 v20, v7", 4, 0},
		{"gfx1200", wmma + "; v_dual_mov_b32 v20, 0 :: v_dual_mov_b32 v21, v1", 8, 0},
		{"gfx1250", "v_wmma_f32_16x16x4_f32 v[0:7], v[8:9], v[10:11], v[0:7]; v_mov_b32 v20, v0", 0, 0},
		{"gfx1250", "v_wmma_f32_32x16x128_f4 v[0:15], v[16:31], v[32:39], v[0:15]; v_mov_b32 v32, 0", 8, 4},
	} {
		gpu, err := target.Parse(c.arch)
		if err != nil {
			t.Fatal(err)
		}
		code := program(t, gpu, c.code)
		for model, want := range map[target.Model]int{target.RocRoller: c.rocRoller, target.Hardware: c.hardware} {
			rules := For(gpu, model)
			if got, byWindow := pad(t, rules, code), padByWindow(rules, code, printedWaits(code)); got[len(code)-1] != want || !slices.Equal(got, byWindow) {
				t.Errorf("%s, %s: %v, and by window %v; want %d last, for %.200s", c.arch, model, got, byWindow, want, c.code)
			}
		}
	}
}

func TestAuditFollowsBranches(t *testing.T) {
	const produce, consume = "v_readlane_b32 s0, v0, 0", "buffer_load_dword v1, off, s[0:3], 0"
	gpu := target.Of(target.GFX942)
	for code, want := range map[string][]Finding{
		produce + "; s_branch on; s_nop 9; on:;" + consume:       {{Consumer: 4, Producer: 0, Name: SGPRThenVMEM, Fix: Fix{Nops: 4}}},
		produce + "; s_cbranch_scc0 on; s_nop 9; on:;" + consume: {{Consumer: 4, Producer: 0, Name: SGPRThenVMEM, Fix: Fix{Nops: 4}}},
		"top:;" + consume + ";" + produce + "; s_branch top":     {{Consumer: 1, Producer: 2, Name: SGPRThenVMEM, Fix: Fix{Nops: 4}}},
		produce + "; s_endpgm;" + consume:                        nil,
		produce + ";" + consume + ";" + consume:                  {{Consumer: 1, Producer: 0, Name: SGPRThenVMEM, Fix: Fix{Nops: 5}}},
		// llc counts the branch that is skipped, and clang's loops often end like this.
		"top:;" + consume + ";" + produce + "; s_cbranch_scc0 top; s_branch on; on:": {{Consumer: 1, Producer: 2, Name: SGPRThenVMEM, Fix: Fix{Nops: 3}}},
		// llc goes the long way round first, and does not come back to the producer by the short one.
		produce + "; s_cbranch_scc0 short; s_nop 1; s_branch on; short:; s_barrier; on:;" + consume: {{Consumer: 7, Producer: 0, Name: SGPRThenVMEM, Fix: Fix{Nops: 3}}},
	} {
		if got := audit(t, For(gpu, target.Hardware), program(t, gpu, code)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", code, got, want)
		}
	}
}

func TestBranchSkipsTheWaitBeforeItsLabel(t *testing.T) {
	gpu := target.Of(target.GFX942)
	code := program(t, gpu, "v_readlane_b32 s0, v0, 0; s_cbranch_scc0 on; on:; buffer_load_dword v1, off, s[0:3], 0")
	rules := For(gpu, target.Hardware)
	wait := WaitOf(asm.WaitFields{}, 1)
	nops := waitStatesOf(padding(t, rules, code, []Wait{{}, {}, wait, wait}).Fixes)
	if want := []int{0, 0, 0, 3}; !slices.Equal(nops, want) {
		t.Errorf("got %v, want %v", nops, want)
	}
}

func TestSweepEnds(t *testing.T) {
	gpu := target.Of(target.GFX942)
	rules := For(gpu, target.Hardware)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := rules.Audit(ctx, prepared(t, rules, program(t, gpu, "v_nop")), AuditOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after the caller left", err)
	}

	// Thousands of branches meet, and then fan out as a tree: every leaf is near every one of them.
	lines := slices.Repeat([]string{"s_cbranch_scc0 n1"}, 8000)
	for node := 1; node < 512; node++ {
		lines = append(lines, fmt.Sprintf("n%d:", node))
		if node >= 256 {
			lines = append(lines, slices.Repeat([]string{"v_mov_b32 v0, v1"}, 8)...)
		}
		lines = append(lines, fmt.Sprint("s_cbranch_scc0 n", 2*node), fmt.Sprint("s_branch n", 2*node+1))
	}
	if _, err := rules.Pad(t.Context(), prepared(t, rules, decode(t, gpu, lines...)), make([]Wait, len(lines))); err == nil || !strings.Contains(err.Error(), "too many branches") {
		t.Errorf("got %v for a tangle", err)
	}
}

func TestCopiesOfWindowsAreIndependent(t *testing.T) {
	gpu := target.Target{ID: target.GFX942, WaveSize: 64, XNACK: true}
	rules := For(gpu, target.Hardware)
	after := func(before *Window, text string) *Window {
		w := &Window{}
		w.CopyFrom(before)
		for _, in := range program(t, gpu, text) {
			w.Issue(new(rules.Prepare(in)), Wait{}, Fix{})
		}
		return w
	}
	const mfma = "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], 0"
	w := after(&Window{}, mfma+"; global_load_dword v8, v[10:11], off")
	before := *w
	after(w, "global_load_dword v9, v[12:13], off; s_nop 9")
	for text, want := range map[string]int{"v_mov_b32 v9, v0": 6, "global_load_dword v10, v[14:15], off": 1, "global_load_dword v12, v[14:15], off": 0} {
		op, got := rules.Prepare(program(t, gpu, text)[0]), 0
		if allocations := testing.AllocsPerRun(5, func() { got = w.Need(&op, Wait{}).WaitStates() }); got != want || allocations > 0 || !reflect.DeepEqual(*w, before) {
			t.Errorf("%s needs %d nops with %v allocations; want %d, and no change to the window", text, got, allocations, want)
		}
	}
}

func TestCopiesOfWindowsShareNoThreats(t *testing.T) {
	gpu := target.Of(target.GFX1100)
	ops := For(gpu, target.Hardware).PrepareAll(program(t, gpu, "v_exp_f32 v0, v0; ds_nop; v_exp_f32 v1, v1; v_mov_b32 v2, v0"))
	var first, second Window
	first.Issue(ops[0], Wait{}, Fix{})
	second.CopyFrom(&first)
	second.Issue(ops[1], Wait{}, Fix{})
	second.Issue(ops[2], Wait{}, Fix{})
	if open, closed := first.Need(ops[3], Wait{}), second.Need(ops[3], Wait{}); open.Drain != asm.VaVdst || !closed.Empty() {
		t.Errorf("the original needs %v, and the copy %v", open, closed)
	}
}

func TestSpell(t *testing.T) {
	for nops, want := range map[int]string{0: "", 1: "s_nop 0", 16: "s_nop 15", 17: "s_nop 0xf;s_nop 0", 33: "s_nop 0xf;s_nop 0xf;s_nop 0"} {
		if got := strings.Join(ScalarNops(nops), ";"); got != want {
			t.Errorf("%d nops: got %q, want %q", nops, got, want)
		}
	}
	if got := (Fix{VectorNops: 2}).Before(target.GFX1250, asm.NewBlank()); !slices.Equal(got, []string{"v_nop", "v_nop"}) {
		t.Errorf("got %q on gfx1250", got)
	}
}

// An audit gets lines that nothing has checked.
func TestMalformedOperandsDoNoHarm(t *testing.T) {
	for _, gpu := range oneOfEachFamily() {
		gpu.XNACK = true
		decoder := asm.NewDecoder(gpu, nil)
		var code []*asm.Instruction
		for _, name := range strings.Fields("v_mfma_f32_4x4x1f32 v_wmma_f32_16x16x16_f16 s_setreg_b32 s_getreg_b32 buffer_store_dwordx4 v_readlane_b32 no_such " +
			"v_cmpx_eq_u32 v_permlane16_b32 v_exp_f32 v_cndmask_b32 s_waitcnt_depctr v_wmma_f32_16x16x32_f16 v_swmmac_f32_16x16x64_f16 image_sample v_lshlrev_b64") {
			for _, operands := range []string{"", "v0", "hwreg(), hwreg(99999, -1, 1e9)", "-1, -1", strings.Repeat("v[0:31], ", 31) + "scc"} {
				if in, err := decoder.Decode(name + " " + operands); err == nil {
					code = append(code, in, in)
				}
			}
		}
		for _, model := range models {
			rules := For(gpu, model)
			if got, want := padByWindow(rules, code, printedWaits(code)), pad(t, rules, code); !slices.Equal(got, want) {
				t.Errorf("%s: a window gives %v, and Pad %v", gpu, got, want)
			}
		}
	}
}

// llc prints one spelling of each MFMA. The others must get the same rules.
func TestMFMAAliasesAgree(t *testing.T) {
	for _, gpu := range []target.Target{target.Of(target.GFX942), target.Of(target.GFX950)} {
		rules, decoder, seen := For(gpu, target.Hardware), asm.NewDecoder(gpu, nil), map[opcode]Op{}
		for _, name := range isa.For(gpu).Mnemonics("v_") {
			if in, err := decoder.Decode(name + " a[0:3], v0, v1, a[0:3]"); err == nil && in.Has(isa.MFMA) && in.Passes(target.Hardware) > 0 {
				op := rules.Prepare(in)
				if other, known := seen[op.opcode]; known && (other.produces != op.produces || other.mostAfter != op.mostAfter) {
					t.Errorf("%s: %s differs from its alias", gpu, name)
				}
				seen[op.opcode] = op
			}
		}
		opcodes := map[string]bool{}
		for _, f := range forms(t, gpu, "matrix.txt") {
			opcodes[regexp.MustCompile(`_SCALE|_f\d_f\d`).ReplaceAllString(strings.Fields(f.text)[2], "")] = true
		}
		if len(seen) != len(opcodes) {
			t.Errorf("%s: the spellings make %d opcodes, and matrix.txt has %d", gpu, len(seen), len(opcodes))
		}
	}
}
