package api

import (
	"github.com/go-json-experiment/json"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/formula"
	"ldsperf/internal/ir"
	"ldsperf/internal/kernelgraph"
	"ldsperf/internal/lanes"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/target"
)

type targetDescription struct {
	Arch      string                    `json:"arch"`
	Products  []string                  `json:"products"`
	WaveSizes []int                     `json:"wave_sizes"`
	LDSBytes  int                       `json:"lds_bytes"`
	Models    []target.Model            `json:"models"`
	Routes    map[string][]target.Model `json:"routes"`
	Opcodes   map[target.Model][]string `json:"opcodes"`
}

// describeTargets is the reply of GET /targets.
func describeTargets(config Config) []byte {
	both := []target.Model{target.RocRoller, target.Hardware}
	var targets []targetDescription
	for id := range target.Count {
		described := targetDescription{
			Arch: id.String(), Products: id.Products(), WaveSizes: id.WaveSizes(), LDSBytes: id.LDSBytes(), Models: both,
			Routes:  map[string][]target.Model{"/lds/analyze": both, "/lds/simulate": both, "/lds/optimize": {target.Hardware}, "/waitcount": both},
			Opcodes: map[target.Model][]string{},
		}
		described.Routes["/assembly/analyze"] = []target.Model{target.Hardware}
		described.Routes["/schedule"] = both
		for _, model := range both {
			described.Opcodes[model] = ldsmodel.OpcodeNames(id, model)
		}
		targets = append(targets, described)
	}
	limits := map[string]any{
		"body_bytes":         maxBodyBytes,
		"reply_bytes":        maxReplyBytes,
		"request_seconds":    config.Timeout.Seconds(),
		"workgroup_size":     target.MaxWorkgroupSize,
		"accesses":           maxAccesses,
		"detailed_accesses":  maxDetailedAccesses,
		"tile_accesses":      maxTileAccesses,
		"candidates":         maxCandidates,
		"instructions":       ir.MaxInstructions,
		"basic_blocks":       ir.MaxBlocks,
		"expanded_lines":     asmfile.MaxExpandedLines,
		"symbols":            asmfile.MaxSymbols,
		"kernels":            asmfile.MaxKernels,
		"metadata_bytes":     asmfile.MaxMetadataBytes,
		"kernargs":           maxKernargs,
		"lds_addresses":      lanes.MaxAddresses,
		"streams":            scheduler.MaxStreams,
		"nops":               scheduler.MaxNops,
		"search_size":        scheduler.MaxSearchSize,
		"effort":             scheduler.MaxEffort,
		"graph_elements":     kernelgraph.MaxElements,
		"control_nodes":      kernelgraph.MaxControlNodes,
		"graph_values":       kernelgraph.MaxValues,
		"graph_unrolls":      kernelgraph.MaxUnrolls,
		"formula_bytes":      formula.MaxBytes,
		"formula_operations": formula.MaxOperations,
		"nesting":            formula.MaxNesting,
	}
	// Strings and numbers always marshal.
	body, _ := json.Marshal(map[string]any{"targets": targets, "limits": limits}, replyOptions)
	return append(body, '\n')
}
