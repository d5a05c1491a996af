// Package target names the GPUs that ldsperf knows, with their features and sizes.
package target

import (
	"slices"
	"strings"

	"ldsperf/internal/diag"
)

// ID identifies a GPU. Other packages index their tables of facts by it.
type ID uint8

// The GPUs, and Count, the length of a table with a row for each.
const (
	GFX908 ID = iota
	GFX90A
	GFX942
	GFX950
	GFX1012
	GFX1030
	GFX1100
	GFX1200
	GFX1201
	GFX1250
	Count
)

// Generation is a family of GPUs that share encodings and wait counters. Later ones compare greater.
type Generation uint8

// The generations. Every GFX9 target here is a CDNA one.
const (
	GFX9 Generation = iota
	GFX10
	GFX11
	GFX12
	GFX125
)

// MaxWorkgroupSize is the most work-items that any target runs in one workgroup.
const MaxWorkgroupSize = 1024

var (
	wave64   = []int{64}
	wave32   = []int{32}
	anyWidth = []int{32, 64}
)

var chips = [Count]struct {
	name       string
	generation Generation
	waveSizes  []int // the default comes first
	ldsKiB     int
	products   []string
}{
	GFX908:  {"gfx908", GFX9, wave64, 64, []string{"MI100"}},
	GFX90A:  {"gfx90a", GFX9, wave64, 64, []string{"MI200", "MI210", "MI250", "MI250X"}},
	GFX942:  {"gfx942", GFX9, wave64, 64, []string{"MI300", "MI300A", "MI300X", "MI308X", "MI325X"}},
	GFX950:  {"gfx950", GFX9, wave64, 160, []string{"MI350", "MI350X", "MI355", "MI355X"}},
	GFX1012: {"gfx1012", GFX10, anyWidth, 64, []string{"RX5500", "RX5500XT"}},
	GFX1030: {"gfx1030", GFX10, anyWidth, 64, []string{"RX6800", "RX6800XT", "RX6900XT", "W6800", "V620"}},
	GFX1100: {"gfx1100", GFX11, anyWidth, 64, []string{"RX7900XT", "RX7900XTX", "W7800", "W7900"}},
	GFX1200: {"gfx1200", GFX12, anyWidth, 64, []string{"RX9060", "RX9060XT"}},
	GFX1201: {"gfx1201", GFX12, anyWidth, 64, []string{"RX9070", "RX9070XT", "R9700"}},
	GFX1250: {"gfx1250", GFX125, wave32, 320, nil},
}

// String returns the canonical gfx name.
func (id ID) String() string { return chips[id].name }

// Generation returns the GPU's family.
func (id ID) Generation() Generation { return chips[id].generation }

// WaveSizes lists the wave widths that the GPU runs, the default first.
func (id ID) WaveSizes() []int { return chips[id].waveSizes }

// LDSBytes is the most LDS that one workgroup can have.
func (id ID) LDSBytes() int { return chips[id].ldsKiB << 10 }

// Products lists the marketing names that Parse takes for the GPU.
func (id ID) Products() []string { return chips[id].products }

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

var productSeparators = strings.NewReplacer(" ", "", "_", "", "-", "")

var idByName = func() map[string]ID {
	ids := map[string]ID{}
	for id := range Count {
		ids[id.String()] = id
		for _, product := range id.Products() {
			ids[strings.ToLower(product)] = id
		}
	}
	return ids
}()

// Parse reads a gfx name, a product name or a target id such as "gfx942:sramecc+:xnack-",
// with or without its triple, in any case.
func Parse(text string) (Target, error) {
	spelling := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "amdgcn-amd-amdhsa--")
	name, features, hasFeatures := strings.Cut(spelling, ":")
	id, ok := idByName[productSeparators.Replace(name)]
	if !ok {
		return Target{}, diag.Invalidf("unknown_arch", "unknown target %s; use one of %v, or a product such as MI300X", diag.Quote(text), All())
	}
	t := Of(id)
	if !hasFeatures {
		return t, nil
	}
	for feature := range strings.SplitSeq(features, ":") {
		switch feature {
		case "xnack+":
			t.XNACK = true
		case "xnack-", "sramecc+", "sramecc-":
		default:
			return Target{}, diag.Invalidf("unknown_arch", "unknown target feature %s; use sramecc or xnack, followed by + or -", diag.Quote(feature))
		}
	}
	return t, nil
}
