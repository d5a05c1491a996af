package streams

import (
	"fmt"
	"slices"
	"strings"

	"ldsperf/internal/hazard"
	"ldsperf/internal/isa"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/target"
	"ldsperf/internal/waitcount"
)

// End is the state in which scheduled code leaves the wave, wherever control goes on to code that the request does not show.
type End struct {
	Pending []Pending
	Drain   waitcount.Counts // finishes every memory operation, plain stores too
	Hazards []OpenHazard
	// Fix is the lines that, printed after the code, make it safe whatever follows.
	Fix   []string
	Banks int // the setting of s_set_vgpr_msb
}

// Place is an entry.
type Place struct {
	Stream, Index int
	Text          string
}

// Pending is a memory operation that the code after must wait for, if it touches what the operation holds.
type Pending struct {
	Place
	Writes, Reads []string // registers
	Wait          waitcount.Counts
}

// OpenHazard is a producer that may be too near the code after.
type OpenHazard struct {
	Place
	Name hazard.Name
	Fix  []string
}

func newEnd(p *Program, schedule *scheduler.Schedule) End {
	gpu := p.options.GPU.ID
	end := End{Drain: schedule.Leftover.Drain, Banks: int(schedule.Banks)}
	placeOf := func(i int) Place {
		e := p.entryOf(schedule.Order[i])
		return Place{Stream: e.stream(), Index: e.index, Text: e.text}
	}
	for _, u := range schedule.Leftover.Operations {
		end.Pending = append(end.Pending, Pending{Place: placeOf(u.Index), Writes: names(u.Writes), Reads: names(u.Reads), Wait: u.Wait})
	}
	var all hazard.Open
	for _, open := range schedule.OpenHazards {
		end.Hazards = append(end.Hazards, OpenHazard{Place: placeOf(open.Producer), Name: open.Name, Fix: open.Lines(gpu)})
		all.Fix = all.Fix.Union(open.Fix)
	}
	end.Fix = slices.Concat(end.Drain.Lines(gpu), all.Lines(gpu))
	return end
}

func names(list []isa.Registers) (names []string) {
	for _, registers := range list {
		names = append(names, registers.String())
	}
	return names
}

// notes says the same as comments.
func (e *End) notes(gpu target.ID) (notes []string) {
	for _, p := range e.Pending {
		notes = append(notes, fmt.Sprintf("still pending: %s; needs %s", p.Text, strings.Join(p.Wait.Lines(gpu), " and ")))
	}
	for _, h := range e.Hazards {
		notes = append(notes, fmt.Sprintf("hazard %s is still open after %s; needs %s", h.Name, h.Text, strings.Join(h.Fix, " and ")))
	}
	if e.Banks != 0 {
		notes = append(notes, fmt.Sprintf("s_set_vgpr_msb is left at %#x", e.Banks))
	}
	return notes
}
