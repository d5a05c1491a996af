package lanes

import (
	"context"
	"math"

	"ldsperf/internal/feasible"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// This file chooses the paths. The first is the one with the most work, which a kernel takes
// on a large problem. Each later one seeks the sides of branches that none has taken yet.

const (
	// After usualPaths, only a site or a barrier that has not run is worth another.
	usualPaths = 3
	mostPaths  = 12
)

// edge is one side of a branch.
type edge struct{ from, to int }

// explorer is what a kernel's paths share.
type explorer struct {
	*program
	tracer   *Tracer
	slice    *feasible.Slice
	nest     *ir.Nest
	relevant [][]int        // by block: the instructions that a path must look at
	lengths  []int          // by block, without waits and nops, so that editing those cannot move the place where a loop is cut
	orders   []int          // by block: how many sites and barriers it has
	exits    map[int][]edge // by loop
	// leadsToExit says, by block, that a test which leaves its loop can follow in the same iteration.
	leadsToExit []bool
	isRounded   []bool // by block: its branch tests a count that was rounded down
	patterns    patterns

	isCovered []bool        // by block
	isTried   map[edge]bool // has the sides of the branches that were free to choose
	// The first path takes the side with the better of these scores, unless its block is among the reversed.
	usual    map[edge]score
	reversed map[int]bool
}

// guide steers the waves of one path.
type guide struct {
	*explorer
	path   *Path
	number int // among the paths
	facts  feasible.Facts
	scores map[edge]score
	// wasTried is isTried as the path began, so that all its waves choose alike.
	wasTried map[edge]bool

	isRehearsal bool
	choices     []int // of a rehearsal

	cuts map[loopEntry]int // the trips after which the first wave to get there left a long loop
	// The inputs of the tests guessed so far, and of those that were guessed against the first path.
	guessedInputs, contraryInputs uint64
	isDoubtful                    map[uint64]bool // by the name of a test
}

// score is what lies ahead on the best way on from an edge.
type score struct{ novelty, work float64 }

func (s score) exceeds(other score) bool {
	return s.novelty > other.novelty || s.novelty == other.novelty && s.work > other.work
}

func (t *Tracer) explore(ctx context.Context, p *program, slice *feasible.Slice, visit func(*Path) error) error {
	x := &explorer{
		program: p, tracer: t, slice: slice, nest: p.Nest(), patterns: patterns{all: map[patternKey]*pattern{}},
		isCovered: make([]bool, len(p.Blocks)), isTried: map[edge]bool{},
	}
	x.survey()
	if len(x.exits) > 0 { // Only the exits of loops are looked up.
		var err error
		if x.isRounded, err = slice.RoundedTests(ctx); err != nil {
			return err
		}
	}
	x.findWaysOut()
	x.usual = x.newGuide(0).scoreAll()
	if err := x.plan(ctx); err != nil {
		return err
	}
	for number := range mostPaths {
		g := x.newGuide(number)
		if number > 0 { // The scores are settled before any wave runs, so that all waves choose alike.
			g.scoreAll()
		}
		before := x.progress()
		for index := range p.kernel.GPU.Waves(p.launch.WorkItems()) {
			wave, err := g.runWave(ctx, index)
			if err != nil {
				return err
			}
			g.path.Waves = append(g.path.Waves, wave)
		}
		if err := visit(g.path); err != nil {
			return err
		}
		if x.progress() == before || t.pathSteps > stepsPerTrace || !x.wantsAnother(number+1) {
			break
		}
	}
	return nil
}

func (x *explorer) survey() {
	x.relevant, x.orders, x.exits = make([][]int, len(x.Blocks)), make([]int, len(x.Blocks)), map[int][]edge{}
	x.lengths = make([]int, len(x.Blocks))
	for _, block := range x.order {
		b := &x.Blocks[block]
		for i := b.First; i < b.End; i++ {
			orders := x.sites[i] != nil && x.sites[i].status != NoAddress || x.Code[i].Has(isa.Barrier)
			if !x.Code[i].Has(isa.Wait | isa.Nop) {
				x.lengths[block]++
			}
			if orders {
				x.orders[block]++
			}
			if orders || x.steps[i] != nil || x.slice.Has(i) {
				x.relevant[block] = append(x.relevant[block], i)
			}
		}
		if loop := x.nest.Innermost[block]; loop != ir.Nowhere && b.Leaves {
			x.exits[loop] = append(x.exits[loop], edge{block, ir.Nowhere})
		}
		for _, next := range b.Successors() {
			for loop := x.nest.Innermost[block]; loop != ir.Nowhere && !x.nest.Holds(loop, next); loop = x.nest.Parent[loop] {
				x.exits[loop] = append(x.exits[loop], edge{block, next})
			}
		}
	}
}

func (x *explorer) progress() (count int) {
	for _, isTried := range x.isTried {
		if isTried {
			count++
		}
	}
	return count
}

func (x *explorer) wantsAnother(paths int) bool {
	hasUntried := false
	for e, isTried := range x.isTried {
		hasUntried = hasUntried || !isTried && e.to != ir.Nowhere && x.leadsToSite[e.to]
	}
	if !hasUntried || paths < usualPaths {
		return hasUntried
	}
	for _, block := range x.order {
		if x.orders[block] > 0 && !x.isCovered[block] && x.visited.has(block) {
			return true
		}
	}
	return false
}

func (g *guide) scoreAll() map[edge]score {
	g.scores = map[edge]score{}
	for rank := len(g.order) - 1; rank >= 0; rank-- {
		for _, next := range g.Blocks[g.order[rank]].Successors() {
			g.scoreOf(edge{g.order[rank], next})
		}
	}
	return g.scores
}

// frequency is a rough guess at how often a block runs.
func (x *explorer) frequency(block int) float64 {
	const loopFactor, deepest = 8, 3
	return math.Pow(loopFactor, float64(min(x.nest.DepthOf(x.nest.Innermost[block]), deepest)))
}

// scoreOf counts each block once. What follows a back edge is what follows its loop.
func (g *guide) scoreOf(e edge) score {
	if s, found := g.scores[e]; found || e.to == ir.Nowhere {
		return s
	}
	g.scores[e] = score{} // Loops with several entries can lead back here.
	var own, best score
	onward := g.exits[e.to]
	if g.nest.Rank[e.to] > g.nest.Rank[e.from] {
		const orderFactor, newBlockFactor = 100, 100
		b := &g.Blocks[e.to]
		onward = []edge{{e.to, b.Next}, {e.to, b.Taken}}
		own.work = float64(g.lengths[e.to]+orderFactor*g.orders[e.to]) * g.frequency(e.to)
		if g.number > 0 && g.orders[e.to] > 0 && !g.isCovered[e.to] && g.visited.has(e.to) {
			own.novelty = newBlockFactor
		}
	}
	if isTried, isFree := g.isTried[e]; isFree && !isTried && g.leadsToSite[e.to] {
		own.novelty++
	}
	for _, next := range onward {
		if s := g.scoreOf(next); s.exceeds(best) {
			best = s
		}
	}
	g.scores[e] = score{own.novelty + best.novelty, own.work + best.work}
	return g.scores[e]
}

// successor chooses the block that follows one that has just run.
func (r *pathRun) successor(block int) int {
	b := &r.Blocks[block]
	if !r.in.Has(isa.Conditional) {
		return max(b.Next, b.Taken)
	}
	side := func(isTaken bool) int {
		if isTaken {
			return b.Taken
		}
		return b.Next
	}
	taken := r.branches()
	isTaken, isSettled := taken.holds != 0, taken.lanes == 0 || taken.lost == 0 && taken.guess.kind().isFollowed()
	test, isNamed := r.terms.BranchTest(r.in)
	register, ifZero, _ := r.in.Form.BranchCondition()
	isNamed = isNamed && register != isa.EXEC
	if !isSettled && isNamed && test.IsFixed() {
		isTaken, isSettled = r.facts.Settle(test)
	}
	isForced := isSettled
	if !isSettled && isNamed {
		isTaken, isForced = r.facts.Settle(test)
		r.isDoubtful = r.isDoubtful || r.guide.isDoubtful[test.Name()]
	}

	if !isSettled {
		if isWayOut, isCircling := r.wayOut(block); isCircling {
			r.isDoubtful = r.isDoubtful || isForced && isTaken != isWayOut
			r.noteGuess(block)
			return side(isWayOut)
		}
	}

	loop := r.innermost()
	isContrary := false
	switch {
	case loop != nil && r.nest.Holds(loop.header, b.Next) != r.nest.Holds(loop.header, b.Taken):
		leavesIfTaken := r.nest.Holds(loop.header, b.Next)
		if !isSettled && isNamed && r.hasNoCounter(loop, test) {
			isForced, isNamed = false, false
		}
		exit := exitTest{block: block, isSettled: isSettled, isForced: isForced, leaves: isTaken == leavesIfTaken, why: taken.loss}
		isTaken = r.leaves(loop, exit) == leavesIfTaken
	case isForced:
	case register == isa.EXEC: // every lane that may be active is taken to be
		return side(!ifZero)
	default:
		toTaken, toNext := edge{block, b.Taken}, edge{block, b.Next}
		usual := r.usual[toTaken].exceeds(r.usual[toNext]) != r.reversed[block]
		isTaken = usual
		if gain := r.scores[toTaken].novelty - r.scores[toNext].novelty; gain != 0 {
			isTaken = gain > 0
		}
		isContrary = isTaken != usual
		if _, isListed := r.isTried[toTaken]; r.isRehearsal && !isListed {
			r.choices = append(r.choices, block)
		}
		r.isTried[toTaken], r.isTried[toNext] = r.isTried[toTaken] || isTaken, r.isTried[toNext] || !isTaken
	}
	if !isSettled {
		r.noteGuess(block)
	}
	if !isForced && isNamed {
		r.assume(test, isTaken, isContrary)
	}
	return side(isTaken)
}

func (r *pathRun) noteGuess(block int) {
	r.hasGuessed = true
	r.Guesses = (r.Guesses + uint64(block) + 1) * 0x9e3779b97f4a7c15
}

// assume records a guess. Two tests with different names may still depend on each other if they share an
// input, as a loop's guard and its remainder do. So a path that departs from the usual one on such a test may be impossible.
func (r *pathRun) assume(test feasible.Test, holds, isContrary bool) {
	if _, isKnown := r.guide.isDoubtful[test.Name()]; !isKnown {
		mayContradict := test.Inputs()&r.contraryInputs != 0 || isContrary && test.Inputs()&r.guessedInputs != 0
		r.guide.isDoubtful[test.Name()] = mayContradict
		r.isDoubtful = r.isDoubtful || mayContradict
	}
	r.guessedInputs |= test.Inputs()
	if isContrary {
		r.contraryInputs |= test.Inputs()
	}
	r.facts.Assume(test, holds)
}
