package streams

import (
	"context"

	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/work"
)

// checkBanks refuses a stream whose VGPRs, after a label, would be in other banks by way of a branch than by falling through.
// Its registers are read off the text in order, which is right only where the two agree.
func (p *Program) checkBanks(ctx context.Context) error {
	// inherited says, by ID, that the setting before an entry is used before the stream changes it.
	inherited, switches := make([]bool, len(p.entries)), false
	for _, stream := range p.streams {
		used := false
		for i := len(stream) - 1; i >= 0; i-- {
			e := stream[i]
			used = e.DependsOnBanks() || used && !e.SetsBanks.All() && !e.Has(isa.EndProgram)
			inherited[e.ID], switches = used, switches || e.SetsBanks.Any()
		}
	}
	if !switches {
		return nil
	}
	flow, err := scheduler.FlowOf(p.syncOrder)
	if err != nil {
		return err
	}
	for _, block := range flow.Blocks {
		if block.Taken == ir.Nowhere {
			continue
		}
		if err := work.Spend(ctx, len(p.streams)); err != nil {
			return err
		}
		branch, label := p.entryOf(p.syncOrder[block.End-1]), p.entryOf(p.syncOrder[flow.Blocks[block.Taken].First])
		for stream := range p.streams {
			from, to := p.positionAt(branch, stream), p.positionAt(label, stream)
			if from != nil && to != nil && from.Banks != to.Banks && inherited[to.ID] {
				return branch.errorf("banks_at_branch", "stream %d has s_set_vgpr_msb %#x here, but %#x at the label (%s); set it after the label, or make the two agree",
					stream, from.Banks, to.Banks, label)
			}
		}
	}
	return nil
}

// positionAt returns where a stream stands when an entry is issued: its first entry that need not have come before.
func (p *Program) positionAt(e *entry, stream int) *entry {
	if stream == e.stream() {
		return e
	}
	entries := p.streams[stream]
	if e.sync != nil {
		for _, member := range e.sync.members {
			if member.stream() == stream {
				return member
			}
		}
	}
	if next := int(e.vectorClock[stream]); next < len(entries) {
		return entries[next]
	}
	return nil
}
