// Package cu predicts a kernel's time, by simulating the compute unit that runs it.
//
// Every resident wave follows its own route through the code. The waves share their SIMD's issue,
// vector port and matrix unit, and the unit's LDS and memory. Each loop, innermost first, is run
// until it is steady, and is then measured. An outer loop, or the kernel, runs a few iterations of
// each inner loop and takes the rest at that rate, so the cost does not depend on trip counts.
package cu

import (
	"context"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
	"ldsperf/internal/work"
)

// Kernel is some code, and how it is run.
type Kernel struct {
	GPU        target.Target
	WorkItems  int // of a workgroup
	Workgroups int // that are resident at once
	SIMDs      int

	Flow  *ir.Flow
	Steps []timeline.Step // one for each element of the code
	// Skips reports whether a wave of the workgroup stays out of a block. It may be nil.
	Skips func(wave, block int) bool
	// Arrivals returns how often a wave comes to a loop's header, each time that it enters the loop.
	Arrivals func(header int) int
}

// Budget bounds the simulation of one request. Once it is spent, times are estimated from their bounds. The zero value is unspent.
type Budget struct{ ops, reported int }

const (
	maxOps     = 20_000_000
	unitsPerOp = 8
)

func (b *Budget) isSpent() bool { return b.ops >= maxOps }
func (b *Budget) spend(ops int) { b.ops += ops }

// allows reports whether there is room to simulate so many ops twice. Preparing them is charged either way.
func (b *Budget) allows(ops int) bool {
	const preparedPerOp = 8
	b.ops += ops / preparedPerOp
	return b.ops+2*ops <= maxOps
}

func (b *Budget) report(ctx context.Context) error {
	unreported := b.ops - b.reported
	b.reported = b.ops
	return work.Spend(ctx, unitsPerOp*unreported)
}

// Model is a kernel made ready to simulate.
type Model struct {
	machine
	kernel        Kernel
	budget        *Budget
	waves         int // of a workgroup
	counterLimits [asm.Counters]int

	ops     []op
	firstOp []int // by block, and one for the end
	skewOp  int32 // a barrier that is in no block

	regions   []region
	nest      *ir.Nest
	loopAt    []int // by block: the region that it is the header of, or ir.Nowhere
	innermost []int // by block: the smallest region that has it, or ir.Nowhere
	loops     []Loop

	routes  []*route
	routeOf []int // by wave
}

// New prepares a kernel.
func New(k Kernel, budget *Budget) (*Model, error) {
	m := &Model{machine: machines[k.GPU.Family()], kernel: k, budget: budget, waves: k.GPU.Waves(k.WorkItems)}
	for counter := range asm.Counters {
		m.counterLimits[counter] = counter.Maximum(k.GPU.ID)
	}
	m.compile()
	m.skewOp, m.ops = int32(len(m.ops)), append(m.ops, op{kind: barrierOp, hold: int32(m.turn)})
	if err := m.findRegions(); err != nil {
		return nil, err
	}
	for _, loop := range k.Flow.Loops() {
		label, branch, index := k.Flow.Code[loop.First], k.Flow.Code[loop.Last], m.regionOf(loop)
		m.loops = append(m.loops, Loop{Loop: loop, Label: label.Label, FirstLine: label.Line, LastLine: branch.Line, Header: m.regions[index].header, region: index})
	}
	m.findRoutes()
	return m, nil
}

// Work is a time, what is done in it, and what it is spent on.
type Work struct {
	Cycles float64
	// These are one workgroup's: the arithmetic of its matrix instructions and of its others, and the bytes of vector memory.
	Flops, VectorFlops, Bytes float64
	Bounds                    Bounds
	Bottleneck                string
	Stalls                    [Causes]float64 // of the mean wave
}

// Loop is an iteration of a loop in its steady state, with its inner loops run.
type Loop struct {
	ir.Loop
	Label               string
	FirstLine, LastLine int
	Header              int // the block that names it in ir.Nest; several labels may share one
	Work
	// Iterations is how many a wave runs in the whole kernel. It is 0 if the loop is on no wave's route.
	Iterations float64

	region int
}

// Prediction is the time of one workgroup, while the others that are resident run too.
type Prediction struct {
	Work
	Loops []Loop
	// Profile has an element for each of the code's. That of an instruction in a loop is from the loop's steady state.
	Profile []Spent
	// IsEstimate says that the budget ran out, so that some times are only their greatest bounds.
	IsEstimate bool

	trial *trial
}

// Predict times the loops and the whole kernel.
func (m *Model) Predict(ctx context.Context, memory Memory) (*Prediction, error) {
	return m.predict(ctx, memory, len(m.regions))
}

// PredictLoops times only the loops.
func (m *Model) PredictLoops(ctx context.Context, memory Memory) (*Prediction, error) {
	return m.predict(ctx, memory, len(m.regions)-1)
}

func (m *Model) predict(ctx context.Context, memory Memory, regions int) (*Prediction, error) {
	t := &trial{Model: m, memory: memory, timings: make([]timing, len(m.regions))}
	for _, r := range m.routes {
		t.demands = append(t.demands, m.demandsOf(r, &memory))
	}
	p := &Prediction{Loops: slices.Clone(m.loops), Profile: make([]Spent, len(m.kernel.Steps)), trial: t}
	works, profile := make([]Work, len(m.regions)), make([]Spent, len(m.kernel.Steps))
	for index := range regions {
		t.timings[index] = t.measure(index, m.ops, profile)
		if err := m.budget.report(ctx); err != nil {
			return nil, err
		}
		works[index] = t.workOf(index)
		t.timings[index].cycles = works[index].Cycles
		p.IsEstimate = p.IsEstimate || t.timings[index].ops == 0
		m.keepProfile(index, profile, p.Profile)
	}
	p.Work = works[len(works)-1]
	for i := range p.Loops {
		loop := &p.Loops[i]
		loop.Work, loop.Iterations = works[loop.region], m.executions(loop.region)
	}
	return p, nil
}

func (m *Model) executions(index int) (most float64) {
	for _, r := range m.routes {
		most = max(most, r.executions[index])
	}
	return most
}

// keepProfile takes what a run found for the instructions that are in no inner loop, and clears the run's profile.
func (m *Model) keepProfile(index int, run, kept []Spent) {
	for _, block := range m.regions[index].blocks {
		b := &m.kernel.Flow.Blocks[block]
		if m.innermost[block] == index {
			copy(kept[b.First:b.End], run[b.First:b.End])
		}
		clear(run[b.First:b.End])
	}
}

func (t *trial) workOf(index int) Work {
	waves := t.workgroupDemand(index)
	w := Work{Bounds: t.boundsOf(waves), Stalls: t.timings[index].stalls}
	// A short measurement can end with work still queued, which would put it below a bound.
	w.Cycles = saturate(max(t.timings[index].cycles, w.Bounds.greatest()))
	w.Bottleneck = w.Bounds.bottleneck(w.Cycles)
	for _, d := range waves {
		w.Flops, w.Bytes = saturate(w.Flops+d[doesFlops]), saturate(w.Bytes+d[movesBytes])
		w.VectorFlops = saturate(w.VectorFlops + d[doesVectorFlops])
	}
	return w
}
