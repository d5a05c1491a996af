package waitcount

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// checkEntry looks for the waits that a function opens with. By LLVM's convention a caller does not wait before a call.
func (a *auditor) checkEntry() []Finding {
	code := a.flow.Code
	returns := slices.IndexFunc(code, IsReturn)
	if !a.options.Function || returns < 0 {
		return nil
	}
	first := slices.IndexFunc(code, func(in *asm.Instruction) bool {
		return in.Kind == asm.Operation && !in.Has(isa.Wait) && !in.Tagged(isa.SetsHardwareReg|isa.Steers)
	})
	var opening, lacking Counts
	for _, in := range code[:first] {
		opening = opening.Combine(a.byQueue(Counts(in.Wait)))
	}
	for counter := range a.ops[returns].drains.All() {
		if queue := a.queueOf(counter); counter.Maximum(a.gpu) > 0 && !opening.isZero(queue) {
			lacking.Tighten(queue, 0)
		}
	}
	if lacking.Empty() {
		return nil
	}
	const message = "a caller's operations may be pending here, since LLVM leaves the wait for them to the function"
	return []Finding{{Index: first, Kind: Suspect, Message: message, Fix: lacking, Producer: NoProducer}}
}
