package ldsperf

import (
	"cmp"
	"slices"
)

// Variant is an audited kernel, to be ranked among others that do the same job.
type Variant struct {
	Name   string
	Kernel *Kernel
}

// ForComparison returns only what Compare reads. A sweep may have thousands of variants, whose listings would not fit in memory.
func (k *Kernel) ForComparison() *Kernel {
	return &Kernel{Name: k.Name, Arch: k.Arch, Workgroup: k.Workgroup, Summary: k.Summary, Loops: k.Loops, Prediction: k.Prediction}
}

// Comparison ranks variants by their time for the same work.
type Comparison struct {
	Work     WorkUnit        `json:"work"`
	Variants []RankedVariant `json:"variants"` // best first
}

// WorkUnit is what makes variants with different tiles and unrolling comparable. It is the first of these that every variant does.
type WorkUnit string

// The units of work.
const (
	WorkMatrixFlops WorkUnit = "matrix_flops"
	WorkFlops       WorkUnit = "flops" // of matrix and vector instructions
	WorkMemoryBytes WorkUnit = "memory_bytes"
	WorkItems       WorkUnit = "work_items" // each running the loop once, or the whole kernel
)

// TooClose is the share by which predictions must differ for their order to be trusted.
const TooClose = 0.05

// RankedVariant is one variant's place in a comparison.
type RankedVariant struct {
	Name   string `json:"name"`
	Kernel string `json:"kernel"`
	Arch   string `json:"arch"`
	// Rank counts from 1. A variant that is too close to call against the first of a rank shares that rank.
	Rank int `json:"rank"`
	// TooCloseToCall names the other variants whose times are within TooClose of this one's, the nearest in the ranking first.
	TooCloseToCall []string `json:"too_close_to_call,omitempty"`
	RelativeTime   float64  `json:"relative_time"` // 1 for the best
	WorkPerCUCycle float64  `json:"work_per_cu_cycle"`

	// Loop is the label of the main loop, if that was compared because some trip count is not known. Otherwise the whole kernel was.
	Loop              string     `json:"loop,omitempty"`
	Cycles            int        `json:"cycles"`
	WorkgroupsPerCU   int        `json:"workgroups_per_cu"`
	Bottleneck        Bottleneck `json:"bottleneck"`
	MatrixUtilization float64    `json:"matrix_utilization"`
	Errors            int        `json:"errors"` // that the audit found: a variant may be fast because it is wrong
}

// Compare ranks variants by how long a compute unit takes for the same work, whatever their tiles, unrolling and occupancy.
func Compare(variants []Variant) Comparison {
	c := Comparison{Work: commonUnit(variants)}
	byLoop := slices.ContainsFunc(variants, func(v Variant) bool { return v.Kernel.Prediction.TripsAssumed })
	c.Variants = convertAll(variants, func(v Variant) RankedVariant { return measureVariant(v, c.Work, byLoop) })
	slices.SortStableFunc(c.Variants, func(a, b RankedVariant) int { return cmp.Compare(b.WorkPerCUCycle, a.WorkPerCUCycle) })

	const mostNamed = 8
	isClose := func(a, b int) bool {
		return c.Variants[min(a, b)].WorkPerCUCycle <= (1+TooClose)*c.Variants[max(a, b)].WorkPerCUCycle
	}
	leader := 0
	for i := range c.Variants {
		v := &c.Variants[i]
		if !isClose(leader, i) {
			leader = i
		}
		v.Rank, v.RelativeTime = leader+1, rounded(c.Variants[0].WorkPerCUCycle/v.WorkPerCUCycle, 3)
		for distance := 1; distance <= mostNamed/2; distance++ {
			for _, other := range []int{i - distance, i + distance} {
				if 0 <= other && other < len(c.Variants) && isClose(i, other) {
					v.TooCloseToCall = append(v.TooCloseToCall, c.Variants[other].Name)
				}
			}
		}
	}
	return c
}

func commonUnit(variants []Variant) WorkUnit {
	for _, unit := range []WorkUnit{WorkMatrixFlops, WorkFlops, WorkMemoryBytes} {
		if !slices.ContainsFunc(variants, func(v Variant) bool { return unit.of(v.Kernel, &v.Kernel.Prediction.Breakdown) == 0 }) {
			return unit
		}
	}
	return WorkItems
}

// of is the work that one workgroup does in a loop's iteration, or in the whole kernel.
func (u WorkUnit) of(k *Kernel, b *Breakdown) float64 {
	switch u {
	case WorkMatrixFlops:
		return float64(b.MatrixFlops)
	case WorkFlops:
		return float64(b.MatrixFlops + b.VectorFlops)
	case WorkMemoryBytes:
		return float64(b.MemoryBytes)
	}
	return float64(max(k.Workgroup[0]*k.Workgroup[1]*k.Workgroup[2], 1))
}

func measureVariant(v Variant, unit WorkUnit, byLoop bool) RankedVariant {
	k := v.Kernel
	ranked := RankedVariant{Name: v.Name, Kernel: k.Name, Arch: k.Arch, Cycles: k.Prediction.Cycles, WorkgroupsPerCU: max(k.Prediction.WorkgroupsPerCU, 1), Errors: k.Summary.Errors}
	part := &k.Prediction.Breakdown
	if loop := mainLoop(k, unit); byLoop && loop != nil {
		ranked.Loop, ranked.Cycles, part = loop.Label, loop.CyclesPerIteration, &loop.Breakdown
	}
	ranked.Bottleneck, ranked.MatrixUtilization = part.Bottleneck, part.MatrixUtilization
	ranked.WorkPerCUCycle = unit.of(k, part) * float64(ranked.WorkgroupsPerCU) / float64(max(ranked.Cycles, 1))
	return ranked
}

// mainLoop is the loop that does the most work, or the one inside it that does at least half of that.
// It is nil if no loop does any.
func mainLoop(k *Kernel, unit WorkUnit) (main *Loop) {
	total := func(loop *Loop) float64 {
		executions := float64(valueOr(loop.Executions, 0))
		if unit == WorkItems {
			return executions * float64(loop.CyclesPerIteration)
		}
		return executions * unit.of(k, &loop.Breakdown)
	}
	most := 0.0
	for i := range k.Loops {
		most = max(most, total(&k.Loops[i]))
	}
	for i := range k.Loops {
		loop := &k.Loops[i]
		if most == 0 || total(loop) < most/2 {
			continue
		}
		if main == nil || total(loop) > total(main) && !main.isInside(loop) || loop.isInside(main) {
			main = loop
		}
	}
	return main
}

func (l *Loop) isInside(other *Loop) bool {
	return other.FirstLine <= l.FirstLine && l.LastLine <= other.LastLine
}
