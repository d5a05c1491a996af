package equiv

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// effect is what an instruction does to memory.
type effect uint8

const (
	readsLDS effect = 1 << iota
	writesLDS
	readsMemory // any but the LDS. Nothing is known of its addresses, so any two accesses may meet.
	writesMemory
	synchronizes // with other waves

	writes        = writesLDS | writesMemory
	touchesLDS    = readsLDS | writesLDS
	touchesMemory = readsMemory | writesMemory
)

func effectOf(in *asm.Instruction) (e effect) {
	switch {
	case in.Has(isa.IntoLDS):
		e = readsMemory | writesLDS
	case in.Has(isa.FromLDS):
		e = readsLDS | writesMemory
	case in.Has(isa.Load):
		e = (readsLDS | readsMemory) & spacesOf(in)
	case in.Has(isa.Store):
		e = writes & spacesOf(in)
	case in.Has(isa.Atomic):
		e = spacesOf(in) | synchronizes
	}
	if in.Has(isa.Barrier|isa.CacheControl|isa.Message) || e != 0 && in.IsCoherent() {
		e |= synchronizes
	}
	return e
}

func spacesOf(in *asm.Instruction) effect {
	_, isGDS := in.Modifier("gds")
	switch {
	case in.Has(isa.Flat) || isGDS:
		return touchesLDS | touchesMemory
	case in.Has(isa.LDS):
		return touchesLDS
	}
	return touchesMemory
}

// meetIn reports whether both touch a space, and one of them writes it.
func meetIn(space, a, b effect) bool { return a&space != 0 && b&space != 0 && (a|b)&space&writes != 0 }

// dependOnEachOther takes two accesses by their indexes in the original.
func (p *proof) dependOnEachOther(first, second int) bool {
	a, b := p.before.effects[first], p.before.effects[second]
	return (a|b)&synchronizes != 0 || meetIn(touchesMemory, a, b) || meetIn(touchesLDS, a, b) && !p.areApart(first, second)
}

// checkOrder looks at every two accesses of a new segment that have changed places.
func (p *proof) checkOrder(s segment) error {
	var earlier []int // their indexes in the original, in rising order
	for _, index := range s.body {
		if p.after.roles[index] != access {
			continue
		}
		origin := p.origin[index]
		at, _ := slices.BinarySearch(earlier, origin)
		for _, passing := range earlier[at:] {
			if p.dependOnEachOther(origin, passing) {
				return differ(Order, "%q has passed %q", p.before.code[passing].Text, p.before.code[origin].Text)
			}
		}
		if err := p.budget.Spend(len(earlier) - at); err != nil {
			return err
		}
		earlier = slices.Insert(earlier, at, origin)
	}
	return nil
}
