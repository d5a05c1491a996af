package ldsperf

import (
	"cmp"
	"context"
	"slices"

	"ldsperf/internal/ldsmodel"
)

// AnalyzeReply has a result for each access, in order.
type AnalyzeReply struct {
	Arch        string         `json:"arch"`
	Model       Model          `json:"model"`
	TotalCycles int            `json:"total_cycles"` // of the accesses that were answered
	Results     []AccessResult `json:"results"`
	Operations  []Operation    `json:"operations,omitempty"` // of the tagged accesses, in order of their tags
}

// AccessResult is an access's analysis or, under FailItem, why it has none. One of the two is nil.
type AccessResult struct {
	*Analysis
	Error *Error `json:"error,omitzero"`
}

// Analysis is the price of an access, in hardware cycles, over all its addresses.
type Analysis struct {
	Cycles           int         `json:"cycles"`       // each time, when the access is repeated
	IssueCycles      int         `json:"issue_cycles"` // for a wave to hand it over
	DataCycles       int         `json:"data_cycles"`  // in the banks
	ConflictCycles   int         `json:"conflict_cycles"`
	Ways             int         `json:"ways"`                       // the cycles of the worst group
	MisalignedCycles int         `json:"misaligned_cycles,omitzero"` // on the slow path, beyond DataCycles
	Evidence         Evidence    `json:"evidence,omitzero"`          // under ModelHardware
	Warnings         []Warning   `json:"warnings,omitempty"`
	Groups           []LaneGroup `json:"groups,omitempty"` // with Detail
	Banks            []BankUse   `json:"banks,omitempty"`  // with Detail
}

// Evidence grades what is known of how a GPU groups an opcode's lanes.
type Evidence string

// The grades.
const (
	EvidenceAssumed    Evidence = "assumed"    // by analogy with another opcode or GPU
	EvidenceDocumented Evidence = "documented" // stated by AMD, in a manual or in compiler code
	EvidenceMeasured   Evidence = "measured"   // on a GPU, by a published source
)

// LaneGroup is work-items that the LDS serves together.
type LaneGroup struct {
	Wave             int     `json:"wave"`
	Pass             int     `json:"pass"`      // 1 for the second address of a two-address opcode
	Lanes            []int   `json:"lanes"`     // the active ones, numbered through the workgroup
	Addresses        []int64 `json:"addresses"` // of each lane, offsets included
	Banks            [][]int `json:"banks"`     // that each lane touches
	Cycles           int     `json:"cycles"`
	ContendedBanks   []int   `json:"contended_banks"`   // those with the most requests
	ConflictingBanks []int   `json:"conflicting_banks"` // those with more than one
}

// BankUse is how many work-items touch a bank.
type BankUse struct {
	Bank       int  `json:"bank"`
	WorkItems  int  `json:"work_items"`
	Imbalanced bool `json:"imbalanced"` // it has more than twice its even share
}

// Operation is the totals of the accesses that share tags, or the error of the first that failed.
type Operation struct {
	Operation int `json:"operation"`
	LDS       int `json:"lds"`
	*Totals
	Error *Error `json:"error,omitzero"`
}

// Totals are sums of the accesses' cycles.
type Totals struct {
	Cycles         int `json:"cycles"`
	DataCycles     int `json:"data_cycles"`
	ConflictCycles int `json:"conflict_cycles"`
}

func newAnalysis(ctx context.Context, a ldsmodel.Analysis) Analysis {
	analysis := Analysis{
		Cycles: a.Cycles, IssueCycles: a.IssueCycles, DataCycles: a.DataCycles, ConflictCycles: a.ConflictCycles,
		Ways: a.Ways, MisalignedCycles: a.MisalignedCycles, Evidence: Evidence(a.Evidence.String()), Warnings: newWarnings(ctx, a.Warnings),
	}
	if a.Groups != nil {
		analysis.Groups = convertAll(a.Groups, newLaneGroup)
		analysis.Banks = convertAll(a.Banks, func(use ldsmodel.BankUse) BankUse { return BankUse(use) })
	}
	return analysis
}

func newLaneGroup(g ldsmodel.Group) LaneGroup {
	return LaneGroup{
		Wave: g.Wave, Pass: g.Pass, Lanes: orEmpty(g.Lanes), Addresses: orEmpty(g.Addresses), Banks: orEmpty(g.Banks),
		Cycles: g.Cycles, ContendedBanks: orEmpty(g.ContendedBanks), ConflictingBanks: orEmpty(g.ConflictingBanks),
	}
}

func totalByOperation(accesses []Access, results []AccessResult) []Operation {
	var operations []Operation
	indexByTags := map[[2]int]int{}
	for i := range accesses {
		if accesses[i].Operation == nil && accesses[i].LDS == nil {
			continue
		}
		operation, lds := accesses[i].Tags()
		index, seen := indexByTags[[2]int{operation, lds}]
		if !seen {
			index = len(operations)
			indexByTags[[2]int{operation, lds}] = index
			operations = append(operations, Operation{Operation: operation, LDS: lds, Totals: &Totals{}})
		}
		operations[index].add(results[i])
	}
	slices.SortFunc(operations, func(a, b Operation) int {
		return cmp.Or(cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.LDS, b.LDS))
	})
	return operations
}

func (o *Operation) add(result AccessResult) {
	switch {
	case o.Error != nil:
	case result.Error != nil:
		// A partial sum would look like a cheap operation.
		o.Totals, o.Error = nil, result.Error
	default:
		o.Cycles += result.Cycles
		o.DataCycles += result.DataCycles
		o.ConflictCycles += result.ConflictCycles
	}
}
