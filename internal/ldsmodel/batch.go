package ldsmodel

import (
	"cmp"
	"maps"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/target"
)

// NoTag is the tag of an access that was given none, as in rocRoller.
const NoTag = -1

// Tags say which operation of a kernel an access belongs to, and which LDS buffer it touches.
type Tags struct{ Operation, LDS int }

// Item is one access of a batch: its analysis, or why it has none.
type Item struct {
	*Analysis
	Error *diag.Error `json:"error,omitzero"`

	Opcode *Opcode `json:"-"`
	Tags   Tags    `json:"-"`
	Tagged bool    `json:"-"` // by the caller, even if with NoTag
}

// Batch is the report on a list of accesses.
type Batch struct {
	Arch        string       `json:"arch"`
	Model       target.Model `json:"model"`
	TotalCycles int          `json:"total_cycles"` // of the items that were answered
	Results     []Item       `json:"results"`
	Operations  []Operation  `json:"operations,omitempty"`
}

// Operation is the totals of the accesses that share tags, or the error of the first that failed.
type Operation struct {
	Operation int `json:"operation"`
	LDS       int `json:"lds"`
	*Totals
	Error *diag.Error `json:"error,omitzero"`
}

// Totals are sums of costs.
type Totals struct {
	Cycles         int `json:"cycles"`
	DataCycles     int `json:"data_cycles"`
	ConflictCycles int `json:"conflict_cycles"`
}

// NewBatch adds the items up, in all and by operation.
func NewBatch(gpu target.ID, model target.Model, items []Item) *Batch {
	batch := &Batch{Arch: gpu.String(), Model: model, Results: items}
	for _, item := range items {
		if item.Error == nil {
			batch.TotalCycles += item.Cycles
		}
	}
	for _, members := range byOperation(items, func(item Item) bool { return item.Tagged }) {
		batch.Operations = append(batch.Operations, total(members))
	}
	return batch
}

// byOperation groups the items that are wanted, in order of tags.
func byOperation(items []Item, wanted func(Item) bool) [][]Item {
	members := map[Tags][]Item{}
	for _, item := range items {
		if wanted(item) {
			members[item.Tags] = append(members[item.Tags], item)
		}
	}
	return slices.SortedFunc(maps.Values(members), func(a, b []Item) int {
		return cmp.Or(cmp.Compare(a[0].Tags.Operation, b[0].Tags.Operation), cmp.Compare(a[0].Tags.LDS, b[0].Tags.LDS))
	})
}

func total(members []Item) Operation {
	operation := Operation{Operation: members[0].Tags.Operation, LDS: members[0].Tags.LDS, Totals: &Totals{}}
	for _, item := range members {
		if item.Error != nil {
			// A partial sum would look like a cheap operation.
			operation.Totals, operation.Error = nil, item.Error
			break
		}
		operation.Cycles += item.Cycles
		operation.DataCycles += item.DataCycles
		operation.ConflictCycles += item.ConflictCycles
	}
	return operation
}
