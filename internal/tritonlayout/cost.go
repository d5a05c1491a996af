package tritonlayout

import (
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// Instructions names the opcode, once merged, and counts the instructions of each wave.
func (t *Transfer) Instructions() (op *ldsmodel.Opcode, count int) {
	if t.IsPaired {
		op, _ = ldsmodel.PairOpcode(t.gpu.ID, t.Opcode)
		return op, 1 << len(t.repeats) / 2
	}
	return t.Opcode, 1 << len(t.repeats)
}

// LeastCycles is what the instructions would take with no conflicts, merged or not.
func (t *Transfer) LeastCycles() int {
	workItems := 1 << len(t.threads)
	twice := 2 * ldsmodel.LeastCost(t.gpu, t.Opcode, workItems).Cycles
	if pair, found := ldsmodel.PairOpcode(t.gpu.ID, t.Opcode); found {
		twice = min(twice, ldsmodel.LeastCost(t.gpu, pair, workItems).Cycles)
	}
	return twice << len(t.repeats) / 2
}

// Cost is the sum over all the instructions, under the hardware model. The effort counts the addresses that were priced.
func (t *Transfer) Cost() (sum ldsmodel.Cost, effort int) {
	if t.IsPaired {
		return t.PairedCost()
	}
	return t.sum(ldsmodel.HardwareCost)
}

// PairedCost is what Cost would be if the instructions were merged. MayPair must hold.
func (t *Transfer) PairedCost() (sum ldsmodel.Cost, effort int) {
	return t.sum(ldsmodel.HalfOfPairCost)
}

func (t *Transfer) sum(price func(target.Target, ldsmodel.Access) ldsmodel.Cost) (sum ldsmodel.Cost, effort int) {
	threads := t.threads.images()
	access := ldsmodel.Access{Opcode: t.Opcode, Addresses: make([]int64, len(threads))}
	for _, class := range t.classes() {
		for item, position := range threads {
			access.Addresses[item] = int64(t.shared.address(position ^ class.position))
		}
		c := price(t.gpu, access)
		sum.Cycles += class.count * c.Cycles
		sum.IssueCycles += class.count * c.IssueCycles
		sum.DataCycles += class.count * c.DataCycles
		sum.ConflictCycles += class.count * c.ConflictCycles
		sum.MisalignedCycles += class.count * c.MisalignedCycles
		sum.Ways = max(sum.Ways, c.Ways)
		if effort == 0 || c.Evidence < sum.Evidence {
			sum.Evidence = c.Evidence
		}
		effort += len(threads)
	}
	if t.shared.isUneven() {
		effort += effortPerInstruction << len(t.repeats)
	}
	return sum, effort
}

// effortPerInstruction is what finding an instruction's class takes, as a number of addresses priced.
const effortPerInstruction = 8

func (s *Shared) isUneven() bool { return s.pads != nil || s.addresses != nil }

// class is instructions that cost the same.
type class struct {
	position uint32 // of the first
	count    int
}

// classes groups the instructions. With no pads there is one class, because an XOR with a constant only renames the banks.
// With pads, the bits that no thread sets add a constant to every address, which matters only for alignment.
func (t *Transfer) classes() (classes []class) {
	s := t.shared
	if !s.isUneven() {
		return []class{{0, 1 << len(t.repeats)}}
	}
	indexes, varying := map[[2]uint32]int{}, t.threads.mask()
	if s.addresses != nil {
		varying = ^uint32(0)
	}
	for _, position := range t.repeats.images() {
		key := [2]uint32{position & varying, uint32(s.address(position&^varying) % max(t.Opcode.Bytes, 4))}
		if _, found := indexes[key]; !found {
			indexes[key], classes = len(classes), append(classes, class{position: position})
		}
		classes[indexes[key]].count++
	}
	return classes
}

// Sample is one instruction, which stands for so many.
type Sample struct {
	Positions []uint32 // of each work-item's first element
	Count     int
}

// Samples stand for all the instructions, before any merging: the first, and each whose number has one bit.
// Under a swizzle they conflict as the rest do, and if any two instructions have a bit's distance between them, so do two of these.
func (t *Transfer) Samples() []Sample {
	samples := []Sample{{t.threads.images(), 1<<len(t.repeats) - len(t.repeats)}}
	for _, basis := range t.repeats {
		positions := t.threads.images()
		for item := range positions {
			positions[item] ^= basis
		}
		samples = append(samples, Sample{positions, 1})
	}
	return samples
}
