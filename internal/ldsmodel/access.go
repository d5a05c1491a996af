// Package ldsmodel says what LDS instructions cost: the cycles that the banks
// need for one access, and the stalls that the queues in front of them cause.
//
// There are two models with one mechanism. The LDS serves a wave one group of
// lanes at a time, and a group takes as many cycles as its busiest bank has
// requests. rocRoller's groups are runs of lanes, and every lane is a request.
// The hardware's are the measured phases, and lanes that ask for the same dword
// make one request.
package ldsmodel

import (
	"cmp"

	"ldsperf/internal/target"
)

// Inactive stands for the address of a lane that EXEC disables.
const Inactive int64 = -1

// Access is one LDS instruction as a workgroup executes it.
type Access struct {
	Opcode    *Opcode
	Addresses []int64  // in bytes, one per work-item; none is negative but Inactive
	Offsets   [2]int64 // in bytes, added to the addresses; the second only by a two-address opcode
}

// Cost is the price of an access, in hardware cycles, over all its addresses.
type Cost struct {
	Cycles           int // what each repetition takes when the access is issued back to back
	IssueCycles      int // what a wave takes to hand the access to the LDS
	DataCycles       int // what the banks take to serve it
	ConflictCycles   int
	Ways             int      // cycles of the worst group
	MisalignedCycles int      // what the slow path for misaligned addresses adds to DataCycles
	Evidence         Evidence // how well the hardware model's phases are known
}

// CostOf prices an access under either model. An error's pointer is relative to the access.
func CostOf(gpu target.Target, model target.Model, a Access) (Cost, error) {
	if model == target.Hardware {
		return HardwareCost(gpu, a), nil
	}
	return RocRollerCost(gpu.ID, a)
}

// Then is the cost of one access followed by another. The zero Cost is that of no access.
func (c Cost) Then(next Cost) Cost {
	return Cost{
		Cycles: c.Cycles + next.Cycles, IssueCycles: c.IssueCycles + next.IssueCycles, DataCycles: c.DataCycles + next.DataCycles,
		ConflictCycles: c.ConflictCycles + next.ConflictCycles, MisalignedCycles: c.MisalignedCycles + next.MisalignedCycles,
		Ways: max(c.Ways, next.Ways), Evidence: min(cmp.Or(c.Evidence, next.Evidence), next.Evidence),
	}
}

func (c *Cost) addGroup(ways int) {
	c.DataCycles += ways
	c.ConflictCycles += ways - 1
	c.Ways = max(c.Ways, ways)
}
