package formula

import (
	"fmt"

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
