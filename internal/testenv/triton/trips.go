package triton

import (
	_ "embed" // for the kernel
	"encoding/json"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/target"
)

//go:embed trips.py
var trips []byte

// Trip is a tile that is stored to the LDS from one register layout and loaded into another.
// The layouts are in Gluon's Python, but the shared one may also be as the IR prints it.
type Trip struct {
	Arch                     string
	WaveSize, Warps          int
	Rows, Cols, ElementBytes int
	Store, Shared, Load      string
}

// CompiledTrip is what Triton makes of a Trip. It is empty if Triton refuses it.
type CompiledTrip struct {
	Assembly    string
	IR          string // the .ttgir
	SharedBytes int
}

// CompileTrips compiles in one run of Python, since starting it costs more than a trip does.
func CompileTrips(tb testing.TB, list []Trip) []CompiledTrip {
	tb.Helper()
	folder := tb.TempDir()
	script, input := filepath.Join(folder, "trips.py"), filepath.Join(folder, "trips.json")
	text, err := json.Marshal(list)
	if err != nil || os.WriteFile(script, trips, 0o600) != nil || os.WriteFile(input, text, 0o600) != nil {
		tb.Fatalf("cannot write the trips to %s", folder)
	}
	compiled, output := make([]CompiledTrip, len(list)), json.NewDecoder(strings.NewReader(Run(tb, folder, script, input)))
	for i := range compiled {
		if err := output.Decode(&compiled[i]); err != nil {
			tb.Fatal(err)
		}
	}
	return compiled
}

// RandomTrip draws a trip of any kind, with tiles both smaller and larger than their register layouts.
func RandomTrip(random *rand.Rand) Trip {
	for {
		gpu := pick(random, target.GFX90A, target.GFX942, target.GFX942, target.GFX950, target.GFX950, target.GFX950, target.GFX950, target.GFX1100, target.GFX1201, target.GFX1250)
		d := drawing{random: random, gpu: gpu, Trip: Trip{
			Arch: gpu.String(), WaveSize: target.Of(gpu).WaveSize, Warps: pick(random, 1, 2, 4, 4, 4, 8),
			Rows: 8 << random.IntN(5), Cols: 8 << random.IntN(5), ElementBytes: pick(random, 1, 1, 2, 2, 2, 2, 4, 4, 8),
		}}
		if d.WaveSize == 32 && min(d.Rows, d.Cols) < 16 { // Triton refuses a tile that is smaller than a WMMA instruction's.
			continue
		}
		// Many elements for each thread take long to compile.
		if elements := d.Rows * d.Cols; elements > 32*d.WaveSize*d.Warps || elements*d.ElementBytes > 32<<10 {
			continue
		}
		d.Store = pick(random, d.blocked, d.blocked, d.blocked, d.accumulator, d.linear)()
		d.Load = pick(random, d.operand, d.operand, d.operand, d.operand, d.blocked, d.accumulator, d.linear)()
		d.Shared = pick(random, d.swizzled, d.swizzled, d.swizzled, d.swizzled, d.padded, d.padded, d.sharedLinear, d.sharedLinear, d.rotating)()
		return d.Trip
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// drawing is a trip whose layouts are being drawn.
type drawing struct {
	Trip
	random *rand.Rand
	gpu    target.ID
}

type pair [2]int

func (p pair) String() string { return fmt.Sprintf("[%d, %d]", p[0], p[1]) }

func python(pairs []pair) string { return strings.ReplaceAll(fmt.Sprint(pairs), "] [", "], [") }

func log2(n int) int { return bits.Len(uint(n)) - 1 }

// factors splits a power of two.
func (d *drawing) factors(n int) pair {
	first := 1 << d.random.IntN(log2(n)+1)
	return pair{first, n / first}
}

func (d *drawing) order() pair { return pick(d.random, pair{1, 0}, pair{0, 1}) }

func (d *drawing) blocked() string {
	order, size := d.order(), pair{}
	size[order[0]], size[order[1]] = pick(d.random, 1, 2, 4, 8, 8, 16), pick(d.random, 1, 1, 1, 2, 4)
	return fmt.Sprintf("BlockedLayout(%v, %v, %v, %v)", size, d.factors(d.WaveSize), d.factors(d.Warps), order)
}

func (d *drawing) accumulator() string {
	transposed, warps := pick(d.random, "True", "False"), d.factors(d.Warps)
	tiles := pick(d.random, pair{1, 1}, pair{1, 1}, pair{2, 2}, pair{1, 2})
	if version, found := map[target.ID]int{target.GFX1100: 1, target.GFX1201: 2, target.GFX1250: 3}[d.gpu]; found {
		return fmt.Sprintf("AMDWMMALayout(%d, %s, %v, [16, 16, %d], %v)", version, transposed, warps, max(16, 32*(version-2)), tiles)
	}
	version := map[target.ID]int{target.GFX90A: 2, target.GFX942: 3, target.GFX950: 4}[d.gpu]
	shape, width := pick(d.random, "16, 16, 16", "16, 16, 32", "32, 32, 8", "32, 32, 16"), 32
	if d.ElementBytes == 8 {
		shape, width = "16, 16, 4", 64
	}
	return fmt.Sprintf("AMDMFMALayout(%d, [%s], %s, %v, %d, %v)", version, shape, transposed, warps, width, tiles)
}

func (d *drawing) operand() string {
	width := pick(d.random, 4, 8, 16, max(1, 8/d.ElementBytes))
	switch d.gpu {
	case target.GFX1100:
		width = pick(d.random, 8, 16)
	case target.GFX1201:
		width = pick(d.random, 4, 8, 16)
	case target.GFX1250:
		width = pick(d.random, 2, 8, 8, 16)
	}
	return fmt.Sprintf("DotOperandLayout(%d, %s, %d)", d.random.IntN(2), d.accumulator(), width)
}

// steps lists the tile's powers of two along one side and then the other, with some exchanged.
func (d *drawing) steps(exchanges int) (steps []pair) {
	for _, side := range d.order() {
		for length := 1; length < (pair{d.Rows, d.Cols})[side]; length *= 2 {
			var step pair
			step[side] = length
			steps = append(steps, step)
		}
	}
	for range exchanges {
		i, j := d.random.IntN(len(steps)), d.random.IntN(len(steps))
		steps[i], steps[j] = steps[j], steps[i]
	}
	return steps
}

func (d *drawing) linear() string {
	lanes, threads := log2(d.WaveSize), log2(d.WaveSize*d.Warps)
	steps := d.steps(d.random.IntN(3))
	steps = append(steps, make([]pair, max(0, threads-len(steps)))...)
	first := d.random.IntN(min(3, len(steps)-threads) + 1)
	return fmt.Sprintf("DistributedLinearLayout(%s, %s, %s, [], %v)", python(slices.Concat(steps[:first], steps[first+threads:])),
		python(steps[first:first+lanes]), python(steps[first+lanes:first+threads]), pair{d.Rows, d.Cols})
}

func (d *drawing) swizzled() string {
	return fmt.Sprintf("SwizzledSharedLayout(%d, %d, %d, %v)", pick(d.random, 1, 2, 4, 4, 8, 8, 16), 1<<d.random.IntN(3), 1<<d.random.IntN(5), d.order())
}

func (d *drawing) rotating() string {
	return fmt.Sprintf("#ttg.amd_rotating_shared<{vec = %d, perPhase = %d, maxPhase = %d, order = %v}>", pick(d.random, 4, 8), 1<<d.random.IntN(2), 2<<d.random.IntN(4), d.order())
}

func (d *drawing) padded() string {
	pads := []pair{{8 << d.random.IntN(5), 1 << d.random.IntN(5)}}
	if d.random.IntN(4) == 0 {
		pads = append(pads, pair{pads[0][0] * 4, 4 << d.random.IntN(3)})
	}
	return fmt.Sprintf("PaddedSharedLayout(%s, %s, [], %v)", python(pads), python(d.steps(pick(d.random, 0, 0, 0, 1))), pair{d.Rows, d.Cols})
}

func (d *drawing) sharedLinear() string {
	steps := d.steps(d.random.IntN(2))
	for range 1 + d.random.IntN(4) {
		high := 3 + d.random.IntN(len(steps)-3)
		low := steps[1+d.random.IntN(high-1)]
		steps[high] = pair{steps[high][0] ^ low[0], steps[high][1] ^ low[1]}
	}
	return fmt.Sprintf("SharedLinearLayout(%s)", python(steps))
}
