package hazard

import "slices"

// A trail remembers what a look back from a consumer has passed, where that changes which rules apply further back.
type trail struct {
	// hidden has the consumer's operands that an MFMA already passed holds, for each of hiddenRoles.
	// The rules that count only the nearest MFMA ignore older ones for those operands.
	hidden [2]operandSet
	// passedBetween says that it has passed an instruction that some rule needs between its producer and its consumer.
	passedBetween bool
	// onlyCertain leaves out the hazards that are in doubt.
	onlyCertain bool
	interlude   interlude // only an audit fills it in
}

var hiddenRoles = [len(trail{}.hidden)]role{result, addend}

// pass takes the trail past a producer. It returns the wait states that must
// separate it from the consumer and, if there are any, the rule that asks for them.
func (t *trail) pass(producer, consumer *Op) (states int, strictest *rule) {
	if producer.heldBuckets&consumer.touchedBuckets != 0 {
		states, strictest = t.passRelated(producer, consumer)
	}
	t.passedBetween = t.passedBetween || producer.isBetween
	return states, strictest
}

func (t *trail) passRelated(producer, consumer *Op) (states int, strictest *rule) {
	for number := range bitsOf(producer.produces & consumer.consumes) {
		r := &consumer.rules.list[number]
		if n := r.statesAfter(producer); n > states && t.matches(r, producer, consumer) {
			states, strictest = n, r
		}
	}
	for i, held := range hiddenRoles {
		if producer.hides&held != 0 {
			t.hidden[i] |= consumer.overlapping(anyRole, producer.first(held))
		}
	}
	return states, strictest
}

// matches reports whether a rule, whose classes the two instructions fit, holds of their registers and of what lies between.
func (t *trail) matches(r *rule, producer, consumer *Op) bool {
	if r.touches != 0 {
		shared := r.shared(producer, consumer)
		if r.nearest {
			shared &^= t.hidden[slices.Index(hiddenRoles[:], r.holds)]
		}
		if shared == 0 {
			return false
		}
	}
	if t.onlyCertain && t.interlude.doubtOf(r, producer, consumer) != Certain {
		return false
	}
	return (r.between == 0 || t.passedBetween) && (r.when == nil || r.when(producer, consumer))
}
