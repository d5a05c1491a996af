package lanes

import "slices"

// execution is a site's address in each lane, less the site's constant part, with the lanes that take part.
type execution struct {
	address value
	active  condition
}

// mayBeActive returns the lanes that are active or may be. The analyses take all of them to be.
func (x *execution) mayBeActive() uint64 { return x.active.holds | x.active.lanes }

// firstExecution is what one wave does the first time that it reaches a site, on any path.
type firstExecution struct {
	execution
	reached bool
	varies  bool // a later execution may touch other bytes
}

// firstExecutions are those of one wave.
type firstExecutions struct{ bySite []firstExecution }

// add takes an execution, before its instruction changes any register. On some path it may be the wave's first.
func (f *firstExecutions) add(w *wave, s *Site, mayBeFirst bool) {
	first := &f.bySite[s.number]
	if !mayBeFirst && first.reached && first.varies {
		return
	}
	x := s.execute(w)
	switch {
	case x.mayBeActive()&^w.absent == 0 && (!first.reached || !mayBeFirst):
		// With no lane active it does nothing, so a later execution stands in for it.
	case !first.reached:
		first.execution, first.reached = x, true
	case mayBeFirst:
		first.execution = first.join(x, w.here(pathsDiffer))
	default:
		both := first.join(x, w.here(pathsDiffer))
		first.varies = both.address.lanes&both.active.holds != 0 || both.active.lanes != 0
	}
}

// join returns an execution that stands for both. Where they differ it is uncertain, for the given reason.
func (x *execution) join(other execution, why cause) execution {
	active := x.active
	active.uncertainty = active.union(other.active.uncertainty).union(guessed(why).inLanes(active.holds ^ other.active.holds))
	return execution{address: joinValues(x.address, other.address, why), active: active}
}

// mayGainFromUnrolling reports whether some site is uncertain in a way that merging a loop's iterations can cause.
// Where variables are in memory, one store to an uncertain place loses them all.
func (f *firstExecutions) mayGainFromUnrolling(keepsVariablesInMemory bool) bool {
	return slices.ContainsFunc(f.bySite, func(first firstExecution) bool {
		d := first.address.inLanes(first.mayBeActive()).union(first.active.uncertainty)
		return d.lost == 0 && d.guess.kind() >= maskedWrite || d.lost != 0 && keepsVariablesInMemory
	})
}

// joinOtherRounding takes in a run that rounded reciprocals the other way. A division's result is the same in both, and stays known.
func (f *firstExecutions) joinOtherRounding(other *firstExecutions, why cause) {
	for i := range f.bySite {
		ours, theirs := &f.bySite[i], &other.bySite[i]
		ours.execution, ours.varies = ours.join(theirs.execution, why), ours.varies || theirs.varies
	}
}
