package asmfile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/ir"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

// shape is a kernel's blocks and source lines, which printing must keep though it renumbers the lines.
func shape(t *testing.T, k *ir.Kernel) (sources []ir.Caller, blocks []ir.Block) {
	t.Helper()
	flow, err := ir.NewFlow(k.Code)
	if err != nil {
		t.Fatal(err)
	}
	sources = make([]ir.Caller, len(k.Code))
	for i, position := range k.Positions {
		if position.Source != nil {
			sources[i] = ir.Caller{File: position.Source.File, Line: position.Source.Line}
		}
	}
	return sources, flow.Blocks
}

func checkPrinting(t *testing.T, text string, options Options) {
	t.Helper()
	file := mustRead(t, text, options)
	printed := ir.Print(file.Kernels...)
	again := mustRead(t, printed, Options{})
	if len(again.Kernels) != len(file.Kernels) || !slices.Equal(meaning(again), meaning(file)) {
		t.Fatal("the printed file has other instructions")
	}
	for i, k := range file.Kernels {
		other := again.Kernels[i]
		declarations := func(k *ir.Kernel) []any {
			sources, blocks := shape(t, k)
			return []any{k.Name, k.Function, k.GPU, k.Descriptor, k.DescriptorExpressions, k.Metadata, sources, blocks}
		}
		got := declarations(other)
		for j, want := range declarations(k) {
			if !reflect.DeepEqual(got[j], want) {
				t.Errorf("%s: got %.300s, want %.300s", k.Name, fmt.Sprint(got[j]), fmt.Sprint(want))
			}
		}
	}
	flags := []string{"-triple=amdgcn-amd-amdhsa", "-mcpu=" + file.GPU.String(), "-filetype=obj", "-o", os.DevNull}
	if file.Kernels[0].GPU.XNACK {
		flags = append(flags, "-mattr=+xnack")
	}
	testenv.Run(t, printed, "llvm-mc-22", flags...)
}

func TestPrintedKernelsReadBackAndAssemble(t *testing.T) {
	checkPrinting(t, handWritten, on942)
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "cases"), "[rc][eo]*", "*.gfx*"))
	if len(paths) == 0 {
		t.Fatal("there are no shared files")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			gpu, err := target.Parse(strings.Split(filepath.Base(path), ".")[1])
			if err != nil {
				t.Fatal(err)
			}
			checkPrinting(t, string(text), Options{GPU: &gpu})
		})
	}
}

func TestPositions(t *testing.T) {
	k := mustRead(t, ".macro m\n.rept 1\nv_nop\n.endr\n.endm\n  v_nop ; plain\nv_nop_: v_nop\nm\n.rept 1\nv_nop\n.endr\ns_nop /* inside */ 0\nv_nop /* open\n*/", on942).Kernels[0]
	want := []ir.Position{
		{LineText: "  v_nop ; plain", Start: 2, End: 7},
		{LineText: "v_nop_: v_nop", Start: 8, End: 13, AfterLabel: true},
		{Origin: ir.FromMacro},
		{Origin: ir.FromRepetition},
		{LineText: "s_nop /* inside */ 0"},
		{LineText: "v_nop /* open", End: 5, CrossedByComment: true},
	}
	if !slices.Equal(k.Positions, want) || !slices.Equal(k.Marks, []ir.Mark{{Before: 1, Label: "v_nop_"}}) {
		t.Errorf("got %+v and %+v", k.Positions, k.Marks)
	}
}

func TestResources(t *testing.T) {
	k := mustRead(t, `k: s_endpgm
.amdhsa_kernel k
  .amdhsa_group_segment_fixed_size 4 * 1024
  .amdhsa_next_free_vgpr k.num_vgpr
  .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
.end_amdhsa_kernel
.set k.num_vgpr, 26
.amdgpu_metadata
amdhsa.kernels:
- {.name: k, .sgpr_count: 18, .vgpr_count: 20, .vgpr_spill_count: 3}
.end_amdgpu_metadata`, on942).Kernels[0]
	for resource, want := range map[ir.Resource]string{ir.LDSBytes: "4096 true", ir.VGPRs: "26 true", ir.SGPRs: "18 true", ir.SpilledVGPRs: "3 true", ir.ScratchBytes: "0 false"} {
		if got := fmt.Sprint(k.Reserves(resource)); got != want {
			t.Errorf("resource %d: got %s, want %s", resource, got, want)
		}
	}
}
