package hazard

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

// forEachLaterFamily runs a test on one GPU of each family from gfx10 on, in each wave size.
func forEachLaterFamily(t *testing.T, test func(*testing.T, target.Target)) {
	t.Helper()
	for _, gpu := range oneOfEachFamily() {
		if gpu.Generation() >= target.GFX10 {
			t.Run(fmt.Sprintf("%s/wave%d", gpu.ID, gpu.WaveSize), func(t *testing.T) {
				t.Parallel()
				test(t, gpu)
			})
		}
	}
}

// forWaveSize fills in what depends on the width of a lane mask.
func forWaveSize(gpu target.Target, text string) string {
	if gpu.WaveSize == 32 {
		return strings.NewReplacer("%m", "%s1", "$NULL", "$sgpr_null").Replace(text)
	}
	return strings.NewReplacer("%m", "%s2", "$NULL", "$sgpr_null64").Replace(text)
}

func workaroundForms(tb testing.TB, gpu target.Target) (list []form) {
	tb.Helper()
	table, err := os.ReadFile("testdata/workarounds.txt")
	if err != nil {
		tb.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		scope, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		targets, lanes, _ := strings.Cut(scope, "/")
		hasIt := targets == "*" || strings.Contains(targets, strings.TrimPrefix(gpu.String(), "gfx"))
		if hasIt && (lanes == "" || lanes == fmt.Sprint(gpu.WaveSize)) {
			list = append(list, parseForm(forWaveSize(gpu, text)))
		}
	}
	return list
}

// compileKernels has llc print kernels, given as lines of machine IR, from one of its passes on.
func compileKernels(tb testing.TB, gpu target.Target, firstPass string, kernels [][]string) [][]*asm.Instruction {
	tb.Helper()
	var input strings.Builder
	input.WriteString("--- |\n")
	for i := range kernels {
		fmt.Fprintf(&input, "  define amdgpu_kernel void @f%d() { ret void }\n", i)
	}
	for i, lines := range kernels {
		fmt.Fprintf(&input, "...\n---\nname: f%d\nmachineFunctionInfo: {isEntryFunction: true}\nbody: |\n  bb.0:\n  %s\n  S_ENDPGM 0\n", i, strings.Join(lines, "\n  "))
	}
	features := fmt.Sprintf("-mattr=+wavefrontsize%d,%s", gpu.WaveSize, map[bool]string{false: "-xnack", true: "+xnack"}[gpu.XNACK])
	output := testenv.Run(tb, input.String(), "llc-22", "-x=mir", "-mtriple=amdgcn", "-mcpu="+gpu.String(), features,
		"-amdgpu-enable-delay-alu=0", "-start-before="+firstPass)
	listings := strings.Split(output, "; %bb.0:\n")[1:]
	if len(listings) != len(kernels) {
		tb.Fatalf("llc printed %d of %d kernels", len(listings), len(kernels))
	}
	decodeLine := remember(func(line string) *asm.Instruction {
		line, _, _ = strings.Cut(strings.Replace(line, "; %bb.", "fallthrough", 1), ";")
		return decode(tb, gpu, line)[0]
	})
	code := make([][]*asm.Instruction, len(kernels))
	for i, listing := range listings {
		listing, _, _ = strings.Cut(listing, ".Lfunc_end")
		for line := range strings.Lines(listing) {
			if in := decodeLine(line); in.Kind == asm.Operation || in.Kind == asm.Label {
				code[i] = append(code[i], in)
			}
		}
	}
	return code
}

// beforeAndAfter returns kernels as they are given, and as llc mends them.
func beforeAndAfter(tb testing.TB, gpu target.Target, kernels [][]string) (before, after [][]*asm.Instruction) {
	tb.Helper()
	return compileKernels(tb, gpu, "branch-relaxation", kernels), compileKernels(tb, gpu, "post-RA-hazard-rec", kernels)
}

var selfMove = regexp.MustCompile(`^v_mov_b32_e32 (v\d+), (v\d+)$`)

// asFix returns what an instruction does as a part of a fix. It is empty for one that does any work.
func asFix(in *asm.Instruction) Fix {
	switch {
	case in.Has(isa.Nop):
		return Fix{Nops: uint8(in.Nops)}
	case in.Op() == isa.VectorNop:
		return Fix{VectorNops: 1}
	case in.Op() == isa.VectorMove:
		registers := selfMove.FindStringSubmatch(in.Text)
		return Fix{VectorMove: registers != nil && registers[1] == registers[2]}
	}
	return Fix{Drain: in.Drained(), ScalarMove: in.Text == "s_mov_b32 null, 0", DrainStores: in.Text == "s_waitcnt_vscnt null, 0x0"}
}

// gapsOf sums up the fixes before each instruction that does work, and after the last, so
// that code can be compared whatever the order of a fix's parts and however its waits are merged.
func gapsOf(code []*asm.Instruction, added []Fix) []Fix {
	gaps := []Fix{{}}
	for i, in := range code {
		var fix Fix
		if added != nil {
			fix = added[i]
		}
		after := Fix{Drain: fix.DrainAfter}
		fix.DrainAfter = 0
		own := asFix(in)
		gaps[len(gaps)-1] = gaps[len(gaps)-1].plus(fix).plus(own)
		if own.Empty() {
			gaps = append(gaps, after)
		}
	}
	return gaps
}

// padsAlike reports whether code with some fixes is the same as what llc made of it.
func padsAlike(before []*asm.Instruction, fixes []Fix, after []*asm.Instruction) bool {
	return slices.Equal(gapsOf(before, fixes), gapsOf(after, nil))
}

func joined(gpu target.Target, code []*asm.Instruction, fixes []Fix) string {
	return strings.Join(spelled(gpu.ID, code, fixes), "; ")
}
