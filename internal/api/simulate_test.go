package api

import (
	"net/http"
	"strings"
	"testing"

	"ldsperf"
)

func steps(options, list string) string {
	return `{"arch": "gfx950", ` + options + `"steps": ` + list + `}`
}

func TestSimulate(t *testing.T) {
	const read = `{"opcode": "ds_read_b128", "address": "64*lane"}`
	request := steps(``, `[`+read+`,`+read+`, {"wait": 0}, {"idle": 10}]`)
	post(t, "/lds/simulate", request).has(`{"model": "rocroller", "total_cycles": 90, "stall_cycles": 68, "rows": [
		{"stall_cycles": 0, "end_cycle": 4, "cause": null}, {"end_cycle": 8}, {"stall_cycles": 68, "end_cycle": 80, "cause": "wait_lds"}, {"end_cycle": 90}]}`)
	post(t, "/lds/simulate", request, "Accept", "text/plain").says("90 cycles, 68 of them stalled", "68 wait_lds")
	post(t, "/lds/simulate", steps(``, repeated(read, 12))).says(`"command_queue"`)
	post(t, "/lds/simulate", steps(``, repeated(strings.Replace(read, "read", "write", 1), 4))).says(`"data_queue"`)
	// A broadcast is free on the hardware.
	post(t, "/lds/simulate", steps(`"model": "hardware", `, `[{"opcode": "ds_read_u8", "address": "1"}, {"wait": 0}]`)).has(`{"total_cycles": 52}`)
}

func TestSimulateRefusals(t *testing.T) {
	checkRefusals(t, "/lds/simulate", http.StatusUnprocessableEntity, []refusalCase{
		{`{"arch": "gfx950"}`, "/steps", "required"},
		{steps(``, `[{}]`), "/steps/0", "one of"},
		{steps(``, `[{"wait": 0, "idle": 1}]`), "/steps/0", "one of"},
		{steps(``, `[{"wait": 0, "opcode": "ds_read_b32"}]`), "/steps/0", "one of"},
		{steps(``, `[{"idle": 1}, {"wait": -1}]`), "/steps/1/wait", "at least 0"},
		{steps(``, `[{"idle": 1000000001}]`), "/steps/0/idle", "from 0"},
		{steps(``, `[{"opcode": "ds_read_b32", "address": "lane"}]`), "/steps/0/address", "multiple of 4"},
		{steps(``, `[{"opcode": "ds_read_b32", "addresses": [0]}]`), "/steps/0/addresses", "workgroup_size"},
		{steps(``, `[{"opcode": "ds_read_u8", "address": "0"}]`), "/steps/0/opcode", "hardware"},
	})
	post(t, "/lds/simulate", steps(``, repeated(`{"idle": 1}`, ldsperf.MaxAccesses))).is(http.StatusOK)
	post(t, "/lds/simulate", steps(``, repeated(`{"idle": 1}`, ldsperf.MaxAccesses+1))).refuses(http.StatusRequestEntityTooLarge, "/steps", "100000 steps")
	post(t, "/lds/simulate", steps(``, repeated(`{"idle": 1}`, 1001)), "Accept", "text/plain").refuses(http.StatusRequestEntityTooLarge, "/steps", "as text")
}
