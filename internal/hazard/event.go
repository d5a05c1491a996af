package hazard

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// An event is an instruction as the workarounds see it. Waits and the instructions of a fix are events too.
type event struct {
	*asm.Instruction

	// isVALU and isSALU follow LLVM, for which a copy into or out of LDS is a VALU, and a branch or a barrier is a SALU.
	isVALU, isSALU bool
	// sources and results are the registers that operands name, numbered in halves, since v0.l and v0.h are independent.
	// A result that is merged with its register's old value is a source too.
	sources, results []isa.Registers
	// readsSGPR says that it reads an SGPR or vcc.
	readsSGPR bool

	waitStates uint8
	drained    asm.Dependency // by an s_waitcnt_depctr
	wait       Wait           // if it is a wait for memory

	// selfMove is the move that a fix may put before a permlane.
	selfMove *event
}

func newEvent(in *asm.Instruction) *event {
	e := &event{Instruction: in, waitStates: uint8(max(in.Nops, 1)), drained: in.Drained()}
	e.isVALU = in.Has(isa.Vector | isa.IntoLDS | isa.FromLDS)
	e.isSALU = in.Has(isa.SALU|isa.Branch|isa.Barrier) || in.Op() == isa.GetBarrierState
	e.readsSGPR = ordinaryScalars.OverlapsAny(in.Reads)
	if e.isVALU {
		registers := make([]isa.Registers, 0, len(in.Writes)+len(in.Reads))
		e.results = appendResults(registers, in)
		e.sources = appendSources(e.results[len(e.results):], in)
	}
	if in.Has(isa.Permlane) {
		e.selfMove = synthetic(isa.VALU)
		if source, movable := movedOperand(in); movable {
			e.selfMove.sources = []isa.Registers{halvesOf(&source)}
			e.selfMove.results = e.selfMove.sources
		}
	}
	return e
}

func appendResults(list []isa.Registers, in *asm.Instruction) []isa.Registers {
	for i := range in.Dests {
		list = append(list, halvesOf(&in.Operands[i]))
	}
	if in.Second != nil {
		return appendResults(list, in.Second)
	}
	return list
}

func appendSources(list []isa.Registers, in *asm.Instruction) []isa.Registers {
	for i := range in.Operands {
		if o := &in.Operands[i]; o.Registers.Count > 0 && (i >= in.Dests || keepsOldValue(in, i)) {
			list = append(list, halvesOf(o))
		}
	}
	if in.Second != nil {
		return appendSources(list, in.Second)
	}
	return list
}

// keepsOldValue reports whether a destination is also an input.
func keepsOldValue(in *asm.Instruction, index int) bool {
	if index < len(in.Form.Operands) && in.Form.Operands[index].Read {
		return true
	}
	if in.Operands[index].Needs.Has(isa.LowHalf | isa.HighHalf) {
		return in.Has(isa.DPP)
	}
	return in.Has(isa.Merges) && in.Register(index).IsVector()
}

// halvesOf numbers an operand's registers in halves.
func halvesOf(o *asm.Operand) isa.Registers {
	switch first := 2 * o.Registers.First; {
	case o.Needs.Has(isa.LowHalf):
		return isa.Registers{First: first, Count: 1}
	case o.Needs.Has(isa.HighHalf):
		return isa.Registers{First: first + 1, Count: 1}
	default:
		return isa.Registers{First: first, Count: 2 * o.Registers.Count}
	}
}

// halves returns the registers of one operand, numbered in halves, or none if it is absent.
func (e *event) halves(operand int) isa.Registers {
	if operand >= len(e.Operands) {
		return isa.Registers{}
	}
	return halvesOf(&e.Operands[operand])
}

// synthetic returns the event of an instruction that has the given traits and no operands.
func synthetic(traits isa.Traits) *event {
	in := asm.NewBlank()
	in.Kind, in.Is = asm.Operation, traits
	return &event{Instruction: in, isVALU: traits.Has(isa.VALU), isSALU: traits.Has(isa.SALU), waitStates: 1}
}

// The instructions that fixes are made of.
var (
	scalarNopEvent  = synthetic(isa.Nop)
	scalarMoveEvent = synthetic(isa.SALU)
	waitEvent       = synthetic(isa.Wait)
	vectorNopEvent  = syntheticOf(isa.VectorNop, isa.VALU, 0)
	drainEvent      = syntheticOf(isa.WaitDependencies, isa.SALU, isa.ProgramControl)
)

func syntheticOf(operation isa.Operation, traits isa.Traits, tags isa.Tags) *event {
	e := synthetic(traits)
	e.Form = &isa.Form{Operation: operation, Traits: traits, Tags: tags}
	return e
}

// namesResultIn reports whether a destination operand has any of the registers.
func (e *event) namesResultIn(registers isa.Registers) bool {
	for i := range e.Dests {
		if e.Register(i).Overlaps(registers) {
			return true
		}
	}
	return false
}

// drainsVALU reports whether the event cannot issue until every VALU before it has written its VGPRs.
func (e *event) drainsVALU() bool { return e.Has(memory) || e.drained&asm.VaVdst != 0 }

// isBookkeeping reports whether the instruction only waits, or sets how later ones are issued.
// A compiler may put such an instruction between a workaround and the instruction that it is for.
func (e *event) isBookkeeping() bool {
	return e.Has(isa.Wait|isa.Nop) || e.Op() == isa.WaitDependencies || e.Op() == isa.DelayALU || e.Op() == isa.SetVGPRMSB
}
