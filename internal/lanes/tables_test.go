package lanes

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// A row under a name that is no operation would never be used, and its instruction's result would be unknown.
func TestTablesNameOperations(t *testing.T) {
	exists := map[isa.Operation]bool{}
	for _, gpu := range target.All() {
		set := isa.For(gpu)
		for _, name := range set.Mnemonics("") {
			exists[set.Opcode(name).Forms[0].Operation] = true
		}
	}
	for _, name := range slices.Concat(
		slices.Collect(maps.Keys(operations)), slices.Collect(maps.Keys(forms)), slices.Collect(maps.Keys(conditionalMoves)),
		slices.Collect(maps.Keys(narrowTransfers)), slices.Collect(maps.Keys(crossLaneForms)), slices.Collect(maps.Keys(packedOperations)),
	) {
		// Not every bitwise operation has each of its forms.
		isProduct := strings.Contains(string(name), "exec_b") || strings.Contains(string(name), "n1_b")
		if !exists[name] && !isProduct {
			t.Errorf("%s is no operation", name)
		}
	}
}
