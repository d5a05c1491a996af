package layout

import (
	"context"

	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/work"
)

// workload is a tile's accesses with their repeats removed: the phases that
// decide what a layout costs, and the rules that decide whether it is legal.
type workload struct {
	*Tile
	accesses []Access

	phases   []phase
	phasesOf [][]int32 // for each access, its indexes in phases
	runs     []rule    // from the first byte to the last of what one lane reads or writes at one address
	ties     []rule    // between addresses that an instruction derives from one another: by an offset, or from the lane's number

	mergers      []merger
	pairedPhases []phase // those of the mergers, once merged

	copies *workload // if the accesses are samples of copies: the copies themselves

	banks int // the most banks that any of the opcodes uses
	grain int // how many bytes a swizzle must move as one to keep every run whole

	counter ldsmodel.PhaseCounter
}

// rule requires a layout to keep two bytes as far apart as they are in the row-major tile, and the first of them aligned.
type rule struct {
	from, to            point
	distance, alignment uint32
	access, workItem    int32 // the first that needs the rule, for messages
}

func (r *rule) aligned(from uint32) bool { return from&(r.alignment-1) == 0 }

func (r *rule) heldBy(l *layout) bool {
	from := l.address(r.from)
	return r.aligned(from) && l.address(r.to) == from+r.distance
}

// newWorkload takes accesses that have passed CheckAccess.
func newWorkload(ctx context.Context, t *Tile, accesses []Access) (*workload, error) {
	const effortPerWorkItem = 32
	if err := work.Spend(ctx, effortPerWorkItem*len(accesses)*len(accesses[0].Rows)); err != nil {
		return nil, err
	}
	w := &workload{Tile: t, accesses: accesses, grain: max(dwordBytes, t.unit())}
	knownPhases, knownPaired, knownRules := map[string]int{}, map[string]int{}, map[uint64]bool{}
	for i := range accesses {
		a := &accesses[i]
		w.grain, w.banks = max(w.grain, a.Opcode.Alignment()), max(w.banks, ldsmodel.PhasesOf(t.GPU, a.Opcode).Banks)
		w.phasesOf = append(w.phasesOf, w.addPhases(&w.phases, a, a.Opcode, knownPhases))
		w.addRules(i, knownRules)
		w.addMerger(i, knownPaired)
	}
	if len(w.mergers) == 1 { // It has nothing to merge with.
		w.mergers = nil
	}
	return w, nil
}

// addRules adds the rules that an access needs, unless they are known.
func (w *workload) addRules(index int, known map[uint64]bool) {
	a := &w.accesses[index]
	op := a.Opcode
	for item := range a.active {
		add := func(rules *[]rule, from, to point, alignment int) {
			distance := w.offset(to) - w.offset(from)
			key := uint64(w.offset(from))<<32 | uint64(distance)<<8 | uint64(alignment)
			if distance > 0 && !known[key] {
				known[key] = true
				*rules = append(*rules, rule{
					from: from, to: to, distance: uint32(distance), alignment: uint32(alignment),
					access: int32(index), workItem: int32(item),
				})
			}
		}
		start := w.start(a, item)
		for _, offset := range a.Offsets[:op.Addresses()] {
			piece := w.advance(start, offset)
			add(&w.runs, piece, point{piece.row, piece.byteInRow + uint32(op.Bytes) - 1}, op.Alignment())
			add(&w.ties, start, piece, 1)
		}
		if op.FromM0 || a.IsConsecutive {
			add(&w.ties, w.start(a, w.firstActiveInWave(a, item)), start, 1)
		}
	}
}

// bankPeriod is the distance in bytes at which the banks repeat, for every access.
func (w *workload) bankPeriod() int { return w.banks * dwordBytes }

// workItems is the number of work-items, summed over the accesses.
func (w *workload) workItems() int { return len(w.accesses) * len(w.accesses[0].Rows) }

// instruction is an access as the LDS sees it under a layout. The result uses the memory of addresses.
func (w *workload) instruction(a *Access, l *layout, addresses []int64) ldsmodel.Access {
	for item := range addresses {
		addresses[item] = ldsmodel.Inactive
		if a.isActive(item) {
			addresses[item] = int64(l.address(w.start(a, item)))
		}
	}
	return ldsmodel.Access{Opcode: a.Opcode, Addresses: addresses, Offsets: a.Offsets}
}
