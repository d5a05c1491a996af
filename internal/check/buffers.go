package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"ldsperf/internal/buffers"
	"ldsperf/internal/diag"
	"ldsperf/internal/lanes"
)

// Buffers proposes layouts. It does nothing unless the options ask for them.
var Buffers = &Analyzer{
	Name:     "buffers",
	Doc:      "groups the LDS accesses into buffers, and finds layouts that lessen their conflicts",
	Requires: []*Analyzer{Coverage, Banks, Time},
	Run:      adviseBuffers,
}

// Buffer is an array in the LDS, with the layouts that would serve it better.
type Buffer struct {
	*buffers.Buffer
	Workgroups int    // on a compute unit, as it is
	Reason     string // why it has no layouts, unless it needs none
	Layouts    []BufferLayout
	Narrower   *buffers.Narrower
	// NarrowerLayout is that of Narrower, if there is one.
	NarrowerLayout BufferLayout
	Warnings       []diag.Warning
}

// layoutEffort bounds the searches of one file, which otherwise have a bound only for each buffer.
const layoutEffort = 2e9

func adviseBuffers(ctx context.Context, p *Pass) error {
	if p.recorder == nil {
		return nil
	}
	given := p.extent.limit
	if p.extent.isOpen {
		given = 0
	}
	found, err := p.recorder.Buffers(ctx, p.Sites, given)
	if err != nil {
		return err
	}
	lds := ldsUse{Pass: p, bytes: p.Residency.Usage.LDSBytes}
	for _, b := range found {
		lds.bytes = max(lds.bytes, b.Start+b.Bytes)
	}
	p.Buffers = make([]*Buffer, len(found))
	unseen, room := p.whatIsUnseen(), lds.room()
	for i, b := range found {
		p.Buffers[i] = &Buffer{Buffer: b, Workgroups: lds.workgroups(0), Reason: unseen, Warnings: p.bufferWarnings(b)}
	}
	// The costliest go first, in case the effort runs out.
	for _, b := range slices.SortedStableFunc(slices.Values(p.Buffers), func(a, b *Buffer) int { return cmp.Compare(b.Cost.Conflicts, a.Cost.Conflicts) }) {
		if b.Reason == "" && b.Cost.Conflicts+b.Cost.Misaligned > 0 {
			if err := p.advise(ctx, b, lds, room); err != nil {
				return err
			}
		}
	}
	lds.warnOfOccupancy()
	return nil
}

func (p *Pass) advise(ctx context.Context, b *Buffer, lds ldsUse, room buffers.Room) error {
	switch {
	case b.HasTensorCopy:
		b.Reason = "a tensor copy lays it out, by its descriptor"
	case !b.CanSearch():
		b.Reason = "some of its accesses are misaligned in a way that no layout mends"
	case *p.searched > layoutEffort:
		b.Reason = "the file's other buffers took all the work that is allowed; pick one kernel"
	}
	if b.Reason != "" {
		return nil
	}
	advice, err := b.Advise(ctx, room)
	if err != nil {
		return err
	}
	*p.searched += advice.Effort
	b.Warnings, b.Layouts = append(b.Warnings, advice.Warnings...), make([]BufferLayout, len(advice.Proposals))
	for i, proposal := range advice.Proposals {
		if b.Layouts[i], err = p.weigh(ctx, b, proposal, lds); err != nil {
			return err
		}
	}
	if len(b.Layouts) == 0 {
		b.Reason = "no layout that was tried does better with these instructions"
	}
	if b.Narrower = advice.Narrower; b.Narrower != nil {
		// The prediction cannot say what more instructions would cost, so this layout has no savings.
		b.NarrowerLayout = p.newBufferLayout(b.Narrower.Proposal, lds)
	}
	return nil
}

// hidesAccesses has the kinds of incomplete finding behind which an LDS access may go unseen, with what each says of its line.
var hidesAccesses = map[string]string{
	unknownAddress:   "has addresses that are not known",
	"call":           "calls code that is not followed",
	"raw_words":      "is not decoded",
	"unknown_target": "branches to code that is not followed",
	"cut_off":        "ends a file that is cut off",
}

// whatIsUnseen says why some access may touch any buffer, if that is so. Moving the buffer would leave that access behind.
func (p *Pass) whatIsUnseen() string {
	const consequence = ", so an unknown access may touch this buffer"
	for _, f := range p.Findings {
		switch what := hidesAccesses[f.Kind]; {
		case f.Rule != diag.Incomplete:
		case what != "":
			return fmt.Sprintf("line %d %s%s", f.Line, what, consequence)
		case f.Kind == cutPath:
			return "the kernel runs too long to follow to its end" + consequence
		}
	}
	switch index, hasUnknown := p.recorder.Unknown(); {
	case hasUnknown:
		return fmt.Sprintf("line %d has executions whose addresses are not known%s", p.Kernel.Code[index].Line, consequence)
	case p.recorder.IsFull():
		return "the kernel has too many distinct accesses to keep" + consequence
	case p.Kernel.Function:
		return "this function's callers are not followed" + consequence
	}
	return ""
}

func (p *Pass) bufferWarnings(b *buffers.Buffer) (warnings []diag.Warning) {
	for _, index := range b.Instructions {
		if status, _ := p.Sites[index].Status(); status == lanes.Assumed {
			warnings = append(warnings, diag.Warningf(assumedAddress, "the addresses on line %d rest on a guess, and so do this buffer and its layouts", p.Kernel.Code[index].Line))
			break
		}
	}
	if b.IsShared {
		warnings = append(warnings, diag.Warningf("shared_bytes", "another buffer has some of these bytes at other times; remap only this one's lines"))
	}
	if b.HasDirectLoads && b.Tile.DirectLoadBytes != 0 {
		warnings = append(warnings, diag.Warningf("direct_loads", "loads fill it straight from memory, in order; under a layout, each lane must fetch the element that the inverse gives for its address"))
	}
	return warnings
}
