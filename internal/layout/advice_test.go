package layout_test

import (
	"fmt"
	"slices"
	"testing"

	"ldsperf/internal/diag"
	"ldsperf/internal/layout"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv/tiles"
)

func TestReorderingsClearWhatNoXORCan(t *testing.T) {
	write, read := [3]string{"ds_write_b128", "lane/4", "lane%4*8"}, [3]string{"ds_read_b128", "lane%16", "lane/16*8"}
	for _, test := range []struct {
		gpu           target.ID
		kind, address string
	}{
		{target.GFX942, "rotation", "row*144 + (col*2 + (row & 1)*48)%144"},
		{target.GFX1201, "swizzle", "((row >> 3)*8 + (row & 1)*4 + ((row & 7) >> 1))*144 + col*2"},
	} {
		c := with(newCase(test.gpu, 64, 72, 2), write, read)
		best := optimize(t, c, bothKinds).Layouts[0]
		if err := checkLayout(c, best); err != nil || best.Kind != test.kind || best.Address != test.address || best.ConflictCycles+best.ExtraBytes != 0 {
			t.Errorf("%v: got the %s %s, with %+v: %v", test.gpu, best.Kind, best.Address, best.Figures, err)
		}
	}
}

// operand is a tile that one wave fills with the given writes, and reads as an MFMA's operand, 8 bytes at a time.
func operand(gpu target.ID, writeBytes int) tiles.Case {
	c, perRow := newCase(gpu, 64, 64, 2), 128/writeBytes
	for row := 0; row < c.Rows; row += 64 / perRow {
		c = with(c, [3]string{fmt.Sprint("ds_write_b", 8*writeBytes), fmt.Sprint(row, "+lane/", perRow), fmt.Sprint("lane%", perRow, "*", writeBytes/2)})
	}
	for i := range 16 {
		c = with(c, [3]string{"ds_read_b64", fmt.Sprint("lane%16+", i/4*16), fmt.Sprint("lane/16*4+", i%4*16)})
	}
	return c
}

// worstMerging tries every two reads as one instruction of each two-address form, and gives each read its worst share.
func worstMerging(c tiles.Case, addresses []int64) (conflicts int) {
	for i, a := range c.Accesses {
		own := c.Instruction(a, addresses)
		worst := ldsmodel.HardwareCost(c.GPU, own).ConflictCycles
		for j, b := range c.Accesses {
			other := c.Instruction(b, addresses).Addresses
			distance := other[0] - own.Addresses[0]
			if i == j || a.Opcode.Name != "ds_read_b64" || b.Opcode != a.Opcode || !slices.EqualFunc(own.Addresses, other, func(x, y int64) bool { return y-x == distance }) {
				continue
			}
			for _, name := range []string{"ds_read2_b64", "ds_read2st64_b64"} {
				op := must(ldsmodel.ParseOpcode(c.GPU.ID, name))
				if unit := int64(op.OffsetUnit); distance%unit == 0 && max(distance, -distance)/unit < 256 {
					pair := ldsmodel.Access{Opcode: op, Addresses: own.Addresses, Offsets: [2]int64{0, distance}}
					worst = max(worst, ldsmodel.HardwareCost(c.GPU, pair).ConflictCycles/2)
				}
			}
		}
		conflicts += worst
	}
	return conflicts
}

func TestTheBestLayoutHoldsHoweverReadsAreMerged(t *testing.T) {
	options := bothKinds
	options.Top = 12
	for _, writeBytes := range []int{8, 16} {
		c, flagged := operand(target.GFX950, writeBytes), 0
		for i, l := range optimize(t, c, options).Layouts {
			want := worstMerging(c, addressesOf(c, l.Address))
			isFlagged := slices.ContainsFunc(l.Warnings, func(w diag.Warning) bool { return w.Code == "may_merge" })
			if err := checkLayout(c, l); err != nil || l.MergedConflictCycles != want || i == 0 && want+l.ExtraBytes != 0 || isFlagged != (want > l.ConflictCycles) {
				t.Errorf("layout %d, %s, has %d conflict cycles if merged, says %d and warns %v: %v", i, l.Address, want, l.MergedConflictCycles, l.Warnings, err)
			}
			if isFlagged {
				flagged++
			}
		}
		if writeBytes == 16 && flagged == 0 {
			t.Error("no layout is flagged")
		}
	}
}

func TestAccessesOfDifferentRegionsDoNotMerge(t *testing.T) {
	c := operand(target.GFX950, 16)
	for i := range c.Accesses {
		c.Accesses[i].Region = i
	}
	if best := optimize(t, c, bothKinds).Layouts[0]; best.Address != "row*128 + ((col*2) ^ ((row & 14) << 3))" || best.MergedConflictCycles != 0 {
		t.Errorf("got %s, with %d", best.Address, best.MergedConflictCycles)
	}
}

func inFourWaves(c tiles.Case) tiles.Case {
	for i, a := range c.Accesses {
		c.Accesses[i].Rows, c.Accesses[i].Cols = slices.Repeat(a.Rows, 4), slices.Repeat(a.Cols, 4)
	}
	return c
}

func TestNarrowerAccessesAreAdvisedOnlyWhereTheyGain(t *testing.T) {
	if n := optimize(t, operand(target.GFX942, 8), bothKinds).Narrower; n != nil {
		t.Errorf("a tile that a layout clears got %+v", n)
	}
	c := operand(target.GFX942, 16)
	if n := optimize(t, c, bothKinds).Narrower; n != nil {
		t.Errorf("one wave, whose conflicts cost it no cycles, got %+v", n)
	}
	c = inFourWaves(c)
	report := optimize(t, c, bothKinds)
	n := report.Narrower
	if n == nil || n.Layout.ConflictCycles != 0 || !slices.Equal(n.Split(), []int{0, 1, 2, 3, 4, 5, 6, 7}) || !slices.Equal(n.Opcodes(), []string{"ds_write_b64"}) {
		t.Fatalf("got %+v", n)
	}
	want := tiles.Case{Tile: c.Tile}
	for i := range 16 {
		want = with(want, [3]string{"ds_write_b64", fmt.Sprint(i/2*8, "+lane/8"), fmt.Sprint(i%2*4, "+lane%8*8")})
	}
	want.Accesses = slices.Concat(inFourWaves(want).Accesses, c.Accesses[8:])
	if err := checkLayout(want, n.Layout); err != nil {
		t.Errorf("%s: %v", n.Layout.Address, err)
	}

	advised := 0
	for seed := range 40 {
		c := inFourWaves(tiles.Seeded(seed))
		r, err := layout.Optimize(t.Context(), c.Tile, c.Accesses, swizzleOnly)
		if err != nil { // Only padding could align it.
			continue
		}
		if n, best := r.Narrower, r.Layouts[0]; n != nil {
			advised++
			if err := checkLayout(tiles.Case{Tile: c.Tile, Accesses: n.Accesses}, n.Layout); err != nil || n.Layout.Cycles >= best.Cycles || n.Layout.ConflictCycles >= best.ConflictCycles {
				t.Errorf("seed %d: %s has %+v against %+v: %v", seed, n.Layout.Address, n.Layout.Figures, best.Figures, err)
			}
		}
	}
	if advised == 0 {
		t.Error("no seeded tile got advice")
	}
}
