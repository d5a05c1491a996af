package lanes

import (
	"context"
	"maps"
	"slices"

	"ldsperf/internal/feasible"
)

// Scores do not see what a guess settles further on: the longer side of one branch may be
// the one for a small problem, which then skips the main loop. So the first path is rehearsed.

const mostRehearsals = 24

// rehearsal is what the first wave does with some guesses reversed.
type rehearsal struct {
	worth   float64 // of the sites and barriers that it runs
	choices []int   // the blocks whose branches were free, in order
}

func (r rehearsal) exceeds(other rehearsal) bool {
	// A guess that leaves more choices open is a step towards a better path, even if it gains nothing yet.
	return r.worth > other.worth || r.worth == other.worth && len(r.choices) > len(other.choices)
}

func (x *explorer) newGuide(number int) *guide {
	return &guide{
		explorer: x, path: &Path{Loops: map[int]Trips{}}, number: number, scores: x.usual, wasTried: maps.Clone(x.isTried),
		facts: feasible.Facts{}, cuts: map[loopEntry]int{}, isDoubtful: map[uint64]bool{},
	}
}

func (x *explorer) worthOf(isRun func(block int) bool) (worth float64) {
	for _, block := range x.order {
		if isRun(block) {
			worth += float64(x.orders[block]) * x.frequency(block)
		}
	}
	return worth
}

func (x *explorer) rehearse(ctx context.Context) (rehearsal, error) {
	scratch := *x
	scratch.isCovered, scratch.isTried = make([]bool, len(x.Blocks)), map[edge]bool{}
	g := scratch.newGuide(0)
	g.isRehearsal = true
	_, err := g.runWave(ctx, 0)
	return rehearsal{worth: x.worthOf(func(block int) bool { return scratch.isCovered[block] }), choices: g.choices}, err
}

// plan reverses, one at a time, the guesses that keep the first path from sites and barriers.
func (x *explorer) plan(ctx context.Context) error {
	x.reversed = map[int]bool{}
	most := x.worthOf(x.visitedFirst.has)
	if most == 0 {
		return nil
	}
	best, err := x.rehearse(ctx)
	var tried []int
	for err == nil && best.worth < most && len(tried) < mostRehearsals && x.tracer.pathSteps < stepsPerTrace {
		next := slices.IndexFunc(best.choices, func(block int) bool { return !slices.Contains(tried, block) })
		if next < 0 {
			break
		}
		block := best.choices[next]
		tried, x.reversed[block] = append(tried, block), true
		var other rehearsal
		other, err = x.rehearse(ctx)
		if other.exceeds(best) {
			best = other
		} else {
			delete(x.reversed, block)
		}
	}
	return err
}
