package streams

import (
	"iter"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
	"ldsperf/internal/timeline/cu"
	"ldsperf/internal/waitcount"
)

// Result is scheduled code with its stall table.
type Result struct {
	Arch        string
	Model       target.Model
	Procedure   Procedure
	TotalCycles int
	Loops       []cu.Loop
	Memory      cu.Memory
	Assumptions timeline.Assumptions
	Assembly    string
	End         End

	program  *Program
	schedule *scheduler.Schedule
	// These are by position in the schedule's order. The warnings are those that depend on the order.
	stallSlots []int
	warnings   map[int][]diag.Warning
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

// newResult prints a schedule.
func newResult(p *Program, schedule *scheduler.Schedule, loops []cu.Loop) *Result {
	r := &Result{
		Arch: p.options.GPU.String(), Model: p.options.Model, Procedure: p.options.Procedure,
		TotalCycles: schedule.TotalCycles, Loops: loops, Memory: p.machine.Memory(), Assumptions: p.machine.Assumptions(), End: newEnd(p, schedule),
		program: p, schedule: schedule, stallSlots: make([]int, len(schedule.Order)), warnings: map[int][]diag.Warning{},
	}
	r.print()
	r.warnOfTightenedWaits()
	return r
}

// Len is the number of rows.
func (r *Result) Len() int { return r.program.Len() }

// Rows yields a row for each entry, in the order of issue. They are made as they are asked for, since a caller has its own form for them.
func (r *Result) Rows() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for i, op := range r.schedule.Order {
			if !op.Inserted && !continuesEntry(r.schedule, i) && !yield(r.row(i)) {
				return
			}
		}
	}
}

func (r *Result) row(i int) Row {
	op, timing, fix, gpu := r.schedule.Order[i], &r.schedule.Timings[i], r.schedule.Fixes[i], r.program.options.GPU.ID
	e := r.program.entryOf(op)
	row := Row{
		Stream: e.stream(), Index: e.index, Text: e.text, Warnings: append(slices.Clip(e.warnings), r.warnings[i]...),
		StallSlots: r.stallSlots[i], Nops: op.Nops + fix.WaitStates(), Wait: r.schedule.Waits[i].Final(),
		StartCycle: timing.StartCycle, StallCycles: timing.StallCycles(), Cause: timing.Cause(),
	}
	fix.Nops, fix.VectorNops = 0, 0
	row.Before, row.After = fix.Before(gpu, op.Instruction), fix.After(gpu)
	return row
}

// continuesEntry reports whether an op is a label that was split from its wait. The entry's text and row go with the wait.
func continuesEntry(schedule *scheduler.Schedule, i int) bool {
	return i > 0 && schedule.Order[i].ID == schedule.Order[i-1].ID && !schedule.Order[i-1].Inserted
}
