package layout

import (
	"encoding/binary"
	"slices"

	"ldsperf/internal/ldsmodel"
)

const (
	maxBanks      = 64
	maxPhaseLanes = 32
)

// service is how the banks treat an opcode. Aligned requests of one width either
// meet on all their banks or on none, so one bank stands for each request.
type service struct {
	bankBits uint32 // the bits of an address that choose that bank
	shared   bool   // lanes may ask for different bytes of one dword, which is one request
}

func serviceOf(op *ldsmodel.Opcode, banks int) service {
	return service{uint32(banks*dwordBytes - max(op.Alignment(), dwordBytes)), op.Bytes < dwordBytes}
}

// busiest is the most addresses that any bank has.
func busiest(addresses []uint32, bankBits uint32) int {
	var (
		requests [maxBanks]uint8
		most     uint32
	)
	for _, address := range addresses {
		bank := address & bankBits / dwordBytes % maxBanks
		requests[bank]++
		most = max(most, uint32(requests[bank]))
	}
	return int(most)
}

// owners has room for a lane's number in each dword of any LDS.
type owners [1 << 17]uint8

// ways is the cycles that a phase takes at the given addresses.
func (w *workload) ways(s service, addresses []uint32) int {
	if !s.shared {
		return busiest(addresses, s.bankBits)
	}
	// The last lane to claim a dword makes its request. Old claims are overwritten before they are read.
	owner := w.owners
	for lane, address := range addresses {
		owner[address/dwordBytes%uint32(len(owner))] = uint8(lane)
	}
	var (
		requests [maxBanks]uint8
		most     uint32
	)
	for lane, address := range addresses {
		var request uint8
		if owner[address/dwordBytes%uint32(len(owner))] == uint8(lane) {
			request = 1
		}
		bank := address & s.bankBits / dwordBytes % maxBanks
		requests[bank] += request
		most = max(most, uint32(requests[bank]))
	}
	return int(most)
}

// phase is lanes that the LDS serves together. It stands for all that touch the same bytes in the same way.
type phase struct {
	service
	points []point
	weight int
}

// addPhases files an access's phases that could conflict, and returns their indexes, once for each time that they occur.
func (w *workload) addPhases(a *Access, known map[string]int) (indexes []int32) {
	var (
		phases  = ldsmodel.PhasesOf(w.GPU, a.Opcode)
		served  = serviceOf(a.Opcode, phases.Banks)
		offsets []uint32
		key     []byte
	)
	w.banks = max(w.banks, phases.Banks)
	if served.shared && w.owners == nil {
		w.owners = new(owners)
	}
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
			key = served.appendKey(key[:0], offsets)
			index, ok := known[string(key)]
			if !ok {
				index, known[string(key)] = len(w.phases), len(w.phases)
				w.phases = append(w.phases, phase{service: served, points: w.points(offsets)})
			}
			// A second address is the first moved by whole requests, so it conflicts as much.
			w.phases[index].weight += a.Weight * a.Opcode.Addresses()
			indexes = append(indexes, int32(index))
		}
	}
	return indexes
}

// appendKey spells out a phase, for finding its equals.
func (s service) appendKey(key []byte, lanes []uint32) []byte {
	key = append(key, byte(s.bankBits))
	if s.shared {
		key[len(key)-1] |= 1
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
