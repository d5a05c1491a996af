package asm

import (
	"strconv"
	"strings"

	"ldsperf/internal/diag"
)

// MaxNesting bounds expressions, conditionals and macros.
const MaxNesting = 200

// Evaluate works an expression out as the assembler does: shifts bind like
// products, bitwise operators tighter than sums, and a true comparison is -1.
// Where it names a symbol that has no value, that name is returned.
func Evaluate(text string, symbols Symbols) (value int64, unresolved string, err error) {
	s := scanner{text: text, symbols: symbols}
	if value = s.expression(); s.peek() != 0 {
		s.failExpecting("an operator")
	}
	return value, s.unresolved, s.err
}

func (s *scanner) expression() int64 { return s.binary(1) }

// operator returns the binary operator that is next, with its precedence, or 0.
func (s *scanner) operator() (string, int) {
	if s.peek() == 0 {
		return "", 0
	}
	switch pair := s.text[s.pos:min(s.pos+2, len(s.text))]; pair {
	case "||":
		return pair, 1
	case "&&":
		return pair, 2
	case "==", "!=", "<>", "<=", ">=":
		return pair, 3
	case "<<", ">>":
		return pair, 6
	}
	switch single := s.text[s.pos : s.pos+1]; single {
	case "<", ">":
		return single, 3
	case "+", "-":
		return single, 4
	case "|", "^", "&":
		return single, 5
	case "*", "/", "%":
		return single, 6
	}
	return "", 0
}

func (s *scanner) binary(least int) int64 {
	x := s.unary()
	for {
		op, precedence := s.operator()
		if precedence < least {
			return x
		}
		s.pos += len(op)
		x = s.apply(op, x, s.binary(precedence+1))
	}
}

func (s *scanner) apply(op string, x, y int64) int64 {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/", "%":
		if y == 0 {
			if s.unresolved == "" {
				s.fail("division by zero in %s", diag.Quote(s.text))
			}
			return 0
		}
		if op == "/" {
			return x / y
		}
		return x % y
	case "<<":
		return x << uint64(y)
	case ">>":
		return int64(uint64(x) >> uint64(y))
	case "|":
		return x | y
	case "^":
		return x ^ y
	case "&":
		return x & y
	case "&&":
		return oneIf(x != 0 && y != 0)
	case "||":
		return oneIf(x != 0 || y != 0)
	case "!=", "<>":
		return -oneIf(x != y)
	}
	return -oneIf(x < y && op[0] == '<' || x > y && op[0] == '>' || x == y && strings.HasSuffix(op, "="))
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func (s *scanner) nested(read func() int64) int64 {
	if s.depth++; s.depth > MaxNesting {
		s.err, s.pos = diag.TooLargef("an expression may nest %d deep", MaxNesting), len(s.text)
		return 0
	}
	value := read()
	s.depth--
	return value
}

func (s *scanner) unary() int64 {
	switch {
	case s.accept('-'):
		return -s.nested(s.unary)
	case s.accept('+'):
		return s.nested(s.unary)
	case s.accept('~'):
		return ^s.nested(s.unary)
	case s.accept('!'):
		return oneIf(s.nested(s.unary) == 0)
	case s.accept('('):
		value := s.nested(s.expression)
		s.expect(')')
		return value
	}
	word := s.word()
	switch {
	case word == "":
		s.failExpecting("a value")
		return 0
	case isDigit(word[0]):
		if word[0] != '0' { // Most numbers are decimal, which is quicker to read.
			if value, err := strconv.Atoi(word); err == nil {
				return int64(value)
			}
		}
		value, err := strconv.ParseUint(strings.TrimRight(word, "uUlL"), 0, 64) // the assembler ignores C's suffixes
		if err == nil && !strings.ContainsAny(word, "_oO") {                    // which Go's numbers may have, and the assembler's may not
			return int64(value)
		}
		if !IsLocalReference(word) {
			s.fail("%s is not a 64-bit integer", diag.Quote(word))
		}
	case s.pos < len(s.text) && s.text[s.pos] == '(':
		s.skipGroup() // hwreg(…), max(…) and the like
	case s.symbols != nil:
		if value, ok := s.symbols(word); ok {
			return value
		}
	}
	if s.unresolved == "" {
		s.unresolved = word
	}
	return 0
}

// IsLocalReference recognises "1f" and "1b", the next and the last label "1".
func IsLocalReference(word string) bool {
	rest := strings.TrimLeft(word, "0123456789")
	return rest != word && (rest == "f" || rest == "b")
}

// IsLocalLabel reports whether a label is a number, which code may define again and again.
func IsLocalLabel(name string) bool { return name != "" && isDigit(name[0]) }
