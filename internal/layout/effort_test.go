package layout

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// Scattered accesses give a search nothing to merge and no early answer.
func TestASearchKeepsToItsAllowances(t *testing.T) {
	const allowance = 200_000
	short := slices.Clone(stages)
	for i := range short {
		short[i].effort = allowance
	}
	tile := &Tile{GPU: target.Of(target.GFX942), Rows: 100, Cols: 96, ElementBytes: 4, MaxExtraBytes: 1 << 20}
	op, _ := ldsmodel.FindOpcode(target.GFX942, "ds_read_b32")
	random, a := rand.New(rand.NewPCG(1, 1)), Access{Opcode: op, Weight: 1}
	for range target.MaxWorkgroupSize {
		a.Rows, a.Cols = append(a.Rows, random.Int64N(100)), append(a.Cols, random.Int64N(96))
	}
	var results [2][]rankedLayout
	for i := range results {
		w, err := newWorkload(t.Context(), tile, []Access{a})
		if err != nil {
			t.Fatal(err)
		}
		s := newSearch(t.Context(), w, Options{Padding: true, Swizzle: true, Top: 5})
		if err := s.run(short); err != nil {
			t.Fatal(err)
		}
		spent := s.meter.Spent()
		// A stage ends the step that it is on.
		if !s.cutShort || spent > len(short)*allowance*5/4 || s.ranked[0].conflicts >= s.baselineConflicts {
			t.Errorf("spent %d, cut short: %v, %d conflicts from %d", spent, s.cutShort, s.ranked[0].conflicts, s.baselineConflicts)
		}
		results[i] = s.ranked
	}
	if !reflect.DeepEqual(results[0], results[1]) {
		t.Error("two searches differ")
	}
}
