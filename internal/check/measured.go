package check

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/timeline/cu"
)

// readTrace gives each instruction its measurement, if the file is a trace in which the kernel ran.
func (p *Pass) readTrace() {
	if p.measurements == nil {
		return
	}
	measured, runs := make([]cu.Measured, len(p.Kernel.Code)), make([]float64, len(p.Flow.Blocks))
	for block, b := range p.Flow.Blocks {
		for i := b.First; i < b.End; i++ {
			in := p.Kernel.Code[i]
			m := p.measurements.At(in.Line)
			if m.Hits == 0 || in.Kind != asm.Operation {
				continue
			}
			// Some instructions are never counted, and some traces count a barrier twice. The least count is the block's.
			if runs[block] == 0 || float64(m.Hits) < runs[block] {
				runs[block] = float64(m.Hits)
			}
			measured[i] = cu.Measured{Executions: float64(m.Hits), Cycles: float64(m.Cycles) / float64(m.Hits)}
			p.Timing.Measured, p.tracedRuns = measured, runs
		}
	}
}

// measureLoops finds the mean time of each loop's iteration in the trace.
func (p *Pass) measureLoops() {
	cycles := map[int]float64{}
	for block, b := range p.Flow.Blocks {
		total := 0.0
		for _, m := range p.Timing.Measured[b.First:b.End] {
			total += m.Executions * m.Cycles
		}
		for header := p.routes.nest.Innermost[block]; header != ir.Nowhere && total > 0; header = p.routes.nest.Parent[header] {
			cycles[header] += total / max(p.tracedRuns[header], 1)
		}
	}
	p.Timing.MeasuredLoops = cycles
}
