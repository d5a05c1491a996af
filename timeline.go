package ldsperf

import "ldsperf/internal/timeline"

// Cause is why an instruction stalls.
type Cause string

// The causes.
const (
	CauseCommandQueue Cause = "command_queue" // the LDS has no room for another command
	CauseDataQueue    Cause = "data_queue"    // the LDS has no room for its addresses or data
	CauseWaitLDS      Cause = "wait_lds"
	CauseWaitVMEM     Cause = "wait_vmem"
	CauseWaitSMEM     Cause = "wait_smem"
	CauseMatrix       Cause = "matrix" // the matrix unit is busy
	CauseNop          Cause = "nop"
)

// Loop is the steady state of a loop.
type Loop struct {
	Label              string        `json:"label"`
	FirstLine          int           `json:"first_line"`
	LastLine           int           `json:"last_line"`
	CyclesPerIteration int           `json:"cycles_per_iteration"`
	StallCyclesByCause map[Cause]int `json:"stall_cycles_by_cause"`
	Index              int           `json:"-"` // of its label, counted as a Place's is
}

// Assumptions are what a predicted cycle count rests on, besides the code.
type Assumptions struct {
	MemoryLatencyCycles int      `json:"memory_latency_cycles"`
	Waves               int      `json:"waves"`
	Notes               []string `json:"notes"`
	// DefaultTrips is how often an audit takes a loop to run, if nothing says.
	DefaultTrips int `json:"default_trips,omitzero"`
}

func newAssumptions(a timeline.Assumptions) Assumptions {
	return Assumptions{MemoryLatencyCycles: a.MemoryLatencyCycles, Waves: a.Waves, Notes: a.Notes}
}

func newLoop(loop timeline.Loop) Loop {
	stalls := make(map[Cause]int, len(loop.StallCyclesByCause))
	for cause, cycles := range loop.StallCyclesByCause {
		stalls[Cause(cause.String())] = cycles
	}
	return Loop{
		Label: loop.Label, FirstLine: loop.FirstLine, LastLine: loop.LastLine,
		CyclesPerIteration: loop.CyclesPerIteration, StallCyclesByCause: stalls, Index: loop.First,
	}
}
