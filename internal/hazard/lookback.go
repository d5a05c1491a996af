package hazard

import (
	"context"
	"slices"

	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// countWaitStates checks the lines, in printed order, against the rules that ask for
// wait states. Nops only lengthen paths, so a later fix never undoes an earlier one.
func (p *pass) countWaitStates(ctx context.Context) error {
	if len(p.rules.list) == 0 && p.rules.replayed == 0 {
		return nil
	}
	s := search{pass: p, gaps: make([]int, len(p.Ops)), visits: make([][]visit, len(p.Flow.Blocks))}
	for i, wait := range p.waits {
		s.gaps[i] = p.rules.waitStates(wait)
	}
	// A branch ends a clause, so clauses follow the printed order.
	var open *clause
	previous := 0
	for block, b := range p.Flow.Blocks {
		for i := b.First; i < b.End; i++ {
			op := p.Ops[i]
			s.consumer, s.missing = i, 0
			if p.waits[i].lines == 0 && open.refuses(op) {
				if doubt := p.clauseDoubt(i); doubt == Certain || !p.options.OnlyCertain {
					s.missing, s.cause = 1, cause{name: XNACKClause, producer: previous, doubt: doubt}
				}
			}
			if op.consumes != 0 {
				s.lookBack(block, i, s.gaps[i], trail{onlyCertain: p.options.OnlyCertain})
			}
			if s.missing > 0 {
				p.report(Finding{Consumer: i, Producer: s.cause.producer, Name: s.cause.name, Doubt: s.cause.doubt, Fix: op.nops(s.missing)})
				s.gaps[i] = p.statesBefore(i)
			}
			open = open.then(op, int(p.waits[i].lines)+p.fixes[i].WaitStates())
			if op.states > 0 {
				previous = i
			}
			if i%256 == 0 || p.steps > maxSteps {
				if err := p.checkBudget(ctx, i); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// statesBefore counts the wait states that are printed before a line: its wait, and the nops that it has been given so far.
func (p *pass) statesBefore(index int) int {
	return p.rules.waitStates(p.waits[index]) + p.fixes[index].WaitStates()
}

// search finds the producer that asks most of one consumer at a time.
type search struct {
	*pass
	gaps   []int     // statesBefore of each line, which the look back reads often
	visits [][]visit // to the end of each block, for the consumer that came there last

	consumer int
	missing  int // the most wait states that any producer so far lacks
	cause    cause
}

// A visit is one way back from a consumer to the end of a block.
type visit struct {
	consumer, elapsed int
	trail             trail
}

// lookBack goes over the lines of a block before end, which is so many states from the consumer, and on to its predecessors.
func (s *search) lookBack(block, end, elapsed int, t trail) {
	b, consumer := &s.Flow.Blocks[block], s.Ops[s.consumer]
	for i := end - 1; i >= b.First; i-- {
		s.steps++
		if elapsed >= int(consumer.mostBefore) {
			return
		}
		if states, rule := t.pass(s.Ops[i], consumer); states-elapsed > s.missing {
			s.missing, s.cause = states-elapsed, cause{name: rule.nameOf(s.Ops[i], consumer), producer: i, doubt: t.interlude.doubtOf(rule, s.Ops[i], consumer)}
		}
		if s.auditing {
			t.interlude.pass(s.Ops[i], consumer, elapsed)
		}
		elapsed += int(s.Ops[i].states) + s.gaps[i]
	}
	for _, predecessor := range b.Predecessors {
		from, since := &s.Flow.Blocks[predecessor], elapsed
		if from.Taken == block {
			since -= s.gaps[b.First] // a branch skips what is printed before its label
			since += s.creditForTaking(from)
		}
		s.steps++
		if s.steps <= maxSteps && since < int(consumer.mostBefore) && s.isShortest(predecessor, since, t) {
			s.lookBack(predecessor, from.End, since, t)
		}
	}
}

// creditForTaking is the extra wait states that an audit grants a block's conditional branch when it is taken.
// llc counts the branches that directly follow it too, though they are skipped, and so its own code relies on them.
// A taken branch stalls the wave for longer than that. A schedule has no need to count on it.
func (s *search) creditForTaking(from *ir.Block) (states int) {
	const mostBranches = 2
	if !s.auditing || !s.Flow.Code[from.End-1].Has(isa.Conditional) {
		return 0
	}
	for _, in := range s.Flow.Code[from.End:min(from.End+mostBranches, len(s.Flow.Code))] {
		if !in.Has(isa.Branch) {
			break
		}
		states++
	}
	return states
}

// isShortest records a way to a block's end, unless one like it and no longer is known.
func (s *search) isShortest(block, elapsed int, t trail) bool {
	visits := s.visits[block]
	if len(visits) > 0 && visits[0].consumer != s.consumer {
		visits = visits[:0]
	}
	s.steps += len(visits)
	switch i := slices.IndexFunc(visits, func(v visit) bool { return v.trail == t }); {
	case i < 0:
		s.visits[block] = append(visits, visit{consumer: s.consumer, elapsed: elapsed, trail: t})
	case elapsed < visits[i].elapsed:
		visits[i].elapsed = elapsed
	default:
		return false
	}
	return true
}
