package layout

import (
	"slices"

	"ldsperf/internal/ldsmodel"
)

// pricer counts a workload's cycles under one table of addresses after another. A request may ask for billions of lanes.
//
// Lanes that ask for one dword make one request, and looking for those takes longer than the counting does. But nearly
// every layout packs a dword with neighbours in a row, or else in a column, and most phases have no such neighbours.
type pricer struct {
	*workload
	least    []ldsmodel.Cost // for each access, its cost with no conflicts
	elements []uint32        // the element that each lane asks for, phase after phase
	// hasNeighbours says whether a phase asks for two elements that could share a dword: by direction, and then by phase.
	hasNeighbours [directions][]bool

	lowBytes  []uint8                        // of each element's address. They hold its bank, and are small enough to stay in the cache.
	packed    []uint64                       // a bit for each dword of the LDS
	conflicts []uint8                        // by phase
	asked     [ldsmodel.MaxPhaseLanes]uint32 // the addresses of one phase
}

// The directions in which elements are neighbours.
const (
	alongRows = iota
	alongColumns
	directions
)

func newPricer(w *workload) *pricer {
	p := &pricer{
		workload: w, lowBytes: make([]uint8, w.Rows*w.Cols), packed: make([]uint64, w.GPU.LDSBytes()/dwordBytes/64+1), conflicts: make([]uint8, len(w.phases)),
	}
	for _, a := range w.accesses {
		p.least = append(p.least, ldsmodel.LeastCost(w.GPU, a.Opcode, len(a.Rows)))
	}
	for _, ph := range w.phases {
		var places [directions][]int
		for _, at := range ph.points {
			row, col := int(at.row), int(at.byteInRow)/w.ElementBytes
			p.elements = append(p.elements, uint32(row*w.Cols+col))
			places[alongRows], places[alongColumns] = append(places[alongRows], row*w.Cols+col), append(places[alongColumns], col*w.Rows+row)
		}
		for direction, line := range places {
			slices.Sort(line)
			areClose := false
			for i := 1; i < len(line); i++ {
				areClose = areClose || (line[i]-line[i-1])*w.ElementBytes < dwordBytes
			}
			p.hasNeighbours[direction] = append(p.hasNeighbours[direction], areClose)
		}
	}
	return p
}

// packsNeighbours reports whether the elements that start in each dword follow one another in a direction.
func (p *pricer) packsNeighbours(addresses []int64, direction int) bool {
	lines, stride := 1, 1
	if direction == alongColumns {
		lines, stride = p.Cols, p.Cols
	}
	clear(p.packed)
	previous := int64(-1)
	for first := range lines {
		for element := first; element < len(addresses); element += stride {
			if dword := addresses[element] >> 2; dword != previous {
				word, bit := &p.packed[dword>>6], uint64(1)<<(dword&63)
				if *word&bit != 0 {
					return false
				}
				*word, previous = *word|bit, dword
			}
		}
	}
	return true
}

// mayShare says, by phase, whether two lanes may ask for different bytes of one dword. It is nil if any phase's may.
func (p *pricer) mayShare(addresses []int64) []bool {
	if slices.ContainsFunc(p.phases, func(ph phase) bool { return ph.SubDword }) {
		for direction := range directions {
			if p.packsNeighbours(addresses, direction) {
				return p.hasNeighbours[direction]
			}
		}
	}
	return nil
}

// price returns the weighted cycles of a legal layout, without the copies.
func (p *pricer) price(addresses []int64) (conflictCycles, cycles int) {
	for element, address := range addresses {
		p.lowBytes[element] = uint8(address)
	}
	mayShare, rest := p.mayShare(addresses), p.elements
	for i := range p.phases {
		ph := &p.phases[i]
		elements := rest[:len(ph.points)]
		rest = rest[len(elements):]
		if !ph.SubDword || mayShare != nil && !mayShare[i] {
			p.conflicts[i] = uint8(ph.UnsharedWays(p.lowBytes, elements) - 1)
		} else {
			p.conflicts[i] = uint8(p.waysWithSharing(ph.Banking, addresses, elements) - 1)
		}
	}
	for i, a := range p.accesses {
		if a.isCopy() {
			continue
		}
		conflicts := 0
		for _, index := range p.phasesOf[i] {
			conflicts += int(p.conflicts[index])
		}
		conflicts *= a.Opcode.Addresses()
		conflictCycles += a.Weight * conflicts
		cycles += a.Weight * max(p.least[i].Cycles, p.least[i].DataCycles+conflicts)
	}
	return conflictCycles, cycles
}

// waysWithSharing counts a phase whose lanes may share dwords. Inlined, its loop would run out of registers.
//
//go:noinline
func (p *pricer) waysWithSharing(banking ldsmodel.Banking, addresses []int64, elements []uint32) int {
	asked := p.asked[:len(elements)]
	for lane, element := range elements {
		asked[lane] = uint32(addresses[element])
	}
	return p.counter.Ways(banking, asked)
}
