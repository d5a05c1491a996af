package streams

import (
	"context"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/waitcount"
	"ldsperf/internal/work"
)

// MSG_DEALLOC_VGPRS gives the wave's VGPRs back before it ends, so no stream may use one afterwards.

// holdBackReleases makes each such message wait until the other streams are done with their VGPRs.
func (p *Program) holdBackReleases(ctx context.Context) error {
	for _, e := range p.entries {
		if len(p.streams) < 2 || !e.ReleasesVGPRs(p.options.GPU.ID) || p.endsInItsTurn(e) {
			continue
		}
		if err := work.Spend(ctx, len(p.entries)); err != nil {
			return err
		}
		opener := p.openerOf(e)
		var lastUses []*entry
		for stream, entries := range p.streams {
			if stream == e.stream() {
				continue
			}
			var last *entry
			for _, other := range entries {
				if other.UsesVGPRs() && !opener.precedes(other) {
					last = other
					e.Explicit.Drain |= waitsBeforeRelease(other)
				}
			}
			if last != nil {
				lastUses = append(lastUses, last)
			}
		}
		if p.awaitedUses == nil {
			p.awaitedUses = map[*entry][]*entry{}
		}
		opener.awaitsUses, p.awaitedUses[opener] = true, lastUses
	}
	return nil
}

// waitsBeforeRelease lists the counters on which another stream's instruction must have finished:
// a load, which would write a register that is gone, or a store that may go to scratch.
func waitsBeforeRelease(e *entry) (counters waitcount.CounterSet) {
	for _, counter := range [...]asm.Counter{asm.LoadCounter, asm.DSCounter} {
		if e.Joins(counter) && e.Dests > 0 {
			counters |= 1 << counter
		}
	}
	if e.Joins(asm.StoreCounter) && e.Has(isa.Scratch|isa.Flat) {
		counters |= 1 << asm.StoreCounter
	}
	return counters
}

// endsInItsTurn reports whether s_endpgm follows an entry before any other stream can run.
func (p *Program) endsInItsTurn(e *entry) bool {
	for _, next := range p.streams[e.stream()][e.index:] {
		if next.Has(isa.EndProgram) {
			return true
		}
		if !next.heldAfter.isExclusive() {
			break
		}
	}
	return false
}

// openerOf returns the entry that leads the turn in which an entry is issued.
func (p *Program) openerOf(e *entry) *entry {
	for e.sync == nil && e.index > 0 && (e.heldBefore.isExclusive() || p.entries[e.ID-1].bindsNext) {
		e = p.entries[e.ID-1]
	}
	if e.sync != nil {
		return e.sync.lead()
	}
	return e
}

// awaitedUse returns another stream's use of a VGPR that must still come before an entry, or nil.
func (c *cursor) awaitedUse(e *entry) *entry {
	if !e.awaitsUses {
		return nil
	}
	uses := c.program.awaitedUses[e]
	if i := slices.IndexFunc(uses, func(use *entry) bool {
		return c.next[use.stream()] <= use.index && (e.sync == nil || use.sync != e.sync)
	}); i >= 0 {
		return uses[i]
	}
	return nil
}

// checkReleases refuses an order that runs straight on from the message to a VGPR, as a sync or the stream's own text can make it.
func (p *Program) checkReleases(order []*scheduler.Op) error {
	var release *scheduler.Op
	for _, op := range order {
		switch {
		case op.ReleasesVGPRs(p.options.GPU.ID):
			release = op
		case op.Has(isa.Control) && !op.Has(isa.Conditional):
			release = nil
		case release != nil && op.UsesVGPRs():
			return p.entryOf(op).errorf("vgprs_released", "it uses a VGPR after they are released at %s", p.entryOf(release))
		}
	}
	return nil
}
