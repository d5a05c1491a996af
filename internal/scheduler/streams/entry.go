package scheduler

import (
	"fmt"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/hazard"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/timeline"
	"ldsperf/internal/waitcount"
)

// Entry is one item of a stream, as the caller gives it. Any part may be absent.
type Entry struct {
	Text      string // one line
	Wait      *waitcount.Wait
	Addresses []int64 // of an LDS instruction, for each work-item, without its offsets
	Lock      Lock
	Unlock    Lock
	Sync      string
	Buffers   []int // tags of the LDS buffers that it touches or orders
}

// entry is an Entry decoded, with all that the passes need of it.
type entry struct {
	waitcount.Op
	stream, index int
	line          int // in the stream's text, if it came as one
	text          string
	comment       bool // it has nothing else, and takes no turn
	unlisted      bool // it has no row, being part of the entry before

	lock, unlock  Lock
	before, after lockSet // that its stream holds
	meeting       *meeting
	known         []int32 // how many entries of each other stream must come before it

	hazard   *hazard.Op
	step     timeline.Step
	class    class
	passes   int              // by the model's table
	estimate ldsmodel.Request // for the LDS observer, if it is modelled
	warnings []diag.Warning
}

func (e *entry) String() string {
	where := fmt.Sprintf("stream %d, index %d", e.stream, e.index)
	if e.Text == "" {
		return where
	}
	return where + ", " + diag.Quote(e.Text)
}

// hasOpcode is false of waits and nops too, which are printed from their counts.
func (e *entry) hasOpcode() bool { return e.Kind == asm.Operation && !e.Has(asm.Wait|asm.Nop) }

// precedes reports whether no allowed order has e after the other.
func (e *entry) precedes(other *entry) bool {
	if e.stream == other.stream {
		return e.index <= other.index
	}
	return e.index < int(other.known[e.stream])
}

func (e *entry) stepAfter(wait waitcount.Counts, waitLines, nops int) timeline.Step {
	step := e.step
	step.Wait, step.WaitLines, step.Nops = wait, waitLines, e.Nops+nops
	return step
}

// fault refuses the request because of this entry.
func (e *entry) fault(code, format string, args ...any) error {
	return e.place(diag.Invalidf(code, "%s: %s", e, fmt.Sprintf(format, args...)))
}

func (e *entry) place(err error) error {
	if e.line > 0 {
		return diag.At(diag.OnLine(err, e.line), "streams", e.stream, "assembly")
	}
	return diag.At(err, "streams", e.stream, "instructions", e.index)
}
