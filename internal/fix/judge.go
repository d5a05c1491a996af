package fix

import (
	"context"
	"errors"
	"math"

	"ldsperf/internal/check"
	"ldsperf/internal/diag"
	"ldsperf/internal/equiv"
)

// judge reports whether a kernel's new code may take the place of its present one. If not, it records why.
func (f *fixer) judge(ctx context.Context, kind Kind, kernel int, c change, next *check.Result) (passes bool, err error) {
	now, k := f.report.Kernels[kernel], &f.kernels[kernel]
	err = equiv.Prove(ctx, now.Kernel, next.Kernel, equiv.Facts{AreApart: c.areApart, WholeWaves: hasWholeWaves(now)})
	// Curing one fault may show others that it stood for, so only the other kinds are held to the count.
	if err == nil && kind != Safety && next.Summary().Errors > now.Summary().Errors {
		err = &equiv.Difference{Message: "the audit finds more errors with it"}
	}
	if difference, differs := errors.AsType[*equiv.Difference](err); differs {
		k.Warnings = append(k.Warnings, diag.Warningf("not_proved", "%s could not be proved right, and is left out: %s", changeNames[kind], difference.Message))
		return false, nil
	}
	if err == nil && kind == Schedule && isSlower(next, now) {
		f.decline(kernel, Declined{Kind: Schedule, Reason: "with the orders that were found, some loop or the whole kernel is predicted to be slower"})
		return false, nil
	}
	return err == nil, err
}

var changeNames = [...]string{Safety: "a cure of waits or hazards", Waits: "a change of waits", Schedule: "the new order"}

func isSlower(next, now *check.Result) bool {
	exceeds := func(a, b float64) bool { return math.Round(a) > math.Round(b) }
	for i := range now.Timing.Loops {
		if exceeds(next.Timing.Loops[i].Cycles, now.Timing.Loops[i].Cycles) {
			return true
		}
	}
	return exceeds(next.Timing.Cycles, now.Timing.Cycles) || next.Timing.Workgroups < now.Timing.Workgroups
}
