package feasible

import (
	"math/bits"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// This file has the instructions by which compilers carry a condition from its comparison to its branches.

// rule runs an instruction on terms, and reports whether it could. If not, the results only get names.
type rule struct {
	operands int
	run      func(t *Terms, in *asm.Instruction) bool
}

func (t *Terms) interpret(in *asm.Instruction) bool {
	r, found := rules[in.Op()]
	isAltered := func(o asm.Operand) bool { return o.Needs.Has(asm.Alterations) }
	operands := len(in.Sources())
	return found && operands == r.operands && len(in.Modifiers) == 0 && !slices.ContainsFunc(in.Operands, isAltered) && r.run(t, in)
}

func (t *Terms) source(in *asm.Instruction, index, half int) term {
	return t.operand(in, in.Dests+index, half)
}

func (t *Terms) write(in *asm.Instruction, halves [2]term) {
	dest := in.Register(0)
	for half := range min(int(dest.Count), len(halves)) {
		t.set(int(dest.First)+half, halves[half])
	}
}

func move(t *Terms, in *asm.Instruction) bool {
	t.write(in, [2]term{t.source(in, 0, 0), t.source(in, 0, 1)})
	return true
}

func shortConstant(k term, signed bool) term {
	if signed {
		return constant(uint32(int16(k.word)))
	}
	return constant(uint32(uint16(k.word)))
}

func moveShort(t *Terms, in *asm.Instruction) bool {
	k := t.source(in, 0, 0)
	t.write(in, [2]term{shortConstant(k, true)})
	return k.isConstant()
}

// addConstant keeps a variable's name when a constant is added to it or, with a sign of -1, taken from it.
func addConstant(sign int32) rule {
	return rule{2, func(t *Terms, in *asm.Instruction) bool {
		a, b := t.source(in, 0, 0), t.source(in, 1, 0)
		if a.isConstant() && sign > 0 {
			a, b = b, a
		}
		if !b.isConstant() || a.isChoice {
			return false
		}
		t.nameResults(in) // for the carry
		a.word += b.word * uint32(sign)
		t.write(in, [2]term{a})
		return true
	}}
}

// bitwise folds flags and constants. A flag that is ANDed with EXEC stays a flag, since some lane is active.
func bitwise(f func(x, y uint32) uint32, masksByEXEC bool) rule {
	return rule{2, func(t *Terms, in *asm.Instruction) bool {
		var results [2]term
		words, folded := min(int(in.Register(0).Count), 2), in.Register(0).First != isa.EXEC
		for half := range words {
			sources := [2]term{t.source(in, 0, half), t.source(in, 1, half)}
			for i := range sources {
				if masksByEXEC && in.Register(in.Dests+i).First == isa.EXEC && sources[1-i].isFlag() && in.Register(0).First == isa.VCC {
					sources[i] = flag(fixedTest(true))
				}
			}
			result, ok := fold(sources[0], sources[1], f)
			results[half], folded = result, folded && ok
		}
		if !folded {
			t.nameResults(in)
			for half := range words {
				results[half] = t.get(int(in.Register(0).First) + half)
			}
		}
		t.write(in, results)
		test := results[0].within(notZero)
		if words == 2 && results[0] != results[1] {
			test = opaqueTest(eitherHalf, results[0], results[1])
		}
		t.set(isa.SCC, choice(test, 1, 0))
		return words > 0
	}}
}

func scalarSelect(t *Terms, in *asm.Instruction) bool {
	var results [2]term
	for half := range min(int(in.Register(0).Count), 2) {
		a, b := t.source(in, 0, half), t.source(in, 1, half)
		if !a.isConstant() || !b.isConstant() {
			return false
		}
		results[half] = choice(t.get(isa.SCC).within(notZero), a.word, b.word)
	}
	t.write(in, results)
	return true
}

func vectorSelect(t *Terms, in *asm.Instruction) bool {
	a, b, mask := t.source(in, 0, 0), t.source(in, 1, 0), t.source(in, 2, 0)
	if !a.isConstant() || !b.isConstant() || !mask.isFlag() || t.waveSize > 32 && mask != t.source(in, 2, 1) {
		return false
	}
	t.write(in, [2]term{choice(mask.within(notZero), b.word, a.word)})
	return true
}

type relation func(a, b term, signed bool) Test

var relations = map[string]relation{
	"eq": func(a, b term, _ bool) Test { return equal(a, b) },
	"ne": func(a, b term, _ bool) Test { return equal(a, b).not() },
	"lg": func(a, b term, _ bool) Test { return equal(a, b).not() },
	"lt": less,
	"gt": func(a, b term, signed bool) Test { return less(b, a, signed) },
	"le": func(a, b term, signed bool) Test { return less(b, a, signed).not() },
	"ge": func(a, b term, signed bool) Test { return less(a, b, signed).not() },
}

func scalarCompare(holds relation, signed, takesShortConstant bool) rule {
	return rule{2, func(t *Terms, in *asm.Instruction) bool {
		a, b := t.source(in, 0, 0), t.source(in, 1, 0)
		if takesShortConstant && b.isConstant() {
			b = shortConstant(b, signed)
		}
		t.set(isa.SCC, choice(holds(a, b, signed), 1, 0))
		return true
	}}
}

// vectorCompare gives a flag if every lane compares the same two values.
func vectorCompare(holds relation, signed bool) rule {
	return rule{2, func(t *Terms, in *asm.Instruction) bool {
		sources := [2]term{t.source(in, 0, 0), t.source(in, 1, 0)}
		for i, source := range sources {
			if in.Dests != 1 || in.Register(in.Dests+i).IsVector() && !source.isChoice && !source.isConstant() {
				return false
			}
		}
		result := flag(holds(sources[0], sources[1], signed))
		t.write(in, [2]term{result, result})
		return true
	}}
}

func bitCompare(wanted uint32) rule {
	return rule{2, func(t *Terms, in *asm.Instruction) bool {
		t.set(isa.SCC, choice(equal(bit(t.source(in, 0, 0), t.source(in, 1, 0)), constant(wanted)), 1, 0))
		return true
	}}
}

// wideCompare is s_cmp_eq_u64 or, with the values of SCC swapped, s_cmp_lg_u64.
func wideCompare(ifEqual, otherwise uint32) rule {
	return rule{2, func(t *Terms, in *asm.Instruction) bool {
		half := func(half int) Test { return equal(t.source(in, 0, half), t.source(in, 1, half)) }
		t.set(isa.SCC, choice(both(half(0), half(1)), ifEqual, otherwise))
		return true
	}}
}

// maskOneBit is s_and_b32 with a power of two, which tests what s_bitcmp does. Any other AND goes to the given rule.
func maskOneBit(other rule) rule {
	return rule{2, func(t *Terms, in *asm.Instruction) bool {
		word, mask := t.source(in, 0, 0), t.source(in, 1, 0)
		if word.isConstant() {
			word, mask = mask, word
		}
		if !mask.isConstant() || bits.OnesCount32(mask.word) != 1 || in.Register(0).First == isa.EXEC {
			return other.run(t, in)
		}
		isSet := bit(word, constant(uint32(bits.TrailingZeros32(mask.word)))).within(notZero)
		t.write(in, [2]term{choice(isSet, mask.word, 0)})
		t.set(isa.SCC, choice(isSet, 1, 0))
		return true
	}}
}

var rules = func() map[isa.Operation]rule {
	table := map[isa.Operation]rule{
		"s_mov_b32": {1, move}, "s_mov_b64": {1, move}, "v_mov_b32": {1, move}, "s_movk_i32": {1, moveShort},
		"s_add_u32": addConstant(1), "s_add_i32": addConstant(1), "s_sub_u32": addConstant(-1), "s_sub_i32": addConstant(-1),
		"s_cselect_b32": {2, scalarSelect}, "s_cselect_b64": {2, scalarSelect}, "v_cndmask_b32": {3, vectorSelect},
		"s_bitcmp0_b32": bitCompare(0), "s_bitcmp1_b32": bitCompare(1),
		"s_lshr_b32": shiftRight(false), "s_ashr_i32": shiftRight(true),
		"s_cmp_eq_u64": wideCompare(1, 0), "s_cmp_lg_u64": wideCompare(0, 1),
	}
	for _, width := range []isa.Operation{"_b32", "_b64"} {
		table["s_and"+width] = bitwise(func(x, y uint32) uint32 { return x & y }, true)
		table["s_andn2"+width] = bitwise(func(x, y uint32) uint32 { return x &^ y }, true)
		table["s_or"+width] = bitwise(func(x, y uint32) uint32 { return x | y }, false)
		table["s_xor"+width] = bitwise(func(x, y uint32) uint32 { return x ^ y }, false)
	}
	table["s_and_b32"] = maskOneBit(table["s_and_b32"])
	for name, holds := range relations {
		for suffix, signed := range map[string]bool{"_u32": false, "_i32": true} {
			table[isa.Operation("s_cmp_"+name+suffix)] = scalarCompare(holds, signed, false)
			table[isa.Operation("s_cmpk_"+name+suffix)] = scalarCompare(holds, signed, true)
			table[isa.Operation("v_cmp_"+name+suffix)] = vectorCompare(holds, signed)
		}
	}
	return table
}()
