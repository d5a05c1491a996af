package lanes

import (
	"context"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/work"
)

// arrivals are the states that wait to run a block. Those that come round a loop are
// kept apart from those that enter it, so that its first iteration is seen by itself.
type arrivals struct {
	entering  []*state
	returning *state
	returned  *state // all that have come round so far
}

// walkSettings are what differs between the runs of one wave.
type walkSettings struct {
	// A loop is run iteration by iteration for so many steps, unless a branch that is not known
	// may leave it. After that, its iterations are merged until the merged state stops changing.
	unrollBudget int
	roundsUp     bool // inexact reciprocals, instead of down
	counts       bool // iterations and barriers, for the events
}

// walk takes one wave along every path that it may follow.
type walk struct {
	*program
	wave
	walkSettings
	listener Listener
	event    Event // reused for each call of the listener

	waiting []arrivals // by rank
	next    int        // no block of a lower rank is waiting
	visited blockSet
	work    int // in steps

	hasUnknownExit map[int]bool // by cycle: a branch that is not known may leave the loop
	widened        bool         // some loop was merged early, because the unrolling budget ran out
}

func (p *program) newWalk(index int, settings walkSettings, listener Listener) *walk {
	w := &walk{
		program: p, walkSettings: settings, listener: listener,
		wave:    wave{gpu: p.kernel.GPU, segments: p.segments, roundsUp: settings.roundsUp},
		waiting: make([]arrivals, len(p.order)), hasUnknownExit: map[int]bool{},
	}
	w.event = Event{Wave: index, wave: &w.wave}
	w.state = newState(len(p.Blocks), &w.work)
	w.visited = slices.Clone(w.passed)
	w.start(p.kernel, p.launch, index)
	return w
}

var errTooTangled = diag.TooLargef("the branches are too tangled to follow the LDS addresses through; send less code at once")

func (w *walk) run(ctx context.Context) error {
	budget := work.NewBudget(ctx, work.Limit{Steps: w.unrollBudget + maxStepsPerWave, UnitsPerStep: unitsPerStep, Exceeded: errTooTangled})
	w.send(w.state, ir.Nowhere, 0)
	for w.next < len(w.waiting) {
		block, a := w.order[w.next], &w.waiting[w.next]
		switch {
		case len(a.entering) > 0:
			w.state = a.entering[0]
			a.entering = slices.Delete(a.entering, 0, 1)
		case a.returning != nil:
			w.state, a.returning = a.returning, nil
			if !w.needsIteration(a, block) {
				continue
			}
		default:
			w.next++
			continue
		}
		if err := w.runBlock(block); err != nil {
			return err
		}
		if err := budget.Spend(w.work - budget.Spent()); err != nil {
			return diag.OnLine(err, w.in.Line)
		}
	}
	return budget.Flush()
}

// needsIteration reports whether a state that has come round a loop must go through it again.
func (w *walk) needsIteration(a *arrivals, block int) bool {
	if !w.hasUnknownExit[w.cycle[block]] {
		if w.work < w.unrollBudget {
			return true
		}
		w.widened = true
	}
	if a.returned == nil {
		a.returned = w.state
	} else if !a.returned.join(w.state, w.pathsMeetAt(block)) {
		return false
	}
	w.state = a.returned.fork()
	return true
}

func (w *walk) pathsMeetAt(block int) cause {
	return because(pathsDiffer, w.Code[w.Blocks[block].First].Line)
}

func (w *walk) runBlock(block int) error {
	b := &w.Blocks[block]
	for i := b.First; i < b.End; i++ {
		w.in = w.Code[i]
		if w.sites[i] != nil {
			if err := w.emit(block, i); err != nil {
				return err
			}
		}
		if w.counts && w.epoch != Indefinite && w.in.Tagged(isa.ArrivesAtBarrier) {
			w.epoch++
		}
		if step := w.steps[i]; step != nil {
			step(&w.wave)
		}
	}
	w.work += b.End - b.First
	w.passed.add(block)
	w.visited.add(block)
	w.leave(block)
	return nil
}

// emit tells the listener of the site at an index, before its instruction changes any register.
func (w *walk) emit(block, index int) error {
	e := &w.event
	e.Index, e.Site, e.First = index, w.sites[index], !w.passed.has(block)
	e.Iteration, e.Epoch = w.iteration, w.epoch
	e.pathUncertainty = uncertainty{}
	if block != 0 {
		e.pathUncertainty = w.strayJump
	}
	if w.roundedFor != 0 {
		e.pathUncertainty = e.pathUncertainty.union(guessed(w.roundedFor))
	}
	return w.listener(e)
}

// leave sends the state at the end of a block to the blocks that may run next.
func (w *walk) leave(block int) {
	b := &w.Blocks[block]
	if b.Next == ir.Nowhere || b.Taken == ir.Nowhere && !w.in.Has(isa.Conditional) {
		w.send(w.state, block, max(b.Next, b.Taken))
		return
	}
	switch taken := w.branches(); {
	case taken.lanes != 0:
		if b.Taken == ir.Nowhere || w.cycle[b.Next] != w.cycle[block] || w.cycle[b.Taken] != w.cycle[block] {
			w.hasUnknownExit[w.cycle[block]] = true
		}
		w.send(w.fork(), block, b.Next)
		w.send(w.state, block, b.Taken)
	case taken.holds != 0:
		w.send(w.state, block, b.Taken)
	default:
		w.send(w.state, block, b.Next)
	}
}

var branchTests = map[isa.Operation]struct {
	register int
	ifZero   bool
}{
	"s_cbranch_scc0": {isa.SCC, true}, "s_cbranch_scc1": {isa.SCC, false},
	"s_cbranch_vccz": {isa.VCC, true}, "s_cbranch_vccnz": {isa.VCC, false},
	"s_cbranch_execz": {isa.EXEC, true}, "s_cbranch_execnz": {isa.EXEC, false},
}

// branches says whether the conditional branch just run is taken.
func (w *walk) branches() condition {
	test, found := branchTests[w.in.Op()]
	if !found {
		return condition{uncertainty: unset.uncertainty}
	}
	set := nonzero(w.get(test.register))
	if test.register != isa.SCC && w.gpu.WaveSize == width {
		set = set.or(nonzero(w.get(test.register + 1)))
	}
	if test.ifZero {
		return set.not()
	}
	return set
}

// send makes a state wait at a block. States that wait at one block are merged, unless a flag tells them apart.
func (w *walk) send(s *state, from, to int) {
	if to == ir.Nowhere || !w.leadsToSite[to] {
		return
	}
	const mostKeptApart = 4
	rank := w.rank[to]
	a, returns := &w.waiting[rank], from != ir.Nowhere && rank <= w.rank[from]
	switch {
	case !w.counts || from == ir.Nowhere:
	case w.cycle[from] != w.cycle[to]:
		s.iteration = 0
	case returns && s.iteration != Indefinite:
		s.iteration++
	}
	w.next = min(w.next, rank)
	alike := slices.IndexFunc(a.entering, func(other *state) bool { return !w.separates(to, s, other) })
	switch {
	case returns && a.returning == nil:
		a.returning = s
	case returns:
		a.returning.join(s, w.pathsMeetAt(to))
	case alike < 0 && len(a.entering) < mostKeptApart:
		a.entering = append(a.entering, s)
	default:
		a.entering[max(alike, 0)].join(s, w.pathsMeetAt(to))
	}
}
