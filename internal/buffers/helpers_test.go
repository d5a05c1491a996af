package buffers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ldsperf"
	"ldsperf/internal/formula"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv/compiled"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// audit asks for the layouts of a file's first kernel, and holds them to all that a remap promises.
func audit(t *testing.T, request ldsperf.AuditRequest) *ldsperf.Kernel {
	t.Helper()
	request.Layouts, request.Detail = true, true
	reply, err := ldsperf.Audit(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	k, conflicts := &reply.Kernels[0], 0
	for i := range k.Buffers {
		b := &k.Buffers[i]
		conflicts += b.ConflictCycles
		for _, l := range b.Layouts {
			if err := checkRemap(k, b, &l); err != nil {
				t.Errorf("the buffer at %d: %s: %v", b.Start, l.Remap, err)
			}
		}
	}
	if conflicts != k.Summary.TotalConflictCycles {
		t.Errorf("the buffers have %d conflict cycles, and the kernel %d", conflicts, k.Summary.TotalConflictCycles)
	}
	return k
}

func evaluate(remap string, bytes int) []int64 {
	old, moved := make([]int64, bytes), make([]int64, bytes)
	for i := range old {
		old[i] = int64(i)
	}
	return must(moved, must(formula.Parse(remap, "offset")).Eval(moved, [][]int64{old}, func(i int) string { return fmt.Sprint(i) }))
}

// checkRemap judges a layout from the reply alone.
func checkRemap(k *ldsperf.Kernel, b *ldsperf.Buffer, l *ldsperf.BufferLayout) error {
	moved := evaluate(l.Remap, b.Bytes)
	if sorted := slices.Compact(slices.Sorted(slices.Values(moved))); len(sorted) != b.Bytes || sorted[0] < 0 || sorted[b.Bytes-1] >= int64(b.Bytes+l.ExtraBytes) {
		return fmt.Errorf("it is not one-to-one within %d extra bytes", l.ExtraBytes)
	}
	isWhole := func(offset, bytes, alignment int) bool {
		for i := range bytes {
			if moved[offset+i] != moved[offset]+int64(i) {
				return false
			}
		}
		return (b.Start+int(moved[offset]))%alignment == 0
	}
	for offset := 0; offset+l.VectorBytes <= b.Bytes; offset += l.VectorBytes {
		if !isWhole(offset, l.VectorBytes, 1) {
			return fmt.Errorf("it splits the %d bytes at %d", l.VectorBytes, offset)
		}
	}
	for _, access := range k.LDS {
		if access.Addresses == nil || !slices.Contains(b.Lines, access.Line) {
			continue
		}
		op := must(ldsmodel.ParseOpcode(must(target.Parse(k.Arch)).ID, access.Opcode))
		for _, address := range slices.Concat(slices.Concat(access.Addresses.Lists(), access.Worst.Addresses.Lists())...) {
			if offset := int(address) - b.Start; offset >= 0 && offset < b.Bytes && !isWhole(offset, op.Bytes, op.Alignment()) {
				return fmt.Errorf("it splits or misaligns line %d's access at %d", access.Line, address)
			}
		}
	}
	if len(l.Accesses) != len(b.Lines) {
		return fmt.Errorf("it has %d accesses for %d lines", len(l.Accesses), len(b.Lines))
	}
	return nil
}

// compile takes macros as NAME or NAME=VALUE.
func compile(t *testing.T, arch, path string, macros ...string) string {
	t.Helper()
	flags := []string{"-O3", path}
	for _, macro := range macros {
		flags = append(flags, "-D"+macro)
	}
	return compiled.HIP(t, arch, "", flags...)
}

var unchanged = ldsperf.BufferLayout{Remap: "offset"}

// build audits one of testdata's kernels, with layouts for its first arrays.
func build(t *testing.T, arch, macros string, layouts ...ldsperf.BufferLayout) *ldsperf.Kernel {
	t.Helper()
	all := strings.Fields(macros)
	for i, array := range []string{"A", "B"} {
		l := slices.Concat(layouts, []ldsperf.BufferLayout{unchanged, unchanged})[i]
		all = append(all, fmt.Sprintf("REMAP_%s(offset)=(%s)", array, l.Remap), fmt.Sprintf("EXTRA_%s=%d", array, l.ExtraBytes))
	}
	return audit(t, ldsperf.AuditRequest{Assembly: compile(t, arch, "testdata/kernels.hip", all...)})
}

func warns(warnings []ldsperf.Warning, code string) bool {
	return slices.ContainsFunc(warnings, func(w ldsperf.Warning) bool { return w.Code == code })
}

func shapes(k *ldsperf.Kernel) string {
	var all []string
	for _, b := range k.Buffers {
		all = append(all, fmt.Sprintf("%d:%dx%dx%d", b.Start, b.Stages, b.Rows, b.PitchBytes))
	}
	return strings.Join(all, " ")
}
