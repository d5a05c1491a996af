package ldsmodel

import (
	"slices"

	"ldsperf/internal/target"
)

// HardwareCost prices an access as the GPU's counters and timings would. Lanes
// beyond the LDS, and those missing from the last wave, count as inactive. It does not allocate.
func HardwareCost(gpu target.Target, a Access) Cost { return hardwareCost(gpu, a, nil) }

func hardwareCost(gpu target.Target, a Access, observe func(group)) Cost {
	op := a.Opcode
	cost := Cost{IssueCycles: portCycles(gpu, 1+op.Sent), Evidence: evidenceFor(gpu, op)}
	counter := waveCounters.Get().(*waveCounter)
	for start := 0; start < len(a.Addresses); start += gpu.WaveSize {
		addresses := a.Addresses[start:min(start+gpu.WaveSize, len(a.Addresses))]
		for pass, offset := range a.Offsets[:op.Addresses()] {
			if observe == nil && len(addresses) == gpu.WaveSize && counter.addAligned(&cost, gpu, op, addresses, offset) {
				continue
			}
			w := wave{op: op, firstWorkItem: start, pass: pass}
			w.load(gpu, addresses, offset)
			w.serve(&cost, observe)
		}
	}
	waveCounters.Put(counter)
	port := max(cost.IssueCycles, portCycles(gpu, op.Returned))
	pairs := (gpu.Waves(len(a.Addresses)) + 1) / 2
	cost.Cycles = max(port*pairs, cost.DataCycles+cost.MisalignedCycles)
	return cost
}

// portCycles is how long a wave needs the port to move so many registers one way.
// A SIMD takes 16 lanes a cycle however wide the port is.
func portCycles(gpu target.Target, registers int) int {
	return max(registers*bankBytes*gpu.WaveSize/ldsUnits[gpu.Family()].portBytes, gpu.WaveSize/16)
}

// wave is one wave's pass through the banks.
type wave struct {
	op                  *Opcode
	firstWorkItem, pass int
	phases              Phases
	misaligned          bool
	// The next two are indexed by a lane's position in phases.Order.
	dwords   [maxLanes]uint32
	requests [maxLanes]bankSet
}

func (w *wave) load(gpu target.Target, addresses []int64, offset int64) {
	w.phases = PhasesOf(gpu, w.op)
	var (
		first   = firstBanks(w.op.dwords(), w.phases.Banks)
		end     = addressEnd(gpu, w.op, offset)
		allBits int64
	)
	for i, lane := range w.phases.Order {
		if int(lane) < len(addresses) && uint64(addresses[lane]) < end {
			address := addresses[lane] + offset
			w.dwords[i%maxLanes], w.requests[i%maxLanes] = uint32(address>>2), banksAt(first, address)
			allBits |= address
		}
	}
	w.misaligned = allBits&int64(fastAlignment(gpu.ID, w.op)-1) != 0
	if !w.misaligned && allBits&int64(w.op.Alignment()-1) != 0 {
		w.phases = ldsUnits[gpu.Family()].splitTransposed.forWave(gpu.WaveSize)
	}
}

// addressEnd is the lowest address that reaches past the LDS. Inactive, read as unsigned, is higher still.
func addressEnd(gpu target.Target, op *Opcode, offset int64) uint64 {
	return uint64(max(int64(gpu.LDSBytes()-op.Bytes+1)-offset, 0))
}

// fastAlignment is the least alignment that avoids the slow path.
func fastAlignment(gpu target.ID, op *Opcode) int {
	if op.Transposed && op.Bytes == 8 && ldsUnits[gpu.Family()].splitTransposed != nil {
		return bankBytes
	}
	return op.Alignment()
}

func (w *wave) serve(cost *Cost, observe func(group)) {
	size := w.phases.Lanes
	for start := 0; start < len(w.phases.Order); start += size {
		ways := w.phaseCycles(start)
		cost.addGroup(ways)
		if observe != nil {
			observe(newGroup(w.firstWorkItem, w.pass, w.phases.Order[start:start+size], w.requests[start:start+size], ways))
		}
	}
	if w.misaligned {
		cost.MisalignedCycles += w.slowPathCycles()
		cost.Evidence = Assumed
	}
}

// phaseCycles is how long the banks need for the phase that begins at a position in phases.Order.
// A phase takes a cycle even with no lane active.
func (w *wave) phaseCycles(start int) int {
	if w.misaligned {
		return 1
	}
	end := start + w.phases.Lanes
	requests := w.requests[start:end]
	ways, _ := busiest(requests)
	// Atomics on one address take turns; other lanes share the dword.
	if ways > 1 && w.op.Kind != Atomic && mergeEqual(requests, w.dwords[start:end]) {
		ways, _ = busiest(requests)
	}
	return max(ways, 1)
}

// slowPathCycles is what serving one lane a cycle adds to one cycle a phase.
// Lanes served alone cannot conflict, so the conflict counter does not see it.
func (w *wave) slowPathCycles() int {
	active := 0
	for _, request := range w.requests {
		if request != 0 {
			active++
		}
	}
	return max(active-len(w.phases.Order)/w.phases.Lanes, 0)
}

// mergeEqual clears each request for a dword that an earlier one asks for, and reports whether there was any.
func mergeEqual(requests []bankSet, dwords []uint32) (merged bool) {
	var seen [256]uint8 // An open-addressed hash table. It holds a position plus one, so that 0 is an empty slot.
	for i, dword := range dwords {
		if requests[i] == 0 {
			continue
		}
		slot := uint8(dword * 0x9e3779b1 >> 24)
		for seen[slot] != 0 && dwords[seen[slot]-1] != dword {
			slot++
		}
		if seen[slot] != 0 {
			requests[i], merged = 0, true
		}
		seen[slot] = uint8(i + 1)
	}
	return merged
}

// HardwareRequest is the load on the queues of an access that costs so much for
// a workgroup of so many waves, which all issue it in step.
func HardwareRequest(op *Opcode, cost Cost, waves int) Request {
	sharers := queueSharers(waves)
	return Request{IssueCycles: cost.IssueCycles * sharers, BusyCycles: cost.Cycles, dataRegisters: op.Sent, sharers: sharers}
}

// LeastCost is HardwareCost for a workgroup whose addresses have no conflict:
// the cost to assume when they are not known.
func LeastCost(gpu target.Target, op *Opcode, workItems int) Cost {
	return HardwareCost(gpu, Access{Opcode: op, Addresses: noActiveLanes[:workItems]})
}

// noActiveLanes is the addresses of a workgroup in which every lane is inactive.
var noActiveLanes = slices.Repeat([]int64{Inactive}, target.MaxWorkgroupSize)

// PortCycles is how long one wave's access needs its pair of SIMDs' port: to send its address and data, and to get its result.
func PortCycles(gpu target.Target, op *Opcode) (send, receive int) {
	return portCycles(gpu, 1+op.Sent), portCycles(gpu, op.Returned)
}
