package ir

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/target"
)

func TestFlow(t *testing.T) {
	var code []*asm.Instruction
	for line := range strings.SplitSeq("s_branch test|1:|s_cbranch_scc0 out|test:|s_cbranch_scc1 1b|s_cbranch_vccz elsewhere|out:|s_endpgm|dead:|s_branch dead", "|") {
		in, _ := asm.NewDecoder(target.Of(target.GFX942), nil).Decode(line)
		code = append(code, in)
	}
	f, err := NewFlow(code)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(f.Reachable, f.Cycles(), f.Loops(), f.Blocks[3].Leaves); got != "5 [0 2 2 3 4 -1] [{1 4}] true" {
		t.Error(got)
	}
	if _, err := NewFlow(append(code, asm.NewLabel("out"))); err == nil {
		t.Error("a label was defined twice")
	}
	if _, err := NewFlow(slices.Repeat(code[:1], MaxBlocks+1)); err == nil {
		t.Error("too many blocks were taken")
	}
}
