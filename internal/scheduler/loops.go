package scheduler

import (
	"context"

	"ldsperf/internal/timeline/cu"
)

// Memory is what SimulateLoops takes vector memory to be.
func (m *Machine) Memory() cu.Memory { return cu.NewMemory(m.GPU.ID, m.MemoryLatency, 0) }

// SimulateLoops times a schedule's loops with all the waves of one workgroup. Nothing gives their trip counts, so an inner loop runs once.
func (m *Machine) SimulateLoops(ctx context.Context, s *Schedule) ([]cu.Loop, error) {
	if len(s.Loops) == 0 {
		return nil, nil
	}
	model, err := cu.New(cu.Kernel{
		GPU: m.GPU, WorkItems: m.WorkItems, Workgroups: 1, SIMDs: m.GPU.ComputeUnit(false).SIMDs,
		Flow: s.flow, Steps: s.steps, Arrivals: func(int) int { return 1 },
	}, &cu.Budget{})
	if err != nil {
		return nil, err
	}
	prediction, err := model.PredictLoops(ctx, m.Memory())
	if err != nil {
		return nil, err
	}
	return prediction.Loops, nil
}
