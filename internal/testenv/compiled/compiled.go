// Package compiled gives tests what clang makes of a set of varied kernels, for any target.
package compiled

import (
	_ "embed" // for the kernels
	"fmt"
	"strings"
	"testing"

	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

//go:embed kernels.cl
var kernels string

// Assembly compiles the kernels. Further flags go to clang.
func Assembly(tb testing.TB, gpu target.Target, flags ...string) string {
	tb.Helper()
	flags = append([]string{
		"-xcl", "-cl-std=CL2.0", "-target", "amdgcn-amd-amdhsa", "-mcpu=" + gpu.String(), fmt.Sprint("-DWAVE=", gpu.WaveSize),
		"-mllvm", "-amdgpu-internalize-symbols", // which drops the callable copy of each kernel
		"-nogpulib", "-O3", "-S", "-o", "-", "-",
	}, flags...)
	if gpu.WaveSize != gpu.WaveSizes()[0] {
		flags = append(flags, "-mwavefrontsize64")
	}
	return testenv.Run(tb, kernels, "clang-22", flags...)
}

// Instructions lists the distinct instructions of an assembly file, without comments.
func Instructions(assembly string) (lines []string) {
	assembly, _, _ = strings.Cut(assembly, ".amdgpu_metadata")
	seen := map[string]bool{}
	for line := range strings.Lines(assembly) {
		code, _, _ := strings.Cut(line, ";")
		if code = strings.TrimSpace(code); strings.HasPrefix(line, "\t") && code != "" && code[0] != '.' && !seen[code] {
			seen[code], lines = true, append(lines, code)
		}
	}
	return lines
}

// HIP compiles the device's side of a HIP source to assembly. The flags name its file, or "-" to take the given text.
func HIP(tb testing.TB, gpu, text string, flags ...string) string {
	tb.Helper()
	common := []string{"-xhip", "--offload-arch=" + gpu, "--cuda-device-only", "-nogpulib", "-nogpuinc", "-S", "-o", "-"}
	return testenv.Run(tb, text, "clang-22", append(common, flags...)...)
}

// GEMM compiles ../shared's gemm.hip. The macros choose its variant.
func GEMM(tb testing.TB, gpu string, macros ...string) string {
	tb.Helper()
	return HIP(tb, gpu, "", append([]string{"-O3", testenv.Shared(tb, "cases/sources/gemm.hip")}, macros...)...)
}
