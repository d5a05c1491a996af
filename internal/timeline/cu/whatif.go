package cu

import (
	"context"
	"maps"
	"slices"
)

// Change is an improvement to one instruction.
type Change struct {
	Index int // in the code
	// BankCycles is what an LDS access would take, for all the workgroup's waves. With 0, the instruction is removed.
	BankCycles int
}

// singleTrialOps is how much simulation a kernel may have for trying changes one at a time.
const singleTrialOps = 30_000

// WhatIf returns the cycles of the whole kernel that each change would save.
//
// The changes of one loop are first tried together. If that saves anything, each is tried alone. Where
// there are too many for that, they share the joint saving by how much work each removes.
func (p *Prediction) WhatIf(ctx context.Context, changes []Change) ([]float64, error) {
	t, savings, allowance := p.trial, make([]float64, len(changes)), singleTrialOps
	byRegion := t.byRegion(changes)
	ops := slices.Clone(t.ops)
	for _, index := range slices.Sorted(maps.Keys(byRegion)) {
		members := byRegion[index]
		own := pick(changes, members)
		joint := t.saving(index, ops, own)
		cost := len(own) * t.timings[index].ops
		triesEach := joint > 0 && len(own) > 1 && cost <= allowance
		if triesEach {
			allowance -= cost
		}
		total := 0.0
		for _, c := range own {
			total += t.removedBy(c)
		}
		for i, member := range members {
			if triesEach {
				savings[member] = min(t.saving(index, ops, own[i:i+1]), joint)
			} else if total > 0 {
				savings[member] = joint * t.removedBy(own[i]) / total
			}
		}
		if err := t.budget.report(ctx); err != nil {
			return nil, err
		}
	}
	return savings, nil
}

// byRegion groups the changes that some wave runs, as their places in the list, by their innermost regions.
func (t *trial) byRegion(changes []Change) map[int][]int {
	groups := map[int][]int{}
	for i, c := range changes {
		if index := t.innermost[t.blockOf(c.Index)]; index >= 0 && t.executions(index) > 0 && t.opAt(c.Index) >= 0 {
			groups[index] = append(groups[index], i)
		}
	}
	return groups
}

// opAt returns the op of the instruction at an index, or -1. A wait and nops may come before it.
func (m *Model) opAt(index int) int {
	end, _ := slices.BinarySearchFunc(m.ops[:m.skewOp], index+1, func(o op, next int) int { return int(o.index) - next })
	if end == 0 || int(m.ops[end-1].index) != index {
		return -1
	}
	return end - 1
}

// removedBy is the work that a change removes, in its unit's own measure.
func (t *trial) removedBy(c Change) float64 {
	o := &t.ops[t.opAt(c.Index)]
	if c.BankCycles == 0 {
		return float64(max(o.bytes, 1))
	}
	return max(float64(o.banks)*float64(t.waves)-float64(c.BankCycles), 0)
}

// saving times a region with some changes made to a copy of the ops, which it then restores.
func (t *trial) saving(index int, ops []op, changes []Change) float64 {
	for _, c := range changes {
		o := &ops[t.opAt(c.Index)]
		if c.BankCycles == 0 {
			o.bytes, o.hold = 0, int32(t.turn)
			o.kind = idleOp
		} else {
			o.banks = float32(c.BankCycles) / float32(t.waves)
		}
	}
	changed := t.measure(index, ops, nil)
	for _, c := range changes {
		at := t.opAt(c.Index)
		ops[at] = t.ops[at]
	}
	if changed.ops == 0 {
		return 0
	}
	// No change to the LDS or to memory takes the time below what the arithmetic needs.
	bounds := t.boundsOf(t.workgroupDemand(index))
	cycles := max(changed.cycles, bounds.Matrix, bounds.VALU, bounds.Issue)
	return saturate(max(t.timings[index].cycles-cycles, 0) * t.executions(index))
}

// WhatIfAll returns the cycles of the whole kernel that some changes would save together.
func (p *Prediction) WhatIfAll(ctx context.Context, changes []Change) (saving float64, err error) {
	t := p.trial
	byRegion, ops := t.byRegion(changes), slices.Clone(t.ops)
	for _, index := range slices.Sorted(maps.Keys(byRegion)) {
		saving += t.saving(index, ops, pick(changes, byRegion[index]))
		if err := t.budget.report(ctx); err != nil {
			return 0, err
		}
	}
	return min(saving, p.Cycles), nil
}

func pick(changes []Change, places []int) (picked []Change) {
	for _, place := range places {
		picked = append(picked, changes[place])
	}
	return picked
}

// IsInLoop reports whether the instruction at an index can repeat.
func (p *Prediction) IsInLoop(index int) bool {
	region := p.trial.innermost[p.trial.blockOf(index)]
	return region >= 0 && p.trial.regions[region].isLoop
}
