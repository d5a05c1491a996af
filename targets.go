package ldsperf

import (
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// Target describes a GPU.
type Target struct {
	Arch      string             `json:"arch"`
	Products  []string           `json:"products"`   // names that a request's Arch may also use
	WaveSizes []int              `json:"wave_sizes"` // the default comes first
	LDSBytes  int                `json:"lds_bytes"`  // that one workgroup can have
	Opcodes   map[Model][]string `json:"opcodes"`    // the LDS opcodes that each model prices
}

// Targets lists every GPU that a request may name.
func Targets() []Target {
	return convertAll(target.All(), func(gpu target.Target) Target {
		return Target{
			Arch: gpu.String(), Products: orEmpty(slices.Clone(gpu.Products())), WaveSizes: slices.Clone(gpu.WaveSizes()), LDSBytes: gpu.LDSBytes(),
			Opcodes: map[Model][]string{
				ModelRocRoller: ldsmodel.OpcodeNames(gpu.ID, target.RocRoller),
				ModelHardware:  ldsmodel.OpcodeNames(gpu.ID, target.Hardware),
			},
		}
	})
}

// parseTarget reads the two fields by which every request names its GPU.
func parseTarget(arch string, waveSize int) (target.Target, error) {
	gpu, err := target.Parse(arch)
	if err != nil || waveSize == 0 {
		return gpu, diag.At(err, "arch")
	}
	if waveSize == writtenZero {
		waveSize = 0
	}
	gpu, err = gpu.WithWaveSize(waveSize)
	return gpu, diag.At(err, "wave_size")
}
