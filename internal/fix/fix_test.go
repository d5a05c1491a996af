package fix

import (
	"go/build"
	"strings"
	"testing"

	"ldsperf/internal/rewrite"
)

// A rewriter with a fault is played by a change that is made up here.
func TestAKernelWhoseChangeIsNotProvedKeepsItsCode(t *testing.T) {
	kernel := func(name string) string {
		return ".type " + name + ",@function\n" + name + ":\nv_mov_b32 v1, 1\nv_mov_b32 v2, 2\nv_add_u32 v3, v1, v2\ns_endpgm\n"
	}
	const target = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n"
	f := &fixer{kernels: make([]Kernel, 2)}
	var err error
	if f.version, err = f.audit(t.Context(), rewrite.NewFile(target+kernel("right")+kernel("wrong"))); err != nil {
		t.Fatal(err)
	}
	swap := func(line int) change {
		return change{splices: []rewrite.Splice{{First: line, Count: 2, Lines: []string{f.file.Line(line + 1), f.file.Line(line)}}}}
	}
	if _, err := f.step(t.Context(), Schedule, []change{swap(4), swap(11)}); err != nil {
		t.Fatal(err)
	}
	if got := f.file.String(); !strings.Contains(got, "right:\nv_mov_b32 v2, 2\n") || !strings.HasSuffix(got, kernel("wrong")) {
		t.Errorf("got\n%s", got)
	}
	right, wrong := f.kernels[0], f.kernels[1]
	if len(right.Applied) != 1 || right.Warnings != nil || wrong.Applied != nil || len(wrong.Warnings) != 1 || wrong.Warnings[0].Code != "not_proved" {
		t.Errorf("got %+v and %+v", right, wrong)
	}
}

func TestTheProofAndTheRewriterAreStrangers(t *testing.T) {
	for folder, others := range map[string][]string{"../equiv": {"rewrite", "scheduler", "check"}, "../rewrite/reorder": {"equiv"}} {
		p, err := build.ImportDir(folder, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, other := range others {
			if strings.Contains(strings.Join(p.Imports, " "), "internal/"+other) {
				t.Errorf("%s imports %s", folder, other)
			}
		}
	}
}
