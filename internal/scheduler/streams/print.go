package streams

import (
	"strings"

	"ldsperf/internal/hazard"
	"ldsperf/internal/isa"
	"ldsperf/internal/waitcount"
)

// printer writes a schedule as assembly.
type printer struct {
	*Result
	prefixes *prefixes
	text     strings.Builder
}

// print fills in the assembly, the loops' lines and the observers' estimates, which it may print as notes.
func (r *Result) print() {
	var (
		options   = &r.program.options
		w         = printer{Result: r, prefixes: placePrefixes(r.program, r.schedule)}
		observers = newObservers(r.program)
		lastLines = make([]int, len(r.schedule.Order)) // the line on which each op's text ends
		lines     int
	)
	const bytesForPadding = 8 // an op, on average
	size := 0
	for _, e := range r.program.entries {
		size += len(e.text) + bytesForPadding
	}
	w.text.Grow(size)
	for i, op := range r.schedule.Order {
		var notes []string
		switch {
		case op.Inserted: // rocRoller's observers know only the entries
		case options.Annotate:
			r.stallSlots[i], notes = observers.Explain(op)
		default:
			r.stallSlots[i] = observers.Observe(op)
		}
		start := w.text.Len()
		w.printOp(i, notes)
		lines += strings.Count(w.text.String()[start:], "\n")
		lastLines[i] = lines
	}
	for i := range r.Loops {
		loop := &r.Loops[i]
		loop.FirstLine, loop.LastLine = lastLines[loop.First], lastLines[loop.Last]
	}
	for i, warning := range w.prefixes.warnings {
		r.warnings[i] = append(r.warnings[i], warning)
	}
	if options.Annotate {
		w.text.WriteString(waitcount.Annotate(nil, r.End.notes(options.GPU.ID)))
	}
	r.Assembly = w.text.String()
}

// printOp writes an op's wait, its nops and the rest of its fix, any notes, its text, and last any wait that must follow it.
func (w *printer) printOp(i int, notes []string) {
	op, fix, options := w.schedule.Order[i], w.schedule.Fixes[i], &w.program.options
	var comments []string
	if options.Annotate {
		comments = op.Explicit.Comments
	}
	w.text.WriteString(waitcount.Annotate(w.schedule.Waits[i].Final().Lines(options.GPU.ID), comments))
	w.writeLines(hazard.ScalarNops(op.Nops)...)
	w.writeLines(fix.Before(options.GPU.ID, op.Instruction)...)
	w.text.WriteString(waitcount.Annotate(nil, notes))
	w.text.WriteString(w.prefixes.before[i])
	if text := w.textOf(i); text != "" {
		w.writeLines(text)
	}
	w.writeLines(fix.After(options.GPU.ID)...)
}

// textOf is the line that is printed for an op itself, if any.
func (w *printer) textOf(i int) string {
	op := w.schedule.Order[i]
	e := w.program.entryOf(op)
	switch {
	case op.Has(isa.Wait|isa.Nop) || continuesEntry(w.schedule, i) || w.prefixes.moved[i]:
		return ""
	case op.HasOpcode() && op.Instruction != e.Instruction: // the scheduler wrote it, or wrote it anew
		return op.Text
	}
	return e.text
}

func (w *printer) writeLines(lines ...string) {
	for _, line := range lines {
		w.text.WriteString(line)
		w.text.WriteByte('\n')
	}
}
