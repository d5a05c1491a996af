package lanes

import (
	"testing"

	"ldsperf/internal/ir"
	"ldsperf/internal/target"
)

func TestLoopsThatGoBackBeforeTheirExitEnd(t *testing.T) {
	const carry = "s_add_u32 s22, s22, s23 | "
	for name, code := range map[string]string{
		"continue":            "1: | ds_read_b32 v1, v0 | " + carry + "s_cbranch_scc1 1b | " + carry + "s_cbranch_scc1 1b | ds_write_b32 v0, v0",
		"spin lock":           "1: | ds_read_b32 v1, v0 | v_cmpx_eq_u32 0, v1 | s_cbranch_execnz 1b | " + carry + "s_cbranch_scc1 1b | s_mov_b64 exec, -1 | ds_write_b32 v0, v0",
		"a test of one value": "1: | ds_read_b32 v1, v0 | s_cmp_eq_u32 s5, 0 | s_cbranch_scc1 1b | " + carry + "s_cbranch_scc1 1b | ds_write_b32 v0, v0",
		"loops that overlap":  "1: | ds_read_b32 v1, v0 | 2: | " + carry + "s_cbranch_scc1 1b | " + carry + "s_cbranch_scc1 2b | ds_write_b32 v0, v0",
		"past an inner loop":  "1: | ds_read_b32 v1, v0 | " + carry + "s_cbranch_scc1 1b | 2: | " + carry + "s_cbranch_scc1 2b | " + carry + "s_cbranch_scc1 1b | ds_write_b32 v0, v0",
	} {
		k := read(t, target.GFX942, code)
		flow, _ := ir.NewFlow(k.Code)
		tracer := &Tracer{}
		traced, err := tracer.Trace(t.Context(), k, flow, Launch{Workgroup: [3]int{64, 1, 1}})
		if err != nil {
			t.Fatal(err)
		}
		err = traced.EachPath(t.Context(), func(p *Path) error {
			if events := p.Waves[0].Events; p.IsCut || events[len(events)-1].Site.Kind != Write {
				t.Errorf("%s: a path does not get past the loop", name)
			}
			return nil
		})
		if err != nil || tracer.unrolled > 0 {
			t.Errorf("%s: %v, after unrolling for %d steps", name, err, tracer.unrolled)
		}
	}
}

func TestALoopWithNoCounterRunsItsGivenTrips(t *testing.T) {
	k := read(t, target.GFX942, "again: | ds_read_b32 v4, v0 | s_cmp_eq_u32 s5, 0 | s_cbranch_scc1 again")
	flow, _ := ir.NewFlow(k.Code)
	traced, err := new(Tracer).Trace(t.Context(), k, flow, Launch{Workgroup: [3]int{64, 1, 1}, Trips: map[string]int{"again": 100}})
	if err != nil {
		t.Fatal(err)
	}
	var events []int
	err = traced.EachPath(t.Context(), func(p *Path) error {
		events = append(events, len(p.Waves[0].Events))
		return nil
	})
	if err != nil || events[0] != 100 {
		t.Errorf("the paths have %v executions; %v", events, err)
	}
}
