package hazard

import (
	"cmp"
	"maps"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/target"
)

// Open is a hazard whose consumer might be among the first instructions to run after some code.
type Open struct {
	Name     Name
	Producer int // its index in the flow's code
	// Fix, printed where the code ends, closes the hazard whatever follows.
	Fix Fix
}

// openAtExits lists, for each hazard that is open where control leaves the code, the producer that asks for most.
func (p *pass) openAtExits() []Open {
	open := openSet{}
	nearest := map[int]int{}
	for block := range p.Flow.Blocks {
		if !p.Flow.Blocks[block].Leaves {
			continue
		}
		p.addUnspent(open, nearest, block, 0)
		if p.exits == nil {
			continue
		}
		for _, h := range p.exits[block].threats {
			if h.rule.cure != nil {
				open.add(Open{Name: h.rule.name, Producer: int(h.producer), Fix: h.rule.cure(&h)})
			}
		}
	}
	return slices.SortedFunc(maps.Values(open), func(a, b Open) int { return cmp.Or(a.Producer-b.Producer, cmp.Compare(a.Name, b.Name)) })
}

type openSet map[Name]Open

func (s openSet) add(o Open) {
	known := s[o.Name]
	if known.Fix.Covers(o.Fix) {
		return
	}
	o.Fix = o.Fix.Union(known.Fix)
	s[o.Name] = o
}

// addUnspent looks back from the end of a block, which is so many wait states from an exit, for the producers
// that ask for more than have passed. Nearest has the fewest wait states with which each block has been reached.
func (p *pass) addUnspent(open openSet, nearest map[int]int, block, elapsed int) {
	if known, reached := nearest[block]; len(p.rules.list) == 0 || reached && known <= elapsed {
		return
	}
	nearest[block] = elapsed
	b := &p.Flow.Blocks[block]
	for i := b.End - 1; i >= b.First; i-- {
		if elapsed >= mostStates {
			return
		}
		op := p.Ops[i]
		for number := range bitsOf(op.produces) {
			// A rule that needs a third instruction in between is not yet a hazard.
			if r := &p.rules.list[number]; r.statesAfter(op) > elapsed && r.between == 0 {
				open.add(Open{Name: r.name, Producer: i, Fix: op.nops(r.statesAfter(op) - elapsed)})
			}
		}
		elapsed += int(op.states)
		if op.in.Kind != asm.Label { // a branch skips what is printed before its label
			elapsed += p.statesBefore(i)
		}
	}
	for _, predecessor := range b.Predecessors {
		p.addUnspent(open, nearest, predecessor, elapsed)
	}
}

// Lines spells the fix.
func (o Open) Lines(gpu target.ID) []string { return o.Fix.Before(gpu, asm.NewBlank()) }
