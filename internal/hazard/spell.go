package hazard

import (
	"slices"
	"strconv"

	"ldsperf/internal/target"
)

// Spell returns the lines that pass so many wait states.
func Spell(gpu target.ID, nops int) []string {
	const longestNop = 16
	switch {
	case nops <= 0:
		return nil
	case gpu.Generation() >= target.GFX12:
		return slices.Repeat([]string{"v_nop"}, nops)
	}
	return append(slices.Repeat([]string{"s_nop 0xf"}, (nops-1)/longestNop), "s_nop "+strconv.Itoa((nops-1)%longestNop))
}
