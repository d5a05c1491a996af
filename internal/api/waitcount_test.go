package api

import (
	"net/http"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/target"
	"ldsperf/internal/waitcount"
)

func TestWaitcount(t *testing.T) {
	for request, want := range map[string]string{
		`"gfx942", "waits": []`: `{"counts": {}, "assembly": ""}`,
		`"gfx942", "waits": [{"load": 3, "comment": "a"}, {"store": 1, "km": 99, "comment": "b"}]`: `{"counts": {"load": 3, "store": 1, "km": 15}, "assembly": "s_waitcnt vmcnt(1) lgkmcnt(15) // a\n// b\n"}`,
		`"gfx942", "waits": ["S_WAITCNT 0xc07f", "s_waitcnt vmcnt(2) & expcnt(1)"]`:                `{"counts": {"load": 2, "store": 2, "ds": 0, "km": 0, "exp": 1}}`,
		`"gfx942", "waits": ["MAX", {"drain": ["ds"]}]`:                                            `{"assembly": "s_waitcnt vmcnt(63) lgkmcnt(0) expcnt(7)\n"}`,
		`"gfx1030", "waits": ["zero"]`:                                                             `{"assembly": "s_waitcnt vmcnt(0) lgkmcnt(0) expcnt(0)\ns_waitcnt_vscnt null, 0\n"}`,
		`"gfx1030", "waits": [{"ds": 40}]`:                                                         `{"counts": {"ds": 15}}`,
		`"gfx1030", "model": "hardware", "waits": [{"ds": 40}]`:                                    `{"counts": {"ds": 40}}`,
		`"gfx1100", "waits": ["s_waitcnt 0x03f7"]`:                                                 `{"assembly": "s_waitcnt vmcnt(0)\n"}`,
		`"gfx1201", "model": "hardware", "waits": [{"ds": 99, "km": 99}]`:                          `{"counts": {"ds": 63, "km": 31}}`,
		`"gfx1201", "waits": ["s_wait_loadcnt_dscnt 0x102\r\ns_wait_kmcnt 0 ; scalar"]`:            `{"assembly": "s_wait_loadcnt 1\ns_wait_kmcnt 0\ns_wait_dscnt 2\n"}`,
		`"gfx942", "waits": ["\ufeffs_waitcnt vmcnt(0) ; a\rs_waitcnt lgkmcnt(1)"]`:                `{"assembly": "s_waitcnt vmcnt(0) lgkmcnt(1)\n"}`,
		`"gfx1250", "waits": ["zero"]`:                                                             `{"counts": {"tensor": 0, "exp": null}}`,
	} {
		post(t, "/waitcount", `{"arch": `+request+`}`).has(want)
	}
	checkRefusals(t, "/waitcount", http.StatusUnprocessableEntity, []refusalCase{
		{`{"arch": "gfx942"}`, "/waits", "required"},
		{`{"arch": "gfx942", "waits": ["s_waitcnt vmcnt(0) /*\ns_waitcnt lgkmcnt(0)"]}`, "/waits/0", "not closed"},
		{`{"arch": "gfx942", "waits": [3]}`, "/waits/0", `"zero"`},
		{`{"arch": "gfx942", "waits": ["zero", "s_nop 0"]}`, "/waits/1", "not a wait"},
		{`{"arch": "gfx942", "waits": ["s_waitcnt vmcnt(64)"]}`, "/waits/0", "0 to 63"},
		{`{"arch": "gfx942", "waits": ["s_wait_dscnt 0"]}`, "/waits/0", "s_waitcnt"},
		{`{"arch": "gfx942", "waits": [{"tensor": 0}]}`, "/waits/0/tensor", "no tensor counter"},
		{`{"arch": "gfx942", "waits": [{"drain": ["vm"]}]}`, "/waits/0/drain/0", "load, store"},
	})
}

func TestEveryWaitAssembles(t *testing.T) {
	for gpu := range target.Count {
		var assembly strings.Builder
		for _, model := range []string{"rocroller", "hardware"} {
			waits := []any{"zero", "max"}
			for set := range waitcount.CounterSet(1) << waitcount.Settable {
				counts := object{"comment": "a\n.error"}
				for counter := range asm.Counters {
					if set.Has(counter) && counter.Maximum(gpu) > 0 {
						counts[counter.String()] = (int(set) + int(counter)) % 5 * 20
					}
				}
				waits = append(waits, counts)
			}
			for _, wait := range waits {
				request := marshal(object{"arch": gpu.String(), "model": model, "waits": []any{wait}})
				assembly.Write(post(t, "/waitcount", request, "Accept", "text/plain").is(http.StatusOK).Body.Bytes())
			}
		}
		assemble(t, gpu.String(), assembly.String())
	}
}
