package feasible

import (
	"slices"

	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// branches are the tests of all of a kernel's branches, in names that hold on every path.
type branches struct {
	*Slice
	rank   []int
	cycle  []int
	atEnd  [][]term       // by block, and then by slot
	merges [][]merge      // by block
	tests  map[int]Test   // by block
	until  map[uint64]int // by name: the last rank at which a fact about it can settle anything
}

// merge is a register that gets a new name where paths meet, since they disagree about it.
type merge struct {
	slot int
	term term
}

func nameBranches(s *Slice) *branches {
	flow := s.flow
	b := &branches{
		Slice: s, rank: make([]int, len(flow.Blocks)), cycle: flow.Cycles(),
		atEnd: make([][]term, len(flow.Blocks)), merges: make([][]merge, len(flow.Blocks)), tests: map[int]Test{},
	}
	for rank, block := range flow.Order {
		b.rank[block] = rank
	}
	changing := b.changingInCycles()
	for rank, block := range flow.Order[:flow.Reachable] {
		t := b.enter(block, changing[b.cycle[block]])
		t.rank = rank
		for i := flow.Blocks[block].First; i < flow.Blocks[block].End; i++ {
			if s.Has(i) {
				t.Step(i, 0)
			}
		}
		if test, found := t.BranchTest(flow.Code[flow.Blocks[block].End-1]); found {
			b.tests[block] = test
		}
		b.atEnd[block] = t.bySlot
	}
	b.findLastUses()
	return b
}

// changingInCycles lists, by cycle, the registers that it may write.
func (b *branches) changingInCycles() map[int]*isa.RegisterSet {
	changing := map[int]*isa.RegisterSet{}
	for block, cycle := range b.cycle {
		if changing[cycle] == nil {
			changing[cycle] = &isa.RegisterSet{}
		}
		for _, in := range b.flow.Code[b.flow.Blocks[block].First:b.flow.Blocks[block].End] {
			changing[cycle].Add(in.Writes...)
			if isOpaque(in) {
				changing[cycle].Add(isa.Registers{Count: isa.RegisterCount})
			}
		}
	}
	return changing
}

// enter returns the terms at the start of a block.
func (b *branches) enter(block int, changing *isa.RegisterSet) *Terms {
	var arriving [][]term
	if block == 0 {
		arriving = append(arriving, b.Start(0).bySlot)
	}
	isHeader := false
	for _, predecessor := range b.flow.Blocks[block].Predecessors {
		if b.atEnd[predecessor] != nil {
			arriving = append(arriving, b.atEnd[predecessor])
		} else if b.cycle[predecessor] != ir.Nowhere {
			isHeader = true
		}
	}
	t := &Terms{Slice: b.Slice, bySlot: slices.Clone(arriving[0])}
	for slot := 1; slot < len(t.bySlot); slot++ {
		switch {
		case isHeader && changing.HasAny(isa.Register(uint16(b.registers[slot]))):
			t.bySlot[slot] = named(b.merged(mix(mix(uint64(block), 2), uint64(slot)), block, slot, arriving))
		case slices.ContainsFunc(arriving, func(terms []term) bool { return terms[slot] != t.bySlot[slot] }):
			t.bySlot[slot] = b.mergeTerms(block, slot, arriving)
		default:
			continue
		}
		b.merges[block] = append(b.merges[block], merge{slot, t.bySlot[slot]})
	}
	return t
}

// mergeTerms names a register by what arrives in it, so that the halves of a flag stay alike. Two constants make a choice.
func (b *branches) mergeTerms(block, slot int, arriving [][]term) term {
	name, words, isChoice := mix(uint64(block), 3), []uint32{}, true
	for _, terms := range arriving {
		t := terms[slot]
		name, words = mix(mix(name, t.hash()), t.exec), append(words, t.word)
		if t.isChoice {
			words = append(words, t.otherwise)
		}
		isChoice = isChoice && (t.isChoice || t.isConstant()) && t.exec == 0
	}
	slices.Sort(words)
	words = slices.Compact(words)
	if isChoice && len(words) <= 2 {
		return choice(Test{b.merged(name, block, slot, arriving), notZero}, words[len(words)-1], words[0])
	}
	return named(b.merged(name, block, slot, arriving))
}

// merged is a register's new variable, which comes from all that the arriving ones do.
func (b *branches) merged(name uint64, block, slot int, arriving [][]term) variable {
	v := variable{name: name, rank: b.rank[block]}
	for _, terms := range arriving {
		v.inputs |= terms[slot].inputs
	}
	return v
}

// findLastUses works out how long each fact is worth keeping. Paths that differ only in other facts are one.
func (b *branches) findLastUses() {
	endOfCycle := map[int]int{}
	for block, cycle := range b.cycle {
		endOfCycle[cycle] = max(endOfCycle[cycle], b.rank[block])
	}
	b.until = map[uint64]int{}
	use := func(name uint64, block int) (isNew bool) {
		last, found := b.until[name]
		b.until[name] = max(last, endOfCycle[b.cycle[block]])
		return !found
	}
	for block, test := range b.tests {
		use(test.name, block)
	}
	const mostPasses = 4 // each follows facts back round one more loop
	for pass, grew := 0, true; grew && pass < mostPasses; pass++ {
		grew = false
		for _, block := range slices.Backward(b.flow.Order[:b.flow.Reachable]) {
			for _, m := range b.merges[block] {
				if _, isUsed := b.until[m.term.name]; !isUsed {
					continue
				}
				for _, predecessor := range b.flow.Blocks[block].Predecessors {
					if b.atEnd[predecessor] != nil {
						grew = use(b.atEnd[predecessor][m.slot].name, predecessor) || grew
					}
				}
			}
		}
	}
}
