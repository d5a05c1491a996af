package timeline

import (
	"context"
	"fmt"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/waitcount"
)

// DefaultMemoryLatency is for callers who state none.
const DefaultMemoryLatency = 500

// Terms are what a prediction rests on, besides the code.
type Terms struct {
	GPU           target.Target
	WorkItems     int // of the workgroup
	MemoryLatency int // cycles, for an access to vector memory
}

// Assumptions state the terms in a reply.
type Assumptions struct {
	MemoryLatencyCycles int
	Waves               int
	Notes               []string
}

// Assumptions says what the timeline takes for granted.
func (t *Terms) Assumptions() Assumptions {
	return Assumptions{MemoryLatencyCycles: t.MemoryLatency, Waves: t.GPU.Waves(t.WorkItems), Notes: []string{
		"total_cycles and rows are one pass of one wave, in printed order. It issues at most one instruction every 4 cycles, and no barrier or bandwidth holds it up.",
		"Loops are simulated with every resident wave. Where a branch's direction is not known, a wave takes the side with more work.",
		fmt.Sprintf("A vector memory access takes %d cycles, and a scalar one %d.", t.MemoryLatency, ScalarLoadCycles),
		"An LDS access whose addresses are not known has no bank conflict.",
	}}
}

// StepOf is the step of one line as it stands. An LDS instruction costs the hardware
// model's figure for the workgroup, where that is given, or else the least that it can.
func (t *Terms) StepOf(in *asm.Instruction, cost *ldsmodel.Cost) Step {
	switch {
	case in.Kind != asm.Operation:
		return Step{}
	case in.Has(isa.Wait):
		return Step{Wait: waitcount.Counts(in.Wait), WaitLines: 1}
	case in.Has(isa.Nop):
		return Step{Nops: in.Nops}
	}
	step := Step{IssueCycles: SlotCycles, MatrixCycles: in.MatrixCycles(), Raises: waitcount.Raised(t.GPU.ID, in)}
	step.UsesVALU, step.ExcludesVALU = in.Has(isa.Vector), in.Form.Rate.ExcludesVALU
	if step.MatrixCycles == 0 {
		step.IssueCycles = max(SlotCycles, in.Form.Rate.Cycles)
	}
	if in.Has(isa.LDS) && step.Raises.Has(asm.DSCounter) {
		op, formsAddresses := ldsmodel.OpcodeOf(t.GPU.ID, in.Op())
		if !formsAddresses { // a permute or the like passes through as the narrowest read does
			op, _ = ldsmodel.OpcodeOf(t.GPU.ID, isa.NarrowestRead)
		}
		if cost == nil {
			cost = new(ldsmodel.LeastCost(t.GPU, op, t.WorkItems))
		}
		step.LDS = ldsmodel.HardwareRequest(op, *cost, t.GPU.Waves(t.WorkItems))
		step.IssueCycles, step.BankCycles = step.LDS.IssueCycles, cost.DataCycles+cost.MisalignedCycles
	}
	return step
}

// Prediction is the timeline of some code.
type Prediction struct {
	Timings     []Timing // one for each step
	TotalCycles int
	Loops       []Loop
}

// Loop is one wave's steady state in a loop, with each block run once. A search ranks orders by it; replies have package cu's figure.
type Loop struct {
	ir.Loop
	CyclesPerIteration int
}

// maxLoopSteps bounds the loops' lengths added up, which nesting makes quadratic.
const maxLoopSteps = 20 * ir.MaxInstructions

// RunOnce times one pass over some steps, and leaves out the loops.
func (t *Terms) RunOnce(steps []Step) Prediction {
	p := Prediction{Timings: make([]Timing, len(steps))}
	var clock Clock
	for i := range steps {
		p.Timings[i] = clock.Take(t, &steps[i], i)
	}
	p.TotalCycles = clock.Now()
	return p
}

// Run times steps, which are the flow's code, and estimates each loop.
func (t *Terms) Run(ctx context.Context, flow *ir.Flow, steps []Step) (Prediction, error) {
	p := t.RunOnce(steps)
	loops, length := flow.Loops(), 0
	for _, loop := range loops {
		length += loop.Last - loop.First
		if length > maxLoopSteps {
			return p, diag.TooLargef("the loops' lengths may add up to %d instructions, nested ones counted again; send less code at once", maxLoopSteps)
		}
	}
	for _, loop := range loops {
		if err := ctx.Err(); err != nil {
			return p, err
		}
		p.Loops = append(p.Loops, Loop{Loop: loop, CyclesPerIteration: t.repeat(steps[loop.First : loop.Last+1])})
	}
	return p, nil
}

// repeat runs a body until the queues and counters have filled, and then averages as many iterations again.
func (t *Terms) repeat(body []Step) (cycles int) {
	// A short body may stall only once in 63 iterations, when its counter is full.
	iterations := min(max(1024/len(body), 2), 126)
	var (
		clock Clock
		start int
	)
	for iteration := range 2 * iterations {
		if iteration == iterations {
			start = clock.Now()
		}
		for i := range body {
			clock.Take(t, &body[i], i)
		}
	}
	return (clock.Now() - start + iterations/2) / iterations
}
