package hazard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/asmfile"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/compiled"
	"ldsperf/internal/testenv/triton"
)

// These load into LDS straight after they set m0, in code that LLVM did not pad: inline assembly, and another
// back end's. The ISA guides ask for a wait state there, and llc adds one to the same pair.
var unpaddedM0 = map[string]int{"flydsl_hgemm.gfx950.s": 56, "waveasm_gemm.gfx950.s": 2}

// ownNops are the kernels with nops that LLVM did not put there.
var ownNops = []string{"hipcc_cktile_a8w8.gfx950.s", "tensile_hgemm_macros.gfx90a.s"}

func TestRealKernels(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "cases"), "*", "*.gfx*"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no kernels: %v", err)
	}
	for _, path := range paths {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			gpu, err := target.Parse(strings.Split(name, ".")[1])
			if err != nil {
				t.Fatal(err)
			}
			file, err := asmfile.Read(t.Context(), string(text), asmfile.Options{GPU: &gpu})
			if err != nil {
				t.Fatal(err)
			}
			found := 0
			for _, kernel := range file.Kernels {
				for _, f := range audit(t, For(gpu, target.Hardware), kernel.Code) {
					producer, consumer := kernel.Code[f.Producer], kernel.Code[f.Consumer]
					if found++; !strings.HasPrefix(producer.Text, "s_mov_b32 m0") || !consumer.Has(isa.IntoLDS) || f.Consumer != f.Producer+1 {
						t.Errorf("line %d needs %d nops: %s, then %s", consumer.Line, f.Fix.Nops, producer.Text, consumer.Text)
					}
				}
				if gpu.Generation() == target.GFX9 && !slices.Contains(ownNops, name) {
					checkEveryNopIsNeeded(t, gpu, kernel.Code)
				}
			}
			if found != unpaddedM0[name] {
				t.Errorf("%d findings, want %d", found, unpaddedM0[name])
			}
		})
	}
}

func checkEveryNopIsNeeded(t *testing.T, gpu target.Target, code []*asm.Instruction) {
	t.Helper()
	gpu.XNACK = true // LLVM breaks clauses unless it is told xnack-
	rules := For(gpu, target.Hardware)
	before := len(audit(t, rules, code))
	flow := flowOf(t, code)
	for _, block := range flow.Order[:flow.Reachable] { // disassembly also shows padding that never runs
		for i := flow.Blocks[block].First; i < flow.Blocks[block].End; i++ {
			if in := code[i]; in.Has(isa.Nop) && len(audit(t, rules, slices.Delete(slices.Clone(code), i, i+1))) <= before {
				t.Errorf("nothing is found without the %s on line %d", in.Text, in.Line)
			}
		}
	}
}

// compilerOutputs lists what clang makes of the test kernels and of the shared sources that suit a target.
func compilerOutputs(t *testing.T, gpu target.Target) []string {
	t.Helper()
	flags := []string{"-target", "amdgcn-amd-amdhsa", "-mcpu=" + gpu.String(), "-nogpulib", "-O3", "-S", "-o", "-"}
	if gpu.WaveSize != gpu.WaveSizes()[0] {
		flags = append(flags, "-mwavefrontsize64")
	}
	sources := []string{"testdata/hazards.cl", testenv.Shared(t, "cases/sources/lds_branch_vmem.cl")}
	if gfx1250.Has(gpu.ID) {
		sources = append(sources, testenv.Shared(t, "cases/sources/wmma_gfx1250.ll"))
	}
	outputs := []string{compiled.Assembly(t, gpu)}
	for _, source := range sources {
		outputs = append(outputs, testenv.Run(t, "", "clang-22", append(slices.Clip(flags), source)...))
	}
	return outputs
}

// tally counts the fixes that a compiler inserted, and those of them that the audit misses when they are taken out.
type tally struct{ kernels, fixes, needless int }

// add audits a compiler's output, which must be clean, and then takes out each of its fixes in turn.
func (c *tally) add(t *testing.T, gpu target.Target, text string) {
	t.Helper()
	file, err := asmfile.Read(t.Context(), text, asmfile.Options{GPU: &gpu})
	if err != nil {
		t.Fatal(err)
	}
	gpu.XNACK = true // LLVM breaks clauses unless it is told xnack-
	rules := For(gpu, target.Hardware)
	for _, kernel := range file.Kernels {
		c.kernels++
		code := prepared(t, rules, kernel.Code)
		code.Function = kernel.Function
		findings := func() []Finding {
			found, err := rules.Audit(t.Context(), code, AuditOptions{})
			if err != nil {
				t.Fatal(err)
			}
			return found
		}
		for _, f := range findings() {
			t.Errorf("%s: %s between %s and %s, on line %d", kernel.Name, f.Name, kernel.Code[f.Producer].Text, kernel.Code[f.Consumer].Text, kernel.Code[f.Consumer].Line)
		}
		if risky := rules.RiskyShifts(kernel.Code); len(risky) > 0 {
			t.Errorf("%s: %s is risky", kernel.Name, kernel.Code[risky[0]].Text)
		}
		for i, in := range kernel.Code {
			if !isForHazard(gpu, kernel.Code, i) {
				continue
			}
			op, blank := code.Ops[i], asm.NewBlank()
			kernel.Code[i], code.Ops[i] = blank, new(rules.Prepare(blank))
			missed := findings() == nil
			kernel.Code[i], code.Ops[i] = in, op
			c.fixes, c.needless = c.fixes+1, c.needless+oneIf(missed)
		}
	}
}

// isForHazard tells a compiler's fixes from the instructions that look like them.
func isForHazard(gpu target.Target, code []*asm.Instruction, index int) bool {
	switch fix := asFix(code[index]); {
	case fix.DrainStores: // it is a fence too
		return false
	case fix.Nops > 0 && gpu.Generation() >= target.GFX11: // it also comes before the message that frees a wave's VGPRs
		return index+1 < len(code) && !code[index+1].Has(isa.Message)
	default:
		return !fix.Empty()
	}
}

// A few of llc's fixes are needless, such as one at the top of a loop that a later one makes up for.
func (c *tally) check(t *testing.T) {
	t.Helper()
	t.Logf("%s: %d kernels; %d of their %d fixes are found when taken out", t.Name(), c.kernels, c.fixes-c.needless, c.fixes)
	if c.kernels == 0 || c.needless > c.fixes/10 {
		t.Error("that is too few")
	}
}

func TestClangOutput(t *testing.T) {
	for _, gpu := range oneOfEachFamily() {
		t.Run(fmt.Sprintf("%s/wave%d", gpu.ID, gpu.WaveSize), func(t *testing.T) {
			t.Parallel()
			var counts tally
			for _, text := range compilerOutputs(t, gpu) {
				counts.add(t, gpu, text)
			}
			counts.check(t)
		})
	}
}

func TestTritonOutput(t *testing.T) {
	wave64 := func(id target.ID) target.Target { return target.Target{ID: id, WaveSize: 64} }
	for _, gpu := range []target.Target{
		wave64(target.GFX90A), wave64(target.GFX942), wave64(target.GFX950),
		target.Of(target.GFX1030), target.Of(target.GFX1100), target.Of(target.GFX1200), target.Of(target.GFX1250),
	} {
		t.Run(gpu.String(), func(t *testing.T) {
			t.Parallel()
			var counts tally
			counts.add(t, gpu, triton.Compile(t, triton.Attention, gpu, triton.Config{M: 32, N: 32}).Assembly)
			counts.check(t)
		})
	}
}
