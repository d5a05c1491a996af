package hazard

import (
	"fmt"
	"math/rand/v2"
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
		hasIt := targets == "*" || strings.Contains(targets, strings.TrimPrefix(gpu.ID.String(), "gfx"))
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
	output := testenv.Run(tb, input.String(), "llc-22", "-x=mir", "-mtriple=amdgcn", "-mcpu="+gpu.ID.String(), features,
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

func TestWorkaroundPairsAgainstLLC(t *testing.T) {
	forEachLaterFamily(t, func(t *testing.T, gpu target.Target) {
		all := workaroundForms(t, gpu)
		var prelude []string
		if gfx120x.Has(gpu.ID) || gfx11.Has(gpu.ID) && gpu.WaveSize == 64 {
			for _, mask := range []string{"%m", map[int]string{32: "$vcc_lo", 64: "$vcc"}[gpu.WaveSize]} {
				read := parseForm(forWaveSize(gpu, "$vgpr255 = V_CNDMASK_B32_e64 0, 0, 0, 0, "+mask+", implicit $exec"))
				prelude = append(prelude, placed(read, 0, 0, 0))
			}
		}
		pairs := slices.DeleteFunc(pairsOf(all, all), func(pair []string) bool {
			return strings.HasPrefix(pair[0], "V_NOP") && strings.HasPrefix(pair[1], modeWrite)
		})
		var kernels [][]string
		for chunk := range slices.Chunk(pairs, 100) {
			var lines []string
			for i, pair := range chunk {
				lines = append(slices.Concat(lines, prelude, pair), "S_ENDPGM 0", fmt.Sprintf("bb.%d:", i+1))
			}
			kernels = append(kernels, lines)
		}
		before, after := beforeAndAfter(t, gpu, kernels)
		rules, wrong, padded := For(gpu, target.Hardware), 0, 0
		for i := range kernels {
			mended := splitAtEnds(after[i])
			for j, pair := range splitAtEnds(before[i]) {
				padded += oneIf(len(mended[j]) > len(pair))
				if fixes := fixesOf(t, rules, pair); !padsAlike(pair, fixes, mended[j]) || audit(t, rules, mended[j]) != nil {
					if wrong++; wrong <= 12 {
						t.Errorf("\n got %s\nwant %s", joined(gpu, pair, fixes), listing(mended[j]))
					}
				}
			}
		}
		t.Logf("%d forms, %d pairs, %d padded, %d wrong", len(all), len(pairs), padded, wrong)
	})
}

// splitAtEnds divides code after each s_endpgm.
func splitAtEnds(code []*asm.Instruction) (parts [][]*asm.Instruction) {
	start := 0
	for i, in := range code {
		if in.Has(isa.EndProgram) {
			parts, start = append(parts, code[start:i+1]), i+1
		}
	}
	return parts
}

// randomKernel draws lines of machine IR over few registers, in so many blocks.
func randomKernel(random *rand.Rand, all []form, blocks int) (lines []string) {
	// A few forms at a time meet each other more often than all of them would.
	var chosen []form
	for range 3 + random.IntN(8) {
		chosen = append(chosen, all[random.IntN(len(all))])
	}
	registers := 3 << random.IntN(3)
	for block := range blocks {
		if block > 0 {
			lines = append(lines, fmt.Sprintf("bb.%d:", block))
		}
		for range random.IntN(40/blocks) + 1 {
			lines = append(lines, chosen[random.IntN(len(chosen))].fill(func(int, slot) int { return random.IntN(registers) }))
		}
		if block < blocks-1 && random.IntN(4) > 0 {
			branch := [...]string{"S_CBRANCH_SCC1 %%bb.%d, implicit $scc", "S_CBRANCH_VCCZ %%bb.%d, implicit $vcc", "S_CBRANCH_EXECZ %%bb.%d, implicit $exec"}
			lines = append(lines, fmt.Sprintf(branch[random.IntN(len(branch))], 1+random.IntN(blocks-1)))
		}
	}
	return lines
}

// withFixes adds fixes to a kernel's machine IR.
func withFixes(lines []string, code []*asm.Instruction, fixes []Fix) (mended []string) {
	for i, line := range lines {
		fix := fixes[i]
		add := func(times int, format string, arguments ...any) {
			mended = append(mended, slices.Repeat([]string{fmt.Sprintf(format, arguments...)}, times)...)
		}
		add(int(fix.Nops), "S_NOP 0")
		add(int(fix.VectorNops), "V_NOP_e32 implicit $exec")
		add(oneIf(fix.DrainStores), "S_WAITCNT_VSCNT undef $sgpr_null, 0")
		add(oneIf(fix.ScalarMove), "$sgpr_null = S_MOV_B32 0")
		add(oneIf(fix.Drain != 0), "S_WAITCNT_DEPCTR %d", ^fix.Drain)
		add(oneIf(fix.VectorMove), "$vgpr%d = V_MOV_B32_e32 $vgpr%[1]d, implicit $exec", code[i].Register(1).First)
		add(1, "%s", line)
		add(oneIf(fix.DrainAfter != 0), "S_WAITCNT_DEPCTR %d", ^fix.DrainAfter)
	}
	return mended
}

// modeWrite starts the instruction before which llc adds two v_nops, whatever is there already.
const modeWrite = "S_SETREG_B32"

// Where a program's fixes differ from llc's, llc must find nothing to add to them.
func TestWorkaroundProgramsAgainstLLC(t *testing.T) {
	forEachLaterFamily(t, func(t *testing.T, gpu target.Target) {
		random, all := rand.New(rand.NewPCG(uint64(gpu.ID), uint64(gpu.WaveSize))), workaroundForms(t, gpu)
		all = slices.DeleteFunc(all, func(f form) bool { return strings.HasPrefix(f.text, modeWrite) })
		kernels := make([][]string, 1500)
		for i := range kernels {
			kernels[i] = randomKernel(random, all, 1+i%2*(1+i%5))
		}
		before, after := beforeAndAfter(t, gpu, kernels)
		rules := For(gpu, target.Hardware)
		var wrong [2]int
		var again [][]string
		var which []int
		for i := range kernels {
			fixes := fixesOf(t, rules, before[i])
			if padsAlike(before[i], fixes, after[i]) {
				continue
			}
			again, which = append(again, withFixes(kernels[i], before[i], fixes)), append(which, i)
			found := audit(t, rules, after[i])
			if wrong[i%2]++; (i%2 == 0 || found != nil) && wrong[i%2] <= 6 {
				got, want := joined(gpu, before[i], fixes), listing(after[i])
				n := 0
				for n < min(len(got), len(want)) && got[n] == want[n] {
					n++
				}
				t.Errorf("%d %v\n%s\n   got %.200s\n  want %.200s", i%2, found, got[max(0, n-350):n], got[n:], want[n:])
			}
		}
		t.Log(gpu, wrong)
		b, a := beforeAndAfter(t, gpu, again)
		for i := range b {
			if !padsAlike(b[i], nil, a[i]) {
				got, want := listing(b[i]), listing(a[i])
				n := 0
				for n < min(len(got), len(want)) && got[n] == want[n] {
					n++
				}
				t.Errorf("AGAIN %d\n%s\n   got %.200s\n  want %.200s", which[i], got[max(0, n-350):n], got[n:], want[n:])
			}
		}
	})
}
