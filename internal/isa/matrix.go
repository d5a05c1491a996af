package isa

import (
	"cmp"
	_ "embed" // for rocRoller's table
	"encoding/json"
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
