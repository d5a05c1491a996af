package scheduler_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
	"ldsperf/internal/work"
)

// graph is a Problem with no streams: a dependence graph, in which each turn is one node and each node its own chain.
type graph struct {
	ops   []*scheduler.Op
	needs [][]int // each node's direct predecessors, which have lower IDs
}

func (g *graph) Ops() []*scheduler.Op { return g.ops }

func (g *graph) Width() int { return len(g.ops) }

func (g *graph) Precedes(a, b *scheduler.Op) bool {
	return a.ID == b.ID || slices.ContainsFunc(g.needs[b.ID], func(id int) bool { return g.Precedes(a, g.ops[id]) })
}

func (g *graph) AppendSuccessors(ids []int, op *scheduler.Op) []int {
	for id, needs := range g.needs {
		if slices.Contains(needs, op.ID) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (g *graph) Start() (scheduler.ReadySet, []*scheduler.Op) { return &readyNodes{graph: g}, nil }

type readyNodes struct {
	graph  *graph
	issued [16]bool
}

func (r *readyNodes) Next(from int) (scheduler.Turn, bool) {
	for id := from; id < len(r.graph.ops); id++ {
		if !r.issued[id] && !slices.ContainsFunc(r.graph.needs[id], func(need int) bool { return !r.issued[need] }) {
			return scheduler.Turn{Choice: id, Op: r.graph.ops[id], Length: 1}, true
		}
	}
	return scheduler.Turn{}, false
}

func (r *readyNodes) Take(id int, order []*scheduler.Op) ([]*scheduler.Op, error) {
	r.issued[id] = true
	return append(order, r.graph.ops[id]), nil
}

func (r *readyNodes) Deadlock() error { return nil }

func (r *readyNodes) AppendFrontier(ids []int) []int {
	for turn, found := r.Next(0); found; turn, found = r.Next(turn.Choice + 1) {
		ids = append(ids, turn.Choice)
	}
	return ids
}

func (r *readyNodes) CopyTo(scheduler.ReadySet) scheduler.ReadySet { return new(*r) }

// twoLoads is a diamond that is listed in a poor order: each load is used as soon as it is issued.
func twoLoads(t *testing.T) (*scheduler.Machine, *graph) {
	gpu := target.Of(target.GFX942)
	machine := scheduler.NewMachine(timeline.Terms{GPU: gpu, WorkItems: 64, MemoryLatency: 100}, target.Hardware)
	decoder := asm.NewDecoder(gpu, func(string) (int64, bool) { return 0, false })
	g := &graph{}
	for id, node := range []struct {
		text  string
		needs []int
	}{
		{"v_lshlrev_b32 v1, 2, v0", nil},
		{"ds_read_b32 v2, v1", []int{0}},
		{"v_mul_f32 v3, v2, v2", []int{1}},
		{"global_load_dword v4, v1, s[0:1]", []int{0}},
		{"v_mul_f32 v5, v4, v4", []int{3}},
		{"v_mov_b32 v6, 1.0", nil},
		{"v_fma_f32 v7, v3, v5, v6", []int{2, 4, 5}},
	} {
		in, err := decoder.Decode(node.text)
		if err != nil {
			t.Fatal(err)
		}
		op := machine.Prepare(in)
		op.ID, op.Chain = id, id
		g.ops, g.needs = append(g.ops, &op), append(g.needs, node.needs)
	}
	return machine, g
}

// fewestCycles finishes every order that completes the given one.
func fewestCycles(t *testing.T, machine *scheduler.Machine, ready scheduler.ReadySet, order []*scheduler.Op) int {
	var cycles []int
	for _, id := range ready.AppendFrontier(nil) {
		next := ready.CopyTo(nil)
		longer, _ := next.Take(id, slices.Clip(order))
		cycles = append(cycles, fewestCycles(t, machine, next, longer))
	}
	if cycles != nil {
		return slices.Min(cycles)
	}
	schedule, err := machine.Finish(t.Context(), order)
	if err != nil {
		t.Fatal(err)
	}
	return schedule.TotalCycles
}

func TestSearchOfADependenceGraph(t *testing.T) {
	machine, g := twoLoads(t)
	asListed, err := machine.Finish(t.Context(), g.ops)
	if err != nil {
		t.Fatal(err)
	}
	// The narrowest beam, with no baseline to fall back on, must be steered by the lower bound alone.
	found, err := machine.Search(t.Context(), g, 1)
	if err != nil {
		t.Fatal(err)
	}
	start, _ := g.Start()
	if best := fewestCycles(t, machine, start, nil); found.TotalCycles != best || best >= asListed.TotalCycles {
		t.Errorf("the search finds %d cycles; the best order takes %d, and the listed one %d", found.TotalCycles, best, asListed.TotalCycles)
	}
	checkSchedule(t, g, found)
}

func TestProceduresOnADependenceGraph(t *testing.T) {
	machine, g := twoLoads(t)
	for _, procedure := range []scheduler.Procedure{scheduler.Sequential(), scheduler.RoundRobin(), scheduler.Random(1), scheduler.Random(2)} {
		schedule, err := machine.Follow(t.Context(), g, procedure)
		if err != nil {
			t.Fatal(err)
		}
		checkSchedule(t, g, schedule)
	}
}

// checkSchedule wants every node of twoLoads after those that it needs, and a wait before each use of a load.
func checkSchedule(t *testing.T, g *graph, schedule *scheduler.Schedule) {
	t.Helper()
	for id, needs := range g.needs {
		at := slices.Index(schedule.Order, g.ops[id])
		if at < 0 {
			t.Fatalf("%s is lost", g.ops[id].Text)
		}
		for _, need := range needs {
			if !slices.Contains(schedule.Order[:at], g.ops[need]) {
				t.Errorf("%s comes before %s", g.ops[id].Text, g.ops[need].Text)
			}
		}
		if waits, usesLoad := !schedule.Waits[at].Final().Empty(), id == 2 || id == 4; waits != usesLoad {
			t.Errorf("%s has a wait: %t", g.ops[id].Text, waits)
		}
	}
}

// meter refuses all work with one error, and all reservations with another.
type meter struct{ spend, reserve error }

func (m meter) Spend(int) error     { return m.spend }
func (m meter) Reserve(int64) error { return m.reserve }

func TestSearchAnswersToTheMeter(t *testing.T) {
	machine, g := twoLoads(t)
	refusal := errors.New("refused")
	search := func(ctx context.Context, effort int) error {
		_, err := machine.Search(ctx, g, effort)
		return err
	}
	noRoom := work.WithMeter(t.Context(), meter{reserve: refusal})
	if err := search(noRoom, 1); err != nil {
		t.Errorf("a short search asks for room: %v", err)
	}
	if err := search(noRoom, scheduler.MaxEffort); !errors.Is(err, refusal) {
		t.Errorf("a long search that is refused room gives %v", err)
	}
	if err := search(work.WithMeter(t.Context(), meter{spend: refusal}), scheduler.MaxEffort); !errors.Is(err, refusal) {
		t.Errorf("a search whose work is refused gives %v", err)
	}
}
