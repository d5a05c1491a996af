package layout

import (
	"cmp"
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/formula"
	"ldsperf/internal/ldsmodel"
)

// judge scores one formula after another, in the same buffers.
type judge struct {
	*workload
	grid      formula.Grid
	least     []ldsmodel.Cost // by access
	addresses []int64         // by element, row after row
	used      []uint64        // a bit for each byte of the LDS
	elements  []uint32        // of each phase's lanes, phase after phase
	conflicts []uint8         // by phase
}

func newJudge(w *workload) *judge {
	j := &judge{
		workload: w, grid: formula.Grid{Rows: w.Rows, Cols: w.Cols},
		addresses: make([]int64, w.Rows*w.Cols), used: make([]uint64, w.GPU.LDSBytes()/64+1), conflicts: make([]uint8, len(w.phases)),
	}
	for _, a := range w.accesses {
		j.least = append(j.least, ldsmodel.LeastCost(w.GPU, a.Opcode, len(a.Rows)))
	}
	for _, p := range w.phases {
		for _, at := range p.points {
			j.elements = append(j.elements, uint32(w.offset(at)/w.ElementBytes))
		}
	}
	return j
}

// score fails with the reason that a layout is not legal.
func (j *judge) score(f *formula.Formula) (figures Figures, err error) {
	if err := j.grid.Eval(f, j.addresses); err != nil {
		return figures, err
	}
	end, err := j.occupy()
	if err == nil {
		err = cmp.Or(j.checkRules(), j.checkDirectLoads(end))
	}
	if err != nil {
		return figures, err
	}
	if figures.ExtraBytes = end + j.trailingPad(f, end) - j.bytes(); figures.ExtraBytes > j.room() {
		return figures, fmt.Errorf("over the budget: it needs %d extra bytes, and %s and the LDS allow %d", figures.ExtraBytes, diag.MaxExtraBytes, j.room())
	}
	figures.ConflictCycles, figures.Cycles = j.price()
	return figures, nil
}

func (j *judge) element(index int) string {
	return fmt.Sprintf("row %d, col %d", index/j.Cols, index%j.Cols)
}

// occupy marks each element's bytes, and returns the address after the last.
func (j *judge) occupy() (end int, err error) {
	clear(j.used)
	size, element := int64(j.ElementBytes), uint64(1)<<j.ElementBytes-1
	last := int64(j.GPU.LDSBytes()) - size
	for i, address := range j.addresses {
		if address < 0 || address > last {
			return 0, fmt.Errorf("outside the LDS: %s is at address %d, and there are %d bytes", j.element(i), address, j.GPU.LDSBytes())
		}
		words := j.used[address>>6:][:2]
		low, high := element<<(address&63), element>>1>>(63-address&63)
		if words[0]&low|words[1]&high != 0 {
			other := slices.IndexFunc(j.addresses, func(a int64) bool { return a > address-size && a < address+size })
			return 0, fmt.Errorf("not one-to-one: %s overlaps %s at address %d", j.element(i), j.element(other), address)
		}
		words[0] |= low
		words[1] |= high
		end = max(end, int(address+size))
	}
	return end, nil
}

// at is the address of a byte of the row-major tile.
func (j *judge) at(offset int) uint32 {
	return uint32(j.addresses[offset>>bits.TrailingZeros(uint(j.ElementBytes))]) + uint32(offset&(j.ElementBytes-1))
}

// contiguous reports whether so many bytes of the row-major tile still follow one another.
func (j *judge) contiguous(offset, bytes int) bool {
	first := j.at(offset)
	for step := j.ElementBytes; step < bytes; step += j.ElementBytes {
		if j.at(offset+step) != first+uint32(step) {
			return false
		}
	}
	return true
}

func (j *judge) checkRules() error {
	for i := range j.runs {
		r := &j.runs[i]
		from := j.offset(r.from)
		if !j.contiguous(from, int(r.distance)+1) {
			return fmt.Errorf("not contiguous: the %d bytes of access %d, work-item %d are split or out of order", r.distance+1, r.access, r.workItem)
		}
		if !r.aligned(j.at(from)) {
			return fmt.Errorf("misaligned: access %d, work-item %d is at address %d, not a multiple of %d", r.access, r.workItem, j.at(from), r.alignment)
		}
	}
	for i := range j.ties {
		if r := &j.ties[i]; j.at(j.offset(r.to)) != j.at(j.offset(r.from))+r.distance {
			return fmt.Errorf("not contiguous: access %d, work-item %d needs %s to be %d bytes after %s",
				r.access, r.workItem, j.element(j.offset(r.to)/j.ElementBytes), r.distance, j.element(j.offset(r.from)/j.ElementBytes))
		}
	}
	return nil
}

// checkDirectLoads requires that waves can write the tile: whole lanes, in blocks without holes.
func (j *judge) checkDirectLoads(end int) error {
	if j.DirectLoadBytes == 0 {
		return nil
	}
	for offset := 0; offset < j.bytes(); offset += j.DirectLoadBytes {
		if !j.contiguous(offset, min(j.DirectLoadBytes, j.bytes()-offset)) || j.at(offset)%dwordBytes != 0 {
			return fmt.Errorf("splits a direct load: the %d bytes from %s must stay together, on a dword boundary", j.DirectLoadBytes, j.element(offset/j.ElementBytes))
		}
	}
	skipped := 0
	for start, length := range j.gaps(end) {
		if (start-skipped)%j.directBlock() != 0 {
			return fmt.Errorf("splits a direct load: there is a pad at address %d, inside a wave's block of %d bytes", start, j.directBlock())
		}
		skipped += length
	}
	return nil
}

// gaps yields the start and length of each run of unused bytes before end.
func (j *judge) gaps(end int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		var start int
		previous := uint64(1) // whether the byte before the word is used
		for i, word := range j.used[:end/64+1] {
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

// trailingPad is the gap before where the formula would put one more row or, failing that, one more
// column. A formula need not mean anything there, so the gap counts only if the tile has one like it.
func (j *judge) trailingPad(f *formula.Formula, end int) int {
	if end == j.bytes() {
		return 0
	}
	for axis, length := range []int{j.Cols, j.Rows} {
		inputs, next := [][]int64{make([]int64, length), make([]int64, length)}, make([]int64, length)
		for i := range length {
			inputs[axis][i], inputs[1-axis][i] = int64(j.Rows*j.Cols/length), int64(i)
		}
		if f.Eval(next, inputs, func(int) string { return "" }) != nil {
			continue
		}
		first := slices.Min(next)
		for start, gap := range j.gaps(end) {
			if start > 0 && first == int64(end+gap) {
				return gap
			}
		}
	}
	return 0
}

func (j *judge) price() (conflictCycles, cycles int) {
	var buffer [maxPhaseLanes]uint32
	table, elements := j.addresses, j.elements
	for i := range j.phases {
		p := &j.phases[i]
		addresses := buffer[:len(p.points)]
		for lane, element := range elements[:len(addresses)] {
			addresses[lane] = uint32(table[element])
		}
		elements = elements[len(addresses):]
		j.conflicts[i] = uint8(j.ways(p.service, addresses) - 1)
	}
	for i, a := range j.accesses {
		conflicts := 0
		for _, index := range j.phasesOf[i] {
			conflicts += int(j.conflicts[index])
		}
		conflicts *= a.Opcode.Addresses()
		conflictCycles += a.Weight * conflicts
		cycles += a.Weight * max(j.least[i].Cycles, j.least[i].DataCycles+conflicts)
	}
	return conflictCycles, cycles
}
