package layout

import (
	"strconv"
	"strings"
)

// expression is integer arithmetic that reads the same in C and as a formula. Operands of the
// bitwise operators are always bracketed, as C compilers and readers ask.
type expression struct {
	text string
	form form
	// If it is a shift to the right, these are its operands, so that two shifts can be made one.
	unshifted *expression
	right     int
}

// form is an expression's outermost operator.
type form uint8

const (
	atom form = iota
	product
	sum
	bitwise
	xorChain
)

func name(text string) expression { return expression{text: text, form: atom} }

// upTo brackets the expression unless it binds at least as tightly as a form.
func (e expression) upTo(loosest form) string {
	if e.form > loosest {
		return "(" + e.text + ")"
	}
	return e.text
}

func (e expression) plus(o expression) expression {
	return expression{text: e.upTo(sum) + " + " + o.upTo(sum), form: sum}
}

func (e expression) minus(o expression) expression {
	return expression{text: e.upTo(sum) + " - " + o.upTo(product), form: sum}
}

func (e expression) arithmetic(operator string, n int) expression {
	return expression{text: e.upTo(product) + operator + strconv.Itoa(n), form: product}
}

func (e expression) bitwise(operator string, n int) expression {
	return expression{text: e.upTo(atom) + " " + operator + " " + strconv.Itoa(n), form: bitwise}
}

func (e expression) times(n int) expression {
	if n == 1 {
		return e
	}
	return e.arithmetic("*", n)
}

func (e expression) over(n int) expression {
	if isPowerOfTwo(n) {
		return e.shifted(-log2(n))
	}
	return e.arithmetic("/", n)
}

func (e expression) modulo(n int) expression {
	if isPowerOfTwo(n) {
		return e.bitwise("&", n-1)
	}
	return e.arithmetic("%", n)
}

// shifted goes right for a negative count.
func (e expression) shifted(left int) expression {
	switch {
	case left > 0:
		return e.bitwise("<<", left)
	case left < 0 && e.unshifted != nil:
		return e.unshifted.shifted(left - e.right)
	case left < 0:
		shifted := e.bitwise(">>", -left)
		shifted.unshifted, shifted.right = &e, -left
		return shifted
	}
	return e
}

// xorBits is e ^ (source&bits)<<left.
func (e expression) xorBits(source expression, bits uint32, left int) expression {
	if bits == 0 {
		return e
	}
	first := e.upTo(atom)
	if e.form == xorChain {
		first = e.text
	}
	return expression{text: first + " ^ " + source.bitwise("&", int(bits)).shifted(left).upTo(atom), form: xorChain}
}

// inPython translates a formula to Python, which differs only in how it divides integers.
func inPython(text string) string { return strings.ReplaceAll(text, "/", "//") }
