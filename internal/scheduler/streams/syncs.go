package scheduler

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
)

// meeting is the entries of one sync, one from each stream that names it. They are issued together.
type meeting struct {
	name    string
	members []*entry // the one that has text or takes a lock, if any, comes last
}

func (m *meeting) lead() *entry { return m.members[len(m.members)-1] }

// meets reports whether an entry is on a sync that another stream names too.
func (e *entry) meets() bool { return e.meeting != nil && len(e.meeting.members) > 1 }

// syncName has a meeting for each time that the streams name it.
type syncName struct {
	meetings     []*meeting
	stream, uses int // the newest stream that named it, and how often
}

func (p *Program) arrive(e *entry, name string) {
	s := p.syncs[name]
	if s == nil {
		s = &syncName{}
		p.syncs[name], p.syncOrder = s, append(p.syncOrder, s)
	}
	if s.stream != e.stream {
		s.stream, s.uses = e.stream, 0
	}
	if s.uses == len(s.meetings) {
		s.meetings = append(s.meetings, &meeting{name: name})
	}
	e.meeting = s.meetings[s.uses]
	e.meeting.members = append(e.meeting.members, e)
	s.uses++
}

// matchSyncs checks that every sync can be met, and works out what they order.
func (p *Program) matchSyncs() error {
	for _, s := range p.syncOrder {
		for _, m := range s.meetings {
			if len(m.members) < len(s.meetings[0].members) {
				return m.members[0].fault("deadlock", "another stream names the sync %s fewer times, and would never arrive here", diag.Quote(m.name))
			}
			if err := m.chooseLead(); err != nil {
				return err
			}
		}
	}
	return p.orderBySyncs()
}

func (m *meeting) chooseLead() error {
	leads := func(e *entry) bool { return e.Kind != asm.Comment && !e.Has(asm.Wait) || e.lock != NoLock }
	first := slices.IndexFunc(m.members, leads)
	if first < 0 {
		return nil
	}
	lead := m.members[first]
	m.members = slices.Delete(m.members, first, first+1)
	if second := slices.IndexFunc(m.members, leads); second >= 0 {
		return m.members[second].fault("sync_conflict", "only one entry of the sync %s may have text or take a lock, and so does %s", diag.Quote(m.name), lead)
	}
	m.members = append(m.members, lead)
	return nil
}

// orderBySyncs finds one order that the syncs allow, and gives each entry a vector clock.
func (p *Program) orderBySyncs() error {
	var (
		next     = make([]int, len(p.streams))
		known    = slices.Repeat([][]int32{make([]int32, len(p.streams))}, len(p.streams))
		arrivals = map[*meeting]int{}
		runnable []int
	)
	for stream := range slices.Backward(p.streams) {
		runnable = append(runnable, stream)
	}
	p.reference = make([]*entry, 0, p.count)
	pass := func(e *entry) {
		e.known, p.reference = known[e.stream], append(p.reference, e)
		next[e.stream]++
	}
	for len(runnable) > 0 {
		stream := runnable[len(runnable)-1]
		runnable = runnable[:len(runnable)-1]
		for next[stream] < len(p.streams[stream]) {
			e := p.streams[stream][next[stream]]
			if !e.meets() {
				pass(e)
				continue
			}
			if arrivals[e.meeting]++; arrivals[e.meeting] < len(e.meeting.members) {
				break
			}
			merged := mergeClocks(e.meeting, known)
			for _, member := range e.meeting.members {
				known[member.stream] = merged
				if pass(member); member != e {
					runnable = append(runnable, member.stream)
				}
			}
			// A member that shuts the others out goes on before any of them.
			for _, member := range e.meeting.members {
				for last := member; last.after&exclusive != 0; merged[member.stream]++ {
					if last = p.streams[member.stream][last.index+1]; last.meets() {
						break
					}
					pass(last)
				}
			}
		}
	}
	if len(p.reference) < p.count {
		return (&cursor{Program: p, next: next}).deadlock()
	}
	return nil
}

func mergeClocks(m *meeting, known [][]int32) []int32 {
	merged := make([]int32, len(known))
	for _, member := range m.members {
		for stream, count := range known[member.stream] {
			merged[stream] = max(merged[stream], count)
		}
	}
	for _, member := range m.members {
		merged[member.stream] = int32(member.index + 1)
	}
	return merged
}
