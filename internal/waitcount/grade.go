package waitcount

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// certainty is dependence, lowered where wrong results cannot be shown.
func (a *auditor) certainty(it *operation, index int) Overlap {
	certainty := a.dependence(it.claim, index)
	if certainty == Surely && a.caveat(it, index) != "" {
		return Maybe
	}
	return certainty
}

// caveat says why the instruction at an index may do no harm by going ahead of an operation that it depends on.
// It is empty if there is no such reason. docs/waits.md has the evidence.
func (a *auditor) caveat(it *operation, index int) string {
	switch {
	case !registerCounters.Has(it.counter):
	case a.ops[it.producer].Tagged(isa.Prefetches), it.holds == result && a.ops[index].Tagged(isa.Prefetches):
		return "a prefetch of the wrong address changes no result"
	case it.counter == asm.XCounter && a.replaysSingly:
		return "this matters only once bit 25 of MODE is set, which this code never does"
	case it.counter != asm.XCounter && !a.isTooNearForExperts(it, index):
		return "LLVM waits here, but kernels that AMD ships routinely do not"
	}
	return ""
}

// isTooNearForExperts reports whether an instruction follows an operation more closely than AMD's kernels routinely do in expert scheduling mode.
func (a *auditor) isTooNearForExperts(it *operation, index int) bool {
	const nearby = 16 // lines
	if distance := index - int(it.producer); distance <= 0 || distance > nearby {
		return false
	}
	if a.gpu.Family() != target.CDNA5 {
		return true
	}
	for _, between := range a.flow.Code[it.producer+1 : index] {
		if between.Kind == asm.Operation {
			return false
		}
	}
	return it.counter == asm.VALUResultCounter
}
