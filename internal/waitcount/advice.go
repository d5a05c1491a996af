package waitcount

import (
	"context"
	"maps"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// advise reports the waits that could be looser, or go.
//
// With all the advice taken, every wait still meets its requirements, or completes nothing, so the code is
// safe. With only some of it taken, each wait is at least as strict as that, so the code is safe too.
func (a *auditPass) advise(ctx context.Context, faults []Finding) ([]Finding, error) {
	candidates := a.changeableWaits(faults)
	loosened := map[int32]Counts{}
	// These do nothing in the code as it stands, but are needed if an earlier wait is loosened.
	var standIns []int32
	for _, index := range candidates {
		usage := a.usage[index]
		looser, isLooser := a.loosest(index)
		switch {
		case usage.isUseless():
			loosened[index] = Counts{}
		case isLooser:
			loosened[index] = looser
		}
		if !usage.effective && !usage.isUseless() {
			standIns = append(standIns, index)
		}
	}
	afterAdvice := a.newPass()
	if len(standIns) > 0 {
		afterAdvice.replaced = loosened
		if err := afterAdvice.run(ctx); err != nil {
			return nil, err
		}
	}

	var advice []Finding
	for _, index := range candidates {
		usage := a.usage[index]
		looser, isLooser := loosened[index]
		f := Finding{Index: int(index), Kind: TooStrict, Fix: looser}
		switch {
		case usage.isUseless() || !usage.effective && !afterAdvice.usage[index].effective:
			f.Kind, f.Fix, f.Message = Redundant, Counts{}, "nothing that this waits for can be pending here; delete it"
		case !isLooser:
			continue
		case looser.Empty():
			f.Message = "a later wait covers all that this one retires before any of it is used; delete it"
		case looser[asm.XCounter] != 0 && a.flow.Code[index].Wait[asm.XCounter] == 0:
			f.Message = "a later wait covers the results before they are used; here only a source register must be free, which xcnt shows sooner"
		default:
			f.Message = "a looser wait covers all that is used before the next one"
		}
		advice = append(advice, f)
	}
	return advice, nil
}

// changeableWaits lists the waits that advice may be given on. One just before a missing wait is
// left out, since it is more likely to be that wait with a wrong count than a needless one.
func (a *auditPass) changeableWaits(faults []Finding) []int32 {
	code := a.flow.Code
	beforeMissing := make([]bool, len(code)+1)
	for _, f := range faults {
		beforeMissing[f.Index] = beforeMissing[f.Index] || f.Kind == Missing
	}
	for i, in := range slices.Backward(code) {
		if in.Kind != asm.Operation || in.Has(isa.Wait) {
			beforeMissing[i] = beforeMissing[i+1]
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.usage)), func(i int32) bool {
		return a.fences[i] || !a.usage[i].reachable || beforeMissing[i]
	})
}

// loosest returns the loosest wait that could replace one, and whether that differs from it. A count that
// protects no register is kept, since it may order stores for a reason that the code does not show.
func (a *auditPass) loosest(index int32) (looser Counts, isLooser bool) {
	usage, limits := a.usage[index], a.byQueue(Counts(a.flow.Code[index].Wait))
	for queue := range asm.Counters {
		count, set := limits.Get(queue)
		required, isRequired := usage.required.Get(queue)
		switch {
		case !set:
		case queue == asm.XCounter:
			looser.Tighten(queue, count)
		case isRequired:
			looser.Tighten(queue, max(count, required))
			isLooser = isLooser || required > count
		case usage.takenOver.Has(queue):
			isLooser = true
		default:
			looser.Tighten(queue, count)
		}
	}
	// The wait may also be all that covers xcnt, which a wait for loads implies.
	required, coversXcnt := usage.required.Get(asm.XCounter)
	switch {
	case !coversXcnt || !isLooser || looser[asm.XCounter] != 0:
	case looser[asm.LoadCounter] != 0:
		looser.Tighten(asm.LoadCounter, required)
	default:
		looser.Tighten(asm.XCounter, required)
	}
	return looser, isLooser && looser != limits
}
