package layout

import (
	"cmp"
	"math"
	"slices"

	"ldsperf/internal/ldsmodel"
)

// A compiler merges two reads, or two writes, into one two-address instruction if it sees that their addresses
// are a constant apart. Where that instruction has other phases, a layout that is free of conflicts may gain some.
//
// What a compiler sees cannot be known here, so an access may merge whenever such a constant exists. A layout
// holds either way if merging adds no conflict: because it suits both sets of phases, or because it leaves
// no two accesses a constant apart.

// merger is an access that has a two-address form with other phases.
type merger struct {
	access       int
	pairedPhases []int32 // its indexes in the workload's paired phases
}

// addMerger notes an access if merging could change what it costs.
func (w *workload) addMerger(index int, known map[string]int) {
	a := &w.accesses[index]
	pair, found := ldsmodel.PairOpcode(w.GPU.ID, a.Opcode)
	if !found || a.Weight == 0 || ldsmodel.PhasesOf(w.GPU, pair).Equal(ldsmodel.PhasesOf(w.GPU, a.Opcode)) {
		return
	}
	w.mergers = append(w.mergers, merger{access: index, pairedPhases: w.addPhases(&w.pairedPhases, a, pair, known)})
}

// shape is what two accesses must share to be a constant apart in code that can be merged.
type shape struct {
	region    int
	kind      ldsmodel.Kind
	bytes     int
	distances uint64 // a hash of each work-item's distance from the first
}

// shapeOf also returns the address of the first active work-item.
func (w *workload) shapeOf(a *Access, l *layout) (s shape, first int) {
	const prime = 0x9e3779b97f4a7c15
	s, first = shape{region: a.Region, kind: a.Opcode.Kind, bytes: a.Opcode.Bytes}, -1
	for item := range a.active {
		address := int(l.address(w.start(a, item)))
		if first < 0 {
			first = address
		}
		s.distances = (s.distances ^ s.distances>>29 ^ uint64(item)<<32 ^ uint64(uint32(address-first))) * prime
	}
	return s, first
}

// partners counts, for each merger, the addresses of the others with which it may merge under a layout.
// It starts near the merger's own and stops at mostPartners, so that long code does not take quadratic time.
func (w *workload) partners(l *layout) []int {
	shapes, firsts, alike := make([]shape, len(w.mergers)), make([]int, len(w.mergers)), map[shape][]int{}
	for i, m := range w.mergers {
		shapes[i], firsts[i] = w.shapeOf(&w.accesses[m.access], l)
		alike[shapes[i]] = append(alike[shapes[i]], firsts[i])
	}
	for s, others := range alike {
		slices.Sort(others)
		alike[s] = slices.Compact(others)
	}
	counts := make([]int, len(w.mergers))
	for i, m := range w.mergers {
		others := alike[shapes[i]]
		own, _ := slices.BinarySearch(others, firsts[i])
		start := max(own-mostPartners/2, 0)
		for j := 0; j < len(others) && counts[i] < mostPartners; j++ {
			if ldsmodel.CanPair(w.accesses[m.access].Opcode, others[(start+j)%len(others)]-firsts[i]) {
				counts[i]++
			}
		}
	}
	return counts
}

const mostPartners = 128

// mergeRisk is what merging may do to a layout.
type mergeRisk struct {
	addedConflicts int // weighted
	harmfulPairs   int // the ways to merge that add any
}

func (a mergeRisk) compare(b mergeRisk) int {
	return cmp.Or(a.addedConflicts-b.addedConflicts, a.harmfulPairs-b.harmfulPairs)
}

func (s *search) mergeRisk(l *layout) (risk mergeRisk) {
	var addresses [ldsmodel.MaxPhaseLanes]uint32
	conflicts := func(phases []phase, indexes []int32) (sum int) {
		for _, index := range indexes {
			p := &phases[index]
			for lane, at := range p.points {
				addresses[lane] = l.address(at)
			}
			sum += s.counter.Ways(p.Banking, addresses[:len(p.points)]) - 1
		}
		return sum
	}
	for i, partners := range s.partners(l) {
		if partners == 0 {
			continue
		}
		m := &s.mergers[i]
		if added := conflicts(s.pairedPhases, m.pairedPhases) - conflicts(s.phases, s.phasesOf[m.access]); added > 0 {
			risk.addedConflicts += added * s.accesses[m.access].Weight
			risk.harmfulPairs += partners
		}
	}
	s.spend(len(s.mergers) * (4*len(s.accesses[0].Rows) + min(len(s.mergers), mostPartners)))
	return risk
}

// hedgingEffort bounds each of the two steps of hedge that count addresses.
const hedgingEffort = 60e6

// hedge ranks the layouts again with merging in mind, after adding some that are made to survive it.
func (s *search) hedge(stages []stage) error {
	const seeds = 4
	// The layouts that survive merging may be far down the list.
	top, pool := s.Top, s.ranked
	s.Top = MaxTop
	wasCutShort := s.cutShort
	s.runStages(briefly(stages))
	s.cutShort = wasCutShort
	for _, r := range s.ranked {
		if !slices.ContainsFunc(pool, func(other rankedLayout) bool { return other.equal(&r.layout) }) {
			pool = append(pool, r)
		}
	}
	slices.SortStableFunc(pool, rankedLayout.compare)

	rowMajor := s.assess(s.rowMajor())
	s.stageEnd = s.meter.Spent() + hedgingEffort
	for i := range pool {
		if i >= top && s.stopped() {
			pool = pool[:i]
			break
		}
		pool[i] = s.assess(pool[i].layout)
	}
	if best := pool[0]; best.mergedConflicts > best.conflicts {
		suitingBoth, err := s.searchBothWays()
		if err != nil {
			return err
		}
		s.stageEnd = s.meter.Spent() + hedgingEffort
		enough := math.MaxInt // the extra bytes of a layout that holds, and so of the last seed that is worth trying
		for _, seed := range pool[:min(len(pool), seeds)] {
			if seed.extraBytes > enough {
				continue
			}
			separated := s.assess(s.separate(seed.layout))
			if pool = append(pool, separated); separated.mergedConflicts == best.conflicts {
				enough = separated.extraBytes
			}
		}
		for _, found := range suitingBoth {
			pool = append(pool, s.assess(found.layout))
		}
	}

	slices.SortStableFunc(pool, func(a, b rankedLayout) int { return cmp.Or(s.compareConflicts(a, b), a.compareForms(b)) })
	s.ranked = nil
	for _, r := range pool {
		isListed := slices.ContainsFunc(s.ranked, func(other rankedLayout) bool { return other.equal(&r.layout) })
		if len(s.ranked) < top && !isListed && (!s.rowMajorLegal || s.compareConflicts(r, rowMajor) < 0) {
			s.ranked = append(s.ranked, r)
		}
	}
	if s.ranked == nil {
		s.ranked = []rankedLayout{rowMajor}
	}
	return s.meter.Err()
}

func (s *search) compareConflicts(a, b rankedLayout) int {
	if s.ExpectsMerging {
		return a.mergedConflicts - b.mergedConflicts
	}
	return cmp.Or(a.conflicts-b.conflicts, a.mergedConflicts-b.mergedConflicts)
}

func (s *search) assess(l layout) rankedLayout {
	r := s.rank(&l, s.allConflicts(&l))
	r.mergedConflicts += s.mergeRisk(&l).addedConflicts
	return r
}

// searchBothWays finds layouts for the accesses' own phases and their paired ones together.
func (s *search) searchBothWays() ([]rankedLayout, error) {
	both, options := *s.workload, s.Options
	both.phases, both.mergers = slices.Concat(s.phases, s.pairedPhases), nil
	options.Top = 5
	other := &search{workload: &both, Options: options, meter: s.meter}
	err := other.run(briefly(stages))
	return other.ranked, err
}

// separate adds to a layout's swizzle, a bit at a time, until the accesses that merging would harm are no longer a constant apart.
// An XOR of a bit that varies from lane to lane moves some lanes up and others down, which no offset can do.
func (s *search) separate(l layout) layout {
	if !s.Swizzle || l.isReordered() {
		return l
	}
	conflicts, risk := s.allConflicts(&l), s.mergeRisk(&l)
	for risk.addedConflicts > 0 {
		best, bestRisk := l, risk
		for next := range s.withOneMoreFlip(l) {
			if s.stopped() {
				return best
			}
			if s.conflicts(&next, conflicts+1) > conflicts {
				continue
			}
			nextRisk := s.mergeRisk(&next)
			isBetter := nextRisk.compare(risk) < 0 && cmp.Or(nextRisk.compare(bestRisk), next.complexity(s.Tile)-best.complexity(s.Tile)) < 0
			if isBetter && s.brokenRule(&next) == nil && next.fitsFormulas(s.Tile) && (s.copies == nil || next.hasTritonForm(s.Tile)) && s.suitsTriton(&next) {
				best, bestRisk = next, nextRisk
			}
		}
		if bestRisk == risk {
			break
		}
		l, risk = best, bestRisk
	}
	return l
}

// withOneMoreFlip yields each layout in which one more bit of the key flips one bit of the position, at no cost in bytes.
func (s *search) withOneMoreFlip(l layout) func(yield func(layout) bool) {
	reach := min(lowestBit(s.Rows*l.pitch), matrixReach)
	if l.byRow && !isPowerOfTwo(l.pitch) {
		reach = min(lowestBit(l.pitch), matrixReach)
	}
	lastKey := int(l.key(point{uint32(s.Rows - 1), uint32(s.rowBytes() - 1)}))
	return func(yield func(layout) bool) {
		for flipped := s.grain; flipped < reach; flipped *= 2 {
			for source := log2(flipped) + 1; 1<<source <= lastKey; source++ {
				m, next := matrixOf(l.terms), l
				m[source] ^= uint16(flipped)
				if next.terms = m.terms(); !yield(next) {
					return
				}
			}
		}
	}
}
