package hazard

import (
	"context"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// Finding is an instruction that comes too soon after another. Both are indexes in the flow's code.
type Finding struct {
	Consumer, Producer int
	Nops               int // to add before the consumer
}

// Pad returns the nops that each of ops, which are the flow's code, needs on every path that reaches it.
// Line i is printed as waitLines[i] wait instructions, its nops, and then, unless it is a wait, itself.
func (r *Rules) Pad(ctx context.Context, flow *ir.Flow, ops []*Op, waitLines []int) ([]int, error) {
	nops := make([]int, len(flow.Code))
	if err := r.sweep(ctx, flow, ops, waitLines, true, func(f Finding) { nops[f.Consumer] = f.Nops }); err != nil {
		return nil, err
	}
	return nops, nil
}

// Audit lists the hazards of finished code in order, each as if those before it were fixed.
func (r *Rules) Audit(ctx context.Context, flow *ir.Flow) ([]Finding, error) {
	return r.AuditPrepared(ctx, flow, r.PrepareAll(flow.Code), true)
}

// AuditPrepared is Audit for ops that are already prepared. Without fixes, it lists
// every instruction that lacks wait states in the code as it stands.
func (r *Rules) AuditPrepared(ctx context.Context, flow *ir.Flow, ops []*Op, fixes bool) ([]Finding, error) {
	waitLines := make([]int, len(flow.Code))
	for i, in := range flow.Code {
		if in.Has(isa.Wait) {
			waitLines[i] = 1
		}
	}
	var findings []Finding
	if err := r.sweep(ctx, flow, ops, waitLines, fixes, func(f Finding) { findings = append(findings, f) }); err != nil {
		return nil, err
	}
	return findings, nil
}

// maxSteps bounds the lines and edges that one sweep looks back over. The longest straight code takes a tenth.
const maxSteps = 10 * mostStates * ir.MaxInstructions

// sweep checks the lines in printed order and, if told to, fixes them. Nops only lengthen paths, so a later fix never undoes an earlier one.
func (r *Rules) sweep(ctx context.Context, flow *ir.Flow, ops []*Op, waitLines []int, fixes bool, report func(Finding)) error {
	if len(r.list) == 0 {
		return nil
	}
	s := search{flow: flow, ops: ops, gaps: make([]int, len(flow.Code)), visits: make([][]visit, len(flow.Blocks))}
	for i, lines := range waitLines {
		s.gaps[i] = r.waitStates(lines)
	}
	// A branch ends a clause, so clauses follow the printed order.
	var open *clause
	previous := 0
	for block, b := range flow.Blocks {
		for i := b.First; i < b.End; i++ {
			op := s.ops[i]
			s.worst = Finding{Consumer: i}
			if waitLines[i] == 0 && open.refuses(op) {
				s.worst.Producer, s.worst.Nops = previous, 1
			}
			if op.consumes != 0 {
				s.lookBack(block, i, s.gaps[i], trail{})
			}
			if s.worst.Nops > 0 {
				report(s.worst)
			}
			if !fixes {
				s.worst.Nops = 0
			}
			s.gaps[i] += s.worst.Nops
			if open = open.then(op, waitLines[i]+s.worst.Nops); op.states > 0 {
				previous = i
			}
			if s.steps > maxSteps {
				return diag.OnLine(diag.TooLargef("too many branches meet here to check their hazards; send less code at once"), flow.Code[i].Line)
			}
			if i%256 == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	return nil
}

// search finds the producer that asks most of one consumer at a time.
type search struct {
	flow   *ir.Flow
	ops    []*Op
	gaps   []int     // the wait states printed before each line
	visits [][]visit // to the end of each block, for the consumer that came there last
	steps  int
	worst  Finding
}

type visit struct {
	consumer, elapsed int
	trail             trail
}

// lookBack goes over the lines of a block before end, which is so many states from the consumer, and on to its predecessors.
func (s *search) lookBack(block, end, elapsed int, t trail) {
	b, consumer := &s.flow.Blocks[block], s.ops[s.worst.Consumer]
	for i := end - 1; i >= b.First; i-- {
		if s.steps++; elapsed >= int(consumer.horizon) {
			return
		}
		if nops := t.pass(s.ops[i], consumer) - elapsed; nops > s.worst.Nops {
			s.worst.Producer, s.worst.Nops = i, nops
		}
		elapsed += int(s.ops[i].states) + s.gaps[i]
	}
	for _, predecessor := range b.Predecessors {
		from, since := &s.flow.Blocks[predecessor], elapsed
		if from.Taken == block {
			since -= s.gaps[b.First] // a branch skips what is printed before its label
		}
		if s.steps++; s.steps <= maxSteps && since < int(consumer.horizon) && s.isShortest(predecessor, since, t) {
			s.lookBack(predecessor, from.End, since, t)
		}
	}
}

// isShortest records a way to a block's end, unless one like it and no longer is known.
func (s *search) isShortest(block, elapsed int, t trail) bool {
	visits := s.visits[block]
	if len(visits) > 0 && visits[0].consumer != s.worst.Consumer {
		visits = visits[:0]
	}
	s.steps += len(visits)
	switch i := slices.IndexFunc(visits, func(v visit) bool { return v.trail == t }); {
	case i < 0:
		s.visits[block] = append(visits, visit{s.worst.Consumer, elapsed, t})
	case elapsed < visits[i].elapsed:
		visits[i].elapsed = elapsed
	default:
		return false
	}
	return true
}
