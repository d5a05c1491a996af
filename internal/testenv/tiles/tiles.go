// Package tiles gives tests and benchmarks tiles to lay out: published ones and seeded ones.
package tiles

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"ldsperf/internal/layout"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

// Case is a tile and its accesses.
type Case struct {
	*layout.Tile
	Accesses []layout.Access
}

// Publication is a case with the layout that its source chose.
type Publication struct {
	Case              `json:"-"`
	Name              string
	Address           string `json:"published_address"` // empty where it is not known
	ExtraBytes        int    `json:"published_extra_bytes"`
	RowMajorConflicts int    `json:"model_conflict_cycles_row_major"`
	Conflicts         int    `json:"model_conflict_cycles_published"`
}

// Published reads ../shared/cases/layouts.json.
func Published(tb testing.TB) (all []Publication) {
	tb.Helper()
	var entries []struct {
		Publication
		Arch, Constraint string
		Rows, Cols       int
		ElementBytes     int `json:"element_bytes"`
		Accesses         []struct {
			Opcode   string
			Row, Col []int64
		}
	}
	text, err := os.ReadFile(testenv.Shared(tb, "cases/layouts.json"))
	if err == nil {
		err = json.Unmarshal(text, &entries)
	}
	if err != nil || len(entries) == 0 {
		tb.Fatalf("no tiles in layouts.json: %v", err)
	}
	for _, e := range entries {
		gpu, err := target.Parse(e.Arch)
		if err != nil {
			tb.Fatal(err)
		}
		p := e.Publication
		p.Tile = &layout.Tile{GPU: gpu, Rows: e.Rows, Cols: e.Cols, ElementBytes: e.ElementBytes, MaxExtraBytes: math.MaxInt}
		if e.Constraint != "" {
			p.DirectLoadBytes = 16 // the only constraint that the sources have
		}
		for _, a := range e.Accesses {
			op, err := ldsmodel.ParseOpcode(gpu.ID, a.Opcode)
			if err != nil {
				tb.Fatal(err)
			}
			p.Accesses = append(p.Accesses, layout.Access{Opcode: op, Rows: a.Row, Cols: a.Col, Weight: 1})
		}
		all = append(all, p)
	}
	return all
}

// Instruction is an access as the LDS sees it under a layout, which is given as each element's address, row after row.
func (c Case) Instruction(a layout.Access, addresses []int64) ldsmodel.Access {
	lanes := slices.Repeat([]int64{ldsmodel.Inactive}, len(a.Rows))
	for item, row := range a.Rows {
		if row != ldsmodel.Inactive {
			lanes[item] = addresses[row*int64(c.Cols)+a.Cols[item]]
		}
	}
	return ldsmodel.Access{Opcode: a.Opcode, Addresses: lanes, Offsets: a.Offsets}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Seeded draws a tile of at most 8 KiB for any target, with accesses that pass their checks.
// Half have sides that are not powers of two, and some have a budget or direct loads.
func Seeded(seed int) Case {
	random := rand.New(rand.NewPCG(5, uint64(seed)))
	gpu := pick(random, append(target.All(), target.Of(target.GFX942), target.Of(target.GFX950), target.Of(target.GFX950))...)
	gpu.WaveSize = pick(random, gpu.WaveSizes()...)
	tile := &layout.Tile{
		GPU: gpu, Rows: pick(random, 8, 16, 32), ElementBytes: pick(random, 1, 2, 2, 2, 4, 4, 8),
		MaxExtraBytes:   pick(random, math.MaxInt, math.MaxInt, math.MaxInt, 0, 100, 512),
		DirectLoadBytes: pick(random, 0, 0, 0, 0, 0, 4, 16),
	}
	tile.Cols = pick(random, 32, 64, 128, 256) / tile.ElementBytes
	if random.IntN(2) == 0 {
		tile.Rows, tile.Cols = pick(random, 12, 16, 17, 24, 32), pick(random, 40, 48, 66, 72, 80, 96, 128, 160, 192, 224)/tile.ElementBytes
	}
	c, workItems := Case{Tile: tile}, pick(random, gpu.WaveSize, gpu.WaveSize, 2*gpu.WaveSize, 100)
	for count := 1 + random.IntN(3); len(c.Accesses) < count; {
		if a := seededAccess(random, tile, workItems); tile.CheckAccess(a) == nil {
			c.Accesses = append(c.Accesses, a)
		}
	}
	return c
}

func seededAccess(random *rand.Rand, tile *layout.Tile, workItems int) layout.Access {
	op, ok := ldsmodel.FindOpcode(tile.GPU.ID, "ds_"+pick(random,
		"read_u8", "read_u16", "write_b16", "read_u16_d16_hi", "read_b32", "write_b32", "read_b64", "write_b64",
		"read_b96", "read_b128", "read_b128", "write_b128", "read2_b32", "write2_b64", "read2_b64", "read2st64_b32",
		"read_b64_tr_b16", "read_b96_tr_b6", "read_tr8_b64", "read_tr16_b128", "add_f32", "write_addtid_b32"))
	if !ok {
		return seededAccess(random, tile, workItems)
	}
	a := layout.Access{Opcode: op, Weight: pick(random, 1, 1, 2, 5), Offsets: [2]int64{
		int64(op.OffsetUnit * pick(random, 0, 0, 0, 2)), int64(op.OffsetUnit * pick(random, 1, 1, 1, 4)),
	}}
	var (
		step    = max(op.Alignment()*op.Addresses()/tile.ElementBytes, 1)
		chunks  = max(tile.Cols/step, 1)
		side    = pick(random, 2, 4, 8, 16, 16, 32, 3, 12)
		stride  = pick(random, 1, 1, 1, 2, 4)
		pattern = pick(random,
			func(tid int) (int, int) { return tid / chunks, tid },
			func(tid int) (int, int) { return tid % side * stride, tid / side },
			func(tid int) (int, int) { return tid % side, tid / side * stride },
			func(tid int) (int, int) { return tid / side * stride, tid % side },
			func(tid int) (int, int) { return tid, tid/side + tid },
			func(int) (int, int) { return random.IntN(tile.Rows), random.IntN(chunks) },
		)
		masked = random.IntN(8) == 0
	)
	for tid := range workItems {
		row, chunk := pattern(tid)
		a.Rows, a.Cols = append(a.Rows, int64(row%tile.Rows)), append(a.Cols, int64(chunk%chunks*step))
		if masked && tid%5 == 0 {
			a.Rows[tid] = ldsmodel.Inactive
		}
	}
	return a
}
