// Package hazard says how many wait states must pass between instructions that
// the hardware does not interlock.
//
// A hazard is a producer and a later consumer that match a rule. Every instruction
// between them is one wait state, and nops must make up what the rule still lacks.
package hazard

import (
	"math/bits"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/target"
)

// A rule matches when a register that the producer holds is one that the consumer touches.
type rule struct {
	on       gpus
	producer class
	holds    role
	within   asm.Registers // the registers that the rule is about; none means all
	consumer class
	touches  role // none means that any such consumer matches
	states   states

	when    func(producer, consumer *Op) bool // a further condition, or nil
	between class                             // if given, such an instruction must lie between the two
	// The matrix unit works in order, so of the MFMAs that hold an operand only the nearest counts.
	nearest bool

	passesOf target.Model // whose figure for the producer's passes chooses the states
}

// states are the wait states after a producer of 2, 4, 8 and 16 passes.
type states [4]uint8

// mostStates is the largest value in any rule.
const mostStates = 20

func always(n uint8) states { return states{n, n, n, n} }

func passesPlus(n int) states { return states{uint8(2 + n), uint8(4 + n), uint8(8 + n), uint8(16 + n)} }

// column is the index in states for so many passes.
func column(passes int) uint8 { return uint8(bits.Len(uint(min(max(passes, 2), 16)-1)) - 1) }

// gpus is a set of targets.
type gpus uint16

const (
	gfx908  gpus = 1 << target.GFX908
	gfx90a  gpus = 1 << target.GFX90A
	gfx942  gpus = 1 << target.GFX942
	gfx950  gpus = 1 << target.GFX950
	gfx120x gpus = 1<<target.GFX1200 | 1<<target.GFX1201
	gfx1250 gpus = 1 << target.GFX1250

	gfx94x   = gfx942 | gfx950
	from90a  = gfx90a | gfx94x
	before94 = gfx908 | gfx90a
	cdna     = gfx908 | from90a
)

func (g gpus) has(gpu target.ID) bool { return g&(1<<gpu) != 0 }

// ruleSet has a bit for each of a target's rules.
type ruleSet uint64

// Rules are the wait-state rules of one target under one model. They are safe for concurrent use.
type Rules struct {
	gpu        target.ID
	list       []rule
	waitsCount bool // a wait instruction is a wait state
	clauses    bool // a clause of memory instructions may be replayed
}

// For returns a target's rules under a model.
func For(gpu target.Target, model target.Model) *Rules {
	isCDNA := cdna.has(gpu.ID)
	r := &Rules{gpu: gpu.ID, waitsCount: isCDNA && model == target.Hardware, clauses: isCDNA && gpu.XNACK}
	r.adopt(target.Hardware, llvmRules, llvmMatrixRules, omissions)
	if isCDNA && model == target.Hardware {
		r.adopt(target.Hardware, hardwareOmissions)
	} else {
		r.adopt(target.RocRoller, rocRollerRules)
	}
	return r
}

func (r *Rules) adopt(passesOf target.Model, tables ...[]rule) {
	for _, table := range tables {
		for _, row := range table {
			if row.on.has(r.gpu) {
				row.passesOf = passesOf
				r.list = append(r.list, row)
			}
		}
	}
}

// trail is what a look back from a consumer has passed on its way.
type trail struct {
	// The consumer's operands, as bits, that a nearer MFMA holds as its result and as its addend.
	hidden  [2]uint32
	bridged bool // by an instruction that some rule wants in between
}

var hidingRoles = [len(trail{}.hidden)]role{result, addend}

// pass takes the trail past a producer, and returns the wait states that must separate it from the consumer.
func (t *trail) pass(producer, consumer *Op) (states int) {
	if producer.heldBuckets&consumer.touchedBuckets != 0 {
		states = t.passRelated(producer, consumer)
	}
	t.bridged = t.bridged || producer.bridges
	return states
}

func (t *trail) passRelated(producer, consumer *Op) (states int) {
	for both := producer.produces & consumer.consumes; both != 0; both &= both - 1 {
		r := &consumer.rules.list[bits.TrailingZeros64(uint64(both))]
		if n := r.statesAfter(producer); n > states && t.matches(r, producer, consumer) {
			states = n
		}
	}
	for i, held := range hidingRoles {
		if producer.hides&held != 0 {
			t.hidden[i] |= consumer.overlapping(anyRole, producer.first(held))
		}
	}
	return states
}

func (t *trail) matches(r *rule, producer, consumer *Op) bool {
	if r.touches != 0 {
		var shared uint32
		for _, o := range producer.operands {
			if r.isAbout(o, r.holds) {
				shared |= consumer.overlapping(r.touches, o.Registers)
			}
		}
		if r.nearest {
			shared &^= t.hidden[slices.Index(hidingRoles[:], r.holds)]
		}
		if shared == 0 {
			return false
		}
	}
	return (r.between.any == 0 || t.bridged) && (r.when == nil || r.when(producer, consumer))
}

func (r *rule) statesAfter(producer *Op) int { return int(r.states[producer.columns[r.passesOf]]) }

func (r *rule) isAbout(o operand, roles role) bool {
	return o.roles&roles != 0 && (r.within.Count == 0 || r.within.Overlaps(o.Registers))
}
