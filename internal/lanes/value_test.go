package lanes

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// blurred returns a value with some doubt, and one of the sure values that it stands for.
func blurred(r *rand.Rand) (doubtful, actual value) {
	word := func() uint32 { return r.Uint32() >> r.IntN(33) << r.IntN(8) }
	actual = constant(word())
	if r.IntN(2) == 0 {
		actual = perLane(func(int) uint32 { return word() })
	}
	if r.IntN(3) == 0 {
		return actual, actual
	}
	d := guessed(because(workgroupID, 0)).inBits(word() & r.Uint32() << r.IntN(24))
	doubtful = constant(actual.word ^ r.Uint32()&d.bits)
	if actual.each != nil {
		d = d.inLanes(r.Uint64())
		doubtful = perLane(func(lane int) uint32 { return actual.at(lane) ^ r.Uint32()&d.bits*uint32(d.lanes>>lane&1) })
	}
	if doubtful.uncertainty = d; r.IntN(2) == 0 {
		doubtful.lost = d.lanes
	}
	return doubtful, actual
}

// Whatever the doubtful bits of its sources turn out to be, the other bits of a result stay as they are.
func TestNoOperationHidesADoubt(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	in, _ := asm.NewDecoder(target.Of(target.GFX950), nil).Decode("v_bitop3_b32 v0, v1, v2, v3 bitop3:0x6c")
	w := &wave{state: newState(1, new(int)), gpu: target.Of(target.GFX950), in: in}
	w.set(isa.SCC, constant(1))
	all := maps.Clone(operations)
	all["either"] = new(binary(func(a, b value) value { return choose(below(a, b).or(equal(b, constant(0))), a, b) }))
	all["wide sum"] = new(ternary(func(a, b, c value) value { return addWide(wide{a, c}, wide{b, c}).high }))
	all["wide shift"] = new(ternary(func(a, b, c value) value { return shiftWideRight(shiftWideLeft(wide{a, b}, c), b, true).low }))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		for range 100 {
			a, x := blurred(r)
			b, y := blurred(r)
			c, z := blurred(r)
			got, want := all[name].apply(w, a, b, c), all[name].apply(w, x, y, z)
			for lane := range width {
				if wrong := got.at(lane) ^ want.at(lane); wrong&^got.inLanes(1<<lane).bits != 0 && want.bits == 0 {
					t.Fatalf("%s of %#x, %#x, %#x: bits %#x of lane %d are wrong, and the doubt is %+v", name, x.at(lane), y.at(lane), z.at(lane), wrong, lane, got.uncertainty)
				}
			}
		}
	}
}
