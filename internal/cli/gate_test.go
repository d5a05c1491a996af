package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ldsperf/internal/testenv/binaries"
)

func TestABaselineExcusesNoNewFault(t *testing.T) {
	text := exampleText(t)
	t.Chdir(t.TempDir())
	audit := func(status int, texts ...string) {
		t.Helper()
		run(t, "audit", "build", "--baseline=b.json").is(status, texts...)
	}
	binaries.Write(t, ".", "build/old.s", text)
	run(t, "audit", "build", "--write-baseline=b.json").is(Passed)

	binaries.Write(t, ".", "build/old.s", strings.NewReplacer("lgkmcnt(1)", "lgkmcnt(0)",
		"  global_store", "global_load_dword v5, v1, s[4:5]\nv_add_f32 v4, v4, v5\nglobal_store").Replace(text))
	audit(Failed, "v5 is used")

	binaries.Write(t, ".", "build/old.s", text)
	binaries.Write(t, ".", "build/new.s", strings.Replace(text, "v_mov_b32 v4, 0", "v_mov_b32 v4, 1", 1))
	audit(Failed, "new.s:25: error", "Failed on 1 finding")
	if err := os.Remove("build/old.s"); err != nil {
		t.Fatal(err)
	}
	audit(Passed)

	withLDS := func(bytes string) {
		binaries.Write(t, ".", "build/new.s", strings.NewReplacer("64 * PITCH", bytes, "8192", bytes).Replace(text))
	}
	withLDS("7000")
	run(t, "audit", "build", "--write-baseline=b.json").is(Passed)
	withLDS("8000")
	audit(Passed)
	withLDS("128")
	audit(Failed, "[out_of_bounds]", "give that as --dynamic-lds-bytes")
}

func TestOnlyABaselineIsOverwritten(t *testing.T) {
	for content, status := range map[string]int{
		"s_endpgm": NotAnalysed, `{"name": "mine"}`: NotAnalysed,
		"": Passed, `{"kernels": [], "ldsperf_baseline": 1}`: Passed, `{"ldsperf_baseline": 1, "kern`: Passed,
	} {
		path := binaries.Write(t, t.TempDir(), "victim", content)
		o := run(t, "audit", example, "--write-baseline", path).is(status)
		after, _ := os.ReadFile(path)
		if isUntouched := string(after) == content && o.out == ""; isUntouched != (status == NotAnalysed) {
			t.Errorf("%q became %q", content, after)
		}
	}
}

func TestFlagsThatContradictTriton(t *testing.T) {
	text, cache := exampleText(t), t.TempDir()
	binaries.Write(t, cache, "k.json", `{"num_warps": 4, "warp_size": 64, "shared": 8192}`)
	binaries.Write(t, cache, "k.amdgcn", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\ns_endpgm")
	run(t, "audit", cache, "--fail-on=incomplete", "--workgroup=256", "--dynamic-lds-bytes=8192").is(Passed)
	run(t, "audit", cache, "--fail-on=incomplete", "--workgroup=64").is(Failed, "--workgroup contradicts k.json")
	run(t, "audit", cache, "--fail-on=incomplete", "--dynamic-lds-bytes=16").is(Failed, "--dynamic-lds-bytes 16 contradicts k.json")

	binaries.Write(t, cache, "k.amdgcn", text) // Its metadata has a workgroup, so the library objects too.
	run(t, "audit", cache, "--fail-on=incomplete", "--workgroup=128").is(Failed, "Failed on 1 finding")
}

func TestWhatAFolderSkipsIsNamed(t *testing.T) {
	build := t.TempDir()
	binaries.Write(t, build, "k.s", exampleText(t))
	binaries.Write(t, build, "thin.a", thinArchiveMagic)
	for name, target := range map[string]string{"elsewhere": t.TempDir(), "link.hsaco": "absent", "loop": ".", "notes": "absent"} {
		if err := os.Symlink(target, filepath.Join(build, name)); err != nil {
			t.Fatal(err)
		}
	}
	o := run(t, "audit", build, "--fail-on=none").is(Passed, "thin.a: warning: skipped", "elsewhere: warning: skipped", "link.hsaco: warning: skipped")
	if strings.Count(o.err, "skipped") != 3 {
		t.Errorf("want three warnings: %s", o.err)
	}
}

func TestFilesOfOtherKinds(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"t.hip", "__global__ void k() {}", "must be compiled first"},
		{"t.PY", "import triton", "audit the cache"},
		{"t.bc", "BC\xc0\xde\x00", "bitcode"},
		{"k.gz", "\x1f\x8b\x08\x00", "unpack it"},
		{"thin.a", thinArchiveMagic, "thin archive"},
		{"junk.hsaco", "junk", "not a code object"},
		{"empty.co", "", "not a code object"},
	} {
		run(t, "audit", binaries.Write(t, t.TempDir(), c.name, c.content)).is(NotAnalysed, c.want)
	}
}

func TestFailOnSpill(t *testing.T) { run(t, "audit", example, "--fail-on=spill").is(Passed) }
