package cu

import (
	"context"
	"slices"
)

// Activity is what the waves of one SIMD do, cycle by cycle: in the steady state of a loop, or through a kernel that has none.
type Activity struct {
	Loop   *Loop // nil for the whole kernel
	Cycles int
	Waves  []WaveActivity // the oldest first
}

// WaveActivity is one wave's part of an Activity.
type WaveActivity struct {
	Workgroup, Wave int
	Spans           []Span
}

// Span is a time in which a wave issues instructions to one unit, or is stalled for one cause.
type Span struct {
	Start, Cycles int
	Index         int    // of its first instruction in the code
	Unit          string // empty for a stall
	Cause         Cause
}

var unitNames = map[kind]string{matrixOp: "matrix", vectorOp: "valu", ldsOp: "lds", memoryOp: "memory", scalarLoadOp: "memory"}

const (
	mostShownWaves = 16
	mostSpans      = 4000 // of one Activity; it ends early if it has so many
)

// recorder collects an Activity while a simulator runs.
type recorder struct {
	Activity
	waves      []*wave // those of Activity.Waves
	start, end int
	spans      int
}

func (r *recorder) add(w *wave, span Span) {
	which := slices.Index(r.waves, w)
	if which < 0 || span.Cycles == 0 || span.Start >= r.end {
		return
	}
	span.Start -= r.start
	spans := &r.Waves[which].Spans
	if last := len(*spans) - 1; last >= 0 {
		// A wave that is ready between two turns waits for the next, which belongs to what it was doing.
		before := &(*spans)[last]
		before.Cycles = span.Start - before.Start
		if before.Unit == span.Unit && before.Cause == span.Cause {
			before.Cycles += span.Cycles
			return
		}
	}
	*spans = append(*spans, span)
	if r.spans++; r.spans == mostSpans {
		r.end = r.start + span.Start
	}
}

func (r *recorder) addIssue(w *wave, o *op, now int) {
	span := Span{Start: now, Cycles: w.ready - now, Index: int(o.index), Unit: unitNames[o.kind]}
	switch {
	case o.kind == nopOp:
		span.Cause = Nop
	case span.Unit == "":
		span.Unit = "scalar"
	}
	r.add(w, span)
}

// finish cuts the spans off at the end of the recording.
func (r *recorder) finish(end int) *Activity {
	r.Cycles = min(end, r.end) - r.start
	for i := range r.Waves {
		spans := slices.DeleteFunc(r.Waves[i].Spans, func(s Span) bool { return s.Start >= r.Cycles })
		if last := len(spans) - 1; last >= 0 {
			spans[last].Cycles = min(spans[last].Cycles, r.Cycles-spans[last].Start)
		}
		r.Waves[i].Spans = spans
	}
	return &r.Activity
}

// hottestInnermost returns the loop that takes the most time among those with none inside them, or nil.
func (p *Prediction) hottestInnermost() (hottest *Loop) {
	hasInner := map[int]bool{}
	for _, parent := range p.trial.nest.Parent {
		hasInner[parent] = true
	}
	most := 0.0
	for i := range p.Loops {
		if loop := &p.Loops[i]; !hasInner[loop.Header] && p.trial.regions[loop.region].isLoop && loop.Iterations*loop.Cycles > most {
			hottest, most = loop, loop.Iterations*loop.Cycles
		}
	}
	return hottest
}

// Record simulates two more iterations of the hottest innermost loop, and records the first SIMD. It is nil if the budget has run out.
func (p *Prediction) Record(ctx context.Context) (*Activity, error) {
	t, loop := p.trial, p.hottestInnermost()
	index := len(t.regions) - 1
	if loop != nil {
		index = loop.region
	}
	if !t.budget.allows(t.timings[index].ops) || t.timings[index].ops == 0 {
		return nil, nil //nolint:nilnil // The prediction says that it is only an estimate.
	}
	s, _ := t.newSimulator(index, t.ops)
	r := &recorder{Activity: Activity{Loop: loop}, end: never}
	for i := range s.waves {
		if w := &s.waves[i]; w.simd == &s.simds[0] && len(r.waves) < mostShownWaves {
			r.waves, r.Waves = append(r.waves, w), append(r.Waves, WaveActivity{Workgroup: i / t.waves, Wave: i % t.waves})
		}
	}
	end, ops := 0, never
	if loop != nil {
		const shownIterations = 2
		_, iterationOps := t.measuredWaves(s, index)
		s.run(iterationsToSettle(iterationOps) * iterationOps)
		r.start, ops = s.now, s.issued+shownIterations*iterationOps
	}
	s.recorder = r
	s.run(ops)
	for _, w := range r.waves {
		end = max(end, w.finished)
	}
	if loop != nil {
		end = s.now
	}
	t.budget.spend(s.issued)
	return r.finish(end), t.budget.report(ctx)
}
