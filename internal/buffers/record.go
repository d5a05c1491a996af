// Package buffers finds the arrays that a kernel keeps in the LDS, from nothing but its addresses, and proposes a layout for each.
//
// A buffer is a range of bytes with the instructions that pass data through it. A proposal is a remap, which gives
// each of those bytes a new offset. It is right if it is one-to-one, and keeps every access whole and aligned; that
// does not depend on the rows, columns or elements that are inferred, which only steer the search and shape its formulas.
package buffers

import (
	"encoding/binary"
	"slices"

	"ldsperf/internal/ir"
	"ldsperf/internal/lanes"
	"ldsperf/internal/ldsmodel"
)

// Limits on the distinct executions of one kernel, and on the repeats of them that are replayed.
const (
	maxExecutions        = 1 << 13
	maxAddresses         = 1 << 21
	maxReplayedAddresses = 1 << 25
)

// Recorder gathers the distinct executions of a kernel's LDS instructions.
type Recorder struct {
	kernel    *ir.Kernel
	workItems int
	sites     map[int]*siteRecord // by instruction

	replays           [][]step // by path
	executions, steps int
	isFull            bool
	unknown           int // an instruction that has an execution with no addresses, or ir.Nowhere
}

type siteRecord struct {
	index      int // of its instruction
	executions []execution
	known      map[string]int // each execution's index, by its events' keys
	path       int            // the first that ran the site
}

// NewRecorder starts on a kernel whose workgroup has so many work-items.
func NewRecorder(k *ir.Kernel, workItems int) *Recorder {
	return &Recorder{kernel: k, workItems: workItems, sites: map[int]*siteRecord{}, unknown: ir.Nowhere}
}

// IsFull reports whether some executions were left out, for being too many.
func (r *Recorder) IsFull() bool { return r.isFull }

// Unknown returns the index of an instruction that had an execution with no addresses, if there was any.
func (r *Recorder) Unknown() (index int, found bool) { return r.unknown, r.unknown != ir.Nowhere }

// Add records a path. Every path's executions must stay legal, but a site's are weighted only on the first that has any.
func (r *Recorder) Add(path *lanes.Path) {
	r.replays = append(r.replays, nil)
	byInstruction := make([][][]*lanes.Event, len(r.kernel.Code)) // and then by wave
	for wave := range path.Waves {
		for i := range path.Waves[wave].Events {
			e := &path.Waves[wave].Events[i]
			if e.Status == lanes.Unknown {
				r.unknown = e.Index
				continue
			}
			if byInstruction[e.Index] == nil {
				byInstruction[e.Index] = make([][]*lanes.Event, len(path.Waves))
			}
			byInstruction[e.Index][wave] = append(byInstruction[e.Index][wave], e)
		}
	}
	for index, byWave := range byInstruction {
		if byWave != nil {
			r.addSite(path, index, byWave)
		}
	}
	steps := &r.replays[len(r.replays)-1]
	*steps = thinned(*steps)
	if r.steps += len(*steps); r.steps*r.workItems > maxReplayedAddresses {
		r.isFull, *steps = true, nil
	}
}

// addSite takes the waves' first events as one execution, their second as another, and so on.
// Waves whose events stand for different numbers of trips are kept apart.
func (r *Recorder) addSite(path *lanes.Path, index int, byWave [][]*lanes.Event) {
	site := r.sites[index]
	if site == nil {
		site = &siteRecord{index: index, known: map[string]int{}, path: len(r.replays) - 1}
		r.sites[index] = site
	}
	events, weights := make([]*lanes.Event, len(byWave)), make([]float64, len(byWave))
	for ordinal := range len(slices.MaxFunc(byWave, func(a, b []*lanes.Event) int { return len(a) - len(b) })) {
		for wave, own := range byWave {
			weights[wave] = -1
			if ordinal < len(own) {
				weights[wave] = path.Waves[wave].Visits[own[ordinal].Visit].Weight
			}
		}
		for first, weight := range weights {
			if weight < 0 {
				continue
			}
			clear(events)
			for wave := first; wave < len(weights); wave++ {
				if weights[wave] == weight {
					events[wave], weights[wave] = byWave[wave][ordinal], -1
				}
			}
			e := events[first]
			r.addExecution(site, events, weight, moment{epoch: e.Epoch, block: path.Waves[first].Visits[e.Visit].Block, ordinal: ordinal})
		}
	}
}

// addExecution takes an event, or nil, for each wave.
func (r *Recorder) addExecution(site *siteRecord, events []*lanes.Event, weight float64, when moment) {
	var key []byte
	for wave, e := range events {
		if e != nil {
			key = binary.AppendVarint(append(key, byte(wave)), int64(e.Key()))
		}
	}
	index, isKnown := site.known[string(key)]
	if !isKnown {
		if !r.hasRoom() {
			return
		}
		index, site.known[string(key)] = len(site.executions), len(site.executions)
		site.executions = append(site.executions, execution{number: index, addresses: r.addressesOf(events), moment: when})
	}
	path := len(r.replays) - 1
	if site.path == path {
		site.executions[index].weight += weight
	}
	r.replays[path] = append(r.replays[path], step{when.epoch, executionID{site.index, index}})
}

// hasRoom counts one more execution.
func (r *Recorder) hasRoom() bool {
	r.executions++
	r.isFull = r.isFull || r.executions > maxExecutions || r.executions*r.workItems > maxAddresses
	return !r.isFull
}

func (r *Recorder) addressesOf(events []*lanes.Event) []int64 {
	addresses := slices.Repeat([]int64{ldsmodel.Inactive}, r.workItems)
	var buffer [64]int64
	for wave, e := range events {
		if e != nil {
			copy(addresses[wave*r.kernel.GPU.WaveSize:], e.Access(buffer[:0]).Addresses)
		}
	}
	return addresses
}
