package fix

import (
	"context"

	"ldsperf/internal/check"
	"ldsperf/internal/diag"
)

// judge reports whether a kernel's new code may take the place of its present one. If not, it records why.
func (f *fixer) judge(_ context.Context, kind Kind, kernel int, next *check.Result) (passes bool, err error) {
	now, k := f.report.Kernels[kernel], &f.kernels[kernel]
	// Curing one fault may show others that it stood for, so only the other kinds are held to the count.
	if kind != Safety && next.Summary().Errors > now.Summary().Errors {
		k.Warnings = append(k.Warnings, diag.Warningf("not_proved", "a change was taken back, since the audit finds more errors with it"))
		return false, nil
	}
	return true, nil
}
