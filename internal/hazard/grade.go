package hazard

import "ldsperf/internal/isa"

// Doubt is why a hazard may do no harm. The audit makes such a hazard a warning, and a schedule still pads it.
// docs/hazards.md has the evidence.
type Doubt uint8

// The doubts.
const (
	Certain         Doubt = iota
	RoutinelyBroken       // kernels that AMD ships break the rule all the time
	Rewritten             // a scalar instruction has replaced the producer's result
	HeldUp                // an instruction in between stalls the wave for longer than the rule counts it
	NotPaddedByLLVM       // LLVM 22's own output has such code
)

// IsRoutinelyBroken reports whether kernels that AMD ships break the hazard's rule so often that no case of it is certain.
func (n Name) IsRoutinelyBroken() bool {
	switch n {
	case SGPRThenMask, M0ThenLDSLoad, PackedResult, VGPRThenDPPOperand, TransCoexecution:
		return true
	}
	return false
}

func (n Name) doubt() Doubt {
	if n.IsRoutinelyBroken() {
		return RoutinelyBroken
	}
	return Certain
}

// nameOf returns the name of the hazard that a rule finds between two instructions.
// Four of LLVM's rules each take in a case that AMD's own kernels treat as safe, and that case has a name of its own.
func (r *rule) nameOf(producer, consumer *Op) Name {
	switch {
	case r.name == SGPRThenVALU && readsOnlyAsMask(producer, consumer):
		return SGPRThenMask
	case r.name == M0Write && consumer.in.Has(isa.IntoLDS):
		return M0ThenLDSLoad
	case r.name == PartialResult && producer.in.Tagged(isa.ReadsHighHalves):
		return PackedResult
	case r.name == VGPRThenDPP && !consumer.first(firstSource).OverlapsAny(producer.in.Writes):
		return VGPRThenDPPOperand
	}
	return r.name
}

// readsOnlyAsMask reports whether the consumer takes the producer's scalar result as its mask or carry, which is its last operand, and as nothing else.
func readsOnlyAsMask(producer, consumer *Op) bool {
	sources := consumer.in.Sources()
	if !consumer.in.Tagged(isa.ReadsMask) || len(sources) == 0 {
		return false
	}
	for _, source := range sources[:len(sources)-1] {
		if scalars.Overlaps(source.Registers) && source.Registers.OverlapsAny(producer.in.Writes) {
			return false
		}
	}
	return true
}

// interlude is what a look back has passed that bears only on how certain a hazard is.
type interlude struct {
	rewritten  operandSet // the consumer's operands that a scalar instruction has written whole
	passedMFMA bool
	isHeldUp   bool // for as long as the result of any MFMA further back takes
}

// pass takes in an instruction that is so many wait states before the consumer.
func (l *interlude) pass(op, consumer *Op, elapsed int) {
	// An MFMA waits for the passes of the one before it, whose result needs at least this many states more.
	const afterLastPass = 3
	switch in := op.in; {
	case in.Has(isa.MFMA):
		l.isHeldUp = l.isHeldUp || l.passedMFMA || elapsed >= afterLastPass
		l.passedMFMA = true
	case in.Tagged(isa.PackedFloat32): // it cannot run beside an MFMA
		l.isHeldUp = true
	case in.Has(isa.SALU) && in.Dests > 0:
		result := in.Register(0)
		for i, o := range consumer.operands {
			if result.First <= o.First && o.End() <= result.End() {
				l.rewritten |= 1 << i
			}
		}
	}
}

// doubtOf grades a rule that holds between two instructions.
func (l *interlude) doubtOf(r *rule, producer, consumer *Op) Doubt {
	switch name := r.nameOf(producer, consumer); {
	case name == SGPRThenVALU && r.shared(producer, consumer)&^l.rewritten == 0:
		return Rewritten
	case name == MFMAResult && l.isHeldUp:
		return HeldUp
	case name == MFMAResultAsAddend && !notForwarded(producer, consumer) && otherOpcode(producer, consumer):
		return NotPaddedByLLVM
	default:
		return name.doubt()
	}
}

// clauseDoubt grades a clause that must end before the line at an index. llc judges a clause by its last few instructions alone.
func (p *pass) clauseDoubt(index int) Doubt {
	const seenByLLVM = 5
	op := p.Ops[index]
	var recent *clause
	for i, seen := index-1, 0; i >= 0 && seen < seenByLLVM; i-- {
		earlier := p.Ops[i]
		if earlier.states > 0 && earlier.clause != op.clause || p.waits[i].lines > 0 {
			break
		}
		if earlier.states > 0 {
			recent, seen = new(recent.with(earlier)), seen+1
		}
	}
	if recent.refuses(op) {
		return Certain
	}
	return NotPaddedByLLVM
}
