package lanes

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// parking records that each of some lanes is either in EXEC or in a scalar register, without saying which.
// A divergent branch or loop parks its inactive lanes in a register, and later ORs them back into EXEC.
// This fact is why EXEC is known again afterwards, though neither of the two was known in between.
type parking struct {
	register int
	half     int // of EXEC: 0 for lanes 0 to 31, and 1 for the rest
	lanes    uint32
}

func isEXEC(register int) bool { return register&^1 == isa.EXEC }

func sureOnes(v *value) uint32 { return v.word &^ v.bits }

// parkedOrActive returns the lanes that are surely in a scalar register or in the given half of EXEC.
func (s *state) parkedOrActive(register, half int) uint32 {
	lanes := sureOnes(s.held(register)) | sureOnes(s.held(isa.EXEC+half))
	for _, c := range s.parked {
		if c.register == register && c.half == half {
			lanes |= c.lanes
		}
	}
	return lanes
}

func (s *state) park(register, half int, lanes uint32) {
	if lanes&^s.parkedOrActive(register, half) != 0 && !isEXEC(register) {
		s.parked = append(slices.Clip(s.parked), parking{register: register, half: half, lanes: lanes})
	}
}

// dropParked forgets the facts that a write to a register makes untrue.
func (s *state) dropParked(register int) {
	spoiled := func(c parking) bool { return c.register == register || isa.EXEC+c.half == register }
	if slices.ContainsFunc(s.parked, spoiled) {
		s.parked = slices.DeleteFunc(slices.Clone(s.parked), spoiled)
	}
}

// joinParked keeps the facts that hold on both paths.
func (s *state) joinParked(other *state) (changed bool) {
	var kept []parking
	for _, c := range slices.Concat(s.parked, other.parked) {
		register, half := c.register, c.half
		ours := s.parkedOrActive(register, half)
		c.lanes = ours & other.parkedOrActive(register, half)
		changed = changed || c.lanes != ours
		if c.lanes != 0 && !slices.Contains(kept, c) {
			kept = append(kept, c)
		}
	}
	s.parked = kept
	return changed
}

// logic is a bitwise operation, with what it means for lanes that are parked.
type logic struct {
	apply func(a, b value) value
	// joins says that the result has every lane of both operands. The others say that
	// the result and that operand, between them, have every lane of both.
	joins, splitsWithFirst, splitsWithSecond bool
}

var logics = map[string]logic{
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

func (w *wave) parkedOrActiveIn(m maskWord, half int) uint32 {
	if m.register == noRegister {
		return 0
	}
	return w.parkedOrActive(m.register, half)
}

// applyLogic writes one word of a result, and returns the lanes of both operands that are surely in one of them.
func (w *wave) applyLogic(l logic, dest, half int, a, b maskWord) (result value, inEither uint32) {
	exec := isa.EXEC + half
	switch {
	case a.register == exec:
		inEither = w.parkedOrActiveIn(b, half)
	case b.register == exec:
		inEither = w.parkedOrActiveIn(a, half)
	}
	result = l.apply(a.value, b.value)
	var parked uint32
	switch {
	case l.joins:
		result, parked = or(result, constant(inEither)), w.parkedOrActiveIn(a, half)|w.parkedOrActiveIn(b, half)
	case l.splitsWithFirst && a.register == exec, l.splitsWithSecond && b.register == exec:
		parked = inEither
	}
	if dest == noRegister {
		return result, inEither
	}
	w.set(dest, result)
	w.park(dest, half, parked)
	if dest == exec && l.splitsWithFirst && a.register != noRegister {
		w.park(a.register, half, inEither)
	}
	if dest == exec && l.splitsWithSecond && b.register != noRegister {
		w.park(b.register, half, inEither)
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
		w.set(isa.SCC, some.number())
	}
}

// intoEXEC runs s_and_saveexec_b64 and the like, or with saves unset s_andn2_wrexec_b64.
func intoEXEC(l logic, words int, saves bool) func(*wave) {
	return func(w *wave) {
		var some condition
		for half := range words {
			old := maskWord{w.get(isa.EXEC + half), isa.EXEC + half}
			kept, inEither := w.applyLogic(l, old.register, half, w.maskWord(&w.in.Operands[1], half), old)
			some = some.or(nonzero(kept))
			if saves {
				kept = old.value
			}
			if dest := w.maskWord(&w.in.Operands[0], half).register; dest != noRegister {
				w.set(dest, kept)
				if saves && l.splitsWithSecond {
					w.park(dest, half, inEither)
				}
			}
		}
		w.set(isa.SCC, some.number())
	}
}

// moveMask runs s_mov_b32 and s_mov_b64.
func moveMask(words int) func(*wave) {
	return func(w *wave) {
		for half := range words {
			if dest, from := w.maskWord(&w.in.Operands[0], half), w.maskWord(&w.in.Operands[1], half); dest.register != noRegister {
				parked := w.parkedOrActiveIn(from, half)
				w.set(dest.register, from.value)
				w.park(dest.register, half, parked)
			}
		}
	}
}

// mask reads a bit for each lane from scalar registers.
func (w *wave) mask(low, high *value) condition {
	if w.gpu.WaveSize < width {
		high = low
	}
	if low.bits|high.bits == 0 {
		return condition{holds: uint64(high.word)<<32 | uint64(low.word)}
	}
	spread := func(v *value, half int) condition {
		lanes := uint64(v.bits) << (32 * half)
		return condition{uint64(v.word) << (32 * half), v.inLanes(lanes).inBits(1)}
	}
	a, b := spread(low, 0), spread(high, 1)
	return condition{a.holds | b.holds, a.union(b.uncertainty)}
}

func (w *wave) maskAt(register int) condition { return w.mask(w.held(register), w.held(register+1)) }

// setMask writes a condition to scalar registers, with 0 for each lane that is not active.
func (w *wave) setMask(dest isa.Registers, c condition) {
	c = c.and(w.maskAt(isa.EXEC))
	for half := range min(int(dest.Count), w.gpu.WaveSize/32) {
		d := c.inLanes(uint64(allBits) << (32 * half))
		d = d.inBits(uint32(d.lanes >> (32 * half)))
		d.lanes, d.lost = everyLaneIf(d.lanes != 0), everyLaneIf(d.lost != 0)
		w.set(int(dest.First)+half, value{word: uint32(c.holds >> (32 * half)), uncertainty: d})
	}
}
