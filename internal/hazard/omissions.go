package hazard

import (
	"slices"

	"ldsperf/internal/target"
)

// omissions are hazards that neither llc 22 nor rocRoller pads. docs/hazards.md has their sources.
var omissions = slices.Concat([]rule{
	{on: gfx9, producer: vector, holds: written, within: scalars, consumer: vector, touches: zeroFlag, states: always(5)},
	{on: gfx9, producer: setsVSkip, holds: sideEffect, within: mode, consumer: getsHardwareReg, touches: settingRead, states: always(2)},
	{on: gfx9, producer: setsVSkipBit, holds: settingWrite, consumer: anyVector, states: always(2)},
}, unforwardedAddend(gfx950, func(producer, consumer *Op) bool {
	return sameAddend(producer, consumer) && (otherOpcode(producer, consumer) || otherPasses(producer, consumer))
}))

// hardwareOmissions are further hazards that llc 22 misses, on pairs for which rocRoller has a figure of its own.
var hardwareOmissions = slices.Concat([]rule{
	{on: gfx94x, producer: offsetStore, holds: wideData, consumer: vector, touches: result, states: always(1)},
	{on: from90a, producer: dot, holds: result, consumer: mfma, touches: source, states: always(3)},
}, unforwardedAddend(gfx90a|gfx942, func(producer, consumer *Op) bool {
	return sameAddend(producer, consumer) && otherPasses(producer, consumer)
}))

func otherPasses(producer, consumer *Op) bool {
	return producer.columns[target.Hardware] != consumer.columns[target.Hardware]
}
