package streams

import (
	"fmt"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/scheduler"
)

// cursor is the streams' scheduler.ReadySet: how far each stream has got, and which locks are held.
// It alone decides which orders are legal.
type cursor struct {
	program *Program
	next    []int   // the index of each stream's next entry
	held    lockSet // by any stream; each lock has one holder
}

// Next returns the turn of the first stream, from the given one up, that can have one.
func (c *cursor) Next(from int) (scheduler.Turn, bool) {
	for stream := from; stream < len(c.next); stream++ {
		if e := c.ready(stream); e != nil {
			// Every member of a sync offers the same turn, which counts as the lead's.
			return scheduler.Turn{Choice: stream, Op: &c.program.pricedBy(e).Op, Length: int(e.turnLength), Duplicate: e.stream() != stream}, true
		}
	}
	return scheduler.Turn{}, false
}

// Take issues a ready stream's next entry, or its whole sync, and the comments that follow.
// It goes on for as long as an exclusive lock shuts the other streams out, or an entry is bound to the next.
func (c *cursor) Take(stream int, order []*scheduler.Op) ([]*scheduler.Op, error) {
	for {
		e := c.head(stream)
		members := []*entry{e}
		if e.sync != nil {
			members = e.sync.members
		}
		for _, member := range members {
			order = append(order, &member.Op)
			c.next[member.stream()]++
			c.held = c.held&^member.heldBefore | member.heldAfter
			if member.heldAfter.isExclusive() {
				stream = member.stream()
			}
		}
		for _, member := range members {
			order = c.issueComments(member.stream(), order)
		}
		lastIssued := c.program.streams[stream][c.next[stream]-1]
		if !c.held.isExclusive() && !lastIssued.bindsNext {
			return order, nil
		}
		if c.ready(stream) == nil {
			stuck := c.head(stream)
			return order, stuck.errorf("deadlock", "%s, while this stream's %s lock shuts the others out; put a sync before the lock",
				c.obstacle(stuck), (c.held & exclusiveLocks).top())
		}
	}
}

// AppendFrontier appends the next entry of each stream that has one.
func (c *cursor) AppendFrontier(ids []int) []int {
	for stream, entries := range c.program.streams {
		if next := c.next[stream]; next < len(entries) {
			ids = append(ids, entries[next].ID)
		}
	}
	return ids
}

// CopyTo returns an independent copy, in spare's memory if there is one.
func (c *cursor) CopyTo(spare scheduler.ReadySet) scheduler.ReadySet {
	clone, reused := spare.(*cursor)
	if !reused {
		clone = &cursor{program: c.program, next: make([]int, len(c.next))}
	}
	copy(clone.next, c.next)
	clone.held = c.held
	return clone
}

// Deadlock explains why the streams that have not finished cannot, or is nil if all have.
func (c *cursor) Deadlock() error {
	var stuck []*entry
	for stream := range c.next {
		if e := c.head(stream); e != nil {
			stuck = append(stuck, e)
		}
	}
	if stuck == nil {
		return nil
	}
	// A stream that only waits to end the program is not the cause, so another is blamed if there is one.
	blamed := max(slices.IndexFunc(stuck, func(e *entry) bool { return !c.endsProgram(e) }), 0)
	e := stuck[blamed]
	reason := c.obstacle(e)
	if others := slices.Delete(stuck, blamed, blamed+1); len(others) > 0 {
		reason += fmt.Sprintf("; at %s, %s", others[0], c.obstacle(others[0]))
	}
	return e.errorf("deadlock", "the streams deadlock: %s", reason)
}

// head is a stream's next entry, or nil at its end.
func (c *cursor) head(stream int) *entry {
	entries := c.program.streams[stream]
	if c.next[stream] == len(entries) {
		return nil
	}
	return entries[c.next[stream]]
}

// ready returns the entry that would lead a stream's turn, or nil if the stream cannot have one.
func (c *cursor) ready(stream int) *entry {
	e := c.head(stream)
	if e == nil {
		return nil
	}
	if e.sync != nil {
		if c.awaitedMember(e.sync) != nil {
			return nil
		}
		e = e.sync.lead()
	}
	if !c.canLock(e) || c.endsProgram(e) && !c.othersHaveEnded(e) || c.awaitedUse(e) != nil {
		return nil
	}
	return e
}

// awaitedMember returns a member of a sync whose stream has not reached it, or nil if all have.
func (c *cursor) awaitedMember(sync *syncPoint) *entry {
	for _, member := range sync.members {
		if c.next[member.stream()] != member.index {
			return member
		}
	}
	return nil
}

// canLock reports whether an entry can have the lock that it asks for, if any.
// It cannot while another stream holds that lock, a higher one or an exclusive one.
func (c *cursor) canLock(e *entry) bool {
	others := c.held &^ e.heldBefore
	return e.lock == NoLock || e.heldBefore.has(e.lock) || others>>e.lock == 0 && !others.isExclusive()
}

func (c *cursor) endsProgram(e *entry) bool { return e.index == c.program.endings[e.stream()] }

// othersHaveEnded reports whether every stream has only its own ending left, or stands at the same sync as e.
func (c *cursor) othersHaveEnded(e *entry) bool {
	for stream, ending := range c.program.endings {
		if c.next[stream] < ending && (e.sync == nil || c.head(stream).sync != e.sync) {
			return false
		}
	}
	return true
}

func (c *cursor) issueComments(stream int, order []*scheduler.Op) []*scheduler.Op {
	for e := c.head(stream); e != nil && e.onlyComment; e = c.head(stream) {
		order = append(order, &e.Op)
		c.next[stream]++
	}
	return order
}

// obstacle says what keeps a stream's next entry from being ready.
func (c *cursor) obstacle(e *entry) string {
	if e.sync != nil {
		if awaited := c.awaitedMember(e.sync); awaited != nil {
			return fmt.Sprintf("the sync %s waits for stream %d", diag.Quote(e.sync.name), awaited.stream())
		}
		e = e.sync.lead()
	}
	if !c.canLock(e) {
		return fmt.Sprintf("the %s lock waits for another stream to release %s", e.lock, (c.held &^ e.heldBefore).top())
	}
	if use := c.awaitedUse(e); use != nil {
		return fmt.Sprintf("the VGPRs cannot be released before %s", use)
	}
	return "s_endpgm waits for the other streams to finish"
}
