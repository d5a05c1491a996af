package hazard

import (
	"math/bits"

	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// A rule asks for wait states between a producer and a later consumer. It matches
// when a register that the producer holds is one that the consumer touches.
type rule struct {
	name     Name
	on       target.FamilySet
	producer class
	holds    role          // in which the producer has the register
	within   isa.Registers // the registers that the rule is about; none means all
	consumer class
	touches  role // in which the consumer has it; none means that any such consumer matches
	states   states

	when    func(producer, consumer *Op) bool // a further condition, or nil
	between isa.Traits                        // if given, such an instruction must lie between the two
	// The matrix unit works in order, so of the MFMAs that hold an operand only the nearest counts.
	nearest bool

	passesOf target.Model // whose figure for the producer's passes chooses the states
}

func (r *rule) statesAfter(producer *Op) int { return int(r.states[producer.columns[r.passesOf]]) }

// shared returns the operands in which the consumer touches a register that the producer holds.
func (r *rule) shared(producer, consumer *Op) (operands operandSet) {
	for _, o := range producer.operands {
		if o.roles&r.holds != 0 && (r.within.Count == 0 || r.within.Overlaps(o.Registers)) {
			operands |= consumer.overlapping(r.touches, o.Registers)
		}
	}
	return operands
}

// states are the wait states after a producer of 2, 4, 8 and 16 passes.
type states [4]uint8

// mostStates is the largest value in any rule.
const mostStates = 20

func (s states) most() uint8 { return max(s[0], s[1], s[2], s[3]) }

func always(n uint8) states { return states{n, n, n, n} }

func passesPlus(n int) states { return states{uint8(2 + n), uint8(4 + n), uint8(8 + n), uint8(16 + n)} }

// column is the index in states for so many passes.
func column(passes int) uint8 { return uint8(bits.Len(uint(min(max(passes, 2), 16)-1)) - 1) }

// The families that rules are for, by the names of their best-known GPUs.
const (
	vega    target.FamilySet = 1 << target.Vega
	gfx908  target.FamilySet = 1 << target.CDNA1
	gfx90a  target.FamilySet = 1 << target.CDNA2
	gfx942  target.FamilySet = 1 << target.CDNA3
	gfx950  target.FamilySet = 1 << target.CDNA4
	gfx101x target.FamilySet = 1 << target.RDNA1
	gfx103x target.FamilySet = 1 << target.RDNA2
	gfx110x target.FamilySet = 1 << target.RDNA3
	gfx115x target.FamilySet = 1 << target.RDNA35
	gfx120x target.FamilySet = 1 << target.RDNA4
	gfx1250 target.FamilySet = 1 << target.CDNA5

	gfx94x   = gfx942 | gfx950
	from90a  = gfx90a | gfx94x
	before94 = vega | gfx908 | gfx90a
	gfx9     = before94 | gfx94x
	gfx11    = gfx110x | gfx115x
)
