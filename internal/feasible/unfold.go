package feasible

import (
	"context"
	"maps"

	"ldsperf/internal/ir"
)

// Unfolding is bounded. Past a bound, paths forget what they know, and so more of them seem possible.
const (
	mostCopiesOfABlock = 32
	mostTerms          = 1 << 20 // blocks times registers
)

// Unfold returns a graph that has every path that can be taken, and lacks those on which tests of one value disagree.
// It has a copy of a block for each set of facts with which the block can be reached. Origins is as ir.Flow.Unfold gives it.
//
// The caller may know of further edges that no wave takes. The graph is nil if it would rule nothing out.
func (s *Slice) Unfold(ctx context.Context, isTaken func(from, to int) bool) (unfolded *ir.Flow, origins []int, err error) {
	if len(s.flow.Blocks)*len(s.registers) > mostTerms {
		return nil, nil, nil
	}
	u := unfolding{branches: nameBranches(s), found: map[copyKey]int{}, count: make([]int, len(s.flow.Blocks)), room: 8*len(s.flow.Code) + 10_000}
	u.copyOf(0, Facts{})
	rulesOut := false
	for c := 0; c < len(u.copies); c++ {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		block := u.copies[c].Block
		follow := func(to int, branches bool) int {
			if to == ir.Nowhere {
				return ir.Nowhere
			}
			facts, isPossible := u.afterBranch(block, u.facts[c], branches)
			if !isPossible || !isTaken(block, to) {
				rulesOut = true
				return ir.Nowhere
			}
			return u.copyOf(to, u.carry(facts, block, to))
		}
		next, taken := follow(s.flow.Blocks[block].Next, false), follow(s.flow.Blocks[block].Taken, true)
		u.copies[c].Next, u.copies[c].Taken, u.facts[c] = next, taken, nil
	}
	if rulesOut {
		unfolded, origins = s.flow.Unfold(u.copies)
	}
	return unfolded, origins, nil
}

type unfolding struct {
	*branches
	copies []ir.Copy
	facts  []Facts // by copy
	found  map[copyKey]int
	count  []int // of copies, by block
	room   int   // for further instructions
}

type copyKey struct {
	block int
	facts uint64
}

func (u *unfolding) copyOf(block int, facts Facts) int {
	key := copyKey{block: block}
	for v, possible := range facts {
		hash := v.name
		for _, i := range possible {
			hash = mix(hash, uint64(i.first)<<32|uint64(i.last))
		}
		key.facts += hash
	}
	if c, found := u.found[key]; found {
		return c
	}
	if len(facts) > 0 && (u.count[block] >= mostCopiesOfABlock || u.room < 0) {
		return u.copyOf(block, Facts{})
	}
	u.found[key] = len(u.copies)
	u.copies, u.facts = append(u.copies, ir.Copy{Block: block}), append(u.facts, facts)
	u.count[block]++
	u.room -= u.flow.Blocks[block].End - u.flow.Blocks[block].First + len(facts)
	return len(u.copies) - 1
}

// afterBranch returns the facts on one side of a block's branch, if that side can be taken.
func (u *unfolding) afterBranch(block int, facts Facts, branches bool) (_ Facts, isPossible bool) {
	test, found := u.tests[block]
	if !found {
		return facts, true
	}
	if holds, settled := facts.Settle(test); settled {
		return facts, holds == branches
	}
	facts = maps.Clone(facts)
	facts.Assume(test, branches)
	return facts, true
}

// carry takes facts along an edge. It drops those that are of no more use, or whose values a loop is about
// to make anew, and passes what is known of each merged register on to its new name.
func (u *unfolding) carry(facts Facts, from, to int) Facts {
	isUseful := func(v variable) bool {
		last, isUsed := u.until[v.name]
		return isUsed && last >= u.rank[to]
	}
	returns, carried := u.rank[to] <= u.rank[from], Facts{}
	for v, possible := range facts {
		if isUseful(v) && (!returns || v.rank < u.rank[to]) {
			carried[v] = possible
		}
	}
	for _, m := range u.merges[to] {
		arriving := u.atEnd[from][m.slot]
		if m.term.isConstant() || !isUseful(m.term.variable) || arriving.exec != 0 {
			continue
		}
		if holds, settled := facts.Settle(arriving.Test); settled && arriving.isChoice {
			arriving = choice(fixedTest(holds), arriving.word, arriving.otherwise)
		}
		delete(carried, m.term.variable)
		possible, isKnown := facts[arriving.variable]
		switch {
		case arriving.isConstant() && m.term.isChoice:
			carried.Assume(m.term.Test, arriving.word == m.term.word)
		case arriving.isConstant():
			carried[m.term.variable] = values{{arriving.word, arriving.word}}
		case isKnown && arriving.shift > 0 && !returns: // Round a loop, that would unroll it.
			carried[m.term.variable] = arriving.afterShift(possible)
		case isKnown && !arriving.isChoice && arriving.word == 0 && arriving.shift == 0:
			carried[m.term.variable] = possible
		}
	}
	return carried
}
