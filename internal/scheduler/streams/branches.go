package streams

import (
	"context"
	"slices"

	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/work"
)

// checkBranches refuses a branch that may or may not skip or repeat another stream's instruction, depending on the order.
func (p *Program) checkBranches(ctx context.Context, flow *ir.Flow) error {
	for _, block := range flow.Blocks {
		if block.Taken == ir.Nowhere {
			continue
		}
		if err := work.Spend(ctx, len(p.streams)); err != nil {
			return err
		}
		branch := p.entryOf(p.syncOrder[block.End-1])
		label := p.entryOf(p.syncOrder[flow.Blocks[block.Taken].First])
		if p.inOneTurn(branch, label) {
			continue
		}
		for _, e := range []*entry{label, branch} {
			if unordered := p.unorderedWith(e); unordered != nil {
				return e.errorf("unordered_control", "%s may come before or after this, and so inside or outside the code that the branch at %s skips or repeats; "+
					"have every stream name a sync here, or hold the branch lock from one end to the other", unordered, branch)
			}
		}
	}
	return nil
}

// inOneTurn reports whether an exclusive lock is held all the way between two entries.
func (p *Program) inOneTurn(a, b *entry) bool {
	endsTurn := func(e *entry) bool { return !e.heldAfter.isExclusive() }
	return a.stream() == b.stream() && !slices.ContainsFunc(p.streams[a.stream()][min(a.index, b.index):max(a.index, b.index)], endsTurn)
}

// unorderedWith finds an instruction that some orders put before an entry and others after it.
func (p *Program) unorderedWith(e *entry) *entry {
	for stream, entries := range p.streams {
		if stream == e.stream() {
			continue
		}
		for _, other := range entries[e.vectorClock[stream]:] {
			if e.precedes(other) || other.index >= p.endings[stream] {
				break
			}
			if other.HasOpcode() {
				return other
			}
		}
	}
	return nil
}

// ordinaryRegisters are all but the special ones. If the streams do not end the program, the code after them may read any of these.
var ordinaryRegisters = func() (set isa.RegisterSet) {
	for register := range uint16(isa.RegisterCount) {
		if !isa.Register(register).IsSpecial() {
			set.Add(isa.Register(register))
		}
	}
	return set
}()

// liveAtBranches maps the index of each branch to the registers that may be read after its label before they are written.
// Only those that the code it skips or repeats writes are kept: the others have the same value whichever way it goes.
func liveAtBranches(ctx context.Context, flow *ir.Flow) (map[int]*isa.RegisterSet, error) {
	live, err := flow.Liveness(ctx, ordinaryRegisters)
	if err != nil {
		return nil, err
	}
	written := make([]isa.RegisterSet, len(flow.Blocks))
	for b, block := range flow.Blocks {
		for _, in := range flow.Code[block.First:block.End] {
			written[b].Add(in.Writes...)
		}
	}
	atBranches := map[int]*isa.RegisterSet{}
	for b, block := range flow.Blocks {
		if block.Taken == ir.Nowhere {
			continue
		}
		first, end := min(b+1, block.Taken), max(b+1, block.Taken)
		if err := work.Spend(ctx, end-first); err != nil {
			return nil, err
		}
		var affected isa.RegisterSet
		for between := first; between < end; between++ {
			affected.Join(&written[between])
		}
		for i := range affected {
			affected[i] &= live.In[block.Taken][i]
		}
		atBranches[block.End-1] = &affected
	}
	return atBranches, nil
}
