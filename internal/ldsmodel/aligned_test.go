package ldsmodel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"ldsperf/internal/target"
)

func TestWaysAgreesWithTheHardwareModel(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	var counter PhaseCounter
	for id := range target.Count {
		gpu := target.Of(id)
		for _, name := range []string{"ds_read_u8", "ds_write_b16", "ds_read_b32", "ds_read_b64", "ds_read_b96", "ds_read_b128", "ds_write_b128", "ds_add_u32"} {
			op, found := FindOpcode(id, name)
			if !found {
				t.Fatalf("%s lacks %s", gpu, name)
			}
			for _, span := range []int{8, 64, 2048} {
				addresses := make([]int64, gpu.WaveSize)
				for lane := range addresses {
					addresses[lane] = int64(random.IntN(span) * op.Alignment())
				}
				phases, conflicts := PhasesOf(gpu, op), 0
				for lanes := range slices.Chunk(phases.Order, phases.Lanes) {
					var requests []uint32
					for _, lane := range lanes {
						if address := uint32(addresses[lane]); op.Kind == Atomic || !slices.Contains(requests, address) {
							requests = append(requests, address)
						}
					}
					conflicts += counter.Ways(BankingOf(gpu, op), requests) - 1
				}
				if want := HardwareCost(gpu, Access{Opcode: op, Addresses: addresses}).ConflictCycles; conflicts != want {
					t.Errorf("%s on %s at %v has %d conflict cycles, want %d", name, gpu, addresses, conflicts, want)
				}
			}
		}
	}
}
