package api

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"ldsperf/internal/testenv"
)

func TestLayoutsAreAnOptionOfTheAudit(t *testing.T) {
	const want = `{"kernels": [{"buffers": [{"start": 0, "bytes": 8192, "lines": [22, 23], "pitch_bytes": 128, "conflict_cycles": 3968}]}]}`
	text := string(must(os.ReadFile("../../examples/kernel.s")))
	post(t, assemblyPath+"?layouts=true", text).has(want)
	post(t, assemblyPath, string(must(json.Marshal(map[string]any{"assembly": text, "layouts": true})))).has(want)
	post(t, assemblyPath+"?layouts=true", text).says(`"remap":"offset ^ ((offset >> 5) & 124)"`, `"cleared_by":[{"buffer":0,"layout":0}]`)
	post(t, assemblyPath+"?layouts=true", text, "Accept", "text/plain").says("Buffer at 0: 8192 bytes in 64 rows of 128", "cleared by layout 1")
	post(t, assemblyPath+"?layouts=maybe", text).refuses(http.StatusUnprocessableEntity, "/layouts", "true or false")
	for _, query := range []string{"", "?layouts=false", "?layouts="} {
		if body := post(t, assemblyPath+query, text).is(http.StatusOK).Body.String(); strings.Contains(body, "buffers") || strings.Contains(body, "cleared") {
			t.Errorf("%q gives layouts", query)
		}
	}
}

func TestBuffersWithNoLayoutsSayWhy(t *testing.T) {
	const query = "arch=gfx942&workgroup=256&layouts=true"
	fragment(t, query, "s_nop 0").says(`"buffers":[]`)
	fragment(t, query, "v_lshlrev_b32 v1, 7, v0 | ds_read_b32 v2, v1 | ds_write_b32 v9, v0").says(`"layouts":[],"reason":"line 3 has addresses that are not known`)
	// A layout must keep the 16 bytes of the write together, unless that is split.
	fragment(t, query, "v_lshlrev_b32 v1, 7, v0 | ds_write_b128 v1, v[4:7] | .rept 4 | ds_read_b64 v[2:3], v1 | .endr").says(`"narrower":{`, `"bytes":8,"lines":[2]`)
}

func TestOptimizeAdvisesNarrowerWrites(t *testing.T) {
	request := string(must(os.ReadFile(testenv.Shared(t, "cases/sources/narrower_writes.json"))))
	post(t, "/lds/optimize", request).has(`{"narrower": {"bytes": 8, "accesses": [0, 1, 2, 3], "layout": {"conflict_cycles": 0, "cycles": 448}}}`)
	post(t, "/lds/optimize", request, "Accept", "text/plain").says("leaves 256 conflict cycles of 672", "ds_write_b64, a layout leaves 0 of 448")
}
