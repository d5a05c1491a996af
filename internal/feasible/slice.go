package feasible

import (
	"context"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// Slice is the part of a kernel that its branches depend on.
type Slice struct {
	flow     *ir.Flow
	waveSize int
	matters  []bool // by instruction
	// Only the registers that those instructions use have terms. Slot 0 is shared by all the others, and means nothing.
	slots     [isa.RegisterCount]uint16
	registers []int // by slot
}

// isOpaque reports whether an instruction may write registers that it does not name.
func isOpaque(in *asm.Instruction) bool {
	return in.Has(isa.Unknown|isa.Call) || in.Tagged(isa.WritesIndexed) || in.Op() == isa.SetIndexOff
}

// isPure reports whether an instruction gives the same result whenever it reads the same values.
func isPure(in *asm.Instruction) bool {
	const impure = isa.Merges | isa.SDWA | isa.WriteLane | isa.Indexed | isa.GetPC | isa.Message | isa.MFMA | isa.WMMA
	return in.Has(isa.SALU|isa.VALU) && !in.Has(impure) && in.Op() != isa.GetHardwareReg && len(in.Reads)+len(in.Sources()) > 0
}

// NewSlice follows the conditions of branches back to where they come from.
func NewSlice(ctx context.Context, flow *ir.Flow, waveSize int) (*Slice, error) {
	s := &Slice{flow: flow, waveSize: waveSize, matters: make([]bool, len(flow.Code)), registers: []int{ir.Nowhere}}
	through := func(block int, wanted isa.RegisterSet) isa.RegisterSet {
		b := &flow.Blocks[block]
		for i := b.End - 1; i >= b.First; i-- {
			in := flow.Code[i]
			s.matters[i] = isOpaque(in) || wanted.HasAny(in.Writes...)
			if s.matters[i] {
				wanted.Remove(in.Writes...)
			}
			if s.matters[i] && isPure(in) || in.Has(isa.Conditional) {
				wanted.Add(in.Reads...)
				s.number(in.Reads)
			}
		}
		return wanted
	}
	s.number([]isa.Registers{{First: isa.EXEC, Count: 2}})
	join := func(into *isa.RegisterSet, from isa.RegisterSet) bool { return into.Join(&from) }
	_, err := ir.Dataflow[isa.RegisterSet]{Through: through, Join: join}.Backward(ctx, flow)
	return s, err
}

func (s *Slice) number(list []isa.Registers) {
	for _, registers := range list {
		for register := registers.First; register < registers.End(); register++ {
			if s.slots[register] == 0 {
				s.slots[register] = uint16(len(s.registers))
				s.registers = append(s.registers, int(register))
			}
		}
	}
}

// Has reports whether a branch may depend on the instruction at an index.
func (s *Slice) Has(index int) bool { return s.matters[index] }

// Registers are those that have terms.
func (s *Slice) Registers() []int { return s.registers[1:] }
