package lanes

import (
	"slices"

	"ldsperf/internal/asm"
)

// cover records that each of some lanes is either in EXEC or in a register, without saying which.
// That is how a divergent branch or loop parks lanes, and why EXEC is known again after it.
type cover struct {
	key   int // the register, doubled, plus the half of EXEC
	lanes uint32
}

func isEXEC(register int) bool { return register&^1 == asm.EXEC }

func sureOnes(v value) uint32 { return v.word &^ v.bits }

// covered returns the lanes that are surely in a scalar register or in the given half of EXEC.
func (s *state) covered(register, half int) uint32 {
	lanes := sureOnes(s.get(register)) | sureOnes(s.get(asm.EXEC+half))
	for _, c := range s.covers {
		if c.key == coverKey(register, half) {
			lanes |= c.lanes
		}
	}
	return lanes
}

func coverKey(register, half int) int { return 2*register + half }

func (s *state) addCover(register, half int, lanes uint32) {
	if lanes&^s.covered(register, half) != 0 && !isEXEC(register) {
		s.covers = append(slices.Clip(s.covers), cover{coverKey(register, half), lanes})
	}
}

func (s *state) dropCovers(register int) {
	spoiled := func(c cover) bool { return c.key/2 == register || asm.EXEC+c.key%2 == register }
	if slices.ContainsFunc(s.covers, spoiled) {
		s.covers = slices.DeleteFunc(slices.Clone(s.covers), spoiled)
	}
}

func (s *state) joinCovers(other *state) (changed bool) {
	var kept []cover
	for _, c := range slices.Concat(s.covers, other.covers) {
		register, half := c.key/2, c.key%2
		ours := s.covered(register, half)
		c.lanes = ours & other.covered(register, half)
		if changed = changed || c.lanes != ours; c.lanes != 0 && !slices.Contains(kept, c) {
			kept = append(kept, c)
		}
	}
	s.covers = kept
	return changed
}

// logic is a bitwise operation, with what it means for lanes that are parked.
type logic struct {
	apply func(a, b value) value
	// joins says that the result has every lane of both operands. The others say that
	// the result and that operand, between them, have every lane of both.
	joins, splitsWithFirst, splitsWithSecond bool
}

var logics = func() map[string]logic {
	table := map[string]logic{
		"and":   {apply: and},
		"or":    {apply: or, joins: true},
		"xor":   {apply: xor, splitsWithFirst: true, splitsWithSecond: true},
		"andn1": {apply: func(a, b value) value { return andNot(b, a) }, splitsWithFirst: true},
		"andn2": {apply: andNot, splitsWithSecond: true},
		"orn1":  {apply: func(a, b value) value { return or(not(a), b) }},
		"orn2":  {apply: func(a, b value) value { return or(a, not(b)) }},
		"nand":  {apply: func(a, b value) value { return not(and(a, b)) }},
		"nor":   {apply: func(a, b value) value { return not(or(a, b)) }},
		"xnor":  {apply: func(a, b value) value { return not(xor(a, b)) }},
	}
	for name, older := range map[string]string{"and_not0": "andn1", "and_not1": "andn2", "or_not0": "orn1", "or_not1": "orn2"} {
		table[name] = table[older]
	}
	return table
}()

// maskWord is one word of a bitwise operation's operand.
type maskWord struct {
	value
	register int // or noRegister
}

const noRegister = -1

func (w *wave) maskWord(operand *asm.Operand, half int) maskWord {
	word := maskWord{w.word(operand, half), noRegister}
	if int(operand.Registers.Count) > half {
		word.register = int(operand.Registers.First) + half
	}
	return word
}

func (w *wave) coveredBy(m maskWord, half int) uint32 {
	if m.register == noRegister {
		return 0
	}
	return w.covered(m.register, half)
}

// applyLogic writes one word of a result, and returns the lanes of both operands that are surely in one of them.
func (w *wave) applyLogic(l logic, dest, half int, a, b maskWord) (result value, inEither uint32) {
	exec := asm.EXEC + half
	switch {
	case a.register == exec:
		inEither = w.coveredBy(b, half)
	case b.register == exec:
		inEither = w.coveredBy(a, half)
	}
	result = l.apply(a.value, b.value)
	var parked uint32
	switch {
	case l.joins:
		result, parked = or(result, constant(inEither)), w.coveredBy(a, half)|w.coveredBy(b, half)
	case l.splitsWithFirst && a.register == exec, l.splitsWithSecond && b.register == exec:
		parked = inEither
	}
	if dest == noRegister {
		return result, inEither
	}
	w.set(dest, result)
	w.addCover(dest, half, parked)
	if dest == exec && l.splitsWithFirst && a.register != noRegister {
		w.addCover(a.register, half, inEither)
	}
	if dest == exec && l.splitsWithSecond && b.register != noRegister {
		w.addCover(b.register, half, inEither)
	}
	return result, inEither
}

// bitwise runs s_and_b64 and the like.
func bitwise(l logic, words int) func(*wave) {
	return func(w *wave) {
		var a, b [2]maskWord
		for half := range words {
			a[half], b[half] = w.maskWord(&w.in.Operands[1], half), w.maskWord(&w.in.Operands[2], half)
		}
		var some condition
		for half := range words {
			result, _ := w.applyLogic(l, w.maskWord(&w.in.Operands[0], half).register, half, a[half], b[half])
			some = some.or(nonzero(result))
		}
		w.set(asm.SCC, some.number())
	}
}

// intoEXEC runs s_and_saveexec_b64 and the like, or with saves unset s_andn2_wrexec_b64.
func intoEXEC(l logic, words int, saves bool) func(*wave) {
	return func(w *wave) {
		var some condition
		for half := range words {
			old := maskWord{w.get(asm.EXEC + half), asm.EXEC + half}
			kept, inEither := w.applyLogic(l, old.register, half, w.maskWord(&w.in.Operands[1], half), old)
			if some = some.or(nonzero(kept)); saves {
				kept = old.value
			}
			if dest := w.maskWord(&w.in.Operands[0], half).register; dest != noRegister {
				if w.set(dest, kept); saves && l.splitsWithSecond {
					w.addCover(dest, half, inEither)
				}
			}
		}
		w.set(asm.SCC, some.number())
	}
}

// moveMask runs s_mov_b32 and s_mov_b64.
func moveMask(words int) func(*wave) {
	return func(w *wave) {
		for half := range words {
			if dest, from := w.maskWord(&w.in.Operands[0], half), w.maskWord(&w.in.Operands[1], half); dest.register != noRegister {
				parked := w.coveredBy(from, half)
				w.set(dest.register, from.value)
				w.addCover(dest.register, half, parked)
			}
		}
	}
}

// mask reads a bit for each lane from scalar registers.
func (w *wave) mask(low, high value) condition {
	if w.gpu.WaveSize < width {
		high = low
	}
	spread := func(v value, half int) condition {
		lanes := uint64(v.bits) << (32 * half)
		return condition{uint64(v.word) << (32 * half), v.within(lanes).reaching(1)}
	}
	a, b := spread(low, 0), spread(high, 1)
	return condition{a.holds | b.holds, a.union(b.doubt)}
}

func (w *wave) maskAt(register int) condition { return w.mask(w.get(register), w.get(register+1)) }

// setMask writes a condition to scalar registers, with 0 for each lane that is not active.
func (w *wave) setMask(dest asm.Registers, c condition) {
	c = c.and(w.maskAt(asm.EXEC))
	for half := range min(int(dest.Count), w.gpu.WaveSize/32) {
		d := c.within(uint64(allBits) << (32 * half))
		d = d.reaching(uint32(d.lanes >> (32 * half)))
		d.lanes, d.lost = everyLaneIf(d.lanes != 0), everyLaneIf(d.lost != 0)
		w.set(int(dest.First)+half, value{word: uint32(c.holds >> (32 * half)), doubt: d})
	}
}
