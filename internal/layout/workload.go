package layout

import "ldsperf/internal/ldsmodel"

// workload is a tile's accesses with their repeats removed: the phases that
// decide what a layout costs, and the rules that decide whether it is legal.
type workload struct {
	*Tile
	accesses []Access

	phases   []phase
	phasesOf [][]int32 // by access
	runs     []rule
	ties     []rule

	banks int // the most that any access sees
	grain int // bytes that a swizzle moves as one, which keeps every run whole

	owners *owners // scratch, where lanes can share dwords
}

// rule keeps two bytes a distance apart. A run also keeps those between them, and aligns the first.
type rule struct {
	from, to            point
	distance, alignment uint32
	access, workItem    int32 // the first that needs it
}

func (r *rule) aligned(from uint32) bool { return from&(r.alignment-1) == 0 }

func (r *rule) heldBy(l *layout) bool {
	from := l.address(r.from)
	return r.aligned(from) && l.address(r.to) == from+r.distance
}

// newWorkload takes accesses that have passed CheckAccess.
func newWorkload(t *Tile, accesses []Access) *workload {
	w := &workload{Tile: t, accesses: accesses, grain: max(dwordBytes, t.unit())}
	knownPhases, knownRules := map[string]int{}, map[uint64]bool{}
	for i := range accesses {
		w.grain = max(w.grain, accesses[i].Opcode.Alignment())
		w.phasesOf = append(w.phasesOf, w.addPhases(&accesses[i], knownPhases))
		w.addRules(i, knownRules)
	}
	return w
}

func (w *workload) addRules(index int, known map[uint64]bool) {
	a := &w.accesses[index]
	op := a.Opcode
	for item := range a.active {
		add := func(rules *[]rule, from, to point, alignment int) {
			distance := w.offset(to) - w.offset(from)
			key := uint64(w.offset(from))<<32 | uint64(distance)<<8 | uint64(alignment)
			if distance > 0 && !known[key] {
				known[key] = true
				*rules = append(*rules, rule{from, to, uint32(distance), uint32(alignment), int32(index), int32(item)})
			}
		}
		start := w.start(a, item)
		for _, offset := range a.Offsets[:op.Addresses()] {
			piece := w.advance(start, offset)
			add(&w.runs, piece, point{piece.row, piece.byteInRow + uint32(op.Bytes) - 1}, op.Alignment())
			add(&w.ties, start, piece, 1)
		}
		if op.AddTID {
			add(&w.ties, w.start(a, w.leader(a, item)), start, 1)
		}
	}
}

// window is the bytes after which every access's banks repeat.
func (w *workload) window() int { return w.banks * dwordBytes }

// workItems is how many there are in all the accesses.
func (w *workload) workItems() int { return len(w.accesses) * len(w.accesses[0].Rows) }

// instruction is an access as the LDS sees it under a layout. It reuses addresses.
func (w *workload) instruction(a *Access, l *layout, addresses []int64) ldsmodel.Access {
	for item := range addresses {
		addresses[item] = ldsmodel.Inactive
		if a.isActive(item) {
			addresses[item] = int64(l.address(w.start(a, item)))
		}
	}
	return ldsmodel.Access{Opcode: a.Opcode, Addresses: addresses, Offsets: a.Offsets}
}
