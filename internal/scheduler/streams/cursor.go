package scheduler

import (
	"fmt"
	"slices"

	"ldsperf/internal/diag"
)

// cursor is how far each stream has got. It alone decides what is allowed; procedures only choose among that.
type cursor struct {
	*Program
	next []int
	held lockSet // by any stream; each lock has one holder
}

// start returns a cursor that has issued the streams' leading comments.
func (p *Program) start(issue func(*entry)) cursor {
	c := cursor{Program: p, next: make([]int, len(p.streams))}
	for stream := range p.streams {
		c.passComments(stream, issue)
	}
	return c
}

func (c *cursor) copyFrom(other *cursor) {
	c.Program, c.next, c.held = other.Program, append(c.next[:0], other.next...), other.held
}

// head is a stream's next entry, or nil at its end.
func (c *cursor) head(stream int) *entry {
	if c.next[stream] == len(c.streams[stream]) {
		return nil
	}
	return c.streams[stream][c.next[stream]]
}

// ready returns the entry that would open a stream's turn, or nil if it cannot have one.
func (c *cursor) ready(stream int) *entry {
	e := c.head(stream)
	if e == nil {
		return nil
	}
	if e.meeting != nil {
		if c.absentee(e.meeting) != nil {
			return nil
		}
		e = e.meeting.lead()
	}
	if !c.admitsLock(e) || e.index == c.endings[e.stream] && !c.othersHaveEnded(e) {
		return nil
	}
	return e
}

func (c *cursor) absentee(m *meeting) *entry {
	for _, member := range m.members {
		if c.next[member.stream] != member.index {
			return member
		}
	}
	return nil
}

// admitsLock holds a request back while that lock, a higher one or an exclusive one is another stream's.
func (c *cursor) admitsLock(e *entry) bool {
	others := c.held &^ e.before
	return e.lock == NoLock || e.before.has(e.lock) || others>>e.lock == 0 && others&exclusive == 0
}

func (c *cursor) othersHaveEnded(e *entry) bool {
	for stream, ending := range c.endings {
		if c.next[stream] < ending && (e.meeting == nil || c.head(stream).meeting != e.meeting) {
			return false
		}
	}
	return true
}

// turn issues a ready stream's next entry and the comments after it, and goes on while the stream shuts the others out.
func (c *cursor) turn(stream int, issue func(*entry)) error {
	for {
		e := c.head(stream)
		members := []*entry{e}
		if e.meeting != nil {
			members = e.meeting.members
		}
		for _, member := range members {
			issue(member)
			c.next[member.stream]++
			if c.held = c.held&^member.before | member.after; member.after&exclusive != 0 {
				stream = member.stream
			}
		}
		for _, member := range members {
			c.passComments(member.stream, issue)
		}
		if c.held&exclusive == 0 {
			return nil
		}
		if c.ready(stream) == nil {
			return c.head(stream).fault("deadlock", "%s, while this stream's %s lock shuts the others out; put a sync before the lock",
				c.obstacle(c.head(stream)), (c.held & exclusive).top())
		}
	}
}

func (c *cursor) passComments(stream int, issue func(*entry)) {
	for e := c.head(stream); e != nil && e.comment; e = c.head(stream) {
		issue(e)
		c.next[stream]++
	}
}

// deadlock explains why the streams that have not finished cannot, or is nil if all have.
func (c *cursor) deadlock() error {
	var stuck []*entry
	for stream := range c.streams {
		if e := c.head(stream); e != nil {
			stuck = append(stuck, e)
		}
	}
	if stuck == nil {
		return nil
	}
	// A stream that only waits to end the program is not the cause.
	first := max(slices.IndexFunc(stuck, func(e *entry) bool { return e.index != c.endings[e.stream] }), 0)
	e, reason := stuck[first], c.obstacle(stuck[first])
	if others := slices.Delete(stuck, first, first+1); len(others) > 0 {
		reason += fmt.Sprintf("; at %s, %s", others[0], c.obstacle(others[0]))
	}
	return e.fault("deadlock", "the streams deadlock: %s", reason)
}

func (c *cursor) obstacle(e *entry) string {
	if e.meeting != nil {
		if absent := c.absentee(e.meeting); absent != nil {
			return fmt.Sprintf("the sync %s waits for stream %d", diag.Quote(e.meeting.name), absent.stream)
		}
		e = e.meeting.lead()
	}
	if !c.admitsLock(e) {
		return fmt.Sprintf("the %s lock waits for another stream to release %s", e.lock, (c.held &^ e.before).top())
	}
	return "s_endpgm waits for the other streams to finish"
}
