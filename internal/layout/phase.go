package layout

import (
	"encoding/binary"
	"slices"

	"ldsperf/internal/ldsmodel"
)

// phase is lanes that the LDS serves together. Phases that touch the same bytes in
// the same way conflict alike under every layout, so one stands for them all.
type phase struct {
	ldsmodel.Banking
	points []point // where the lanes' requests start, in row-major order
	weight int     // summed over the phases that it stands for
}

// addPhases adds to a list those of an access's phases that could conflict, as an opcode
// would serve it, unless they are known. It returns their indexes in the list,
// with an index repeated if the access repeats the phase.
func (w *workload) addPhases(list *[]phase, a *Access, op *ldsmodel.Opcode, known map[string]int) (indexes []int32) {
	var (
		phases  = ldsmodel.PhasesOf(w.GPU, op)
		banking = ldsmodel.BankingOf(w.GPU, op)
		offsets []uint32
		key     []byte
	)
	for first := 0; first < len(a.Rows); first += w.GPU.WaveSize {
		for lanes := range slices.Chunk(phases.Order, phases.Lanes) {
			offsets = offsets[:0]
			for _, lane := range lanes {
				if item := first + int(lane); a.isActive(item) {
					offsets = append(offsets, uint32(w.offset(w.start(a, item))))
				}
			}
			slices.Sort(offsets)
			if a.Opcode.Kind != ldsmodel.Atomic { // atomics on one address take turns
				offsets = slices.Compact(offsets)
			}
			if len(offsets) < 2 {
				continue
			}
			key = appendPhaseKey(key[:0], banking, offsets)
			index, ok := known[string(key)]
			if !ok {
				index = len(*list)
				known[string(key)] = index
				*list = append(*list, phase{Banking: banking, points: w.points(offsets)})
			}
			// A two-address opcode's second pass is its first moved by a constant, so it conflicts just as much.
			(*list)[index].weight += a.Weight * a.Opcode.Addresses()
			indexes = append(indexes, int32(index))
		}
	}
	return indexes
}

// appendPhaseKey encodes a phase as a map key, so that equal phases can be found.
func appendPhaseKey(key []byte, banking ldsmodel.Banking, lanes []uint32) []byte {
	key = append(key, byte(banking.BankBits))
	if banking.SubDword {
		key[len(key)-1] |= 1 // no bank is chosen by bit 0, so it is free
	}
	for _, lane := range lanes {
		key = binary.LittleEndian.AppendUint32(key, lane)
	}
	return key
}

func (t *Tile) points(offsets []uint32) []point {
	points := make([]point, len(offsets))
	for i, offset := range offsets {
		points[i] = t.advance(point{}, int64(offset))
	}
	return points
}
