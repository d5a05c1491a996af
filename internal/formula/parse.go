package formula

import (
	"slices"
	"strconv"
	"strings"

	"ldsperf/internal/diag"
)

// binaryOperators has each one's precedence in C, which is above 0.
var binaryOperators = map[string]struct {
	op         operator
	precedence int
}{
	"*": {times, 9}, "/": {divide, 9}, "//": {divide, 9}, "%": {remainder, 9},
	"+": {plus, 8}, "-": {minus, 8},
	"<<": {shiftLeft, 7}, ">>": {shiftRight, 7},
	"<": {less, 6}, "<=": {atMost, 6}, ">": {greater, 6}, ">=": {atLeast, 6}, "==": {equal, 6}, "!=": {unequal, 6},
	"&": {and, 5}, "^": {xor, 4}, "|": {or, 3},
	"&&": {both, 2}, "||": {either, 1},
}

// Parse reads a formula of the named variables, which may be written in any case.
func Parse(text string, variables ...string) (*Formula, error) {
	if len(text) > MaxBytes {
		return nil, diag.TooLargef("a formula may have %d bytes and this has %d; simplify it, or send a list", MaxBytes, len(text))
	}
	p := parser{text: text, variables: variables, Formula: &Formula{steps: make([]step, 0, min(len(text), 16))}}
	if i := strings.IndexFunc(text, isDisallowed); i >= 0 {
		return nil, p.refuse(int32(i+1), "unexpected "+diag.Quote(string([]rune(text[i:])[0])))
	}
	p.next()
	if err := p.expression(); err != nil {
		return nil, err
	}
	return p.Formula, p.expect("", "an operator")
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' || r == '\r' || r == '\n' }

func inWord(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_'
}

func isDisallowed(r rune) bool {
	return !inWord(r) && !isBlank(r) && !strings.ContainsRune("()~*/%+-<>&^|=!?:", r)
}

type parser struct {
	*Formula
	text      string
	variables []string

	token   string // empty at the end
	column  int32  // of the token
	end     int    // of the token, in the text
	height  int    // of the stack after the steps so far
	nesting int
	guard   *guard
}

func (p *parser) next() {
	for p.end < len(p.text) && isBlank(rune(p.text[p.end])) {
		p.end++
	}
	start := p.end
	for p.end < len(p.text) && inWord(rune(p.text[p.end])) {
		p.end++
	}
	if rest := p.text[start:]; p.end == start && rest != "" {
		p.end++
		if len(rest) > 1 && (rest[1] == rest[0] || rest[1] == '=') && (binaryOperators[rest[:2]].precedence > 0 || rest[:2] == "**") {
			p.end++
		}
	}
	p.token, p.column = p.text[start:p.end], int32(start+1)
}

func (p *parser) expect(token, wanted string) error {
	if p.token != token {
		return p.unexpected(wanted)
	}
	p.next()
	return nil
}

func (p *parser) unexpected(wanted string) error {
	if p.token == "" {
		return p.refuse(p.column, "got the end of the formula, want "+wanted)
	}
	return p.refuse(p.column, "got "+diag.Quote(p.token)+", want "+wanted)
}

func (p *parser) refuse(column int32, reason string) error {
	return diag.Invalidf("bad_formula", "column %d: %s; a formula has integers, %s, parentheses and C's operators", column, reason, strings.Join(p.variables, ", "))
}

// emit adds a step, which leaves one value on the stack in place of so many.
func (p *parser) emit(s step, operands int) {
	s.guard = p.guard
	p.steps = append(p.steps, s)
	p.height += 1 - operands
	p.depth = max(p.depth, p.height)
}

// nested reads a part that lies one level deeper.
func (p *parser) nested(read func() error) error {
	if p.nesting == MaxNesting {
		return diag.TooLargef("a formula may nest %d deep; remove parentheses that are not needed", MaxNesting)
	}
	p.nesting++
	err := read()
	p.nesting--
	return err
}

// guarded reads an operand that counts only where the condition in a slot of the stack is zero, or only where it is not.
func (p *parser) guarded(slot int, whenZero bool, read func() error) error {
	p.guard = &guard{slot: slot, whenZero: whenZero, outer: p.guard}
	err := p.nested(read)
	p.guard = p.guard.outer
	return err
}

func (p *parser) expression() error {
	if _, err := p.binary(1); err != nil || p.token != "?" {
		return err
	}
	condition := p.height - 1
	p.next()
	if err := p.guarded(condition, false, p.expression); err != nil {
		return err
	}
	if err := p.expect(":", `":"`); err != nil {
		return err
	}
	err := p.guarded(condition, true, p.expression)
	p.emit(step{op: choose}, 3)
	return err
}

// binary reads operands that are joined by operators of at least some precedence. It returns the one that it applies last, or constant.
func (p *parser) binary(least int) (last operator, err error) {
	for err = p.operand(); err == nil; {
		found := binaryOperators[p.token]
		op, precedence := found.op, found.precedence
		if precedence < least {
			break
		}
		column, right := p.column, constant
		readRight := func() (err error) {
			right, err = p.binary(precedence + 1)
			return err
		}
		p.next()
		if op == both || op == either {
			err = p.guarded(p.height-1, op == either, readRight)
		} else {
			err = readRight()
		}
		if err == nil && (op.isComparison() || op.isBitwise()) && (last.isComparison() || right.isComparison()) {
			err = p.refuse(column, "C and Python group this differently, so put parentheses around the comparison or its operands")
		}
		p.emit(step{op: op, column: column}, 2)
		last = op
	}
	return last, err
}

// unaryOperators are each a binary one with a constant on its left, so evaluation needs no unary steps.
var unaryOperators = map[string]step{"-": {op: minus}, "+": {op: plus}, "~": {op: xor, value: -1}, "!": {op: equal}}

func (p *parser) operand() error {
	switch {
	case p.token == "(":
		p.next()
		if err := p.nested(p.expression); err != nil {
			return err
		}
		if p.token == "" {
			return p.unexpected("')'")
		}
		return p.expect(")", "an operator")
	case p.token != "" && '0' <= p.token[0] && p.token[0] <= '9':
		return p.number()
	case p.token != "" && inWord(rune(p.token[0])):
		index := slices.Index(p.variables, strings.ToLower(p.token))
		if index < 0 {
			return p.refuse(p.column, "unknown name "+diag.Quote(p.token))
		}
		p.emit(step{op: variable, value: int64(index)}, 0)
		p.next()
		return nil
	}
	unary, found := unaryOperators[p.token]
	if !found {
		return p.unexpected("a number, a name or (")
	}
	unary.column = p.column
	p.emit(step{op: constant, value: unary.value}, 0)
	p.next()
	err := p.nested(p.operand)
	p.emit(unary, 2)
	return err
}

func (p *parser) number() error {
	if p.token[0] == '0' && len(p.token) > 1 && strings.ContainsAny(p.token[1:2], "oO0123456789") && strings.Trim(p.token, "0") != "" {
		return p.refuse(p.column, "octal is not accepted; write the number in decimal")
	}
	value, err := strconv.ParseInt(p.token, 0, 64)
	if err != nil || strings.Contains(p.token, "_") {
		return p.refuse(p.column, diag.Quote(p.token)+" is not a 64-bit integer")
	}
	p.emit(step{op: constant, value: value}, 0)
	p.next()
	return nil
}
