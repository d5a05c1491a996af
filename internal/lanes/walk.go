package lanes

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
)

// arrivals are the states that wait to run a block. Those that come round a loop are
// kept apart from those that enter it, so that its first iteration is seen by itself.
type arrivals struct {
	entering  []*state
	returning *state
	returned  *state // all that have come round so far
}

// walk takes one wave along every path that it may follow.
type walk struct {
	*program
	wave
	sightings []sighting // by site
	waiting   []arrivals // by rank
	next      int        // no lower rank is waiting
	visited   blockSet
	work      int

	// A loop is run iteration by iteration while there is an allowance for that, and no
	// branch that is not known has left it. Otherwise its iterations are joined.
	allowance  int
	open       map[int]bool // by cycle
	joinedShut bool         // a loop was joined only for want of an allowance
}

func (w *walk) run(exert func(steps int) error) error {
	const reportEvery = 4096
	limit, reported := w.allowance+maxWorkPerWave, 0
	for w.send(w.state, ir.Nowhere, 0); w.next < len(w.waiting); {
		block, a := w.order[w.next], &w.waiting[w.next]
		switch {
		case len(a.entering) > 0:
			w.state = a.entering[0]
			a.entering = slices.Delete(a.entering, 0, 1)
		case a.returning != nil:
			if w.state, a.returning = a.returning, nil; !w.goesRound(a, block) {
				continue
			}
		default:
			w.next++
			continue
		}
		if w.runBlock(block); w.work > limit {
			return diag.OnLine(diag.TooLargef("the branches are too tangled to follow the LDS addresses through; send less code at once"), w.in.Line)
		}
		if w.work >= reported+reportEvery {
			if err := exert(w.work - reported); err != nil {
				return err
			}
			reported = w.work
		}
	}
	return exert(w.work - reported)
}

// goesRound reports whether a state that has come round a loop needs another iteration.
func (w *walk) goesRound(a *arrivals, block int) bool {
	if !w.open[w.cycle[block]] {
		if w.work < w.allowance {
			return true
		}
		w.joinedShut = true
	}
	if a.returned == nil {
		a.returned = w.state
	} else if !a.returned.join(w.state, w.meeting(block)) {
		return false
	}
	w.state = a.returned.fork()
	return true
}

func (w *walk) meeting(block int) cause {
	return because(pathsDiffer, w.Code[w.Blocks[block].First].Line)
}

func (w *walk) runBlock(block int) {
	b, first := &w.Blocks[block], !w.passed.has(block)
	for i := b.First; i < b.End; i++ {
		w.in = w.Code[i]
		if site := w.sites[i]; site != nil {
			w.see(site, first)
		}
		if step := w.steps[i]; step != nil {
			step(&w.wave)
		}
	}
	w.work += b.End - b.First
	w.passed.add(block)
	w.visited.add(block)
	if b.Next == ir.Nowhere || b.Taken == ir.Nowhere && !w.in.Has(asm.Conditional) {
		w.send(w.state, block, max(b.Next, b.Taken))
		return
	}
	switch taken := w.branches(); {
	case taken.lanes != 0:
		if b.Taken == ir.Nowhere || w.cycle[b.Next] != w.cycle[block] || w.cycle[b.Taken] != w.cycle[block] {
			w.open[w.cycle[block]] = true
		}
		w.send(w.fork(), block, b.Next)
		w.send(w.state, block, b.Taken)
	case taken.holds != 0:
		w.send(w.state, block, b.Taken)
	default:
		w.send(w.state, block, b.Next)
	}
}

var branchTests = map[string]struct {
	register int
	ifZero   bool
}{
	"s_cbranch_scc0": {asm.SCC, true}, "s_cbranch_scc1": {asm.SCC, false},
	"s_cbranch_vccz": {asm.VCC, true}, "s_cbranch_vccnz": {asm.VCC, false},
	"s_cbranch_execz": {asm.EXEC, true}, "s_cbranch_execnz": {asm.EXEC, false},
}

// branches says whether the conditional branch just run is taken.
func (w *walk) branches() condition {
	test, found := branchTests[w.in.Name]
	if !found {
		return condition{doubt: unset.doubt}
	}
	set := nonzero(w.get(test.register))
	if test.register != asm.SCC && w.gpu.WaveSize == width {
		set = set.or(nonzero(w.get(test.register + 1)))
	}
	if test.ifZero {
		return set.not()
	}
	return set
}

func (w *walk) send(s *state, from, to int) {
	if to == ir.Nowhere || !w.useful[to] {
		return
	}
	const mostApart = 4
	rank := w.rank[to]
	a, returns := &w.waiting[rank], from != ir.Nowhere && rank <= w.rank[from]
	w.next = min(w.next, rank)
	alike := slices.IndexFunc(a.entering, func(other *state) bool { return !w.separates(to, s, other) })
	switch {
	case returns && a.returning == nil:
		a.returning = s
	case returns:
		a.returning.join(s, w.meeting(to))
	case alike < 0 && len(a.entering) < mostApart:
		a.entering = append(a.entering, s)
	default:
		a.entering[max(alike, 0)].join(s, w.meeting(to))
	}
}

// sighting is what one wave does at a site.
type sighting struct {
	reached bool
	address value
	active  condition
	varies  bool
}

// see records the address of an execution, which on some path may be the first.
func (w *walk) see(site *Site, first bool) {
	s := &w.sightings[site.number]
	if !first && (s.varies || !w.hasFills) {
		return
	}
	address, active := site.form(&w.wave), w.maskAt(asm.EXEC)
	if !s.reached {
		*s = sighting{reached: true, address: address, active: active}
		return
	}
	why := w.here(pathsDiffer)
	address = either(s.address, address, why)
	active = condition{s.active.holds, s.active.union(active.doubt).union(guessed(why).within(active.holds ^ s.active.holds))}
	if first {
		s.address, s.active = address, active
	} else {
		s.varies = address.lanes&active.holds != 0 || active.lanes != 0
	}
}
