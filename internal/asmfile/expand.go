package asmfile

import (
	"errors"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
)

// statement is a label, an instruction or a run of data among the code.
type statement struct {
	text string
	line int
	kind statementKind
	encoding
	source  *Source
	version int // of the symbols, when it was read
}

type statementKind uint8

const (
	operation statementKind = iota
	label
	heading // llvm-objdump's label, which may start a kernel
	words
)

// expansion runs a file's directives, and keeps what they leave and declare.
type expansion struct {
	options Options

	statements []statement
	operations int
	warnings   []Warning
	declarations

	symbols      symbols
	macros       map[string]*macro
	conditions   []condition
	calls, depth int // of macros so far, and of the bodies being replayed
	budget       budget
}

// These end a macro, and the file.
var (
	errExitMacro = errors.New(".exitm")
	errEnd       = errors.New(".end")
)

func expand(text string, options Options) (*expansion, error) {
	if strings.Contains(text[:min(len(text), 64)], "\x00") {
		return nil, diag.Malformedf("the file starts with NUL bytes, so it is not text; for a code object, send the output of llvm-objdump -d")
	}
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	x := &expansion{options: options, macros: map[string]*macro{}, declarations: newDeclarations(), budget: budget{exert: options.Exert}}
	x.symbols = symbols{history: map[string][]definition{}, budget: &x.budget}
	if options.GPU != nil {
		x.symbols.describe(options.GPU.ID)
	}
	source := &fileLines{rest: text}
	if err := x.run(source); errors.Is(err, errEnd) {
		return x, nil
	} else if errors.Is(err, errExitMacro) {
		return nil, diag.OnLine(syntaxErrorf(".exitm is outside any macro"), source.number)
	} else if err != nil {
		return nil, err
	}
	return x, source.checkEnd()
}

// run takes every line of a file or a body, which must close the conditionals that it opens.
func (x *expansion) run(source lines) error {
	outer := x.conditions
	x.conditions = nil
	defer func() { x.conditions = outer }()
	for {
		l, more := x.next(source)
		if !more {
			break
		}
		err := x.budget.err
		if err == nil {
			err = x.take(source, l)
		}
		if err != nil {
			return diag.OnLine(err, l.number)
		}
	}
	if len(x.conditions) > 0 {
		return diag.OnLine(syntaxErrorf("this .if has no .endif"), x.conditions[0].line)
	}
	return nil
}

// next pays for a line.
func (x *expansion) next(source lines) (line, bool) {
	l, more := source.next()
	x.budget.spend(1, len(l.code))
	return l, more
}

func (x *expansion) take(source lines, l line) error {
	name, rest := cutName(l.code)
	for name != "" && strings.HasPrefix(rest, ":") && !isDisassemblyTitle(l.code) {
		if !x.skipping() && x.section.isCode {
			if err := x.emit(label, name, l); err != nil {
				return err
			}
		}
		l.code = strings.TrimSpace(rest[1:])
		name, rest = cutName(l.code)
	}
	if strings.HasPrefix(name, ".") {
		if isConditional, err := x.conditional(strings.ToLower(name), rest, l.number); isConditional {
			return err
		}
	}
	switch m := x.macros[name]; {
	case l.code == "" || x.skipping():
		return nil
	case name != "" && strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "=="):
		return x.symbols.set(name, rest[1:])
	case m != nil:
		return x.call(m, rest, l.number)
	case strings.HasPrefix(name, "."):
		return x.directive(source, strings.ToLower(name), rest, l)
	}
	if taken, err := x.disassemblyLine(l); taken {
		return err
	}
	return x.emit(operation, l.code, l)
}

func (x *expansion) emit(kind statementKind, text string, l line) error {
	if kind == operation || kind == words {
		if x.operations++; x.operations > ir.MaxInstructions {
			return diag.TooLargef("a file may have %d instructions, after expansion; split it", ir.MaxInstructions)
		}
	} else if len(x.statements)-x.operations >= MaxSymbols {
		return tooMany("labels")
	}
	x.statements = append(x.statements, statement{text, l.number, kind, l.encoding, x.source, x.symbols.freeze()})
	return nil
}

func tooMany(what string) error {
	return diag.TooLargef("a file may have %d %s; split it", MaxSymbols, what)
}

// budget bounds the work of expansion. After the first failure it stays failed.
type budget struct {
	lines, bytes, reported int
	exert                  func(lines int) error
	err                    error
}

var errTooLong = diag.TooLargef("a file may expand to %d lines and %d MiB; look for a macro that calls itself, or a large .rept count", MaxExpandedLines, MaxExpandedBytes>>20)

func (b *budget) spend(lines, bytes int) {
	const bytesPerLine, reportEvery = 64, 1024
	b.lines, b.bytes = b.lines+lines, b.bytes+bytes
	switch work := b.lines + b.bytes/bytesPerLine; {
	case b.err != nil:
	case b.lines > MaxExpandedLines || b.bytes > MaxExpandedBytes:
		b.err = errTooLong
	case work >= b.reported+reportEvery && b.exert != nil:
		b.err, b.reported = b.exert(work-b.reported), work
	}
}
