package streams

import (
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/hazard"
	"ldsperf/internal/isa"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
	"ldsperf/internal/waitcount"
)

// Result is scheduled code with its stall table.
type Result struct {
	Arch        string
	Model       target.Model
	Procedure   Procedure
	TotalCycles int
	Loops       []timeline.Loop
	Assumptions timeline.Assumptions
	Assembly    string
	Rows        []Row
}

// Row is one entry, as it was issued.
type Row struct {
	Stream     int
	Index      int
	Text       string
	StallSlots int // as the observers saw it
	Nops       int
	// Before and After are the lines that hazards add, other than nops.
	Before, After []string
	Wait          waitcount.Counts
	StartCycle    int
	StallCycles   int
	Cause         timeline.Cause
	Warnings      []diag.Warning
}

// newResult prints a schedule, and gives each entry its row.
func newResult(p *Program, schedule *scheduler.Schedule) *Result {
	var (
		rows      = make([]Row, len(schedule.Order))
		lastLines = make([]int, len(schedule.Order)) // the line on which each op's text ends
		observers = newObservers(p)
		text      strings.Builder
		lines     int
	)
	for i, op := range schedule.Order {
		e, timing, row := p.entryOf(op), &schedule.Timings[i], &rows[i]
		*row = Row{
			Stream: e.stream(), Index: e.index, Text: e.text, Warnings: e.warnings,
			Nops: op.Nops + schedule.Fixes[i].WaitStates(), Wait: schedule.Waits[i].Final(),
			StartCycle: timing.StartCycle, StallCycles: timing.StallCycles(), Cause: timing.Cause(),
		}
		row.Before, row.After = workarounds(p.options.GPU.ID, op, schedule.Fixes[i])
		if continuesEntry(schedule, i) {
			row.Text = ""
		}
		var notes []string
		if p.options.Annotate {
			row.StallSlots, notes = observers.Explain(op)
		} else {
			row.StallSlots = observers.Observe(op)
		}
		start := text.Len()
		printOp(&text, &p.options, op, row, schedule.Fixes[i], notes)
		lines += strings.Count(text.String()[start:], "\n")
		lastLines[i] = lines
	}
	for i := range schedule.Loops {
		loop := &schedule.Loops[i]
		loop.FirstLine, loop.LastLine = lastLines[loop.First], lastLines[loop.Last]
	}
	warnOfTightenedWaits(p, schedule, rows)

	listed := rows[:0]
	for i := range rows {
		if !continuesEntry(schedule, i) {
			listed = append(listed, rows[i])
		}
	}
	return &Result{
		Arch: p.options.GPU.String(), Model: p.options.Model, Procedure: p.options.Procedure,
		TotalCycles: schedule.TotalCycles, Loops: schedule.Loops, Assumptions: p.machine.Assumptions(),
		Assembly: text.String(), Rows: listed,
	}
}

// continuesEntry reports whether an op is a label that was split from its wait. The entry's text and row go with the wait.
func continuesEntry(schedule *scheduler.Schedule, i int) bool {
	return i > 0 && schedule.Order[i].ID == schedule.Order[i-1].ID
}

// printOp writes an op's wait, its nops and the rest of its fix, any notes, its text, and last any wait that must follow it.
func printOp(text *strings.Builder, options *Options, op *scheduler.Op, row *Row, fix hazard.Fix, notes []string) {
	var comments []string
	if options.Annotate {
		comments = op.Explicit.Comments
	}
	text.WriteString(waitcount.Annotate(row.Wait.Lines(options.GPU.ID), comments))
	writeLines(text, hazard.ScalarNops(op.Nops))
	writeLines(text, fix.Before(options.GPU.ID, op.Instruction))
	text.WriteString(waitcount.Annotate(nil, notes))
	if row.Text != "" && !op.Has(isa.Wait|isa.Nop) {
		text.WriteString(row.Text)
		text.WriteByte('\n')
	}
	writeLines(text, row.After)
}

func writeLines(text *strings.Builder, lines []string) {
	for _, line := range lines {
		text.WriteString(line)
		text.WriteByte('\n')
	}
}

// workarounds spells the part of a fix that is not nops.
func workarounds(gpu target.ID, op *scheduler.Op, fix hazard.Fix) (before, after []string) {
	fix.Nops, fix.VectorNops = 0, 0
	return fix.Before(gpu, op.Instruction), fix.After(gpu)
}

// warnOfTightenedWaits marks each wait of the caller's that was not enough for the instruction that it stands before.
func warnOfTightenedWaits(p *Program, schedule *scheduler.Schedule, rows []Row) {
	gpu := p.options.GPU.ID
	asking := make([][]int, len(p.streams)) // each stream's rows that have asked for a wait since its last instruction
	for i, op := range schedule.Order {
		e := p.entryOf(op)
		if !schedule.Waits[i].Asked.Empty() {
			asking[e.stream()] = append(asking[e.stream()], i)
		}
		if !e.HasOpcode() {
			continue
		}
		for _, row := range asking[e.stream()] {
			if need := schedule.Waits[i].Need; fallsShort(gpu, schedule.Waits[row].Asked, need) {
				warning := diag.Warningf("wait_tightened", "%s needs %s", e, strings.Join(need.Lines(gpu), " and "))
				rows[row].Warnings = append(slices.Clip(rows[row].Warnings), warning)
			}
		}
		asking[e.stream()] = asking[e.stream()][:0]
	}
}

// fallsShort reports whether a wait is looser than is needed, on a counter's register that it names.
func fallsShort(gpu target.ID, asked, need waitcount.Counts) bool {
	const none = 1 << 8
	least := func(wait waitcount.Counts, register asm.Counter) int {
		least := none
		for counter := range asm.Counters {
			if count, set := wait.Get(counter); set && waitcount.Shared(gpu, counter) == register {
				least = min(least, count)
			}
		}
		return least
	}
	for register := range asm.Counters {
		if count := least(asked, register); count != none && least(need, register) < count {
			return true
		}
	}
	return false
}
