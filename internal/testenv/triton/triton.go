// Package triton gives tests what real Triton makes of a matmul and an attention kernel, for any target and with no GPU.
// LDSPERF_TRITON_PYTHON names a Python that has Triton 3.6; .ci/run shows how to get one.
package triton

import (
	"cmp"
	_ "embed" // for the kernels
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

//go:embed kernels.py
var kernels []byte

// Kernel names a function of kernels.py.
type Kernel string

// The kernels.
const (
	Matmul    Kernel = "matmul"    // (left, right, out, width, depth): an M x N tile, K deep an iteration
	Attention Kernel = "attention" // (queries, keys, values, out, length): M queries, N keys an iteration, a head of K
)

// Config is what an autotuner varies. The defaults are a tile of 64 x 64 x 32, 4 warps and 2 stages.
type Config struct {
	M, N, K       int
	Warps, Stages int
	Cache         string // the folder to compile into; a new one by default
}

// Compiled is one kernel in a cache.
type Compiled struct {
	Assembly string
	Path     string // of the assembly. The .hsaco, .json and .ttgir lie beside it under the same name.
	Cache    string // as TRITON_CACHE_DIR
	Source   string // the path of the Python file
	// These two come from the .json. The shared bytes are LDS that is given at launch.
	Warps       int `json:"num_warps"`
	SharedBytes int `json:"shared"`
}

// Python returns the path of a Python that has Triton.
func Python(tb testing.TB) string {
	tb.Helper()
	python := os.Getenv("LDSPERF_TRITON_PYTHON")
	if python == "" {
		testenv.Missing(tb, "a Python with Triton, named by LDSPERF_TRITON_PYTHON")
	}
	return python
}

// Run runs a script with Triton's cache in the given folder, and returns what it prints.
func Run(tb testing.TB, cache, script string, args ...string) string {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), Python(tb), append([]string{script}, args...)...)
	cmd.Env = append(os.Environ(), "TRITON_CACHE_DIR="+cache)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%s %s: %v\n%.4000s", script, strings.Join(args, " "), err, complaints.String())
	}
	return string(output)
}

// Compile compiles a kernel, which takes a second or two.
func Compile(tb testing.TB, kernel Kernel, gpu target.Target, config Config) Compiled {
	tb.Helper()
	compiled := Compiled{Cache: cmp.Or(config.Cache, tb.TempDir()), Source: filepath.Join(tb.TempDir(), "kernels.py")}
	if err := os.WriteFile(compiled.Source, kernels, 0o600); err != nil {
		tb.Fatal(err)
	}
	args := []string{string(kernel), gpu.String()}
	for _, number := range []int{
		gpu.WaveSize, cmp.Or(config.M, 64), cmp.Or(config.N, 64), cmp.Or(config.K, 32), cmp.Or(config.Warps, 4), cmp.Or(config.Stages, 2),
	} {
		args = append(args, fmt.Sprint(number))
	}
	compiled.Path = strings.TrimSpace(Run(tb, compiled.Cache, compiled.Source, args...))
	compiled.Assembly = string(read(tb, compiled.Path))
	if err := json.Unmarshal(read(tb, strings.TrimSuffix(compiled.Path, ".amdgcn")+".json"), &compiled); err != nil {
		tb.Fatal(err)
	}
	return compiled
}

func read(tb testing.TB, path string) []byte {
	tb.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return content
}
