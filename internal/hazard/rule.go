// Package hazard says how many wait states must pass between instructions that
// the hardware does not interlock.
//
// A hazard is a producer and a later consumer that match a rule. Every instruction
// between them is one wait state, and nops must make up what the rule still lacks.
package hazard

import (
	"math/bits"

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
	between asm.Traits                        // if given, such an instruction must lie between the two
	// The matrix unit works in order, so of the MFMAs that hold an operand only the nearest counts.
	nearest bool

	passesOf target.Model // whose figure for the producer's passes chooses the states
}

func (r *rule) statesAfter(producer *Op) int { return int(r.states[producer.columns[r.passesOf]]) }

// states are the wait states after a producer of 2, 4, 8 and 16 passes.
type states [4]uint8

// mostStates is the largest value in any rule.
const mostStates = 20

func (s states) most() uint8 { return max(s[0], s[1], s[2], s[3]) }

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

// Rules are the wait-state rules of one target under one model. They are safe for concurrent use.
type Rules struct {
	gpu        target.ID
	list       []rule
	waitsCount bool // a wait instruction is a wait state
	clauses    bool // a clause of memory instructions may be replayed

	producers, consumers index
	between              asm.Traits // of the instructions that some rule wants in between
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
				r.producers.add(len(r.list), row.producer, row.holds, row.within)
				r.consumers.add(len(r.list), row.consumer, row.touches, row.within)
				r.between |= row.between
				r.list = append(r.list, row)
			}
		}
	}
}
