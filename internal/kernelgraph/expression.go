package kernelgraph

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/kernelgraph/document"
)

// dataFlowTags lists the coordinates that the expressions in a value name, ascending. The value may be nil.
func dataFlowTags(v *document.Value) (tags []int, err error) {
	var visit func(*document.Value)
	visit = func(v *document.Value) {
		switch v.TextOf("type") {
		case "Kernel Argument": // computed by the host, before the kernel starts
		case "DataFlowTag":
			tag, bad := v.Integer("tag", math.MinInt32)
			tags = append(tags, tag)
			if bad != nil && err == nil {
				err = v.Errorf("bad_expression", "a DataFlowTag needs a whole number as its tag")
			}
		default:
			for i := range v.Items {
				visit(&v.Items[i])
			}
		}
	}
	if v != nil {
		visit(v)
	}
	slices.Sort(tags)
	return slices.Compact(tags), err
}

func operands(expression *document.Value) (found []*document.Value) {
	for _, key := range [...]string{"arg", "lhs", "rhs", "r1hs", "r2hs", "matA", "matB", "matC", "scaleA", "scaleB"} {
		if operand := expression.Get(key); operand.Get("type") != nil {
			found = append(found, operand)
		}
	}
	return found
}

func isLiteral(expression *document.Value) bool {
	return strings.HasPrefix(expression.TextOf("type"), "LiteralValue.")
}

// isConstant reports whether all of an expression's leaves are literals.
func isConstant(expression *document.Value) bool {
	inner := operands(expression)
	return isLiteral(expression) || len(inner) > 0 && !slices.ContainsFunc(inner, func(v *document.Value) bool { return !isConstant(v) })
}

// operator is an integer operation.
type operator struct {
	arity       int
	nonNegative bool // it refuses negative operands, with which the result would depend on their width and signedness
	apply       func(a, b, c int64) int64
}

// undefined is the result of dividing by zero. It does not fit 32 bits, so it is refused as an overflow is.
const undefined = math.MaxInt64

func divide(a, b int64) (quotient, remainder int64) {
	if b == 0 {
		return undefined, undefined
	}
	return a / b, a % b
}

func shiftLeft(a, b int64) int64 { return a << min(b, 31) }

var operators = map[string]operator{
	"Convert":          {1, false, func(a, _, _ int64) int64 { return a }},
	"Negate":           {1, false, func(a, _, _ int64) int64 { return -a }},
	"BitwiseNegate":    {1, false, func(a, _, _ int64) int64 { return ^a }},
	"Add":              {2, false, func(a, b, _ int64) int64 { return a + b }},
	"Subtract":         {2, false, func(a, b, _ int64) int64 { return a - b }},
	"Multiply":         {2, false, func(a, b, _ int64) int64 { return a * b }},
	"BitwiseAnd":       {2, false, func(a, b, _ int64) int64 { return a & b }},
	"BitwiseOr":        {2, false, func(a, b, _ int64) int64 { return a | b }},
	"BitwiseXor":       {2, false, func(a, b, _ int64) int64 { return a ^ b }},
	"Divide":           {2, true, func(a, b, _ int64) int64 { q, _ := divide(a, b); return q }},
	"Modulo":           {2, true, func(a, b, _ int64) int64 { _, r := divide(a, b); return r }},
	"ShiftL":           {2, true, func(a, b, _ int64) int64 { return shiftLeft(a, b) }},
	"LogicalShiftR":    {2, true, func(a, b, _ int64) int64 { return a >> b }},
	"ArithmeticShiftR": {2, true, func(a, b, _ int64) int64 { return a >> b }},
	"MultiplyAdd":      {3, false, func(a, b, c int64) int64 { return a*b + c }},
	"AddShiftL":        {3, true, func(a, b, c int64) int64 { return shiftLeft(a+b, c) }},
	"ShiftLAdd":        {3, true, func(a, b, c int64) int64 { return shiftLeft(a, b) + c }},
}

var integerType = regexp.MustCompile(`\AU?Int(8|16|32|64)\z`)

// evaluate computes a constant expression. It refuses whatever leaves 32 bits, rather than guess how it wraps.
func evaluate(expression *document.Value) (int32, error) {
	refuse := func(format string, args ...any) (int32, error) {
		return 0, expression.Errorf("bad_expression", "an unroll value must be a 32-bit integer, but "+format, args...)
	}
	name := expression.TextOf("type")
	if isLiteral(expression) {
		n, err := strconv.ParseInt(expression.TextOf("value"), 10, 32)
		if err != nil || !integerType.MatchString(strings.TrimPrefix(name, "LiteralValue.")) {
			return refuse("this one has the %s %s", diag.Quote(name), diag.Quote(expression.TextOf("value")))
		}
		return int32(n), nil
	}
	op, inner := operators[name], operands(expression)
	if to := expression.TextOf("dataType"); op.arity != len(inner) || name == "Convert" && to != "" && !integerType.MatchString(to) {
		return refuse("this %s cannot be evaluated as one; write it as a literal", diag.Quote(name))
	}
	var args [3]int64
	for i, operand := range inner {
		n, err := evaluate(operand)
		if err != nil {
			return 0, err
		}
		args[i] = int64(n)
		if n < 0 && op.nonNegative {
			return refuse("this %s of a negative number depends on its type; write it as a literal", name)
		}
	}
	result := op.apply(args[0], args[1], args[2])
	if result != int64(int32(result)) {
		return refuse("this %s overflows or divides by zero", name)
	}
	return int32(result), nil
}
