package streams

import (
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
	"ldsperf/internal/waitcount"
)

// warnOfTightenedWaits marks each wait of the caller's that was not enough for the instruction that it stands before.
func (r *Result) warnOfTightenedWaits() {
	p, schedule := r.program, r.schedule
	gpu := p.options.GPU.ID
	asking := make([][]int, len(p.streams)) // each stream's rows that have asked for a wait since its last instruction
	for i, op := range schedule.Order {
		e := p.entryOf(op)
		if !schedule.Waits[i].Asked.Empty() {
			asking[e.stream()] = append(asking[e.stream()], i)
		}
		if !op.HasOpcode() || op.Tagged(isa.Steers) {
			continue
		}
		for _, row := range asking[e.stream()] {
			if need := schedule.Waits[i].Need; fallsShort(gpu, schedule.Waits[row].Asked, need) {
				warning := diag.Warningf("wait_tightened", "%s needs %s", e, strings.Join(need.Lines(gpu), " and "))
				r.warnings[row] = append(r.warnings[row], warning)
			}
		}
		asking[e.stream()] = asking[e.stream()][:0]
	}
}

// fallsShort reports whether a wait is looser than is needed, on a counter's register that it names.
func fallsShort(gpu target.ID, asked, need waitcount.Counts) bool {
	const none = 1 << 8
	least := func(wait waitcount.Counts, register asm.Counter) int {
		least := none
		for counter := range asm.Counters {
			if count, set := wait.Get(counter); set && waitcount.Shared(gpu, counter) == register {
				least = min(least, count)
			}
		}
		return least
	}
	for register := range asm.Counters {
		if count := least(asked, register); count != none && least(need, register) < count {
			return true
		}
	}
	return false
}
