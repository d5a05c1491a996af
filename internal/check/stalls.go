package check

import (
	"context"
	"fmt"
	"strconv"

	"ldsperf/internal/diag"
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

func predictStalls(ctx context.Context, p *Pass) (err error) {
	p.Terms = timeline.Terms{GPU: p.Kernel.GPU, WorkItems: p.Launch.WorkItems(), MemoryLatency: p.Options.MemoryLatency}
	p.Prediction, err = p.Terms.Run(ctx, p.Flow, p.steps())
	if err != nil {
		return err
	}
	for i := range p.Prediction.Timings {
		timing := &p.Prediction.Timings[i]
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

// steps returns the timeline's step for each element of the code. Nops that nothing reaches are padding, and take no time.
func (p *Pass) steps() []timeline.Step {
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
	return steps
}
