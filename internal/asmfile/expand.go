package asmfile

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/work"
)

// statement is a label, an instruction or a run of data among the code.
type statement struct {
	text string
	line int
	kind statementKind
	encoding
	position   ir.Position
	version    int      // of the symbols, when it was read
	directives []string // that must be printed before it: those that decide its address, and its symbols' values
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
	layout     []string // for the next statement
	warnings   []Warning
	declarations

	symbols      symbols
	macros       map[string]*macro
	conditions   []condition
	calls, depth int // of macros so far, and of the bodies being replayed
	limits       textLimits
}

// These end a macro, and the file.
var (
	errExitMacro = errors.New(".exitm")
	errEnd       = errors.New(".end")
)

func expand(ctx context.Context, text string, options Options) (*expansion, error) {
	if strings.Contains(text[:min(len(text), 64)], "\x00") {
		return nil, diag.Malformedf("the file starts with NUL bytes, so it is not text; for a code object, send the output of llvm-objdump -d")
	}
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	x := &expansion{options: options, macros: map[string]*macro{}, declarations: newDeclarations(), limits: newTextLimits(ctx)}
	x.symbols = symbols{history: map[string][]definition{}, limits: x.limits}
	if options.GPU != nil {
		x.symbols.describe(options.GPU.ID)
	}
	source := &fileLines{rest: text}
	switch err := x.run(source); {
	case errors.Is(err, errEnd):
		return x, nil
	case errors.Is(err, errExitMacro):
		return nil, diag.OnLine(syntaxErrorf(".exitm is outside any macro"), source.number)
	case err != nil:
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
		err := x.limits.err()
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

// next reads a line, and counts it against the limits.
func (x *expansion) next(source lines) (line, bool) {
	l, more := source.next()
	if more {
		x.limits.spend(1, len(l.code))
	}
	return l, more
}

// take runs one line: its labels, and then a directive, an assignment, a macro's call or an instruction.
func (x *expansion) take(source lines, l line) error {
	name, rest := cutName(l.code)
	for name != "" && strings.HasPrefix(rest, ":") && !isDisassemblyTitle(l.code) {
		if !x.skipping() && x.section.isCode {
			if err := x.emit(label, name, l); err != nil {
				return err
			}
		}
		l = l.afterLabel(strings.TrimSpace(rest[1:]))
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
		x.operations++
		if x.operations > ir.MaxInstructions {
			return diag.TooLargef("a file may have %d instructions, after expansion; split it", ir.MaxInstructions)
		}
	} else if len(x.statements)-x.operations >= MaxSymbols {
		return tooMany("labels")
	}
	l.position.Source = x.source
	x.statements = append(x.statements, statement{
		text: text, line: l.number, kind: kind, encoding: l.encoding, position: l.position, version: x.symbols.freeze(), directives: x.layout,
	})
	x.layout = nil
	return nil
}

func tooMany(what string) error {
	return diag.TooLargef("a file may have %d %s; split it", MaxSymbols, what)
}

var errTooLong = diag.TooLargef("a file may expand to %d lines and %d MiB; look for a macro that calls itself, or a large .rept count", MaxExpandedLines, MaxExpandedBytes>>20)

// textLimits bound the text that expansion goes through, both in lines and in bytes.
type textLimits struct{ lines, bytes *work.Budget }

func newTextLimits(ctx context.Context) textLimits {
	return textLimits{
		lines: work.NewBudget(ctx, work.Limit{Steps: MaxExpandedLines, UnitsPerStep: 200, Exceeded: errTooLong}),
		bytes: work.NewBudget(ctx, work.Limit{Steps: MaxExpandedBytes, UnitsPerStep: 3, Exceeded: errTooLong}),
	}
}

// spend counts text. A budget keeps its failure, so callers ask for it where they can stop.
func (t textLimits) spend(lines, bytes int) {
	_ = t.lines.Spend(lines)
	_ = t.bytes.Spend(bytes)
}

func (t textLimits) err() error { return cmp.Or(t.lines.Err(), t.bytes.Err()) }
