package equiv

import (
	"context"

	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

var everyRegister = isa.Registers{First: 0, Count: isa.RegisterCount}

// replaces reports whether a write leaves nothing of what some registers held, in any lane.
func (p *program) replaces(index int, written isa.Registers) bool {
	return !written.IsVector() || p.fullExec[index] && !p.code[index].MayKeepOldBits()
}

// findLiveness finds the registers whose values may still matter at the end of each segment.
func (p *program) findLiveness(ctx context.Context, wholeWaves bool) (err error) {
	if p.fullExec, err = p.FullExec(ctx, p.flow, wholeWaves); err != nil {
		return err
	}
	p.liveAt = map[int]isa.RegisterSet{}
	_, err = ir.Dataflow[isa.RegisterSet]{
		Through: p.backThrough,
		Join:    func(into *isa.RegisterSet, from isa.RegisterSet) bool { return into.Join(&from) },
	}.Backward(ctx, p.flow)
	return err
}

// backThrough records what is live before each anchor of a block. Its last visit has the final answer.
func (p *program) backThrough(block int, live isa.RegisterSet) isa.RegisterSet {
	b := &p.flow.Blocks[block]
	if b.Leaves {
		live.Add(everyRegister)
	}
	if b.End == len(p.code) {
		p.liveAt[b.End] = live
	}
	for i := b.End - 1; i >= b.First; i-- {
		in := p.code[i]
		if p.roles[i] == padding {
			continue
		}
		for _, written := range in.Writes {
			if p.replaces(i, written) && written.First < isa.FirstHardware { // A hardware register is written a field at a time.
				live.Remove(written)
			}
		}
		if live.Add(in.Reads...); in.Has(isa.Unknown | isa.Call | isa.Indexed) {
			live.Add(everyRegister)
		}
		if p.roles[i] == anchor {
			p.liveAt[i] = live
		}
	}
	return live
}

func (p *proof) compareLiveness() error {
	for s, segment := range p.before.segments {
		before, after := p.before.liveAt[segment.end], p.after.liveAt[p.after.segments[s].end]
		for r := uint16(0); before != after; r++ {
			if register := isa.Register(r); before.HasAny(register) != after.HasAny(register) {
				return differ(Live, "%s is live at %q in only one of the two", register, p.before.code[min(segment.end, len(p.before.code)-1)].Text)
			}
		}
	}
	return nil
}
