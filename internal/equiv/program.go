package equiv

import (
	"context"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// role is the part that an element of the code plays in the proof.
type role uint8

const (
	anchor     role = iota
	padding         // it changes no register and no memory
	arithmetic      // its results depend only on its registers
	access          // it touches memory, or is a barrier
)

// program is one of the two kernels.
type program struct {
	*ir.Kernel

	flow     *ir.Flow
	code     []*asm.Instruction // the kernel's, with its shifts' workarounds undone
	roles    []role
	effects  []effect
	segments []segment

	// These are found only if some segment has changed.
	fullExec []bool
	liveAt   map[int]isa.RegisterSet // at the end of each segment
}

// segment is the code between two anchors.
type segment struct {
	body []int // the indexes of what is not padding
	end  int   // the index of the anchor that follows, or the code's length
}

func newProgram(k *ir.Kernel) (*program, error) {
	flow, err := ir.NewFlow(k.Code)
	if err != nil {
		return nil, err
	}
	p := &program{Kernel: k, flow: flow, code: slices.Clone(k.Code), roles: make([]role, len(k.Code)), effects: make([]effect, len(k.Code))}
	// Where one instruction can change the meaning of those after it, none may move.
	isRigid := slices.ContainsFunc(k.Code, governsOthers)
	for i, in := range k.Code {
		if p.roles[i], p.effects[i] = roleOf(in), effectOf(in); isRigid && p.roles[i] != padding {
			p.roles[i] = anchor
		}
	}
	p.undoShiftWorkarounds()
	var body []int
	for i, role := range p.roles {
		if role == anchor {
			p.segments, body = append(p.segments, segment{body: body, end: i}), nil
		} else if role != padding {
			body = append(body, i)
		}
	}
	p.segments = append(p.segments, segment{body: body, end: len(k.Code)})
	return p, nil
}

func governsOthers(in *asm.Instruction) bool {
	isPrefix := in.Has(isa.Vector) && len(in.Writes) == 0 && len(in.Operands) > 0 && in.Dests == 0
	return isPrefix || in.Tagged(isa.Untrackable) && in.Op() != isa.SetVGPRMSB
}

func roleOf(in *asm.Instruction) role {
	isHardware := func(r isa.Registers) bool { return r.First >= isa.FirstHardware }
	isSymbol := func(o asm.Operand) bool { return o.Kind == asm.Symbol }
	switch {
	case in.Kind != asm.Operation, in.Has(isa.Unknown), in.Verify() != nil:
		return anchor
	case isPadding(in):
		return padding
	case in.Has(isa.Control | isa.GetPC | isa.Message | isa.Export | isa.Interpolation | isa.CacheControl | isa.Image),
		in.Tagged(isa.ReadsClock | isa.AllocatesVGPRs), in.Op() == isa.GetHardwareReg,
		slices.ContainsFunc(in.Writes, isHardware), slices.ContainsFunc(in.Operands, isSymbol):
		return anchor
	case in.Has(isa.Load | isa.Store | isa.Atomic | isa.Barrier):
		return access
	case in.Has(isa.Vector|isa.SALU|isa.Shuffle) && len(in.Writes) > 0:
		return arithmetic
	}
	return anchor
}

func isPadding(in *asm.Instruction) bool {
	return in.Has(isa.Wait|isa.Nop) || in.IsIdle() || in.Op() == isa.Clause || in.Op() == isa.DelayALU || in.Op() == isa.WaitDependencies
}

// undoShiftWorkarounds finds each 64-bit shift whose amount has just been copied into its own
// destination, and makes it take the amount from where it was. The copy is then padding.
func (p *program) undoShiftWorkarounds() {
	previous := -1
	for i, in := range p.code {
		if p.roles[i] == padding {
			continue
		}
		if previous >= 0 && in.Tagged(isa.OneScalarSource) && len(in.Operands) == 3 && len(in.Reads) > 0 && p.code[previous].CopiesVGPR() {
			spare, amount := p.code[previous].Register(0), p.code[previous].Register(1)
			if spare == in.Register(1) && spare.Overlaps(in.Register(0)) && !spare.Overlaps(in.Register(2)) {
				direct := *in
				direct.Operands, direct.Reads = slices.Clone(in.Operands), slices.Clone(in.Reads)
				direct.Operands[1].Registers, direct.Reads[0] = amount, amount
				p.code[i], p.roles[previous] = &direct, padding
			}
		}
		previous = i
	}
}

func (p *proof) matchAnchors(context.Context) error {
	before, after := p.before.segments, p.after.segments
	for i := range min(len(before), len(after)) - 1 {
		a, b := p.before.code[before[i].end], p.after.code[after[i].end]
		if !isSame(a, b) {
			return differ(Control, "%q stands where %q did", b.Text, a.Text)
		}
		p.origin[after[i].end] = before[i].end
	}
	if len(before) != len(after) {
		return differ(Control, "there are %d labels, branches and other fixed points, and there were %d", len(after)-1, len(before)-1)
	}
	return nil
}

// isSame reports whether two instructions do the same thing with the same registers.
func isSame(a, b *asm.Instruction) bool {
	return slices.Equal(a.Reads, b.Reads) && slices.Equal(a.Writes, b.Writes) && string(appendShape(nil, a)) == string(appendShape(nil, b))
}
