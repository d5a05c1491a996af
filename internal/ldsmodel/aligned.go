package ldsmodel

import (
	"math"
	"sync"

	"ldsperf/internal/target"
)

// The models count conflicts with busiest, in banks.go, which takes each request as a set of banks and so copes
// with any address. But nearly all of a kernel's addresses are aligned, and so are all those of a search for layouts.
// Aligned requests of one width either meet on all their banks or on none, so one bank can stand for each, and a
// plain histogram takes half the time. The tests hold the two ways of counting to the same answers.

// The most banks that any LDS has, and the most lanes that it serves in one phase.
const (
	MaxBanks      = 64
	MaxPhaseLanes = 32
)

// Banking says how the aligned addresses of one opcode fall into banks.
type Banking struct {
	// BankBits are the bits of an address that choose the bank which stands for its request.
	BankBits uint32
	// SubDword says that lanes may ask for different bytes of one dword, which is a single request.
	SubDword bool
}

// BankingOf returns an opcode's banking on a GPU.
func BankingOf(gpu target.Target, op *Opcode) Banking {
	period := PhasesOf(gpu, op).Banks * bankBytes
	return Banking{BankBits: uint32(period - max(op.Alignment(), bankBytes)), SubDword: op.Bytes < bankBytes}
}

// Histogram is how many requests each bank has had in one phase. The zero value has had none.
type Histogram [MaxBanks]uint8

// Add counts a request for an address, and returns how many its bank now has.
func (h *Histogram) Add(address, bankBits uint32) uint32 {
	bank := bankOf(address, bankBits)
	h[bank]++
	return uint32(h[bank])
}

// bankOf ends with a remainder that changes nothing, but spares its callers a bounds check.
func bankOf(address, bankBits uint32) uint32 { return address & bankBits / bankBytes % MaxBanks }

// PhaseCounter counts the cycles of phases whose addresses are aligned.
// The zero value is ready to use. It keeps scratch memory, so it is not safe for concurrent use.
type PhaseCounter struct {
	marks *waveCounter // made when first needed
}

// maxDwords is a power of two, and at least the size of any LDS.
const maxDwords = 1 << 17

// Ways is the most requests that any bank has, and so the cycles that the phase takes.
// Give an address once however many lanes share it, unless the opcode is an atomic, whose lanes take turns.
func (c *PhaseCounter) Ways(b Banking, addresses []uint32) int {
	if b.SubDword {
		return c.subDwordWays(b.BankBits, addresses)
	}
	var (
		requests Histogram
		most     uint32
	)
	for _, address := range addresses {
		most = max(most, requests.Add(address, b.BankBits))
	}
	return int(most)
}

// subDwordWays lets the first lane that asks for a dword make the request for all of them.
func (c *PhaseCounter) subDwordWays(bankBits uint32, addresses []uint32) int {
	if c.marks == nil || c.marks.phase == math.MaxUint16 {
		c.marks = new(waveCounter)
	}
	c.marks.phase++
	var (
		askedIn, mark = &c.marks.askedIn, c.marks.phase
		requests      [MaxBanks * bankBytes]uint8 // by a bank's first byte, which saves a shift
		most          uint32
	)
	for _, address := range addresses {
		bank, dword := uint8(address&bankBits), address/bankBytes%maxDwords
		count := uint32(requests[bank])
		if askedIn[dword] != mark {
			count++
		}
		askedIn[dword], requests[bank], most = mark, uint8(count), max(most, count)
	}
	return int(most)
}

// UnsharedWays is Ways for a phase in which no two lanes share a dword. Each lane asks for an element of a
// table that has only the low byte of each address, which holds its bank. Inlined, the loop would run out of registers.
//
//go:noinline
func (b Banking) UnsharedWays(lowBytes []uint8, elements []uint32) int {
	var (
		banks    [MaxPhaseLanes]uint8
		requests [MaxBanks * bankBytes]uint8
		most     uint32
	)
	// Some processors start no load until they know where every earlier store goes. One loop would take those over twice as long.
	for lane, element := range elements {
		banks[lane] = lowBytes[element] & uint8(b.BankBits)
	}
	for _, bank := range banks[:len(elements)] {
		count := uint32(requests[bank]) + 1
		requests[bank], most = uint8(count), max(most, count)
	}
	return int(most)
}

// waveCounter counts whole waves for the hardware model.
type waveCounter struct {
	// askedIn has, for each dword, the last phase that asked for it. Phases are numbered on from one wave to the next, so it is seldom cleared.
	askedIn [maxDwords]uint16
	phase   uint16
}

var waveCounters = sync.Pool{New: func() any { return new(waveCounter) }}

// addAligned adds the phases of a full wave to a cost. If some address is not aligned, it adds nothing and returns false.
func (c *waveCounter) addAligned(cost *Cost, gpu target.Target, op *Opcode, addresses []int64, offset int64) bool {
	if c.phase > math.MaxUint16-maxLanes {
		*c = waveCounter{}
	}
	var (
		phases   = PhasesOf(gpu, op)
		bankBits = uint32(phases.Banks*bankBytes - max(op.Alignment(), bankBytes))
		end      = addressEnd(gpu, op, offset)
		sum      = *cost
		allBits  uint32
	)
	for start := 0; start < len(phases.Order); start += phases.Lanes {
		c.phase++
		mark := c.phase
		if op.Kind == Atomic { // Its lanes take turns even on one dword, so none leaves a mark.
			mark = 0
		}
		ways, bits := c.ways(phases.Order[start:][:phases.Lanes], addresses, end, uint32(offset), bankBits, mark)
		sum.addGroup(ways)
		allBits |= bits
	}
	if allBits&uint32(op.Alignment()-1) != 0 {
		return false
	}
	*cost = sum
	return true
}

// ways counts one phase, and also returns its addresses ORed together.
func (c *waveCounter) ways(lanes []uint8, addresses []int64, end uint64, offset, bankBits uint32, mark uint16) (ways int, allBits uint32) {
	var requests Histogram
	most, phase := uint32(1), c.phase
	for _, lane := range lanes {
		if uint64(addresses[lane]) >= end {
			continue
		}
		address := uint32(addresses[lane]) + offset
		asked, request := &c.askedIn[address/bankBytes%maxDwords], uint8(0)
		if *asked != phase {
			request = 1
		}
		bank := bankOf(address, bankBits)
		requests[bank] += request
		*asked, most, allBits = mark, max(most, uint32(requests[bank])), allBits|address
	}
	return int(most), allBits
}
