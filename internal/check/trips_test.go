package check

import (
	"fmt"
	"strings"
	"testing"
)

func TestExecutionsFollowTheGivenTrips(t *testing.T) {
	const (
		start = "v_lshlrev_b32 v1, 2, v0|s_mov_b32 s6, 0|"
		body  = "ds_write_b32 v1, v0|s_add_u32 s6, s6, 1|s_cmp_lt_u32 s6, s4|"
		loop  = "top:|" + body + "s_cbranch_scc1 top|"
	)
	for _, c := range []struct {
		name, code string
		executions func(trips int) []int
	}{
		{"a test before the body", "top:|s_cmp_ge_u32 s6, s4|s_cbranch_scc1 out|" + body + "s_branch top|", func(n int) []int { return []int{n} }},
		{"two exits", "top:|" + body + "s_cbranch_scc0 out|" + body + "s_cbranch_scc1 top|", func(n int) []int { return []int{n, n} }},
		{"an exit in the middle", "top:|" + body + "s_cbranch_scc0 out|" + body + "s_branch top|", func(n int) []int { return []int{n, n - 1} }},
		{"a guard that asks for four", "s_cmp_lt_u32 s4, 4|s_cbranch_scc1 out|" + loop, func(n int) []int { return []int{n} }},
		{"another loop with the same bound", strings.ReplaceAll(loop, "top", "first") + "s_mov_b32 s6, 0|" + loop, func(n int) []int { return []int{32, n} }},
	} {
		for _, trips := range []int{2, 3, 7, 100} {
			options := optionsFor(t, "gfx942")
			options.Trips = map[string]int{"top": trips}
			report, err := File(t.Context(), strings.ReplaceAll(start+c.code+"out:|s_endpgm", "|", "\n"), options)
			if err != nil {
				t.Fatal(err)
			}
			k := report.Kernels[0]
			var executions []int
			for _, a := range k.Accesses {
				executions = append(executions, a.Total.Executions)
			}
			if want := c.executions(trips); fmt.Sprint(executions) != fmt.Sprint(want) {
				t.Errorf("%s, %d trips: got %v executions, want %v", c.name, trips, executions, want)
			}
			isReported := false
			for _, loop := range k.Timing.Trips {
				isReported = isReported || loop.Trips == trips
			}
			if !isReported {
				t.Errorf("%s, %d trips: the loops have %v", c.name, trips, k.Timing.Trips)
			}
		}
	}
}
