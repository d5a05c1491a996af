package formula

import (
	"math"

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
			case constant:
				top++
				for i := range stack[top] {
					stack[top][i] = s.value
				}
			case variable:
				top++
				copy(stack[top][:n], inputs[s.value][first:])
			case choose:
				top -= 2
				pick(stack[top][:n], stack[top+1][:n], stack[top+2][:n])
			default:
				top--
				if i, reason := s.apply(stack[top][:n], stack[top+1][:n], func(slot, item int) int64 { return stack[slot][item] }); reason != "" {
					return diag.Invalidf("bad_formula", "column %d: %s for %s", s.column, reason, name(first+i))
				}
			}
		}
		copy(out[first:], stack[0][:n])
	}
	return nil
}

// pick replaces each condition by one of two values.
func pick(conditions, ifSet, ifZero []int64) {
	for i, condition := range conditions {
		conditions[i] = ifZero[i]
		if condition != 0 {
			conditions[i] = ifSet[i]
		}
	}
}

// apply is combine, except that it passes over a fault in an item for which C would skip the step.
func (s *step) apply(xs, ys []int64, onStack func(slot, item int) int64) (item int, reason string) {
	for first := 0; ; first = item + 1 {
		item, reason = combine(s.op, xs[first:], ys[first:])
		item += first
		g := s.guard
		for reason != "" && g != nil && (onStack(g.slot, item) == 0) == g.whenZero {
			g = g.outer
		}
		if reason == "" || g == nil {
			return item, reason
		}
	}
}

const overflow = "the result overflows 64 bits"

// combine sets each xs[i] to xs[i] op ys[i], or says at which item it cannot, and why.
func combine(op operator, xs, ys []int64) (item int, reason string) {
	for i, y := range ys {
		x := xs[i]
		switch op {
		case plus:
			xs[i] = x + y
			if (xs[i] > x) != (y > 0) {
				return i, overflow
			}
		case minus:
			xs[i] = x - y
			if (xs[i] < x) != (y > 0) {
				return i, overflow
			}
		case times:
			xs[i] = x * y
			if productOverflows(x, y) {
				return i, overflow
			}
		case divide, remainder:
			switch {
			case y == 0:
				return i, "division by zero"
			case x < 0 || y < 0:
				return i, "division or remainder of a negative number, on which C and Python disagree,"
			case op == remainder:
				xs[i] = x % y
			default:
				xs[i] = x / y
			}
		case shiftLeft, shiftRight:
			if y < 0 || y > 63 {
				return i, "a shift by less than 0 or more than 63 overflows"
			}
			if op == shiftRight {
				xs[i] = x >> y
				continue
			}
			xs[i] = x << y
			if xs[i]>>y != x {
				return i, overflow
			}
		case and:
			xs[i] = x & y
		case xor:
			xs[i] = x ^ y
		case or:
			xs[i] = x | y
		default:
			xs[i] = 0
			if holds(op, x, y) {
				xs[i] = 1
			}
		}
	}
	return 0, ""
}

// holds applies an operator whose result is a truth.
func holds(op operator, x, y int64) bool {
	switch op {
	case less:
		return x < y
	case atMost:
		return x <= y
	case greater:
		return x > y
	case atLeast:
		return x >= y
	case equal:
		return x == y
	case unequal:
		return x != y
	case both:
		return x != 0 && y != 0
	}
	return x != 0 || y != 0
}

func productOverflows(x, y int64) bool {
	if uint64(x|y) <= math.MaxInt32 || x == 0 {
		return false
	}
	return x*y/x != y || x == -1 && y == math.MinInt64
}
