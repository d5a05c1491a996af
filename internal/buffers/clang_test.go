package buffers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ldsperf"
	"ldsperf/internal/testenv"
)

// Each kernel is compiled, given the first layout of each buffer, compiled again and audited again.
func TestProposalsSurviveClang(t *testing.T) {
	const square = "GEMM M=128 N=128 K=64 DOWN=2 ACROSS=2"
	for _, test := range []struct {
		arch, macros string
		shapes       string // start:stages x rows x pitch
		left         int    // conflict cycles that no layout clears
	}{
		{"gfx90a", "GEMM M=64 N=64 K=32 DOWN=2 ACROSS=2 STORE=half4", "0:1x64x64 4096:1x64x64", 0},
		{"gfx942", square + " WIDE", "0:1x128x128 16384:1x128x128", 0},
		{"gfx942", square + " WIDE PITCH=144", "0:1x128x144 18432:1x128x144", 0},
		{"gfx942", "GEMM M=64 N=128 K=96 DOWN=1 ACROSS=4 WIDE", "0:1x64x192 12288:1x128x192", 0},
		{"gfx942", "GEMM M=128 N=64 K=32 DOWN=4 ACROSS=1 WIDE STAGES=2", "0:2x128x64 16384:2x64x64", 0},
		{"gfx950", square, "0:1x128x128 16384:1x128x128", 0},
		{"gfx950", "GEMM M=64 N=64 K=128 DOWN=2 ACROSS=2 STAGES=2", "0:2x64x256 32768:2x64x256", 0},
		{"gfx950", "GEMM M=256 N=128 K=64 DOWN=4 ACROSS=2 WIDE STAGES=3", "0:3x256x128 98304:3x128x128", 0},
		{"gfx1100", "GEMM M=64 N=64 K=64 DOWN=2 ACROSS=2", "0:1x64x128 8192:1x64x128", 0},
		{"gfx1201", "GEMM M=128 N=64 K=32 DOWN=2 ACROSS=2", "0:1x128x64 8192:1x64x64", 0},
		{"gfx1201", "GEMM M=64 N=64 K=48 DOWN=2 ACROSS=2 STAGES=2", "0:2x64x96 12288:2x64x96", 0},
		{"gfx942", "SCALAR_GEMM K=32", "0:1x64x128 8192:1x64x128", 0},
		{"gfx1030", "SCALAR_GEMM K=48", "0:1x64x192 12288:1x64x192", 0},
		{"gfx90a", "TRANSPOSE TYPE=float SIDE=32 WIDTH=1", "0:1x32x128", 0},
		{"gfx942", "TRANSPOSE TYPE=half SIDE=64 WIDTH=2", "0:1x64x128", 0},
		{"gfx950", "TRANSPOSE TYPE=double SIDE=32 WIDTH=1", "0:1x32x256", 0},
		{"gfx1030", "TRANSPOSE TYPE=float SIDE=48 WIDTH=1", "0:1x48x192", 0},
		{"gfx1201", "TRANSPOSE TYPE=float SIDE=64 WIDTH=4", "0:1x64x256", 384},
		{"gfx942", "TREE_SUM TYPE=float", "", 29},
		{"gfx1100", "TREE_SUM TYPE=double", "", 61},
		{"gfx950", "ROW_SUMS LENGTH=32", "0:1x64x128", 0},
		{"gfx1201", "ROW_SUMS LENGTH=24", "0:1x64x96", 0},
	} {
		t.Run(test.arch+" "+test.macros, func(t *testing.T) {
			before := build(t, test.arch, test.macros)
			if got := shapes(before); test.shapes != "" && got != test.shapes {
				t.Errorf("the buffers are %s, want %s", got, test.shapes)
			}
			var layouts []ldsperf.BufferLayout
			promised := 0
			for _, b := range before.Buffers {
				if b.ConflictCycles == 0 {
					layouts = append(layouts, unchanged)
					continue
				}
				if len(b.Layouts) == 0 {
					t.Fatalf("the buffer at %d has no layout: %s", b.Start, b.Reason)
				}
				layouts, promised = append(layouts, b.Layouts[0]), promised+b.Layouts[0].ConflictCycles
			}
			after := build(t, test.arch, test.macros, layouts...)
			if promised >= before.Summary.TotalConflictCycles {
				t.Errorf("it had only %d conflict cycles", before.Summary.TotalConflictCycles)
			}
			if s := after.Summary; s.TotalConflictCycles != promised || promised != test.left || s.Errors > 0 || !s.Complete {
				t.Errorf("%s promises %d conflict cycles, want %d; compiled in, it gives %+v", layouts[0].Remap, promised, test.left, s)
			}
		})
	}
}

// On gfx950 two 8-byte reads have other phases once clang merges them, and no layout of 16-byte pieces suits those.
func TestLayoutsOfATileHoldOrSayThatTheyMayNot(t *testing.T) {
	source := testenv.Shared(t, "cases/sources/gemm_b64.hip")
	var request ldsperf.OptimizeRequest
	if err := request.UnmarshalJSON(must(os.ReadFile(testenv.Shared(t, "cases/sources/read2_merge.json")))); err != nil {
		t.Fatal(err)
	}
	const tiles = 2
	failed := 0
	for i, l := range must(ldsperf.Optimize(t.Context(), request)).Layouts {
		assembly := compile(t, "gfx950", source, "OFF(row,col)=("+l.Address+")", fmt.Sprint("PITCH=", 128+l.ExtraBytes/128))
		got := must(ldsperf.Audit(t.Context(), ldsperf.AuditRequest{Assembly: assembly})).Kernels[0].Summary.ConflictCycles
		isFlagged := warns(l.Warnings, "may_merge")
		if l.ConflictCycles != 0 || got > tiles*l.MergedConflictCycles || isFlagged != (l.MergedConflictCycles > 0) || i == 0 && isFlagged {
			t.Errorf("%s promises %d, or %d if merged, and has %d in two tiles; it warns %v", l.Address, l.ConflictCycles, l.MergedConflictCycles, got, l.Warnings)
		}
		if got > 0 {
			failed++
		}
	}
	if failed == 0 {
		t.Error("clang merges under none of the layouts, so the flag was not put to the test")
	}
}

func TestNarrowerWritesClearWhatNoLayoutCan(t *testing.T) {
	const kernel = "GEMM M=64 N=64 K=64 DOWN=2 ACROSS=2"
	before := build(t, "gfx942", kernel)
	var layouts []ldsperf.BufferLayout
	for _, b := range before.Buffers {
		n := b.Narrower
		if n == nil || b.Layouts[0].ConflictCycles == 0 || n.Layout.ConflictCycles != 0 || n.Bytes != 8 || len(n.Lines) != 2 || !strings.Contains(n.Message, "ds_write_b64") {
			t.Fatalf("got %+v", n)
		}
		layouts = append(layouts, n.Layout)
	}
	if s := build(t, "gfx942", kernel+" HALVED", layouts...).Summary; s.TotalConflictCycles != 0 || s.Errors > 0 {
		t.Errorf("%s gives %+v", layouts[0].Remap, s)
	}
}

func TestAPadSaysWhatItDoesToOccupancy(t *testing.T) {
	const kernel = "GEMM M=128 N=128 K=64 DOWN=2 ACROSS=2 WIDE"
	before := build(t, "gfx942", kernel)
	for _, l := range before.Buffers[0].Layouts {
		want := *build(t, "gfx942", kernel, l).Resources.WorkgroupsPerCU
		if l.WorkgroupsPerCU != want || warns(l.Warnings, "lowers_occupancy") != (want < *before.Resources.WorkgroupsPerCU) {
			t.Errorf("%s says %d workgroups and warns %v, and has %d", l.Remap, l.WorkgroupsPerCU, l.Warnings, want)
		}
		if want == 1 && l.ExtraBytes > 0 {
			return
		}
	}
	t.Error("no pad halves the occupancy")
}

func TestTheSavingIsWhatTheAuditThenPredicts(t *testing.T) {
	const kernel = "ROW_SUMS LENGTH=32"
	before := build(t, "gfx950", kernel)
	l := before.Buffers[0].Layouts[0]
	after := build(t, "gfx950", kernel, l)
	if len(l.Loops) != 1 || l.Loops[0].Label != before.Loops[1].Label || l.Loops[0].SavedConflictCycles != 62 {
		t.Fatalf("got %+v", l.Loops)
	}
	isClose := func(got, want int) bool { return 10*max(got-want, want-got) <= want }
	if want := before.Loops[1].CyclesPerIteration - after.Loops[1].CyclesPerIteration; !isClose(l.Loops[0].SavingCycles, want) {
		t.Errorf("an iteration is to save %d cycles, and saves %d", l.Loops[0].SavingCycles, want)
	}
	if want := before.Prediction.Cycles - after.Prediction.Cycles; !isClose(*l.SavingCycles, want) {
		t.Errorf("the kernel is to save %d cycles, and saves %d", *l.SavingCycles, want)
	}
}

func TestRemapsMeanTheSameInCAndPython(t *testing.T) {
	var c, python, want strings.Builder
	for _, k := range []*ldsperf.Kernel{
		build(t, "gfx942", "GEMM M=64 N=64 K=64 DOWN=2 ACROSS=2 WIDE PITCH=144 STAGES=2"),
		build(t, "gfx1201", "GEMM M=64 N=64 K=48 DOWN=2 ACROSS=2 STAGES=2"),
		build(t, "gfx942", "TREE_SUM TYPE=float"),
	} {
		b := k.Buffers[0]
		for _, l := range b.Layouts {
			fmt.Fprintf(&c, "for (int offset = 0; offset < %d; offset++) printf(\"%%d\\n\", %s);\n", b.Bytes, l.Remap)
			fmt.Fprintf(&python, "for offset in range(%d): print(%s)\n", b.Bytes, l.RemapPython)
			for _, offset := range evaluate(l.Remap, b.Bytes) {
				fmt.Fprintln(&want, offset)
			}
		}
	}
	binary := filepath.Join(t.TempDir(), "remaps")
	testenv.Run(t, "#include <stdio.h>\nint main(void) {\n"+c.String()+"}\n", "gcc", "-Wall", "-Wextra", "-Werror", "-xc", "-", "-o", binary)
	if want.Len() == 0 || testenv.Run(t, "", binary) != want.String() || testenv.Run(t, python.String(), "python3") != want.String() {
		t.Errorf("these differ:\n%s%s", &c, &python)
	}
}
