package check

import (
	"context"

	"ldsperf/internal/diag"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/timeline"
	"ldsperf/internal/timeline/cu"
)

// Time predicts how long the kernel takes.
var Time = &Analyzer{
	Name:     "time",
	Doc:      "simulates a compute unit, to time each loop and the workgroup, and what removing each conflict would save",
	Requires: []*Analyzer{Resources, Stalls},
	Run:      predictTime,
}

// Timing is what the simulation of a compute unit found.
type Timing struct {
	*cu.Prediction
	Memory     cu.Memory
	Workgroups int               // that were resident
	Trips      map[int]LoopTrips // by the header of a loop
	// Savings are the cycles that the workgroup would save without each conflict, by the index of its instruction.
	Savings  map[int]int
	Activity *cu.Activity // nil unless the options ask for it
	Seconds  float64      // of the whole grid; 0 if the grid or the chip is not known

	// These are set only for a trace.
	Measured      []cu.Measured   // by instruction
	MeasuredLoops map[int]float64 // the cycles of an iteration, by header
	Calibration   *cu.Memory
}

func predictTime(ctx context.Context, p *Pass) error {
	t, gpu := &p.Timing, p.Kernel.GPU
	t.Memory, t.Trips = cu.NewMemory(gpu.ID, p.Options.MemoryLatency, p.Options.MemoryBandwidth), map[int]LoopTrips{}
	t.Workgroups = p.Residency.Workgroups
	p.readTrace()
	if o := p.Options; o.FindingsOnly && !o.Layouts && !o.Activity && p.tracedRuns == nil && !p.maySpill() {
		t.Prediction = &cu.Prediction{}
		return nil
	}
	perUnit := p.workgroupsPerUnit()
	if perUnit > 0 && p.Options.Workgroups == 0 {
		t.Workgroups = min(t.Workgroups, perUnit)
	}
	model, err := cu.New(p.Simulation(), p.simulation)
	if err != nil {
		return err
	}
	t.Prediction, err = model.Predict(ctx, t.Memory)
	if err != nil {
		return err
	}
	if perUnit > 0 {
		rounds := max(float64(perUnit)/float64(t.Workgroups), 1)
		t.Seconds = rounds * t.Cycles / (1e6 * float64(p.Options.Chip.Megahertz))
	}
	if p.tracedRuns != nil {
		p.measureLoops()
		t.Calibration, err = t.Calibrate(ctx, t.Measured)
		if err != nil {
			return err
		}
	}
	if err := p.priceConflicts(ctx); err != nil || !p.Options.Activity {
		return err
	}
	t.Activity, err = t.Record(ctx)
	return err
}

// Simulation is the kernel as Time runs it. Other code with the same blocks may be put in its place.
func (p *Pass) Simulation() cu.Kernel {
	return cu.Kernel{
		GPU: p.Kernel.GPU, WorkItems: p.Launch.WorkItems(), Workgroups: p.Timing.Workgroups, SIMDs: p.Residency.SIMDs,
		Flow: p.Flow, Steps: p.meanSteps(), Skips: p.skips, Arrivals: p.arrivals,
	}
}

// workgroupsPerUnit is how many of the grid's workgroups the busiest compute unit runs in all, or 0 if that is not known.
func (p *Pass) workgroupsPerUnit() int {
	units := p.Options.Chip.Units(p.Kernel.GPU.ID, p.Residency.SIMDs)
	if units == 0 {
		return 0
	}
	return (p.Options.Grid + units - 1) / units
}

// priceConflicts finds what each conflict costs the workgroup. That is nothing where the LDS has time to spare.
func (p *Pass) priceConflicts(ctx context.Context) error {
	var changes []cu.Change
	least := map[*ldsmodel.Opcode]int{}
	for _, access := range p.Accesses {
		if access.Cost == nil || access.Site.Opcode == nil {
			continue
		}
		opcode := access.Site.Opcode
		if least[opcode] == 0 {
			least[opcode] = ldsmodel.LeastCost(p.Kernel.GPU, opcode, p.Launch.WorkItems()).DataCycles
		}
		if meanBankCycles(&access) > least[opcode] {
			changes = append(changes, cu.Change{Index: access.Index, BankCycles: least[opcode]})
		}
	}
	if len(changes) == 0 {
		return nil
	}
	savings, err := p.Timing.WhatIf(ctx, changes)
	if err != nil {
		return err
	}
	p.Timing.Savings = map[int]int{}
	for i, change := range changes {
		p.Timing.Savings[change.Index] = whole(savings[i])
	}
	return nil
}

// SavingOf returns the cycles that the workgroup would save if a finding were cured, for the rules that have such a figure.
func (r *Result) SavingOf(f *diag.Finding) (cycles int, known bool) {
	switch f.Rule {
	case diag.BankConflict:
		cycles, known = r.Timing.Savings[f.Index], true
	case diag.Spill:
		cycles, known = f.CostCycles, true
	}
	return cycles, known
}

// meanSteps gives each LDS instruction the mean cost of all its executions, in place of that of its first.
func (p *Pass) meanSteps() []timeline.Step {
	for i := range p.Accesses {
		access := &p.Accesses[i]
		if step := &p.steps[access.Index]; access.Cost != nil && step.BankCycles > 0 {
			step.BankCycles = meanBankCycles(access)
		}
	}
	return p.steps
}

func meanBankCycles(a *Access) int {
	cycles := a.Cost.DataCycles + a.Cost.MisalignedCycles
	if a.Total.Executions == 0 {
		return cycles
	}
	return cycles - a.Cost.ConflictCycles + whole(float64(a.Total.ConflictCycles)/float64(a.Total.Executions))
}
