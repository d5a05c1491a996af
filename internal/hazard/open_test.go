package hazard

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

func TestOpenHazards(t *testing.T) {
	for _, c := range []struct{ arch, code, want string }{
		{"gfx942", "top:; v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], 0; s_add_u32 s0, s0, 1; s_cmp_eq_u32 s0, 9; s_cbranch_scc0 top", "mfma_result@1 s_nop 3, mfma_result_as_addend@1 s_nop 1"},
		{"gfx942", "v_readlane_b32 s0, v0, 0; s_nop 4", ""},
		{"gfx942", "v_readlane_b32 s0, v0, 0; s_endpgm", ""},
		{"gfx1100", "v_exp_f32 v0, v0; s_mov_b32 s0, 0", "trans_use@0 s_waitcnt_depctr depctr_va_vdst(0)"},
		{"gfx1201", "v_mov_b32 v0, s0; s_mov_b32 s1, 0; s_mov_b32 s2, 0", "sgpr_written_by_salu@1 s_wait_alu depctr_sa_sdst(0)"},
		{"gfx1250", "v_swmmac_f32_16x16x64_f16 v[24:31], v[0:7], v[8:23], v32; v_nop; s_nop 9", "wmma_then_valu@0 v_nop, wmma_then_wmma@0 v_nop v_nop"},
	} {
		gpu, err := target.Parse(c.arch)
		if err != nil {
			t.Fatal(err)
		}
		code := program(t, gpu, c.code)
		var got []string
		for _, open := range padding(t, For(gpu, target.Hardware), code, printedWaits(code)).Open {
			got = append(got, fmt.Sprintf("%s@%d %s", open.Name, open.Producer, strings.Join(open.Lines(gpu.ID), " ")))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q, for %s", c.arch, got, c.want, c.code)
		}
	}
}

// Once the fixes of its open hazards follow some code, no more are open.
func TestClosingOpenHazards(t *testing.T) {
	forEachLaterFamily(t, func(t *testing.T, gpu target.Target) {
		random, all := rand.New(rand.NewPCG(uint64(gpu.ID), 5)), workaroundForms(t, gpu)
		kernels := make([][]string, 100)
		for i := range kernels {
			kernels[i] = randomKernel(random, all, 1)
		}
		rules := For(gpu, target.Hardware)
		for _, code := range compileKernels(t, gpu, "branch-relaxation", kernels) {
			code = code[:len(code)-1] // without s_endpgm
			for _, open := range padding(t, rules, code, printedWaits(code)).Open {
				code = slices.Concat(code, decode(t, gpu, open.Lines(gpu.ID)...))
			}
			// The fixes are instructions too, but none that may be a producer.
			if open := padding(t, rules, code, printedWaits(code)).Open; len(open) > 0 {
				t.Fatalf("%v are open after %s", open, listing(code))
			}
		}
	})
}

// Hazards with no bound on their distance must not take time that grows with it.
func TestWorkOnLongCodeIsLinear(t *testing.T) {
	for arch, lines := range map[string][]string{
		"gfx1012": {"s_load_dword s%d, s[%[1]d:%d], 0", "s_setprio 0", "ds_read_b32 v0, v1"},
		"gfx1201": {"v_fma_f64 v[0:1], s[%d:%d], 0, 0", "s_mov_b64 s[%d:%d], 0", "s_setprio 0"},
	} {
		gpu, err := target.Parse(arch)
		if err != nil {
			t.Fatal(err)
		}
		var block []*asm.Instruction
		for pair := 0; pair < 100; pair += 2 {
			for _, line := range lines {
				text, _, _ := strings.Cut(fmt.Sprintf(line, pair, pair+1), "%!")
				block = append(block, decode(t, gpu, text)...)
			}
		}
		steps := func(loops int) int {
			var code []*asm.Instruction
			for loop := range loops {
				label := fmt.Sprint("loop", loop)
				code = append(append(append(code, asm.NewLabel(label)), block...), decode(t, gpu, "s_cbranch_scc1 "+label)...)
			}
			rules := For(gpu, target.Hardware)
			p := &pass{Code: prepared(t, rules, code), rules: rules, waits: printedWaits(code), fixes: make([]Fix, len(code))}
			if err := p.run(t.Context()); err != nil {
				t.Fatal(err)
			}
			return p.steps
		}
		if short, long := steps(20), steps(200); long > 11*short {
			t.Errorf("%s: ten times the code takes %d steps, against %d", arch, long, short)
		}
	}
}

func TestEveryNameHasARowInTheManual(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	manual := read(filepath.Join(testenv.Root(t), "docs", "hazards.md"))
	names := regexp.MustCompile(`Name = "(\w+)"`).FindAllStringSubmatch(read("names.go"), -1)
	for _, match := range names {
		name := Name(match[1])
		if !strings.Contains(manual, "\n| `"+string(name)+"` |") {
			t.Errorf("%s has no row", name)
		}
		_, warnings, _ := strings.Cut(manual, "## Errors and warnings")
		warnings, _, _ = strings.Cut(warnings, "\n## ")
		if strings.Contains(warnings, "\n| `"+string(name)+"` |") != name.IsRoutinelyBroken() {
			t.Errorf("the manual grades %s wrongly", name)
		}
	}
	if len(names) == 0 {
		t.Error("names.go has no names")
	}
	for _, gpu := range target.All() {
		for _, r := range For(gpu, target.Hardware).list {
			if r.name == RocRollerPadding {
				t.Errorf("a rule of %s has no name", gpu)
			}
		}
	}
}
