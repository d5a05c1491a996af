package layout

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/formula"
	"ldsperf/internal/ldsmodel"
)

// Candidate is a layout of the caller's.
type Candidate struct {
	ID      jsontext.Value // returned as it came
	Address string         // a formula of row and col; parsed, it would take thirty times the memory
}

// Verdict is a candidate's figures or, so that it cannot win, only the reason that it is not legal.
type Verdict struct {
	ID     jsontext.Value `json:"id,omitzero"`
	Valid  bool           `json:"valid"`
	Reason string         `json:"reason,omitempty"`
	*Figures
}

// Score judges the caller's layouts, in order. It takes what Optimize does; detail applies to the baseline.
func Score(t *Tile, accesses []Access, candidates []Candidate, detail bool, exert Exert) (*Report, error) {
	w, report, err := begin(t, accesses, detail, exert)
	if err != nil {
		return nil, err
	}
	effort := 4*t.Rows*t.Cols + w.workItems()
	if err := exert(effort); err != nil {
		return nil, err
	}
	j := newJudge(w)
	report.Candidates = make([]Verdict, len(candidates))
	for i, c := range candidates {
		f, err := formula.ParseGrid(c.Address)
		if err != nil {
			return nil, err
		}
		if err := exert(effort + j.grid.Operations(f)); err != nil {
			return nil, err
		}
		figures, err := j.score(f)
		if err != nil {
			report.Candidates[i] = Verdict{ID: c.ID, Reason: err.Error()}
			continue
		}
		report.Candidates[i] = Verdict{ID: c.ID, Valid: true, Figures: &figures}
		if report.BestIndex == nil || figures.compare(*report.Candidates[*report.BestIndex].Figures) < 0 {
			report.BestIndex = new(i)
		}
	}
	return report, nil
}

func (a Figures) compare(b Figures) int {
	return cmp.Or(a.ConflictCycles-b.ConflictCycles, a.ExtraBytes-b.ExtraBytes)
}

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
		return figures, fmt.Errorf("over the budget: it needs %d extra bytes, and max_extra_bytes and the LDS allow %d", figures.ExtraBytes, j.room())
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
	filled := 0
	for i, word := range j.used[:end/64+1] {
		for holes := ^word; holes != 0; holes &= holes + holes&-holes { // the first of each run of them
			bit := bits.TrailingZeros64(holes)
			if before := filled + bits.OnesCount64(word&(1<<bit-1)); before%j.directBlock() != 0 && before != j.bytes() {
				return fmt.Errorf("splits a direct load: there is a pad at address %d, inside a wave's block of %d bytes", 64*i+bit, j.directBlock())
			}
		}
		filled += bits.OnesCount64(word)
	}
	return nil
}

// trailingPad is the gap before where the formula would put one more row or, failing that, one more
// column. A formula need not mean anything there, so a gap counts only if the pads inside add up to as much.
func (j *judge) trailingPad(f *formula.Formula, end int) int {
	inside := int64(end - j.bytes())
	if inside == 0 {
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
		if first := slices.Min(next); first >= int64(end) && first-int64(end) <= inside {
			return int(first) - end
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
