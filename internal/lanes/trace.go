// Package lanes works out a kernel's LDS addresses, by running each of its waves
// from the work-item ids with a value for every lane of every register.
//
// A value says which of its bits may be wrong, in which lanes, and why. The waves are run in two ways.
//
// A walk takes a branch that such bits decide both ways, and where paths meet, the bits on which they
// differ become uncertain. It gives each Site its first execution, which is known only if none
// of its bits is uncertain on any path on which it could be the first.
//
// A Path takes one side of each branch, and runs loops trip by trip. It has an Event for every execution of a site.
package lanes

import (
	"context"
	"errors"

	"ldsperf/internal/diag"
	"ldsperf/internal/feasible"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/work"
)

// MaxAddresses bounds LDS instructions times work-items, over all the kernels that a Tracer sees.
const MaxAddresses = 16 << 20

// A walk's work is counted in steps: an instruction run, or a register copied or joined.
const (
	unitsPerStep    = 50
	maxStepsPerWave = 2_500_000
	// Loops with known trip counts are run iteration by iteration within these budgets.
	unrollBudgetPerWave = 500_000
	unrollBudgetInAll   = 8_000_000
)

// Tracer traces the kernels of one request, which share its limits. The zero value is ready for use.
type Tracer struct {
	addresses           int
	unrolled, pathSteps int // the steps spent so far on unrolling in walks, and on paths
}

// program is a kernel made ready for its waves.
type program struct {
	*blockOrder
	kernel      *ir.Kernel
	launch      *Launch
	tripsByLoop map[int]int // by header
	segments    segments
	steps       []func(*wave) // by instruction; nil where no address depends on it
	sites       []*Site       // by instruction; nil where it is not one
	siteList    []*Site
	apertures   apertureUse
	// strayJump is the uncertainty that a jump to an unknown place casts on all but the first block.
	strayJump uncertainty
	// The blocks that any wave's walk has come to, and that the first wave's has.
	visited, visitedFirst blockSet
	wasUnrolled           bool // for some wave, so the later ones skip the walk that merges loops
}

// Trace is what walking a kernel's waves has shown.
type Trace struct {
	Sites []*Site // by instruction; nil where it does not address the LDS
	// Slice is the code that the branches depend on.
	Slice *feasible.Slice

	program *program
	tracer  *Tracer
}

// Trace walks each wave of a kernel.
func (t *Tracer) Trace(ctx context.Context, k *ir.Kernel, flow *ir.Flow, launch Launch) (*Trace, error) {
	p := &program{kernel: k, launch: &launch, apertures: findApertureUse(k)}
	p.findSites()
	addresses := len(p.siteList) * launch.WorkItems()
	t.addresses += addresses
	if t.addresses > MaxAddresses {
		return nil, diag.TooLargef("LDS instructions times work-items may come to %d; pick one kernel, or send less code at once", MaxAddresses)
	}
	const addressesPerStep = 16
	if err := work.Spend(ctx, addresses/addressesPerStep*unitsPerStep); err != nil {
		return nil, err
	}
	if err := p.prepare(ctx, flow); err != nil {
		return nil, err
	}
	for index := range k.GPU.Waves(launch.WorkItems()) {
		if err := t.traceWave(ctx, p, index); err != nil {
			return nil, err
		}
	}
	p.finishSites()
	slice, err := feasible.NewSlice(ctx, flow, k.GPU.WaveSize)
	return &Trace{Sites: p.sites, Slice: slice, program: p, tracer: t}, err
}

// EachPath runs the workgroup along some paths, which between them seek both sides of every branch that is not known.
// The first is the one that costs are counted on.
func (t *Trace) EachPath(ctx context.Context, visit func(*Path) error) error {
	return t.tracer.explore(ctx, t.program, t.Slice, visit)
}

// TakenEdges walks the whole kernel, and returns a test of whether any wave may go from one block to another.
func (t *Trace) TakenEdges(ctx context.Context) (func(from, to int) bool, error) {
	p, taken := t.program, map[edge]bool{}
	isUnsure := p.launch.MayBeSmaller || p.launch.MayBeLarger || p.strayJump.lanes != 0
	for index := 0; index < p.kernel.GPU.Waves(p.launch.WorkItems()) && !isUnsure; index++ {
		w := p.newWalk(index, walkSettings{taken: taken}, nil)
		err := w.run(ctx)
		if err != nil && !errors.Is(err, errTooTangled) {
			return nil, err
		}
		isUnsure = err != nil || w.roundedFor != 0
	}
	return func(from, to int) bool { return isUnsure || taken[edge{from, to}] }, nil
}

func (p *program) findSites() {
	gpu := p.kernel.GPU
	p.sites = make([]*Site, len(p.kernel.Code))
	for i, in := range p.kernel.Code {
		s := newSite(gpu, in)
		if in.Has(isa.Flat) && p.apertures.mayBeShared {
			s = newFlatSite(gpu, in)
		}
		if s != nil {
			s.number, s.waveSize = len(p.siteList), gpu.WaveSize
			p.sites[i], p.siteList = s, append(p.siteList, s)
		}
	}
}

func (p *program) prepare(ctx context.Context, flow *ir.Flow) (err error) {
	p.blockOrder, err = newBlockOrder(ctx, flow, p.sites)
	if err != nil {
		return err
	}
	for _, block := range p.order {
		if last := p.Code[p.Blocks[block].End-1]; p.kernel.IsStrayJump(last) {
			p.strayJump = guessed(because(strayJump, last.Line))
			break
		}
	}
	for _, s := range p.siteList {
		s.addresses, s.active = make([]uint32, p.launch.WorkItems()), make([]uint64, p.kernel.GPU.Waves(p.launch.WorkItems()))
	}
	p.visited, p.visitedFirst = newBlockSet(len(p.Blocks)), newBlockSet(len(p.Blocks))
	uses, err := p.findUses(ctx)
	if err != nil {
		return err
	}
	p.steps, p.segments = compile(p.kernel, uses), p.launch.fillSegments(p.kernel)
	return nil
}

func (p *program) newWave(index int, work *int) wave {
	w := wave{state: newState(len(p.Blocks), work), index: index, gpu: p.kernel.GPU, segments: p.segments, apertures: p.apertures}
	w.isCompiled = p.kernel.Descriptor != nil
	w.start(p.kernel, p.launch, index)
	return w
}

// traceWave runs a wave with its loops merged, which is quick, and again only where that can make first executions more certain.
func (t *Tracer) traceWave(ctx context.Context, p *program, index int) error {
	if len(p.siteList) == 0 {
		return nil
	}
	run := func(settings walkSettings) (*walk, *firstExecutions, error) {
		first := &firstExecutions{bySite: make([]firstExecution, len(p.siteList))}
		w := p.newWalk(index, settings, first)
		err := w.run(ctx)
		t.unrolled += min(w.work, settings.unrollBudget)
		return w, first, err
	}
	var settings walkSettings
	if p.wasUnrolled {
		settings.unrollBudget = max(t.unrollBudget(), 0)
	}
	w, first, err := run(settings)
	if err != nil {
		return err
	}
	if budget := t.unrollBudget(); !p.wasUnrolled && budget > 0 && w.widened && first.mayGainFromUnrolling(p.apertures.mayBePrivate) {
		p.wasUnrolled = true
		w, first, err = run(walkSettings{unrollBudget: budget})
		if err != nil {
			return err
		}
	}
	if w.roundedFor != 0 {
		_, other, err := run(walkSettings{unrollBudget: w.unrollBudget, roundsUp: true})
		if err != nil {
			return err
		}
		first.joinOtherRounding(other, w.roundedFor)
	}
	if index == 0 {
		p.visitedFirst = w.seen
	}
	for i, word := range w.seen {
		p.visited[i] |= word
	}
	for i, s := range p.siteList {
		s.record(index, &first.bySite[i], w.absent)
	}
	return nil
}

func (t *Tracer) unrollBudget() int { return min(unrollBudgetPerWave, unrollBudgetInAll-t.unrolled) }

// finishSites adds what is known only once every wave has run.
func (p *program) finishSites() {
	for i, s := range p.sites {
		if s == nil {
			continue
		}
		// The first block surely runs before a stray jump, though the jump may lead back to it.
		switch {
		case p.strayJump.lanes == 0:
		case i < p.Blocks[0].End:
			s.varies = true
		case !s.reached && !s.isFlat:
			s.reached, s.uncertainty = true, unknown(p.strayJump.guess).uncertainty
		default:
			s.uncertainty = s.uncertainty.union(p.strayJump)
		}
		s.settle()
	}
}
