package hazard

import (
	"context"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// followThreats carries the workarounds' threats through the blocks until nothing changes.
//
// A fix closes threats, so fewer threats into a block can mean more out of it. To be sure of ending,
// what comes round a loop is only ever added to. What comes along any other edge is replaced each
// time, so that a threat which a fix has closed in the end asks for no second fix further on.
func (p *pass) followThreats(ctx context.Context) error {
	if p.rules.workarounds == nil {
		return nil
	}
	f := &follower{pass: p, position: make([]int, len(p.Flow.Blocks)), found: make([][]Finding, len(p.Flow.Blocks))}
	f.workarounds = slices.DeleteFunc(slices.Clone(p.rules.workarounds), func(rule *workaround) bool {
		return p.options.OnlyCertain && rule.name.IsRoutinelyBroken()
	})
	for position, block := range p.Flow.Order {
		f.position[block] = position
	}
	f.looped = make([]tracker, len(p.Flow.Blocks))
	if p.Function && len(f.looped) > 0 {
		f.looped[0].readPairs = everyPair
	}
	if err := f.solve(ctx); err != nil {
		return err
	}
	// Which pairs of SGPRs have been read also decides which threats close. Those
	// that went round a loop before all the pairs were known may not be real.
	if slices.ContainsFunc(f.looped, func(t tracker) bool { return t.readPairs != 0 && len(t.threats) > 0 }) {
		for block := range f.looped {
			f.looped[block].threats = nil
		}
		if err := f.solve(ctx); err != nil {
			return err
		}
	}
	for _, findings := range f.found {
		for _, finding := range findings {
			p.report(finding)
		}
	}
	return nil
}

// follower is the state of followThreats.
type follower struct {
	*pass
	workarounds []*workaround

	// These are by block.
	position []int       // in the flow's order
	looped   []tracker   // all that has reached the block from itself or from a later one
	found    [][]Finding // when the block was last walked
}

func (f *follower) solve(ctx context.Context) error {
	blocks := f.Flow.Blocks
	f.exits = make([]*tracker, len(blocks))
	stale := slices.Repeat([]bool{true}, len(blocks))
	for slices.Contains(stale, true) {
		f.steps += len(blocks)
		for _, block := range f.Flow.Order {
			if !stale[block] {
				continue
			}
			stale[block] = false
			t := f.entry(block)
			if err := f.checkBudget(ctx, blocks[block].First); err != nil {
				return err
			}
			f.found[block] = f.walk(t, block, f.found[block][:0])
			changed := f.exits[block] == nil || f.join(f.exits[block].clone(), t) || f.join(t.clone(), f.exits[block])
			f.exits[block] = t
			for _, next := range blocks[block].Successors() {
				if f.position[next] > f.position[block] && changed || f.position[next] <= f.position[block] && f.join(&f.looped[next], t) {
					stale[next] = true
				}
			}
		}
	}
	return nil
}

// entry returns the threats at the start of a block.
func (f *follower) entry(block int) *tracker {
	t := f.looped[block].clone()
	for _, predecessor := range f.Flow.Blocks[block].Predecessors {
		if f.position[predecessor] < f.position[block] && f.steps <= maxSteps {
			f.join(t, f.exits[predecessor])
		}
	}
	return t
}

// join is the tracker's, with its work counted.
func (f *follower) join(into, from *tracker) (grew bool) {
	f.steps += len(into.threats) * len(from.threats) / comparisonsInAStep
	return into.join(from)
}

// comparisonsInAStep is about how many threats can be compared in the time that one line takes to pass.
const comparisonsInAStep = 8

// walk takes a tracker through a block, and appends the fixes that its lines need.
func (f *follower) walk(t *tracker, block int, findings []Finding) []Finding {
	rules, b := f.workarounds, &f.Flow.Blocks[block]
	var owed owedDrain
	for i := b.First; i < b.End; i++ {
		op, e := f.Ops[i], f.Ops[i].event
		t.index = int32(i)
		f.steps += 1 + len(t.threats)/comparisonsInAStep
		if op.in.Kind == asm.Label {
			findings = owed.settle(findings)
		}
		if e == nil {
			t.issue(op, f.waits[i], Fix{})
			continue
		}
		owed.Fix.DrainAfter &^= e.drained
		if owed.isDueAt(e) {
			findings = owed.settle(findings)
		}
		t.passWait(rules, f.waits[i])
		t.apply(rules, f.fixes[i], e) // the nops that rules of the other kind have asked for

		fix, why := t.need(rules, e)
		finding := Finding{Consumer: i, Producer: why.producer, Name: why.name, Doubt: why.doubt}
		if fix.DrainAfter != 0 {
			owed.add(finding, fix.DrainAfter)
			fix.DrainAfter = 0
		}
		if !fix.Empty() {
			finding.Fix = fix
			findings = append(findings, finding)
		}
		if !f.options.Unfixed {
			t.apply(rules, fix, e)
		}
		t.pass(rules, e)
	}
	return owed.settle(findings)
}

// owedDrain is a wait that must follow an instruction, unless the code turns out to have it.
// As llc does, a run of instructions that read no SGPR shares one, after the last that needs it.
type owedDrain struct{ Finding }

func (o *owedDrain) add(finding Finding, fields asm.Dependency) {
	finding.Fix.DrainAfter = o.Fix.DrainAfter | fields
	o.Finding = finding
}

// isDueAt reports whether the wait must come before an event.
func (o *owedDrain) isDueAt(e *event) bool {
	if o.Name == MaskWrite {
		return e.readsSGPR || e.Has(isa.Control)
	}
	return !e.isBookkeeping()
}

// settle appends the finding, if a wait is still owed.
func (o *owedDrain) settle(findings []Finding) []Finding {
	if !o.Fix.Empty() {
		findings = append(findings, o.Finding)
	}
	*o = owedDrain{}
	return findings
}
