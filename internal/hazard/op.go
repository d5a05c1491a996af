package hazard

import (
	"cmp"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Op is a line as the rules see it. It may be shared, and must not change while a Window holds it.
type Op struct {
	// The registers that the op holds as a producer, and touches as a consumer, each hashed
	// to a bit. A producer and a consumer that have no bit in common have no hazard.
	heldBuckets, touchedBuckets uint64
	// The rules in which the op can be the producer, and the consumer.
	produces, consumes ruleSet

	rules    *Rules
	in       *asm.Instruction
	event    *event // for the workarounds; nil on gfx9, and for a line that is no instruction
	operands []operand
	opcode   opcode // of a matrix or DOT instruction

	states     uint8 // the wait states that it takes itself
	mostAfter  uint8 // the most wait states that it asks of a later instruction
	mostBefore uint8 // the most wait states that an earlier instruction may ask of it
	// columns says, for each model's figure for its passes, which entry of a rule's states applies.
	columns [2]uint8
	// Some rules count only the nearest MFMA that holds a register. This op hides
	// any older one from those rules, for the registers that it holds in these roles.
	hides role
	// isBetween says that the op makes a hazard of some pairs, by lying between them.
	isBetween bool
	clause    clauseKind
	stores    bool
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
		op.mostAfter = max(op.mostAfter, uint8(r.statesAfter(op)))
		if r.nearest {
			op.hides |= r.holds
		}
	}
	for number := range bitsOf(op.consumes) {
		op.mostBefore = max(op.mostBefore, rules.list[number].states.most())
	}
	op.isBetween = in.Has(rules.between)

	op.touchedBuckets = everyBucket
	if op.produces&rules.consumers.anyOperands != 0 {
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
