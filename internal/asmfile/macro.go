package asmfile

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
)

const maxParameters = 256

type macro struct {
	name       string
	parameters []parameter
	body       []line
	calls      int
}

type parameter struct {
	name, fallback   string
	required, greedy bool
}

// The directives that open a body, with those that close it.
var (
	macroBrackets  = brackets{[]string{".macro"}, []string{".endm", ".endmacro"}}
	repeatBrackets = brackets{[]string{".rept", ".rep", ".irp", ".irpc"}, []string{".endr"}}
)

type brackets struct{ open, close []string }

// body reads up to the directive that closes the one just read.
func (x *expansion) body(source lines, b brackets) (body []line, err error) {
	for depth := 1; x.limits.err() == nil; {
		l, more := x.next(source)
		if !more {
			return nil, syntaxErrorf("there is no %s for this line", b.close[0])
		}
		name, _ := cutName(l.code)
		name = strings.ToLower(name)
		if slices.Contains(b.open, name) {
			depth++
		} else if slices.Contains(b.close, name) {
			depth--
			if depth == 0 {
				return body, nil
			}
		}
		body = append(body, l)
		if len(body) > 2*ir.MaxInstructions {
			return nil, diag.TooLargef("a macro or a repetition may have %d lines", 2*ir.MaxInstructions)
		}
	}
	return nil, x.limits.err()
}

func (x *expansion) defineMacro(source lines, header string) (err error) {
	m := &macro{}
	m.name, header = cutName(header)
	if m.name == "" {
		return syntaxErrorf("a macro needs a name")
	}
	if x.macros[m.name] != nil {
		return syntaxErrorf("the macro %s is already defined", diag.Quote(m.name))
	}
	if len(x.macros) == MaxSymbols {
		return tooMany("macros")
	}
	for header = afterComma(header); header != ""; header = afterComma(header) {
		var p parameter
		p.name, header = cutName(header)
		if p.name == "" || len(m.parameters) == maxParameters {
			return syntaxErrorf("expected one of at most %d parameters at %s", maxParameters, diag.Quote(header))
		}
		if rest, qualified := strings.CutPrefix(header, ":"); qualified {
			var qualifier string
			qualifier, header = cutName(strings.TrimSpace(rest))
			p.required, p.greedy = strings.EqualFold(qualifier, "req"), strings.EqualFold(qualifier, "vararg")
		}
		if rest, hasDefault := strings.CutPrefix(header, "="); hasDefault {
			p.fallback, header = cutArgument(strings.TrimSpace(rest))
		}
		m.parameters = append(m.parameters, p)
		x.limits.spend(1, 0)
	}
	m.body, err = x.body(source, macroBrackets)
	x.macros[m.name] = m
	return err
}

// cutArgument splits an argument off. A blank ends one as a comma does, unless an operator follows it.
func cutArgument(text string) (argument, rest string) {
	const operators = "+-*/%=|^&!<>~"
	depth, quoted, end := 0, false, 0
scan:
	for ; end < len(text); end++ {
		switch c := text[end]; {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case depth > 0:
		case c == ',':
			break scan
		case c == ' ' || c == '\t':
			next := strings.TrimLeft(text[end:], " \t")
			after := strings.TrimLeft(next, operators)
			if after == next {
				break scan
			}
			end = len(text) - len(strings.TrimLeft(after, " \t")) - 1
		}
	}
	return unquote(text[:end]), strings.TrimSpace(text[end:])
}

func (m *macro) bind(arguments string) ([]string, error) {
	values := make([]string, len(m.parameters))
	for position := 0; arguments != ""; position++ {
		if name, rest := cutName(arguments); strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "==") {
			position = slices.IndexFunc(m.parameters, func(p parameter) bool { return p.name == name })
			if position < 0 {
				return nil, syntaxErrorf("the macro %s has no parameter %s", diag.Quote(m.name), diag.Quote(name))
			}
			arguments = strings.TrimSpace(rest[1:])
		}
		if position >= len(values) {
			return nil, syntaxErrorf("the macro %s takes %d arguments; %s is one too many", diag.Quote(m.name), len(values), diag.Quote(arguments))
		}
		if m.parameters[position].greedy {
			values[position] = arguments
			break
		}
		values[position], arguments = cutArgument(arguments)
		arguments = afterComma(arguments)
	}
	for i, p := range m.parameters {
		if values[i] == "" {
			values[i] = p.fallback
			if p.required {
				return nil, syntaxErrorf("the macro %s needs a value for %s", diag.Quote(m.name), diag.Quote(p.name))
			}
		}
	}
	return values, nil
}

func (x *expansion) call(m *macro, arguments string, number int) error {
	values, err := m.bind(arguments)
	if err != nil {
		return err
	}
	b := &bindings{parameters: m.parameters, values: values, serial: x.calls, round: m.calls, limits: x.limits}
	x.calls, m.calls = x.calls+1, m.calls+1
	x.limits.spend(0, len(values))
	if err := x.replay(&bodyLines{rest: m.body, bindings: b, number: number}); !errors.Is(err, errExitMacro) {
		return err
	}
	return nil
}

func (x *expansion) replay(body *bodyLines) error {
	if x.depth == asm.MaxNesting {
		return diag.TooLargef("macros and repetitions may nest %d deep; look for a macro that calls itself", asm.MaxNesting)
	}
	x.depth++
	err := x.run(body)
	x.depth--
	if err != nil {
		return err
	}
	return x.limits.err()
}

func (x *expansion) repeat(source lines, expression string) error {
	count, err := x.symbols.constant(expression)
	if err != nil {
		return err
	}
	body, err := x.body(source, repeatBrackets)
	switch {
	case err != nil:
		return err
	case count < 0:
		return syntaxErrorf("the count of a .rept is %d; it must not be negative", count)
	case count > int64(MaxExpandedLines/max(len(body), 1)):
		return errTooLong
	case len(body) == 0:
		x.limits.spend(int(count), 0)
		return x.limits.err()
	}
	for i := 0; i < int(count) && err == nil; i++ {
		err = x.replay(&bodyLines{rest: body, bindings: &bindings{serial: noSerial, round: i, limits: x.limits}})
	}
	return err
}

// repeatFor runs .irp, or .irpc, whose values are the characters of one word.
func (x *expansion) repeatFor(source lines, header string, byCharacter bool) error {
	name, list := cutName(header)
	body, err := x.body(source, repeatBrackets)
	list = afterComma(list)
	if byCharacter {
		list = unquote(list)
	}
	for i := 0; list != "" && err == nil; i++ {
		var value string
		if byCharacter {
			value, list = list[:1], list[1:]
		} else {
			value, list = cutArgument(list)
			list = afterComma(list)
		}
		b := &bindings{parameters: []parameter{{name: name}}, values: []string{value}, serial: x.calls, round: i, limits: x.limits}
		err = x.replay(&bodyLines{rest: body, bindings: b})
	}
	return err
}

// bindings are what a backslash stands for in a body.
type bindings struct {
	parameters    []parameter
	values        []string
	serial, round int // \@ and \+
	limits        textLimits
}

const noSerial = -1

func (b *bindings) substitute(code string) string {
	if !strings.Contains(code, `\`) {
		return code
	}
	var result strings.Builder
	result.Grow(2 * len(code))
	for b.limits.err() == nil {
		before, after, found := strings.Cut(code, `\`)
		result.WriteString(before)
		if !found {
			break
		}
		var value string
		value, code = b.resolve(after)
		b.limits.spend(0, len(value)+len(b.parameters)/8)
		result.WriteString(value)
	}
	return strings.TrimSpace(result.String())
}

// resolve reads what follows a backslash.
func (b *bindings) resolve(text string) (value, rest string) {
	switch {
	case strings.HasPrefix(text, "()"):
		return "", text[2:]
	case strings.HasPrefix(text, "@") && b.serial != noSerial:
		return strconv.Itoa(b.serial), text[1:]
	case strings.HasPrefix(text, "+"):
		return strconv.Itoa(b.round), text[1:]
	}
	name, _ := cutName(text)
	name, _, _ = strings.Cut(name, "@")
	for i, p := range b.parameters {
		if p.name == name {
			return b.values[i], text[len(name):]
		}
	}
	return `\`, text
}
