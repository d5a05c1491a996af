package feasible

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// rounding has the registers that may hold a mask which clears a number's low bits, and those that depend on a number so rounded.
type rounding struct{ masks, rounded isa.RegisterSet }

// RoundedTests says, by block, that its branch depends on a number which was rounded down to a multiple of a power of two.
// That marks a loop which the compiler has unrolled: it runs n&^7 iterations, eight a trip, and leaves the rest to another.
func (s *Slice) RoundedTests(ctx context.Context) ([]bool, error) {
	isRounded := make([]bool, len(s.flow.Blocks))
	// The last pass through a block starts from its final state, so its verdict is the one left.
	through := func(block int, r rounding) rounding {
		b := &s.flow.Blocks[block]
		for i := b.First; i < b.End; i++ {
			if in := s.flow.Code[i]; in.Has(isa.Conditional) {
				isRounded[block] = r.rounded.HasAny(in.Reads...)
			} else if s.matters[i] {
				r.pass(in)
			}
		}
		return r
	}
	join := func(into *rounding, from rounding) bool {
		grew := into.masks.Join(&from.masks)
		return into.rounded.Join(&from.rounded) || grew
	}
	// Where the branches are too tangled for it to settle, the tests found so far will do.
	_, _ = ir.Dataflow[rounding]{Through: through, Join: join}.Forward(ctx, s.flow)
	return isRounded, ctx.Err()
}

// maskUse is what an operation does with a mask among its sources: it rounds the other source, or else only moves the mask.
type maskUse struct {
	rounds    bool
	inversion uint32 // is XORed with the mask first
}

var maskUses = map[isa.Operation]maskUse{
	"s_mov_b32": {}, "s_mov_b64": {}, "s_movk_i32": {},
	"s_and_b32": {rounds: true}, "s_and_b64": {rounds: true},
	"s_andn2_b32": {true, math.MaxUint32}, "s_andn2_b64": {true, math.MaxUint32},
}

func (r *rounding) pass(in *asm.Instruction) {
	use, mayTakeMask := maskUses[in.Op()]
	isMask := func(o asm.Operand) bool { return o.Kind == asm.Integer && clearsLowBits(uint32(o.Value)^use.inversion) }
	takesMask := mayTakeMask && (r.masks.HasAny(in.Reads...) || slices.ContainsFunc(in.Sources(), isMask))
	isRounded := takesMask && use.rounds || isPure(in) && r.rounded.HasAny(in.Reads...)
	r.masks.Remove(in.Writes...)
	r.rounded.Remove(in.Writes...)
	if takesMask && !use.rounds {
		r.masks.Add(in.Writes...)
	}
	if isRounded {
		r.rounded.Add(in.Writes...)
	}
}

// clearsLowBits reports whether a mask keeps a run of bits, and none below them. What it rounds may be a count, or a count times a stride.
func clearsLowBits(mask uint32) bool {
	cleared := bits.TrailingZeros32(mask)
	run := mask >> cleared
	return cleared > 0 && run > 1 && run&(run+1) == 0
}
