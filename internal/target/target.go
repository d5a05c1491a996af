// Package target names the GPUs that ldsperf knows, with their features and sizes.
package target

import (
	"cmp"
	"slices"

	"ldsperf/internal/diag"
)

// ID identifies a GPU.
type ID uint8

// MaxWorkgroupSize is the most work-items that any target runs in one workgroup.
const MaxWorkgroupSize = 1024

// String returns the canonical gfx name.
func (id ID) String() string { return gpus[id].name }

// Family returns the family whose facts the GPU shares.
func (id ID) Family() Family { return gpus[id].family }

// Generation returns the generation of the GPU's family.
func (id ID) Generation() Generation { return families[id.Family()].generation }

// Has reports whether the GPU has a feature.
func (id ID) Has(feature Feature) bool {
	return (families[id.Family()].features|ownFeatures[id])&feature != 0
}

// WaveSizes lists the wave widths that the GPU runs, the default first.
func (id ID) WaveSizes() []int { return families[id.Family()].waveSizes }

// LDSBytes is the most LDS that one workgroup can have.
func (id ID) LDSBytes() int { return families[id.Family()].ldsKiB << 10 }

// Products lists the marketing names that Parse takes for the GPU.
func (id ID) Products() []string { return gpus[id].products }

// Version returns the major, minor and stepping numbers by which assembly tells GPUs apart.
func (id ID) Version() [3]int { return gpus[id].version }

// InstructionSet names the GPU that stands for this one in the table of opcodes. It may be this one.
func (id ID) InstructionSet() string { return cmp.Or(gpus[id].opcodesOf, gpus[id].name) }

// Target is a GPU in the mode that a kernel runs in.
type Target struct {
	ID
	WaveSize int
	XNACK    bool // the target id said "xnack+": a faulting load may be replayed
}

// Of returns the GPU in its default mode.
func Of(id ID) Target { return Target{ID: id, WaveSize: id.WaveSizes()[0]} }

// All lists every GPU in its default mode.
func All() []Target {
	all := make([]Target, Count)
	for id := range Count {
		all[id] = Of(id)
	}
	return all
}

// WithWaveSize returns the target running waves of the given width.
func (t Target) WithWaveSize(lanes int) (Target, error) {
	if !slices.Contains(t.WaveSizes(), lanes) {
		return Target{}, diag.Invalidf("bad_wave_size", "%s has no wave size %d; use one of %v", t, lanes, t.WaveSizes())
	}
	t.WaveSize = lanes
	return t, nil
}

// Waves is the number of waves that the given work-items fill, the last perhaps in part.
func (t Target) Waves(workItems int) int { return (workItems + t.WaveSize - 1) / t.WaveSize }
