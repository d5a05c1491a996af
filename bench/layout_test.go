package bench

import (
	"testing"
	"time"

	"ldsperf/internal/layout"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/oracle"
	"ldsperf/internal/testenv/tiles"
)

// BenchmarkOptimize compares a whole search, from the accesses to the described
// layouts, with the oracle's time to score 200 row paddings of the same tile.
func BenchmarkOptimize(b *testing.B) {
	searches := []struct {
		name string
		layout.Options
	}{
		{"all", layout.Options{Padding: true, Swizzle: true, Top: 5}},
		{"padding", layout.Options{Padding: true, Top: 5}},
	}
	for _, tile := range tiles.Published(b) {
		for _, search := range searches {
			b.Run(search.name+"/"+tile.Name, func(b *testing.B) {
				const repeats = 5
				ours := func() time.Duration {
					start := time.Now()
					for range repeats {
						if _, err := layout.Optimize(b.Context(), tile.Tile, tile.Accesses, search.Options); err != nil {
							b.Fatal(err)
						}
					}
					return time.Since(start) / repeats
				}
				b.ReportMetric(testenv.Compare(b, 5, scoringCandidates(b, tile.Case), ours), "x-faster-than-200-candidates")
			})
		}
	}
}

// scoringCandidates has the oracle price ten paddings twenty times each. Its clock leaves out forming the addresses.
func scoringCandidates(b *testing.B, c tiles.Case) testenv.Side {
	const paddings, passes = 10, 20
	var accesses []ldsmodel.Access
	for pad := range paddings {
		addresses := make([]int64, c.Rows*c.Cols)
		for i := range addresses {
			addresses[i] = int64(i*c.ElementBytes + i/c.Cols*16*pad)
		}
		for _, a := range c.Accesses {
			accesses = append(accesses, forOracle(c.GPU.ID, c.Instruction(a, addresses)))
		}
	}
	return oracle.Scoring(b, c.GPU.ID, accesses, passes)
}

// forOracle swaps an opcode that rocRoller lacks for the plain read of as many dwords, at dword addresses.
func forOracle(gpu target.ID, a ldsmodel.Access) ldsmodel.Access {
	if !a.Opcode.InRocRoller() {
		a.Opcode, _ = ldsmodel.FindOpcode(gpu, []string{"ds_read_b32", "ds_read_b64", "ds_read_b96", "ds_read_b128"}[(a.Opcode.Bytes-1)/4])
		for i := range a.Addresses {
			a.Addresses[i] &^= 3
		}
	}
	return a
}
