package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"ldsperf/internal/target"
)

func TestEveryTargetWorksOnEveryRoute(t *testing.T) {
	const conflicting = `{"opcode": "ds_read_b32", "address": "256*lane"}`
	for _, id := range target.All() {
		read := "ds_read_b32"
		if id.Generation() >= target.GFX11 {
			read = "ds_load_b32"
		}
		code := `v_lshlrev_b32 v0, 8, v0\n` + read + ` v1, v0\nv_add_f32 v2, v1, v1`
		for _, waveSize := range id.WaveSizes() {
			t.Run(fmt.Sprint(id, "/", waveSize), func(t *testing.T) {
				gpu := fmt.Sprintf(`{"arch": %q, "wave_size": %d, `, id, waveSize)
				hardware := gpu + `"model": "hardware", `
				post(t, "/lds/analyze", hardware+`"accesses": [`+conflicting+`]}`).has(`{"arch": "` + id.String() + `", "results": [{"ways": 32}]}`)
				post(t, "/lds/simulate", hardware+`"steps": [`+conflicting+`, {"wait": 0}]}`).has(`{"rows": [{}, {"cause": "wait_lds"}]}`)
				post(t, "/lds/optimize", gpu+`"rows": 64, "cols": 64, "element_bytes": 4, "top": 1, "accesses": [{"opcode": "ds_read_b32", "row": "lane", "col": "0"}]}`).
					has(`{"layouts": [{"conflict_cycles": 0}]}`)
				post(t, "/waitcount", hardware+`"waits": [{"ds": 1}]}`).has(`{"counts": {"ds": 1}}`)
				post(t, assemblyPath, gpu+`"assembly": "`+code+`"}`).has(`{"kernels": [{"summary": {"missing_waits": 1, "complete": true}, "lds": [{"ways": 32}]}]}`)
				for _, procedure := range []string{"priority", "search"} {
					scheduled := post(t, "/schedule", hardware+`"procedure": "`+procedure+`", "streams": [{"assembly": "`+code+`"}, {"instructions": ["s_mov_b32 s4, 0"]}]}`, "Accept", mediaText)
					if text := scheduled.is(http.StatusOK).Body.String(); !strings.Contains(text, "s_wait") {
						t.Errorf("no wait in\n%s", text)
					}
				}
			})
		}
	}
}
