package check

import (
	"context"
	"fmt"
	"strconv"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/timeline"
)

// Stalls predicts when each instruction issues.
var Stalls = &Analyzer{
	Name:     "stalls",
	Doc:      "times one pass of one wave, and reports each instruction at which it stalls",
	Requires: []*Analyzer{Launch, Executions, Banks},
	Run:      predictStalls,
}

func predictStalls(_ context.Context, p *Pass) error {
	p.Terms = timeline.Terms{GPU: p.Kernel.GPU, WorkItems: p.Launch.WorkItems(), MemoryLatency: p.Options.MemoryLatency}
	p.steps = p.findSteps()
	p.OnePass = p.Terms.RunOnce(p.steps)
	for i := range p.OnePass.Timings {
		timing := &p.OnePass.Timings[i]
		cycles := timing.StallCycles()
		if cycles == 0 {
			continue
		}
		runs := max(p.runs[i], 1)
		cause := timing.Cause().String()
		f := diag.Finding{Rule: diag.Stall, Kind: cause, Severity: diag.SeverityWarning, Place: p.Kernel.Place(i), CostCycles: whole(float64(cycles) * float64(runs))}
		f.Message = "stall of " + counted(cycles, "cycle") + ": " + cause
		if timing.WaitsFor >= 0 {
			awaited := p.Kernel.Place(timing.WaitsFor)
			f.Message += ", for line " + strconv.Itoa(awaited.Line)
			f.Related = []diag.Related{{Place: awaited, Message: "the wave waits for this to finish"}}
		}
		if runs > 1 {
			f.Message += fmt.Sprintf("; %d in %d executions", f.CostCycles, runs)
		}
		p.Report(f)
	}
	return nil
}

// findSteps returns the timeline's step for each element of the code. Nops that nothing reaches are padding, and take no time.
func (p *Pass) findSteps() []timeline.Step {
	code := p.Kernel.Code
	costs := make([]*ldsmodel.Cost, len(code))
	for _, access := range p.Accesses {
		costs[access.Index] = access.Cost
	}
	steps := make([]timeline.Step, len(code))
	for rank, block := range p.Flow.Order {
		for i := p.Flow.Blocks[block].First; i < p.Flow.Blocks[block].End; i++ {
			if rank < p.Flow.Reachable || !code[i].Has(isa.Nop) {
				steps[i] = p.Terms.StepOf(code[i], costs[i])
			}
		}
	}
	clear(steps[:preambleLength(p.Kernel)])
	return steps
}

// preambleLength is how many elements of the code a wave skips because it starts with its arguments in registers.
// They are in the first 256 bytes, and load the arguments for firmware that cannot. A branch or nops fill the rest.
func preambleLength(k *ir.Kernel) int {
	if k.Descriptor["user_sgpr_kernarg_preload_length"] == 0 {
		return 0
	}
	const preambleWords = 64
	length := 0
	for i, in := range k.Code[:min(len(k.Code), preambleWords)] {
		switch {
		case in.Has(isa.Branch) && !in.Has(isa.Conditional):
			return i + 1
		case in.Has(isa.Nop) && i == length, in.IsWords() && i == length:
			length++
		case !in.Has(isa.SMEM | isa.Wait):
			return length
		}
	}
	return length
}
