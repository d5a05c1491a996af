package rewrite

import (
	"cmp"
	"slices"
	"strings"
)

const byteOrderMark = "\ufeff"

// File is a text that remembers where each of its lines came from. It never changes; its methods return new files.
type File struct {
	mark  string // the byte-order mark, if the text has one
	lines []line
}

type line struct {
	text, end string
	origin    int // its number in the first text, or that of the line that it was written for
}

// NewFile divides a text into lines. As when a file is read, a line ends with LF, CRLF or a lone CR.
func NewFile(text string) (f File) {
	if rest, isMarked := strings.CutPrefix(text, byteOrderMark); isMarked {
		f.mark, text = byteOrderMark, rest
	}
	f.lines = make([]line, 0, CountLines(text))
	for text != "" {
		at, length := strings.IndexAny(text, "\r\n"), 1
		if at < 0 {
			at, length = len(text), 0
		} else if strings.HasPrefix(text[at:], "\r\n") {
			length = 2
		}
		f.lines = append(f.lines, line{text: text[:at], end: text[at : at+length], origin: len(f.lines) + 1})
		text = text[at+length:]
	}
	return f
}

// CountLines says how many lines NewFile would find.
func CountLines(text string) int {
	count := strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
	if text != "" && !strings.ContainsAny(text[len(text)-1:], "\r\n") {
		count++
	}
	return count
}

// Line returns the line that has a number, counted from 1, without its end.
func (f File) Line(number int) string { return f.lines[number-1].text }

// Len is the number of lines.
func (f File) Len() int { return len(f.lines) }

// Origin turns a line's number into the one that it had before any change. It leaves 0, which is no line, as it is.
func (f File) Origin(number int) int {
	if number == 0 {
		return 0
	}
	return f.lines[number-1].origin
}

func (f File) String() string {
	size := len(f.mark)
	for _, l := range f.lines {
		size += len(l.text) + len(l.end)
	}
	var text strings.Builder
	text.Grow(size)
	text.WriteString(f.mark)
	for _, l := range f.lines {
		text.WriteString(l.text)
		text.WriteString(l.end)
	}
	return text.String()
}

// Splice puts lines in place of Count others, from the one numbered First. With a Count of 0 they go before that one.
type Splice struct {
	First, Count int
	Lines        []string
}

// Splice returns the file with some splices made. They must lie within the file, and must not overlap.
// New lines take the line end of the place where they go.
func (f File) Splice(splices []Splice) File {
	splices = slices.Clone(splices)
	slices.SortStableFunc(splices, func(a, b Splice) int { return cmp.Or(a.First-b.First, a.Count-b.Count) })
	lines, copied := make([]line, 0, len(f.lines)+len(splices)), 0
	for _, s := range splices {
		first := f.lines[s.First-1]
		lines, copied = append(lines, f.lines[copied:s.First-1]...), s.First-1+s.Count
		end := cmp.Or(first.end, f.lines[max(s.First-2, 0)].end, "\n") // The file's last line may have none.
		for _, text := range s.Lines {
			lines = append(lines, line{text: text, end: end, origin: first.origin})
		}
		if s.Count > 0 && len(s.Lines) > 0 {
			lines[len(lines)-1].end = f.lines[copied-1].end
		}
	}
	return File{mark: f.mark, lines: append(lines, f.lines[copied:]...)}
}

// Indent returns the blanks that a line starts with.
func Indent(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
