// Package streams interleaves instruction streams that were written to run side by side.
//
// Each stream keeps its own order. A sync makes streams wait for one another, and a lock keeps
// the others out of a stretch of one. A [Reader] decodes the entries and checks that every order
// those rules allow computes the same values. The resulting [Program] is a scheduler.Problem,
// and [Schedule] has the scheduler order it and then prints the code.
package streams

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/scheduler"
)

// Program is the checked streams of one request. As a scheduler.Problem, its choices are the streams' numbers.
type Program struct {
	options Options
	machine *scheduler.Machine

	entries []*entry   // by ID, which is stream after stream
	streams [][]*entry // slices of entries
	// syncOrder is one order that respects the syncs. It ignores locks, which order nothing.
	syncOrder []*scheduler.Op
	// endings has, for each stream, the index of the turn that ends the program, or else the stream's length.
	endings []int
	// awaitedUses has, for a turn that releases the VGPRs, each other stream's last use of one.
	awaitedUses map[*entry][]*entry
}

func (p *Program) entryOf(op *scheduler.Op) *entry { return p.entries[op.ID] }

// Len is the number of entries.
func (p *Program) Len() int { return len(p.entries) }

// Ops lists the entries in an order that respects the syncs.
func (p *Program) Ops() []*scheduler.Op { return p.syncOrder }

// Width is the number of streams.
func (p *Program) Width() int { return len(p.streams) }

// Precedes reports whether a stream's order and the syncs put a no later than b.
func (p *Program) Precedes(a, b *scheduler.Op) bool { return p.entryOf(a).precedes(p.entryOf(b)) }

// AppendSuccessors appends the next entry of the op's stream. At a sync, the
// lead follows the other members, and each member's next entry follows the lead.
func (p *Program) AppendSuccessors(ids []int, op *scheduler.Op) []int {
	e := p.entryOf(op)
	if e.sync != nil && e != e.sync.lead() {
		return append(ids, e.sync.lead().ID)
	}
	members := []*entry{e}
	if e.sync != nil {
		members = e.sync.members
	}
	for _, member := range members {
		if member.index+1 < len(p.streams[member.stream()]) {
			ids = append(ids, member.ID+1)
		}
	}
	return ids
}

// Start returns the ready set, and the comments that the streams open with.
func (p *Program) Start() (scheduler.ReadySet, []*scheduler.Op) {
	c := &cursor{program: p, next: make([]int, len(p.streams))}
	var comments []*scheduler.Op
	for stream := range p.streams {
		comments = c.issueComments(stream, comments)
	}
	return c, comments
}

// measureTurns gives each entry its turnLength. A turn goes on through comments and bound entries, and while an exclusive lock is held.
func (p *Program) measureTurns(syncs []*syncPoint) {
	for _, stream := range p.streams {
		for i := len(stream) - 1; i >= 0; i-- {
			e := stream[i]
			e.turnLength = 1
			if i+1 < len(stream) && (e.heldAfter.isExclusive() || e.bindsNext || stream[i+1].onlyComment) {
				e.turnLength += stream[i+1].turnLength
			}
		}
	}
	// A sync's turn is its lead's, with whatever the other members go on to issue.
	for _, sync := range syncs {
		for _, member := range sync.members[:len(sync.members)-1] {
			sync.lead().turnLength += member.turnLength - 1
		}
	}
}

// endingOf finds the turn with a stream's closing s_endpgm, which must not come before another stream's code.
func endingOf(stream []*entry) int {
	last := len(stream) - 1
	for last >= 0 && stream[last].Kind != asm.Operation && stream[last].Kind != asm.Label {
		last--
	}
	if last < 0 || !stream[last].Has(isa.EndProgram) {
		return len(stream)
	}
	// Under an exclusive lock, the turn opens where the lock was taken.
	for ; stream[last].heldBefore.isExclusive(); last-- {
		if stream[last].sync != nil { // the sync already orders it after the other streams
			return len(stream)
		}
	}
	return last
}
