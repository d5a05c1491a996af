package lanes

import "math/bits"

const (
	width    = 64 // a wave of 32 is held twice over, so that one set of lanes serves both sizes
	allLanes = ^uint64(0)
	allBits  = ^uint32(0)
)

// uncertainty says which bits of a value may be wrong, in which lanes, and why. The zero value is certainty.
//
// An uncertain bit is guessed if the value holds a plausible figure for it, such as 0 for the
// workgroup id. It is lost if nothing is known of it, as with data from memory.
type uncertainty struct {
	lanes uint64 // in which the bits may be wrong
	lost  uint64 // those of the lanes in which the bits are lost
	bits  uint32
	origin
}

// origin is where some uncertainty comes from. It is a struct of its own because Go keeps only those of up to four fields in registers.
type origin struct {
	guess cause // why some bits are guessed
	loss  cause // why some bits are lost
	// spaces says where a flat address may point, if this is its high word.
	spaces spaces
}

func guessed(why cause) uncertainty {
	return uncertainty{lanes: allLanes, bits: allBits, origin: origin{guess: why}}
}

// union is the uncertainty of something that depends on both.
func (d uncertainty) union(e uncertainty) uncertainty {
	return uncertainty{
		lanes: d.lanes | e.lanes, lost: d.lost | e.lost, bits: d.bits | e.bits,
		origin: origin{guess: max(d.guess, e.guess), loss: max(d.loss, e.loss), spaces: d.spaces | e.spaces},
	}
}

// inBits is the uncertainty of a result in which only the given bits depend on the uncertain ones.
func (d uncertainty) inBits(bits uint32) uncertainty {
	if bits == 0 || d.bits == 0 {
		return uncertainty{}
	}
	d.bits = bits
	return d
}

// inLanes keeps only the uncertainty about the given lanes.
func (d uncertainty) inLanes(lanes uint64) uncertainty {
	d.lanes &= lanes
	if d.lanes == 0 {
		return uncertainty{}
	}
	d.lost &= lanes
	if d.lost == 0 {
		d.loss = 0
	}
	return d
}

// total reports whether nothing at all is known, so that there is no point in computing lanes.
func (d uncertainty) total() bool { return d.bits == allBits && d.lost == allLanes }

// value is a register's 32 bits in every lane. Its lanes are never changed, so copies share them.
type value struct {
	// A lane holds word plus its element of each, which may be nil. So adding a scalar, which is most of what loops do, touches no lane.
	each *[width]uint32
	word uint32
	uncertainty
}

func constant(word uint32) value { return value{word: word} }

func unknown(why cause) value {
	return value{uncertainty: uncertainty{lanes: allLanes, lost: allLanes, bits: allBits, origin: origin{loss: why}}}
}

var unset = unknown(because(neverSet, 0))

func perLane(f func(lane int) uint32) value {
	each := new([width]uint32)
	for lane := range each {
		each[lane] = f(lane)
	}
	return value{each: each}
}

func (v *value) at(lane int) uint32 {
	if v.each == nil {
		return v.word
	}
	return v.each[lane%width] + v.word
}

// fixed returns the word that every lane surely holds.
func (v value) fixed() (uint32, bool) { return v.word, v.each == nil && v.bits == 0 }

// lane returns one lane's value as a scalar.
func (v value) lane(lane int) value {
	scalar := value{word: v.at(lane), uncertainty: v.inLanes(1 << lane)}
	scalar.lanes, scalar.lost = everyLaneIf(scalar.lanes != 0), everyLaneIf(scalar.lost != 0)
	return scalar
}

func everyLaneIf(holds bool) uint64 {
	if holds {
		return allLanes
	}
	return 0
}

// possible returns the bits that may be 1 in some lane, and those that may be 0.
func (v value) possible() (ones, zeros uint32) {
	if v.each == nil {
		return v.word | v.bits, ^v.word | v.bits
	}
	for _, word := range v.each {
		word += v.word
		ones, zeros = ones|word, zeros|^word
	}
	return ones | v.bits, zeros | v.bits
}

// combine applies f in each lane. The caller says how the operands' uncertainty reaches the result.
func combine(a, b value, d uncertainty, f func(x, y uint32) uint32) value {
	switch {
	case d.total():
		return value{uncertainty: d}
	case a.each == nil && b.each == nil:
		return value{word: f(a.word, b.word), uncertainty: d}
	}
	each := new([width]uint32)
	if b.each == nil {
		for lane, x := range a.each {
			each[lane] = f(x+a.word, b.word)
		}
	} else {
		for lane, y := range b.each {
			each[lane] = f(a.at(lane), y+b.word)
		}
	}
	return value{each: each, uncertainty: d}
}

// combine3 is combine for three operands, whose uncertainty reaches the given bits.
func combine3(a, b, c value, reached uint32, f func(x, y, z uint32) uint32) value {
	d := a.union(b.uncertainty).union(c.uncertainty).inBits(reached)
	switch {
	case d.total():
		return value{uncertainty: d}
	case a.each == nil && b.each == nil && c.each == nil:
		return value{word: f(a.word, b.word, c.word), uncertainty: d}
	}
	result := perLane(func(lane int) uint32 { return f(a.at(lane), b.at(lane), c.at(lane)) })
	result.uncertainty = d
	return result
}

// difference returns the bits in which two values differ in any of the given lanes, and the lanes in which they do.
func difference(a, b value, lanes uint64) (differing uint32, where uint64) {
	if a.each == b.each && a.word == b.word || lanes == 0 {
		return 0, 0
	}
	if a.each == nil && b.each == nil {
		return a.word ^ b.word, lanes
	}
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes)
		if x := a.at(lane) ^ b.at(lane); x != 0 {
			differing, where = differing|x, where|1<<lane
		}
	}
	return differing, where
}

// joinValues is the value where two paths meet. The first one's bits stand as the guess.
func joinValues(a, b value, why cause) value {
	if (a == unset) != (b == unset) { // a register that only one path sets is taken to have that path's value
		if a == unset {
			a = b
		}
		a.uncertainty = a.union(guessed(why))
		return a
	}
	a.uncertainty = a.union(b.uncertainty)
	if !a.total() {
		differing, where := difference(a, b, allLanes)
		a.uncertainty = a.union(guessed(why).inLanes(where).inBits(differing))
	}
	a.uncertainty = a.from(&a, &b)
	return a
}

// condition is a truth in every lane. Of its uncertainty's bits, only the lowest is used.
type condition struct {
	holds uint64
	uncertainty
}

func (c condition) not() condition { return condition{^c.holds, c.uncertainty} }

func (c condition) and(e condition) condition {
	return condition{c.holds & e.holds, c.inLanes(e.holds | e.lanes).union(e.inLanes(c.holds | c.lanes))}
}

func (c condition) or(e condition) condition { return c.not().and(e.not()).not() }

func (c condition) number() value { return choose(c, constant(1), constant(0)) }

func compare(a, b value, f func(x, y uint32) bool) condition {
	c := condition{uncertainty: a.union(b.uncertainty).inBits(1)}
	c.spaces = 0
	if a.each == nil && b.each == nil || c.lost == allLanes {
		c.holds = everyLaneIf(f(a.word, b.word))
		return c
	}
	for lane := range width {
		if f(a.at(lane), b.at(lane)) {
			c.holds |= 1 << lane
		}
	}
	return c
}

func equal(a, b value) condition {
	if a.each == nil && b.each == nil && (a.word^b.word)&^(a.bits|b.bits) != 0 {
		return condition{}
	}
	return compare(a, b, func(x, y uint32) bool { return x == y })
}

func below(a, b value) condition { return compare(a, b, func(x, y uint32) bool { return x < y }) }

func less(a, b value) condition {
	return compare(a, b, func(x, y uint32) bool { return int32(x) < int32(y) })
}

func nonzero(v value) condition { return equal(v, constant(0)).not() }

// choose takes a where the condition holds, and b elsewhere.
func choose(c condition, a, b value) value {
	d := a.inLanes(c.holds | c.lanes).union(b.inLanes(^c.holds | c.lanes))
	if c.lanes != 0 {
		differing, _ := difference(a, b, c.lanes)
		d = d.union(c.inBits(differing|d.bits)).from(&a, &b)
	}
	switch {
	case c.holds == 0:
		a = b
	case c.holds != allLanes && !d.total():
		first := a
		a = perLane(func(lane int) uint32 {
			if c.holds>>lane&1 != 0 {
				return first.at(lane)
			}
			return b.at(lane)
		})
	}
	a.uncertainty = d
	return a
}
