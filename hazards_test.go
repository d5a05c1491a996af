package ldsperf_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"ldsperf"
	"ldsperf/internal/testenv"
)

// The cases have code before and after llc mends it. Those that start at its pass for waits are not about hazards.
func TestHazardCasesOfLLVM(t *testing.T) {
	text, err := os.ReadFile(testenv.Shared(t, "cases/llvm.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name, Before, After, MIR string
		Options                  ldsperf.AuditRequest
	}
	if err := json.Unmarshal(text, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		if !strings.Contains(c.MIR, "post-RA-hazard-rec") {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			hazardsIn := func(assembly string) []ldsperf.Finding {
				request := c.Options
				request.Assembly = assembly
				reply, err := ldsperf.Audit(t.Context(), request)
				if err != nil {
					t.Fatal(err)
				}
				return slices.DeleteFunc(reply.Kernels[0].Findings, func(f ldsperf.Finding) bool { return f.Rule != ldsperf.RuleHazard })
			}
			found := hazardsIn(c.Before)
			if (len(found) > 0) != (c.Before != c.After) || slices.ContainsFunc(found, func(f ldsperf.Finding) bool { return f.Hazard == "" || f.Edits == nil }) {
				t.Errorf("found %+v before llc", found)
			}
			if found := hazardsIn(c.After); len(found) > 0 {
				t.Errorf("found %+v after llc", found)
			}
			for _, model := range []ldsperf.Model{ldsperf.ModelHardware, ldsperf.ModelRocRoller} {
				reply, err := ldsperf.Schedule(t.Context(), ldsperf.ScheduleRequest{
					Arch: c.Options.Arch, WaveSize: c.Options.WaveSize, Model: model, Streams: []ldsperf.Stream{{Assembly: c.Before}},
				})
				if err != nil && model == ldsperf.ModelRocRoller && strings.Contains(err.Error(), `"hardware"`) {
					continue // rocRoller has no figure for some WMMAs, and the refusal names the model that has
				}
				if err != nil {
					t.Fatal(err)
				}
				if found := hazardsIn(reply.Assembly); len(found) > 0 || model == ldsperf.ModelHardware && withoutCounters(reply.Assembly) != withoutCounters(c.After) {
					t.Errorf("%s gives\n%swith the hazards %+v; llc gives\n%s", model, reply.Assembly, found, c.After)
				}
			}
		})
	}
}

// withoutCounters leaves out the waits for memory, which llc's pass for hazards does not add.
func withoutCounters(assembly string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(strings.TrimSpace(assembly), "\n"), func(line string) bool {
		return strings.HasPrefix(line, "s_waitcnt ") || strings.HasPrefix(line, "s_wait_") && !strings.HasPrefix(line, "s_wait_alu")
	}), "\n")
}

func TestScheduleRefusesWhatItCannotCure(t *testing.T) {
	const call = "v_mov_b32 v0, s0\ns_getpc_b64 s[0:1]\n"
	for _, c := range []struct{ arch, code, refusal string }{
		{"gfx90a", "v_lshlrev_b64 v[0:1], v7, v[2:3]", "shift64_amount"},
		{"gfx90a", "v_lshlrev_b64 v[0:1], v7, v[8:9]", ""},
		{"gfx1201", call + "s_add_co_u32 s0, s0, f@rel32@lo+4", "offset wrong"},
		{"gfx1201", call + "s_wait_alu depctr_sa_sdst(0)\ns_add_co_u32 s0, s0, f@rel32@lo+8", ""},
	} {
		for _, procedure := range []ldsperf.Procedure{ldsperf.ProcedurePriority, ldsperf.ProcedureSearch} {
			_, err := ldsperf.Schedule(t.Context(), ldsperf.ScheduleRequest{Arch: c.arch, Procedure: procedure, Streams: []ldsperf.Stream{{Assembly: c.code}}})
			if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%s, %s: got %v, want %q, for\n%s", c.arch, procedure, err, c.refusal, c.code)
			}
		}
	}
}
