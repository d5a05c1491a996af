package layout

import (
	"cmp"
	"math/bits"
	"slices"

	"ldsperf/internal/ldsmodel"
)

// The solver finds swizzles with any number of terms.
//
// A swizzle is linear over GF(2). Each bit of the key has an unknown: the bits of the position that it flips.
// A lane's bank is that of its position, XORed with the unknown of every bit that is set in its key.
//
// The solver is a beam search that fixes the unknowns from the lowest bit of the key up. Lanes whose keys
// agree in all the bits that are still open will be moved alike from then on, so their conflicts are final,
// and are a lower bound for every way of finishing. If the beam never drops a partial answer, its result is optimal.

// system is the workload as the solver sees it in one space.
type system struct {
	space
	sources    uint32 // the bits of the key that have an unknown
	groups     []group
	lanes      []lane // of all the groups, one after another
	lowerBound int    // conflict cycles that no answer avoids
	exhausted  bool   // a wider beam would find nothing better
}

// lane packs the source bits of a lane's key above the bits of its position that choose the bank.
// Both are relative to the first lane of its phase, by XOR.
type lane = uint32

const positionBits = 8

// group stands for all the phases that differ only by a constant XOR. They conflict alike under every swizzle.
type group struct {
	bankBits   uint32
	first, end int // its range in system.lanes, where they are sorted by key
	weight     int
	leastWays  int // that any swizzle can leave it with
}

func (s *search) newSystem(sp space) *system {
	sys := &system{space: sp}
	// The low bits choose the bank for every opcode. Reading those would only renumber the banks, so they get no unknown.
	lowest := s.bankPeriod()
	for i := range s.phases {
		lowest = min(lowest, 2*int(highestBit(s.phases[i].BankBits)))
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
			if p.SubDword && j > 0 && sp.position(at)/dwordBytes == sp.position(p.points[j-1])/dwordBytes {
				continue
			}
			source := (sp.key(at) ^ sp.key(p.points[0])) & usable
			lanes = append(lanes, source<<positionBits|(sp.position(at)^sp.position(p.points[0]))&p.BankBits)
			sys.sources |= source
		}
		slices.Sort(lanes)
		key = appendPhaseKey(key[:0], ldsmodel.Banking{BankBits: p.BankBits}, lanes)
		index, ok := known[string(key)]
		if !ok {
			index = len(sys.groups)
			known[string(key)] = index
			sys.groups = append(sys.groups, group{
				bankBits: p.BankBits, first: len(sys.lanes), end: len(sys.lanes) + len(lanes),
				leastWays: s.leastWays(lanes, p.BankBits, sp.targets),
			})
			sys.lanes = append(sys.lanes, lanes...)
		}
		sys.groups[index].weight += p.weight
		sys.lowerBound += p.weight * (sys.groups[index].leastWays - 1)
		s.spend(8 * len(lanes))
	}
	return sys
}

// leastWays is a lower bound on a phase's ways if a swizzle may flip only the target bits.
// Lanes that agree in the other bank bits can at best be spread evenly over the banks that they can reach.
func (s *search) leastWays(lanes []lane, bankBits, targets uint32) int {
	reachable := 1 << bits.OnesCount32(bankBits&targets)
	competing := s.counter.Ways(ldsmodel.Banking{BankBits: bankBits &^ targets}, lanes)
	return (competing + reachable - 1) / reachable
}

// solveAll solves every space with a narrow beam before it widens the beam for any, so that a hard space cannot use up all the effort.
func (s *search) solveAll(spaces []space) {
	systems := make([]*system, len(spaces))
	for width := 1; width <= 1<<12; width *= 8 {
		for i, sp := range spaces {
			limit := s.limitToBeBest(s.Rows*sp.pitch - s.bytes())
			if systems[i] == nil && limit > 0 && !s.stopped() {
				systems[i] = s.systemKeepingTies(sp)
			}
			if sys := systems[i]; sys != nil && !sys.exhausted && limit > sys.lowerBound {
				s.solveAndTry(sys, width, limit)
			}
		}
	}
}

// systemKeepingTies returns a system whose answers all keep the ties. It neither flips
// nor reads a bit in which the two ends of a tie differ, so both ends move alike.
func (s *search) systemKeepingTies(sp space) *system {
	var tiedKeys uint32
	for _, tie := range s.ties {
		sp.targets &^= sp.position(tie.from) ^ sp.position(tie.to)
		tiedKeys |= sp.key(tie.from) ^ sp.key(tie.to)
	}
	s.spend(len(s.ties))
	sys := s.newSystem(sp)
	sys.sources &^= tiedKeys
	sys.exhausted = sp.targets == 0 || sys.sources == 0
	return sys
}

// solveAndTry offers the best swizzle that a beam of the given width finds to the ranking.
func (s *search) solveAndTry(sys *system, width, limit int) {
	best, found := s.solve(sys, width, limit)
	if !found {
		return
	}
	// An answer at the lower bound ends the widening, so this is the last chance to find one with fewer terms.
	const simplifyWidth = 64
	if best.conflicts == sys.lowerBound && width < simplifyWidth && len(sys.lanes) < 1<<10 {
		if simpler, ok := s.solve(sys, simplifyWidth, sys.lowerBound+1); ok && simpler.compare(best) < 0 {
			best = simpler
		}
	}
	l := layout{frame: sys.frame, terms: best.matrix.terms()}
	if l.terms != nil {
		s.trySwizzle(&l, s.limitToBeBest(l.extraBytes(s.Tile)))
	}
}

// partial is a swizzle whose unknowns are fixed up to some bit of the key.
type partial struct {
	matrix    matrix
	conflicts int    // a lower bound, until every unknown is fixed
	shifts    uint32 // the set of its terms' shifts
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
		// Dropping answers after the last unknown loses nothing, since they are complete.
		exact = exact && (len(next) <= width || rest&(rest-1) == 0)
		beam, next = next[:min(len(next), width)], beam
	}
	sys.exhausted = exact
	if len(beam) == 0 {
		return best, false
	}
	return beam[0], true
}

// extend fixes the unknown of one more source bit. It appends an answer for each value that stays
// below limit. Placed is scratch memory, for the lanes as the unknowns so far have moved them.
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
	// This visits every subset of the targets.
	for value := uint32(0); ; value = (value - targets) & targets {
		p := *from
		p.conflicts = sys.lowerBound
		for i := 0; i < len(sys.groups) && p.conflicts < limit; i++ {
			g := &sys.groups[i]
			p.conflicts += g.weight * max(g.unavoidableWays(placed[g.first:g.end], open, source, value)-g.leastWays, 0)
			effort += g.end - g.first
		}
		if p.conflicts < limit {
			p.matrix[source], p.flips = uint16(value), p.flips+bits.OnesCount32(value)
			p.shifts |= bits.Reverse32(value) >> (31 - source)
			next = append(next, p)
		}
		if value == targets {
			s.spend(effort)
			return next
		}
	}
}

// unavoidableWays is the ways that no later unknown can undo, if the source bit flips the bits of value.
// It counts only among lanes that agree in the open bits of the key, which sorting has put side by side.
func (g *group) unavoidableWays(lanes []lane, open uint32, source int, value uint32) int {
	var (
		requests ldsmodel.Histogram
		most     uint32
		previous = lanes[0]
	)
	for _, l := range lanes {
		if (l^previous)&open != 0 {
			requests, previous = ldsmodel.Histogram{}, l
		}
		sourceBit := l >> ((source + positionBits) & 31) & 1
		flipped := value & -sourceBit // value if the bit is set and 0 if not, without a branch
		most = max(most, requests.Add(l^flipped, g.bankBits))
	}
	return int(most)
}
