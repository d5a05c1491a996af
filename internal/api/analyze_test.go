package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"ldsperf"
)

const gemmRead = `{"arch": "gfx950", "accesses": [{"opcode": "ds_read_b128", "address": "64*(lane%16) + 16*(lane/16)"}]}`

func TestAnalyzeGEMMRead(t *testing.T) {
	want := `{"arch":"gfx950","model":"rocroller","total_cycles":16,"results":[{"cycles":16,"issue_cycles":4,"data_cycles":16,"conflict_cycles":8,"ways":2}]}` + "\n"
	if got := post(t, "/lds/analyze", gemmRead).is(http.StatusOK).Body.String(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAnalyzeForms(t *testing.T) {
	for request, want := range map[string]string{
		`{"arch": "mi355x", "model": "Hard-Ware", "workgroup_size": 256, "accesses": [{"opcode": "DS_LOAD_B128", "address": "64*(lane%16) + 16*(lane/16)"}]}`: `{"arch": "gfx950", "model": "hardware", "results": [{"cycles": 32, "conflict_cycles": 16, "evidence": "measured"}]}`,
		`{"arch": "gfx90a", "model": "hardware", "accesses": [{"opcode": "ds_read_b32", "addresses": [ 0 , null,128,
			256 ]}]}`: `{"results": [{"data_cycles": 4, "conflict_cycles": 2}]}`,
		`{"arch": "gfx1201", "wave_size": 64, "model": "hardware", "accesses": [{"opcode": "ds_load_b32", "address": "128*lane"}]}`:                `{"results": [{"conflict_cycles": 62, "evidence": "assumed"}]}`,
		`{"arch": "gfx942", "model": "hardware", "accesses": [{"opcode": "ds_read2st64_b64", "address": "8*lane", "offset0": 2, "offset1": 128}]}`: `{"results": [{"data_cycles": 8, "warnings": [{"code": "beyond_lds"}]}]}`,
		`{"arch": "gfx942", "accesses": [{"opcode": "ds_read_b128", "addresses": [4, 20, 36, 52]}]}`:                                               `{"results": [{"data_cycles": 1, "warnings": [{"code": "misaligned"}]}]}`,
		`{"arch": "gfx942", "accesses": []}`: `{"total_cycles": 0, "results": []}`,
	} {
		post(t, "/lds/analyze", request).has(want)
	}
}

func TestAnalyzeDetail(t *testing.T) {
	r := post(t, "/lds/analyze", `{"arch": "gfx942", "detail": true, "accesses": [{"opcode": "ds_read_b128", "addresses": [0, 128, 16, 256]}]}`)
	r.has(`{"results": [{"groups": [{"lanes": [0, 1, 2, 3], "addresses": [0, 128, 16, 256], "cycles": 3,
		"banks": [[0, 1, 2, 3], [0, 1, 2, 3], [4, 5, 6, 7], [0, 1, 2, 3]], "contended_banks": [0, 1, 2, 3]}]}]}`)
	r.says(`{"bank":3,"work_items":3,"imbalanced":true},{"bank":4,"work_items":1,"imbalanced":false}`)
}

func TestAnalyzeText(t *testing.T) {
	const want = `gfx942
Operation Tag: 7, LDS Tag: 2
  Instruction: ds_write_b96
    Group 0: threads 0-3
      Max bank contention: 3 addresses/bank for bank(s) 0, 1, 2
      Group cycles: 3
    Instruction cycles: 3
  Operation cycles: 3

Operation tag 7 accesses LDS 2:
  Bank 0: 3 workitems (imbalanced)
  Bank 1: 3 workitems (imbalanced)
  Bank 2: 3 workitems (imbalanced)
  Bank 4: 1 workitems ` + `
  Bank 5: 1 workitems ` + `
  Bank 6: 1 workitems ` + `
  Imbalanced tags: {7}
`
	got := post(t, "/lds/analyze", `{"arch": "gfx942", "accesses": [{"opcode": "ds_write_b96", "addresses": [0, 128, 16, 256], "operation": 7, "lds": 2}]}`, "Accept", "text/plain")
	if got.Body.String() != want {
		t.Errorf("got\n%s", got.Body)
	}
	post(t, "/lds/analyze", `{"arch": "gfx942", "model": "hardware", "on_error": "item", "accesses": [{}, {"opcode": "ds_read_b128", "address": "16*lane+4096*lane"}]}`, "Accept", "text/plain").
		says("Error: /accesses/0/opcode: opcode is required", "Group 0: threads 0-3\n", "Group 7: threads none\n", "Warning: access 1: beyond_lds")
}

func TestAnalyzeOperationsAndItemErrors(t *testing.T) {
	post(t, "/lds/analyze", `{"arch": "gfx942", "accesses": [
		{"opcode": "ds_read_b32", "address": "128*lane", "operation": 9, "lds": 1},
		{"opcode": "ds_read_b32", "address": "4*lane", "operation": 9, "lds": 1},
		{"opcode": "ds_read_b32", "address": "4*lane", "operation": 3},
		{"opcode": "ds_read_b32", "addresses": [0, -4], "operation": 3},
		{"opcode": "ds_read_b32", "address": "2*lane"},
		{"opcode": "ds_read_b32", "addr": "4*lane"},
		7], "on_error": "item"}`).has(`{"total_cycles": 72,
		"results": [{"cycles": 64}, {"cycles": 4}, {"cycles": 4},
			{"error": {"pointer": "/accesses/3/addresses/1"}}, {"error": {"code": "misaligned", "pointer": "/accesses/4/address"}},
			{"error": {"code": "unknown_field", "pointer": "/accesses/5/addr"}}, {"error": {"pointer": "/accesses/6"}}],
		"operations": [{"operation": 3, "lds": -1, "cycles": null, "error": {"pointer": "/accesses/3/addresses/1"}},
			{"operation": 9, "lds": 1, "cycles": 68, "conflict_cycles": 60}]}`)
}

func TestAnalyzeTotalsAnyTagThatWasGiven(t *testing.T) {
	post(t, "/lds/analyze", `{"arch": "gfx942", "accesses": [
		{"opcode": "ds_read_b32", "address": "128*lane", "operation": -1, "lds": -1}, {"opcode": "ds_read_b32", "address": "4*lane"}]}`).
		has(`{"operations": [{"operation": -1, "lds": -1, "cycles": 64}]}`)
}

func TestAnalyzeListsTheFirstErrors(t *testing.T) {
	r := post(t, "/lds/analyze", `{"arch": "gfx942", "accesses": `+repeated(`{"opcode": 5}`, 50)+`}`)
	r.refuses(http.StatusUnprocessableEntity, "/accesses/0/opcode", "and 19 more")
	r.says(`"/accesses/19/opcode"`)
}

func TestAnalyzeRefusals(t *testing.T) {
	with := func(fields string) string {
		return `{"arch": "gfx942", "accesses": [{"opcode": "ds_read_b128", ` + fields + `}]}`
	}
	one := func(access string) string { return `{"arch": "gfx942", "accesses": [` + access + `]}` }
	checkRefusals(t, "/lds/analyze", http.StatusUnprocessableEntity, []refusalCase{
		{`{"accesses": []}`, "/arch", "required"},
		{`null`, "/arch", "required"},
		{`[]`, "", "want an object"},
		{`{"arch": "gfx999", "accesses": []}`, "/arch", "gfx950"},
		{`{"arch": 942}`, "/arch", "want a string"},
		{`{"arch": "gfx942"}`, "/accesses", "required"},
		{`{"arch": "gfx942", "accesses": {}}`, "/accesses", "want a list"},
		{`{"arch": "gfx942", "accesses": [], "mode": "x"}`, "/mode", "arch, wave_size, workgroup_size, model, detail"},
		{`{"arch": "gfx942", "accesses": [], "model": "gpu"}`, "/model", "rocroller, hardware"},
		{`{"arch": "gfx942", "accesses": [], "model": 1}`, "/model", "want a string"},
		{`{"arch": "gfx942", "accesses": [], "on_error": "skip"}`, "/on_error", "request, item"},
		{`{"arch": "gfx942", "accesses": [], "wave_size": 32}`, "/wave_size", "[64]"},
		{`{"arch": "gfx942", "accesses": [], "workgroup_size": 0}`, "/workgroup_size", "at least 1"},
		{`{"arch": "gfx942", "accesses": [], "workgroup_size": 1025}`, "/workgroup_size", "at most 1024"},
		{`{"arch": "gfx942", "accesses": [], "workgroup_size": 1.5}`, "/workgroup_size", "want an integer"},
		{`{"arch": "gfx942", "workgroup_size": 64, "accesses": [{"opcode": "ds_read_b128", "addresses": [0, 16, 32, 48]}]}`, "/accesses/0/addresses", "4 entries and the workgroup 64"},
		{with(`"addresses": [0, 16, 34, 48]`), "/accesses/0/addresses/2", "multiple of 4"},
		{with(`"addresses": [0, 16, 32]`), "/accesses/0/addresses", "multiple of 4"},
		{with(`"addresses": [0, null, 32, 48]`), "/accesses/0/addresses/1", `"hardware"`},
		{with(`"addresses": [0, -16, 32, 48]`), "/accesses/0/addresses/1", "non-negative"},
		{with(`"addresses": [0, 16.5, 32, 48]`), "/accesses/0/addresses/1", "integer"},
		{with(`"addresses": [0, 1e-2]`), "/accesses/0/addresses/1", "integer"},
		{with(`"addresses": [0, "16"]`), "/accesses/0/addresses/1", "integer"},
		{with(`"addresses": [0, [16]]`), "/accesses/0/addresses/1", "integer"},
		{with(`"addresses": [18446744073709551616]`), "/accesses/0/addresses/0", "18 digits"},
		{with(`"addresses": []`), "/accesses/0/addresses", "empty"},
		{with(`"addresses": "16*lane"`), "/accesses/0/addresses", "want a list"},
		{with(`"addresses": ` + repeated("0", 1025)), "/accesses/0/addresses", "1024"},
		{with(`"address": "16*lane", "addresses": [0]`), "/accesses/0/address", "not both"},
		{with(`"lds": 1`), "/accesses/0/address", "required"},
		{with(`"address": "16*row"`), "/accesses/0/address", "column 4"},
		{with(`"address": "16/(lane^5)"`), "/accesses/0/address", "column 3: division by zero for work-item 5"},
		{with(`"address": "16-16*lane"`), "/accesses/0/address", "-16 for work-item 2"},
		{with(`"address": "16*lane-1"`), "/accesses/0/address", "-1 for work-item 0"},
		{with(`"address": "16*lane", "offset1": 2`), "/accesses/0/offset1", "two-address"},
		{one(`{"opcode": "ds_read2_b32", "address": "0", "offset0": 256}`), "/accesses/0/offset0", "8 bits"},
		{one(`{"opcode": "ds_read_b256", "address": "0"}`), "/accesses/0/opcode", "/targets"},
		{one(`{"opcode": "ds_read_u8", "address": "0"}`), "/accesses/0/opcode", `"hardware"`},
	})
}

func TestAnalyzeLimits(t *testing.T) {
	batch := func(options, access string, count int) string {
		return fmt.Sprintf(`{"arch": "gfx942", %s "accesses": %s}`, options, repeated(access, count))
	}
	const short = `{"opcode": "ds_read_b128", "addresses": [0, 16, 32, 48]}`
	post(t, "/lds/analyze", batch("", short, ldsperf.MaxAccesses)).is(http.StatusOK)
	post(t, "/lds/analyze", batch("", "{}", ldsperf.MaxAccesses+1)).refuses(http.StatusRequestEntityTooLarge, "/accesses", "100000 accesses")
	post(t, "/lds/analyze", batch("", short, ldsperf.MaxDetailedAccesses), "Accept", "text/plain").is(http.StatusOK)
	post(t, "/lds/analyze", batch("", short, ldsperf.MaxDetailedAccesses+1), "Accept", "text/plain").refuses(http.StatusRequestEntityTooLarge, "/accesses", "1000 accesses")
	post(t, "/lds/analyze", batch(`"detail": true,`, short, ldsperf.MaxDetailedAccesses+1)).refuses(http.StatusRequestEntityTooLarge, "/accesses", "with detail")

	// Each has 1,001 operations, and fails at once, which keeps the test quick.
	costly := `{"opcode": "ds_read_b32", "address": "0/0` + strings.Repeat("+4", 499) + `"}`
	const options = `"workgroup_size": 1000, "on_error": "item",`
	post(t, "/lds/analyze", batch(options, costly, 199)).is(http.StatusOK)
	post(t, "/lds/analyze", batch(options, costly, 200)).refuses(http.StatusRequestEntityTooLarge, "/accesses/199/address", "200000000 operations")
}

// Had any access been evaluated, the refusal would be for dividing by zero.
func TestTooMuchFormulaWorkIsRefusedBeforeAnyIsDone(t *testing.T) {
	list := repeated(`{"opcode": "ds_read_b32", "address": "0/0`+strings.Repeat("+4", 499)+`"}`, 200)
	for path, field := range map[string]string{"/lds/analyze": "accesses", "/lds/simulate": "steps"} {
		post(t, path, fmt.Sprintf(`{"arch": "gfx942", "workgroup_size": 1000, %q: %s}`, field, list)).
			refuses(http.StatusRequestEntityTooLarge, "/"+field+"/199/address", "operations")
	}
}
