// Package diag holds what the other packages say about their input: errors that
// name the element at fault, and warnings that ride along with results.
package diag

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Kind is the way in which an input is wrong.
type Kind uint8

// The kinds of bad input.
const (
	Invalid   Kind = iota // well formed, but not acceptable
	Malformed             // not in the format at all
	TooLarge              // over a limit
)

// Error is a fault in the caller's input. Any other error is a fault of ours.
type Error struct {
	Kind    Kind
	Code    string
	Pointer string // a JSON pointer into the input
	Line    int    // counted from 1, where the input is text
	Detail  string
}

func (e *Error) Error() string {
	text := e.Detail
	if e.Line > 0 {
		text = fmt.Sprintf("line %d: %s", e.Line, text)
	}
	if e.Pointer != "" {
		text = e.Pointer + ": " + text
	}
	return text
}

// Invalidf reports input that cannot be accepted. The text should say what would be.
func Invalidf(code, format string, args ...any) error {
	return &Error{Kind: Invalid, Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Malformedf reports input that is not in the expected format.
func Malformedf(format string, args ...any) error {
	return &Error{Kind: Malformed, Code: "malformed", Detail: fmt.Sprintf(format, args...)}
}

// TooLargef reports input that is over a limit. The text should name the limit and a remedy.
func TooLargef(format string, args ...any) error {
	return &Error{Kind: TooLarge, Code: "too_large", Detail: fmt.Sprintf(format, args...)}
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// At places err under the given field names and list indexes, outermost first.
// Nil, and errors that are not about input, pass through unchanged.
func At(err error, path ...any) error {
	inner, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	var prefix strings.Builder
	for _, step := range path {
		prefix.WriteString("/" + pointerEscapes.Replace(fmt.Sprint(step)))
	}
	placed := *inner
	placed.Pointer = prefix.String() + inner.Pointer
	return &placed
}

// OnLine gives err a line number, unless it has one.
func OnLine(err error, line int) error {
	inner, ok := errors.AsType[*Error](err)
	if !ok || inner.Line != 0 {
		return err
	}
	placed := *inner
	placed.Line = line
	return &placed
}

// Quote makes the caller's text fit for a message: quoted, escaped and short.
func Quote(text string) string {
	const longest = 80
	if utf8.RuneCountInString(text) > longest {
		return fmt.Sprintf("%.*q…", longest, text)
	}
	return strconv.Quote(text)
}

// Warning qualifies a result that was still given.
type Warning struct {
	Code    string
	Message string
}

// Warningf builds a warning.
func Warningf(code, format string, args ...any) Warning {
	return Warning{Code: code, Message: fmt.Sprintf(format, args...)}
}
