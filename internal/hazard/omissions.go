package hazard

import (
	"ldsperf/internal/target"
)

// omissions are the hazards that llc 22 does not pad. docs/hazards.md has their sources.
var omissions = []rule{
	{name: ZeroFlag, on: gfx9, producer: vector, holds: written, within: scalars, consumer: vector, touches: zeroFlag, states: always(5)},
	{name: VSkip, on: gfx9, producer: setsVSkip, holds: sideEffect, within: mode, consumer: getsHardwareReg, touches: settingRead, states: always(2)},
	{name: VSkip, on: gfx9, producer: setsVSkipBit, holds: settingWrite, consumer: anyVector, states: always(2)},
	{name: WideStoreData, on: gfx94x, producer: offsetStore, holds: wideData, consumer: vector, touches: result, states: always(1)},
	{name: DOTResult, on: from90a, producer: dot, holds: result, consumer: mfma, touches: source, states: always(3)},
}

// llc 22 takes a whole result to be forwarded as the next MFMA's addend whatever the two opcodes are.
// It is not if their passes differ or, on gfx950, if their opcodes do.

func notForwarded(producer, consumer *Op) bool {
	return otherAddend(producer, consumer) || otherPasses(producer, consumer)
}

func notForwardedOnGFX950(producer, consumer *Op) bool {
	return notForwarded(producer, consumer) || otherOpcode(producer, consumer)
}

func otherPasses(producer, consumer *Op) bool {
	return producer.columns[target.Hardware] != consumer.columns[target.Hardware]
}
