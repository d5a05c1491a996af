package ldsperf

import (
	"ldsperf/internal/check"
	"ldsperf/internal/timeline/cu"
)

// Activity is what the waves of one SIMD do over time. It covers about two iterations of the innermost loop that
// takes the most time, in its steady state, or else the whole kernel. A long one is cut short.
type Activity struct {
	Loop   string         `json:"loop,omitempty"` // its label
	Cycles int            `json:"cycles"`
	Waves  []WaveActivity `json:"waves"` // the oldest 16
}

// WaveActivity is one wave's part of an Activity.
type WaveActivity struct {
	Workgroup int    `json:"workgroup"` // among those that are resident
	Wave      int    `json:"wave"`      // in its workgroup
	Spans     []Span `json:"spans"`
}

// Span is a time in which a wave issues instructions to one Unit, or is stalled for one Cause.
type Span struct {
	StartCycle int    `json:"start_cycle"`
	Cycles     int    `json:"cycles"`
	Line       int    `json:"line"`           // of its first instruction
	Unit       string `json:"unit,omitempty"` // matrix, valu, lds, memory or scalar
	Cause      Cause  `json:"cause,omitzero"`
}

func newActivity(r *check.Result) *Activity {
	recorded := r.Timing.Activity
	if recorded == nil {
		return nil
	}
	newSpan := func(s cu.Span) Span {
		return Span{StartCycle: s.Start, Cycles: s.Cycles, Line: r.Kernel.Code[s.Index].Line, Unit: s.Unit, Cause: Cause(s.Cause.String())}
	}
	a := &Activity{Cycles: recorded.Cycles, Waves: convertAll(recorded.Waves, func(w cu.WaveActivity) WaveActivity {
		return WaveActivity{Workgroup: w.Workgroup, Wave: w.Wave, Spans: convertAll(w.Spans, newSpan)}
	})}
	if recorded.Loop != nil {
		a.Loop = recorded.Loop.Label
	}
	return a
}
