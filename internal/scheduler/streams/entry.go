package streams

import (
	"fmt"

	"ldsperf/internal/diag"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/scheduler/rocroller"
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

// entry is a decoded Entry. Its op's chain is its stream, and its ID is its index in Program.entries.
type entry struct {
	scheduler.Op
	profile  rocroller.Profile
	index    int // in its stream
	text     string
	warnings []diag.Warning

	sync *syncPoint
	// vectorClock says, for each other stream, how many of its entries must come before this one.
	vectorClock []int32
	// turnLength is about how many entries are issued by the turn that this one opens.
	turnLength int32
	// line is the entry's place in the stream's text, or 0 if the stream came as a list.
	line int32

	lock, unlock          Lock
	heldBefore, heldAfter lockSet // by its own stream
	bindsNext             bool    // the stream's next entry is issued in the same turn
	awaitsUses            bool    // its turn releases the VGPRs, and has a list in Program.awaitedUses
	onlyComment           bool    // so it takes no turn, and goes out with the entry before it
}

func (e *entry) stream() int { return e.Chain }

func (e *entry) String() string {
	where := fmt.Sprintf("stream %d, index %d", e.stream(), e.index)
	if e.Text == "" {
		return where
	}
	return where + ", " + diag.Quote(e.Text)
}

// precedes reports whether e comes no later than the other in every legal order.
func (e *entry) precedes(other *entry) bool {
	if e.stream() == other.stream() {
		return e.index <= other.index
	}
	return e.index < int(other.vectorClock[e.stream()])
}

// errorf refuses the request because of this entry, and points to where the caller gave it.
func (e *entry) errorf(code, format string, args ...any) error {
	return e.place(diag.Invalidf(code, "%s: %s", e, fmt.Sprintf(format, args...)))
}

// place points an error at the entry.
func (e *entry) place(err error) error {
	if e.line > 0 {
		return diag.At(diag.OnLine(err, int(e.line)), "streams", e.stream(), "assembly")
	}
	return diag.At(err, "streams", e.stream(), "instructions", e.index)
}
