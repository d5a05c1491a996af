package lanes

import (
	"cmp"
	"slices"
)

// A loop of unknown length may walk through an array. Whoever launches the kernel keeps the loop short enough
// to stay inside, but a path does not know how short that is. So only the start of such a walk is taken as known.
// Buffers that take turns repeat their addresses, and stay known throughout.

// sureTrips is how many trips of a loop that walks are known. Two show what one trip leaves for the next.
const sureTrips = 2

// isUnrolled reports whether a trip of a loop may hold many iterations of the source's.
// The compiler then either rounds the count down, or keeps each iteration's exit.
func (x *explorer) isUnrolled(header int) bool {
	exits := x.exits[header]
	return len(exits) > 2 || slices.ContainsFunc(exits, func(e edge) bool { return x.isRounded[e.from] })
}

// doubtSpeculation weakens the events of a loop that has just ended, where they happen only if it runs long enough.
func (r *pathRun) doubtSpeculation(loop *openLoop) {
	if !loop.isOpenEnded || loop.iteration < sureTrips {
		return
	}
	since := func(visit int) int {
		at, _ := slices.BinarySearchFunc(r.Events, visit, func(e Event, visit int) int { return e.Visit - visit })
		return at
	}
	walks := walkingSites(r.Events[since(loop.firstVisit):], loop.latestVisit)
	doubtedFrom := loop.thirdVisit
	if !loop.hasInner && r.isUnrolled(loop.header) {
		doubtedFrom = loop.secondVisit
		doubtLaterCopies(r.Events[since(loop.firstVisit):since(loop.secondVisit)], r.Events[since(loop.secondVisit):since(loop.thirdVisit)], walks)
	}
	for i := since(doubtedFrom); i < len(r.Events); i++ {
		if e := &r.Events[i]; walks[e.Site] {
			r.path.Wanders = r.path.Wanders || e.Visit >= loop.thirdVisit
			e.doubt()
		}
	}
}

// walkingSites finds the sites that still reach new addresses at the end of a loop: in its last trip, or else in their last execution.
func walkingSites(events []Event, lastTrip int) map[*Site]bool {
	type touch struct {
		site *Site
		key  int
	}
	seen := map[touch]bool{}
	walks, isNewInLastTrip := map[*Site]bool{}, map[*Site]bool{}
	for i := range events {
		e := &events[i]
		t := touch{e.Site, e.Key()}
		isNew := !seen[t]
		seen[t] = true
		if isNew && e.Visit >= lastTrip {
			isNewInLastTrip[e.Site] = true
		}
		walks[e.Site] = isNew || isNewInLastTrip[e.Site]
	}
	return walks
}

// doubtLaterCopies takes the first two trips of an unrolled loop, and weakens all but the source's first iteration in the first.
// The copies of one access differ only by a distance, which is less than a trip moves them.
func doubtLaterCopies(first, second []Event, walks map[*Site]bool) {
	type member struct {
		event         *Event
		stride, place int // the place grows along the walk, whichever way that goes
	}
	next := map[*Site]*Event{}
	for i := range second {
		next[second[i].Site] = &second[i]
	}
	var members []member
	for i := range first {
		e := &first[i]
		if later := next[e.Site]; walks[e.Site] && later != nil && e.Status != Unknown && later.Status != Unknown {
			stride := int(int32(later.base - e.base))
			members = append(members, member{e, stride, int(int32(e.base)) * cmp.Compare(stride, 0)})
		}
	}
	byAccess := func(a, b member) int {
		return cmp.Or(cmp.Compare(a.event.Site.Kind, b.event.Site.Kind), a.event.pattern.number-b.event.pattern.number, a.stride-b.stride)
	}
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Or(byAccess(a, b), a.place-b.place) })
	var leader member
	for i, m := range members {
		if i == 0 || byAccess(leader, m) != 0 || m.place-leader.place >= max(m.stride, -m.stride) {
			leader = m
		}
		if m.place == leader.place {
			m.event.MayBeMerged = true
		} else {
			m.event.doubt()
		}
	}
}
