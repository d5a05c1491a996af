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
				if want := hardwareCost(gpu, Access{Opcode: op, Addresses: addresses}, func(group) {}).ConflictCycles; conflicts != want {
					t.Errorf("%s on %s at %v has %d conflict cycles, want %d", name, gpu, addresses, conflicts, want)
				}
			}
		}
	}
}

// It runs so many phases that their numbers start again.
func TestAlignedWavesCostWhatAnyWaveDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for range 30_000 {
		gpu := target.Of(target.ID(random.IntN(int(target.Count))))
		gpu.WaveSize = gpu.WaveSizes()[random.IntN(len(gpu.WaveSizes()))]
		op, _ := FindOpcode(gpu.ID, []string{"ds_read_u8", "ds_read_b64", "ds_read_b96", "ds_write_b128", "ds_read2_b32", "ds_add_u32"}[random.IntN(6)])
		a := Access{Opcode: op, Addresses: make([]int64, gpu.WaveSize), Offsets: op.ByteOffsets(0, 3)}
		unit, span := []int{op.Alignment(), op.Alignment(), 1}[random.IntN(3)], 4<<random.IntN(16)
		for lane := range a.Addresses {
			a.Addresses[lane] = max(int64((random.IntN(span)-1)*unit), Inactive)
		}
		if got, want := HardwareCost(gpu, a), hardwareCost(gpu, a, func(group) {}); got != want {
			t.Fatalf("%s on %s at %v costs %+v, want %+v", op.Name, gpu, a.Addresses, got, want)
		}
	}
}
