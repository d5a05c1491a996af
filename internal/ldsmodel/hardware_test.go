package ldsmodel_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ldsperf/internal/diag"
	"ldsperf/internal/formula"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

func readJSON[T any](t *testing.T, path string) (value T) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func accessOf(gpu target.Target, opcode, address string, workItems int) ldsmodel.Access {
	op := must(ldsmodel.ParseOpcode(gpu.ID, opcode))
	a := ldsmodel.Access{Opcode: op, Addresses: make([]int64, workItems), Offsets: [2]int64{0, int64(op.OffsetUnit)}}
	if err := must(formula.ParseLanes(address)).EvalLanes(a.Addresses, gpu.WaveSize); err != nil {
		panic(err)
	}
	return a
}

func codes(warnings []diag.Warning) (list []string) {
	for _, warning := range warnings {
		list = append(list, warning.Code)
	}
	return list
}

func TestPatternsFromPublicThreads(t *testing.T) {
	type pattern struct {
		Arch, Opcode, Address string
		ConflictCycles        int `json:"conflict_cycles"`
	}
	for _, c := range readJSON[[]pattern](t, "testdata/conflicts.json") {
		gpu := must(target.Parse(c.Arch))
		if got := ldsmodel.HardwareCost(gpu, accessOf(gpu, c.Opcode, c.Address, gpu.WaveSize)); got.ConflictCycles != c.ConflictCycles {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestPhasesEqualTheReferenceTable(t *testing.T) {
	type row struct {
		Banks     int
		Phases    [][]int
		Evidence  string
		Bytes     int `json:"bytes_per_lane"`
		Addresses int `json:"addresses_per_lane"`
	}
	for arch, rows := range readJSON[map[string]map[string]row](t, testenv.Shared(t, "spec/phases.json")) {
		gpu := must(target.Parse(arch))
		for name, want := range rows {
			op := must(ldsmodel.ParseOpcode(gpu.ID, name))
			phases := ldsmodel.PhasesOf(gpu, op)
			got := row{Banks: phases.Banks, Evidence: ldsmodel.LeastCost(gpu, op, 1).Evidence.String(), Bytes: op.Bytes, Addresses: op.Addresses()}
			for i, lane := range phases.Order {
				if i%phases.Lanes == 0 {
					got.Phases = append(got.Phases, nil)
				}
				got.Phases[i/phases.Lanes] = append(got.Phases[i/phases.Lanes], int(lane))
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s %s: %s", arch, name, diff)
			}
		}
	}
}

// countByHand is the counters' definition, written the slow way.
func countByHand(gpu target.Target, a ldsmodel.Access) (data, conflict int) {
	phases := ldsmodel.PhasesOf(gpu, a.Opcode)
	for wave := range slices.Chunk(a.Addresses, gpu.WaveSize) {
		for _, offset := range a.Offsets[:a.Opcode.Addresses()] {
			for lanes := range slices.Chunk(phases.Order, phases.Lanes) {
				seen, depth := map[int64]bool{}, make([]int, phases.Banks)
				for _, lane := range lanes {
					if int(lane) >= len(wave) || wave[lane] < 0 || int(wave[lane]+offset)+a.Opcode.Bytes > gpu.LDSBytes() {
						continue
					}
					address := wave[lane] + offset
					for dword := address / 4; dword*4 < address+int64(a.Opcode.Bytes); dword++ {
						if !seen[dword] || a.Opcode.Kind == ldsmodel.Atomic {
							depth[int(dword)%phases.Banks]++
						}
						seen[dword] = true
					}
				}
				ways := max(slices.Max(depth), 1)
				data, conflict = data+ways, conflict+ways-1
			}
		}
	}
	return data, conflict
}

func TestEveryOpcodeOnEveryTargetCountsAsDefined(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, gpu := range target.All() {
		for _, name := range ldsmodel.OpcodeNames(gpu.ID, target.Hardware) {
			gpu = must(gpu.WithWaveSize(gpu.WaveSizes()[random.IntN(len(gpu.WaveSizes()))]))
			a := accessOf(gpu, name, "0", 1+random.IntN(200))
			stride, spread := a.Opcode.Alignment()<<random.IntN(8), 1<<random.IntN(9)
			for i := range a.Addresses {
				a.Addresses[i] = int64(stride * random.IntN(spread))
				if random.IntN(9) == 0 {
					a.Addresses[i] = ldsmodel.Inactive
				}
			}
			got := must(ldsmodel.Analyze(gpu, target.Hardware, a, true))
			data, conflict := countByHand(gpu, a)
			inGroups := 0
			for _, group := range got.Groups {
				inGroups += group.Cycles
				if (group.Cycles > 1) != (len(group.ConflictingBanks) > 0) {
					t.Fatalf("%s %s: %+v", gpu, name, group)
				}
			}
			if got.DataCycles != data || got.ConflictCycles != conflict || inGroups != data {
				t.Fatalf("%s %s %v: got %+v, want %d and %d", gpu, name, a.Addresses, got.Cost, data, conflict)
			}
		}
	}
}

func TestHardwareRules(t *testing.T) {
	for _, c := range []struct {
		name, arch, opcode, address string
		workItems                   int
		cycles, data, conflict      int
		warnings                    []string
	}{
		{"broadcast", "gfx942", "ds_read_b32", "0", 64, 4, 2, 0, nil},
		{"atomics on one address take turns", "gfx942", "ds_add_u32", "0", 64, 64, 64, 62, nil},
		{"halves of a dword share it", "gfx942", "ds_write_b16", "2*lane", 64, 8, 2, 0, nil},
		{"2-way is free for one wave", "gfx942", "ds_read_b32", "8*lane", 64, 4, 4, 2, nil},
		{"and not for four", "gfx942", "ds_read_b32", "8*lane", 256, 16, 16, 8, nil},
		{"three waves fill two ports' turns", "gfx942", "ds_read_b128", "16*lane", 192, 32, 24, 0, nil},
		{"a write sends its address too", "gfx90a", "ds_write_b128", "16*lane", 64, 20, 8, 0, nil},
		{"two addresses are two passes", "gfx950", "ds_load_2addr_b64", "16*lane", 64, 16, 16, 8, nil},
		{"misaligned", "gfx950", "ds_read_b128", "16*lane+4", 64, 64, 4, 0, []string{"misaligned"}},
		{"only the misaligned wave is slow", "gfx942", "ds_read_b64", "8*lane+4*wave", 128, 68, 8, 0, []string{"misaligned"}},
		{"dword-aligned transposed reads split", "gfx1250", "ds_load_tr8_b64", "8*lane+4", 32, 2, 2, 0, nil},
		{"transposed reads need whole waves", "gfx950", "ds_read_b64_tr_b16", "8*lane", 32, 4, 2, 0, []string{"inactive_lanes"}},
		{"the last dword", "gfx942", "ds_read_b32", "65532-128*lane", 2, 4, 3, 1, nil},
		{"past the last dword", "gfx942", "ds_read_b32", "65536-128*lane", 2, 4, 2, 0, []string{"beyond_lds"}},
	} {
		gpu := must(target.Parse(c.arch))
		got := must(ldsmodel.Analyze(gpu, target.Hardware, accessOf(gpu, c.opcode, c.address, c.workItems), false))
		if got.Cycles != c.cycles || got.DataCycles != c.data || got.ConflictCycles != c.conflict || !slices.Equal(codes(got.Warnings), c.warnings) {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}

func TestEvidenceIsAssumedAwayFromWhatWasMeasured(t *testing.T) {
	gpu := target.Of(target.GFX1201)
	for want, got := range map[string]ldsmodel.Cost{
		"measured": ldsmodel.HardwareCost(gpu, accessOf(gpu, "ds_load_b64", "8*lane", 32)),
		"assumed":  ldsmodel.HardwareCost(must(gpu.WithWaveSize(64)), accessOf(gpu, "ds_load_b64", "8*lane", 64)),
	} {
		if got.Evidence.String() != want {
			t.Errorf("got %s, want %s", got.Evidence, want)
		}
	}
}

func TestModelsDisagree(t *testing.T) {
	gpu := target.Of(target.GFX942)
	for address, want := range map[string][]string{"0": {"models_disagree"}, "8*lane": {"models_disagree"}, "4*lane": nil, "128*lane": nil} {
		got := must(ldsmodel.Analyze(gpu, target.RocRoller, accessOf(gpu, "ds_read_b32", address, 64), false))
		if !slices.Equal(codes(got.Warnings), want) {
			t.Errorf("%s: got %v, want %v", address, got.Warnings, want)
		}
	}
}

func TestEveryTargetPricesWithoutAllocating(t *testing.T) {
	for _, gpu := range target.All() {
		a := accessOf(gpu, "ds_read_b128", "lane%8*256", 256)
		for _, model := range []target.Model{target.RocRoller, target.Hardware} {
			var cost ldsmodel.Cost
			// Under the race detector a sync.Pool drops a quarter of its items, which only a long run averages away.
			if allocations := testing.AllocsPerRun(100, func() { cost = must(ldsmodel.CostOf(gpu, model, a)) }); allocations != 0 || cost.Ways < 4 {
				t.Errorf("%s, %s: %v allocations for %+v", gpu, model, allocations, cost)
			}
		}
	}
}
