// Package formula evaluates the integer formulas with which callers describe
// addresses. A formula means what it would in C and in Python; where the two
// differ, as on dividing a negative number, it is an error.
package formula

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"ldsperf/internal/diag"
)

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

// step pushes a constant (INT) or a variable (IDENT), or applies an operator to the stack's top two.
type step struct {
	op     syntax.Token
	value  int64 // the constant, or the variable's index
	column int32
}

var operators = []syntax.Token{
	syntax.STAR, syntax.SLASH, syntax.SLASHSLASH, syntax.PERCENT, syntax.PLUS, syntax.MINUS,
	syntax.LTLT, syntax.GTGT, syntax.AMP, syntax.CIRCUMFLEX, syntax.PIPE,
}

// Parse reads a formula of the named variables, which may be written in any case.
func Parse(text string, variables ...string) (*Formula, error) {
	if len(text) > MaxBytes {
		return nil, diag.TooLargef("a formula may have %d bytes and this has %d; simplify it, or send a list", MaxBytes, len(text))
	}
	c := compiler{variables: variables}
	line := strings.TrimLeft(lineBreaks.Replace(text), " ")
	c.indent = int32(len(text) - len(line))
	// Starlark has comments and strings, which must not hide part of a formula.
	if i := strings.IndexFunc(line, isDisallowed); i >= 0 {
		return nil, c.refuse(int32(i+1), "unexpected "+diag.Quote(string([]rune(line[i:])[0])))
	}
	tree, err := (&syntax.FileOptions{}).ParseExpr("", line, 0)
	if fault, ok := errors.AsType[syntax.Error](err); ok {
		return nil, c.refuse(explainSyntax(line, fault))
	}
	if err != nil {
		return nil, err
	}
	if err := c.compile(tree, 0); err != nil {
		return nil, err
	}
	return &c.Formula, nil
}

// Operations is the work of one evaluation.
func (f *Formula) Operations() int { return len(f.steps) }

const octalRefusal = "octal is not accepted; write the number in decimal"

var (
	plainWords = strings.NewReplacer("end of file", "the end of the formula", "primary expression", "a number, a name or (")
	lastToken  = regexp.MustCompile(`([A-Za-z_]\w*|\*\*|\W|\b\d+|\b0[bBxX]\w+)\z`)
)

// explainSyntax rewords Starlark's complaint. Where the parser has a whole operand and cannot go on, it reports the end of the next token.
func explainSyntax(line string, fault syntax.Error) (column int32, reason string) {
	token := lastToken.FindString(line[:min(max(int(fault.Pos.Col)-1, 0), len(line))])
	start := fault.Pos.Col - int32(len(token))
	switch {
	case strings.Contains(fault.Msg, "octal"):
		return start, octalRefusal
	case strings.HasSuffix(fault.Msg, "want EOF"), strings.HasSuffix(fault.Msg, "want ')'") && !strings.Contains(fault.Msg, "end of file"):
		return start, "got " + diag.Quote(token) + ", want an operator"
	}
	return fault.Pos.Col, plainWords.Replace(fault.Msg)
}

var lineBreaks = strings.NewReplacer("\n", " ", "\r", " ", "\t", " ")

func inWord(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_'
}

func isDisallowed(r rune) bool { return !inWord(r) && !strings.ContainsRune(" ()~*/%+-<>&^|", r) }

type compiler struct {
	Formula
	variables []string
	indent    int32 // columns trimmed from the start
	height    int   // of the stack after the steps so far
}

func (c *compiler) compile(node syntax.Expr, nesting int) error {
	if nesting > MaxNesting {
		return diag.TooLargef("a formula may nest %d deep; remove parentheses that are not needed", MaxNesting)
	}
	switch node := node.(type) {
	case *syntax.ParenExpr:
		return c.compile(node.X, nesting+1)
	case *syntax.Literal:
		value, ok := node.Value.(int64)
		if !ok {
			return c.refuse(node.TokenPos.Col, diag.Quote(node.Raw)+" is not a 64-bit integer")
		}
		if strings.ContainsAny(node.Raw, "oO") {
			return c.refuse(node.TokenPos.Col, octalRefusal)
		}
		c.push(syntax.INT, value)
		return nil
	case *syntax.Ident:
		index := slices.Index(c.variables, strings.ToLower(node.Name))
		if index < 0 {
			return c.refuse(node.NamePos.Col, "unknown name "+diag.Quote(node.Name))
		}
		c.push(syntax.IDENT, int64(index))
		return nil
	case *syntax.UnaryExpr:
		// -x is 0-x and ~x is -1^x, so evaluation needs no unary steps.
		switch node.Op {
		case syntax.MINUS, syntax.PLUS:
			c.push(syntax.INT, 0)
			return c.apply(node.Op, node.OpPos, node.X, nesting+1)
		case syntax.TILDE:
			c.push(syntax.INT, -1)
			return c.apply(syntax.CIRCUMFLEX, node.OpPos, node.X, nesting+1)
		}
	case *syntax.BinaryExpr:
		if !slices.Contains(operators, node.Op) {
			return c.refuse(node.OpPos.Col, "unknown operator "+node.Op.String())
		}
		if err := c.compile(node.X, nesting); err != nil {
			return err
		}
		return c.apply(node.Op, node.OpPos, node.Y, nesting)
	}
	return c.refuse(syntax.Start(node).Col, "not integer arithmetic")
}

func (c *compiler) push(op syntax.Token, value int64) {
	c.steps = append(c.steps, step{op: op, value: value})
	c.height++
	c.depth = max(c.depth, c.height)
}

// apply compiles an operator whose left operand is already on the stack.
func (c *compiler) apply(op syntax.Token, at syntax.Position, right syntax.Expr, nesting int) error {
	if err := c.compile(right, nesting); err != nil {
		return err
	}
	c.steps = append(c.steps, step{op: op, column: at.Col + c.indent})
	c.height--
	return nil
}

func (c *compiler) refuse(column int32, reason string) error {
	return diag.Invalidf("bad_formula", "column %d: %s; a formula has integers, %s, parentheses and ~ * / // %% + - << >> & ^ |",
		column+c.indent, reason, strings.Join(c.variables, ", "))
}
