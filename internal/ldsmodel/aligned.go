package ldsmodel

import "ldsperf/internal/target"

// The models count conflicts with busiest, in banks.go, which takes each request as a set of banks and so copes
// with any address. A search for layouts counts millions of phases, many of a few lanes, and all of them aligned.
// Aligned requests of one width either meet on all their banks or on none, so one bank can stand for each, and a
// plain histogram is faster there. TestWaysAgreesWithTheHardwareModel holds the two counters to the same answers.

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
	lastLane *[maxDwords]uint8 // for each dword, the last lane that asked for it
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

// subDwordWays lets the last lane that asks for a dword make the request for all of them.
func (c *PhaseCounter) subDwordWays(bankBits uint32, addresses []uint32) int {
	if c.lastLane == nil {
		c.lastLane = new([maxDwords]uint8)
	}
	// The table is never cleared, because each entry is written here before it is read below.
	lastLane := c.lastLane
	for lane, address := range addresses {
		lastLane[address/bankBytes%maxDwords] = uint8(lane)
	}
	var (
		requests Histogram
		most     uint32
	)
	for lane, address := range addresses {
		var request uint8 // adding 0 or 1 avoids a branch that could not be predicted
		if lastLane[address/bankBytes%maxDwords] == uint8(lane) {
			request = 1
		}
		bank := bankOf(address, bankBits)
		requests[bank] += request
		most = max(most, uint32(requests[bank]))
	}
	return int(most)
}
