// Package rewrite changes assembly files.
package rewrite

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ldsperf/internal/diag"
)

const byteOrderMark = "\ufeff"

// Apply returns a file with the edits made. The lines that they do not touch stay byte for byte,
// and new lines take the indentation and the line end of the line that they are for.
//
// An edit that several findings share is made once. Lines inserted at one place keep the order of
// their edits. It is an error to edit a line that the file lacks, or to change one line in two ways.
func Apply(text string, edits []diag.Edit) (string, error) {
	changes, err := changesByLine(edits)
	if err != nil {
		return "", err
	}
	var result strings.Builder
	result.Grow(len(text))
	rest, marked := strings.CutPrefix(text, byteOrderMark)
	if marked {
		result.WriteString(byteOrderMark)
	}
	newline := "\n" // for a last line that has no end, that of the line before it
	for number := 1; rest != ""; number++ {
		var line, end string
		line, end, rest = cutLine(rest)
		if end != "" {
			newline = end
		}
		lines := changes[number].apply(line)
		if len(lines) > 0 {
			result.WriteString(strings.Join(lines, newline))
			result.WriteString(end)
		}
		delete(changes, number)
	}
	if len(changes) > 0 {
		return "", fmt.Errorf("an edit is for line %d, which the file does not have", slices.Min(slices.Collect(maps.Keys(changes))))
	}
	return result.String(), nil
}

// change is all that happens to one line.
type change struct {
	inserted    []string
	replacement *diag.Edit // a replace or a delete
}

func changesByLine(edits []diag.Edit) (map[int]change, error) {
	changes := map[int]change{}
	for _, edit := range edits {
		c := changes[edit.Line]
		switch edit.Action {
		case diag.InsertBefore:
			if !slices.Contains(c.inserted, edit.Text) {
				c.inserted = append(c.inserted, edit.Text)
			}
		case diag.Replace, diag.Delete:
			if c.replacement != nil && *c.replacement != edit {
				return nil, fmt.Errorf("two edits change line %d in different ways", edit.Line)
			}
			c.replacement = &edit
		default:
			return nil, fmt.Errorf("the edit of line %d has the unknown action %q", edit.Line, edit.Action)
		}
		changes[edit.Line] = c
	}
	return changes, nil
}

// apply returns the lines that take a line's place.
func (c change) apply(line string) (lines []string) {
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	add := func(text string) {
		for part := range strings.SplitSeq(text, "\n") {
			lines = append(lines, indent+part)
		}
	}
	for _, text := range c.inserted {
		add(text)
	}
	switch {
	case c.replacement == nil:
		lines = append(lines, line)
	case c.replacement.Action == diag.Replace:
		add(c.replacement.Text)
	}
	return lines
}

// cutLine splits off the first line. As when a file is read, a line ends with LF, CRLF or a lone CR.
func cutLine(text string) (line, end, rest string) {
	at := strings.IndexAny(text, "\r\n")
	if at < 0 {
		return text, "", ""
	}
	after := at + 1
	if strings.HasPrefix(text[at:], "\r\n") {
		after++
	}
	return text[:at], text[at:after], text[after:]
}
