package hazard

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// A workaround is a hazard of gfx10 and later. Many have no bound on their distance, so they are followed
// forwards: one instruction opens a threat, each later one may age it or close it, and one may run into it.
type workaround struct {
	name   Name
	on     target.FamilySet
	wave64 bool // it needs waves of 64 lanes

	// open starts the threats of which the event is the producer, by calling t.add. It may be nil.
	open func(t *tracker, e *event)
	// outlasts moves a threat past an event, and reports whether it is still there.
	outlasts func(t *tracker, h *threat, e *event) bool
	// strikes reports whether the event would run into the threat.
	strikes func(t *tracker, h *threat, e *event) bool
	// cure returns the fix that closes a threat. It is empty if the threat is not yet one that a fix could close.
	cure func(h *threat) Fix
	// cureAfter takes the place of cure where nothing helps until the consumer has issued.
	cureAfter func(h *threat, consumer *event) Fix

	// demands returns the fix that an event needs whatever its producers. It may be nil.
	demands func(t *tracker, e *event) Fix
}

// A threat is a hazard whose producer has issued, and whose consumer may yet come.
type threat struct {
	rule      *workaround
	producer  int32         // its index in the code
	registers isa.Registers // that it is about, if any
	stage     uint8         // its meaning is the rule's own
	left      uint8         // how many more of the instructions that the rule counts must pass
	since     []*event      // the VALUs that have passed, for the rule that needs them
}

// isLike reports whether two threats have the same future.
func (h *threat) isLike(other *threat) bool {
	return h.rule == other.rule && h.registers == other.registers && h.stage == other.stage && h.left == other.left &&
		slices.Equal(h.since, other.since)
}

// countDown takes so many instructions off what is left, and reports whether any is.
func (h *threat) countDown(instructions int) bool {
	h.left -= min(h.left, uint8(instructions))
	return h.left > 0
}

// A tracker has the threats that are open at one place in the code, on any path to it.
type tracker struct {
	threats []threat
	// readPairs has a bit for each aligned pair of SGPRs that a VALU has read.
	readPairs uint64

	// These describe the instructions just before, so they start afresh at each label.
	drained    asm.Dependency // since the last instruction that did any work
	vectorNops uint8          // in a row
	ldsNops    uint8          // in a row

	index   int32       // of the instruction that is being issued
	opening *workaround // whose open is running
}

func (t *tracker) clone() *tracker {
	other := *t
	other.threats = append(make([]threat, 0, len(t.threats)+2), t.threats...)
	return &other
}

// add opens a threat whose producer is the instruction that is being issued.
func (t *tracker) add(h threat) {
	h.rule, h.producer = t.opening, t.index
	if i := t.indexOf(&h); i >= 0 {
		t.threats[i].producer = h.producer
	} else {
		t.threats = append(t.threats, h)
	}
}

func (t *tracker) indexOf(h *threat) int {
	for i := range t.threats {
		if t.threats[i].isLike(h) {
			return i
		}
	}
	return -1
}

// join adds what is open on another path, and reports whether that added anything.
func (t *tracker) join(other *tracker) (grew bool) {
	grew = other.readPairs&^t.readPairs != 0
	t.readPairs |= other.readPairs
	for i := range other.threats {
		if t.indexOf(&other.threats[i]) < 0 {
			t.threats, grew = append(t.threats, other.threats[i]), true
		}
	}
	return grew
}

// passLabel forgets which instructions came just before, since a branch may skip them.
func (t *tracker) passLabel() { t.drained, t.vectorNops, t.ldsNops = 0, 0, 0 }

// A cause is why an instruction needs a fix.
type cause struct {
	name     Name
	producer int
	doubt    Doubt
}

// need returns the fix that an event needs now, and the hazard that asks for most of it.
func (t *tracker) need(rules []*workaround, e *event) (Fix, cause) {
	fix, why := t.needAlone(rules, e)
	if !fix.VectorMove {
		return fix, why
	}
	// The move is a VALU with hazards of its own, and it changes those of the instruction that follows it.
	forMove, _ := t.needAlone(rules, e.selfMove)
	later := t.clone()
	later.apply(rules, forMove, e)
	later.pass(rules, e.selfMove)
	rest, _ := later.needAlone(rules, e)
	forMove.VectorMove = true
	return forMove.plus(rest), why
}

func (t *tracker) needAlone(rules []*workaround, e *event) (fix Fix, why cause) {
	largest := 0
	consider := func(cure Fix, name Name, producer int32) {
		fix = fix.Union(cure)
		if slots := cure.Slots(); slots > largest {
			largest, why = slots, cause{name: name, producer: int(producer), doubt: name.doubt()}
		}
	}
	for i := range t.threats {
		switch h := &t.threats[i]; {
		case !h.rule.strikes(t, h, e):
		case h.rule.cure == nil:
			consider(h.rule.cureAfter(h, e), h.rule.name, h.producer)
		default:
			consider(h.rule.cure(h), h.rule.name, h.producer)
		}
	}
	for _, rule := range rules {
		if rule.demands != nil {
			consider(rule.demands(t, e), rule.name, t.index)
		}
	}
	return fix, why
}

// issue moves past a wait, and then past a line with its fix.
func (t *tracker) issue(op *Op, wait Wait, fix Fix) {
	rules := op.rules.workarounds
	if op.in.Kind == asm.Label {
		t.passLabel()
		return
	}
	t.passWait(rules, wait)
	if op.event != nil {
		t.apply(rules, fix, op.event)
		t.pass(rules, op.event)
		t.passDrain(rules, fix.DrainAfter)
	}
}

// passWait moves past a wait for memory.
func (t *tracker) passWait(rules []*workaround, wait Wait) {
	if wait.lines > 0 {
		e := *waitEvent
		e.wait, e.waitStates = wait, wait.lines
		t.pass(rules, &e)
	}
}

// apply moves past the instructions that a fix puts before an event.
func (t *tracker) apply(rules []*workaround, fix Fix, e *event) {
	for range fix.Nops {
		t.pass(rules, scalarNopEvent)
	}
	for range fix.VectorNops {
		t.pass(rules, vectorNopEvent)
	}
	if fix.DrainStores {
		t.passWait(rules, Wait{lines: 1, drained: 1 << asm.VSCounter})
	}
	if fix.ScalarMove {
		t.pass(rules, scalarMoveEvent)
	}
	t.passDrain(rules, fix.Drain)
	if fix.VectorMove {
		t.pass(rules, e.selfMove)
	}
}

func (t *tracker) passDrain(rules []*workaround, fields asm.Dependency) {
	if fields != 0 {
		e := *drainEvent
		e.drained = fields
		t.pass(rules, &e)
	}
}

// pass moves past an event.
func (t *tracker) pass(rules []*workaround, e *event) {
	if e.Has(isa.Unknown) {
		// It may be any instruction, and so the cure of anything. The audit says that it was not understood.
		t.threats = t.threats[:0]
		return
	}
	kept := 0
	for i := range t.threats {
		if h := &t.threats[i]; h.rule.outlasts(t, h, e) {
			t.threats[kept] = *h
			kept++
		}
	}
	t.threats = t.threats[:kept]
	for _, rule := range rules {
		if rule.open != nil {
			t.opening = rule
			rule.open(t, e)
		}
	}

	switch {
	case e.isBookkeeping():
		t.drained |= e.drained
	case e.Op() == isa.VectorNop:
		t.drained, t.vectorNops = 0, min(t.vectorNops+1, mostStates)
	default:
		t.drained, t.vectorNops = 0, 0
	}
}

// drain returns the cure of a rule whose threats one wait for some fields closes.
func drain(fields asm.Dependency) func(*threat) Fix {
	return func(*threat) Fix { return Fix{Drain: fields} }
}

// remainingNops is the cure of a rule that counts every instruction.
func remainingNops(h *threat) Fix { return Fix{Nops: h.left} }

// remainingVectorNops is the cure of a rule that counts only VALUs.
func remainingVectorNops(h *threat) Fix { return Fix{VectorNops: h.left} }

// countsVALUs ages a threat by each VALU, and by nothing else.
func countsVALUs(_ *tracker, h *threat, e *event) bool { return h.countDown(oneIf(e.isVALU)) }

// workaroundsFor returns the workarounds that a target needs.
func workaroundsFor(gpu target.Target) (rules []*workaround) {
	for _, rule := range slices.Concat(gfx10Workarounds, gfx11Workarounds, sgprWorkarounds(gpu), gfx1250Workarounds) {
		if rule.on.Has(gpu.ID) && (!rule.wave64 || gpu.WaveSize == 64) {
			rules = append(rules, rule)
		}
	}
	return rules
}
