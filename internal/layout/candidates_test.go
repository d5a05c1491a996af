package layout_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/layout"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv/tiles"
)

func judge(c tiles.Case, address string) layout.Verdict {
	return must(layout.Score(context.Background(), c.Tile, c.Accesses, []layout.Candidate{{Address: address}}, false)).Candidates[0]
}

func TestPublishedLayoutsScoreAsPublished(t *testing.T) {
	for _, p := range tiles.Published(t) {
		if p.Address == "" {
			continue
		}
		if v := judge(p.Case, p.Address); !v.Valid || v.ConflictCycles != p.Conflicts || v.ExtraBytes != p.ExtraBytes {
			t.Errorf("%s: got %+v %s, want %d conflict cycles and %d bytes", p.Name, v.Figures, v.Reason, p.Conflicts, p.ExtraBytes)
		}
	}
}

func TestAFoundLayoutScoresTheSameAsACandidate(t *testing.T) {
	seededReports(t, 12, bothKinds, func(seed int, c tiles.Case, r *layout.Report) {
		for _, l := range r.Layouts {
			v := judge(c, l.Address)
			if v.Valid && l.Kind == "combined" {
				v.ExtraBytes = l.ExtraBytes // a swizzle blurs the trailing pad
			}
			if !v.Valid || *v.Figures != l.Figures {
				t.Errorf("seed %d: %s: got %+v %s, want %+v", seed, l.Address, v.Figures, v.Reason, l.Figures)
			}
		}
	})
}

func TestVerdictsAgreeWithTheReference(t *testing.T) {
	counts := map[bool]int{}
	for seed := range 400 {
		c := tiles.Seeded(seed)
		c.MaxExtraBytes = c.GPU.LDSBytes()
		unconstrained := *c.Tile
		unconstrained.DirectLoadBytes = 0
		address := layout.Arbitrary(&unconstrained, seed).Address
		v, addresses := judge(c, address), addressesOf(c, address)
		counts[v.Valid]++
		if err := checkLegal(c, addresses, int(slices.Max(addresses))+c.ElementBytes-tileBytes(c)); v.Valid != (err == nil) {
			t.Errorf("seed %d: %s: got %q, want %v", seed, address, v.Reason, err)
		} else if conflicts, cycles := price(c, addresses); v.Valid && (v.ConflictCycles != conflicts || v.Cycles != cycles) {
			t.Errorf("seed %d: %s: got %+v, want %d and %d", seed, address, v.Figures, conflicts, cycles)
		}
	}
	if min(counts[true], counts[false]) < 100 {
		t.Errorf("too few of one verdict: %v", counts)
	}
}

func TestAnIllegalCandidateHasAReasonAndNoFigures(t *testing.T) {
	plain := with(newCase(target.GFX950, 64, 64, 2), [3]string{"ds_read_b128", "lane%16", "lane/16*8"})
	plain.MaxExtraBytes = 2048
	direct := with(newCase(target.GFX950, 64, 64, 2), [3]string{"ds_read_b32", "lane", "0"})
	direct.DirectLoadBytes = 16
	pairs := with(newCase(target.GFX942, 64, 64, 4), [3]string{"ds_read2_b32", "lane", "0"})
	for _, test := range []struct {
		tiles.Case
		address, reason string
	}{
		{plain, "0", "not one-to-one: row 0, col 1 overlaps row 0, col 0"},
		{plain, "row*128 + col", "not one-to-one"},
		{plain, "row%63*128 + col*2", "row 63, col 0 overlaps row 0, col 0"},
		{plain, "row*128 + col*2 - 16", "outside the LDS: row 0, col 0 is at address -16"},
		{plain, "row*4096 + col*2", "outside the LDS: row 40, col 0"},
		{plain, "row*176 + col*2", "needs 3072 extra bytes"},
		{plain, "row*132 + col*2", "misaligned: access 0, work-item 1 is at address 132"},
		{plain, "col*128 + row*2", "not contiguous: the 16 bytes of access 0, work-item 0"},
		{plain, "row*128 + (col ^ (col & 2)/2)*2", "not contiguous"},
		{plain, "row*128 + col*2 + 0/(row ^ 9)", "division by zero for row 9"},
		{pairs, "row*256 + (col ^ row%32)*4", "work-item 1 needs row 1, col 1 to be 4 bytes after row 1, col 0"},
		{direct, "row*144 + col*2", "a pad at address 128, inside a wave's block of 1024 bytes"},
		{direct, "row*128 + (col ^ row%2*2)*2", "the 16 bytes from row 1, col 0 must stay together"},
	} {
		if v := judge(test.Case, test.address); v.Valid || v.Figures != nil || !strings.Contains(v.Reason, test.reason) {
			t.Errorf("%s: got %+v, want %q", test.address, v, test.reason)
		}
	}
}

func TestExtraBytesIncludeATrailingPad(t *testing.T) {
	c := with(newCase(target.GFX942, 20, 32, 4), [3]string{"ds_read_b32", "lane%20", "0"})
	for address, want := range map[string]int{
		"row*132 + col*4":           80,
		"col*84 + row*4":            128,
		"row*128 + col*4 + row/8*4": 8,
		"row*128 + (col ^ row)*4":   0,
		"row*128 + col*4 + 64":      64,
		"(19 - row)*132 + col*4":    76,
	} {
		if v := judge(c, address); !v.Valid || v.ExtraBytes != want {
			t.Errorf("%s: got %+v %s, want %d", address, v.Figures, v.Reason, want)
		}
	}
}

// Small elements share dwords with their neighbours in a row, with those in a column, or with neither.
func TestVerdictsCountSharedDwordsOnce(t *testing.T) {
	for _, size := range []struct {
		bytes  int
		opcode string
	}{{1, "ds_read_u8"}, {2, "ds_write_b16"}, {4, "ds_read_u16"}} {
		c := newCase(target.GFX942, 32, 32, size.bytes)
		for _, lanes := range [][2]string{{"lane", "0"}, {"0", "lane"}, {"lane/2", "lane%2*3"}, {"lane*7/3", "lane*lane"}, {"lane/2*4 + lane%2", "lane/2 + lane%2"}} {
			c = with(c, [3]string{size.opcode, "(" + lanes[0] + ")%32", "(" + lanes[1] + ")%32"})
		}
		for _, place := range []string{"row*32 + col", "row*33 + col", "col*32 + row", "col*35 + row", "row*32 + (col ^ row)", "(row + 32 - col)%32*32 + col", "(row*32 + col)*65%1024"} {
			address := fmt.Sprintf("(%s)*%d", place, size.bytes)
			v := judge(c, address)
			if conflicts, cycles := price(c, addressesOf(c, address)); !v.Valid || v.ConflictCycles != conflicts || v.Cycles != cycles {
				t.Errorf("%s at %s: got %+v %s, want %d and %d", size.opcode, address, v.Figures, v.Reason, conflicts, cycles)
			}
		}
	}
}
