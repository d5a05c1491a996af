package buffers

import (
	"cmp"
	"slices"

	"ldsperf/internal/lanes"
	"ldsperf/internal/layout"
	"ldsperf/internal/ldsmodel"
)

// Two uses belong to one buffer if any of these holds:
//
//   - One reads what the other wrote. This is what a remap's correctness needs.
//   - Their ranges of bytes overlap while both are live. Compilers give the same bytes to arrays that live at different times.
//   - They repeat one pattern side by side, as the parts of a tile do.
//   - They use the same bytes with the same pitch and no swizzle, as two passes over one array would.

const dwordBytes = 4

// group is uses that belong to one buffer.
type group struct {
	uses      []*use
	bytes     span // it starts on a multiple of the alignment
	alignment int  // the greatest that any use needs
	during    lifetime

	knownPitch *int
}

func newGroup(u *use) *group {
	g := &group{uses: []*use{u}, bytes: u.extentOf(&u.executions[0]), alignment: dwordBytes}
	for _, x := range g.executions {
		g.bytes = g.bytes.union(u.extentOf(x))
	}
	if u.isUnplaced {
		g.during = always()
	}
	if u.opcode != nil {
		g.alignment = max(g.alignment, u.opcode.Alignment())
	}
	g.bytes.first -= g.bytes.first % g.alignment
	return g
}

func (g *group) absorb(other *group) {
	g.uses, g.during = append(g.uses, other.uses...), newLifetime(append(g.during, other.during...))
	if g.bytes != other.bytes {
		g.knownPitch = nil
	}
	g.bytes, g.alignment = g.bytes.union(other.bytes), max(g.alignment, other.alignment)
	g.bytes.first -= g.bytes.first % g.alignment
}

// plainPitch is the pitch of a group that has no swizzle, or -1 if it has no rows either. It is 0 for a swizzled one.
func (g *group) plainPitch() int {
	if g.knownPitch == nil {
		g.knownPitch = new(0)
		if s := shapeOf(g); s.swizzle == (layout.Swizzle{}) {
			*g.knownPitch = cmp.Or(s.rowBytes, -1)
		}
	}
	return *g.knownPitch
}

// executions yields each execution with its use.
func (g *group) executions(yield func(*use, *execution) bool) {
	for _, u := range g.uses {
		for i := range u.executions {
			if !yield(u, &u.executions[i]) {
				return
			}
		}
	}
}

// groupUses returns the groups in the order of their addresses, each with its uses in the order of the code.
func groupUses(uses []*use, replays [][]step) []*group {
	areLiveTogether := func(a, b *group) bool { return a.during.overlaps(b.during) }
	groups := joinOverlapping(joinRepeats(joinByFlow(uses, replays)), areLiveTogether)
	for _, g := range groups {
		// Bytes that are only written may be for code that is not here, so they are always live.
		if !slices.ContainsFunc(g.uses, func(u *use) bool { return u.kind != lanes.Write }) {
			g.during = always()
		}
	}
	groups = joinOverlapping(joinRepeats(groups), func(a, b *group) bool {
		return areLiveTogether(a, b) || a.bytes == b.bytes && a.plainPitch() != 0 && a.plainPitch() == b.plainPitch()
	})
	for _, g := range groups {
		slices.SortFunc(g.uses, func(a, b *use) int { return cmp.Or(a.index-b.index, cmp.Compare(b.toOtherHalf, a.toOtherHalf)) })
	}
	return groups
}

func byStart(a, b *group) int { return a.bytes.first - b.bytes.first }

// joinOverlapping joins groups that share bytes and pass a test, until no two do.
func joinOverlapping(groups []*group, belongTogether func(a, b *group) bool) []*group {
	for count := 0; count != len(groups); {
		count = len(groups)
		slices.SortStableFunc(groups, byStart)
		for i, g := range groups {
			for j := i + 1; g != nil && j < len(groups); j++ {
				if other := groups[j]; other != nil && other.bytes.first >= g.bytes.end {
					break
				} else if other != nil && belongTogether(g, other) {
					g.absorb(other)
					groups[j] = nil
				}
			}
		}
		groups = slices.DeleteFunc(groups, func(g *group) bool { return g == nil })
	}
	return groups
}

// joinRepeats joins groups of one size that have the same accesses but for their starts and a swizzle, and no more than a pad between them.
func joinRepeats(groups []*group) (joined []*group) {
	const largestPad = ldsmodel.MaxBanks * dwordBytes
	latest := map[uint64]*group{}
	slices.SortStableFunc(groups, byStart)
	for _, g := range groups {
		var patterns []uint64
		for u, x := range g.executions {
			patterns = append(patterns, patternOf(u, x, g.bytes.first, g.flipOf(x)))
		}
		key := mix(hashOfSet(patterns), uint64(g.bytes.end-g.bytes.first))
		if before := latest[key]; before != nil && g.bytes.first <= before.bytes.end+largestPad {
			before.absorb(g)
			continue
		}
		joined, latest[key] = append(joined, g), g
	}
	return joined
}

// flipOf is the XOR that takes an execution's first work-item to the start of the group.
func (g *group) flipOf(x *execution) int {
	_, address := x.first()
	return address - g.bytes.first
}

// patternOf is a hash of what an execution does, with its addresses counted from a base and then flipped.
func patternOf(u *use, x *execution, base, flip int) uint64 {
	hash := mix(uint64(u.kind), uint64(u.bytes))
	for item, address := range x.active {
		hash = mix(hash, uint64(item)<<32^uint64(uint32((address-base)^flip)))
	}
	return hash
}

func hashOfSet(members []uint64) (hash uint64) {
	slices.Sort(members)
	for _, member := range slices.Compact(members) {
		hash = mix(hash, member)
	}
	return hash
}

func mix(hash, value uint64) uint64 {
	const prime = 0x9e3779b97f4a7c15
	hash = (hash + 1) * prime
	return (hash ^ hash>>29 ^ value) * prime
}
