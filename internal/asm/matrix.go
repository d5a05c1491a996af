package asm

import (
	"cmp"
	"strings"

	"ldsperf/internal/target"
)

type spelledOn struct {
	gpu  target.ID
	name string
}

// rocRoller's table is keyed by spelling, and gives some aliases of one instruction
// different latencies. Where its figure is too low to be safe, both models correct it.
var (
	passesTooLow  = map[spelledOn]int{{target.GFX950, "v_mfma_f64_16x16x4_f64"}: 16, {target.GFX942, "v_mfma_f64_4x4x4f64"}: 4}
	passesTooHigh = map[spelledOn]int{{target.GFX942, "v_mfma_f32_32x32x8bf16_1k"}: 8}
)

// Passes is how many issue slots a matrix instruction keeps its unit busy. It
// is 0 for any other instruction and, with rocRoller, for one that it has no figure for.
func (in *Instruction) Passes(gpu target.ID, model target.Model) int {
	if !in.Has(MFMA | WMMA) {
		return 0
	}
	passes := max(int(in.passes[gpu]), passesTooLow[spelledOn{gpu, in.Name}])
	if model == target.Hardware {
		if passes = cmp.Or(passesTooHigh[spelledOn{gpu, in.Name}], passes); passes == 0 {
			passes = passesByShape(in.Name)
		}
	}
	if in.Has(MFMA) && in.HasEightBitInput() {
		passes *= 2
	}
	return passes
}

// passesByShape follows the instructions of the same shape that the table has.
func passesByShape(name string) int {
	has := func(part string) bool { return strings.Contains(name, part) }
	switch {
	case has("mfma_ld_scale"):
		return 0
	case has("wmma"):
		return 16
	case has("smfmac") && has("_16x16"), has("_16x16x32"), has("_16x16x64"):
		return 4
	case has("smfmac"), has("_16x16"), has("_32x32x16"), has("_32x32x32"):
		return 8
	case has("_4x4"):
		return 2
	}
	return 16
}

// HasEightBitInput reports whether an f8f6f4 instruction takes FP8 or BF8, as it does by default, for either input.
func (in *Instruction) HasEightBitInput() bool {
	if !strings.HasSuffix(in.Name, "f8f6f4") {
		return false
	}
	formats := [2]string{"cbsz", "blgp"}
	if in.Has(WMMA) {
		formats = [2]string{"matrix_a_fmt", "matrix_b_fmt"}
	}
	for _, name := range formats {
		if format, given := in.Modifier(name); !given || format.Resolved && format.Value < 2 || strings.HasSuffix(format.Text, "8") {
			return true
		}
	}
	return false
}
