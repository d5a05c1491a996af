package ir

import (
	"context"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// FullExec says, for each element of a kernel's code, whether every lane is sure to be active there. Only
// then does a vector instruction replace a register's value; elsewhere the inactive lanes keep theirs.
//
// It follows the masks that are saved and restored around divergent code. WholeWaves says that the launch fills
// every wave. Without that, code that sets exec to a constant may use more lanes than it began with.
func (k *Kernel) FullExec(ctx context.Context, flow *Flow, wholeWaves bool) ([]bool, error) {
	isFull := make([]bool, len(k.Code))
	exec := isa.Registers{First: isa.EXEC, Count: uint16(k.GPU.WaveSize / 32)}
	hidesMasks := func(in *asm.Instruction) bool {
		return k.IsStrayJump(in) || !wholeWaves && exec.OverlapsAny(in.Writes) && slices.ContainsFunc(in.Operands, isConstant)
	}
	if k.Function || slices.ContainsFunc(k.Code, hidesMasks) {
		return isFull, nil
	}
	// The state is the scalar registers that may lack some lane.
	scalars := isa.Registers{First: isa.FirstSGPR, Count: isa.SCC - isa.FirstSGPR}
	var atEntry isa.RegisterSet
	atEntry.Add(scalars)
	atEntry.Remove(exec)
	_, err := Dataflow[isa.RegisterSet]{
		Through: func(block int, partial isa.RegisterSet) isa.RegisterSet {
			if block == 0 {
				partial.Join(&atEntry)
			}
			for i := flow.Blocks[block].First; i < flow.Blocks[block].End; i++ {
				if in := k.Code[i]; in.Has(isa.Unknown|isa.Call|isa.Indexed) || !flow.reached[block] {
					partial.Add(scalars)
				}
				isFull[i] = !partial.HasAny(exec) // The last visit has the final state.
				followMasks(&partial, k.Code[i], exec)
			}
			return partial
		},
		Join: func(into *isa.RegisterSet, from isa.RegisterSet) bool { return into.Join(&from) },
	}.Forward(ctx, flow)
	return isFull, err
}

func isConstant(o asm.Operand) bool { return o.Kind == asm.Integer }

func followMasks(partial *isa.RegisterSet, in *asm.Instruction, exec isa.Registers) {
	hasEveryLane := func(o asm.Operand) bool {
		return isConstant(o) && o.Value == -1 || o.Registers.Count > 0 && !partial.HasAny(o.Registers)
	}
	resultIsFull := in.Tagged(isa.ScalarMove|isa.ScalarOr) && slices.ContainsFunc(in.Sources(), hasEveryLane) ||
		in.Tagged(isa.SavesEXEC) && !partial.HasAny(exec)
	for _, written := range in.Writes {
		if !written.IsVector() && written.First < isa.SCC {
			partial.Add(written)
		}
	}
	if resultIsFull && (!in.Tagged(isa.SavesEXEC) || !in.Register(0).Overlaps(exec)) {
		partial.Remove(in.Register(0))
	}
}
