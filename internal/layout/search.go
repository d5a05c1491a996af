package layout

import (
	"cmp"
	"math"
	"slices"
)

// search tries families of layouts and keeps the best few.
type search struct {
	*workload
	Options
	exert Exert

	ranked  []entry
	ceiling int  // conflict cycles that a layout must get below to be worth listing
	aligned bool // the row-major layout is legal

	effortLeft, unreported int
	cutShort               bool
	err                    error

	// What failed one layout is likely to fail the next.
	suspect    *rule
	worstFirst []*phase
}

type entry struct {
	layout
	conflicts, extraBytes, intricacy int
}

// stage tries one family of layouts. Its allowance of effort is counted in lanes
// placed, so that a search is bounded and does not depend on the clock.
type stage struct {
	padding, swizzle bool // the kinds that it needs
	effort           int
	run              func(*search)
}

// stages go from the simplest family to the most intricate.
var stages = []stage{
	{swizzle: true, effort: 50e6, run: (*search).oneTerm},
	{swizzle: true, effort: 40e6, run: (*search).manyTerms},
	{padding: true, effort: 200e6, run: (*search).regularPads},
	{padding: true, effort: 30e6, run: (*search).irregularPads},
	{padding: true, swizzle: true, effort: 20e6, run: (*search).swizzledWiderRows},
	{padding: true, swizzle: true, effort: 15e6, run: (*search).paddedSwizzles},
}

func (s *search) run(stages []stage) {
	for i := range s.phases {
		s.worstFirst = append(s.worstFirst, &s.phases[i])
	}
	s.ceiling = math.MaxInt
	rowMajor := s.rowMajor()
	if s.aligned = s.broken(&rowMajor) == nil; s.aligned {
		s.ceiling = s.conflicts(&rowMajor, math.MaxInt)
	}
	for _, stage := range stages {
		if (s.Padding || !stage.padding) && (s.Swizzle || !stage.swizzle) {
			s.effortLeft = stage.effort
			stage.run(s)
		}
	}
	if s.aligned && s.ranked == nil {
		s.ranked = []entry{{layout: rowMajor}}
	}
}

func (s *search) spend(effort int) {
	const reportEvery = 1 << 16
	s.effortLeft -= effort
	if s.unreported += effort; s.unreported >= reportEvery && s.err == nil {
		s.err, s.unreported = s.exert(s.unreported), 0
	}
}

// stopped is asked before more work, and notes that there was some left to do.
func (s *search) stopped() bool {
	stopped := s.effortLeft <= 0 || s.err != nil
	s.cutShort = s.cutShort || stopped
	return stopped
}

// toPlace is the conflict cycles that a layout of so many extra bytes must get below to have a chance of being listed.
func (s *search) toPlace(extraBytes int) int {
	if extraBytes > s.room() {
		return 0
	}
	if len(s.ranked) < s.Top {
		return s.ceiling
	}
	last := &s.ranked[len(s.ranked)-1]
	if extraBytes <= last.extraBytes {
		return min(last.conflicts+1, s.ceiling)
	}
	return last.conflicts
}

// toWin is toPlace for beating every layout so far, as an intricate one must.
func (s *search) toWin(extraBytes int) int {
	if s.ranked == nil || extraBytes > s.room() {
		return s.toPlace(extraBytes)
	}
	if extraBytes < s.ranked[0].extraBytes {
		return s.ranked[0].conflicts + 1
	}
	return s.ranked[0].conflicts
}

// try ranks a layout if it is legal and has fewer conflict cycles than limit. It returns the lower of the two.
func (s *search) try(l *layout, limit int) int {
	const overhead = 8
	s.spend(overhead)
	if limit <= 0 || s.stopped() || s.suspect != nil && !s.suspect.heldBy(l) {
		return limit
	}
	// Whichever test is the likelier to fail goes first.
	doubtful := !s.aligned || l.splits(s.grain)
	if doubtful && s.broken(l) != nil {
		return limit
	}
	conflicts := s.conflicts(l, limit)
	if conflicts >= limit || !doubtful && s.broken(l) != nil {
		return limit
	}
	e := entry{layout{l.frame, slices.Clone(l.terms), slices.Clone(l.pads)}, conflicts, l.extraBytes(s.Tile), l.intricacy(s.Tile)}
	if e.extraBytes <= s.room() && l.fitsFormulas(s.Tile) {
		s.ranked = append(s.ranked, e)
		slices.SortStableFunc(s.ranked, func(a, b entry) int {
			return cmp.Or(a.conflicts-b.conflicts, a.extraBytes-b.extraBytes, a.intricacy-b.intricacy)
		})
		s.ranked = s.ranked[:min(len(s.ranked), s.Top)]
	}
	return conflicts
}

// conflicts is a legal layout's weighted conflict cycles. It stops counting at limit.
func (s *search) conflicts(l *layout, limit int) (total int) {
	var addresses [maxPhaseLanes]uint32
	lanes := 0
	for i, p := range s.worstFirst {
		for lane, at := range p.points {
			addresses[lane] = l.address(at)
		}
		lanes += len(p.points)
		if ways := s.ways(p.service, addresses[:len(p.points)]); ways > 1 {
			s.worstFirst[i], s.worstFirst[i/4] = s.worstFirst[i/4], p
			if total += p.weight * (ways - 1); total >= limit {
				break
			}
		}
	}
	s.spend(lanes)
	return total
}

// broken returns a rule that a layout does not keep, if there is one. Pads keep the order, and
// a term that disturbs a run moves one of its ends, so the ends speak for all of it.
func (s *search) broken(l *layout) *rule {
	for _, rules := range [][]rule{s.runs, s.ties} {
		for i := range rules {
			if !rules[i].heldBy(l) {
				s.spend(2 * i)
				s.suspect = &rules[i]
				return s.suspect
			}
		}
		s.spend(2 * len(rules))
	}
	return nil
}

// intricacy orders layouts that cost the same: fewer parts first, then those that
// need no division and work row by row, then those that Triton has.
func (l *layout) intricacy(t *Tile) int {
	score := 4 * (len(l.terms) + len(l.pads))
	if !l.byRow || len(l.pads) > 0 && l.pads[0].interval != l.pitch {
		score += 2
	}
	if !l.isTritonSwizzle(t) && !l.isTritonPadding(t) {
		score++
	}
	return score
}
