package asmfile

import (
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
)

// line is a line that is not blank, without its comments.
type line struct {
	code   string
	number int // in the file; what a macro expands to has the number of its call
	indent int
	encoding
	position ir.Position
	// printedSource is the "FILE:LINE" that llvm-objdump -l printed since the line before, if any.
	printedSource string
}

// afterLabel returns the line without its first label, given the code that follows that.
func (l line) afterLabel(rest string) line {
	if l.position.End > 0 {
		l.position.Start = l.position.End - int32(len(rest))
	}
	l.code, l.position.AfterLabel = rest, true
	return l
}

// lines gives the lines of a file or of a body, one at a time.
type lines interface{ next() (line, bool) }

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

type fileLines struct {
	rest        string
	number      int
	commentLine int // where the block comment that is open began
	disassembly
}

// hipcc -S puts the host's assembly in the same file, between these.
const (
	hostStart = "# __CLANG_OFFLOAD_BUNDLE____START__ host"
	hostEnd   = "# __CLANG_OFFLOAD_BUNDLE____END__ host"
)

func (f *fileLines) next() (line, bool) {
	for inHost := false; f.rest != ""; {
		var text string
		text, f.rest, _ = strings.Cut(f.rest, "\n")
		f.number++
		if text == "" {
			continue
		}
		inHost = strings.HasPrefix(text, hostStart) || inHost && !strings.HasPrefix(text, hostEnd)
		if inHost || f.skips(text) {
			continue
		}
		wasOpen := f.commentLine != 0
		code, open := asm.StripComments(text, wasOpen)
		if !open {
			f.commentLine = 0
		} else if f.commentLine == 0 {
			f.commentLine = f.number
		}
		if code == "" {
			continue
		}
		indent := len(text) - len(strings.TrimLeft(text, " \t"))
		position := ir.Position{LineText: text, CrossedByComment: wasOpen || open}
		if strings.HasPrefix(text[indent:], code) {
			position.Start, position.End = int32(indent), int32(indent+len(code))
		}
		l := line{code: code, number: f.number, indent: indent, encoding: printedEncoding(text), position: position, printedSource: f.source}
		f.source = ""
		return l, true
	}
	return line{}, false
}

func (f *fileLines) checkEnd() error {
	if f.commentLine != 0 {
		return diag.OnLine(syntaxErrorf("this comment has no */"), f.commentLine)
	}
	return nil
}

// bodyLines replays the body of a macro or a repetition.
type bodyLines struct {
	rest     []line
	bindings *bindings // or nil
	number   int       // of a macro's call, which every line takes; 0 in a repetition, whose lines keep their own
}

func (b *bodyLines) next() (line, bool) {
	if len(b.rest) == 0 {
		return line{}, false
	}
	l := b.rest[0]
	b.rest = b.rest[1:]
	if b.bindings != nil {
		l.code = b.bindings.substitute(l.code)
	}
	if b.number != 0 {
		l.number = b.number
	}
	if b.number != 0 || l.position.Origin == ir.FromMacro {
		l.position = ir.Position{Origin: ir.FromMacro}
	} else {
		l.position = ir.Position{Origin: ir.FromRepetition}
	}
	return l, true
}

func syntaxErrorf(format string, args ...any) error {
	return diag.Invalidf("bad_syntax", format, args...)
}

// cutName splits the name that text starts with, if any, from the rest.
func cutName(text string) (name, rest string) {
	end := 0
	for end < len(text) && asm.IsNameByte(text[end]) {
		end++
	}
	return text[:end], strings.TrimSpace(text[end:])
}

// firstName is the name that an expression starts with, inside any brackets.
func firstName(expression string) string {
	name, _ := cutName(strings.TrimLeft(expression, "( "))
	return name
}

func afterComma(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, ",")) }

func unquote(text string) string {
	if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		return text[1 : len(text)-1]
	}
	return text
}
