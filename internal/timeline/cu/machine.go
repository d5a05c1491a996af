package cu

import (
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// machine is the timing of a family's compute unit, in cycles. The opcodes' own rates are in package isa.
//
// "Traced" figures were read from public thread traces of gfx942 and gfx950, or of RDNA3 and RDNA4.
// A family without traces borrows its nearest sibling's. docs/timeline.md has the sources' addresses.
type machine struct {
	turn        int // between a SIMD's chances to issue (AMD's pipeline descriptions)
	takenBranch int // from its issue to its target's (traced)
	barrier     int // from the last wave's arrival until the waves resume (traced)

	scalarResult     int // from a scalar write to a branch or memory instruction that reads it (traced)
	valuScalarResult int // from a vector instruction to a scalar one that reads its result (traced)
	valuToScalar     int // from a vector instruction that writes an SGPR to any scalar one (traced)
	valuToMemory     int // from any vector instruction to any LDS or vector memory one (traced)
	valuToLDS        int // from a vector instruction to an LDS one that reads its result (traced)

	packedAfterMatrix int  // from the end of an MFMA to packed FP32 arithmetic (pyhip's microbenchmarks)
	pairsSimpleALU    bool // two waves can each issue a simple vector instruction in one turn (traced)

	ldsRoundTrip int // from the LDS finishing a command to the wave's counter dropping (traced)

	// The default bandwidths of a unit, in bytes a cycle: for ordinary accesses, which are taken to hit
	// in L2, and for those marked non-temporal, which are taken to miss it.
	cachedBandwidth, streamingBandwidth float64
	linkBandwidth                       float64 // what a unit can take while the others are idle (pyhip's measurement of an MI308X)
}

const (
	ldsQueueCommands = 8        // for each pair of SIMDs (AMD's Gluon tutorials)
	bytesInFlight    = 44 << 10 // the L1 cache and the queue before it (the same)
	recoveredShare   = 0.6      // of the bandwidth that a unit leaves unused, what it can use later (fitted to the gfx950 traces)
	addressCycles    = 4        // between a unit's vector memory instructions, at best (traced)
)

// cdna3 has the bandwidths that mt4g measured on an MI300X from L2 and from the Infinity Cache, divided among its units.
var cdna3 = machine{
	turn: 4, takenBranch: 20, barrier: 8,
	scalarResult: 8, valuToScalar: 20, valuToMemory: 12,
	packedAfterMatrix: 8, ldsRoundTrip: ldsmodel.RoundTripCycles,
	cachedBandwidth: 24, streamingBandwidth: 9, linkBandwidth: 32,
}

// cdna4 has bandwidths that were chosen to fit its traces, since none is published.
func cdna4() machine {
	m := cdna3
	m.pairsSimpleALU = true
	m.cachedBandwidth, m.streamingBandwidth = 32, 12
	m.linkBandwidth = 64 // the width of the L1 cache's port
	return m
}

// rdna's figures are from a few short traces, of tinygrad and of AMD's trace decoder. Its bandwidths rest on no data.
var rdna = machine{
	turn: 1, takenBranch: 27, barrier: 20,
	scalarResult: 9, valuScalarResult: 18, valuToLDS: 17, ldsRoundTrip: 28,
	cachedBandwidth: 32, streamingBandwidth: 12, linkBandwidth: 64,
}

var machines = [target.Families]machine{
	target.Vega: cdna3, target.CDNA1: cdna3, target.CDNA2: cdna3, target.CDNA3: cdna3, target.CDNA4: cdna4(),
	target.RDNA1: rdna, target.RDNA2: rdna, target.RDNA3: rdna, target.RDNA35: rdna, target.RDNA4: rdna, target.CDNA5: rdna,
}

// Memory is how vector memory behaves. Assembly does not show how often the caches hit, so it is an input.
type Memory struct {
	LatencyCycles int
	// A compute unit's share of bandwidth, for ordinary accesses and for non-temporal ones.
	BytesPerCycle, StreamingBytesPerCycle float64
}

// NewMemory returns a memory with one bandwidth for all accesses, or with the GPU's defaults if that is 0.
func NewMemory(gpu target.ID, latencyCycles int, bytesPerCycle float64) Memory {
	if bytesPerCycle > 0 {
		return Memory{LatencyCycles: latencyCycles, BytesPerCycle: bytesPerCycle, StreamingBytesPerCycle: bytesPerCycle}
	}
	m := &machines[gpu.Family()]
	return Memory{LatencyCycles: latencyCycles, BytesPerCycle: m.cachedBandwidth, StreamingBytesPerCycle: m.streamingBandwidth}
}

// transferCycles is how long an op's bytes take at this bandwidth.
func (m *Memory) transferCycles(o *op) float64 {
	if o.streams {
		return float64(o.bytes) / m.StreamingBytesPerCycle
	}
	return float64(o.bytes) / m.BytesPerCycle
}
