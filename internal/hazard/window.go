package hazard

// Window is the recent past of straight-line code. The zero value is empty. All its ops
// must come from one Rules. Copy it with CopyFrom, since assignment would share memory.
type Window struct {
	heldBuckets uint64  // of all the producers
	produces    ruleSet // likewise
	clause      *clause
	count       uint8
	ages        [mostStates]uint8 // the wait states since each producer
	producers   [mostStates]*Op   // oldest first

	tracker tracker // for the workarounds
}

// CopyFrom makes the window an independent copy of another, in the memory that it already has.
func (w *Window) CopyFrom(other *Window) {
	w.heldBuckets, w.produces, w.clause = other.heldBuckets, other.produces, other.clause
	w.count, w.ages = other.count, other.ages
	copy(w.producers[:], other.producers[:other.count])
	threats := w.tracker.threats[:0]
	threats = append(threats, other.tracker.threats...)
	w.tracker = other.tracker
	w.tracker.threats = threats
}

// Need returns the fix that op needs now, if the given wait is printed before it.
func (w *Window) Need(op *Op, wait Wait) Fix {
	nops := w.missingStates(op, wait)
	switch {
	case op.event != nil:
		return w.withWorkarounds(op, wait, op.nops(nops))
	case nops > 0:
		return op.nops(nops)
	}
	return Fix{}
}

func (w *Window) withWorkarounds(op *Op, wait Wait, nops Fix) Fix {
	rules, t := op.rules.workarounds, &w.tracker
	if wait.lines > 0 && op.rules.WaitsEndHazards() || !nops.Empty() {
		t = t.clone()
		t.passWait(rules, wait)
		t.apply(rules, nops, op.event)
	}
	more, _ := t.need(rules, op.event)
	return nops.plus(more)
}

func (w *Window) missingStates(op *Op, wait Wait) (nops int) {
	if w.clause != nil && wait.lines == 0 && w.clause.refuses(op) {
		nops = 1
	}
	if w.produces&op.consumes == 0 || w.heldBuckets&op.touchedBuckets == 0 {
		return nops
	}
	waited := op.rules.waitStates(wait)
	var t trail
	for i := int(w.count) - 1; i >= 0; i-- {
		states, _ := t.pass(w.producers[i], op)
		nops = max(nops, states-int(w.ages[i])-waited)
	}
	return nops
}

// Issue adds a wait, and then op with its fix.
func (w *Window) Issue(op *Op, wait Wait, fix Fix) {
	if op.rules.workarounds != nil {
		w.tracker.issue(op, wait, fix)
	}
	nops := fix.WaitStates()
	w.clause = w.clause.then(op, int(wait.lines)+nops)
	elapsed := op.rules.waitStates(wait) + nops + int(op.states)
	count := w.count
	w.count, w.produces, w.heldBuckets = 0, 0, 0
	var olderRoles role
	for i, producer := range w.producers[:count] {
		// An MFMA that asks for no more wait states stays for as long as it may hide an older one.
		if age := int(w.ages[i]) + elapsed; age < int(producer.mostAfter) || producer.hides&olderRoles != 0 {
			olderRoles |= producer.hides
			w.add(producer, age)
		}
	}
	if op.mostAfter > 0 {
		w.add(op, 0)
	}
}

func (w *Window) add(producer *Op, age int) {
	w.producers[w.count], w.ages[w.count] = producer, uint8(age)
	w.count++
	w.produces |= producer.produces
	w.heldBuckets |= producer.heldBuckets
}
