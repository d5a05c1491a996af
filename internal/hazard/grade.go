package hazard

import "ldsperf/internal/isa"

// IsRoutinelyBroken reports whether kernels that AMD ships break the hazard's rule so often that it cannot be
// called certain. The audit makes such a hazard a warning, and a schedule still pads it. docs/hazards.md has the counts.
func (n Name) IsRoutinelyBroken() bool {
	switch n {
	case SGPRThenMask, M0ThenLDSLoad, PackedResult, VGPRThenDPPOperand, TransCoexecution:
		return true
	}
	return false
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
