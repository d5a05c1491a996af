// Package formula evaluates the integer formulas with which callers describe
// addresses. A formula means what it would in C. Where Python would read the
// same text another way, as on dividing a negative number, it is an error.
package formula

// Limits on one formula.
const (
	MaxBytes   = 1 << 10
	MaxNesting = 200
)

// Formula is a parsed formula. It is safe for concurrent use.
type Formula struct {
	steps []step // in postfix order
	depth int    // of the stack that the steps need
}

// Operations is the work of one evaluation.
func (f *Formula) Operations() int { return len(f.steps) }

// step pushes a constant or a variable, or applies an operator to the top of the stack.
type step struct {
	op     operator
	column int32
	value  int64  // the constant, or the variable's index
	guard  *guard // nil unless the step is in an operand that C may skip
}

// guard is the condition under which C evaluates an operand of ?:, && or ||. Every operand is evaluated here, for
// many items at once, so a fault counts only for an item that passes its guards. The condition is still on the stack.
type guard struct {
	slot     int
	whenZero bool
	outer    *guard
}

type operator uint8

const (
	constant operator = iota
	variable
	choose // takes three operands; all that follow take two
	times
	divide
	remainder
	plus
	minus
	shiftLeft
	shiftRight
	less
	atMost
	greater
	atLeast
	equal
	unequal
	and
	xor
	or
	both
	either
)

func (op operator) isComparison() bool { return less <= op && op <= unequal }
func (op operator) isBitwise() bool    { return and <= op && op <= or }
