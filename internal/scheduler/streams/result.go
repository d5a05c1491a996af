package scheduler

import (
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/hazard"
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
	Stream      int
	Index       int
	Text        string
	StallSlots  int // as the observers saw it
	Nops        int
	Wait        waitcount.Counts
	StartCycle  int
	StallCycles int
	Cause       timeline.Cause
	Warnings    []diag.Warning
}

func (p *Program) print(code *finished) *Result {
	var (
		rows      = make([]Row, len(code.order))
		lastLines = make([]int, len(code.order))
		watch     = p.newObservers()
		text      strings.Builder
		lines     int
	)
	for i, e := range code.order {
		var notes []string
		s, timing := watch.peek(e), &code.Timings[i]
		if p.Annotate {
			notes = watch.explain(e, s)
		} else {
			watch.observe(e, s)
		}
		rows[i] = Row{e.stream, e.index, e.text, s.stall, e.Nops + code.nops[i], code.waits[i].Final(), timing.StartCycle, timing.StallCycles(), timing.Cause(), e.warnings}
		start := text.Len()
		p.spell(&text, e, &rows[i], notes)
		lines += strings.Count(text.String()[start:], "\n")
		lastLines[i] = lines
	}
	for i := range code.Loops {
		loop := &code.Loops[i]
		loop.FirstLine, loop.LastLine = lastLines[loop.First], lastLines[loop.Last]
	}
	p.warnOfTightenedWaits(code, rows)
	listed := rows[:0]
	for i, e := range code.order {
		if !e.unlisted {
			listed = append(listed, rows[i])
		}
	}
	return &Result{p.GPU.String(), p.Model, p.Procedure, code.TotalCycles, code.Loops, p.Assumptions(), text.String(), listed}
}

// spell writes an entry's wait, its nops, any notes, and last its text.
func (p *Program) spell(text *strings.Builder, e *entry, row *Row, notes []string) {
	var comments []string
	if p.Annotate {
		comments = e.Explicit.Comments
	}
	text.WriteString(waitcount.Annotate(row.Wait.Lines(p.GPU.ID), comments))
	if row.Nops > 0 {
		text.WriteString(strings.Join(hazard.Spell(p.GPU.ID, row.Nops), "\n") + "\n")
	}
	text.WriteString(waitcount.Annotate(nil, notes))
	if e.text != "" && !e.Has(asm.Wait|asm.Nop) {
		text.WriteString(e.text)
		text.WriteByte('\n')
	}
}

// warnOfTightenedWaits marks each wait of the caller's that was not enough for the instruction that it stands before.
func (p *Program) warnOfTightenedWaits(code *finished, rows []Row) {
	asking := make([][]int, len(p.streams)) // each stream's rows that have asked for a wait since its last instruction
	for i, e := range code.order {
		if !code.waits[i].Asked.Empty() {
			asking[e.stream] = append(asking[e.stream], i)
		}
		if !e.hasOpcode() {
			continue
		}
		for _, row := range asking[e.stream] {
			if need := code.waits[i].Need; p.fallsShort(code.waits[row].Asked, need) {
				warning := diag.Warningf("wait_tightened", "%s needs %s", e, strings.Join(need.Lines(p.GPU.ID), " and "))
				rows[row].Warnings = append(slices.Clip(rows[row].Warnings), warning)
			}
		}
		asking[e.stream] = asking[e.stream][:0]
	}
}

// fallsShort reports whether a wait falls short of a need, on a register that it names.
func (p *Program) fallsShort(asked, need waitcount.Counts) bool {
	const none = 1 << 8
	least := func(wait waitcount.Counts, register asm.Counter) int {
		least := none
		for counter := range asm.Counters {
			if count, set := wait.Get(counter); set && waitcount.Shared(p.GPU.ID, counter) == register {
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
