package tritonlayout

import (
	"cmp"
	"math"
	"slices"

	"ldsperf/internal/diag"
)

// Shared is a shared layout. It gives each element a position, and each position an address.
type Shared struct {
	Tile
	positions bases // of the bits of an element's number
	pads      []Pad

	// These are for a layout that was given by its addresses.
	alignedRun int      // so many positions stay together and aligned
	addresses  []uint32 // by position, if no pads account for them
}

// Pad is so many unused elements after each interval of so many, which is a power of two.
type Pad struct{ Interval, Elements int }

// NewShared makes a layout from the elements at positions 1, 2, 4 and so on, which must reach the whole tile.
func NewShared(t Tile, elements []uint32, pads []Pad) *Shared {
	return &Shared{Tile: t, positions: bases(elements).inverse(), pads: pads}
}

// Address is an element's byte address.
func (s *Shared) Address(element int) int { return s.address(s.positions.apply(uint32(element))) }

// Fill writes every element's byte address.
func (s *Shared) Fill(addresses []int64) {
	for element, position := range s.positions.images()[:len(addresses)] {
		addresses[element] = int64(s.address(position))
	}
}

// Bytes is the size of the layout, with the pad that follows its last element. A CuTe swizzle of an uneven tile may reach further.
func (s *Shared) Bytes() int { return s.address(uint32(s.elements())) }

func (s *Shared) address(position uint32) int {
	if s.addresses != nil {
		return int(s.addresses[position])
	}
	padded := int(position)
	for _, p := range s.pads {
		padded += int(position) >> log2(p.Interval) * p.Elements
	}
	return padded * s.ElementBytes
}

// longestVector is the most positions that one lane may move at once.
func (s *Shared) longestVector() int {
	return min(s.shortestInterval(), cmp.Or(s.alignedRun, math.MaxInt))
}

func (s *Shared) shortestInterval() int {
	run := math.MaxInt
	for _, p := range s.pads {
		run = min(run, p.Interval)
	}
	return run
}

// ParseShared reads one of Triton's shared layouts, in the words of its IR or of Gluon, or a swizzle of CuTe's.
func ParseShared(text string, definitions Definitions, t Tile) (*Shared, error) {
	a, err := parse(text, definitions)
	if err != nil {
		return nil, err
	}
	a.fromGluon()
	var read func(shape) (elements bases, pads []Pad)
	switch a.kind {
	case "swizzle", "sw", "s":
		return a.cuteSwizzle(t)
	case "swizzled_shared", "shared", "amd_rotating_shared":
		read = a.swizzled
	case "padded_shared":
		read = a.padded
	case "shared_linear":
		read = a.sharedLinear
	default:
		return nil, diag.Invalidf(unsupported,
			"%s is not a supported shared layout; use #ttg.swizzled_shared, padded_shared, shared_linear or amd_rotating_shared, or Swizzle<B,M,S>", diag.Quote(a.name))
	}
	s, err := t.shape(a)
	if err != nil {
		return nil, err
	}
	a.oneWorkgroup(s)
	elements, pads := read(s)
	if count := log2(t.elements()); len(elements) != count || len(elements.independent()) != count {
		a.fail(badLayout, "offset must have %d bases that reach every element of a tile of %d by %d", count, t.Rows, t.Cols)
	}
	if err := a.finish(); err != nil {
		return nil, err
	}
	return NewShared(t, elements, pads), nil
}

// swizzled reads a layout that XORs the number of each vector in a line with the line's phase.
func (a *attribute) swizzled(s shape) (elements bases, _ []Pad) {
	vector, perPhase, phases, order := a.size("vec"), a.size("perPhase"), a.size("maxPhase"), a.order(len(s))
	if a.flag("hasLeadingOffset") {
		a.fail(unsupported, "hasLeadingOffset is for NVIDIA's GPUs")
	}
	along := order[0]
	newBuilder(s).fill(&elements, along)
	for _, across := range order[1:] {
		for line := 1; line < s[across]; line *= 2 {
			phase := line / perPhase % phases
			if a.kind == "amd_rotating_shared" { // Each block of lines takes the phases in another order.
				phase ^= line / perPhase / phases % phases
			}
			elements = append(elements, uint32(line*s.stride(across)|vector*phase%s[along]*s.stride(along)))
		}
	}
	return elements, nil
}

func (a *attribute) padded(s shape) (elements bases, pads []Pad) {
	const maxPads = 8
	if len(a.arguments) != 1 || len(a.arguments[0].list) == 0 || len(a.arguments[0].list) > maxPads {
		a.fail(badLayout, "it must begin with a list of 1 to %d pads, such as [64:+8]", maxPads)
		return nil, nil
	}
	for _, item := range a.arguments[0].list {
		numbers := a.numbers("each pad", item, 2)
		if !isPowerOfTwo(numbers[0]) || !isPowerOfTwo(numbers[1]) {
			a.fail(badLayout, "each interval and pad must be a power of two")
		}
		pads = append(pads, Pad{numbers[0], numbers[1]})
	}
	a.arguments = nil
	if a.has("shape") && !slices.Equal(a.sizes("shape", len(s)), s) {
		a.fail(badLayout, "its shape is not the tile's, %v", s)
	}
	if a.has("offset") {
		return a.bases("offset", s), pads
	}
	newBuilder(s).fill(&elements, a.order(len(s))...)
	return elements, pads
}

func (a *attribute) sharedLinear(s shape) (bases, []Pad) {
	a.ignore("alignment")
	return a.bases("offset", s), nil
}

// cuteSwizzle reads Swizzle<B,M,S>. In an element's row-major number, it XORs the B bits above
// the lowest M with those that are S higher. A negative S exchanges the two sets of bits.
func (a *attribute) cuteSwizzle(t Tile) (*Shared, error) {
	numbers := a.numbers("<B,M,S>", value{list: a.arguments}, 3)
	count, flipped, shift := numbers[0], numbers[1], numbers[2]
	distance := max(shift, -shift)
	if count < 0 || flipped < 0 || distance < count || flipped+distance+count >= maxBases {
		a.fail(badLayout, "B and M must not be negative, |S| must be at least B, and their sum must be below %d", maxBases)
	}
	a.arguments = nil
	if err := a.finish(); err != nil {
		return nil, err
	}
	source := flipped + distance
	if shift < 0 {
		source, flipped = flipped, source
	}
	s := &Shared{Tile: t, positions: identity(log2(t.elements()))}
	for bit := range min(count, len(s.positions)-source) {
		s.positions[source+bit] |= 1 << (flipped + bit)
	}
	return s, nil
}

// gluonClasses gives each of Gluon's shared layouts its kind in the IR, and each of its parameters, in order, its field.
var gluonClasses = map[string]struct {
	kind       string
	parameters [][2]string
}{
	"swizzledsharedlayout": {"swizzled_shared", [][2]string{{"vec", "vec"}, {"per_phase", "perPhase"}, {"max_phase", "maxPhase"}, {"order", "order"}, {"cga_layout", "block"}}},
	"sharedlinearlayout":   {"shared_linear", [][2]string{{"offset_bases", "offset"}, {"block_bases", "block"}, {"alignment", "alignment"}}},
	"paddedsharedlayout":   {"padded_shared", [][2]string{{"interval_padding_pairs", ""}, {"offset_bases", "offset"}, {"block_bases", "block"}, {"shape", "shape"}}},
	"with_identity_for":    {"padded_shared", [][2]string{{"interval_padding_pairs", ""}, {"shape", "shape"}, {"order", "order"}}},
}

// fromGluon rewrites a call of one of Gluon's classes, as a reply has them, in the words of the IR.
func (a *attribute) fromGluon() {
	class, found := gluonClasses[a.kind]
	if !found || len(a.arguments) > len(class.parameters) {
		return
	}
	for i, argument := range a.arguments {
		a.fields = append(a.fields, field{name: class.parameters[i][0], value: argument})
	}
	a.kind, a.arguments = class.kind, nil
	for _, names := range class.parameters {
		if f := a.find(names[0]); f != nil && names[1] != "" {
			f.name = names[1]
		} else if f != nil {
			a.arguments, *f = append(a.arguments, f.value), field{isRead: true}
		}
	}
}
