package hazard

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// rocRoller's own classes.
var (
	commonMemory  = class{any: isa.Buffer | isa.Global | isa.Flat | isa.LDS, test: not(tagged(isa.TypedBuffer))}
	scalarWriter  = class{any: isa.VALU, tags: isa.RocRollerScalarWriter}
	notLaneAccess = class{any: anyUnit, test: func(in *asm.Instruction) bool { return !in.Has(isa.ReadLane|isa.WriteLane) || in.Tagged(isa.FirstLane) }}
	notVALU       = class{any: anyUnit, none: isa.VALU}
	dwordStore    = class{any: isa.Buffer, test: func(in *asm.Instruction) bool {
		return in.Has(isa.Store) && in.Tagged(isa.MovesDwords) && !in.Register(3).Overlaps(sgprs)
	}}
	selectsHalves = class{any: isa.VALU, test: func(in *asm.Instruction) bool {
		_, low := in.Modifier("op_sel")
		_, high := in.Modifier("op_sel_hi")
		return low || high
	}}

	wmma      = class{any: isa.WMMA}
	notWMMA   = class{any: isa.VALU | isa.DOT, none: isa.WMMA}
	quickWMMA = class{any: isa.WMMA, test: not(tagged(isa.TakesFloat32))}
	slowWMMA  = class{any: isa.WMMA, test: func(in *asm.Instruction) bool {
		return in.Tagged(isa.SlowWMMA) || in.HasEightBitInput()
	}}
)

// rocRollerRules are the rows of rocRoller's table that may ask for more than LLVM's rules.
var rocRollerRules = []rule{
	{on: gfx9, producer: scalarWriter, holds: result, within: sgprsAndVCC, consumer: notLaneAccess, touches: constant, states: always(1)},
	{on: gfx94x, producer: scalarWriter, holds: result, within: sgprs, consumer: notLaneAccess, touches: constant, states: always(2)},
	{on: gfx9, producer: valu, holds: result, within: sgprsAndVCC, consumer: divFMAS, touches: source, states: always(4)},
	{on: before94, producer: dwordStore, holds: wideData, consumer: notVALU, touches: result, states: always(2)},
	{on: before94, producer: dwordStore, holds: wideData, consumer: valu, touches: result, states: always(1)},
	{on: gfx94x, producer: dwordStore, holds: wideData, consumer: anyOpcode, touches: result, states: always(2)},
	{on: gfx94x, producer: selectsHalves, holds: result, consumer: valu, touches: source, states: always(1)},
	{on: from90a, producer: dot, holds: result, consumer: anyOpcode, touches: source | result, states: always(3), when: notChained},

	{on: gfx908, producer: valu, holds: result, consumer: mfmaOrAccWrite, touches: source, states: always(2)},
	{on: gfx908, producer: mfma, holds: result, consumer: accRead, touches: source, states: passesPlus(2)},
	{on: gfx908, producer: mfma, holds: result, consumer: accWrite, touches: result, states: passesPlus(-1)},
	{on: gfx908, producer: mfma, holds: addend, consumer: accWrite, touches: result, states: states{0, 0, 5, 13}},

	{on: gfx90a, producer: notDGEMM, holds: result, consumer: mfma, touches: addend, states: passesPlus(0), when: otherAddend},
	{on: gfx90a, producer: notDGEMM, holds: result, consumer: dgemm, touches: addend, states: passesPlus(1), when: otherAddend},
	{on: gfx90a | gfx942, producer: notDGEMM, holds: result, consumer: commonMemory, touches: source, states: passesPlus(3)},
	{on: gfx90a | gfx942, producer: notDGEMM, holds: result, consumer: vector, touches: fetched, states: passesPlus(3)},
	{on: gfx90a, producer: mfma, holds: addend, consumer: valuOrDOT, touches: result, states: states{1, 1, 11, 19}},

	{on: gfx94x, producer: notDGEMM, holds: result, consumer: twoPass, touches: addend, states: always(2), when: sameAddend},
	{on: gfx942, producer: notDGEMM, holds: result, consumer: mfma, touches: addend, states: passesPlus(1), when: otherAddend},
	{on: gfx950, producer: notDGEMM, holds: result, consumer: mfma, touches: addend, states: states{3, 6, 10, 18}, when: otherAddend},
	{on: gfx950, producer: notDGEMM, holds: result, consumer: twoPass, touches: addend, states: states{4, 7, 11, 19}, when: otherAddend},
	{on: gfx950, producer: notDGEMM, holds: result, consumer: commonMemory, touches: source, states: states{5, 8, 12, 20}},
	{on: gfx950, producer: notDGEMM, holds: result, consumer: vector, touches: fetched, states: states{5, 8, 12, 20}},
	{on: gfx94x, producer: mfma, holds: addend, consumer: valuOrDOT, touches: result, states: passesPlus(-1)},

	{on: from90a, producer: dgemm16, holds: result, consumer: dgemm, touches: addend, states: always(9), when: otherAddend},
	{on: from90a, producer: dgemm16, holds: result, consumer: vector, touches: fetched, states: always(11)},
	{on: from90a, producer: dgemm16, holds: result, consumer: commonMemory, touches: source, states: always(18)},
	{on: from90a, producer: dgemm4, holds: result, consumer: dgemm, touches: addend, states: always(4)},
	{on: from90a, producer: dgemm4, holds: result, consumer: vector, touches: fetched, states: always(6)},
	{on: from90a, producer: dgemm4, holds: result, consumer: commonMemory, touches: source, states: always(9)},

	{on: gfx120x, producer: wmma, holds: result, consumer: wmma, touches: factor, states: always(1)},
	{on: gfx120x, producer: wmma, holds: result, consumer: notWMMA, touches: source | result, states: states{1, 2, 4, 8}},
	{on: gfx1250, producer: quickWMMA, holds: result, consumer: wmma, touches: source, states: always(5)},
	{on: gfx1250, producer: quickWMMA, holds: result, consumer: notWMMA, touches: source | result, states: always(4)},
	{on: gfx1250, producer: quickWMMA, holds: source, consumer: notWMMA, touches: result, states: always(4)},
	{on: gfx1250, producer: slowWMMA, holds: result, consumer: wmma, touches: source, states: always(9)},
	{on: gfx1250, producer: slowWMMA, holds: result, consumer: notWMMA, touches: source | result, states: always(8)},
	{on: gfx1250, producer: slowWMMA, holds: source, consumer: notWMMA, touches: result, states: always(8)},
}

// notChained is false for a DOT that accumulates onto the result of the same opcode.
func notChained(producer, consumer *Op) bool {
	return otherOpcode(producer, consumer) || otherAddend(producer, consumer)
}
