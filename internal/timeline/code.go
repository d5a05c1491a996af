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
	MemoryLatency int // cycles, for every access to memory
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
		"The clock follows one wave, which issues an instruction every 4 cycles, in order.",
		"The workgroup's other waves load the LDS in step with it, so a barrier does not stall it. No other workgroup runs.",
		fmt.Sprintf("Every vector and scalar memory access takes %d cycles, and bandwidth is unlimited.", t.MemoryLatency),
		"An LDS access whose addresses are not known has no bank conflict.",
		"total_cycles counts each block once, in printed order; so does an iteration of a loop.",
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
	step := Step{IssueCycles: SlotCycles, MatrixCycles: SlotCycles * in.Passes(target.Hardware), Raises: waitcount.Raised(t.GPU.ID, in)}
	if in.Has(isa.LDS) && step.Raises.Has(asm.DSCounter) {
		op, formsAddresses := ldsmodel.OpcodeOf(t.GPU.ID, in.Op())
		if !formsAddresses { // a permute or the like passes through as the narrowest read does
			op, _ = ldsmodel.OpcodeOf(t.GPU.ID, isa.NarrowestRead)
		}
		if cost == nil {
			cost = new(ldsmodel.LeastCost(t.GPU, op, t.WorkItems))
		}
		step.LDS = ldsmodel.HardwareRequest(op, *cost, t.GPU.Waves(t.WorkItems))
		step.IssueCycles = step.LDS.IssueCycles
	}
	return step
}

// Prediction is the timeline of some code.
type Prediction struct {
	Timings     []Timing // one for each step
	TotalCycles int
	Loops       []Loop
}

// Loop is the steady state of a loop.
type Loop struct {
	ir.Loop
	Label              string
	FirstLine          int
	LastLine           int
	CyclesPerIteration int
	StallCyclesByCause map[Cause]int
}

// maxLoopSteps bounds the loops' lengths added up, which nesting makes quadratic.
const maxLoopSteps = 20 * ir.MaxInstructions

// Run times steps, which are the flow's code. Loops get their lines from its instructions.
func (t *Terms) Run(ctx context.Context, flow *ir.Flow, steps []Step) (Prediction, error) {
	p := Prediction{Timings: make([]Timing, len(steps)), Loops: []Loop{}}
	var clock Clock
	for i := range steps {
		p.Timings[i] = clock.Take(t, &steps[i], i)
	}
	p.TotalCycles = clock.Now()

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
		first, last := flow.Code[loop.First], flow.Code[loop.Last]
		steady := Loop{Loop: loop, Label: first.Label, FirstLine: first.Line, LastLine: last.Line}
		steady.CyclesPerIteration, steady.StallCyclesByCause = t.repeat(steps[loop.First : loop.Last+1])
		p.Loops = append(p.Loops, steady)
	}
	return p, nil
}

// repeat runs a body until the queues and counters have filled, and then averages as many iterations again.
func (t *Terms) repeat(body []Step) (cycles int, stalls map[Cause]int) {
	// A short body may stall only once in 63 iterations, when its counter is full.
	iterations := min(max(1024/len(body), 2), 126)
	var (
		clock Clock
		start int
		sums  [causes]int
	)
	for iteration := range 2 * iterations {
		if iteration == iterations {
			start, sums = clock.Now(), [causes]int{}
		}
		for i := range body {
			for cause, lost := range clock.Take(t, &body[i], i).Stalls {
				sums[cause] += lost
			}
		}
	}
	mean := func(sum int) int { return (sum + iterations/2) / iterations }
	stalls = map[Cause]int{}
	for cause := range causes {
		if mean(sums[cause]) > 0 {
			stalls[cause] = mean(sums[cause])
		}
	}
	return mean(clock.Now() - start), stalls
}
