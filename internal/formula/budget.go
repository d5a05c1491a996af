package formula

import (
	"strings"

	"ldsperf/internal/diag"
)

// MaxOperations bounds the work of all the formulas in one request.
const MaxOperations = 200_000_000

// Budget counts a request's formula operations. The zero value has spent none.
type Budget struct{ spent int }

// Spend charges for evaluating f for so many items, and fails once that is too much.
func (b *Budget) Spend(f *Formula, items int) error { return b.spend(f.Operations() * items) }

// SpendOnGrid is Spend for every element of a grid.
func (b *Budget) SpendOnGrid(f *Formula, g *Grid) error { return b.spend(g.Operations(f)) }

// SpendAtLeast is Spend without parsing: it charges for a text's terms and one operator between each two.
func (b *Budget) SpendAtLeast(text string, items int) error {
	if len(text) > MaxBytes {
		return nil
	}
	terms := 0
	for range strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) }) {
		terms++
	}
	return b.spend(max(2*terms-1, 0) * items)
}

func (b *Budget) spend(operations int) error {
	if b.spent += operations; b.Exhausted() {
		return diag.TooLargef("the formulas of one request may take %d operations (each term and operator, for each value); split the request", MaxOperations)
	}
	return nil
}

// Exhausted reports whether Spend has failed.
func (b *Budget) Exhausted() bool { return b.spent > MaxOperations }
