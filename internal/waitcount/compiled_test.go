package waitcount

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/asmfile"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	clang "ldsperf/internal/testenv/compiled"
	"ldsperf/internal/testenv/triton"
)

func kernelsOf(t *testing.T, assembly string) []*ir.Kernel {
	t.Helper()
	file, err := asmfile.Read(t.Context(), assembly, asmfile.Options{})
	if err != nil || len(file.Kernels) == 0 {
		t.Fatal("no kernels: ", err)
	}
	return file.Kernels
}

// alarms returns the findings that ask for a wait in some version of a kernel's code.
func alarms(t *testing.T, k *ir.Kernel, code []*asm.Instruction) []Finding {
	t.Helper()
	flow, err := ir.NewFlow(code)
	if err != nil {
		t.Fatal(err)
	}
	findings, err := Audit(t.Context(), k.GPU.ID, flow, AuditOptions{Function: k.Function})
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return f.Kind != Missing && f.Kind != Suspect })
}

func requireNoError(t *testing.T, name, assembly string) {
	t.Helper()
	for _, k := range kernelsOf(t, assembly) {
		for _, f := range alarms(t, k, k.Code) {
			// In expert mode LLVM 22 really does let a load overwrite what a WMMA has yet to read.
			isLLVMsFault := f.OverwritesOperand && k.Code[f.Producer].Has(isa.WMMA) && strings.Contains(name, "expert")
			if f.Kind == Missing && !isLLVMsFault {
				t.Errorf("%s, %s, line %d, %s: %s", name, k.Name, k.Code[f.Index].Line, k.Code[f.Index].Text, f.Message)
			}
		}
	}
}

// tally sorts a compiler's waits by what the audit says once each is removed.
type tally struct{ found, fences, others int }

func (c *tally) add(t *testing.T, assembly string) {
	t.Helper()
	for _, k := range kernelsOf(t, assembly) {
		flow, _ := ir.NewFlow(k.Code)
		before, fences := len(alarms(t, k, k.Code)), newAuditor(k.GPU.ID, flow, AuditOptions{Function: k.Function}).fences
		for i, in := range k.Code {
			switch {
			case !in.Has(isa.Wait):
			case len(alarms(t, k, slices.Delete(slices.Clone(k.Code), i, i+1))) > before:
				c.found++
			case fences[i] && in.Wait[asm.XCounter] == 0:
				c.fences++
			default:
				c.others++
			}
		}
	}
}

func (s setting) clangFlags(more ...string) []string {
	return append(more, "-mllvm", fmt.Sprint("-amdgpu-expert-scheduling-mode=", s.expert))
}

func TestClangsWaitsPassAndAreMissedWhenRemoved(t *testing.T) {
	var table strings.Builder
	for _, s := range settings() {
		assembly := clang.Assembly(t, s.Target, s.clangFlags()...)
		requireNoError(t, s.String(), assembly)
		if s.WaveSize != s.WaveSizes()[0] {
			continue
		}
		requireNoError(t, s.String()+", -O0", clang.Assembly(t, s.Target, s.clangFlags("-O0")...))
		if !s.expert {
			var c tally
			c.add(t, assembly)
			fmt.Fprintf(&table, "| %s | %d | %d | %d | %d |\n", s.ID, c.found+c.fences+c.others, c.found, c.fences, c.others)
		}
	}
	testenv.InManual(t, "waits.md", table.String())
}

func TestTritonsWaitsPass(t *testing.T) {
	for _, id := range []target.ID{target.GFX942, target.GFX950, target.GFX1100, target.GFX1201, target.GFX1250} {
		for _, kernel := range []triton.Kernel{triton.Matmul, triton.Attention} {
			requireNoError(t, fmt.Sprint(id, " ", kernel), triton.Compile(t, kernel, target.Of(id), triton.Config{}).Assembly)
		}
	}
}
