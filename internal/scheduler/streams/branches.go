package scheduler

import (
	"context"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
)

// checkBranches refuses a branch that may or may not skip or repeat another stream's instruction, depending on the order.
func (p *Program) checkBranches(ctx context.Context, flow *ir.Flow) error {
	for _, block := range flow.Blocks {
		if block.Taken == ir.Nowhere {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		branch, label := p.reference[block.End-1], p.reference[flow.Blocks[block.Taken].First]
		if p.inOneTurn(branch, label) {
			continue
		}
		for _, e := range []*entry{label, branch} {
			if loose := p.unorderedWith(e); loose != nil {
				return e.fault("unordered_control", "%s may come before or after this, and so inside or outside the code that the branch at %s skips or repeats; "+
					"have every stream name a sync here, or hold the branch lock from one end to the other", loose, branch)
			}
		}
	}
	return nil
}

func (p *Program) inOneTurn(a, b *entry) bool {
	opens := func(e *entry) bool { return e.after&exclusive == 0 }
	return a.stream == b.stream && !slices.ContainsFunc(p.streams[a.stream][min(a.index, b.index):max(a.index, b.index)], opens)
}

// unorderedWith finds an instruction that some orders put before an entry and others after it.
func (p *Program) unorderedWith(e *entry) *entry {
	for stream, entries := range p.streams {
		if stream == e.stream {
			continue
		}
		for _, other := range entries[e.known[stream]:] {
			if e.precedes(other) || other.index >= p.endings[stream] {
				break
			}
			if other.hasOpcode() {
				return other
			}
		}
	}
	return nil
}

// ordinaryRegisters hold the results of code that stops short of the program's end.
var ordinaryRegisters = func() (set asm.RegisterSet) {
	for register := range uint16(asm.RegisterCount) {
		if !one(register).IsSpecial() {
			set.Add(one(register))
		}
	}
	return set
}()

// liveAtBranches maps the index of each branch to the registers that may be read after its label before they are written.
// Only those that the code it skips or repeats writes are kept: the others have the same value whichever way it goes.
func liveAtBranches(ctx context.Context, flow *ir.Flow) (map[int]*asm.RegisterSet, error) {
	live, written := make([]asm.RegisterSet, len(flow.Blocks)), make([]asm.RegisterSet, len(flow.Blocks))
	changed := make([]asm.RegisterSet, len(flow.Blocks)) // in whole or in part
	for b, block := range flow.Blocks {
		if block.Leaves {
			live[b] = ordinaryRegisters
		}
		for _, in := range slices.Backward(flow.Code[block.First:block.End]) {
			if !in.Has(asm.Merges) {
				live[b].Remove(in.Writes...)
				written[b].Add(in.Writes...)
			}
			live[b].Add(in.Reads...)
			changed[b].Add(in.Writes...)
		}
	}
	for stale := slices.Clone(flow.Order); len(stale) > 0; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		b := stale[len(stale)-1]
		stale = stale[:len(stale)-1]
		for _, predecessor := range flow.Blocks[b].Predecessors {
			through := live[b]
			for i := range through {
				through[i] &^= written[predecessor][i]
			}
			if live[predecessor].Join(&through) {
				stale = append(stale, predecessor)
			}
		}
	}
	atBranches := map[int]*asm.RegisterSet{}
	for b, block := range flow.Blocks {
		if block.Taken == ir.Nowhere {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var affected asm.RegisterSet
		for between := min(b+1, block.Taken); between < max(b+1, block.Taken); between++ {
			affected.Join(&changed[between])
		}
		for i := range affected {
			affected[i] &= live[block.Taken][i]
		}
		atBranches[block.End-1] = &affected
	}
	return atBranches, nil
}
