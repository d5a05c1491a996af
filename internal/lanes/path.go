package lanes

import (
	"context"
	"slices"

	"ldsperf/internal/feasible"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/work"
)

// Path is one way in which a workgroup can run a kernel: each wave follows one route from the entry to its end.
// Where a branch is not known it is guessed, so that all tests of one value agree, within a wave and between waves.
type Path struct {
	Waves []WavePath
	// Loops has, by header, the loops whose trips were guessed or were not all run.
	Loops map[int]Trips
	// Endless has the headers of the loops that were cut with no end in sight, so that the trips which ran say nothing of their length.
	Endless []int
	// IsCut says that some wave was stopped before its end, since the work on a kernel is bounded.
	IsCut bool
	// Wanders says that a loop of unknown length kept reaching new addresses, so its later trips may touch any bytes.
	Wanders bool
}

// WavePath is one wave's part of a path. All but the first wave of the first path stop where no site or barrier can follow.
type WavePath struct {
	Visits []Visit
	Events []Event
	// Guesses is the same for waves that were led through the same guesses.
	Guesses uint64
}

// Visit is one run of a block.
type Visit struct {
	Block     int
	Iteration int // of the innermost loop around it, from 0
	// Weight is how many runs it stands for. It is more than 1 in a loop whose trips are not all run.
	Weight float64
	// IsDoubtful says that the way here rests on guesses that may contradict each other.
	IsDoubtful bool
}

// Trips says what a loop was taken to do.
type Trips struct {
	Run, Counted int  // so many trips were run, and stand for so many
	IsCut        bool // they were too many to run; otherwise nothing settles them
}

// A path's work is counted in instructions, and an event counts for several.
const (
	stepsPerEvent    = 8
	unitsPerPathStep = 10
	// Known trips are run until a nest of loops has taken this much, and then only a few more.
	stepsPerNest = 60_000
	// From this much for a wave, or for all of a request, every loop runs only a few trips.
	stepsPerWave  = 250_000
	stepsPerTrace = 40_000_000
	// A wave stops at this, plus a multiple of the code's length.
	mostStepsPerWave = 1_000_000
	// The waves of a larger workgroup than this share what so many may take.
	wavesWithFullShare = 4
)

// pathRun takes one wave along a path.
type pathRun struct {
	*guide
	wave
	WavePath
	terms *feasible.Terms

	loops   []openLoop  // the outermost first
	entries map[int]int // by header: how often the wave has entered the loop
	runs    []uint32    // by block
	work    int
	epoch   int

	hasGuessed, isDoubtful bool
}

func (g *guide) share(steps int) int {
	return steps * wavesWithFullShare / max(g.kernel.GPU.Waves(g.launch.WorkItems()), wavesWithFullShare)
}

func (g *guide) runWave(ctx context.Context, index int) (WavePath, error) {
	r := &pathRun{guide: g, terms: g.slice.Start(index), entries: map[int]int{}, runs: make([]uint32, len(g.Blocks))}
	if index > 0 { // The waves mostly do alike.
		before := &g.path.Waves[index-1]
		r.Visits, r.Events = make([]Visit, 0, len(before.Visits)), make([]Event, 0, len(before.Events))
	}
	r.wave = g.newWave(index, &r.work)
	r.knowFixed(r.terms.Registers())
	budget := work.NewBudget(ctx, work.Limit{Steps: 1 << 62, UnitsPerStep: unitsPerPathStep})
	r.enterLoops(0)
	for block := 0; block != ir.Nowhere && (g.leadsToSite[block] || g.number == 0 && index == 0 && !g.isRehearsal); {
		if r.work > g.share(mostStepsPerWave)+(1+stepsPerEvent)*4*len(g.Code) {
			g.path.IsCut = true
			r.Guesses = ^r.Guesses
			break
		}
		if loop := r.innermost(); loop != nil && len(r.exits[loop.header]) == 0 && loop.iteration == sampledTrips {
			break // It never ends.
		}
		r.runBlock(block)
		next := r.successor(block)
		r.follow(block, next)
		block = next
		if err := budget.Spend(r.work - budget.Spent()); err != nil {
			return WavePath{}, err
		}
	}
	g.tracer.pathSteps += r.work
	for i := range slices.Backward(r.loops) { // The wave may have stopped inside some.
		r.doubtSpeculation(&r.loops[i])
	}
	return r.WavePath, budget.Flush()
}

func (r *pathRun) runBlock(block int) {
	visit := Visit{Block: block, Weight: 1, IsDoubtful: r.isDoubtful}
	if len(r.loops) > 0 {
		visit.Iteration = r.loops[len(r.loops)-1].iteration
	}
	r.Visits = append(r.Visits, visit)
	r.runs[block]++
	r.isCovered[block] = true
	for _, i := range r.relevant[block] {
		r.in = r.Code[i]
		if site := r.sites[i]; site != nil && !r.isRehearsal {
			r.record(site, i)
		}
		if r.in.Tagged(isa.ArrivesAtBarrier) {
			r.epoch++
		}
		step := r.steps[i]
		if step != nil {
			step(&r.wave)
		}
		if r.slice.Has(i) {
			r.stepTerms(i, uint64(r.runs[block]), step != nil)
		}
	}
	b := &r.Blocks[block]
	r.in = r.Code[b.End-1]
	r.work += max(r.lengths[block], 1)
}

// stepTerms names what an instruction has written, except where its value is known.
func (r *pathRun) stepTerms(index int, occasion uint64, wasRun bool) {
	r.terms.Step(index, occasion)
	if !wasRun {
		return
	}
	if r.in.Has(isa.Unknown) {
		r.knowFixed(r.terms.Registers())
	}
	for _, written := range r.in.Writes {
		for register := int(written.First); register < int(written.End()); register++ {
			r.knowFixed([]int{register})
		}
	}
}

func (r *pathRun) knowFixed(registers []int) {
	for _, register := range registers {
		if word, fixed := r.get(register).fixed(); fixed {
			r.terms.Know(register, word)
		}
	}
}

func (r *pathRun) record(site *Site, index int) {
	x := site.execute(&r.wave)
	active := x.mayBeActive()
	if !r.in.Has(isa.Tensor) {
		active &^= r.absent
	}
	if active == 0 {
		return
	}
	r.work += stepsPerEvent
	e := Event{Site: site, Index: index, Visit: len(r.Visits) - 1, Epoch: r.epoch, AfterGuess: r.hasGuessed}
	e.Status = grade(x.address.inLanes(active), x.active.inLanes(active))
	// What this path alone knows, such as what a loop of a guessed length leaves, is a guess too.
	if site.status != Known || r.isDoubtful || r.launch.MayBeSmaller {
		e.doubt()
	}
	if e.Status != Unknown {
		e.pattern, e.base = r.patterns.of(x.address, active&(1<<r.gpu.WaveSize-1))
		e.base += site.lower
	}
	r.Events = append(r.Events, e)
}
