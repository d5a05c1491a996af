package lanes

import (
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// This file has the values that the hardware supplies.

var apertureBases = map[string]uint32{"shared_base": sharedAperture, "private_base": privateAperture}

// specialWord reads half of an operand such as src_shared_base.
func specialWord(operand *asm.Operand, half int) (word uint32, found bool) {
	switch {
	case operand.Needs.Has(isa.ScratchBaseHigh):
		return privateAperture, true
	case operand.Needs.Has(isa.ScratchBaseLow):
		return privateAperture * uint32(half), true
	}
	base, found := apertureBases[strings.TrimPrefix(strings.ToLower(operand.Text), "src_")]
	return base * uint32(half), found
}

func hardwareRegister(in *asm.Instruction) int {
	if len(in.Operands) != 2 || in.Operands[1].Kind != asm.Integer {
		return -1
	}
	return int(in.Operands[1].Value & 63)
}

// getHardwareRegister is s_getreg_b32.
func getHardwareRegister(w *wave) {
	const clusterStatus, clusterBits = 28, 0xf << 6 // IB_STS2, and its field that says whether workgroups form clusters
	v := unknown(w.here(unmodelled))
	switch id := hardwareRegister(w.in); {
	case id == memoryBases && w.gpu.Generation() < target.GFX12:
		v = constant(sharedAperture | privateAperture>>16)
	case id == clusterStatus && w.gpu.Generation() == target.GFX125:
		// Compilers read it to find the workgroup's id, which is 0 either way.
		if fields := uint32(w.in.Operands[1].Value); (1<<(fields>>11&31+1)-1)<<(fields>>6&31)&^uint32(clusterBits) == 0 {
			v = firstWorkgroup
		}
	}
	fields := uint32(w.in.Operands[1].Value)
	first := fields >> 6 & 31
	w.write(w.in.Register(0), 0, field(v, first, min(fields>>11&31+1, 32-first), false))
}
