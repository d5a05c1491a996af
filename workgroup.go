package ldsperf

import (
	"cmp"
	"context"

	"ldsperf/internal/diag"
	"ldsperf/internal/formula"
	"ldsperf/internal/target"
	"ldsperf/internal/work"
)

// workgroup is the work-items that one request's formulas and lists describe.
type workgroup struct {
	gpu       target.Target
	size      int
	anyLength bool         // a list may stand for a workgroup of its own length
	formulas  *work.Budget // of operations, for all the request's formulas
}

func newWorkgroup(ctx context.Context, arch string, waveSize, size int) (*workgroup, error) {
	gpu, err := parseTarget(arch, waveSize)
	if err != nil {
		return nil, err
	}
	return &workgroup{gpu: gpu, size: cmp.Or(size, gpu.WaveSize), formulas: work.NewBudget(ctx, formula.Limit)}, nil
}

// values gives each work-item's value: from the formula if there is one, or else from the list.
func (w *workgroup) values(ctx context.Context, text Formula, list LaneValues) (LaneValues, error) {
	if text != "" {
		return w.evaluate(ctx, text)
	}
	if err := list.check(); err != nil {
		return nil, err
	}
	switch {
	case w.anyLength && len(list) == 0:
		return nil, diag.Invalidf("wrong_length", "the list is empty; give an entry for each of 1 to %d work-items", target.MaxWorkgroupSize)
	case !w.anyLength && len(list) != w.size:
		return nil, diag.Invalidf("wrong_length", "the list has %d entries and the workgroup %d work-items; give one for each, or set workgroup_size", len(list), w.size)
	}
	return list, nil
}

func (w *workgroup) evaluate(ctx context.Context, text Formula) (LaneValues, error) {
	f, err := formula.ParseLanes(string(text))
	if err != nil {
		return nil, err
	}
	operations := f.Operations() * w.size
	if err := w.formulas.Spend(operations); err != nil {
		return nil, err
	}
	if err := work.Spend(ctx, operations); err != nil {
		return nil, err
	}
	values := make(LaneValues, w.size)
	if err := f.EvalLanes(values, w.gpu.WaveSize); err != nil {
		return nil, err
	}
	for i, value := range values {
		if value < 0 || value >= laneValueEnd {
			return nil, diag.Invalidf("bad_value", "the formula gives %d for work-item %d; want a non-negative integer of at most 18 digits", value, i)
		}
	}
	return values, nil
}

// checkFormulaWork refuses a list whose address formulas are plainly over the
// budget, so that seconds are not spent on the ones that come before the limit.
func (w *workgroup) checkFormulaWork(field string, items int, address func(item int) Formula) error {
	operations := 0
	for i := range items {
		operations += formula.LeastOperations(string(address(i))) * w.size
		if operations > formula.Limit.Steps {
			return diag.At(formula.Limit.Exceeded, field, i, "address")
		}
	}
	return nil
}
