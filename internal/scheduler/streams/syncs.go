package streams

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/scheduler"
)

// syncPoint is one use of a sync's name: an entry from each stream that names it. They are issued together.
type syncPoint struct {
	name    string
	members []*entry // the lead comes last
}

// lead is the member that has text or takes a lock, if any does. It stands for the whole sync.
func (s *syncPoint) lead() *entry { return s.members[len(s.members)-1] }

// joinsStreams reports whether an entry is on a sync that another stream names too.
func (e *entry) joinsStreams() bool { return e.sync != nil && len(e.sync.members) > 1 }

// syncTable pairs up syncs as the streams are read: each stream's nth use of a name joins that name's nth point.
type syncTable struct {
	byName map[string]*syncName
	names  []*syncName // in order of first use, so that errors are repeatable
}

type syncName struct {
	points []*syncPoint
	stream int // the newest stream that has used the name
	uses   int // how often that stream has
}

func (t *syncTable) add(e *entry, name string) {
	s := t.byName[name]
	if s == nil {
		s = &syncName{}
		t.byName[name] = s
		t.names = append(t.names, s)
	}
	if s.stream != e.stream() {
		s.stream, s.uses = e.stream(), 0
	}
	if s.uses == len(s.points) {
		s.points = append(s.points, &syncPoint{name: name})
	}
	e.sync = s.points[s.uses]
	e.sync.members = append(e.sync.members, e)
	s.uses++
}

// match checks that the streams that use a name all use it equally often, and returns every point with its lead chosen.
func (t *syncTable) match() (points []*syncPoint, err error) {
	for _, s := range t.names {
		for _, point := range s.points {
			if len(point.members) < len(s.points[0].members) {
				return nil, point.members[0].errorf("deadlock", "another stream names the sync %s fewer times, and would never arrive here", diag.Quote(point.name))
			}
			if err := point.chooseLead(); err != nil {
				return nil, err
			}
		}
		points = append(points, s.points...)
	}
	return points, nil
}

func (s *syncPoint) chooseLead() error {
	mustLead := func(e *entry) bool { return e.Kind != asm.Comment && !e.Has(isa.Wait) || e.lock != NoLock }
	first := slices.IndexFunc(s.members, mustLead)
	if first < 0 {
		return nil
	}
	lead := s.members[first]
	s.members = slices.Delete(s.members, first, first+1)
	if second := slices.IndexFunc(s.members, mustLead); second >= 0 {
		return s.members[second].errorf("sync_conflict", "only one entry of the sync %s may have text or take a lock, and so does %s", diag.Quote(s.name), lead)
	}
	s.members = append(s.members, lead)
	return nil
}

// orderBySyncs finds one order that respects the syncs, and gives each entry its vector clock.
// It runs each stream until it reaches a sync; the last stream to arrive there wakes the others.
func (p *Program) orderBySyncs() error {
	var (
		next     = make([]int, len(p.streams))
		clocks   = slices.Repeat([][]int32{make([]int32, len(p.streams))}, len(p.streams)) // entries share one until the next sync
		arrivals = map[*syncPoint]int{}
		runnable []int // a stack of streams
	)
	for stream := range slices.Backward(p.streams) {
		runnable = append(runnable, stream)
	}
	p.syncOrder = make([]*scheduler.Op, 0, len(p.entries))
	emit := func(e *entry) {
		e.vectorClock = clocks[e.stream()]
		p.syncOrder = append(p.syncOrder, &e.Op)
		next[e.stream()]++
	}
	for len(runnable) > 0 {
		stream := runnable[len(runnable)-1]
		runnable = runnable[:len(runnable)-1]
		for next[stream] < len(p.streams[stream]) {
			e := p.streams[stream][next[stream]]
			if !e.joinsStreams() {
				emit(e)
				continue
			}
			arrivals[e.sync]++
			if arrivals[e.sync] < len(e.sync.members) {
				break
			}
			merged := mergeClocks(e.sync, clocks)
			for _, member := range e.sync.members {
				clocks[member.stream()] = merged
				emit(member)
				if member != e {
					runnable = append(runnable, member.stream())
				}
			}
			// A member that holds an exclusive lock runs on before the others can, so they come after all that it does under the lock.
			for _, member := range e.sync.members {
				for _, locked := range p.exclusiveRunAfter(member) {
					emit(locked)
					merged[member.stream()]++
				}
			}
		}
	}
	if len(p.syncOrder) < len(p.entries) {
		stuck := cursor{program: p, next: next}
		return stuck.Deadlock()
	}
	return nil
}

// exclusiveRunAfter returns the entries that follow e under an exclusive lock, up to the next sync with another stream.
func (p *Program) exclusiveRunAfter(e *entry) []*entry {
	rest := p.streams[e.stream()][e.index+1:]
	for i, next := range rest {
		if !next.heldBefore.isExclusive() || next.joinsStreams() {
			return rest[:i]
		}
	}
	return rest
}

// mergeClocks returns the vector clock that the members of a sync have once they pass it.
func mergeClocks(sync *syncPoint, clocks [][]int32) []int32 {
	merged := make([]int32, len(clocks))
	for _, member := range sync.members {
		for stream, count := range clocks[member.stream()] {
			merged[stream] = max(merged[stream], count)
		}
	}
	for _, member := range sync.members {
		merged[member.stream()] = int32(member.index + 1)
	}
	return merged
}
