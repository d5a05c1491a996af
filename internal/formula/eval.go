package formula

import (
	"math"

	"go.starlark.net/syntax"

	"ldsperf/internal/diag"
)

// blockSize is how many items each step handles at once, which spreads the cost of interpreting it.
const blockSize = 64

type block = [blockSize]int64

// Eval sets out[i] to the formula's value where variable v is inputs[v][i].
// An error has the operator's column, and calls the item what name says.
func (f *Formula) Eval(out []int64, inputs [][]int64, name func(item int) string) error {
	var shallow [6]block
	stack := shallow[:]
	if f.depth > len(stack) {
		stack = make([]block, f.depth)
	}
	for first := 0; first < len(out); first += blockSize {
		n := min(blockSize, len(out)-first)
		top := -1
		for _, s := range f.steps {
			switch s.op {
			case syntax.INT:
				top++
				for i := range stack[top] {
					stack[top][i] = s.value
				}
			case syntax.IDENT:
				top++
				copy(stack[top][:n], inputs[s.value][first:])
			default:
				top--
				if i, reason := combine(s.op, stack[top][:n], stack[top+1][:n]); reason != "" {
					return diag.Invalidf("bad_formula", "column %d: %s for %s", s.column, reason, name(first+i))
				}
			}
		}
		copy(out[first:], stack[0][:n])
	}
	return nil
}

const overflow = "the result overflows 64 bits"

// combine sets each xs[i] to xs[i] op ys[i], or says at which item it cannot, and why.
func combine(op syntax.Token, xs, ys []int64) (item int, reason string) {
	for i, y := range ys {
		x := xs[i]
		switch op {
		case syntax.PLUS:
			xs[i] = x + y
			if (xs[i] > x) != (y > 0) {
				return i, overflow
			}
		case syntax.MINUS:
			xs[i] = x - y
			if (xs[i] < x) != (y > 0) {
				return i, overflow
			}
		case syntax.STAR:
			xs[i] = x * y
			if productOverflows(x, y) {
				return i, overflow
			}
		case syntax.SLASH, syntax.SLASHSLASH, syntax.PERCENT:
			switch {
			case y == 0:
				return i, "division by zero"
			case x < 0 || y < 0:
				return i, "division or remainder of a negative number, on which C and Python disagree,"
			case op == syntax.PERCENT:
				xs[i] = x % y
			default:
				xs[i] = x / y
			}
		case syntax.LTLT, syntax.GTGT:
			if y < 0 || y > 63 {
				return i, "a shift by less than 0 or more than 63 overflows"
			}
			if op == syntax.GTGT {
				xs[i] = x >> y
				continue
			}
			xs[i] = x << y
			if xs[i]>>y != x {
				return i, overflow
			}
		case syntax.AMP:
			xs[i] = x & y
		case syntax.CIRCUMFLEX:
			xs[i] = x ^ y
		case syntax.PIPE:
			xs[i] = x | y
		}
	}
	return 0, ""
}

func productOverflows(x, y int64) bool {
	if uint64(x|y) <= math.MaxInt32 || x == 0 {
		return false
	}
	return x*y/x != y || x == -1 && y == math.MinInt64
}
