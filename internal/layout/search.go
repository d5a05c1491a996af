package layout

import (
	"cmp"
	"context"
	"math"
	"slices"

	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/work"
)

// search tries families of layouts and keeps the best few.
type search struct {
	*workload
	Options

	ranked            []rankedLayout // the best layouts so far, best first
	baselineConflicts int            // row-major's conflict cycles, which a layout must beat to be listed; MaxInt if row-major is illegal
	rowMajorLegal     bool

	meter    *work.Budget // counts the effort of all stages
	stageEnd int          // the effort at which the current stage must stop
	cutShort bool         // some stage stopped with work left to do

	// Whatever ruled out one layout is likely to rule out the next, so it is tested first.
	lastBroken *rule
	worstFirst []*phase // a phase moves forward each time that it conflicts
}

func newSearch(ctx context.Context, w *workload, options Options) *search {
	// The stages bound the effort, so the meter needs no limit of its own.
	return &search{workload: w, Options: options, meter: work.NewBudget(ctx, work.Limit{Steps: math.MaxInt, UnitsPerStep: 1})}
}

// rankedLayout is a legal layout with the figures that rank it, the weightiest first.
type rankedLayout struct {
	layout
	conflicts              int
	mergedConflicts        int // the same, until hedge has assessed it
	extraBytes, complexity int
}

func (s *search) rank(l *layout, conflicts int) rankedLayout {
	r := rankedLayout{layout: *l, conflicts: conflicts, mergedConflicts: conflicts, extraBytes: l.extraBytes(s.Tile), complexity: l.complexity(s.Tile)}
	r.terms, r.pads = slices.Clone(l.terms), slices.Clone(l.pads)
	return r
}

func (a rankedLayout) compare(b rankedLayout) int {
	return cmp.Or(a.conflicts-b.conflicts, a.compareForms(b))
}

func (a rankedLayout) compareForms(b rankedLayout) int {
	return cmp.Or(a.extraBytes-b.extraBytes, a.complexity-b.complexity)
}

// stage tries one family of layouts. Its effort is bounded by a count, of about
// one for each address that it computes, so the result does not depend on the clock.
type stage struct {
	padding, swizzle bool // the kinds of layout that must be allowed for it to run
	effort           int
	run              func(*search)
}

// stages go from the simplest family to the most complex.
var stages = []stage{
	{swizzle: true, effort: 50e6, run: (*search).oneTerm},
	{swizzle: true, effort: 40e6, run: (*search).manyTerms},
	{swizzle: true, effort: 10e6, run: (*search).rotations},
	{swizzle: true, effort: 5e6, run: (*search).rowPermutations},
	{padding: true, effort: 200e6, run: (*search).regularPads},
	{padding: true, effort: 30e6, run: (*search).irregularPads},
	{padding: true, swizzle: true, effort: 20e6, run: (*search).swizzledWiderRows},
	{padding: true, swizzle: true, effort: 15e6, run: (*search).paddedSwizzles},
	{padding: true, swizzle: true, effort: 10e6, run: (*search).paddedRowPermutations},
}

// briefly returns the stages with less effort, for the searches that follow the main one.
func briefly(stages []stage) []stage {
	const share = 8
	brief := slices.Clone(stages)
	for i := range brief {
		brief[i].effort /= share
	}
	return brief
}

// run fills s.ranked, which stays empty only if no layout is legal. It fails if the caller stops it.
func (s *search) run(stages []stage) error {
	s.runStages(stages)
	mayGainConflicts := func(r rankedLayout) bool { return s.mergeRisk(&r.layout).addedConflicts > 0 }
	if s.mergers != nil && s.meter.Err() == nil && slices.ContainsFunc(s.ranked, mayGainConflicts) {
		return s.hedge(stages)
	}
	return s.meter.Err()
}

func (s *search) runStages(stages []stage) {
	s.ranked, s.worstFirst = nil, nil
	for i := range s.phases {
		s.worstFirst = append(s.worstFirst, &s.phases[i])
	}
	s.baselineConflicts = math.MaxInt
	rowMajor := s.rowMajor()
	s.rowMajorLegal = s.brokenRule(&rowMajor) == nil
	if s.rowMajorLegal {
		s.baselineConflicts = s.allConflicts(&rowMajor)
	}
	for _, stage := range stages {
		if (s.Padding || !stage.padding) && (s.Swizzle || !stage.swizzle) {
			s.stageEnd = s.meter.Spent() + stage.effort
			stage.run(s)
		}
	}
	if s.rowMajorLegal && s.ranked == nil {
		s.ranked = []rankedLayout{{layout: rowMajor}}
	}
}

// spend counts effort. The meter remembers any failure, for stopped to find.
func (s *search) spend(effort int) { _ = s.meter.Spend(effort) }

// stopped reports whether the stage must end. Ask only if there is more to do, because it then marks the search as cut short.
func (s *search) stopped() bool {
	stopped := s.meter.Spent() >= s.stageEnd || s.meter.Err() != nil
	s.cutShort = s.cutShort || stopped
	return stopped
}

// limitToBeListed is the conflict cycles that a layout of so many extra bytes must get below to have a chance of being listed.
func (s *search) limitToBeListed(extraBytes int) int {
	if extraBytes > s.maxExtraBytes() {
		return 0
	}
	if len(s.ranked) < s.Top {
		return s.baselineConflicts
	}
	last := &s.ranked[len(s.ranked)-1]
	if extraBytes <= last.extraBytes {
		return min(last.conflicts+1, s.baselineConflicts)
	}
	return last.conflicts
}

// limitToBeBest is the conflict cycles that a layout must get below to beat every one so far. A complex layout is listed only if it does.
func (s *search) limitToBeBest(extraBytes int) int {
	if s.ranked == nil || extraBytes > s.maxExtraBytes() {
		return s.limitToBeListed(extraBytes)
	}
	if extraBytes < s.ranked[0].extraBytes {
		return s.ranked[0].conflicts + 1
	}
	return s.ranked[0].conflicts
}

// try ranks a layout if it is legal and has fewer conflict cycles than limit. It returns
// those cycles if so, and otherwise the limit.
func (s *search) try(l *layout, limit int) int {
	const overhead = 8
	s.spend(overhead)
	if limit <= 0 || s.copies != nil && !l.hasTritonForm(s.Tile) || s.stopped() || s.lastBroken != nil && !s.lastBroken.heldBy(l) {
		return limit
	}
	// A layout must be both legal and good enough. Whichever test is likelier to fail goes first.
	likelyIllegal := !s.rowMajorLegal || l.splits(s.grain)
	if likelyIllegal && s.brokenRule(l) != nil {
		return limit
	}
	conflicts := s.conflicts(l, limit)
	if conflicts >= limit || !likelyIllegal && s.brokenRule(l) != nil || !s.suitsTriton(l) {
		return limit
	}
	if e := s.rank(l, conflicts); e.extraBytes <= s.maxExtraBytes() && l.fitsFormulas(s.Tile) {
		s.ranked = append(s.ranked, e)
		slices.SortStableFunc(s.ranked, rankedLayout.compare)
		s.ranked = s.ranked[:min(len(s.ranked), s.Top)]
	}
	return conflicts
}

func (s *search) allConflicts(l *layout) int { return s.conflicts(l, math.MaxInt) }

// conflicts is a legal layout's weighted conflict cycles. It stops counting at limit.
func (s *search) conflicts(l *layout, limit int) (total int) {
	var addresses [ldsmodel.MaxPhaseLanes]uint32
	lanes := 0
	for i, p := range s.worstFirst {
		for lane, at := range p.points {
			addresses[lane] = l.address(at)
		}
		lanes += len(p.points)
		if ways := s.counter.Ways(p.Banking, addresses[:len(p.points)]); ways > 1 {
			s.worstFirst[i], s.worstFirst[i/4] = s.worstFirst[i/4], p
			total += p.weight * (ways - 1)
			if total >= limit {
				break
			}
		}
	}
	s.spend(lanes)
	return total
}

// brokenRule returns a rule that a layout does not keep, or nil. Only the two ends of a run need checking:
// a pad inside the run moves them apart, and a term that reorders it moves at least one of them.
func (s *search) brokenRule(l *layout) *rule {
	for _, rules := range [][]rule{s.runs, s.ties} {
		for i := range rules {
			if !rules[i].heldBy(l) {
				s.spend(2 * i)
				s.lastBroken = &rules[i]
				return s.lastBroken
			}
		}
		s.spend(2 * len(rules))
	}
	return nil
}

// complexity orders layouts that cost the same: fewer parts first, then those that
// need no division and work row by row, then those that Triton's familiar classes have.
func (l *layout) complexity(t *Tile) int {
	score := 4 * (len(l.terms) + len(l.pads))
	if l.isReordered() {
		score += 8
	}
	if !l.byRow || len(l.pads) > 0 && l.pads[0].interval != l.pitch {
		score += 2
	}
	if !l.isTritonSwizzle(t) && !l.isTritonPadding(t) {
		score++
	}
	return score
}
