package hazard

import (
	"iter"
	"math/bits"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// ruleSet has a bit for each of a target's rules.
type ruleSet uint64

// An index finds the rules in which an instruction can take one side, producer or consumer, without trying each.
type index struct {
	byTrait, exceptTrait [64]ruleSet
	byRole               [16]ruleSet
	byRange              []rangeRules
	anyRange             ruleSet // the rules that are about every register
	anyOperands          ruleSet // the rules that ask for no role
	tested               ruleSet // the rules whose class has tags or a test, which are tried one by one
	tags                 [64]isa.Tags
	tests                [64]func(*asm.Instruction) bool
}

type rangeRules struct {
	isa.Registers
	rules ruleSet
}

func (x *index) add(number int, c class, roles role, within isa.Registers) {
	rule := ruleSet(1) << number
	for trait := range bitsOf(c.any) {
		x.byTrait[trait] |= rule
	}
	for trait := range bitsOf(c.none) {
		x.exceptTrait[trait] |= rule
	}
	for role := range bitsOf(roles) {
		x.byRole[role] |= rule
	}
	if roles == 0 {
		x.anyOperands |= rule
	}
	x.tags[number], x.tests[number] = c.tags, c.test
	if c.tags != 0 || c.test != nil {
		x.tested |= rule
	}
	switch i := slices.IndexFunc(x.byRange, func(r rangeRules) bool { return r.Registers == within }); {
	case within.Count == 0:
		x.anyRange |= rule
	case i < 0:
		x.byRange = append(x.byRange, rangeRules{within, rule})
	default:
		x.byRange[i].rules |= rule
	}
}

// find returns the rules whose side an instruction fits, and the operands that they are about.
func (x *index) find(in *asm.Instruction, operands []operand) (found ruleSet, involved operandSet) {
	var byClass, excluded ruleSet
	for trait := range bitsOf(in.Is) {
		byClass, excluded = byClass|x.byTrait[trait], excluded|x.exceptTrait[trait]
	}
	byClass &^= excluded
	var byOperand [maxOperands]ruleSet
	found = byClass & x.anyOperands
	for i, o := range operands {
		byOperand[i] = x.about(o, byClass)
		found |= byOperand[i]
	}
	for number := range bitsOf(found & x.tested) {
		if tags, test := x.tags[number], x.tests[number]; tags != 0 && !in.Tagged(tags) || test != nil && !test(in) {
			found &^= 1 << number
		}
	}
	for i := range operands {
		if byOperand[i]&found != 0 {
			involved |= 1 << i
		}
	}
	return found, involved
}

// about returns those of the candidates that an operand's roles and registers fit.
func (x *index) about(o operand, candidates ruleSet) ruleSet {
	var byRole ruleSet
	for role := range bitsOf(o.roles) {
		byRole |= x.byRole[role]
	}
	candidates &= byRole
	if candidates&^x.anyRange != 0 {
		for _, r := range x.byRange {
			if candidates&r.rules != 0 && !r.Overlaps(o.Registers) {
				candidates &^= r.rules
			}
		}
	}
	return candidates
}

// bitsOf yields the positions of the bits that are set.
func bitsOf[Set ~uint16 | ~uint64](set Set) iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := uint64(set); rest != 0; rest &= rest - 1 {
			if !yield(bits.TrailingZeros64(rest)) {
				return
			}
		}
	}
}
