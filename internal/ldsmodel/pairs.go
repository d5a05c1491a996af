package ldsmodel

import (
	"fmt"

	"ldsperf/internal/target"
)

var verbs = map[Kind]string{Read: "read", Write: "write"}

// PlainOpcode returns the ordinary read or write of so many bytes, a multiple of 4, at one address.
func PlainOpcode(gpu target.ID, kind Kind, bytes int) (*Opcode, bool) {
	op, found := opcodeTables[gpu]().byName[fmt.Sprintf("ds_%s_b%d", verbs[kind], 8*bytes)]
	return op, found
}

// IsPlain reports whether an opcode is one that PlainOpcode returns.
func (o *Opcode) IsPlain() bool {
	return o.Kind != Atomic && o.Bytes >= bankBytes && o.OffsetUnit == 0 && !o.Transposed && !o.FromM0
}

// PairOpcode returns the two-address opcode into which a compiler may merge two uses of an opcode, if there is one.
func PairOpcode(gpu target.ID, op *Opcode) (*Opcode, bool) {
	if !op.IsPlain() {
		return nil, false
	}
	pair, found := opcodeTables[gpu]().byName[fmt.Sprintf("ds_%s2_b%d", verbs[op.Kind], 8*op.Bytes)]
	return pair, found
}

// HalfOfPairCost is an access's share of the two-address instruction that it makes with
// another like it. The access's opcode must have a PairOpcode.
func HalfOfPairCost(gpu target.Target, a Access) Cost {
	a.Opcode, _ = PairOpcode(gpu.ID, a.Opcode)
	a.Offsets[1] = a.Offsets[0]
	c := HardwareCost(gpu, a)
	c.Cycles, c.IssueCycles, c.DataCycles = c.Cycles/2, c.IssueCycles/2, c.DataCycles/2
	c.ConflictCycles, c.MisalignedCycles = c.ConflictCycles/2, c.MisalignedCycles/2
	return c
}

// CanPair reports whether a two-address opcode, or its form with a stride of 64, can reach two addresses that are so far apart.
func CanPair(op *Opcode, distance int) bool {
	const largestOffset, stride = 255, 64
	steps := max(distance, -distance) / op.Bytes
	return distance != 0 && distance%op.Bytes == 0 && (steps <= largestOffset || steps%stride == 0 && steps/stride <= largestOffset)
}
