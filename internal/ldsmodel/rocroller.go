package ldsmodel

import (
	"ldsperf/internal/diag"
	"ldsperf/internal/target"
)

// InRocRoller reports whether rocRoller's model covers the opcode: it takes
// reads and writes of whole dwords at one address.
func (o *Opcode) InRocRoller() bool {
	return o.Kind != Atomic && o.Bytes >= bankBytes && o.OffsetUnit == 0
}

// runs says how rocRoller divides an access: into runs of so many lanes, over so many banks.
type runs struct{ lanes, banks int }

// runsByDwords has a row for each width of 1 to 4 dwords.
type runsByDwords [4]runs

var (
	narrowRuns = runsByDwords{{16, 32}, {8, 32}, {4, 32}, {4, 32}}
	wideRuns   = runsByDwords{{16, 32}, {16, 64}, {4, 32}, {8, 64}}
)

// rocRollerRuns is narrow for all but gfx950's reads.
func rocRollerRuns(gpu target.ID, op *Opcode) runs {
	if op.Kind == Read && gpu.Family() == target.CDNA4 {
		return wideRuns[op.dwords()-1]
	}
	return narrowRuns[op.dwords()-1]
}

// RocRollerCost prices an access as rocRoller does, or says why its model cannot. It does not allocate.
func RocRollerCost(gpu target.ID, a Access) (Cost, error) {
	op := a.Opcode
	if !op.InRocRoller() {
		return Cost{}, diag.At(diag.Invalidf("not_modelled", "rocRoller's model covers only single b32, b64, b96 and b128 reads and writes; for %s use %s", op.Name, diag.HardwareModel), "opcode")
	}
	shape := rocRollerRuns(gpu, op)
	if n := len(a.Addresses); n == 0 || n&(shape.lanes-1) != 0 {
		return Cost{}, diag.At(diag.Invalidf("partial_group", "%d addresses do not fill whole lane groups; for %s on %s send a multiple of %d, or use %s", n, op.Name, gpu, shape.lanes, diag.HardwareModel), "addresses")
	}
	cost := Cost{IssueCycles: SlotCycles * (1 + op.Sent)}
	// The offset moves every lane alike, so it can go into the set that each lane's address turns.
	first := banksAt(firstBanks(op.dwords(), shape.banks), a.Offsets[0])
	var allBits int64
	for start := 0; start < len(a.Addresses); start += shape.lanes {
		var (
			ways int
			bits int64
		)
		switch addresses := a.Addresses[start:]; shape.lanes {
		case 4:
			ways, bits = busiestOfFour(first, (*[4]int64)(addresses))
		case 8:
			ways, bits = busiestOfEight(first, (*[8]int64)(addresses))
		default:
			ways, bits = busiestOfSixteen(first, (*[16]int64)(addresses))
		}
		cost.addGroup(ways)
		allBits |= bits
	}
	if allBits%bankBytes != 0 {
		return Cost{}, firstUnmodelledAddress(a.Addresses)
	}
	cost.Cycles = max(cost.IssueCycles, cost.DataCycles)
	return cost, nil
}

// rocRollerGroups shows the runs of an access that RocRollerCost has accepted.
func rocRollerGroups(gpu target.ID, a Access, observe func(group)) {
	shape := rocRollerRuns(gpu, a.Opcode)
	requests := make([]bankSet, shape.lanes)
	for start := 0; start < len(a.Addresses); start += shape.lanes {
		for i := range requests {
			requests[i] = banksAt(firstBanks(a.Opcode.dwords(), shape.banks), a.Addresses[start+i]+a.Offsets[0])
		}
		ways, _ := busiest(requests)
		observe(newGroup(start, 0, inOrder[:shape.lanes], requests, ways))
	}
}

func firstUnmodelledAddress(addresses []int64) error {
	for i, address := range addresses {
		if address == Inactive {
			return diag.At(diag.Invalidf("not_modelled", "work-item %d is inactive, which rocRoller's model does not cover; use %s", i, diag.HardwareModel), "addresses", i)
		}
		if address%bankBytes != 0 {
			return diag.At(diag.Invalidf("misaligned", "work-item %d has address %d; use a multiple of 4, or %s", i, address, diag.HardwareModel), "addresses", i)
		}
	}
	return nil
}

// rocRoller counts waves of 64 on every target.
const rocRollerWave = 64

// RocRollerRequest is the load that rocRoller's model puts on the queues for an
// access by a whole workgroup, with one address for each work-item.
func RocRollerRequest(gpu target.ID, a Access) (Request, error) {
	cost, err := RocRollerCost(gpu, a)
	if err != nil {
		return Request{}, err
	}
	waves := len(a.Addresses) / rocRollerWave
	// Two waves stand for the workgroup: the others are taken to repeat their pattern.
	if len(a.Addresses) > 2*rocRollerWave {
		a.Addresses = a.Addresses[:2*rocRollerWave]
		cost, _ = RocRollerCost(gpu, a) // whole groups of what was just accepted
	}
	busy := cost.DataCycles
	if waves > 1 && groupsCanPairUp(gpu, a) {
		busy /= 2
	}
	sharers := queueSharers(waves)
	return Request{IssueCycles: cost.IssueCycles * sharers, BusyCycles: busy * sharers, dataRegisters: a.Opcode.Sent, sharers: sharers}, nil
}

// groupsCanPairUp reports whether, at some fixed lag, no group shares a bank with
// the one that lags it. Two waves running that far apart are served at once.
func groupsCanPairUp(gpu target.ID, a Access) bool {
	shape := rocRollerRuns(gpu, a.Opcode)
	first := firstBanks(a.Opcode.dwords(), shape.banks)
	var buffer [2 * rocRollerWave / 4]bankSet
	touched := buffer[:len(a.Addresses)/shape.lanes]
	for i, address := range a.Addresses {
		touched[i/shape.lanes] |= banksAt(first, address+a.Offsets[0])
	}
	for lag := 1; lag < len(touched); lag++ {
		var shared bankSet
		for i, banks := range touched {
			shared |= banks & touched[(i+lag)%len(touched)]
		}
		if shared == 0 {
			return true
		}
	}
	return false
}
