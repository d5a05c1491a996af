package hazard

import (
	"cmp"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Op is a line as the rules see it. It may be shared, and must not change while a Window holds it.
type Op struct {
	// Registers hashed to bits: two ops that have no bucket in common have no hazard.
	heldBuckets, touchedBuckets uint64
	produces, consumes          ruleSet

	rules    *Rules
	in       *asm.Instruction
	event    *event // for the workarounds; nil on gfx9, and for a line that is no instruction
	operands []operand
	opcode   opcode // of a matrix or DOT instruction

	states  uint8    // that it takes itself
	reach   uint8    // the most states that it asks of a later instruction
	horizon uint8    // the most states that an earlier instruction may ask of it
	columns [2]uint8 // of states, by whose passes
	hides   role     // for the rules that heed only the nearest holder
	bridges bool     // some rule wants it between a producer and a consumer
	clause  clauseKind
	stores  bool
}

// operandSet has a bit for each of an op's operands.
type operandSet uint16

// maxOperands is more than any line that assembles has, with its implicit ones.
const maxOperands = 16

// everyBucket is shared by the rules that need no register in common.
const everyBucket = 1 << 63

// Prepare classifies a line of any kind. A wait, a label, a directive and a comment take no wait state of their own.
func (r *Rules) Prepare(in *asm.Instruction) Op {
	op := Op{rules: r, in: in}
	if in.Kind != asm.Operation || in.Has(isa.Wait) {
		return op
	}
	op.states = uint8(max(in.Nops, 1))
	if r.workarounds != nil {
		op.event = newEvent(in)
	}
	if len(r.list) == 0 && r.replayed == 0 || in.Has(isa.Nop) {
		return op
	}
	var buffer [maxOperands]operand
	operands := appendOperands(buffer[:0], in)
	op.operands = make([]operand, min(len(operands), maxOperands))
	copy(op.operands, operands)
	if in.Has(isa.MFMA | isa.WMMA | isa.DOT) {
		passes := in.Passes(target.Hardware)
		op.columns[target.Hardware] = column(passes)
		op.columns[target.RocRoller] = column(cmp.Or(in.Passes(target.RocRoller), passes))
		op.opcode = identify(in)
	}
	if in.Has(r.replayed) {
		op.clause, op.stores = clauseOf(in), in.Has(isa.Store|isa.Atomic|isa.IntoLDS)
	}
	op.matchRules(in)
	return op
}

// PrepareAll classifies each line of some code.
func (r *Rules) PrepareAll(code []*asm.Instruction) []*Op {
	ops := make([]*Op, len(code))
	for i, in := range code {
		ops[i] = new(r.Prepare(in))
	}
	return ops
}

func (op *Op) matchRules(in *asm.Instruction) {
	rules := op.rules
	var held, touched operandSet
	op.produces, held = rules.producers.find(in, op.operands)
	op.consumes, touched = rules.consumers.find(in, op.operands)
	for number := range bitsOf(op.produces) {
		r := &rules.list[number]
		if op.reach = max(op.reach, uint8(r.statesAfter(op))); r.nearest {
			op.hides |= r.holds
		}
	}
	for number := range bitsOf(op.consumes) {
		op.horizon = max(op.horizon, rules.list[number].states.most())
	}
	op.bridges = in.Has(rules.between)

	if op.touchedBuckets = everyBucket; op.produces&rules.consumers.anyOperands != 0 {
		op.heldBuckets = everyBucket
	}
	for i := range bitsOf(held) {
		op.heldBuckets |= op.operands[i].Buckets()
	}
	for i := range bitsOf(touched) {
		op.touchedBuckets |= op.operands[i].Buckets()
	}
}

// overlapping returns the operands that have one of the roles and one of the registers.
func (op *Op) overlapping(roles role, registers isa.Registers) (operands operandSet) {
	for i, o := range op.operands {
		if o.roles&roles != 0 && o.Overlaps(registers) {
			operands |= 1 << i
		}
	}
	return operands
}

// first returns the registers of the first operand in a role, or none.
func (op *Op) first(roles role) isa.Registers {
	for _, o := range op.operands {
		if o.roles&roles != 0 {
			return o.Registers
		}
	}
	return isa.Registers{}
}

// opcode is what makes two matrix or DOT instructions the same, for the rules that let one follow its like at once.
type opcode struct {
	operation isa.Operation
	encoding  isa.Encoding // a DOT's encodings are opcodes of their own
}

func identify(in *asm.Instruction) opcode {
	if in.Has(isa.DOT) {
		return opcode{in.Op(), in.Form.Encoding}
	}
	return opcode{operation: in.Form.Unscaled()}
}

// nops returns the fix that passes so many wait states before the op. From gfx11 on, a vector instruction takes v_nop.
func (op *Op) nops(waitStates int) Fix {
	if op.rules.gpu.Generation() >= target.GFX11 && op.clause == noClause {
		return Fix{VectorNops: uint8(waitStates)}
	}
	return Fix{Nops: uint8(waitStates)}
}
