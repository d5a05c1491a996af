// Package lanes works out a kernel's LDS addresses, by running each of its waves
// from the work-item ids with a value for every lane of every register.
//
// A value says which of its bits may be wrong, in which lanes, and why. A branch
// that such bits decide is taken both ways, and where paths meet, the bits on
// which they differ become uncertain.
//
// Each execution of an LDS instruction is an Event. One listener to them is built
// in: it keeps each wave's first execution in the instruction's Site. A site is known
// only if none of its bits is uncertain on any path on which it could be the first.
package lanes

import (
	"context"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/work"
)

// MaxAddresses bounds LDS instructions times work-items, over all the kernels that a Tracer sees.
const MaxAddresses = 16 << 20

// Work is counted in steps: an instruction run, or a register copied or joined.
const (
	unitsPerStep    = 50
	maxStepsPerWave = 2_500_000
	// Loops with known trip counts are run iteration by iteration within these budgets.
	unrollBudgetPerWave = 500_000
	unrollBudgetInAll   = 8_000_000
)

// Tracer traces the kernels of one request, which share its limits. The zero value is ready for use.
type Tracer struct {
	addresses int
	// The steps spent on unrolling so far: for first executions, and for the caller's listeners.
	unrolled, streamed int
}

// program is a kernel made ready for its waves.
type program struct {
	*blockOrder
	kernel   *ir.Kernel
	launch   *Launch
	segments segments
	steps    []func(*wave) // by instruction; nil where no address depends on it
	sites    []*Site       // by instruction; nil where it is not one
	siteList []*Site
	hasFills bool // some site is a load into LDS
	// strayJump is the uncertainty that a jump to an unknown place casts on all but the first block.
	strayJump uncertainty

	blocksOfFirstWave blockSet
	specialised       bool // some wave runs other blocks than the first does
}

// Trace returns the site, or nil, for each element of the kernel's code.
// A listener, which may be nil, also receives every execution; that takes one more run of each wave.
func (t *Tracer) Trace(ctx context.Context, k *ir.Kernel, flow *ir.Flow, launch Launch, listener Listener) ([]*Site, error) {
	p := &program{kernel: k, launch: &launch}
	p.findSites()
	addresses := len(p.siteList) * launch.WorkItems()
	t.addresses += addresses
	if t.addresses > MaxAddresses {
		return nil, diag.TooLargef("LDS instructions times work-items may come to %d; pick one kernel, or send less code at once", MaxAddresses)
	}
	if len(p.siteList) == 0 {
		return p.sites, nil
	}
	const addressesPerStep = 16
	if err := work.Spend(ctx, addresses/addressesPerStep*unitsPerStep); err != nil {
		return nil, err
	}
	if err := p.prepare(ctx, flow); err != nil {
		return nil, err
	}
	for index := range k.GPU.Waves(launch.WorkItems()) {
		if err := t.traceWave(ctx, p, index, listener); err != nil {
			return nil, err
		}
	}
	p.finishSites()
	return p.sites, nil
}

func (p *program) findSites() {
	gpu := p.kernel.GPU
	p.sites = make([]*Site, len(p.kernel.Code))
	for i, in := range p.kernel.Code {
		if s := newSite(gpu, in); s != nil {
			s.number, s.waveSize = len(p.siteList), gpu.WaveSize
			p.sites[i], p.siteList = s, append(p.siteList, s)
			p.hasFills = p.hasFills || s.Opcode == nil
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
	p.steps, p.segments = compile(p.kernel), p.launch.fillSegments(p.kernel)
	return p.dropUnneeded(ctx)
}

// traceWave runs a wave with its loops merged, which is quick, and again only where that can make first executions more certain.
func (t *Tracer) traceWave(ctx context.Context, p *program, index int, listener Listener) error {
	run := func(settings walkSettings) (*walk, *firstExecutions, error) {
		first := &firstExecutions{bySite: make([]firstExecution, len(p.siteList)), comparesLater: p.hasFills}
		w := p.newWalk(index, settings, first.listen)
		err := w.run(ctx)
		t.unrolled += min(w.work, settings.unrollBudget)
		return w, first, err
	}
	w, first, err := run(walkSettings{})
	if err != nil {
		return err
	}
	if budget := t.unrollBudget(); budget > 0 && w.widened && first.mayGainFromUnrolling() {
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
		p.blocksOfFirstWave = w.visited
	}
	p.specialised = p.specialised || !slices.Equal(w.visited, p.blocksOfFirstWave)
	for i, s := range p.siteList {
		s.record(index, &first.bySite[i], w.absent)
	}
	if listener == nil {
		return nil
	}
	return t.stream(ctx, p, index, listener)
}

func (t *Tracer) unrollBudget() int { return min(unrollBudgetPerWave, unrollBudgetInAll-t.unrolled) }

// stream runs a wave once more for the caller's listener, with its loops unrolled as far as the budget goes.
// It has a budget of its own, so that listening does not change what the sites say.
func (t *Tracer) stream(ctx context.Context, p *program, index int, listener Listener) error {
	settings := walkSettings{unrollBudget: min(unrollBudgetPerWave, unrollBudgetInAll-t.streamed), counts: true}
	w := p.newWalk(index, settings, listener)
	err := w.run(ctx)
	t.streamed += min(w.work, settings.unrollBudget)
	return err
}

// finishSites adds what is known only once every wave has run.
func (p *program) finishSites() {
	for i, s := range p.sites {
		if s == nil {
			continue
		}
		s.specialised = p.specialised
		s.form = nil // a site may outlive the code
		// The first block surely runs before a stray jump, though the jump may lead back to it.
		switch {
		case p.strayJump.lanes == 0:
		case i < p.Blocks[0].End:
			s.varies = true
		default:
			s.uncertainty = s.uncertainty.union(p.strayJump)
		}
	}
}
