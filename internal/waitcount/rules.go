package waitcount

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Rules are one model's account of one GPU's counters. The tracker reads only this table, and never asks which model it follows.
type Rules struct {
	gpu      target.ID
	counters [asm.Counters]counterRules

	// unordered are the instructions that may finish before older ones on their counters.
	unordered isa.Traits
	// knowsShuffles says that permutes and swizzles need not wait for loads into LDS.
	knowsShuffles bool
	// followsBranches says that waits are placed along every path, rather than in printed order.
	followsBranches bool
	// ordersByKind says that messages finish in order among themselves, and so do GDS accesses.
	ordersByKind bool
	// lenient is for judging finished code. It accepts some things that are safe though LLVM would wait,
	// and some that LLVM does though they are not proved safe, so that neither raises an alarm.
	lenient bool
}

// counterRules are the properties of one counter.
type counterRules struct {
	// queue is the counter whose queue this one's operations join. Counters that share a register may share a queue.
	queue asm.Counter
	// maximum is the largest value of the hardware's register, and largestCount the largest that the model prints.
	maximum, largestCount uint8

	// waitsAtMaximum says that a wait for the maximum is a real one. Elsewhere that count means no wait.
	waitsAtMaximum bool
	// saturates says that no more operations than the maximum are counted as pending.
	saturates bool
	// finishesWhenFull says that an operation has finished once the maximum of younger ones have issued, since a full counter blocks issue.
	finishesWhenFull bool
	// spoiledByUnordered says that while an unordered operation is pending, only a wait for 0 proves anything of the whole queue.
	// Otherwise that holds only for the unordered operation itself, and it does not count as younger than the others.
	spoiledByUnordered bool
	// writesInOrder says that results reach their registers in order, so that a load may overwrite a pending one.
	writesInOrder bool
}

// For returns a model's rules.
func For(gpu target.ID, model target.Model) *Rules {
	if model == target.RocRoller {
		return rocRollerRules(gpu)
	}
	return hardwareRules(gpu)
}

func hardwareRules(gpu target.ID) *Rules {
	isGFX9 := gpu.Generation() == target.GFX9
	r := &Rules{gpu: gpu, unordered: isa.SMEM | isa.Export, ordersByKind: true, knowsShuffles: true, followsBranches: true}
	if isGFX9 {
		r.unordered |= isa.Flat
	}
	for counter := range asm.Counters {
		r.counters[counter] = counterRules{
			queue:            Shared(gpu, counter),
			maximum:          uint8(counter.Maximum(gpu)),
			largestCount:     uint8(Maximum(gpu, target.Hardware, counter)),
			waitsAtMaximum:   isGFX9,
			saturates:        true,
			finishesWhenFull: isGFX9,
			writesInOrder:    counter == asm.LoadCounter && gpu.Generation() < target.GFX12,
		}
	}
	return r
}

// rocRollerRules keep a queue for each counter, even where the hardware has one register for two.
func rocRollerRules(gpu target.ID) *Rules {
	r := &Rules{gpu: gpu, unordered: isa.SMEM | isa.Global | isa.Scratch | isa.Flat}
	for counter := range asm.Counters {
		r.counters[counter] = counterRules{
			queue:              counter,
			maximum:            uint8(counter.Maximum(gpu)),
			largestCount:       uint8(Maximum(gpu, target.RocRoller, counter)),
			waitsAtMaximum:     gpu.Generation() == target.GFX9,
			spoiledByUnordered: true,
		}
	}
	r.counters[asm.VSCounter].queue = asm.StoreCounter // two names for the stores
	// rocRoller does not know these, so they work as the hardware's do.
	hardware := hardwareRules(gpu)
	for counter := range registerCounters.All() {
		r.counters[counter] = hardware.counters[counter]
	}
	return r
}

func (r *Rules) queueOf(counter asm.Counter) asm.Counter { return r.counters[counter].queue }
