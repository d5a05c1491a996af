package layout_test

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/layout"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/tiles"
)

type laidOut struct {
	tiles.Case
	layout.Described
}

// arbitraryLayouts have no accesses to keep.
func arbitraryLayouts(count int) (all []laidOut) {
	for seed := range count {
		c := tiles.Case{Tile: tiles.Seeded(seed).Tile}
		c.MaxExtraBytes, c.DirectLoadBytes = math.MaxInt, 0
		all = append(all, laidOut{c, layout.Arbitrary(c.Tile, seed)})
	}
	return all
}

// samples are arbitrary layouts and some that a search found.
func samples(t *testing.T) []laidOut {
	all := arbitraryLayouts(150)
	seededReports(t, 8, bothKinds, func(_ int, c tiles.Case, r *layout.Report) {
		for _, l := range r.Layouts {
			all = append(all, laidOut{c, l})
		}
	})
	return all
}

// checksum is what the C and Python programs print for a table of addresses.
func checksum(addresses []int64) (sum int64) {
	for _, address := range addresses {
		sum = (sum*1000003 + address) % (1<<31 - 1)
	}
	return sum
}

func compareSums(t *testing.T, all []laidOut, output string) {
	t.Helper()
	sums := strings.Fields(output)
	if len(sums) != len(all) {
		t.Fatalf("got %d sums for %d layouts", len(sums), len(all))
	}
	for i, l := range all {
		if want := fmt.Sprint(checksum(addressesOf(l.Case, l.Address))); sums[i] != want {
			t.Errorf("%d by %d of %d bytes: %s, %s: got %s, want %s", l.Rows, l.Cols, l.ElementBytes, l.Address, l.Triton, sums[i], want)
		}
	}
}

func TestFormulasSpellTheLayoutThatWasScored(t *testing.T) {
	for _, l := range arbitraryLayouts(600) {
		if err := checkLayout(l.Case, l.Described); err != nil {
			t.Errorf("%d by %d: %s: %v", l.Rows, l.Cols, l.Address, err)
		}
		var banks []int
		for row := range l.Banks.Rows {
			banks = append(banks, row...)
		}
		if !slices.EqualFunc(addressesOf(l.Case, l.Address), banks, func(address int64, bank int) bool { return address/4%64 == int64(bank) }) {
			t.Errorf("%d by %d: %s has other banks", l.Rows, l.Cols, l.Address)
		}
	}
}

func TestFormulasMeanTheSameInC(t *testing.T) {
	all := samples(t)
	var program strings.Builder
	program.WriteString(`#include <assert.h>
#include <stdio.h>
#define CHECK(rows, cols, address, inverse_row, inverse_col) { \
	long long sum = 0; \
	for (int row = 0; row < rows; row++) for (int col = 0; col < cols; col++) { \
		int offset = address, r = inverse_row, c = inverse_col; \
		assert(r == row && c == col); \
		sum = (sum*1000003 + offset) % 2147483647; \
	} \
	printf("%lld\n", sum); }
int main(void) {
`)
	for _, l := range all {
		fmt.Fprintf(&program, "CHECK(%d, %d, %s, %s, %s)\n", l.Rows, l.Cols, l.Address, l.Inverse.Row, l.Inverse.Col)
	}
	binary := filepath.Join(t.TempDir(), "layouts")
	testenv.Run(t, program.String()+"}\n", "gcc", "-Wall", "-Wextra", "-Werror", "-xc", "-", "-o", binary)
	compareSums(t, all, testenv.Run(t, "", binary))
}

func runPython(t *testing.T, mode string, all []laidOut) string {
	var requests []map[string]any
	for _, l := range all {
		described := map[string]any{
			"triton": l.Triton, "extra_bytes": l.ExtraBytes, "address_python": l.AddressPython,
			"inverse_python": map[string]string{"row": l.InversePython.Row, "col": l.InversePython.Col},
		}
		requests = append(requests, map[string]any{"rows": l.Rows, "cols": l.Cols, "element_bytes": l.ElementBytes, "layout": described})
	}
	return testenv.Run(t, string(must(json.Marshal(requests))), "python3", "testdata/checksums.py", mode)
}

func TestFormulasMeanTheSameInPython(t *testing.T) {
	all := samples(t)
	compareSums(t, all, runPython(t, "python", all))
}

func TestTritonLayoutsPlaceElementsAsTheFormulasDo(t *testing.T) {
	all := slices.DeleteFunc(append(samples(t), arbitraryLayouts(600)[150:]...), func(l laidOut) bool { return l.Triton == "" })
	for _, form := range []string{"Swizzled", "SharedLinear", "Padded", "], [", "per_phase=2"} {
		if !slices.ContainsFunc(all, func(l laidOut) bool { return strings.Contains(l.Triton, form) }) {
			t.Errorf("no layout has %q", form)
		}
	}
	compareSums(t, all, runPython(t, "triton", all))
}

func TestEverySwizzleOfATritonShapeHasATritonForm(t *testing.T) {
	isPowerOfTwo := func(n int) bool { return n&(n-1) == 0 }
	swizzles := 0
	for _, l := range arbitraryLayouts(600) {
		if l.Kind == "swizzle" && isPowerOfTwo(l.Rows) && isPowerOfTwo(l.Cols) {
			if swizzles++; l.Triton == "" {
				t.Errorf("%d by %d: %s has none", l.Rows, l.Cols, l.Address)
			}
		}
	}
	if swizzles < 50 {
		t.Errorf("there are only %d swizzles", swizzles)
	}
}

func TestARemapPlacesEachStageAsTheAddressDoes(t *testing.T) {
	for seed := range 600 {
		c := tiles.Case{Tile: tiles.Seeded(seed).Tile}
		c.DirectLoadBytes, c.Stages, c.GatheredBytes = 0, 1+seed%3, seed/3%3*8
		l := layout.Arbitrary(c.Tile, seed)
		var old, want []int64
		for stage := range c.Stages {
			for element, address := range addressesOf(c, l.Address) {
				for i := range c.ElementBytes {
					old = append(old, int64(stage*tileBytes(c)+element*c.ElementBytes+i))
					want = append(want, address+int64(stage*(tileBytes(c)+l.ExtraBytes)+i))
				}
			}
		}
		if !slices.Equal(evaluate(l.Remap, []string{"offset"}, old), want) {
			t.Errorf("seed %d: %d stages of %d by %d: %s is not %s", seed, c.Stages, c.Rows, c.Cols, l.Remap, l.Address)
		}
	}
}
