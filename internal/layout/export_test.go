package layout

import (
	"math/rand/v2"

	"ldsperf/internal/ldsmodel"
)

// Arbitrary describes a seeded layout of any form that a search could return, whether or not one would.
func Arbitrary(t *Tile, seed int) Described {
	random := rand.New(rand.NewPCG(9, uint64(seed)))
	s := search{workload: &workload{Tile: t, grain: max(dwordBytes, t.ElementBytes), banks: ldsmodel.MaxBanks}}
	l := t.rowMajor()
	widened := random.IntN(4) == 0
	if widened {
		l.pitch = (l.pitch/s.grain + 1 + random.IntN(8)) * s.grain
	}
	if spaces := s.spaces(l.pitch, s.grain); spaces != nil && random.IntN(3) > 0 {
		sp := spaces[random.IntN(len(spaces))]
		terms := s.singleTerms(sp)
		l.frame = sp.frame
		for range 1 + random.IntN(2) {
			l.terms = append(l.terms, terms[random.IntN(len(terms))])
		}
	}
	if interleaves := s.interleaves(); l.terms == nil && !widened && seed%4 < 2 {
		if chunks := t.rowBytes() / s.grain; seed%4 == 0 && chunks > 1 && t.rowBytes()%s.grain == 0 {
			l.rotation = rotation{every: 1 << random.IntN(3), phases: 2 << random.IntN(5), step: uint32((1 + random.IntN(chunks-1)) * s.grain), rowBytes: uint32(t.rowBytes())}
		} else if interleaves != nil {
			l.interleave = interleaves[random.IntN(len(interleaves))]
		}
	}
	if intervals := s.regularIntervals(); !widened && random.IntN(2) == 0 {
		l.pads = []pad{{intervals[random.IntN(len(intervals))], t.ElementBytes << random.IntN(3)}}
		if l.terms == nil && random.IntN(2) == 0 {
			l.pads = append(l.pads, pad{l.pads[0].interval * (2 + random.IntN(3)), t.ElementBytes * (1 + random.IntN(4))})
		}
	}
	d := l.spell(t)
	d.Banks = &BankMap{s.workload, &l}
	return d
}
