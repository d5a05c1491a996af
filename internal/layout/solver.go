package layout

import (
	"cmp"
	"math/bits"
	"slices"
)

// A swizzle is linear over GF(2): a lane's bank is that of its position, XOR one
// unknown for each bit of its key. The solver fixes the unknowns from the lowest
// bit up. Lanes whose keys agree in all higher bits then have their final
// distance, so their conflicts are a lower bound on those of every completion.
// It keeps the most promising partial answers at each bit, and its answer is the
// best there is if it never had to drop one.

// system is the workload as the solver sees it in one space.
type system struct {
	space
	sources uint32 // the bits of the key that have an unknown
	groups  []group
	lanes   []lane
	floor   int // conflict cycles that no answer avoids
	settled bool
}

// lane is a key's source bits above the low byte of a position.
type lane = uint32

const positionBits = 8

// group is a phase, and all those that differ from it by a constant XOR.
type group struct {
	service
	first, end int // in lanes, which are in order of key
	weight     int
	leastWays  int
}

func (s *search) newSystem(sp space) *system {
	sys := &system{space: sp}
	// Bits that choose a bank for every opcode would, as sources, only rename the banks.
	lowest := s.window()
	for i := range s.phases {
		lowest = min(lowest, 2*int(highestBit(s.phases[i].bankBits)))
	}
	if sp.byRow && !isPowerOfTwo(sp.pitch) {
		lowest = min(lowest, lowestBit(sp.pitch))
	}
	usable := ^uint32(lowest - 1)

	known := map[string]int{}
	var lanes []lane
	var key []byte
	for i := range s.phases {
		p := &s.phases[i]
		lanes = lanes[:0]
		for j, at := range p.points {
			if p.shared && j > 0 && sp.position(at)/dwordBytes == sp.position(p.points[j-1])/dwordBytes {
				continue
			}
			source := (sp.key(at) ^ sp.key(p.points[0])) & usable
			lanes = append(lanes, source<<positionBits|(sp.position(at)^sp.position(p.points[0]))&p.bankBits)
			sys.sources |= source
		}
		slices.Sort(lanes)
		served := service{bankBits: p.bankBits}
		key = served.appendKey(key[:0], lanes)
		index, ok := known[string(key)]
		if !ok {
			index, known[string(key)] = len(sys.groups), len(sys.groups)
			sys.groups = append(sys.groups, group{served, len(sys.lanes), len(sys.lanes) + len(lanes), 0, leastWays(lanes, p.bankBits, sp.targets)})
			sys.lanes = append(sys.lanes, lanes...)
		}
		sys.groups[index].weight += p.weight
		sys.floor += p.weight * (sys.groups[index].leastWays - 1)
		s.spend(8 * len(lanes))
	}
	return sys
}

// leastWays shares out the lanes that agree in the bits that cannot change among the banks that they can reach.
func leastWays(lanes []lane, bankBits, targets uint32) int {
	reachable := 1 << bits.OnesCount32(bankBits&targets)
	return (busiest(lanes, bankBits&^targets) + reachable - 1) / reachable
}

// solveAll widens the search in all the spaces in step, so that a hard one cannot use up the others' effort.
func (s *search) solveAll(spaces []space) {
	systems := make([]*system, len(spaces))
	for width := 1; width <= 1<<12; width *= 8 {
		for i, sp := range spaces {
			limit := s.toWin(s.Rows*sp.pitch - s.bytes())
			if systems[i] == nil && limit > 0 && !s.stopped() {
				systems[i] = s.tiedSystem(sp)
			}
			if sys := systems[i]; sys != nil && !sys.settled && limit > sys.floor {
				s.solveAndTry(sys, width, limit)
			}
		}
	}
}

// tiedSystem neither flips nor reads a bit in which the ends of a tie differ, which keeps their distance.
func (s *search) tiedSystem(sp space) *system {
	var tiedKeys uint32
	for _, tie := range s.ties {
		sp.targets &^= sp.position(tie.from) ^ sp.position(tie.to)
		tiedKeys |= sp.key(tie.from) ^ sp.key(tie.to)
	}
	s.spend(len(s.ties))
	sys := s.newSystem(sp)
	sys.sources &^= tiedKeys
	sys.settled = sp.targets == 0 || sys.sources == 0
	return sys
}

func (s *search) solveAndTry(sys *system, width, limit int) {
	best, found := s.solve(sys, width, limit)
	if !found {
		return
	}
	// No wider search will follow one that reaches the floor, so look now for fewer terms.
	const tidyWidth = 64
	if best.conflicts == sys.floor && width < tidyWidth && len(sys.lanes) < 1<<10 {
		if tidier, ok := s.solve(sys, tidyWidth, sys.floor+1); ok && tidier.compare(best) < 0 {
			best = tidier
		}
	}
	l := layout{frame: sys.frame, terms: best.matrix.terms()}
	if l.terms != nil {
		s.trySwizzle(&l, s.toWin(l.extraBytes(s.Tile)))
	}
}

// partial is the unknowns up to some bit.
type partial struct {
	matrix    matrix
	conflicts int    // at least
	shifts    uint32 // of its terms, as a set
	flips     int    // ones in the matrix
}

func (a partial) compare(b partial) int {
	return cmp.Or(a.conflicts-b.conflicts, bits.OnesCount32(a.shifts)-bits.OnesCount32(b.shifts), a.flips-b.flips)
}

// solve looks for a swizzle with fewer conflict cycles than limit, keeping width partial answers.
func (s *search) solve(sys *system, width, limit int) (best partial, found bool) {
	beam, next := []partial{{}}, []partial(nil)
	placed := make([]lane, len(sys.lanes))
	exact := true
	for rest := sys.sources; rest != 0; rest &= rest - 1 {
		source := bits.TrailingZeros32(rest)
		next = next[:0]
		for i := range beam {
			if s.stopped() {
				return best, false
			}
			next = s.extend(sys, &beam[i], source, limit, placed, next)
		}
		slices.SortStableFunc(next, partial.compare)
		s.spend(32 * len(next))
		exact = exact && (len(next) <= width || rest&(rest-1) == 0)
		beam, next = next[:min(len(next), width)], beam
	}
	sys.settled = exact
	if len(beam) == 0 {
		return best, false
	}
	return beam[0], true
}

// extend appends each value of one more unknown that stays below limit.
func (s *search) extend(sys *system, from *partial, source, limit int, placed []lane, next []partial) []partial {
	terms := from.matrix.terms()
	for i, l := range sys.lanes {
		placed[i] = l ^ flips(terms, l>>positionBits)
	}
	var (
		open    = sys.sources >> (source + 1) << (source + 1) << positionBits
		targets = sys.targets & (1<<source - 1)
		effort  = 2 * len(placed)
	)
	for value := uint32(0); ; value = (value - targets) & targets {
		p := *from
		p.conflicts = sys.floor
		for i := 0; i < len(sys.groups) && p.conflicts < limit; i++ {
			g := &sys.groups[i]
			p.conflicts += g.weight * max(g.settledWays(placed[g.first:g.end], open, source, value)-g.leastWays, 0)
			effort += g.end - g.first
		}
		if p.conflicts < limit {
			p.matrix[source], p.flips = uint8(value), p.flips+bits.OnesCount32(value)
			p.shifts |= bits.Reverse32(value) >> (31 - source)
			next = append(next, p)
		}
		if value == targets {
			s.spend(effort)
			return next
		}
	}
}

// settledWays is ways among neighbours that agree in the open bits, were the source to flip value.
func (g *group) settledWays(lanes []lane, open uint32, source int, value uint32) int {
	var (
		requests [maxBanks]uint8
		most     uint32
		previous = lanes[0]
	)
	for _, l := range lanes {
		if (l^previous)&open != 0 {
			requests, previous = [maxBanks]uint8{}, l
		}
		bank := (l ^ value&-(l>>((source+positionBits)&31)&1)) & g.bankBits / dwordBytes % maxBanks
		requests[bank]++
		most = max(most, uint32(requests[bank]))
	}
	return int(most)
}
