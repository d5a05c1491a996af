package check

import (
	"context"
	"maps"
	"slices"
	"sort"

	"ldsperf/internal/buffers"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/timeline/cu"
)

// BufferLayout is a proposal with what it does to the kernel.
type BufferLayout struct {
	buffers.Proposal
	Workgroups int // on a compute unit, if no other buffer changes
	// Saving is the cycles that a workgroup would gain, at the present occupancy. It is nil if that is not predicted.
	Saving *int
	Loops  []LoopSaving
}

// LoopSaving is what a layout saves in one iteration of a loop, outside its inner loops.
type LoopSaving struct {
	Loop                   *cu.Loop
	ConflictCycles, Cycles int
}

func (p *Pass) newBufferLayout(proposal buffers.Proposal, lds ldsUse) BufferLayout {
	l := BufferLayout{Proposal: proposal, Workgroups: lds.workgroups(proposal.ExtraBytes)}
	if l.Parted != nil {
		l.Warnings = append(l.Warnings, diag.Warningf("parts_neighbours",
			"lines %d and %d access neighbouring bytes, which this layout puts apart; if the source has them as one vector, access it in pieces of at most %d bytes",
			p.Kernel.Code[l.Parted[0]].Line, p.Kernel.Code[l.Parted[1]].Line, l.VectorBytes))
	}
	return l
}

// weigh simulates the kernel with the bank cycles that a proposal gives each instruction.
func (p *Pass) weigh(ctx context.Context, b *Buffer, proposal buffers.Proposal, lds ldsUse) (BufferLayout, error) {
	l, innermost := p.newBufferLayout(proposal, lds), p.Flow.Nest().Innermost
	changes, conflicts := map[int][]cu.Change{}, map[int]float64{} // by the header of a loop, or ir.Nowhere
	for i, index := range b.Instructions {
		before, after := b.Cost.ByInstruction[i], proposal.Cost.ByInstruction[i]
		saved := before.Conflicts + before.Misaligned - after.Conflicts - after.Misaligned
		place, isListed := slices.BinarySearchFunc(p.Accesses, index, func(a Access, index int) int { return a.Index - index })
		if saved == 0 || !isListed || p.Accesses[place].Cost == nil {
			continue
		}
		access := &p.Accesses[place]
		block := sort.Search(len(p.Flow.Blocks), func(block int) bool { return p.Flow.Blocks[block].End > index })
		header, cycles := innermost[block], meanBankCycles(access)-whole(saved/float64(max(access.Total.Executions, 1)))
		changes[header] = append(changes[header], cu.Change{Index: index, BankCycles: max(cycles, 1)})
		conflicts[header] += before.Conflicts - after.Conflicts
	}

	total := 0.0
	for _, header := range slices.Sorted(maps.Keys(changes)) {
		saving, err := p.Timing.WhatIfAll(ctx, changes[header])
		if err != nil {
			return l, err
		}
		total += saving
		if i := slices.IndexFunc(p.Timing.Loops, func(loop cu.Loop) bool { return loop.Header == header && loop.Iterations > 0 }); i >= 0 && header != ir.Nowhere {
			loop := &p.Timing.Loops[i]
			l.Loops = append(l.Loops, LoopSaving{Loop: loop, ConflictCycles: whole(conflicts[header] / loop.Iterations), Cycles: whole(saving / loop.Iterations)})
		}
	}
	l.Saving = new(whole(total))
	return l, nil
}

// ldsUse is the LDS that a workgroup takes: what is stated, or else as far as its buffers reach.
type ldsUse struct {
	*Pass
	bytes int
}

// workgroups is how many fit on a compute unit if each takes so many bytes more.
func (u ldsUse) workgroups(extraBytes int) int {
	usage := u.Residency.Usage
	usage.LDSBytes = u.bytes + extraBytes
	return min(u.Residency.Workgroups, u.Kernel.GPU.Occupancy(usage).Workgroups)
}

func (u ldsUse) room() buffers.Room {
	most, now := max(u.Kernel.GPU.LDSBytes()-u.bytes, 0), u.workgroups(0)
	return buffers.Room{Most: most, Free: sort.Search(most, func(extra int) bool { return u.workgroups(extra+1) < now })}
}

// warnOfOccupancy flags each layout that costs a workgroup: alone, or if every other buffer that has layouts grows by as much.
func (u ldsUse) warnOfOccupancy() {
	movable := 0
	for _, b := range u.Buffers {
		if len(b.Layouts) > 0 || b.Narrower != nil {
			movable += b.Bytes
		}
	}
	for _, b := range u.Buffers {
		warn := func(l *BufferLayout) {
			all := l.ExtraBytes * movable / b.Bytes
			switch together := u.workgroups(all); {
			case l.Workgroups < b.Workgroups:
				l.Warnings = append(l.Warnings, diag.Warningf("lowers_occupancy", "it takes the LDS from %d to %d bytes, and the workgroups on a compute unit from %d to %d",
					u.bytes, u.bytes+l.ExtraBytes, b.Workgroups, l.Workgroups))
			case together < b.Workgroups:
				l.Warnings = append(l.Warnings, diag.Warningf("may_lower_occupancy", "padding the other buffers alike takes the LDS from %d to %d bytes, and the workgroups on a compute unit from %d to %d",
					u.bytes, u.bytes+all, b.Workgroups, together))
			}
		}
		for i := range b.Layouts {
			warn(&b.Layouts[i])
		}
		warn(&b.NarrowerLayout)
	}
}

// Cure is a layout of a buffer, by their indexes.
type Cure struct{ Buffer, Layout int }

// CuresOf returns the layouts that together leave an instruction with no conflict and no misalignment,
// however it is merged: the first that does so for each of its buffers. It returns nil if there are none.
func (r *Result) CuresOf(index int) (cures []Cure) {
	for i, b := range r.Buffers {
		place, found := slices.BinarySearch(b.Instructions, index)
		isClear := func(c *buffers.Cost) bool {
			return c.ByInstruction[place].MergedConflicts+c.ByInstruction[place].Misaligned == 0
		}
		if !found || isClear(&b.Cost) {
			continue
		}
		layout := slices.IndexFunc(b.Layouts, func(l BufferLayout) bool { return isClear(&l.Cost) })
		if layout < 0 {
			return nil
		}
		cures = append(cures, Cure{Buffer: i, Layout: layout})
	}
	return cures
}
