package asm

import (
	"strings"

	"ldsperf/internal/diag"
)

// Symbols gives the values of the names that an assembly file has set.
type Symbols func(name string) (int64, bool)

// scanner reads one line. After the first failure it stands at the end, so callers check once.
type scanner struct {
	text    string
	pos     int
	symbols Symbols
	depth   int
	// unresolved is the first name since it was cleared that has no value.
	unresolved string
	err        error
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = diag.Invalidf("bad_syntax", format, args...)
	}
	s.pos = len(s.text)
}

func (s *scanner) failExpecting(what string) {
	if s.peek() == 0 {
		s.fail("expected %s at the end of %s", what, diag.Quote(s.text))
	} else {
		s.fail("expected %s at %s", what, diag.Quote(s.text[s.pos:]))
	}
}

// peek skips blanks and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.pos < len(s.text); s.pos++ {
		if c := s.text[s.pos]; c != ' ' && c != '\t' {
			return max(c, 1)
		}
	}
	return 0
}

// nextIs looks past blanks without moving.
func (s *scanner) nextIs(c byte) bool {
	ahead := *s
	return ahead.peek() == c
}

func (s *scanner) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.pos++
	return true
}

func (s *scanner) expect(c byte) {
	if !s.accept(c) {
		s.failExpecting(string(c))
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsNameByte reports whether a symbol's name may have the byte.
func IsNameByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '.' || c == '$' || c == '@' || c == '?'
}

// word reads a name or a number; it is empty if none is next.
func (s *scanner) word() string {
	s.peek()
	start := s.pos
	for s.pos < len(s.text) && IsNameByte(s.text[s.pos]) {
		s.pos++
	}
	return s.text[start:s.pos]
}

// skipGroup passes over the bracket that is next and all up to its partner.
func (s *scanner) skipGroup() {
	for open := 0; s.pos < len(s.text); {
		switch s.text[s.pos] {
		case '(', '[':
			open++
		case ')', ']':
			open--
		}
		if s.pos++; open == 0 {
			return
		}
	}
	s.fail("a bracket is not closed in %s", diag.Quote(s.text))
}

// endsPlainCode has the characters that can start or end a comment or a string, or escape another.
var endsPlainCode = [256]bool{';': true, '#': true, '/': true, '"': true, '\\': true}

// StripComments returns a line's code. A block comment may be open before the line, and after it.
func StripComments(line string, open bool) (code string, stillOpen bool) {
	var before strings.Builder
	start, quoted := 0, false
	for i := 0; i < len(line); i++ {
		c := line[i]
		if !open && !endsPlainCode[c] {
			continue
		}
		switch pair := line[i:min(i+2, len(line))]; {
		case open:
			if pair == "*/" {
				open, start = false, i+2
				i++
			}
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case pair == "/*":
			before.WriteString(line[start:i] + " ")
			open = true
			i++
		case c == ';' || pair == "//" || c == '#':
			line = line[:i]
		}
	}
	if open {
		start = len(line)
	}
	return strings.TrimSpace(before.String() + line[start:]), open
}
