package cu

import (
	"context"
	"math"
)

// Measured is what a trace says of one element of the code.
type Measured struct {
	Executions float64
	Cycles     float64 // the mean of an execution
}

// The weights of a fit's score, beside its error in the total time.
const (
	perLineWeight  = 0.25
	distanceWeight = 0.1 // for each factor of e between a setting and its start
)

// Calibrate finds the latency and the one bandwidth that best reproduce a trace. It goes by the instructions
// in loops, if any ran. It returns nil if the budget has no room for a fit.
//
// Many pairs give the right total. Among them it prefers one that spends the time where the trace does, since
// latency shows in waits and bandwidth in full queues, and one that is near the memory of this prediction.
func (p *Prediction) Calibrate(ctx context.Context, trace []Measured) (*Memory, error) {
	start := p.trial.memory
	f := fit{Model: p.trial.Model, trace: trace, latency: max(float64(start.LatencyCycles), 1), bandwidth: start.BytesPerCycle, bestScore: math.Inf(1)}
	for _, loop := range p.Loops {
		f.usesLoops = f.usesLoops || trace[loop.Last].Executions > 0
	}
	if p.Bytes > 0 { // The kernel's own mix of ordinary and non-temporal accesses.
		f.bandwidth = p.Bytes * float64(f.kernel.Workgroups) / p.Bounds.Memory
	}

	// Time falls as bandwidth rises, and rises with latency, so each can be found by bisection once the other is fixed.
	for _, factor := range []float64{1, 0.5, 1.5, 2, 3, 4.5} {
		bisect(func(x float64) bool { return f.isSlow(ctx, factor*f.latency, x*f.bandwidth) })
	}
	bisect(func(x float64) bool { return !f.isSlow(ctx, x*f.latency, f.bandwidth) })
	return f.best, f.err
}

// bisect seeks the factor, within 16 either way, at which it stops being too small.
func bisect(isTooSmall func(factor float64) bool) {
	const steps = 9
	exponent, step := 0.0, 2.0
	for range steps {
		if isTooSmall(math.Exp2(exponent)) {
			exponent += step
		} else {
			exponent -= step
		}
		step /= 2
	}
}

type fit struct {
	*Model
	trace              []Measured
	latency, bandwidth float64 // at the start
	usesLoops          bool

	best      *Memory
	bestScore float64
	err       error
}

// isSlow scores a memory, and reports whether it gives more time than the trace has.
func (f *fit) isSlow(ctx context.Context, latency, bandwidth float64) bool {
	if f.err != nil {
		return false
	}
	const most = 1_000_000 // that a request may give
	memory := NewMemory(f.kernel.GPU.ID, int(min(math.Round(latency), most)), min(max(math.Round(10*bandwidth)/10, 0.1), most))
	predict := f.Predict
	if f.usesLoops {
		predict = f.PredictLoops
	}
	p, err := predict(ctx, memory)
	if err != nil || p.IsEstimate {
		f.err = err
		return false
	}
	var measured, surplus, misplaced float64
	for i, spent := range p.Profile {
		if line := f.trace[i]; spent.Executions > 0 {
			difference := line.Executions * (spent.Mean() - line.Cycles)
			measured, surplus, misplaced = measured+line.Executions*line.Cycles, surplus+difference, misplaced+math.Abs(difference)
		}
	}
	distance := math.Abs(math.Log(latency/f.latency)) + math.Abs(math.Log(bandwidth/f.bandwidth))
	if score := (math.Abs(surplus)+perLineWeight*misplaced)/max(measured, 1) + distanceWeight*distance; score < f.bestScore {
		f.bestScore, f.best = score, &memory
	}
	return surplus > 0
}
