package layout

import (
	"cmp"
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/formula"
	"ldsperf/internal/tritonlayout"
)

// scorer checks and prices layouts that are given as formulas. A formula may be anything, so it is
// evaluated for every element, and nothing is assumed of its shape. The buffers serve one formula after another.
type scorer struct {
	*workload
	grid      formula.Grid
	addresses []int64  // by element, row after row
	used      []uint64 // a bit for each byte of the LDS
	longRuns  []rule   // those of more than one element
	pricer    *pricer
}

func newScorer(w *workload) *scorer {
	s := &scorer{
		workload: w, grid: formula.Grid{Rows: w.Rows, Cols: w.Cols},
		addresses: make([]int64, w.Rows*w.Cols), used: make([]uint64, w.GPU.LDSBytes()/64+1), pricer: newPricer(w),
	}
	s.longRuns = slices.DeleteFunc(slices.Clone(w.runs), func(r rule) bool {
		return int(max(r.distance+1, r.alignment)) <= w.ElementBytes && int(r.from.byteInRow)%w.ElementBytes == 0
	})
	return s
}

// score returns the figures of a formula or a shared layout, without the copies. An error is the reason that the layout is not legal.
func (s *scorer) score(f *formula.Formula, shared *tritonlayout.Shared) (figures Figures, err error) {
	if shared != nil {
		shared.Fill(s.addresses)
	} else if err := s.grid.Eval(f, s.addresses); err != nil {
		return figures, err
	}
	end, err := s.markUsedBytes()
	if err == nil {
		err = cmp.Or(s.checkRules(), s.checkDirectLoads(end))
	}
	if err != nil {
		return figures, err
	}
	if shared != nil {
		figures.ExtraBytes = max(end, shared.Bytes()) - s.bytes()
	} else {
		figures.ExtraBytes = end + s.trailingPad(f, end) - s.bytes()
	}
	if figures.ExtraBytes > s.maxExtraBytes() {
		return figures, fmt.Errorf("over the budget: it needs %d extra bytes, and %s and the LDS allow %d", figures.ExtraBytes, diag.MaxExtraBytes, s.maxExtraBytes())
	}
	figures.ConflictCycles, figures.Cycles = s.pricer.price(s.addresses)
	return figures, nil
}

func (s *scorer) element(index int) string {
	return fmt.Sprintf("row %d, col %d", index/s.Cols, index%s.Cols)
}

// markUsedBytes marks each element's bytes as used, and returns the address after the last. It fails if two elements overlap.
func (s *scorer) markUsedBytes() (end int, err error) {
	clear(s.used)
	size, element := int64(s.ElementBytes), uint64(1)<<s.ElementBytes-1
	last := int64(s.GPU.LDSBytes()) - size
	for i, address := range s.addresses {
		if address < 0 || address > last {
			return 0, fmt.Errorf("outside the LDS: %s is at address %d, and there are %d bytes", s.element(i), address, s.GPU.LDSBytes())
		}
		// An element may straddle two words of the bitmap.
		words := s.used[address>>6:][:2]
		low, high := element<<(address&63), element>>1>>(63-address&63)
		if words[0]&low|words[1]&high != 0 {
			other := slices.IndexFunc(s.addresses, func(a int64) bool { return a > address-size && a < address+size })
			return 0, fmt.Errorf("not one-to-one: %s overlaps %s at address %d", s.element(i), s.element(other), address)
		}
		words[0] |= low
		words[1] |= high
		end = max(end, int(address+size))
	}
	return end, nil
}

// at is the address of a byte of the row-major tile.
func (s *scorer) at(offset int) uint32 {
	return uint32(s.addresses[offset>>bits.TrailingZeros(uint(s.ElementBytes))]) + uint32(offset&(s.ElementBytes-1))
}

// contiguous reports whether so many bytes of the row-major tile still follow one another.
func (s *scorer) contiguous(offset, bytes int) bool {
	first := s.at(offset)
	for step := s.ElementBytes; step < bytes; step += s.ElementBytes {
		if s.at(offset+step) != first+uint32(step) {
			return false
		}
	}
	return true
}

func (s *scorer) checkRules() error {
	var allBits int64
	for _, address := range s.addresses {
		allBits |= address
	}
	runs := s.runs
	if allBits%int64(s.ElementBytes) == 0 { // An aligned element keeps the rules that lie within it.
		runs = s.longRuns
	}
	for i := range runs {
		r := &runs[i]
		from := s.offset(r.from)
		if !s.contiguous(from, int(r.distance)+1) {
			return fmt.Errorf("not contiguous: the %d bytes of access %d, work-item %d are split or out of order", r.distance+1, r.access, r.workItem)
		}
		if !r.aligned(s.at(from)) {
			return fmt.Errorf("misaligned: access %d, work-item %d is at address %d, not a multiple of %d", r.access, r.workItem, s.at(from), r.alignment)
		}
	}
	for i := range s.ties {
		if r := &s.ties[i]; s.at(s.offset(r.to)) != s.at(s.offset(r.from))+r.distance {
			return fmt.Errorf("not contiguous: access %d, work-item %d needs %s to be %d bytes after %s",
				r.access, r.workItem, s.element(s.offset(r.to)/s.ElementBytes), r.distance, s.element(s.offset(r.from)/s.ElementBytes))
		}
	}
	return nil
}

// checkDirectLoads requires that direct loads can fill the tile. Each lane's bytes must
// stay together, and no pad may fall inside the block that one wave writes.
func (s *scorer) checkDirectLoads(end int) error {
	if s.DirectLoadBytes == 0 {
		return nil
	}
	for offset := 0; offset < s.bytes(); offset += s.DirectLoadBytes {
		if !s.contiguous(offset, min(s.DirectLoadBytes, s.bytes()-offset)) || s.at(offset)%dwordBytes != 0 {
			return fmt.Errorf("splits a direct load: the %d bytes from %s must stay together, on a dword boundary", s.DirectLoadBytes, s.element(offset/s.ElementBytes))
		}
	}
	skipped := 0
	for start, length := range s.gaps(end) {
		if (start-skipped)%s.directLoadBlock() != 0 {
			return fmt.Errorf("splits a direct load: there is a pad at address %d, inside a wave's block of %d bytes", start, s.directLoadBlock())
		}
		skipped += length
	}
	return nil
}

// gaps yields the start and length of each run of unused bytes before end.
func (s *scorer) gaps(end int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		var start int
		previous := uint64(1) // whether the byte before the word is used
		for i, word := range s.used[:end/64+1] {
			for edges := word ^ (word<<1 | previous); edges != 0; edges &= edges - 1 {
				bit := bits.TrailingZeros64(edges)
				if word>>bit&1 == 0 {
					start = 64*i + bit
				} else if !yield(start, 64*i+bit-start) {
					return
				}
			}
			previous = word >> 63
		}
	}
}

// trailingPad is the size of the pad that follows the last element, which counts as extra bytes as it does in the search.
// It is the gap before where the formula would put one more row or, failing that, one more column. A formula
// need not mean anything outside the tile, so the gap counts only if there is one of the same size inside.
func (s *scorer) trailingPad(f *formula.Formula, end int) int {
	if end == s.bytes() {
		return 0
	}
	for axis, length := range []int{s.Cols, s.Rows} {
		inputs, next := [][]int64{make([]int64, length), make([]int64, length)}, make([]int64, length)
		for i := range length {
			inputs[axis][i], inputs[1-axis][i] = int64(s.Rows*s.Cols/length), int64(i)
		}
		if f.Eval(next, inputs, func(int) string { return "" }) != nil {
			continue
		}
		first := slices.Min(next)
		for start, gap := range s.gaps(end) {
			if start > 0 && first == int64(end+gap) {
				return gap
			}
		}
	}
	return 0
}
