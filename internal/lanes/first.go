package lanes

import "slices"

// firstExecution is what one wave does the first time that it reaches a site, on any path.
type firstExecution struct {
	execution
	reached bool
	varies  bool // a later execution may touch other bytes
}

// firstExecutions is the listener whose results the sites keep. It follows one wave.
type firstExecutions struct {
	bySite []firstExecution
	// Later executions are compared with the first only in a kernel that loads into LDS, since nothing else asks.
	comparesLater bool
}

func (f *firstExecutions) listen(e *Event) error {
	first := &f.bySite[e.Site.number]
	if !e.First && (first.varies || !f.comparesLater) {
		return nil
	}
	if !first.reached {
		*first = firstExecution{execution: e.execution(), reached: true}
		return nil
	}
	both := first.join(e.execution(), e.wave.here(pathsDiffer))
	if e.First {
		first.execution = both
	} else {
		first.varies = both.address.lanes&both.active.holds != 0 || both.active.lanes != 0
	}
	return nil
}

// join returns an execution that stands for both. Where they differ it is uncertain, for the given reason.
func (x *execution) join(other execution, why cause) execution {
	active := x.active
	active.uncertainty = active.union(other.active.uncertainty).union(guessed(why).inLanes(active.holds ^ other.active.holds))
	return execution{address: joinValues(x.address, other.address, why), active: active}
}

// mayGainFromUnrolling reports whether some site is uncertain in a way that merging a loop's iterations can cause.
func (f *firstExecutions) mayGainFromUnrolling() bool {
	return slices.ContainsFunc(f.bySite, func(first firstExecution) bool {
		d := first.address.inLanes(first.mayBeActive()).union(first.active.uncertainty)
		return d.lost == 0 && d.guess.kind() >= maskedWrite
	})
}

// joinOtherRounding takes in a run that rounded reciprocals the other way. A division's result is the same in both, and stays known.
func (f *firstExecutions) joinOtherRounding(other *firstExecutions, why cause) {
	for i := range f.bySite {
		ours, theirs := &f.bySite[i], &other.bySite[i]
		ours.execution, ours.varies = ours.join(theirs.execution, why), ours.varies || theirs.varies
	}
}
