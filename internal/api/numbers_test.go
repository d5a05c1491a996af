package api

import (
	"net/http"
	"regexp"
	"testing"
)

// Each number in angle brackets is one that must be whole.
func TestWholeNumbersMayHaveAFractionOrAnExponent(t *testing.T) {
	marked := regexp.MustCompile(`<(-?\d+)>`)
	const code = `s_load_dword s2, s[0:1], 16\ns_waitcnt 0\nv_mul_u32_u24 v0, s2, v0\nds_read_b32 v1, v0`
	for _, c := range []struct{ path, body string }{
		{"/lds/analyze", `{"arch": "gfx942", "model": "hardware", "wave_size": <64>, "workgroup_size": <2>,
			"accesses": [{"opcode": "ds_read2_b32", "offset0": <1>, "offset1": <33>, "addresses": [<0> ,<128>], "operation": <-1>, "lds": <3>}]}`},
		{"/lds/simulate", `{"arch": "gfx942", "steps": [{"idle": <10>}, {"wait": <0>}]}`},
		{"/lds/optimize", `{"arch": "gfx942", "workgroup_size": <2>, "rows": <8>, "cols": <64>, "element_bytes": <4>, "top": <1>, "max_extra_bytes": <0>,
			"direct_load_bytes": <4>, "accesses": [{"opcode": "ds_read_b32", "row": [<0>, <1>], "col": "0", "weight": <2>}]}`},
		{"/waitcount", `{"arch": "gfx942", "waits": [{"load": <2>, "ds": <0>}]}`},
		{"/schedule", `{"arch": "gfx942", "seed": <9007199254740993>, "effort": <1>, "memory_latency_cycles": <100>, "streams": [{"instructions": [
			{"text": "ds_read_b32 v1, v0", "lds": <1>}, {"wait": {"ds": <0>}}, {"text": "s_barrier", "lds": [<1>, <2>]}]}]}`},
		{assemblyPath, `{"arch": "gfx942", "assembly": "` + code + `", "wave_size": <64>, "workgroup": [<64>, <2>], "kernargs": {"16": <128>}}`},
		{assemblyPath + "?wave_size=<64>&workgroup=<64>x<2>&kernargs=<16>:<128>&memory_latency_cycles=<100>", `{"arch": "gfx942", "assembly": "` + code + `"}`},
	} {
		send := func(spell func(string) string) reply {
			return post(t, marked.ReplaceAllStringFunc(c.path, spell), marked.ReplaceAllStringFunc(c.body, spell))
		}
		ending := func(end string) func(string) string {
			return func(number string) string { return number[1:len(number)-1] + end }
		}
		want := send(ending("")).is(http.StatusOK).Body.String()
		for _, end := range []string{".0", "e0", ".00E+0"} {
			if got := send(ending(end)).Body.String(); got != want {
				t.Errorf("%s with %s: got %s", c.path, end, got)
			}
		}
		for half := range len(marked.FindAllString(c.path+c.body, -1)) {
			seen := 0
			send(func(number string) string {
				seen++
				if seen-1 == half {
					return ending(".5")(number)
				}
				return ending("")(number)
			}).is(http.StatusUnprocessableEntity).says(`"pointer":"/`)
		}
	}
}

// In Go a zero means the default, but in JSON it is a value like any other.
func TestAWrittenZeroIsNotTheDefault(t *testing.T) {
	checkRefusals(t, "/schedule", http.StatusUnprocessableEntity, []refusalCase{
		{streams(`'effort': 0,`), "/effort", "at least 1"},
		{streams(`'wave_size': 0,`), "/wave_size", "no wave size 0;"},
		{streams(`'model': '',`), "/model", "unknown model"},
		{streams(``, `{'sync': ''}`), "/streams/0/instructions/0/sync", "a name"},
		{streams(``, `{'wait': ''}`), "/streams/0/instructions/0/wait", "not a wait"},
		{streams(``, `{'text': 'ds_read_b32 v0, v1', 'address': ''}`), "/streams/0/instructions/0/address", "column 1"},
	})
	post(t, "/schedule", streams(`'effort': null, 'wave_size': null, 'model': null,`, `'s_nop 0'`)).is(http.StatusOK)
	fragment(t, "arch=gfx942&wave_size=0", "v_nop").refuses(http.StatusUnprocessableEntity, "/wave_size", "at least 32")
}

func TestAGraphsWholeNumbersMayHaveAFraction(t *testing.T) {
	graph := exampleGraph(t)
	ids := regexp.MustCompile(`\b(id|src|dst): \d+`)
	want := post(t, deduplicatePath, graph, "Accept", mediaYAML).is(http.StatusOK).Body.String()
	if got := post(t, deduplicatePath, ids.ReplaceAllString(graph, "$0.0"), "Accept", mediaYAML).Body.String(); got != want {
		t.Errorf("got %.1000s", got)
	}
	post(t, deduplicatePath, ids.ReplaceAllString(graph, "$0.5")).refuses(http.StatusUnprocessableEntity, "/control/elements/0/id", "whole number")
}
