package scheduler

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/hazard"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
	"ldsperf/internal/waitcount"
)

// Machine is what code is scheduled for: a GPU, with one model's rules for waits and hazards.
type Machine struct {
	timeline.Terms
	Model target.Model

	waits   *waitcount.Rules
	hazards *hazard.Rules
}

// NewMachine returns the machine that times code on the given terms.
func NewMachine(terms timeline.Terms, model target.Model) *Machine {
	return &Machine{Terms: terms, Model: model, waits: waitcount.For(terms.GPU.ID, model), hazards: hazard.For(terms.GPU, model)}
}

// Op is a line of code, with all that is needed to pad it and time it.
type Op struct {
	waitcount.Op
	// ID identifies the op within its problem.
	ID int
	// Chain numbers a group of ops that keep their order, such as a stream. Chains count from 0, and
	// an op may have one to itself. Longer chains give the search a better estimate of the time left.
	Chain int
	// Step is what the op costs the timeline, without any wait or nops.
	Step timeline.Step
	// Banks is the setting of s_set_vgpr_msb under which the op was written.
	Banks uint8
	// Inserted says that the op is not the problem's. It was added for the next op, whose ID it has.
	Inserted bool

	hazard *hazard.Op
}

// Prepare makes an op of a line. The caller then gives it its ID and chain, and a better Step if it knows the LDS addresses.
func (m *Machine) Prepare(in *asm.Instruction) Op {
	forHazards := in
	if isPrefix(in) { // it may be moved or dropped once the code is padded, so no hazard may count on it
		forHazards = asm.NewBlank()
	}
	return Op{Op: m.waits.Prepare(in), Step: m.StepOf(in, nil), hazard: new(m.hazards.Prepare(forHazards))}
}

// HasOpcode reports whether the op is printed as an instruction. Waits and nops are not: they are printed from their counts.
func (op *Op) HasOpcode() bool { return op.Kind == asm.Operation && !op.Has(isa.Wait|isa.Nop) }

// paddedStep is the op's step with the given wait, and a fix that takes so many issue slots. Those are timed as nops.
func (op *Op) paddedStep(wait waitcount.Counts, waitLines, fixSlots int) timeline.Step {
	step := op.Step
	step.Wait, step.WaitLines, step.Nops = wait, waitLines, op.Nops+fixSlots
	return step
}

// IsPrefix reports whether the op is an s_clause or an s_delay_alu, which speak of the instructions right after them.
func (op *Op) IsPrefix() bool { return isPrefix(op.Instruction) }

func isPrefix(in *asm.Instruction) bool { return in.Op() == isa.Clause || in.Op() == isa.DelayALU }
