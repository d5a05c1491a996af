package hazard

import (
	"slices"

	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// llvmRules are what llc 22 pads on CDNA outside the matrix unit.
var llvmRules = []rule{
	{name: SGPRThenVMEM, on: gfx9, producer: vector, holds: written, within: scalars, consumer: vmem, touches: source | implied, states: always(5)},
	{name: SGPRThenLaneSelect, on: gfx9, producer: vector, holds: written, within: scalars, consumer: laneAccess, touches: laneSelect, states: always(4)},
	{name: VCCThenDivFMAS, on: gfx9, producer: vector, holds: written, within: vcc, consumer: divFMAS, touches: source | implied, states: always(4)},
	{name: EXECThenDPP, on: gfx9, producer: vector, holds: written, within: exec, consumer: dpp, touches: source | implied, states: always(5)},
	{name: VGPRThenDPP, on: gfx9, producer: anyOpcode, holds: result, within: vgprs, consumer: dpp, touches: read, states: always(2)},
	{name: M0Write, on: gfx9, producer: salu, holds: written, within: m0, consumer: anyOpcode, touches: earlyM0, states: always(1)},
	{name: HardwareRegisterWrite, on: gfx9, producer: salu, holds: settingWrite, consumer: salu, touches: settingRead | settingWrite, states: always(2)},
	{name: HardwareRegisterWrite, on: gfx9, producer: salu, holds: settingWrite, within: trapStatus, consumer: returnFromTrap, states: always(1)},
	{name: WideStoreData, on: before94, producer: wideStore, holds: wideData, consumer: vector, touches: result, states: always(1)},
	{name: WideStoreData, on: gfx94x, producer: wideStore, holds: wideData, consumer: vector, touches: result, states: always(2)},

	{name: TransForwarding, on: gfx94x, producer: transcendental, holds: result, consumer: class{any: vectorOrLDSLoad.any, none: isa.Transcendental}, touches: read, states: always(1)},
	{name: PartialResult, on: gfx94x, producer: shiftsResult, holds: result, within: vectors, consumer: vectorOrLDSLoad, touches: source | result, states: always(1)},
	{name: SGPRThenVALU, on: gfx94x, producer: vector, holds: written, within: scalars, consumer: vector, touches: source, states: always(2)},
	{name: VGPRThenReadLane, on: gfx94x, producer: vector, holds: result, within: vectors, consumer: readLane, touches: firstSource, states: always(1)},
	{name: EXECThenLaneAccess, on: gfx94x, producer: vector, holds: written, within: exec, consumer: laneAccess, states: always(4)},
	{name: VGPRThenPermlaneSwap, on: gfx950, producer: vector, holds: result, within: vgprs, consumer: permlane, touches: source, states: always(2)},
	{name: EXECThenPermlaneSwap, on: gfx950, producer: compare, holds: written, within: exec, consumer: permlane, touches: implied, states: always(4)},

	{name: DOTResult, on: from90a, producer: dot, holds: result, consumer: notMatrix, touches: read | result, states: always(3), when: otherOpcode},
	{name: DOTResult, on: from90a, producer: dot, holds: result, consumer: dot, touches: factor | kept, states: always(3)},
}

// llvmMatrixRules are what llc 22 pads around MFMAs and accumulation registers.
var llvmMatrixRules = slices.Concat([]rule{
	{name: EXECThenMFMA, on: gfx908, producer: vector, holds: written, within: exec, consumer: mfmaOrAccWrite, touches: source | implied, states: always(4)},
	{name: VGPRThenMFMA, on: gfx908, producer: vector, holds: result, within: vgprs, consumer: mfmaOrAccWrite, touches: source, states: always(2)},
	{name: MFMAResultAsAddend, on: gfx908, producer: mfma, holds: result, consumer: mfma, touches: addend, states: always(2), when: otherAddend},
	{name: MFMAResult, on: gfx908, producer: mfma, holds: result, consumer: mfma, touches: factor, states: always(4)},
	{name: MFMAResult, on: gfx908, producer: mfma, holds: result, consumer: accRead, touches: source, states: passesPlus(2), nearest: true},
	{name: MFMAResult, on: gfx908, producer: mfma, holds: result, consumer: accWrite, touches: result, states: passesPlus(-1), nearest: true},
	{name: MFMAAddendOverwritten, on: gfx908, producer: mfma, holds: addend, consumer: accWrite, touches: result, states: states{0, 0, 5, 13}, nearest: true},
	{name: AccVGPRWrite, on: gfx908, producer: accWrite, holds: result, consumer: mfma, touches: addend, states: always(1)},
	{name: AccVGPRWrite, on: gfx908, producer: accWrite, holds: result, consumer: mfma, touches: factor, states: always(3)},
	{name: AccVGPRWrite, on: gfx908, producer: accWrite, holds: result, consumer: accMove, touches: source | result, states: always(3)},
	{name: VGPRThenMemory, on: gfx908, producer: accRead, holds: result, consumer: vmemOrLDS, touches: read, states: always(2)},
	{name: VGPRThenMemory, on: gfx908, producer: valuOrDOT, holds: result, within: vgprs, between: accMove.any, consumer: vmemOrLDS, touches: read, states: always(2)},

	{name: EXECThenMFMA, on: from90a, producer: valuOrDOT, holds: written, within: exec, consumer: mfma, touches: implied, states: always(4)},
	{name: VGPRThenMFMA, on: from90a, producer: valu, holds: result, consumer: mfma, touches: source, states: always(2)},

	// An MFMA's result, other than as an addend.
	{name: MFMAResult, on: gfx90a, producer: notDGEMM, holds: result, consumer: anyVector, touches: fetched, states: passesPlus(3), nearest: true},
	{name: MFMAResult, on: gfx94x, producer: sgemm, holds: result, consumer: anyVector, touches: fetched, states: passesPlus(2), nearest: true},
	{name: MFMAResult, on: gfx942, producer: xdl, holds: result, consumer: anyVector, touches: fetched, states: passesPlus(3), nearest: true},
	{name: MFMAResult, on: gfx950, producer: xdl, holds: result, consumer: anyVector, touches: fetched, states: states{5, 8, 12, 20}, nearest: true},
	{name: MFMAResult, on: from90a, producer: dgemm4, holds: result, consumer: anyVector, touches: fetched, states: always(6), nearest: true},
	{name: MFMAResult, on: from90a, producer: dgemm4, holds: result, consumer: anyMemory, touches: read, states: always(9), nearest: true},
	{name: MFMAResult, on: from90a, producer: dgemm16, holds: result, consumer: anyVector, touches: fetched, states: always(11), nearest: true},
	{name: MFMAResult, on: gfx950, producer: dgemm16, holds: result, consumer: valuOrDOT, touches: read, states: always(19), nearest: true},
	{name: MFMAResult, on: gfx950, producer: dgemm16, holds: result, consumer: mfma, touches: factor, states: always(19), nearest: true},
	{name: MFMAResult, on: from90a, producer: dgemm16, holds: result, consumer: anyMemory, touches: read, states: always(18), nearest: true},

	// An MFMA's whole result, as the next one's addend.
	{name: MFMAResultAsAddend, on: from90a, producer: dgemm4, holds: result, consumer: dgemm4, touches: addend, states: always(4), when: sameAddend, nearest: true},
	{name: MFMAResultAsAddend, on: gfx94x, producer: twoPass, holds: result, consumer: mfma, touches: addend, states: always(2), when: sameAddend, nearest: true},

	// An addend that is still being read.
	{name: MFMAAddendOverwritten, on: gfx90a, producer: notDGEMM, holds: addend, consumer: notMatrix, touches: result, states: passesPlus(-1), nearest: true},
	{name: MFMAAddendOverwritten, on: gfx94x, producer: xdl, holds: addend, consumer: notMatrix, touches: result, states: passesPlus(-1), nearest: true},

	// DGEMMs share the vector ALU.
	{name: DGEMMThenFMA, on: from90a, producer: dgemm, holds: result, consumer: fma64, states: always(2)},
	{name: VGPRThenMemory, on: gfx90a, producer: vector, holds: result, within: vectors, between: isa.DGEMM, consumer: vmemOrLDS, touches: read, states: always(2)},
}, unforwardedAddend(gfx90a|gfx942, notForwarded), unforwardedAddend(gfx950, notForwardedOnGFX950))

// unforwardedAddend has the rules for an MFMA's result that the next one must fetch as its addend.
func unforwardedAddend(on target.FamilySet, when func(producer, consumer *Op) bool) []rule {
	rules := []rule{
		{on: gfx90a, producer: notDGEMM, consumer: notDGEMM, states: passesPlus(0)},
		{on: gfx90a, producer: notDGEMM, consumer: dgemm, states: passesPlus(1)},
		{on: gfx90a, producer: dgemm4, consumer: dgemm, states: always(4)},
		{on: gfx90a, producer: dgemm16, consumer: dgemm, states: always(9)},
		{on: gfx942, producer: xdl, consumer: mfma, states: passesPlus(1)},
		{on: gfx950, producer: xdl, consumer: xdl, states: passesPlus(2)},
		{on: gfx950, producer: xdl, consumer: notXDL, states: states{3, 6, 10, 18}},
		{on: gfx94x, producer: sgemm, consumer: notXDL, states: passesPlus(0)},
		{on: gfx94x, producer: dgemm4, consumer: notXDL, states: always(4)},
		{on: gfx942, producer: dgemm16, consumer: notXDL, states: always(9)},
		{on: gfx950, producer: dgemm16, consumer: notXDL, states: always(17)},
	}
	for i := range rules {
		r := &rules[i]
		r.name, r.on = MFMAResultAsAddend, r.on&on
		r.holds, r.touches = result, addend
		r.when, r.nearest = when, true
	}
	return rules
}
