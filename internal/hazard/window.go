package hazard

// Window is the recent past of straight-line code. The zero value is empty, and
// assignment gives an independent copy. All its ops must come from one Rules.
type Window struct {
	heldBuckets uint64
	produces    ruleSet
	clause      *clause
	count       uint8
	ages        [mostStates]uint8 // the wait states since each producer
	producers   [mostStates]*Op   // oldest first
}

// Need returns the nops that op needs now, if so many wait instructions are printed before them.
func (w *Window) Need(op *Op, waitLines int) (nops int) {
	if w.clause != nil && waitLines == 0 && w.clause.refuses(op) {
		nops = 1
	}
	if w.produces&op.consumes == 0 || w.heldBuckets&op.touchedBuckets == 0 {
		return nops
	}
	waited := op.rules.waitStates(waitLines)
	var t trail
	for i := int(w.count) - 1; i >= 0; i-- {
		nops = max(nops, t.pass(w.producers[i], op)-int(w.ages[i])-waited)
	}
	return nops
}

// Issue adds so many wait instructions, so many nops, and then op.
func (w *Window) Issue(op *Op, waitLines, nops int) {
	w.clause = w.clause.then(op, waitLines+nops)
	elapsed := op.rules.waitStates(waitLines) + nops + int(op.states)
	count := w.count
	w.count, w.produces, w.heldBuckets = 0, 0, 0
	var hideable role
	for i, producer := range w.producers[:count] {
		// A spent MFMA stays for as long as it may hide an older one.
		if age := int(w.ages[i]) + elapsed; age < int(producer.reach) || producer.hides&hideable != 0 {
			hideable |= producer.hides
			w.add(producer, age)
		}
	}
	if op.reach > 0 {
		w.add(op, 0)
	}
}

func (w *Window) add(producer *Op, age int) {
	w.producers[w.count], w.ages[w.count] = producer, uint8(age)
	w.count++
	w.produces |= producer.produces
	w.heldBuckets |= producer.heldBuckets
}

func (r *Rules) waitStates(waitLines int) int {
	if r.waitsCount {
		return waitLines
	}
	return 0
}
