package tritonlayout_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ldsperf"
	"ldsperf/internal/diag"
	"ldsperf/internal/formula"
	"ldsperf/internal/layout"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/tiles"
	"ldsperf/internal/testenv/triton"
	"ldsperf/internal/tritonlayout"
)

var (
	tripCount = flag.Int("trips", 40, "how many seeded combinations of layouts real Triton compiles")
	seed      = flag.Uint64("seed", 1, "of those combinations")
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func warns(warnings []ldsperf.Warning, code string) bool {
	return slices.ContainsFunc(warnings, func(w ldsperf.Warning) bool { return w.Code == code })
}

func TestTheSharedSamples(t *testing.T) {
	var samples []struct {
		Arch, Store, Load, Shared string
		Rows, Cols                int
		ElementBytes              int `json:"element_bytes"`
		ConflictCycles            int `json:"conflict_cycles"`
		Opcodes                   map[string]int
	}
	if err := json.Unmarshal(must(os.ReadFile(testenv.Shared(t, "cases/triton.json"))), &samples); err != nil || len(samples) == 0 {
		t.Fatal(err)
	}
	for _, s := range samples {
		got := must(ldsperf.Optimize(t.Context(), ldsperf.OptimizeRequest{
			Arch: s.Arch, Rows: s.Rows, Cols: s.Cols, ElementBytes: s.ElementBytes,
			Accesses: []ldsperf.TileAccess{{Store: s.Store}, {Load: s.Load}}, Candidates: []ldsperf.Candidate{{Layout: s.Shared}},
		})).Candidates[0]
		want := map[string]int{}
		for name, count := range s.Opcodes {
			want[must(ldsmodel.ParseOpcode(must(target.Parse(s.Arch)).ID, name)).Name] = count
		}
		if got.ConflictCycles != s.ConflictCycles || !maps.Equal(got.Opcodes, want) {
			t.Errorf("%+v: got %d conflict cycles in %v", s, got.ConflictCycles, got.Opcodes)
		}
	}
}

var (
	storeInIR = regexp.MustCompile(`local_alloc \S+ : \(tensor<\w+, (.*)>\) -> `)
	loadInIR  = regexp.MustCompile(`local_load .* -> tensor<\w+, (.*)> loc`)
)

// compiledTrip is a trip as a user would paste it from the IR, and the audit of its code.
type compiledTrip struct {
	triton.Trip
	request ldsperf.OptimizeRequest
	kernel  *ldsperf.Kernel
}

func compile(t *testing.T, trips []triton.Trip) (compiled []compiledTrip) {
	t.Helper()
	for i, c := range triton.CompileTrips(t, trips) {
		if c.IR == "" {
			t.Fatalf("Triton refuses %+v", trips[i])
		}
		audit := must(ldsperf.Audit(t.Context(), ldsperf.AuditRequest{Assembly: c.Assembly, DynamicLDSBytes: &c.SharedBytes, Detail: true}))
		compiled = append(compiled, compiledTrip{trips[i], ldsperf.OptimizeRequest{
			Arch: trips[i].Arch, Rows: trips[i].Rows, Cols: trips[i].Cols, ElementBytes: trips[i].ElementBytes, Definitions: ldsperf.Definitions(c.IR),
			Accesses: []ldsperf.TileAccess{{Store: storeInIR.FindStringSubmatch(c.IR)[1]}, {Load: loadInIR.FindStringSubmatch(c.IR)[1]}},
		}, &audit.Kernels[0]})
	}
	return compiled
}

// places reports whether each work-item's code writes and reads just the bytes of its elements, at the given addresses.
// A transposed read fetches other lanes' elements, so it is left out.
func (c *compiledTrip) places(address func(element int) int) bool {
	gpu, definitions := must(target.Parse(c.Arch)), must(tritonlayout.ParseDefinitions(string(c.request.Definitions)))
	for kind, text := range map[ldsmodel.Kind]string{ldsmodel.Write: c.request.Accesses[0].Store, ldsmodel.Read: c.request.Accesses[1].Load} {
		registers := must(tritonlayout.ParseRegisters(text, definitions, c.tile()))
		touched, isTransposed := make([][]int, registers.WorkItems()), false
		for _, access := range c.kernel.LDS {
			if op := must(ldsmodel.ParseOpcode(gpu.ID, access.Opcode)); op.Kind == kind {
				isTransposed = isTransposed || op.Transposed
				for _, addresses := range access.Addresses.Lists() {
					for item, first := range addresses {
						for skip := 0; skip < op.Bytes; skip += c.ElementBytes {
							touched[item] = append(touched[item], int(first)+skip)
						}
					}
				}
			}
		}
		for item, got := range touched {
			var want []int
			for _, element := range registers.Elements(item) {
				want = append(want, address(int(element)))
			}
			slices.Sort(want)
			if slices.Sort(got); !isTransposed && !slices.Equal(got, want) {
				return false
			}
		}
	}
	return true
}

func (c *compiledTrip) tile() tritonlayout.Tile {
	return tritonlayout.Tile{Rows: c.Rows, Cols: c.Cols, ElementBytes: c.ElementBytes}
}

func (c *compiledTrip) placesAs(address string) bool {
	addresses, grid := make([]int64, c.Rows*c.Cols), formula.Grid{Rows: c.Rows, Cols: c.Cols}
	return grid.Eval(must(formula.ParseGrid(address)), addresses) == nil && c.places(func(element int) int { return int(addresses[element]) })
}

// Every combination must agree with Triton's code, unless the reply itself says that it may not.
func TestLayoutsCostWhatTritonsCodeDoes(t *testing.T) {
	t.Parallel()
	random, trips := rand.New(rand.NewPCG(*seed, 18)), []triton.Trip{
		// This one is miscompiled.
		{Arch: "gfx942", WaveSize: 64, Warps: 1, Rows: 64, Cols: 16, ElementBytes: 2,
			Store: "BlockedLayout([4, 4], [16, 4], [1, 1], [1, 0])", Load: "BlockedLayout([1, 16], [64, 1], [1, 1], [1, 0])",
			Shared: "SharedLinearLayout([[0, 1], [0, 2], [0, 4], [0, 8], [1, 0], [3, 4], [4, 0], [8, 0], [16, 0], [32, 0]])"},
		// LLVM merges only half of these reads.
		{Arch: "gfx950", WaveSize: 64, Warps: 4, Rows: 128, Cols: 64, ElementBytes: 2,
			Store: "BlockedLayout([1, 8], [8, 8], [4, 1], [1, 0])", Load: "AMDMFMALayout(4, [32, 32, 8], True, [2, 2])",
			Shared: "PaddedSharedLayout.with_identity_for([[64, 16], [256, 4]], [128, 64], [1, 0])"},
	}
	for len(trips) < *tripCount {
		trips = append(trips, triton.RandomTrip(random))
	}
	counts := map[string]int{}
	for _, c := range compile(t, trips) {
		if i := slices.IndexFunc(c.kernel.LDS, func(a ldsperf.LDSAccess) bool { return a.Addresses == nil }); i >= 0 {
			t.Logf("%+v: the audit cannot follow %s: %s", c.Trip, c.kernel.LDS[i].Text, c.kernel.LDS[i].Reason)
			counts["no oracle"]++
			continue
		}
		c.request.Candidates = []ldsperf.Candidate{{Layout: "#shared"}}
		got := must(ldsperf.Optimize(t.Context(), c.request)).Candidates[0]
		shared := must(tritonlayout.ParseShared("#shared", must(tritonlayout.ParseDefinitions(string(c.request.Definitions))), c.tile()))
		isMiscompiled, agrees := warns(got.Warnings, "miscompiled"), got.ConflictCycles == c.kernel.Summary.ConflictCycles
		if c.places(shared.Address) == isMiscompiled {
			t.Errorf("%+v: the code's addresses belie the warnings %v", c.Trip, got.Warnings)
		}
		if !agrees && !isMiscompiled && !warns(got.Warnings, "may_differ") {
			t.Errorf("%+v: got %d conflict cycles in %v, and the code has %d", c.Trip, got.ConflictCycles, got.Opcodes, c.kernel.Summary.ConflictCycles)
		}
		counts[fmt.Sprintf("agrees %t, miscompiled %t, may_differ %t", agrees, isMiscompiled, warns(got.Warnings, "may_differ"))]++
	}
	t.Log(counts)
	if plain := counts["agrees true, miscompiled false, may_differ false"]; plain < len(trips)*8/10 {
		t.Errorf("only %d of %d agree with no warning", plain, len(trips))
	}
}

func TestProposalsForRegisterLayoutsHoldOnceCompiled(t *testing.T) {
	t.Parallel()
	random, trips := rand.New(rand.NewPCG(*seed, 19)), []triton.Trip(nil)
	for len(trips) < *tripCount/4 {
		trip := triton.RandomTrip(random)
		trip.Shared = "SwizzledSharedLayout(1, 1, 1, [1, 0])"
		trips = append(trips, trip)
	}
	var (
		proposed []triton.Trip
		promises []ldsperf.Layout
	)
	for i, c := range compile(t, trips) {
		if i%4 == 3 {
			c.request.Kinds = []ldsperf.SearchKind{ldsperf.SearchPadding}
		}
		best := must(ldsperf.Optimize(t.Context(), c.request)).Layouts[0]
		c.Shared = best.Triton
		proposed, promises = append(proposed, c.Trip), append(promises, best)
	}
	agreeing := 0
	for i, c := range compile(t, proposed) {
		got, promise := c.kernel.Summary.ConflictCycles, promises[i]
		if got == promise.ConflictCycles {
			agreeing++
		} else if !warns(promise.Warnings, "may_differ") {
			t.Errorf("%+v promises %d conflict cycles in %v, and gives %d", c.Trip, promise.ConflictCycles, promise.Opcodes, got)
		}
		if !c.placesAs(promise.Address) {
			t.Errorf("%+v does not place the tile as %s does", c.Trip, promise.Address)
		}
	}
	t.Logf("%d of %d agree", agreeing, len(proposed))
}

// The accesses here are lanes' formulas, so a copy by single elements stands in for them when Triton compiles the form.
func TestTritonCompilesTheFormsOfProposedLayouts(t *testing.T) {
	t.Parallel()
	var (
		trips     []triton.Trip
		addresses []string
		warned    []bool
		perClass  = map[string]int{}
	)
	for seed := 0; seed < 10**tripCount && len(trips) < *tripCount/5; seed++ {
		c := tiles.Seeded(seed)
		if c.Rows&(c.Rows-1)|c.Cols&(c.Cols-1) != 0 || c.ElementBytes > 8 || c.Rows*c.Cols > 8192 {
			continue
		}
		report, err := layout.Optimize(t.Context(), c.Tile, c.Accesses, layout.Options{Swizzle: true, Padding: seed%2 == 0, Top: 1})
		if err != nil {
			continue
		}
		best := report.Layouts[0]
		class, _, _ := strings.Cut(best.Triton, "(")
		if best.ExtraBytes == 0 && best.Triton == "" {
			t.Errorf("seed %d: %s has no Triton form", seed, best.Address)
		}
		if best.Triton == "" || best.Kind == "row_major" || class == "SwizzledSharedLayout" && perClass[class] >= *tripCount/20 {
			continue
		}
		perClass[class]++
		const inOrder = "BlockedLayout([1, 1], [8, 8], [4, 1], [1, 0])"
		trips = append(trips, triton.Trip{
			Arch: "gfx942", WaveSize: 64, Warps: 4, Rows: c.Rows, Cols: c.Cols, ElementBytes: c.ElementBytes,
			Store: inOrder, Shared: best.Triton, Load: inOrder,
		})
		addresses = append(addresses, best.Address)
		warned = append(warned, slices.ContainsFunc(best.Warnings, func(w diag.Warning) bool { return w.Code == "may_miscompile" }))
		if warned[len(warned)-1] && class != "SharedLinearLayout" {
			t.Errorf("seed %d: %s is said to risk being miscompiled", seed, best.Triton)
		}
	}
	if t.Log(perClass); !slices.Contains(warned, true) {
		t.Error("no layout is a SharedLinearLayout with a basis of several bits")
	}
	for i, c := range compile(t, trips) {
		if !c.placesAs(addresses[i]) && !warned[i] {
			t.Errorf("%s is miscompiled, and was proposed with no warning", c.Shared)
		}
		c.request.Candidates = []ldsperf.Candidate{{Layout: c.Shared}}
		if c.placesAs(addresses[i]) == warns(must(ldsperf.Optimize(t.Context(), c.request)).Candidates[0].Warnings, "miscompiled") {
			t.Errorf("%+v does not place the tile as %s does", c.Trip, addresses[i])
		}
	}
}

var (
	tensor      = `tensor<(\d+)x(\d+)xf16, (.*?)>`
	memory      = `!ttg.memdesc<\w+, (#\w+), [^>]*>`
	loadInLoop  = regexp.MustCompile(`(?m)^ {6}\S+ = ttg.local_load .* : ` + memory + ` -> ` + tensor + ` loc`)
	storeInLoop = regexp.MustCompile(`(?m)^ {6}ttg.local_store .* : ` + tensor + ` -> ` + memory)
)

func TestTheLayoutsOfAMatmulsLoopCostWhatItsCodeDoes(t *testing.T) {
	t.Parallel()
	for _, gpu := range []target.ID{target.GFX942, target.GFX950, target.GFX1201} {
		c := triton.Compile(t, triton.Matmul, target.Of(gpu), triton.Config{M: 128, N: 128, K: 64})
		ir, total := string(must(os.ReadFile(strings.TrimSuffix(c.Path, ".amdgcn")+".ttgir"))), 0
		price := func(rows, cols string, access ldsperf.TileAccess, shared string) {
			total += must(ldsperf.Optimize(t.Context(), ldsperf.OptimizeRequest{
				Arch: gpu.String(), Rows: must(strconv.Atoi(rows)), Cols: must(strconv.Atoi(cols)), ElementBytes: 2, Definitions: ldsperf.Definitions(ir),
				Accesses: []ldsperf.TileAccess{access}, Candidates: []ldsperf.Candidate{{Layout: shared}},
			})).Candidates[0].Cycles
		}
		for _, m := range loadInLoop.FindAllStringSubmatch(ir, -1) {
			price(m[2], m[3], ldsperf.TileAccess{Load: m[4]}, m[1])
		}
		for _, m := range storeInLoop.FindAllStringSubmatch(ir, -1) {
			price(m[1], m[2], ldsperf.TileAccess{Store: m[3]}, m[4])
		}
		want, k := 0, must(ldsperf.Audit(t.Context(), ldsperf.AuditRequest{Assembly: c.Assembly, DynamicLDSBytes: &c.SharedBytes})).Kernels[0]
		for _, access := range k.LDS {
			if access.Line >= k.Loops[0].FirstLine && access.Line <= k.Loops[0].LastLine {
				want += access.Cycles
			}
		}
		if total != want || want == 0 {
			t.Errorf("%s: the layouts take %d cycles, and the code %d", gpu, total, want)
		}
	}
}
