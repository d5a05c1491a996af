package lanes

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
)

// span is some bytes of LDS.
type span struct{ first, end uint32 }

// footprint is what a site's first execution touches. It is worked out when first asked for.
type footprint struct {
	pieces *pieceSet
	all    []span // merged and in order
}

// pieceSet has a bit for each 256 bytes of LDS, which settles most comparisons at once.
type pieceSet [32]uint64

func (s *Site) touchedPieces() *pieceSet {
	if s.pieces == nil {
		s.pieces = &pieceSet{}
		for index := range s.active {
			for b := range s.spans(index) {
				for i := range (b.end - b.first + b.first%256 + 255) / 256 {
					piece := b.first/256 + i
					s.pieces[piece/64%32] |= 1 << (piece % 64)
				}
			}
		}
	}
	return s.pieces
}

// isSteady reports whether the addresses are known, and the same in every execution.
func (s *Site) isSteady() bool { return s.status == Known && !s.varies }

// NeverMeets reports whether two sites surely share no byte, on any path and in any wave.
func (s *Site) NeverMeets(other *Site) bool {
	if !s.isSteady() || !other.isSteady() {
		return false
	}
	ours, theirs, shared := s.touchedPieces(), other.touchedPieces(), uint64(0)
	for i := range ours {
		shared |= ours[i] & theirs[i]
	}
	if shared == 0 {
		return true
	}
	if s.all == nil {
		for index := range s.active {
			s.all = slices.AppendSeq(s.all, s.spans(index))
		}
		s.all = merged(s.all)
	}
	for index := range other.active {
		for b := range other.spans(index) {
			if touches(s.all, b) {
				return false
			}
		}
	}
	return true
}

func (s *Site) spans(wave int) iter.Seq[span] {
	return func(yield func(span) bool) {
		for active := s.active[wave] & (1<<s.waveSize - 1); active != 0; active &= active - 1 {
			address := s.addresses[wave*s.waveSize+bits.TrailingZeros64(active)]
			other := address + uint32(max(s.offsets[0], s.offsets[1]))
			if !yield(span{address, address + uint32(s.bytes)}) || other != address && !yield(span{other, other + uint32(s.bytes)}) {
				return
			}
		}
	}
}

func touches(sorted []span, b span) bool {
	i, _ := slices.BinarySearchFunc(sorted, b.first+1, func(a span, after uint32) int { return cmp.Compare(a.end, after) })
	return i < len(sorted) && sorted[i].first < b.end
}

func merged(spans []span) (runs []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	for _, a := range spans {
		if last := len(runs) - 1; last >= 0 && a.first <= runs[last].end {
			runs[last].end = max(runs[last].end, a.end)
		} else {
			runs = append(runs, a)
		}
	}
	return runs
}
