package ldsperf

import (
	"math"

	"ldsperf/internal/timeline"
	"ldsperf/internal/timeline/cu"
)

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

	// Only loops and predictions have these, since a row follows one wave alone.

	CauseBarrier     Cause = "barrier"
	CauseVALU        Cause = "valu"         // another wave has the vector port
	CauseMemoryQueue Cause = "memory_queue" // vector memory has no room for another access
	CauseIssue       Cause = "issue"        // an operand is not ready, or another wave has the turn
)

// Loop is the steady state of a loop.
type Loop struct {
	Label     string `json:"label"`
	FirstLine int    `json:"first_line"`
	LastLine  int    `json:"last_line"`
	// CyclesPerIteration is the mean time between a wave's arrivals at the label, with inner loops run and the whole compute unit at work.
	CyclesPerIteration int `json:"cycles_per_iteration"`
	Breakdown

	// Only the audit sets the rest.

	Trips          int     `json:"trips,omitzero"` // each time that the loop is entered
	TripsAssumed   bool    `json:"trips_assumed,omitzero"`
	Executions     *int    `json:"executions,omitzero"`      // iterations in the whole prediction; 0 if that takes another way
	MeasuredCycles float64 `json:"measured_cycles,omitzero"` // of an iteration, in a trace

	Index int `json:"-"` // of its label, counted as a Place's is
}

// Breakdown says what is done in an iteration or a kernel, and where its time goes.
type Breakdown struct {
	StallCyclesByCause map[Cause]int `json:"stall_cycles_by_cause"` // of the mean wave
	MatrixFlops        int           `json:"matrix_flops"`          // of one workgroup
	VectorFlops        int           `json:"vector_flops"`          // of one workgroup
	MemoryBytes        int           `json:"memory_bytes"`          // of one workgroup
	Bounds             Bounds        `json:"bounds"`
	Bottleneck         Bottleneck    `json:"bottleneck"`
	MatrixUtilization  float64       `json:"matrix_utilization"` // the share of the time in which the matrix unit is busy
}

// Bounds are the cycles that each part of the compute unit alone would need, for all the resident waves.
type Bounds struct {
	Matrix int `json:"matrix"`
	VALU   int `json:"valu"`
	LDS    int `json:"lds"`
	Memory int `json:"memory"`
	Issue  int `json:"issue"`
}

// Bottleneck is the part of the compute unit that sets the pace.
type Bottleneck string

// The bottlenecks.
const (
	BottleneckMatrix  Bottleneck = "matrix"
	BottleneckVALU    Bottleneck = "valu"
	BottleneckLDS     Bottleneck = "lds"
	BottleneckMemory  Bottleneck = "memory"
	BottleneckIssue   Bottleneck = "issue"
	BottleneckLatency Bottleneck = "latency" // no part is busy for three quarters of the time
)

// Assumptions are what a predicted cycle count rests on, besides the code.
type Assumptions struct {
	MemoryLatencyCycles int     `json:"memory_latency_cycles"`
	MemoryBytesPerCycle float64 `json:"memory_bytes_per_cycle"`
	// StreamingBytesPerCycle is the bandwidth of accesses that are marked non-temporal.
	StreamingBytesPerCycle float64  `json:"streaming_bytes_per_cycle"`
	Waves                  int      `json:"waves"`
	Notes                  []string `json:"notes"`
	// DefaultTrips is how often an audit takes a loop to run, if nothing says.
	DefaultTrips int `json:"default_trips,omitzero"`
}

func newAssumptions(a timeline.Assumptions, memory cu.Memory) Assumptions {
	return Assumptions{
		MemoryLatencyCycles: a.MemoryLatencyCycles, MemoryBytesPerCycle: memory.BytesPerCycle, StreamingBytesPerCycle: memory.StreamingBytesPerCycle,
		Waves: a.Waves, Notes: a.Notes,
	}
}

func newLoop(loop cu.Loop) Loop {
	return Loop{
		Label: loop.Label, FirstLine: loop.FirstLine, LastLine: loop.LastLine, Index: loop.First,
		CyclesPerIteration: whole(loop.Cycles), Breakdown: newBreakdown(&loop.Work),
	}
}

func newBreakdown(w *cu.Work) Breakdown {
	stalls := map[Cause]int{}
	for cause := range cu.Causes {
		if cycles := whole(w.Stalls[cause]); cycles > 0 {
			stalls[Cause(cause.String())] = cycles
		}
	}
	b := w.Bounds
	return Breakdown{
		StallCyclesByCause: stalls, MatrixFlops: whole(w.Flops), VectorFlops: whole(w.VectorFlops), MemoryBytes: whole(w.Bytes),
		Bounds:     Bounds{Matrix: whole(b.Matrix), VALU: whole(b.VALU), LDS: whole(b.LDS), Memory: whole(b.Memory), Issue: whole(b.Issue)},
		Bottleneck: Bottleneck(w.Bottleneck), MatrixUtilization: rounded(b.Matrix/max(w.Cycles, 1), 3),
	}
}

func whole(x float64) int { return int(math.Round(x)) }

func rounded(x float64, decimals int) float64 {
	return math.Round(x*math.Pow10(decimals)) / math.Pow10(decimals)
}
