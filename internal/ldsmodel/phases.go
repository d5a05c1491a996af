package ldsmodel

import (
	"slices"
	"strings"

	"ldsperf/internal/target"
)

// Evidence grades what is known of an opcode's phases on a GPU. Stronger grades compare greater.
type Evidence uint8

// The grades. The zero value is no grade: rocRoller's model makes no such claim.
const (
	Assumed    Evidence = iota + 1 // by analogy with another opcode or GPU
	Documented                     // stated by AMD, in a manual or in compiler code
	Measured                       // on a GPU, by a published source
)

func (e Evidence) String() string { return [...]string{"", "assumed", "documented", "measured"}[e] }

// Phases says how the hardware serves one wave. Only lanes of one phase can conflict.
type Phases struct {
	Order []uint8 // the wave's lanes, phase after phase; read only
	Lanes int     // in each phase
	Banks int
}

// Equal reports whether two opcodes' lanes are served alike.
func (p Phases) Equal(other Phases) bool {
	return p.Lanes == other.Lanes && p.Banks == other.Banks && slices.Equal(p.Order, other.Order)
}

var (
	inOrder = quads(0, 1, 2, 3, 4, 5, 6, 7)
	// Wide reads on most GPUs take their lanes from all over a half-wave.
	scatteredBy8  = quads(0, 5, 1, 4, 2, 7, 3, 6)
	scatteredBy16 = quads(0, 3, 5, 6, 1, 2, 4, 7)
)

// quads spells out an order of runs of four lanes, and repeats it for the upper half-wave.
func quads(order ...uint8) []uint8 {
	var lanes []uint8
	for _, half := range []uint8{0, 32} {
		for _, quad := range order {
			lanes = append(lanes, half+4*quad, half+4*quad+1, half+4*quad+2, half+4*quad+3)
		}
	}
	return lanes
}

// phasesByDwords has a row for each width of 1 to 4 dwords.
type phasesByDwords [4]Phases

var (
	banks32          = phasesByDwords{{inOrder, 32, 32}, {inOrder, 16, 32}, {inOrder, 8, 32}, {inOrder, 8, 32}}
	banks32Scattered = phasesByDwords{{inOrder, 32, 32}, {inOrder, 16, 32}, {scatteredBy8, 8, 32}, {scatteredBy8, 8, 32}}
	banks64Scattered = phasesByDwords{{inOrder, 32, 32}, {inOrder, 32, 64}, {scatteredBy8, 8, 32}, {scatteredBy16, 16, 64}}
	banks64          = phasesByDwords{{inOrder, 32, 64}, {inOrder, 32, 64}, {inOrder, 16, 64}, {inOrder, 16, 64}}
)

// ldsUnit is one family's LDS. docs/accuracy.md has the sources.
type ldsUnit struct {
	reads     *phasesByDwords // of one address
	others    *phasesByDwords // writes, atomics and two-address reads
	portBytes int             // per cycle and direction, between the LDS and a pair of SIMDs
	// splitTransposed serves a transposed b64 read whose addresses are only dword-aligned, where there is no slow path for it.
	splitTransposed *Phases
}

var ldsUnits = [target.Families]ldsUnit{
	target.Vega:   {reads: &banks32Scattered, others: &banks32, portBytes: 64},
	target.CDNA1:  {reads: &banks32Scattered, others: &banks32, portBytes: 64},
	target.CDNA2:  {reads: &banks32Scattered, others: &banks32, portBytes: 64},
	target.CDNA3:  {reads: &banks32Scattered, others: &banks32, portBytes: 64},
	target.CDNA4:  {reads: &banks64Scattered, others: &banks32, portBytes: 128},
	target.RDNA1:  {reads: &banks32Scattered, others: &banks32, portBytes: 64},
	target.RDNA2:  {reads: &banks32Scattered, others: &banks32, portBytes: 64},
	target.RDNA3:  {reads: &banks32Scattered, others: &banks32, portBytes: 64},
	target.RDNA35: {reads: &banks32Scattered, others: &banks32, portBytes: 64},
	target.RDNA4:  {reads: &banks32, others: &banks32, portBytes: 64},
	target.CDNA5:  {reads: &banks64, others: &banks64, portBytes: 128, splitTransposed: &Phases{inOrder, 16, 64}},
}

// evidence grades the opcodes that a source has measured or documented on that very GPU.
// All else is assumed, and so is every opcode of a GPU that only borrows its family's phases.
var evidence = [target.Count]map[string]Evidence{
	target.GFX90A:  graded("read_b32 read_b64 read_b128 write_b32 write_b64 write_b128", ""),
	target.GFX942:  graded("read_u16 read_b32 read_b64 read_b128 write_b16", "write_b32 write_b64 write_b128 read2_b64"),
	target.GFX950:  graded("read_b32 read_b64 read_b96 read_b128 write_b32 write_b64 write_b128", "read2_b64 read_b64_tr_b8 read_b64_tr_b16"),
	target.GFX1100: graded("read_b32 read_b64 read_b128", ""),
	target.GFX1200: graded("", "read_b96 read_b128"),
	target.GFX1201: graded(`read_u8 read_i8 read_u16 read_i16 read_b32 read_b64 read_b96 read_b128
		write_b8 write_b16 write_b32 write_b64 write_b96 write_b128
		read2_b32 read2_b64 read2st64_b32 read2st64_b64 write2_b32 write2_b64 write2st64_b32 write2st64_b64`, ""),
	target.GFX1250: graded("", "read_b128 read_tr16_b128 read_tr8_b64 read_tr4_b64"),
}

func graded(measured, documented string) map[string]Evidence {
	grades := map[string]Evidence{}
	for grade, names := range map[Evidence]string{Measured: measured, Documented: documented} {
		for name := range strings.FieldsSeq(names) {
			grades["ds_"+name] = grade
		}
	}
	return grades
}

// PhasesOf returns how the hardware serves one wave's aligned addresses; a two-address opcode goes through them twice.
func PhasesOf(gpu target.Target, op *Opcode) Phases {
	table := ldsUnits[gpu.Family()].others
	if op.Kind == Read && op.OffsetUnit == 0 {
		table = ldsUnits[gpu.Family()].reads
	}
	return table[op.dwords()-1].forWave(gpu.WaveSize)
}

func (p Phases) forWave(lanes int) Phases {
	p.Order = slices.Clip(p.Order[:lanes])
	return p
}

func evidenceFor(gpu target.Target, op *Opcode) Evidence {
	if gpu.WaveSize != gpu.WaveSizes()[0] {
		return Assumed // the sources ran only the default wave size
	}
	return op.evidence
}
