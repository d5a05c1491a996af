package hazard

import (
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
)

// These load into LDS straight after they set m0, in code that LLVM did not pad: inline assembly, and another
// back end's. The ISA guides ask for a wait state there, and llc adds one to the same pair.
var unpaddedM0 = map[string]int{"flydsl_hgemm.gfx950.s": 56, "waveasm_gemm.gfx950.s": 2}

// ownNops are the kernels with nops that LLVM did not put there.
var ownNops = []string{"hipcc_cktile_a8w8.gfx950.s", "tensile_hgemm_macros.gfx90a.s"}

func TestRealKernels(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "cases"), "*", "*.gfx9*"))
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
				if !slices.Contains(ownNops, name) {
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
