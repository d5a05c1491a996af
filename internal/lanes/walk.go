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
	// may leave or repeat it. After that, its iterations are merged until the merged state stops changing.
	unrollBudget int
	roundsUp     bool // inexact reciprocals, instead of down
	// taken gathers the edges that the wave may take. Without it, the walk stops where no site can follow.
	taken map[edge]bool
}

// walk takes one wave along every path that it may follow.
type walk struct {
	*program
	wave
	walkSettings
	first *firstExecutions // nil if they are not wanted

	waiting []arrivals // by rank
	restart int        // in a coarse walk, the lowest rank that waits for the next sweep
	next    int        // no block of a lower rank is waiting
	seen    blockSet
	work    int // in steps

	isUncounted map[int]bool // by cycle: a branch that is not known may leave the loop, or repeat it
	widened     bool         // some loop was merged early, because the unrolling budget ran out
}

func (p *program) newWalk(index int, settings walkSettings, first *firstExecutions) *walk {
	w := &walk{
		program: p, walkSettings: settings, first: first,
		waiting: make([]arrivals, len(p.order)), seen: newBlockSet(len(p.Blocks)), isUncounted: map[int]bool{},
	}
	w.wave = p.newWave(index, &w.work)
	w.wave.roundsUp = settings.roundsUp
	return w
}

var errTooTangled = diag.TooLargef("the branches are too tangled to follow the LDS addresses through; send less code at once")

func (w *walk) run(ctx context.Context) error {
	budget := work.NewBudget(ctx, work.Limit{Steps: w.unrollBudget + maxStepsPerWave + 100*len(w.Code), UnitsPerStep: unitsPerStep, Exceeded: errTooTangled})
	w.send(w.state, ir.Nowhere, 0)
	w.restart = len(w.waiting)
	for w.next < len(w.waiting) || w.restart < len(w.waiting) {
		if w.next == len(w.waiting) {
			w.next, w.restart = w.restart, len(w.waiting)
		}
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
		w.runBlock(block)
		if err := budget.Spend(w.work - budget.Spent()); err != nil {
			return err
		}
	}
	return budget.Flush()
}

// isCoarse reports whether the walk has taken so long that it gives up some precision, to end in a few more sweeps
// over the code. It then keeps no states apart, and a register that a loop still changes becomes uncertain in every bit.
func (w *walk) isCoarse() bool {
	const fewestSteps, stepsPerInstruction = 100_000, 20
	return w.work > w.unrollBudget+fewestSteps+stepsPerInstruction*len(w.Code)
}

// needsIteration reports whether a state that has come round a loop must go through it again.
func (w *walk) needsIteration(a *arrivals, block int) bool {
	if !w.isUncounted[w.cycle[block]] {
		if w.work < w.unrollBudget {
			return true
		}
		w.widened = true
	}
	if a.returned == nil {
		a.returned = w.state
	} else if !a.returned.join(w.state, w.pathsMeetAt(block), w.isCoarse()) {
		return false
	}
	w.state = a.returned.fork()
	return true
}

func (w *walk) pathsMeetAt(block int) cause {
	return because(pathsDiffer, w.Code[w.Blocks[block].First].Line)
}

func (w *walk) runBlock(block int) {
	b := &w.Blocks[block]
	for i := b.First; i < b.End; i++ {
		w.in = w.Code[i]
		if w.sites[i] != nil && w.first != nil {
			w.first.add(&w.wave, w.sites[i], !w.passed.has(block))
		}
		if step := w.steps[i]; step != nil {
			step(&w.wave)
		}
	}
	w.work += b.End - b.First
	w.passed.add(block)
	w.seen.add(block)
	w.leave(block)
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
		leavesOrRepeats := func(to int) bool {
			return to == ir.Nowhere || w.cycle[to] != w.cycle[block] || w.rank[to] <= w.rank[block]
		}
		if leavesOrRepeats(b.Next) || leavesOrRepeats(b.Taken) {
			w.isUncounted[w.cycle[block]] = true
		}
		w.send(w.fork(), block, b.Next)
		w.send(w.state, block, b.Taken)
	case taken.holds != 0:
		w.send(w.state, block, b.Taken)
	default:
		w.send(w.state, block, b.Next)
	}
}

// branches says whether the conditional branch just run is taken.
func (w *wave) branches() condition {
	register, ifZero, found := w.in.Form.BranchCondition()
	if !found {
		return condition{uncertainty: unset.uncertainty}
	}
	set := nonzero(w.get(register))
	if register != isa.SCC && w.gpu.WaveSize == width {
		set = set.or(nonzero(w.get(register + 1)))
	}
	if ifZero {
		return set.not()
	}
	return set
}

// send makes a state wait at a block. States that wait at one block are merged, unless a flag tells them apart.
func (w *walk) send(s *state, from, to int) {
	if to == ir.Nowhere || !w.leadsToSite[to] && w.taken == nil {
		return
	}
	if w.taken != nil {
		w.taken[edge{from, to}] = true
	}
	const mostKeptApart = 4
	rank := w.rank[to]
	a, returns := &w.waiting[rank], from != ir.Nowhere && rank <= w.rank[from]
	if returns && w.isCoarse() {
		w.restart = min(w.restart, rank)
	} else {
		w.next = min(w.next, rank)
	}
	alike := slices.IndexFunc(a.entering, func(other *state) bool { return !w.separates(to, s, other) })
	switch {
	case returns && a.returning == nil:
		a.returning = s
	case returns:
		a.returning.join(s, w.pathsMeetAt(to), false)
	case alike < 0 && len(a.entering) < mostKeptApart && (len(a.entering) == 0 || !w.isCoarse()):
		a.entering = append(a.entering, s)
	default:
		a.entering[max(alike, 0)].join(s, w.pathsMeetAt(to), false)
	}
}
