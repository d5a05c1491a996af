package api

import (
	"bytes"
	"encoding/json"
	"mime/multipart"
	"net/http"
	"os"
	"strings"
	"testing"

	"ldsperf"
)

const fixPath = "/assembly/fix"

func TestFixTakesTheFileInEveryWay(t *testing.T) {
	const broken, mended = "\ufeffds_read_b32 v1, v0\r\nv_mov_b32 v2, v1\r\n", "\ufeffds_read_b32 v1, v0\r\ns_waitcnt lgkmcnt(0)\r\nv_mov_b32 v2, v1\r\n"
	var form bytes.Buffer
	parts := multipart.NewWriter(&form)
	must(must(parts.CreateFormFile("file", "k.s")).Write([]byte(broken)))
	must(0, parts.WriteField("fixes", "Safety, waits"))
	must(0, parts.Close())
	for name, r := range map[string]reply{
		"body": post(t, fixPath+"?arch=gfx942&fixes=safety,schedule&rename=true&effort=1", broken, "Accept", mediaText),
		"JSON": post(t, fixPath, marshal(object{"arch": "gfx942", "assembly": broken}), "Accept", mediaText),
		"form": post(t, fixPath+"?arch=gfx942", form.String(), "Accept", mediaText, "Content-Type", parts.FormDataContentType()),
	} {
		if got := r.is(http.StatusOK).Body.String(); got != mended {
			t.Errorf("%s: got %q", name, got)
		}
	}
	post(t, fixPath+"?arch=gfx942", broken).has(`{"kernels": [{"applied": ["safety"], "before": {"summary": {"errors": 1}}, "after": {"summary": {"errors": 0}, "loops": []}}]}`)
}

func TestFixRefusals(t *testing.T) {
	const start = `{"arch": "gfx942", "assembly": "s_endpgm", `
	checkRefusals(t, fixPath, http.StatusUnprocessableEntity, []refusalCase{
		{`{"arch": "gfx942"}`, "/assembly", "required"},
		{start + `"fixes": ["safety", "speed"]}`, "/fixes/1", "schedule"},
		{start + `"effort": 0}`, "/effort", "at least 1"},
		{start + `"wave_size": 0}`, "/wave_size", "at least 32"},
		{start + `"rename": "yes"}`, "/rename", "true or false"},
	})
	post(t, fixPath+"?arch=gfx942&fixes=speed", "s_endpgm").refuses(http.StatusUnprocessableEntity, "/fixes", "schedule")
	post(t, fixPath+"?fixs=waits", "s_endpgm").refuses(http.StatusUnprocessableEntity, "/fixs", "fixes")
	post(t, fixPath, "\x7fELF\x02\x01\x01"+strings.Repeat("\x00", 64)).refuses(http.StatusUnprocessableEntity, "", "binary")
}

// FuzzFix holds the route to its promise: whatever the code, no 500, the same bytes twice, and no new error.
func FuzzFix(f *testing.F) {
	f.Add(string(must(os.ReadFile("../../examples/kernel.s"))), uint8(0))
	f.Add("1:\nds_read_b32 v1, v0\nv_add_f32 v2, v1, v2\nds_read_b32 v1, v0 offset:4\nv_add_f32 v3, v1, v3\ns_barrier\ns_cbranch_scc1 1b\ns_endpgm", uint8(1))
	f.Add("top: s_clause 1\nglobal_load_b32 v1, v0, s[0:1]\nglobal_load_b32 v2, v1, s[0:1]\nv_dual_mov_b32 v3, v1 :: v_dual_mov_b32 v4, v2\ns_cbranch_scc1 top", uint8(3))
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		arch := []string{"gfx90a", "gfx950", "gfx1250", "gfx1100"}[choice%4]
		r := sendTwice(t, fixPath+"?fixes=waits,schedule&rename=true&arch="+arch, false, []byte(text))
		var reply ldsperf.FixReply
		if r.Code == http.StatusOK && json.Unmarshal(r.Body.Bytes(), &reply) != nil {
			t.Fatal(r.Body)
		}
		for _, k := range reply.Kernels {
			if k.After.Summary.Errors > k.Before.Summary.Errors {
				t.Fatal(r.Body)
			}
		}
		sendTwice(t, fixPath+"?fixes=safety,schedule&arch="+arch, true, []byte(text))
	})
}

func TestFixesAreCounted(t *testing.T) {
	s := New(Config{})
	for _, code := range []string{"ds_read_b32 v1, v0\nv_mov_b32 v2, v1", "v_nop", "s_nop 0"} {
		exchange(t, s, newRequest(http.MethodPost, fixPath+"?arch=gfx942", code)).is(http.StatusOK)
	}
	s.metrics.countFix(&ldsperf.FixedKernel{Applied: []ldsperf.FixKind{ldsperf.FixSafety}, Warnings: []ldsperf.Warning{{Code: "not_proved"}}})
	exchange(t, s, newRequest(http.MethodGet, "/metrics", "")).says(`{outcome="changed"} 1`, `{outcome="unchanged"} 2`, `{outcome="not_proved"} 1`)
}
