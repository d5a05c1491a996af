package buffers_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ldsperf"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/triton"
)

func auditTriton(t *testing.T, c triton.Compiled) *ldsperf.Kernel {
	t.Helper()
	return audit(t, ldsperf.AuditRequest{Assembly: c.Assembly, DynamicLDSBytes: &c.SharedBytes})
}

// written lists where a kernel's first pass writes a buffer, from the buffer's start.
func written(k *ldsperf.Kernel, b *ldsperf.Buffer) (offsets [][]int64) {
	for _, access := range k.LDS {
		if strings.HasPrefix(access.Opcode, "ds_write") && slices.Contains(b.Lines, access.Line) {
			offsets = append(offsets, access.Addresses.Lists()[0])
			for item := range offsets[len(offsets)-1] {
				offsets[len(offsets)-1][item] -= int64(b.Start)
			}
		}
	}
	slices.SortFunc(offsets, slices.Compare)
	return offsets
}

func TestTritonsTilesAreRecognised(t *testing.T) {
	// With one stage, Q, K, P and V take turns in the same bytes, and so does a reduction's scratch.
	attention := auditTriton(t, triton.Compile(t, triton.Attention, target.Of(target.GFX950), triton.Config{K: 64, Stages: 1}))
	if got := shapes(attention); strings.Count(got, "0:1x64x128") != 4 || len(attention.Buffers) != 5 {
		t.Errorf("attention has the buffers %s", got)
	}
	for _, test := range []struct {
		gpu    target.ID
		config triton.Config
		want   string
	}{
		{target.GFX950, triton.Config{Stages: 3}, "0:2x64x64 8192:2x32x128"},
		{target.GFX90A, triton.Config{M: 32, N: 32}, "0:1x32x64 2048:1x32x64"},                  // each lane gathers a column
		{target.GFX1201, triton.Config{M: 32, N: 32, K: 64, Stages: 1}, "0:1x32x128 0:1x64x64"}, // the tiles take turns in the same bytes
	} {
		if got := shapes(auditTriton(t, triton.Compile(t, triton.Matmul, target.Of(test.gpu), test.config))); got != test.want {
			t.Errorf("%v, %+v: got %s, want %s", test.gpu, test.config, got, test.want)
		}
	}
}

func TestGluonConfirmsLayoutsThatBeatTritonsOwn(t *testing.T) {
	const plain = "SwizzledSharedLayout(vec=1, per_phase=1, max_phase=1, order=[1, 0])"
	for _, test := range []struct {
		gpu       target.ID
		conflicts int
		own       [2]string // as Triton's IR has them
		forms     []string  // that the proposals must have between them
	}{
		{target.GFX950, 768, [2]string{
			"SwizzledSharedLayout(vec=8, per_phase=2, max_phase=8, order=[1, 0])", "SwizzledSharedLayout(vec=8, per_phase=1, max_phase=16, order=[1, 0])",
		}, []string{"SharedLinearLayout("}},
		{target.GFX1201, 1024, [2]string{
			"SwizzledSharedLayout(vec=8, per_phase=1, max_phase=8, order=[1, 0])", plain,
		}, []string{"SwizzledSharedLayout(", "PaddedSharedLayout.with_identity_for("}},
	} {
		t.Run(test.gpu.String(), func(t *testing.T) {
			cache := t.TempDir()
			triton.Run(t, cache, testenv.Shared(t, "cases/sources/triton_matmul.py"), test.gpu.String(), "128", "128", "64", "4", "2")
			k := audit(t, ldsperf.AuditRequest{Assembly: string(must(os.ReadFile(must(filepath.Glob(cache + "/*/*.amdgcn"))[0])))})
			if got := shapes(k); k.Summary.ConflictCycles != test.conflicts || got != "0:1x128x128 16384:1x64x256" {
				t.Fatalf("it has %d conflict cycles, in %s", k.Summary.ConflictCycles, got)
			}
			left, right := &k.Buffers[0], &k.Buffers[1]
			if got := [2]string{left.Triton, right.Triton}; got != test.own || left.ConflictCycles != 0 {
				t.Fatalf("its layouts are taken to be %q", got)
			}
			pairs, proposals := [][2]string{test.own}, []ldsperf.BufferLayout{}
			for _, form := range test.forms {
				l := right.Layouts[slices.IndexFunc(right.Layouts, func(l ldsperf.BufferLayout) bool { return strings.HasPrefix(l.Triton, form) })]
				pairs, proposals = append(pairs, [2]string{left.Triton, l.Triton}), append(proposals, l)
			}

			compiled := triton.GluonMatmuls(t, test.gpu, pairs)
			own := auditTriton(t, compiled[0])
			// Triton's own kernel reads each tile twice: in its loop, and after it.
			if own.Summary.ConflictCycles != test.conflicts/2 {
				t.Fatalf("with Triton's layouts, Gluon's kernel has %d conflict cycles", own.Summary.ConflictCycles)
			}
			isRight := func(b ldsperf.Buffer) bool { return b.Rows < 128 }
			for i, l := range proposals {
				after := auditTriton(t, compiled[1+i])
				if s := after.Summary; s.TotalConflictCycles != 0 || l.ConflictCycles != 0 || s.Errors > 0 || !s.Complete || len(after.LDS) != len(own.LDS) {
					t.Errorf("%s promises %d conflict cycles, and gives %+v in %d instructions", l.Triton, l.ConflictCycles, s, len(after.LDS))
				}
				want, moved := written(own, &own.Buffers[slices.IndexFunc(own.Buffers, isRight)]), evaluate(l.Remap, right.Bytes)
				for _, offsets := range want {
					for item, offset := range offsets {
						offsets[item] = moved[offset]
					}
				}
				slices.SortFunc(want, slices.Compare)
				if got := written(after, &after.Buffers[slices.IndexFunc(after.Buffers, isRight)]); len(want) == 0 || !slices.EqualFunc(got, want, slices.Equal) {
					t.Errorf("%s does not place the tile as %s does", l.Triton, l.Remap)
				}
			}
		})
	}
}
