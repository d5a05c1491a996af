package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/binaries"
)

func TestFixOverwritesOnlyWhenAsked(t *testing.T) {
	folder, text := t.TempDir(), "\ufeff"+exampleText(t)
	path, link := binaries.Write(t, folder, "k.s", text), filepath.Join(folder, "link.s")
	mended := run(t, "fix", path).is(Passed, "applied safety; 0 errors, from 1").out
	patch := run(t, "fix", path, "--diff").is(Passed).out
	if got := testenv.Run(t, "", "cat", path); got != text || strings.Replace(mended, "lgkmcnt(1)\n  s_waitcnt lgkmcnt(0)\n", "lgkmcnt(1)\n", 1) != text {
		t.Fatalf("the input is now\n%s\nand the output is\n%s", got, mended)
	}
	if got := testenv.Run(t, patch, "patch", "-s", "-o", "-", path); got != mended {
		t.Errorf("the diff gives\n%s", got)
	}
	if os.Chmod(path, 0o640) != nil || os.Symlink(path, link) != nil {
		t.Fatal("the file cannot be prepared")
	}
	if out := run(t, "fix", link, "-o", link).is(Passed).out; out != "" || testenv.Run(t, "", "cat", path) != mended {
		t.Errorf("with -o it printed %q, or did not write through the link", out)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("the file's mode is lost: %v, %v", info, err)
	}
}

func TestFixStatuses(t *testing.T) {
	const inMacro = ".macro use\nv_mov_b32 v2, v1\n.endm\nds_read_b32 v1, v0\nuse\n"
	runWith(t, inMacro, "fix", "-", "--arch", "gfx942").is(Failed, "<stdin>:5: declined: the instruction comes from a macro")
	runWith(t, inMacro, "fix", "-").is(NotAnalysed, "--arch")
	runWith(t, ".endm", "fix", "-").is(NotAnalysed, "<stdin>:1: ")
	run(t, "fix", example, "--fixes", "waits").is(Failed, "unchanged; 1 error")
	run(t, "fix", example, "--fixes", "safety,speed").is(NotAnalysed, "--fixes", "schedule")
	run(t, "fix", example, "--diff", "-o", "x").is(NotAnalysed, "--diff")
	run(t, "fix", example, "-o", filepath.Join(t.TempDir(), "no", "folder")).is(NotAnalysed, "cannot be written")
	run(t, "fix", "absent.s").is(NotAnalysed, "absent.s: no such file")
	run(t, "fix", example, "--format", "json").holds(`{"kernels": [{"name": "neighbour_sums", "applied": ["safety"]}]}`)
}
