package isa

import (
	"cmp"
	_ "embed" // for rocRoller's table
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"ldsperf/internal/target"
)

// rocRollerText has rocRoller's matrix latencies, in passes, by GPU and spelling. It gives some aliases of one instruction different figures.
//
//go:embed rocroller_passes.json
var rocRollerText []byte

var rocRollerPasses = sync.OnceValue(func() (byFamily [target.Families]map[string]int) {
	var byGPU map[string]map[string]int
	if err := json.Unmarshal(rocRollerText, &byGPU); err != nil {
		panic(err) // the table is part of the program
	}
	for _, gpu := range target.All() {
		if table, found := byGPU[gpu.String()]; found {
			byFamily[gpu.Family()] = table
		}
	}
	return byFamily
})

// loadsScales are the prefixes of scaled matrix instructions, written on their own. They multiply nothing.
const loadsScales Group = "v_*_ld_scale*"

// Unscaled is the operation of a matrix instruction without its prefix of scales, which is an instruction of its own to the hardware.
func (f *Form) Unscaled() Operation {
	return Operation(strings.Replace(string(f.Operation), "_scale_", "_", 1))
}

// findPasses works out how long a matrix instruction keeps its unit busy, under each model.
func (f *Form) findPasses(gpu target.ID, spelling, mnemonic string) {
	if !f.Traits.Has(MFMA|WMMA) || loadsScales.Has(f.Operation) {
		return
	}
	const slowestWMMA = 16
	table := rocRollerPasses()[gpu.Family()]
	if f.Traits.Has(WMMA) { // LLVM's latencies of these are not the time for which the unit is busy
		f.Passes[target.RocRoller] = table[spelling]
		f.Passes[target.Hardware] = cmp.Or(table[mnemonic], slowestWMMA)
		return
	}
	f.Passes[target.Hardware] = cmp.Or(f.latency, table[mnemonic]) // LLVM has no figure where it depends on the formats
	f.Passes[target.RocRoller] = table[spelling]
	// On gfx94x two of rocRoller's figures are too low for its own hazard rules to be safe.
	if table[spelling] != 0 && gpu.Family() >= target.CDNA3 {
		f.Passes[target.RocRoller] = max(table[spelling], f.latency)
	}
}

// Latency is a matrix instruction's figure in LLVM's scheduling model. It is 0 where that depends on the formats.
func (f *Form) Latency() int { return f.latency }

// matrixCycles has the instructions that do not take 4 cycles a pass. The first row that matches applies.
// The source is AMD's matrix instruction calculator and, for CDNA5, LLVM's scheduling model.
var matrixCycles = []struct {
	families   target.FamilySet
	operations Group
	cycles     int
}{
	{1<<target.CDNA2 | 1<<target.CDNA3 | 1<<target.CDNA4, "v_mfma_f64_4x4x4*", 16},
	{1<<target.CDNA2 | 1<<target.CDNA3, "v_mfma_f64_16x16x4*", 32},
	{1<<target.RDNA3 | 1<<target.RDNA35, "v_wmma_*_iu4", 16},
	{1<<target.RDNA3 | 1<<target.RDNA35, "v_wmma_*", 32},
	{1 << target.RDNA4, "v_*wmma*f16", 16},
	{1 << target.RDNA4, "v_*wmma*", 8},
	{1 << target.CDNA5, "v_*wmma*_iu8 v_wmma_f32_16x16x4_f32", 16},
	{1 << target.CDNA5, "v_wmma_*_16x16x64_[bf][fp]8_*", 4},
	{1 << target.CDNA5, "v_*wmma*", 8},
}

// matrixPortCycles is how long the vector port is taken at the start of a matrix instruction that lets others run beside it.
var matrixPortCycles = [target.Families]int{target.CDNA1: 8, target.CDNA2: 4, target.CDNA3: 4, target.CDNA4: 8, target.CDNA5: 1}

var matrixShape = regexp.MustCompile(`_(\d+)x(\d+)x(\d+)`)

func (f *Form) findMatrixRate(gpu target.Target) {
	const cyclesPerPass = 4
	r, family := &f.Rate, gpu.Family()
	r.MatrixCycles = cyclesPerPass * f.Passes[target.Hardware]
	for _, row := range matrixCycles {
		if row.families.Has(gpu.ID) && row.operations.Has(f.Operation) {
			r.MatrixCycles = row.cycles
			break
		}
	}

	// These run on the vector ALU itself.
	r.ExcludesVALU = matrixPortCycles[family] == 0 || f.Traits.Has(DGEMM) || f.Traits.Has(MFMA) && f.Tags.Has(TakesFloat32) && family >= target.CDNA3
	r.Cycles = matrixPortCycles[family]
	switch {
	case r.ExcludesVALU:
		r.Cycles = r.MatrixCycles
	case f.Traits.Has(MFMA) && f.Traits.Has(Sparse):
		r.Cycles = 8
	}

	var shape [3]int
	for i, digits := range matrixShape.FindStringSubmatch(string(f.Operation))[1:] {
		shape[i], _ = strconv.Atoi(digits) // The pattern admits only digits.
	}
	// Some MFMAs multiply several blocks at once, which shows in the size of their result.
	blocks := 1
	if f.Traits.Has(MFMA) {
		results := f.Operands[0].Width * gpu.WaveSize
		if f.Traits.Has(DGEMM) {
			results /= 2
		}
		blocks = results / (shape[0] * shape[1])
	}
	r.Flops = 2 * blocks * shape[0] * shape[1] * shape[2]
}
