package bench

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/service"
)

func debianLibrary(b *testing.B, name string) string {
	paths, _ := filepath.Glob("/usr/lib/*/" + name)
	if paths == nil {
		testenv.Missing(b, "Debian's "+name)
	}
	return paths[0]
}

// runAudit audits the gfx1030 code of a library as a command, and returns its peak memory in MiB.
func runAudit(b *testing.B, program, library string) float64 {
	cmd := exec.Command(program, "audit", library, "--arch=gfx1030", "--fail-on=none", "--objdump", testenv.Tool(b, "llvm-objdump-22"))
	var complaints bytes.Buffer
	cmd.Stdout, cmd.Stderr = io.Discard, &complaints
	if err := cmd.Run(); err != nil {
		b.Fatalf("%v: %s", err, &complaints)
	}
	return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

func BenchmarkLibrary(b *testing.B) {
	program, library := service.Build(b), filepath.Join(b.TempDir(), "librocrand.so")
	if err := os.Symlink(debianLibrary(b, "librocrand.so.1"), library); err != nil {
		b.Fatal(err)
	}
	testenv.Run(b, "", "llvm-objdump-22", "--offloading", library) // which extracts the code objects beside it
	objects, _ := filepath.Glob(library + "*gfx1030")
	if objects == nil {
		b.Fatal("llvm-objdump extracted no code for gfx1030")
	}
	audit := testenv.Timed(func() { runAudit(b, program, library) })
	disassemble := testenv.Timed(func() {
		cmd := exec.Command("llvm-objdump-22", append([]string{"-d"}, objects...)...)
		cmd.Stdout = io.Discard
		if err := cmd.Run(); err != nil {
			b.Fatal(err)
		}
	})
	b.ReportMetric(testenv.Compare(b, 9, audit, disassemble), "times-objdump")
}

func BenchmarkHugeLibrary(b *testing.B) {
	b.ReportMetric(runAudit(b, service.Build(b), debianLibrary(b, "librocsparse.so.0")), "peak-MiB")
}
