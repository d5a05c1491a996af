package timeline

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// Simulation times LDS accesses, waits and pauses that are given one by one, with no code around them.
type Simulation struct {
	model target.Model
	terms Terms
	clock Clock
	steps int // taken so far
}

// Outcome is how one step of a simulation went.
type Outcome struct {
	StallCycles int
	EndCycle    int
	Cause       Cause
	Warnings    []diag.Warning
}

// NewSimulation starts with an idle LDS.
func NewSimulation(gpu target.Target, model target.Model) *Simulation {
	return &Simulation{model: model, terms: Terms{GPU: gpu}}
}

// Access issues an access by the whole workgroup.
func (s *Simulation) Access(a ldsmodel.Access) (Outcome, error) {
	gpu := s.terms.GPU
	analysis, err := ldsmodel.Analyze(gpu, s.model, a, false)
	if err != nil {
		return Outcome{}, err
	}
	var step Step
	if s.model == target.Hardware {
		step = Step{LDS: ldsmodel.HardwareRequest(a.Opcode, analysis.Cost, gpu.Waves(len(a.Addresses))), Raises: 1 << asm.DSCounter}
	} else if step.LDS, err = ldsmodel.RocRollerRequest(gpu.ID, a); err != nil {
		return Outcome{}, err
	}
	step.IssueCycles = step.LDS.IssueCycles
	outcome := s.finishStep(s.clock.Take(&s.terms, &step, s.steps))
	outcome.Warnings = analysis.Warnings
	return outcome, nil
}

// Wait waits until at most so many accesses are outstanding.
func (s *Simulation) Wait(outstanding int) Outcome {
	var t Timing
	if s.model == target.Hardware {
		s.clock.await(&t, s.terms.GPU.ID, asm.DSCounter, outstanding)
	} else {
		s.clock.stall(&t, WaitLDS, s.clock.queues.WaitStall(outstanding))
	}
	s.clock.queues.Advance(SlotCycles)
	return s.finishStep(t)
}

// Idle spends cycles on other work.
func (s *Simulation) Idle(cycles int) Outcome {
	s.clock.queues.Advance(cycles)
	return s.finishStep(Timing{})
}

func (s *Simulation) finishStep(t Timing) Outcome {
	s.steps++
	return Outcome{StallCycles: t.StallCycles(), EndCycle: s.clock.Now(), Cause: t.Cause()}
}
