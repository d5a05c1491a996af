package ldsperf

import (
	"ldsperf/internal/asmfile"
	"ldsperf/internal/fix"
	"ldsperf/internal/formula"
	"ldsperf/internal/ir"
	"ldsperf/internal/kernelgraph"
	"ldsperf/internal/kernelgraph/document"
	"ldsperf/internal/lanes"
	"ldsperf/internal/layout"
	"ldsperf/internal/objfile"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/scheduler/streams"
	"ldsperf/internal/target"
)

// Limits returns the most that one request may have of each thing, by the names that openapi.yaml explains.
func Limits() map[string]int {
	return map[string]int{
		"workgroup_size":            target.MaxWorkgroupSize,
		"accesses":                  MaxAccesses,
		"detailed_accesses":         MaxDetailedAccesses,
		"tile_accesses":             MaxTileAccesses,
		"register_layouts":          layout.MaxCopies,
		"register_layout_addresses": layout.MaxCopyAddresses,
		"candidates":                MaxCandidates,
		"variants":                  MaxVariants,
		"instructions":              ir.MaxInstructions,
		"basic_blocks":              ir.MaxBlocks,
		"expanded_lines":            asmfile.MaxExpandedLines,
		"fixed_lines":               fix.MaxLines,
		"symbols":                   asmfile.MaxSymbols,
		"kernels":                   asmfile.MaxKernels,
		"metadata_bytes":            asmfile.MaxMetadataBytes,
		"code_object_bytes":         objfile.MaxObjectBytes,
		"kernargs":                  MaxKernargs,
		"lds_addresses":             lanes.MaxAddresses,
		"streams":                   streams.MaxStreams,
		"nops":                      streams.MaxNops,
		"search_size":               streams.MaxSearchSize,
		"effort":                    scheduler.MaxEffort,
		"graph_elements":            kernelgraph.MaxElements,
		"control_nodes":             kernelgraph.MaxControlNodes,
		"graph_values":              document.MaxValues,
		"graph_unrolls":             kernelgraph.MaxUnrolls,
		"formula_bytes":             formula.MaxBytes,
		"formula_operations":        formula.MaxOperations,
		"nesting":                   formula.MaxNesting,
	}
}
