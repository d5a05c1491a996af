package triton

import (
	_ "embed" // for the kernel
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"ldsperf/internal/target"
)

//go:embed gluon_matmul.py
var gluonMatmul []byte

// GluonMatmuls compiles a 128 x 128 x 64 matmul for gfx950 or gfx1201, once for each pair of shared layouts, which are
// in Gluon's Python. The results have only their Assembly and SharedBytes.
func GluonMatmuls(tb testing.TB, gpu target.ID, layouts [][2]string) (kernels []Compiled) {
	tb.Helper()
	script, args := filepath.Join(tb.TempDir(), "gluon_matmul.py"), []string{gpu.String()}
	for _, pair := range layouts {
		args = append(args, pair[:]...)
	}
	if err := os.WriteFile(script, gluonMatmul, 0o600); err != nil {
		tb.Fatal(err)
	}
	if err := json.Unmarshal([]byte(Run(tb, tb.TempDir(), script, args...)), &kernels); err != nil {
		tb.Fatal(err)
	}
	return kernels
}
