package streams

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/scheduler"
	"ldsperf/internal/scheduler/rocroller"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/replay"
	"ldsperf/internal/timeline"
	"ldsperf/internal/waitcount"
)

// randomInstruction uses only the 32 vector and 8 scalar registers of its stream, and reads a few others.
func randomInstruction(random *rand.Rand, gpu target.ID, stream int) Entry {
	v := func(width int) string {
		first := 32*stream + random.IntN(16/width)*width
		return fmt.Sprintf("v[%d:%d]", first, first+width-1)
	}
	s := fmt.Sprint("s", 8+8*stream+random.IntN(3))
	sum := fmt.Sprintf("v[%d:%d]", 32*stream+16, 32*stream+23)
	switch random.IntN(11) {
	case 0:
		return Entry{Text: "buffer_load_dwordx2 " + v(2) + ", " + v(1) + ", s[0:3], null offen"}
	case 1:
		return Entry{Text: "global_load_dword " + v(1) + ", v250, s[0:1]"}
	case 2:
		return Entry{Text: "global_store_dwordx4 v250, " + v(4) + ", s[0:1]"}
	case 3:
		return Entry{Text: "s_load_dword " + s + ", s[0:1], 0"}
	case 4:
		addresses, stride := make([]int64, target.Of(gpu).WaveSize), int64(16)<<random.IntN(4)
		for i := range addresses {
			addresses[i] = int64(i) * stride
		}
		return Entry{Text: "ds_read_b128 " + v(4) + ", " + v(1), Addresses: addresses}
	case 5:
		return Entry{Text: "ds_write_b64 v250, " + v(2)}
	case 6:
		return Entry{Text: "v_readfirstlane_b32 " + s + ", " + v(1)}
	case 7, 8:
		switch gpu.Generation() {
		case target.GFX9:
			if !gpu.Has(target.AGPRs) {
				break
			}
			accumulator := fmt.Sprintf("a[%d:%d]", 4*stream, 4*stream+3)
			return Entry{Text: "v_mfma_f32_16x16x16f16 " + accumulator + ", " + v(2) + ", " + v(2) + ", " + accumulator}
		case target.GFX12:
			return Entry{Text: "v_wmma_f32_16x16x16_f16 " + sum + ", " + v(4) + ", " + v(4) + ", " + sum}
		case target.GFX125:
			return Entry{Text: "v_wmma_f32_16x16x32_f16 " + sum + ", " + v(8) + ", " + v(8) + ", " + sum}
		}
	}
	return Entry{Text: "v_add_f32 " + v(1) + ", " + s + ", " + v(1)}
}

// randomStreams are independent, with nested locks, comments and waits. With a loop, they share it through syncs.
func randomStreams(random *rand.Rand, gpu target.ID, count, length int, loop bool) [][]Entry {
	streams := make([][]Entry, count)
	for stream := range streams {
		stretch := func() (entries []Entry) {
			var held []Lock
			for range 1 + random.IntN(length) {
				e := randomInstruction(random, gpu, stream)
				if gpu.Generation() < target.GFX12 {
					e.Text = strings.Replace(e.Text, "null", "0", 1)
				}
				switch lock := Lock(1 + random.IntN(4)); random.IntN(12) {
				case 0:
					if len(held) == 0 || lock >= held[len(held)-1] {
						e.Lock, held = lock, append(held, lock)
					}
				case 1, 2:
					if len(held) > 0 {
						e.Unlock, held = held[len(held)-1], held[:len(held)-1]
					}
				case 3:
					e = Entry{Text: "// a comment"}
				case 4:
					e = Entry{Wait: &waitcount.Wait{Counts: waitcount.Zero(gpu)}}
				}
				entries = append(entries, e)
			}
			return append(entries, slices.Repeat([]Entry{{Unlock: TopLock}}, len(held))...)
		}
		top, bottom := Entry{Sync: "top"}, Entry{Sync: "bottom"}
		if stream == count-1 {
			top.Text, bottom.Text = "1:", "s_cbranch_scc1 1b"
		}
		if streams[stream] = stretch(); loop {
			streams[stream] = slices.Concat(streams[stream], []Entry{top}, stretch(), []Entry{bottom})
		}
	}
	return streams
}

func build(t *testing.T, options Options, streams [][]Entry) *Program {
	t.Helper()
	reader := NewReader(options)
	for _, entries := range streams {
		reader.NewStream()
		for _, e := range entries {
			if err := reader.Add(e); err != nil {
				t.Fatal(err)
			}
		}
	}
	p, err := reader.Program(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func run(t *testing.T, options Options, streams [][]Entry) *Result {
	t.Helper()
	result, err := Schedule(t.Context(), build(t, options, streams))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func optionsFor(gpu target.ID, model target.Model, procedure Procedure) Options {
	terms := timeline.Terms{GPU: target.Of(gpu), WorkItems: target.Of(gpu).WaveSize, MemoryLatency: 100}
	return Options{Terms: terms, Model: model, Procedure: procedure, Effort: 2}
}

// checkOrder holds the rows against the streams, by rules of its own.
func checkOrder(streams [][]Entry, result *Result) error {
	next, stacks, printed := make([]int, len(streams)), make([][]Lock, len(streams)), result.Assembly
	for row := range result.Rows() {
		if row.Index != next[row.Stream] {
			return fmt.Errorf("stream %d gives index %d in place of %d", row.Stream, row.Index, next[row.Stream])
		}
		e, found := streams[row.Stream][row.Index], false
		next[row.Stream]++
		if _, printed, found = strings.Cut(printed, e.Text); !found {
			return fmt.Errorf("%q is not printed in its place", e.Text)
		}
		for other, stack := range stacks {
			if other != row.Stream && (slices.Contains(stack, BranchLock) || slices.Contains(stack, SCCLock) || slices.Contains(stack, e.Lock)) {
				return fmt.Errorf("stream %d runs index %d while stream %d holds %v", row.Stream, row.Index, other, stack)
			}
		}
		if stack := &stacks[row.Stream]; e.Lock != NoLock {
			*stack = append(*stack, e.Lock)
		} else if e.Unlock != NoLock {
			*stack = (*stack)[:len(*stack)-1]
		}
	}
	for stream := range streams {
		if next[stream] != len(streams[stream]) {
			return fmt.Errorf("stream %d is cut short", stream)
		}
	}
	return nil
}

func TestEveryProcedureOnRandomStreams(t *testing.T) {
	for gpu := range target.Count {
		t.Run(gpu.String(), func(t *testing.T) {
			random, all := rand.New(rand.NewPCG(3, uint64(gpu))), ""
			for round := range 24 {
				model := target.Model(round % 2)
				streams := randomStreams(random, gpu, 1+random.IntN(4), 12, model == target.Hardware && round%4 == 1)
				cycles := map[Procedure]int{}
				for procedure := range Search + 1 {
					options := optionsFor(gpu, model, procedure)
					options.Cost, options.Seed, options.Annotate = rocroller.Cost(round/2%4), uint64(round), round%3 == 0
					result := run(t, options, streams)
					if err := checkOrder(streams, result); err != nil {
						t.Fatalf("%s: %v\n%s", procedureNames[procedure], err, result.Assembly)
					}
					if !sameResult(result, run(t, options, streams)) {
						t.Fatalf("%s gives another result the second time", procedureNames[procedure])
					}
					if early := replay.EarlyUses(gpu.String(), strings.ReplaceAll(result.Assembly, " 1b", " 1")); early != nil {
						t.Fatalf("%s: a load may be pending at %v:\n%s", procedureNames[procedure], early, result.Assembly)
					}
					all, cycles[procedure] = all+result.Assembly, result.TotalCycles
				}
				if cycles[Search] > min(cycles[Sequential], cycles[RoundRobin], cycles[Priority], cycles[Cooperative]) {
					t.Errorf("search is beaten: %v", cycles)
				}
			}
			testenv.Run(t, all, "llvm-mc-22", "-triple=amdgcn", "-mcpu="+gpu.String(), "-filetype=null")
		})
	}
}

func TestSeedsDifferAndCommentsDrawNothing(t *testing.T) {
	var plain, commented [2][]Entry
	for i := range 40 {
		e := Entry{Text: fmt.Sprintf("s_mov_b32 s%d, 0", i)}
		plain[i%2], commented[i%2] = append(plain[i%2], e), append(commented[i%2], Entry{Text: "// c"}, e)
	}
	options := optionsFor(target.GFX942, target.RocRoller, Random)
	first := run(t, options, plain[:]).Assembly
	if got := run(t, options, commented[:]).Assembly; strings.ReplaceAll(got, "// c\n", "") != first {
		t.Errorf("comments change the order:\n%s", got)
	}
	if options.Seed = 1; run(t, options, plain[:]).Assembly == first {
		t.Error("the seed changes nothing")
	}
}

// fastest finishes every order that the cursor allows.
func fastest(t *testing.T, m *scheduler.Machine, ready scheduler.ReadySet, order []*scheduler.Op) int {
	best := -1
	for turn, found := ready.Next(0); found; turn, found = ready.Next(turn.Choice + 1) {
		next := ready.CopyTo(nil)
		longer, err := next.Take(turn.Choice, slices.Clip(order))
		if err != nil {
			t.Fatal(err)
		}
		if cycles := fastest(t, m, next, longer); best < 0 || cycles < best {
			best = cycles
		}
	}
	if best >= 0 {
		return best
	}
	code, err := m.Finish(t.Context(), order)
	if err != nil {
		t.Fatal(err)
	}
	return code.TotalCycles
}

func TestSearchAtTopEffortIsExhaustive(t *testing.T) {
	random, beatsOthers := rand.New(rand.NewPCG(7, 7)), 0
	for round := range 30 {
		gpu, model := []target.ID{target.GFX90A, target.GFX942, target.GFX950}[round%3], target.Model(round%2)
		streams := randomStreams(random, gpu, 2+round%5/2%2, 4, false)
		switch {
		case round < 2: // the most orders that 12 instructions can have
			streams = make([][]Entry, 3)
			for i := range 12 {
				e := randomInstruction(random, gpu, i%3)
				e.Text = strings.Replace(e.Text, "null", "0", 1)
				streams[i%3] = append(streams[i%3], e)
			}
		case round%4 == 1:
			streams = randomStreams(random, gpu, 3, 2, true)
		}
		options := optionsFor(gpu, model, Search)
		options.Effort = scheduler.MaxEffort
		p := build(t, options, streams)
		result, err := Schedule(t.Context(), p)
		if err != nil {
			t.Fatal(err)
		}
		start, order := p.Start()
		if want := fastest(t, p.machine, start, order); result.TotalCycles != want {
			t.Errorf("round %d: search finds %d cycles, and exhaustive search %d", round, result.TotalCycles, want)
		}
		if options.Procedure = Priority; run(t, options, streams).TotalCycles > result.TotalCycles {
			beatsOthers++
		}
	}
	if beatsOthers < 10 {
		t.Errorf("priority is as good in all but %d cases, which shows little", beatsOthers)
	}
}

// The clock allocates once for each load that it takes, so allocations count the entries tried.
func TestSearchIsLinearBesideALongLock(t *testing.T) {
	tries := func(length int) float64 {
		locked := slices.Concat([]Entry{{Lock: SCCLock}}, slices.Repeat([]Entry{{Text: "global_store_dword v0, v1, s[0:1]"}}, length), []Entry{{Unlock: TopLock}})
		streams := [][]Entry{locked, slices.Repeat([]Entry{{Text: "s_mov_b32 s4, 0"}}, length)}
		return testing.AllocsPerRun(1, func() {
			if err := checkOrder(streams, run(t, optionsFor(target.GFX942, target.Hardware, Search), streams)); err != nil {
				t.Error(err)
			}
		})
	}
	if short, long := tries(300), tries(1200); long > 5*short {
		t.Errorf("four times the code makes %.0f allocations in place of %.0f", long, short)
	}
}

func sameResult(a, b *Result) bool {
	visible := func(r *Result) []any {
		return []any{r.Assembly, r.TotalCycles, r.Loops, r.End, slices.Collect(r.Rows())}
	}
	return reflect.DeepEqual(visible(a), visible(b))
}
