// Package lanes works out a kernel's LDS addresses, by running each of its waves
// from the work-item ids with a value for every lane of every register.
//
// A value says which of its bits may be wrong, in which lanes, and why. A branch
// that such bits decide is taken both ways, and where paths meet, the bits on
// which they differ fall into doubt. An address is known only if none of its
// bits is in doubt on any path on which its execution could be the wave's first.
package lanes

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/asmfile"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
)

// MaxAddresses bounds LDS instructions times work-items, over all the kernels that a Tracer sees.
const MaxAddresses = 16 << 20

// Work is counted in instructions run, with a copied or joined register as one more.
const (
	maxWorkPerWave = 2_500_000
	// Loops with known trip counts are run in full within these.
	allowancePerWave = 500_000
	allowanceInAll   = 8_000_000
)

// Tracer traces the kernels of one request.
type Tracer struct {
	// Exert is told of work as it is done. Its error ends the trace.
	Exert func(steps int) error

	addresses, allowed int // so far
}

// program is a kernel made ready for its waves.
type program struct {
	*route
	kernel   *asmfile.Kernel
	launch   *Launch
	steps    []func(*wave)
	sites    []*Site // by instruction
	list     []*Site
	hasFills bool

	firstVisited blockSet // by wave 0
	specialised  bool     // some wave runs other blocks
}

// Trace returns, for each line of the kernel's code, its site or nil.
func (t *Tracer) Trace(k *asmfile.Kernel, flow *ir.Flow, launch Launch) ([]*Site, error) {
	p := &program{kernel: k, launch: &launch}
	p.findSites()
	if t.addresses += len(p.list) * launch.WorkItems(); t.addresses > MaxAddresses {
		return nil, diag.TooLargef("LDS instructions times work-items may come to %d; pick one kernel, or send less code at once", MaxAddresses)
	}
	if len(p.list) == 0 {
		return p.sites, nil
	}
	const addressesPerStep = 16
	if err := t.Exert(len(p.list) * launch.WorkItems() / addressesPerStep); err != nil {
		return nil, err
	}
	p.route, p.steps = newRoute(flow, p.sites), compile(k)
	p.dropUnneeded()
	known := launch.fillSegments(k)
	for index := range k.GPU.Waves(launch.WorkItems()) {
		if err := t.traceWave(p, known, index); err != nil {
			return nil, err
		}
	}
	p.doubtAfterStrayJump()
	for _, s := range p.list {
		s.form = nil // a site may outlive the code
	}
	return p.sites, nil
}

func (p *program) findSites() {
	gpu := p.kernel.GPU
	p.sites = make([]*Site, len(p.kernel.Code))
	for i, in := range p.kernel.Code {
		if s := newSite(gpu, in); s != nil {
			s.number, s.waveSize = len(p.list), gpu.WaveSize
			p.sites[i], p.list, p.hasFills = s, append(p.list, s), p.hasFills || s.Opcode == nil
		}
	}
}

func (t *Tracer) traceWave(p *program, known segments, index int) error {
	attempt := func(allowance int, roundsUp bool) (*walk, error) {
		w := &walk{
			program: p, wave: wave{gpu: p.kernel.GPU, segments: known, roundsUp: roundsUp},
			sightings: make([]sighting, len(p.list)), waiting: make([]arrivals, len(p.order)), allowance: allowance, open: map[int]bool{},
		}
		w.state = newState(len(p.Blocks), &w.work)
		w.visited = slices.Clone(w.passed)
		w.start(p.kernel, p.launch, index)
		err := w.run(t.Exert)
		t.allowed += min(w.work, allowance)
		return w, err
	}
	w, err := attempt(0, false)
	if allowance := min(allowancePerWave, allowanceInAll-t.allowed); err == nil && allowance > 0 && w.joinedShut && slices.ContainsFunc(w.sightings, sighting.blurredByJoins) {
		w, err = attempt(allowance, false)
	}
	if err == nil && w.roundedFor != 0 {
		var other *walk
		if other, err = attempt(w.allowance, true); err == nil {
			w.doubtWhereRoundingMatters(other)
		}
	}
	if err != nil {
		return err
	}
	if index == 0 {
		p.firstVisited = w.visited
	}
	p.specialised = p.specialised || !slices.Equal(w.visited, p.firstVisited)
	for i, s := range p.list {
		if s.specialised = p.specialised; index == 0 {
			s.addresses, s.active = make([]uint32, p.launch.WorkItems()), make([]uint64, w.gpu.Waves(p.launch.WorkItems()))
		}
		s.record(index, &w.sightings[i], w.absent)
	}
	return nil
}

func (s sighting) blurredByJoins() bool {
	d := s.address.within(s.active.holds | s.active.lanes).union(s.active.doubt)
	return d.lost == 0 && d.guess.kind() >= maskedWrite
}

// doubtWhereRoundingMatters compares two runs. A division's result is the same whichever way its reciprocal goes.
func (w *walk) doubtWhereRoundingMatters(other *walk) {
	for i := range w.sightings {
		s, theirs := &w.sightings[i], &other.sightings[i]
		s.address, s.varies = either(s.address, theirs.address, w.roundedFor), s.varies || theirs.varies
		s.active.doubt = s.active.union(theirs.active.doubt).union(guessed(w.roundedFor).within(s.active.holds ^ theirs.active.holds))
	}
}

// IsStrayJump reports whether an instruction of a kernel goes somewhere in its code that is not known.
func IsStrayJump(k *asmfile.Kernel, in *asm.Instruction) bool {
	return in.Label == "" && (in.Has(asm.Branch) || in.Has(asm.Jump) && !k.Function)
}

// doubtAfterStrayJump allows for a path that was not followed. Only what surely runs before the jump is safe from it.
func (p *program) doubtAfterStrayJump() {
	for _, block := range p.order {
		last := p.Code[p.Blocks[block].End-1]
		if !IsStrayJump(p.kernel, last) {
			continue
		}
		for i, s := range p.sites {
			if s != nil && i >= p.Blocks[0].End {
				s.doubt = s.doubt.union(guessed(because(strayJump, last.Line)))
			} else if s != nil {
				s.varies = true
			}
		}
		return
	}
}
