package formula

import (
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/work"
)

// MaxOperations bounds the work of all the formulas in one request.
const MaxOperations = 200_000_000

// Limit is MaxOperations, for a work.Budget. It reports nothing to the meter,
// because a formula may be charged for long before it is evaluated.
var Limit = work.Limit{
	Steps:    MaxOperations,
	Exceeded: diag.TooLargef("the formulas of one request may take %d operations (each term and operator, for each value); split the request", MaxOperations),
}

// LeastOperations is a lower bound on a formula's Operations that needs no
// parsing: it counts the terms, and one operator between each two, but for the second half of a ?:.
func LeastOperations(text string) int {
	if len(text) > MaxBytes {
		return 0 // Parse will refuse it, with a better message.
	}
	terms := 0
	for range strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) }) {
		terms++
	}
	return max(2*terms-1-strings.Count(text, "?"), 0)
}
