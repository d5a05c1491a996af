package triton

import (
	"strings"
	"testing"

	"ldsperf/internal/target"
)

func TestKernelsUseTheLDSAndMatrixCores(t *testing.T) {
	for kernel, gpu := range map[Kernel]target.ID{Matmul: target.GFX942, Attention: target.GFX1201} {
		compiled := Compile(t, kernel, target.Of(gpu), Config{Warps: 2})
		hasMatrix := strings.Contains(compiled.Assembly, "v_mfma") || strings.Contains(compiled.Assembly, "v_wmma")
		if !hasMatrix || compiled.Warps != 2 || compiled.SharedBytes == 0 || !strings.HasPrefix(compiled.Path, compiled.Cache) {
			t.Errorf("%s on %s: %d warps, %d bytes, matrix instructions: %t, at %s", kernel, gpu, compiled.Warps, compiled.SharedBytes, hasMatrix, compiled.Path)
		}
	}
}
