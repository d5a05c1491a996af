package reorder

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/check"
	"ldsperf/internal/diag"
	"ldsperf/internal/equiv"
	"ldsperf/internal/rewrite"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/binaries"
	"ldsperf/internal/testenv/compiled"
	"ldsperf/internal/testenv/wave"
)

var randomLoops = flag.Int("loops", 150, "how many random loops to try")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func audit(t *testing.T, text string, options check.Options) (passes []*check.Pass) {
	keep := &check.Analyzer{Run: func(_ context.Context, p *check.Pass) error {
		passes = append(passes, p)
		return nil
	}}
	must(check.Run(t.Context(), text, options, append(slices.Clip(check.Analyzers), keep)))
	return passes
}

// shuffle gives every region a legal order at random, and half of them new registers first. A search
// keeps close to sensible orders, and would leave most of what the graph allows untried.
func shuffle(t *testing.T, random *rand.Rand, text string, options check.Options) (shuffled string, renamed int) {
	file, passes := rewrite.NewFile(text), audit(t, text, options)
	var splices []rewrite.Splice
	facts := make([]equiv.Facts, len(passes))
	for i, p := range passes {
		facts[i] = equiv.Facts{WholeWaves: true, AreApart: func(a, b int) bool {
			return p.Sites[a] != nil && p.Sites[b] != nil && p.Sites[a].NeverMeets(p.Sites[b])
		}}
		k := Kernel{Kernel: p.Kernel, File: file, Simulation: p.Simulation(), Memory: p.Timing.Memory, KeepsSize: p.KeepsSize(), AreApart: facts[i].AreApart, WholeWaves: true}
		r := newReorderer(k, Options{MostVGPRs: 256}, &Budget{})
		if len(r.loops) == 0 || r.obstacleToAll() != "" {
			continue
		}
		must(0, r.findRegions(t.Context()))
		plans := make([]*plan, len(r.regions))
		if r.asWritten = must(r.layOut(t.Context(), plans)); r.asWritten == nil {
			continue
		}
		must(0, r.prepareRenaming(t.Context()))
		plans = slices.Clone(plans)
		for i, g := range r.regions {
			plans[i] = atRandom(random, g, g.asWritten())
			if p := r.rename(g, plans[i]); p != nil && random.IntN(3) > 0 {
				plans[i], renamed = atRandom(random, g, p), renamed+1
			}
		}
		r.best = must(r.layOut(t.Context(), plans))
		splices = append(splices, r.splices()...)
	}
	shuffled = file.Splice(splices).String()
	for i, p := range audit(t, shuffled, options) {
		before := passes[i]
		err := equiv.Prove(t.Context(), before.Kernel, p.Kernel, facts[i])
		if err == nil && p.Summary().Errors > before.Summary().Errors {
			err = errors.New(diag.WorstFirst(p.Findings)[0].Message)
		}
		if err != nil {
			t.Fatalf("%s on %s: %v\n%.3000s\nbecame\n%.3000s", p.Kernel.Name, p.Kernel.GPU, err, text, shuffled)
		}
	}
	return shuffled, renamed
}

func atRandom(random *rand.Rand, g *region, p *plan) *plan {
	d, result := newDependences(g, p), &plan{ops: p.ops, shifts: p.shifts}
	var ready []int32
	waiting := make([]int, len(p.order))
	for vertex, before := range d.predecessors {
		if waiting[vertex] = len(before); len(before) == 0 {
			ready = append(ready, int32(vertex))
		}
	}
	for len(ready) > 0 {
		at := random.IntN(len(ready))
		vertex := ready[at]
		ready, result.order = slices.Delete(ready, at, at+1), append(result.order, p.order[vertex])
		for _, next := range d.successors[vertex] {
			if waiting[next]--; waiting[next] == 0 {
				ready = append(ready, next)
			}
		}
	}
	return result
}

var oneWave = check.Options{Workgroup: [3]int{64, 1, 1}, MemoryLatency: 300, Trips: map[string]int{"top": 3}}

// safeLoop is a random loop with the waits and nops that the audit asks for.
func safeLoop(t *testing.T, random *rand.Rand) string {
	text := wave.Kernel(random, 8+random.IntN(40))
	for {
		var edits []diag.Edit
		for _, f := range must(check.Run(t.Context(), text, oneWave, []*check.Analyzer{check.Waits})).Kernels[0].Findings {
			if f.Rule == diag.MissingWait || f.Rule == diag.Hazard {
				edits = append(edits, f.Edits...)
			}
		}
		if edits == nil {
			return text
		}
		text = must(rewrite.Apply(text, edits))
	}
}

func TestEveryLegalOrderRunsAsTheOriginalDoes(t *testing.T) {
	changed, renamed := 0, 0
	for seed := range *randomLoops {
		random := rand.New(rand.NewPCG(uint64(seed), 17))
		text := safeLoop(t, random)
		shuffled, regions := shuffle(t, random, text, oneWave)
		if fault := wave.Run(shuffled).Differs(wave.Run(text)); fault != "" {
			t.Fatalf("seed %d: %s\n%s\nbecame\n%s", seed, fault, text, shuffled)
		}
		if renamed += min(regions, 1); shuffled != text {
			changed++
		}
	}
	if changed < *randomLoops*9/10 || renamed < *randomLoops/4 {
		t.Errorf("only %d loops were changed, and %d renamed", changed, renamed)
	}
}

// Whatever the proof lets through must run as the original does. This is what would show a rule that it and the rewriter both lack.
func TestTheProofPassesNoRandomDamage(t *testing.T) {
	harmful, passed := 0, 0
	for seed := range *randomLoops {
		random := rand.New(rand.NewPCG(uint64(seed), 18))
		text := safeLoop(t, random)
		p, original := audit(t, text, oneWave)[0], wave.Run(text)
		facts := equiv.Facts{WholeWaves: true, AreApart: func(a, b int) bool {
			return p.Sites[a] != nil && p.Sites[b] != nil && p.Sites[a].NeverMeets(p.Sites[b])
		}}
		for range 8 {
			damaged := damage(random, text)
			err := equiv.Prove(t.Context(), p.Kernel, must(asmfile.Read(t.Context(), damaged, asmfile.Options{})).Kernels[0], facts)
			fault := wave.Run(damaged).Differs(original)
			switch {
			case fault != "" && err == nil:
				t.Fatalf("seed %d: %s, and yet it is proved\n%s\nbecame\n%s", seed, fault, text, damaged)
			case fault != "":
				harmful++
			case err == nil:
				passed++
			}
		}
	}
	if t.Logf("%d changes were harmful, and %d harmless ones were proved", harmful, passed); min(harmful, passed) < *randomLoops {
		t.Error("too few to show anything")
	}
}

// damage moves a line of the loop, deletes it, loosens it, or renames a register in a few lines.
func damage(random *rand.Rand, text string) string {
	lines := strings.Split(text, "\n")
	first, end := slices.Index(lines, "top:")+1, slices.Index(lines, "s_cbranch_scc1 top")
	at := first + random.IntN(end-first)
	other := min(at+1+random.IntN(4), end-1)
	switch line := lines[at]; {
	case strings.HasPrefix(line, "s_waitcnt") && random.IntN(2) == 0:
		lines[at] = strings.NewReplacer("(0)", "(1)", "(1)", "(2)", "(2)", "(3)").Replace(line)
	case strings.HasPrefix(line, "s_waitcnt") || random.IntN(8) == 0:
		lines[at] = "s_nop 0"
	case random.IntN(3) == 0:
		names := []string{"v2,", "v3,", "v4,", "v5,", "v8,", "v9,", "v15,"}
		from, to := names[random.IntN(len(names))], names[random.IntN(len(names))]
		for i := at; i <= other; i++ {
			lines[i] = strings.TrimSuffix(strings.ReplaceAll(lines[i]+",", from, to), ",")
		}
	default:
		lines = slices.Insert(slices.Delete(lines, at, at+1), other, line)
	}
	return strings.Join(lines, "\n")
}

func TestShuffledCompilerOutputIsProvedAndAssembles(t *testing.T) {
	random, total := rand.New(rand.NewPCG(1, 19)), 0
	gpus := []target.Target{must(target.Of(target.GFX1100).WithWaveSize(64))}
	for _, id := range []target.ID{target.GFX908, target.GFX90A, target.GFX950, target.GFX1030, target.GFX1100, target.GFX1201, target.GFX1250} {
		gpus = append(gpus, target.Of(id))
	}
	for _, gpu := range gpus {
		text := compiled.Assembly(t, gpu, "-gline-tables-only")
		shuffled, renamed := shuffle(t, random, text, check.Options{})
		if binaries.Assemble(t, shuffled, gpu.String(), fmt.Sprint("-mattr=+wavefrontsize", gpu.WaveSize)); shuffled == text {
			t.Errorf("nothing moved on %s", gpu)
		}
		total += renamed
	}
	if total == 0 {
		t.Error("nothing was renamed")
	}
}

func TestShuffledRealKernelsAreProvedAndKeepTheirSourceLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 20))
	for _, path := range must(filepath.Glob(filepath.Join(testenv.Shared(t, "cases/real"), "*.gfx*"))) {
		if filepath.Ext(path) == ".txt" {
			continue
		}
		text := string(must(os.ReadFile(path)))
		shuffled, _ := shuffle(t, random, text, check.Options{})
		before, after := sourceLines(t, text), sourceLines(t, shuffled)
		if shuffled == text || !slices.Equal(before, after) {
			t.Errorf("%s is unchanged, or its instructions have other source lines", path)
		}
		binaries.Assemble(t, shuffled, strings.Split(filepath.Base(path), ".")[1], map[bool][]string{true: {"-mattr=+sramecc"}}[strings.Contains(path, "rocroller")]...)
	}
}

// sourceLines lists each instruction's operation with its place in the source.
func sourceLines(t *testing.T, text string) (list []string) {
	k := must(asmfile.Read(t.Context(), text, asmfile.Options{})).Kernels[0]
	for i, in := range k.Code {
		if source := k.Positions[i].Source; source != nil && canMove(in) {
			list = append(list, string(in.Op())+source.File+string(rune(source.Line)))
		}
	}
	return slices.Sorted(slices.Values(list))
}
