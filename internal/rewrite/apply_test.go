package rewrite

import (
	"strings"
	"testing"

	"ldsperf/internal/diag"
)

func insert(line int, text string) diag.Edit {
	return diag.Edit{Line: line, Action: diag.InsertBefore, Text: text}
}

func replace(line int, text string) diag.Edit {
	return diag.Edit{Line: line, Action: diag.Replace, Text: text}
}

func remove(line int) diag.Edit { return diag.Edit{Line: line, Action: diag.Delete} }

func TestApply(t *testing.T) {
	for name, c := range map[string]struct {
		text  string
		edits []diag.Edit
		want  string
	}{
		"no edits":                 {"a \r\n\n\tb\rc", nil, "a \r\n\n\tb\rc"},
		"lines keep their numbers": {"a\nb\nc\n", []diag.Edit{replace(3, "z"), remove(1), insert(2, "x\ny")}, "x\ny\nb\nz\n"},
		"indentation":              {"a\n\t b ; c\n", []diag.Edit{insert(2, "x\ny")}, "a\n\t x\n\t y\n\t b ; c\n"},
		"CRLF":                     {"a\r\nb\r\nc", []diag.Edit{insert(1, "x"), remove(2), insert(3, "y")}, "x\r\na\r\ny\r\nc"},
		"a lone CR":                {"a\rb\r", []diag.Edit{replace(2, "x")}, "a\rx\r"},
		"a byte-order mark":        {"\ufeffa\n", []diag.Edit{insert(1, "x")}, "\ufeffx\na\n"},
		"several on one line":      {"a\n", []diag.Edit{replace(1, "z"), insert(1, "x"), insert(1, "y")}, "x\ny\nz\n"},
		"shared edits":             {"a\nb\n", []diag.Edit{insert(1, "x"), replace(2, "z"), insert(1, "x"), replace(2, "z")}, "x\na\nz\n"},
	} {
		if got, err := Apply(c.text, c.edits); err != nil || got != c.want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for words, edits := range map[string][]diag.Edit{
		"line 3, which":  {remove(3)},
		"line 0, which":  {insert(0, "x")},
		"different ways": {remove(1), replace(1, "x")},
		"unknown action": {{Line: 1, Action: "swap"}},
	} {
		if _, err := Apply("a\nb\n", edits); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}
