package isa

import (
	"regexp"
	"strconv"
)

// matrixInput finds the bits of the type that follows a matrix instruction's shape, and its number of blocks.
var matrixInput = regexp.MustCompile(`_\d+x\d+x\d+_?(?:\d+b_)?[a-z]+(\d+)`)

// InputBytes is the size of the elements that a matrix instruction multiplies, with 1 for those that are packed. It is 0 for other instructions.
func (f *Form) InputBytes() int {
	if !f.Traits.Has(MFMA | WMMA) {
		return 0
	}
	match := matrixInput.FindStringSubmatch(string(f.Operation))
	if match == nil {
		return 0
	}
	bits, _ := strconv.Atoi(match[1]) // The pattern admits only digits.
	return max(bits/8, 1)
}
