package ir

import (
	"context"
	"slices"

	"ldsperf/internal/isa"
)

// Liveness says which registers are live at the start and at the end of each block.
// A register is live at a point if some path from there reads it before overwriting it.
type Liveness struct {
	In, Out []isa.RegisterSet
}

// Liveness finds the live registers. Where control leaves the code without ending the
// program, the code beyond is unknown, so the caller says what it may read: liveOutside.
func (f *Flow) Liveness(ctx context.Context, liveOutside isa.RegisterSet) (Liveness, error) {
	// Each block is summarised once, so that the solver's passes do not visit instructions.
	read, overwritten := make([]isa.RegisterSet, len(f.Blocks)), make([]isa.RegisterSet, len(f.Blocks))
	for b, block := range f.Blocks {
		if block.Leaves {
			read[b] = liveOutside
		}
		for _, in := range slices.Backward(f.Code[block.First:block.End]) {
			// A write that merges keeps part of the old value, which therefore stays live.
			if !in.Has(isa.Merges) {
				read[b].Remove(in.Writes...)
				overwritten[b].Add(in.Writes...)
			}
			read[b].Add(in.Reads...)
		}
	}

	// The solver visits a block again whenever its end changes, so the last visit leaves the answer for its start.
	liveIn := make([]isa.RegisterSet, len(f.Blocks))
	liveOut, err := Dataflow[isa.RegisterSet]{
		Through: func(b int, atEnd isa.RegisterSet) isa.RegisterSet {
			for word := range atEnd {
				liveIn[b][word] = atEnd[word]&^overwritten[b][word] | read[b][word]
			}
			return liveIn[b]
		},
		Join: func(into *isa.RegisterSet, from isa.RegisterSet) bool { return into.Join(&from) },
	}.Backward(ctx, f)
	if err != nil {
		return Liveness{}, err
	}
	for b, block := range f.Blocks {
		if block.Leaves {
			liveOut[b].Join(&liveOutside)
		}
	}
	return Liveness{In: liveIn, Out: liveOut}, nil
}
