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
	run        *wordRun // of a words statement
}

type statementKind uint8

const (
	operation statementKind = iota
	label
	heading // llvm-objdump's label, which may start a kernel
	words
)

// expansion runs the directives of one target's code, and keeps what they leave and declare.
type expansion struct {
	options Options

	statements []statement
	operations int
	earlier    int      // operations, of the targets before this one
	wordBytes  int      // of the data among the code
	layout     []string // for the next statement
	warnings   []Warning
	declarations

	symbols      symbols
	macros       map[string]*macro
	conditions   []condition
	switchedOff  []int
	calls, depth int // of macros so far, and of the bodies being replayed
	limits       textLimits
}

// These end a macro, the file, and the code of one target.
var (
	errExitMacro  = errors.New(".exitm")
	errEnd        = errors.New(".end")
	errNextTarget = errors.New(".amdgcn_target")
)

// expand returns an expansion for each target of a file. The assembler takes only one
// target, so a file with several is files that were joined, and they share no declarations.
func expand(ctx context.Context, text string, options Options) ([]*expansion, error) {
	if strings.Contains(text[:min(len(text), 64)], "\x00") {
		return nil, diag.Malformedf("the file starts with NUL bytes, so it is neither text nor a code object, an offload bundle or a host file")
	}
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	source := &fileLines{rest: text}
	x := newExpansion(options, newTextLimits(ctx, text, options.AnyLength))
	const bytesPerLine, mostAtFirst = 48, 8192 // a guess at a compiler's output, which saves most of the growing
	x.statements = make([]statement, 0, min(len(text)/bytesPerLine, mostAtFirst))
	for all := []*expansion{x}; ; all = append(all, x) {
		switch err := x.run(source); {
		case errors.Is(err, errNextTarget):
			if len(all) == mostTargets {
				return nil, diag.OnLine(diag.TooLargef("a file may have %d targets; split it", mostTargets), source.number)
			}
			last := x
			x = newExpansion(options, last.limits)
			x.earlier = last.earlier + last.operations
			x.enterTarget(last.nextTargetID, source.number)
		case errors.Is(err, errEnd):
			return all, nil
		case errors.Is(err, errExitMacro):
			return nil, diag.OnLine(syntaxErrorf(".exitm is outside any macro"), source.number)
		case err != nil:
			return nil, err
		default:
			return all, source.checkEnd()
		}
	}
}

const mostTargets = 256

func newExpansion(options Options, limits textLimits) *expansion {
	x := &expansion{options: options, macros: map[string]*macro{}, declarations: newDeclarations(), limits: limits}
	x.symbols = symbols{history: map[string][]definition{}, limits: limits}
	if options.GPU != nil {
		x.symbols.describe(options.GPU.ID)
	}
	return x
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
	if l.printedSource != "" {
		x.locatePrinted(l.printedSource)
	}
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
	case l.code == "":
		return nil
	case x.skipping():
		if x.depth == 0 && !strings.HasPrefix(name, ".") {
			x.switchedOff = append(x.switchedOff, l.number)
		}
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
		if x.earlier+x.operations > ir.MaxInstructions+x.limits.extraLines {
			return errTooManyInstructions
		}
	} else if len(x.statements)-x.operations >= MaxSymbols+x.limits.extraLines {
		return tooMany("labels")
	}
	l.position.Source = x.source
	if kind == operation && l.address != noAddress && l.position.Origin == ir.Written {
		l.position.Address, l.position.HasAddress = l.address, true
	}
	x.statements = append(x.statements, statement{
		text: text, line: l.number, kind: kind, encoding: l.encoding, position: l.position, version: x.symbols.freeze(), directives: x.layout,
	})
	x.layout = nil
	return nil
}

var errTooManyInstructions = diag.TooLargef("a file may have %d instructions, after expansion; split it", ir.MaxInstructions)

func tooMany(what string) error {
	return diag.TooLargef("a file may have %d %s; split it", MaxSymbols, what)
}

var errTooLong = diag.TooLargef("a file may expand to %d lines and %d MiB; look for a macro that calls itself, or a large .rept count", MaxExpandedLines, MaxExpandedBytes>>20)

// textLimits bound the text that expansion goes through, both in lines and in bytes.
type textLimits struct {
	lines, bytes *work.Budget
	// With Options.AnyLength, every limit is raised by the file's own lines or bytes.
	extraLines, extraBytes int
}

func newTextLimits(ctx context.Context, text string, anyLength bool) (t textLimits) {
	if anyLength {
		t.extraLines, t.extraBytes = strings.Count(text, "\n"), len(text)
	}
	t.lines = work.NewBudget(ctx, work.Limit{Steps: MaxExpandedLines + t.extraLines, UnitsPerStep: 200, Exceeded: errTooLong})
	t.bytes = work.NewBudget(ctx, work.Limit{Steps: MaxExpandedBytes + t.extraBytes, UnitsPerStep: 3, Exceeded: errTooLong})
	return t
}

// spend counts text. A budget keeps its failure, so callers ask for it where they can stop.
func (t textLimits) spend(lines, bytes int) {
	_ = t.lines.Spend(lines)
	_ = t.bytes.Spend(bytes)
}

func (t textLimits) err() error { return cmp.Or(t.lines.Err(), t.bytes.Err()) }
