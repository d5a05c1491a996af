package lanes

import (
	"context"
	"errors"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// needs are the registers whose values may reach an address, a branch or EXEC.
type needs struct {
	// A vector instruction writes only the active lanes. So it ends the need for a
	// register only if EXEC stays as it is until the use, and no other lane is read.
	active, everyLane isa.RegisterSet
}

func (n *needs) join(other *needs) bool {
	grew := n.active.Join(&other.active)
	return n.everyLane.Join(&other.everyLane) || grew
}

// use is how much of what an instruction writes is needed. Most of a kernel is unused.
type use uint8

const (
	used use = iota
	usedButForSCC
	unused
)

// findUses has an element for each instruction.
func (p *program) findUses(ctx context.Context) ([]use, error) {
	// With indexed registers, any instruction may write any of them.
	if slices.ContainsFunc(p.Code, func(in *asm.Instruction) bool { return in.Op() == isa.SetIndexOn }) {
		return make([]use, len(p.Code)), nil
	}
	uses := slices.Repeat([]use{unused}, len(p.Code))
	// The last pass through a block starts from its final state, so its verdicts are the ones left.
	through := func(block int, n needs) needs {
		b := &p.Blocks[block]
		for i := b.End - 1; i >= b.First; i-- {
			needsSCC := n.active.HasAny(isa.Register(isa.SCC))
			switch runs := n.passBack(p.Code[i], p.sites[i] != nil, p.apertures); {
			case runs && needsSCC:
				uses[i] = used
			case runs:
				uses[i] = usedButForSCC
			}
		}
		return n
	}
	join := func(into *needs, from needs) bool { return into.join(&from) }
	_, err := ir.Dataflow[needs]{Through: through, Join: join}.Backward(ctx, p.Flow)
	if _, tooTangled := errors.AsType[*diag.Error](err); tooTangled {
		return make([]use, len(p.Code)), nil // running every step is slower, but as right
	}
	return uses, err
}

var execRegisters = isa.Registers{First: isa.EXEC, Count: 2}

// passBack turns what is needed after an instruction into what is needed before it, and reports whether it must run.
func (n *needs) passBack(in *asm.Instruction, isSite bool, apertures apertureUse) (runs bool) {
	setsEXEC, mayBeSpill := execRegisters.OverlapsAny(in.Writes), in.Has(isa.Scratch) || in.Has(isa.Buffer) && !in.Has(isa.IntoLDS)
	mayBeSpill = mayBeSpill || in.Has(isa.Flat) && apertures.mayBePrivate
	if in.Has(isa.Buffer) && in.Register(1).Count > 0 && !apertures.mayBePrivate {
		// It has an address for each lane, so all that matters is whether it goes to private memory.
		mayBeSpill = false
		n.active.Add(in.Register(2))
	}
	// These write more than their operands say.
	clobbers := in.Has(isa.Unknown|isa.Call) || in.Has(isa.Store|isa.Atomic) && !in.Has(isa.LDS|isa.Global) || in.Has(isa.Indexed)
	runs = setsEXEC || clobbers || n.active.HasAny(in.Writes...) || n.everyLane.HasAny(in.Writes...)

	inEveryLane := in.Has(isa.ReadLane|isa.WriteLane|isa.DPP|isa.Permlane|isa.Shuffle) || in.Has(isa.Store) && mayBeSpill
	if setsEXEC || in.Has(isa.Unknown) {
		for register := range n.active[:isa.FirstSGPR/64] {
			n.everyLane[register] |= n.active[register]
		}
	}
	if runs && !keepsOldBits(in) {
		n.active.Remove(in.Writes...)
	}
	switch {
	case in.Has(isa.Conditional), runs && (!in.Has(isa.LDS|isa.VectorMemory) || mayBeSpill || in.Has(isa.Shuffle) || mayReadSegment(in)):
		n.active.Add(in.Reads...)
		for _, read := range in.Reads {
			if inEveryLane && read.IsVector() {
				n.everyLane.Add(read)
			}
		}
	case isSite && in.Has(isa.Flat|isa.FromLDS|isa.Tensor):
		n.active.Add(in.Reads...)
	case isSite:
		n.active.Add(isa.Registers{First: isa.M0, Count: 1}, in.Register(in.Dests))
	}
	return runs
}

// mayReadSegment reports whether a vector load is narrow enough to be one of the workgroup's size, or of an argument.
func mayReadSegment(in *asm.Instruction) bool {
	return in.Has(isa.Global|isa.Flat) && in.Dests == 1 && in.Register(0).Count == 1
}

// keepsOldBits errs towards yes: on some targets a 16-bit result leaves the other half alone.
func keepsOldBits(in *asm.Instruction) bool {
	return in.Has(isa.Merges|isa.SDWA|isa.Permlane) || in.Has(isa.VALU) && in.Tagged(isa.Is16Bit)
}
