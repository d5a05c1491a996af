package ldsmodel

import (
	"math/bits"
	"slices"
)

const (
	bankBytes = 4
	maxLanes  = 64
)

// bankSet has a bit for each bank. With 32 banks the upper half repeats the
// lower, so that one rotation wraps around either number of banks.
type bankSet = uint64

// firstBanks is the set that an access of so many dwords touches at address 0.
func firstBanks(dwords, banks int) bankSet {
	set := bankSet(1)<<dwords - 1
	if banks == 32 {
		set |= set << 32
	}
	return set
}

// banksAt moves the set from firstBanks to an address.
func banksAt(first bankSet, address int64) bankSet {
	return bits.RotateLeft64(first, int(address>>2))
}

// busiest returns the most requests that any bank has, and the banks that have
// as many. The number of requests is a multiple of 4, and at most 32.
//
// It counts for all banks at once: bit b of ones, twos and so on are the binary
// digits of bank b's count.
func busiest(requests []bankSet) (ways int, banks bankSet) {
	var ones, twos, fours, eights, sixteens, thirtyTwos bankSet
	isLong := len(requests) >= 16
	for ; len(requests) >= 4; requests = requests[4:] {
		var first, second, carry bankSet
		ones, first = addThree(ones, requests[0], requests[1])
		ones, second = addThree(ones, requests[2], requests[3])
		twos, carry = addThree(twos, first, second)
		fours, carry = fours^carry, fours&carry
		eights, carry = eights^carry, eights&carry
		sixteens, thirtyTwos = sixteens^carry, thirtyTwos|sixteens&carry
	}
	banks = ^bankSet(0)
	if isLong {
		ways, banks = keepLeaders(ways, banks, thirtyTwos)
		ways, banks = keepLeaders(ways, banks, sixteens)
	}
	ways, banks = keepLeaders(ways, banks, eights)
	ways, banks = keepLeaders(ways, banks, fours)
	ways, banks = keepLeaders(ways, banks, twos)
	return keepLeaders(ways, banks, ones)
}

func oneIfAny(banks bankSet) int {
	if banks != 0 {
		return 1
	}
	return 0
}

// addThree is a full adder, for all the banks at once.
func addThree(a, b, c bankSet) (sum, carry bankSet) {
	return a ^ b ^ c, a&b | (a^b)&c
}

// keepLeaders takes the next lower digit of the counts, and keeps the banks that still lead.
func keepLeaders(ways int, leaders, digit bankSet) (int, bankSet) {
	ahead := leaders & digit
	if ahead != 0 {
		leaders = ahead
	}
	return 2*ways + oneIfAny(ahead), leaders
}

// group is lanes that the LDS serves together, as a model shows them to an observer.
type group struct {
	firstWorkItem int // of the wave
	pass          int // which of a two-address opcode's addresses
	lanes         []uint8
	requests      []bankSet // by position in lanes; empty for a lane that makes none of its own
	ways          int
}

// newGroup copies the requests, so that the models' buffers can stay on the stack.
func newGroup(firstWorkItem, pass int, lanes []uint8, requests []bankSet, ways int) group {
	return group{firstWorkItem: firstWorkItem, pass: pass, lanes: lanes, requests: slices.Clone(requests), ways: ways}
}
