// Package rewrite changes assembly files.
package rewrite

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ldsperf/internal/diag"
)

// Apply is File.Edit for a text.
func Apply(text string, edits []diag.Edit) (string, error) {
	edited, err := NewFile(text).Edit(edits)
	return edited.String(), err
}

// Edit returns the file with the edits made. The lines that they do not touch stay byte for byte,
// and new lines take the indentation and the line end of the line that they are for.
//
// An edit that several findings share is made once. Lines inserted at one place keep the order of
// their edits. It is an error to edit a line that the file lacks, or to change one line in two ways.
func (f File) Edit(edits []diag.Edit) (File, error) {
	changes, err := changesByLine(edits)
	if err != nil {
		return File{}, err
	}
	splices := make([]Splice, 0, len(changes))
	for _, number := range slices.Sorted(maps.Keys(changes)) {
		if number < 1 || number > len(f.lines) {
			return File{}, fmt.Errorf("an edit is for line %d, which the file does not have", number)
		}
		splices = append(splices, Splice{First: number, Count: 1, Lines: changes[number].apply(f.Line(number))})
	}
	return f.Splice(splices), nil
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
	indent := Indent(line)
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
