package ir_test

import (
	"slices"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

func TestLiveness(t *testing.T) {
	decoder := asm.NewDecoder(target.Of(target.GFX942), func(string) (int64, bool) { return 0, false })
	decode := func(line string) *asm.Instruction {
		in, err := decoder.Decode(line)
		if err != nil {
			t.Fatal(err)
		}
		return in
	}
	var code []*asm.Instruction
	for _, line := range []string{
		"v_mov_b32 v0, 0",
		"loop:", "v_add_f32 v0, v0, v1", "ds_read_u16_d16 v2, v0", "v_mov_b32 v3, 0", "s_cbranch_scc1 loop",
		"v_mov_b32 v4, v2",
	} {
		code = append(code, decode(line))
	}
	flow, err := ir.NewFlow(code)
	if err != nil {
		t.Fatal(err)
	}
	var outside isa.RegisterSet
	outside.Add(decode("v_mov_b64 v[4:5], 0").Register(0))
	live, err := flow.Liveness(t.Context(), outside)
	if err != nil {
		t.Fatal(err)
	}

	vgprs := func(set isa.RegisterSet) (numbers []uint16) {
		for number := range uint16(6) {
			if set.HasAny(isa.Registers{First: code[0].Register(0).First + number, Count: 1}) {
				numbers = append(numbers, number)
			}
		}
		return numbers
	}
	// v0 and v1 are live round the back edge, v2 is live before the load that fills half of it, and v3 is never read.
	for block, want := range []struct{ in, out []uint16 }{
		{in: []uint16{1, 2, 5}, out: []uint16{0, 1, 2, 5}},
		{in: []uint16{0, 1, 2, 5}, out: []uint16{0, 1, 2, 5}},
		{in: []uint16{2, 5}, out: []uint16{4, 5}},
	} {
		if in, out := vgprs(live.In[block]), vgprs(live.Out[block]); !slices.Equal(in, want.in) || !slices.Equal(out, want.out) {
			t.Errorf("block %d has %v live in and %v live out, want %v and %v", block, in, out, want.in, want.out)
		}
	}
}
