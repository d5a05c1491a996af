package ldsperf

import (
	"fmt"
	"math"

	"ldsperf/internal/check"
	"ldsperf/internal/lanes"
	"ldsperf/internal/timeline/cu"
)

// Prediction is the time of one workgroup, with its trip counts, while the others on its compute unit run too.
type Prediction struct {
	Cycles          int     `json:"cycles"`
	FlopsPerCUCycle float64 `json:"flops_per_cu_cycle"` // of matrix instructions, by all the resident workgroups
	Seconds         float64 `json:"seconds,omitzero"`   // of the whole grid; it needs Grid, and a product as Arch
	WorkgroupsPerCU int     `json:"workgroups_per_cu"`  // that were resident
	Breakdown
	// TripsAssumed says that Cycles rests on a loop whose trip count is only the default.
	TripsAssumed bool `json:"trips_assumed,omitzero"`
}

// Calibration is the two memory options that fit a trace best. Pass them when predicting variants of its kernel.
type Calibration struct {
	MemoryLatencyCycles int     `json:"memory_latency_cycles"`
	MemoryBytesPerCycle float64 `json:"memory_bytes_per_cycle"`
}

func newPrediction(r *check.Result) Prediction {
	t := &r.Timing
	p := Prediction{
		Cycles: whole(t.Cycles), Seconds: t.Seconds, WorkgroupsPerCU: t.Workgroups, Breakdown: newBreakdown(&t.Work),
		FlopsPerCUCycle: rounded(t.Flops*float64(t.Workgroups)/max(t.Cycles, 1), 2),
	}
	for _, loop := range t.Loops {
		p.TripsAssumed = p.TripsAssumed || loop.Iterations > 0 && t.Trips[loop.Header].IsAssumed
	}
	return p
}

func newKernelLoops(r *check.Result) []Loop {
	t := &r.Timing
	return convertAll(t.Loops, func(l cu.Loop) Loop {
		loop := newLoop(l)
		loop.Trips, loop.TripsAssumed, loop.Executions = t.Trips[l.Header].Trips, t.Trips[l.Header].IsAssumed, new(whole(l.Iterations))
		loop.MeasuredCycles = rounded(t.MeasuredLoops[l.Header], 1)
		return loop
	})
}

// addMeasurement puts what a trace says of a row's instruction beside what the simulation does.
func (row *KernelRow) addMeasurement(t *check.Timing) {
	if t.Measured == nil || t.Measured[row.Index].Executions == 0 {
		return
	}
	row.MeasuredCycles = new(rounded(t.Measured[row.Index].Cycles, 1))
	if spent := t.Profile[row.Index]; spent.Executions > 0 {
		row.PredictedCycles = new(rounded(spent.Mean(), 1))
	}
}

// newCalibration is that of the kernel in which the traced waves spent the most time, or nil if the file is no trace.
func newCalibration(kernels ...*check.Result) (calibration *Calibration) {
	longest := math.Inf(-1)
	for _, r := range kernels {
		cycles := 0.0
		for _, m := range r.Timing.Measured {
			cycles += m.Executions * m.Cycles
		}
		if fit := r.Timing.Calibration; fit != nil && cycles > longest {
			longest, calibration = cycles, &Calibration{MemoryLatencyCycles: fit.LatencyCycles, MemoryBytesPerCycle: fit.BytesPerCycle}
		}
	}
	return calibration
}

func newKernelAssumptions(r *check.Result) Assumptions {
	a := newAssumptions(r.Terms.Assumptions(), r.Timing.Memory)
	a.DefaultTrips = lanes.DefaultTrips
	a.Notes = append(a.Notes, fmt.Sprintf("Workgroups on the compute unit: %d. They start together, and a call takes no time beyond its own instruction.", r.Timing.Workgroups))
	if r.Buffers != nil {
		a.Notes = append(a.Notes, layoutsNote)
	}
	if r.Timing.IsEstimate {
		a.Notes = append(a.Notes, "There was too much code to simulate it all, so some times are only the greatest of their bounds.")
	}
	return a
}
