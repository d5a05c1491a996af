package buffers

import (
	"slices"

	"ldsperf/internal/layout"
	"ldsperf/internal/ldsmodel"
)

// Cost is what a buffer's accesses cost over all their executions.
type Cost struct {
	Figures
	ByInstruction []InstructionCost // in the order of the buffer's instructions
}

// Figures are sums of cycles, weighted by executions.
type Figures struct {
	Cycles, Conflicts, Misaligned float64
	// MergedConflicts is the most conflicts that a compiler can leave by merging further accesses.
	MergedConflicts float64
}

func (f *Figures) add(weight float64, c ldsmodel.Cost, mergedConflicts int) {
	f.Cycles += weight * float64(c.Cycles)
	f.Conflicts += weight * float64(c.ConflictCycles)
	f.Misaligned += weight * float64(c.MisalignedCycles)
	f.MergedConflicts += weight * float64(mergedConflicts)
}

// InstructionCost is one instruction's part of a Cost.
type InstructionCost struct {
	Figures
	First ldsmodel.Cost // of its first execution
}

// placement is a way to run a buffer's parts: with their offsets remapped, and perhaps split into narrower pieces.
type placement struct {
	offsets  []int64 // the new one for each old one; nil leaves them as they are
	pieces   []piece
	mayMerge []bool // by piece, or nil
}

// piece is the bytes of a part that one instruction accesses.
type piece struct {
	part   *part
	opcode *ldsmodel.Opcode
	skip   int // the bytes of the part that come before it
}

func (b *Buffer) asItIs() placement {
	pieces := make([]piece, len(b.parts))
	for i := range b.parts {
		pieces[i] = piece{part: &b.parts[i], opcode: b.parts[i].opcode}
	}
	return placement{pieces: pieces}
}

func (b *Buffer) narrowed(n *layout.Narrower) []piece {
	pieces := make([]piece, len(n.Accesses))
	for i, origin := range n.Origins {
		pieces[i] = piece{part: &b.parts[origin], opcode: n.Accesses[i].Opcode}
		if i > 0 && origin == n.Origins[i-1] {
			pieces[i].skip = pieces[i-1].skip + n.Bytes
		}
	}
	return pieces
}

// address is where a byte of the buffer goes.
func (b *Buffer) address(at *placement, address int) int64 {
	if at.offsets == nil {
		return int64(address)
	}
	return int64(b.Start) + at.offsets[address-b.Start]
}

// price asks the hardware model about the remapped addresses, so that no figure rests on the shape that was inferred.
//
// A compiler that has merged two accesses is taken to do so again wherever it can. One that has not, may.
func (b *Buffer) price(at placement) Cost {
	gpu, cost := b.Tile.GPU, Cost{ByInstruction: make([]InstructionCost, len(b.Instructions))}
	for i, piece := range at.pieces {
		p := piece.part
		if p.isCopy {
			continue
		}
		access := ldsmodel.Access{Opcode: piece.opcode, Addresses: slices.Clone(p.addresses)}
		if piece.opcode == p.opcode {
			access.Offsets = p.offsets
		}
		for item, address := range p.active {
			access.Addresses[item] = b.address(&at, address+piece.skip)
		}
		mayMerge := at.mayMerge != nil && at.mayMerge[i]
		c := ldsmodel.HardwareCost(gpu, access)
		merged := c.ConflictCycles
		if isHalf := p.toOtherHalf != 0 && piece.opcode == p.opcode; isHalf && (mayMerge || b.staysPaired(&at, p)) {
			c = ldsmodel.HalfOfPairCost(gpu, access)
			merged = c.ConflictCycles
		} else if mayMerge {
			merged = max(merged, ldsmodel.HalfOfPairCost(gpu, access).ConflictCycles)
		}

		place, _ := slices.BinarySearch(b.Instructions, p.index)
		own := &cost.ByInstruction[place]
		cost.add(p.weight, c, merged)
		own.add(p.weight, c, merged)
		if p.execution == &p.executions[0] {
			own.First = own.First.Then(c)
		}
	}
	return cost
}

// staysPaired reports whether a two-address instruction can still reach a part and its other half. If that is in another buffer, it may.
func (b *Buffer) staysPaired(at *placement, p *part) bool {
	distance := 0
	for _, address := range p.active {
		other := address + int(p.toOtherHalf)
		if at.offsets == nil || other < b.Start || other >= b.Start+b.Bytes {
			return true
		}
		own := int(b.address(at, other) - b.address(at, address))
		if distance != 0 && own != distance {
			return false
		}
		distance = own
	}
	return ldsmodel.CanPair(p.opcode, distance)
}
