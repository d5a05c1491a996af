package formula

import (
	"fmt"

	"ldsperf/internal/diag"
	"ldsperf/internal/target"
)

// ParseLanes reads a formula of a work-item's tid, lane and wave.
func ParseLanes(text string) (*Formula, error) { return Parse(text, "tid", "lane", "wave") }

// EvalLanes fills out, which is at most a workgroup long, with the value for
// each work-item of a formula from ParseLanes. The wave size is 32 or 64.
func (f *Formula) EvalLanes(out []int64, waveSize int) error {
	return f.Eval(out, workItems[waveSize], func(item int) string { return fmt.Sprint("work-item ", item) })
}

var workItems = map[int][][]int64{32: numberWorkItems(32), 64: numberWorkItems(64)}

func numberWorkItems(waveSize int64) [][]int64 {
	var tids, lanes, waves []int64
	for tid := range int64(target.MaxWorkgroupSize) {
		tids, lanes, waves = append(tids, tid), append(lanes, tid%waveSize), append(waves, tid/waveSize)
	}
	return [][]int64{tids, lanes, waves}
}

// MaxOperations bounds the work of all the formulas in one request.
const MaxOperations = 200_000_000

// Budget counts a request's formula operations. The zero value has spent none.
type Budget struct{ spent int }

// Spend charges for evaluating f for so many items, and fails once that is too much.
func (b *Budget) Spend(f *Formula, items int) error { return b.spend(f.Operations() * items) }

// SpendOnGrid is Spend for every element of a grid.
func (b *Budget) SpendOnGrid(f *Formula, g *Grid) error { return b.spend(g.Operations(f)) }

func (b *Budget) spend(operations int) error {
	if b.spent += operations; b.Exhausted() {
		return diag.TooLargef("the formulas of one request may take %d operations (each term and operator, for each value); split the request", MaxOperations)
	}
	return nil
}

// Exhausted reports whether Spend has failed.
func (b *Budget) Exhausted() bool { return b.spent > MaxOperations }
