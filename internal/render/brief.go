package render

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"ldsperf"
)

// Brief writes an audit as a compiler would: a line for a kernel, and then its findings as file:line: severity: message.
type Brief struct {
	Colour bool
	All    bool   // shows every finding, and not only the worst
	Time   bool   // shows the prediction
	Folder string // that paths are shown relative to
	// SourceLine returns a line of a source file, or "" if it cannot be had.
	SourceLine func(file string, line int) string
}

// Unless All is set, a kernel shows this many findings that fail the gate or are errors, and this many warnings.
const (
	mostGrave    = 20
	mostWarnings = 3
)

// The parameters of the terminal's escape for styles.
const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	yellow = "1;33"
	cyan   = "1;36"
)

var severityStyles = map[ldsperf.Severity]string{ldsperf.SeverityError: red, ldsperf.SeverityWarning: yellow, ldsperf.SeverityNote: cyan}

func (b *Brief) styled(style, text string) string {
	if !b.Colour {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// Plain keeps a file's name or contents from moving a terminal's cursor.
func Plain(text string) string { return plain(text) }

// Counted puts a number before a noun, which it makes plural unless the number is 1.
func Counted(count int, noun string) string { return counted(count, noun) }

// Kernel writes a kernel's line and its findings, and returns how many findings it left out.
func (b *Brief) Kernel(w io.Writer, k *Judged) (hidden int) {
	b.writeHeading(w, k)
	graveLeft, warningsLeft := mostGrave, mostWarnings
	for _, group := range b.groups(k) {
		f, verdict := &k.Findings[group[0]], k.Verdicts[group[0]]
		switch {
		case b.All:
		case verdict.Known:
			continue
		case (verdict.Fails || f.Severity == ldsperf.SeverityError) && graveLeft > 0:
			graveLeft--
		case f.Rule == ldsperf.RuleIncomplete && f.Line == 0: // All the rest may depend on it.
		case f.Severity == ldsperf.SeverityWarning && f.Rule != ldsperf.RuleStall && warningsLeft > 0:
			warningsLeft--
		default:
			hidden += len(group)
			continue
		}
		b.writeFinding(w, k, f, len(group)-1)
	}
	if len(k.Buffers) > 0 {
		kernel{k.Kernel}.writeBuffers(w)
		fmt.Fprintln(w)
	}
	if b.Time || k.Calibration != nil { // Whoever sends a trace wants its times.
		kernel{k.Kernel}.writeTime(w)
		fmt.Fprintln(w)
	}
	return hidden
}

// groups lists the findings by index, with those that say the same of one source line together, as unrolling leaves them.
func (b *Brief) groups(k *Judged) (groups [][]int) {
	type sameness struct {
		spot
		message string
		Verdict
	}
	indexes := map[sameness]int{}
	for i := range k.Findings {
		f := &k.Findings[i]
		if stack := spots(k.placeOf(f).Source); stack != nil && !b.All {
			key := sameness{stack[0], f.Message, k.Verdicts[i]}
			if group, seen := indexes[key]; seen {
				groups[group] = append(groups[group], i)
				continue
			}
			indexes[key] = len(groups)
		}
		groups = append(groups, []int{i})
	}
	return groups
}

func (b *Brief) writeHeading(w io.Writer, k *Judged) {
	const longestName = 100
	s := k.Summary
	errors := counted(s.Errors, "error")
	if s.Errors > 0 {
		errors = b.styled(red, errors)
	}
	fmt.Fprintf(w, "%s: %s on %s, workgroup %dx%dx%d: %s, %s in all", plain(k.Path), b.styled(bold, plain(cmp.Or(k.ShortName(longestName), "fragment"))),
		plain(cmp.Or(k.TargetID, k.Arch)), k.Workgroup[0], k.Workgroup[1], k.Workgroup[2],
		errors, counted(s.TotalConflictCycles, "conflict cycle"))
	if !s.Complete {
		fmt.Fprint(w, ", incomplete")
	}
	fmt.Fprintln(w)
}

func (b *Brief) format(s spot) string {
	if filepath.IsAbs(s.File) {
		s.File, _ = within(b.Folder, s.File)
	}
	return fmt.Sprintf("%s:%d", plain(s.File), s.Line)
}

// inCode names an instruction by the line that messages give it, and by its address too in a binary.
func inCode(k *Judged, place ldsperf.Place) string {
	if k.IsBinary {
		return fmt.Sprintf("line %d, at %s", place.Line, place.CodeAddress)
	}
	return fmt.Sprintf("%s:%d", plain(filepath.Base(k.Path)), place.Line)
}

func (b *Brief) writeFinding(w io.Writer, k *Judged, f *ldsperf.Finding, alike int) {
	place := k.placeOf(f)
	stack, where := spots(place.Source), spot{File: k.Path, Line: place.Line}
	if stack != nil {
		where = stack[0]
	}
	fmt.Fprintf(w, "%s: %s: %s [%s]", b.styled(bold, b.format(where)), b.styled(severityStyles[f.Severity], string(f.Severity)), plain(f.Message), f.Rule)
	if alike > 0 {
		fmt.Fprintf(w, " (%d times)", alike+1)
	}
	fmt.Fprintln(w)
	if f.Line == 0 {
		return
	}
	margin := func(label any, text string) {
		const longest = 200
		fmt.Fprintf(w, "%s %.*s\n", b.styled(faint, fmt.Sprintf("%6v |", label)), longest, plain(strings.TrimSpace(text)))
	}
	if stack == nil && !k.IsBinary {
		margin(f.Line, f.Instruction)
	} else {
		if stack != nil {
			if text := b.SourceLine(where.File, where.Line); text != "" {
				margin(where.Line, text)
			}
		}
		margin("", f.Instruction+"  ; "+inCode(k, place))
	}
	if len(stack) > 1 {
		margin("", "inlined at "+b.format(stack[len(stack)-1]))
	}
	for _, related := range f.Related {
		if others := spots(related.Source); others != nil && f.Severity == ldsperf.SeverityError {
			margin("", fmt.Sprintf("line %d is from %s", related.Line, b.format(others[0])))
		}
	}
	for _, edit := range f.Edits {
		margin("fix", describeEdit(edit))
	}
}

func describeEdit(edit ldsperf.Edit) string {
	text := strings.ReplaceAll(edit.Text, "\n", " + ")
	switch edit.Action {
	case ldsperf.EditDelete:
		return fmt.Sprintf("delete line %d", edit.Line)
	case ldsperf.EditReplace:
		return fmt.Sprintf("replace line %d with %s", edit.Line, text)
	}
	return fmt.Sprintf("insert %s before line %d", text, edit.Line)
}
