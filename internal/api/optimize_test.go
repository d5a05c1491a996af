package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ldsperf/internal/formula"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/testenv/tiles"

	"ldsperf"
)

const (
	tileShape = `"arch": "MI300X", "rows": 64, "cols": 64, "element_bytes": 2`
	mfmaRead  = `{"opcode": "ds_read_b128", "row": "lane%16", "col": "lane/16*8", "weight": 4}`
)

// gemmTile is a request with more fields, each followed by a comma.
func gemmTile(fields string) string {
	return `{` + tileShape + `, ` + fields + ` "accesses": [{"opcode": "ds_write_b128", "row": "lane/8", "col": "lane%8*8"}, ` + mfmaRead + `]}`
}

func tileWith(access string) string {
	return `{` + tileShape + `, "accesses": [` + mfmaRead + `, ` + access + `]}`
}

func TestOptimizeFindsASwizzle(t *testing.T) {
	post(t, "/lds/optimize", gemmTile(`"top": 1,`)).has(`{"arch": "gfx942", "model": "hardware", "bank_count": 32,
		"baseline": {"kind": "row_major", "conflict_cycles": 96, "cycles": 148, "extra_bytes": 0, "address": "row*128 + col*2",
			"accesses": [{"conflict_cycles": 0}, {"conflict_cycles": 24, "ways": 4}]},
		"layouts": [{"kind": "swizzle", "conflict_cycles": 0, "cycles": 84, "extra_bytes": 0,
			"triton": "SwizzledSharedLayout(vec=16, per_phase=1, max_phase=4, order=[1, 0])"}]}`)
}

func TestOptimizeOptions(t *testing.T) {
	for fields, want := range map[string]string{
		`"kinds": ["Padding"],`:                              `"kind": "padding", "conflict_cycles": 0, "extra_bytes": 2048`,
		`"kinds": ["padding"], "max_extra_bytes": 1024,`:     `"kind": "padding", "conflict_cycles": 32`,
		`"kinds": ["padding"], "max_extra_bytes": 0,`:        `"kind": "row_major", "conflict_cycles": 96`,
		`"kinds": ["padding"], "direct_load_bytes": 16,`:     `"kind": "row_major"`,
		`"kinds": ["swizzle"], "direct_load_bytes": 16,`:     `"kind": "swizzle", "conflict_cycles": 0`,
		`"max_extra_bytes": 9000000000, "candidates": null,`: `"kind": "swizzle"`,
	} {
		post(t, "/lds/optimize", gemmTile(`"top": 1, `+fields)).has(`{"layouts": [{` + want + `}]}`)
	}
}

func TestOptimizeWithDetailListsBanks(t *testing.T) {
	body := `{"arch": "gfx1201", "workgroup_size": 3, "rows": 2, "cols": 8, "element_bytes": 16, "detail": true, "top": 1,
		"accesses": [{"opcode": "ds_load_b128", "row": [0, 1, null], "col": "0"}]}`
	post(t, "/lds/optimize", body).has(`{"baseline": {"conflict_cycles": 1, "banks": [[0, 4, 8, 12, 16, 20, 24, 28], [0, 4, 8, 12, 16, 20, 24, 28]]},
		"layouts": [{"banks": [[0, 4, 8, 12, 16, 20, 24, 28], [4, 0, 12, 8, 20, 16, 28, 24]]}]}`)
	post(t, "/lds/optimize", body, "Accept", "text/plain").says("Banks in layout 1", "  4  0 12  8 20 16 28 24\n")
}

func TestOptimizeDetailIsBoundedOnlyByTheReply(t *testing.T) {
	r := post(t, "/lds/optimize", `{"arch": "gfx942", "rows": 256, "cols": 96, "element_bytes": 2, "top": 100, "detail": true, "accesses": [`+mfmaRead+`]}`).is(http.StatusOK)
	if maps, layouts := strings.Count(r.Body.String(), `"banks":[[`), strings.Count(r.Body.String(), `"kind":`); maps != layouts || maps < 2 {
		t.Errorf("%d maps for %d layouts", maps, layouts)
	}
}

func TestOptimizeWarnsOfAMisalignedBaseline(t *testing.T) {
	post(t, "/lds/optimize", `{"arch": "gfx942", "rows": 16, "cols": 36, "element_bytes": 2, "top": 1, "accesses": [`+mfmaRead+`]}`).
		has(`{"baseline": {"cycles": 256, "warnings": [{"code": "misaligned"}]}, "layouts": [{"cycles": 64, "conflict_cycles": 0}]}`)
}

const someCandidates = `"candidates": [{"id": "same\tplace", "address": "0"}, {"id": 16, "address": "row*144 + col*2"}, {"id": null, "address": "ROW*160 + col*2"}],`

func TestOptimizeScoresCandidates(t *testing.T) {
	post(t, "/lds/optimize", gemmTile(someCandidates)).has(`{"layouts": null, "best_index": 2, "candidates": [
		{"id": "same\tplace", "valid": false, "conflict_cycles": null, "cycles": null},
		{"id": 16, "valid": true, "conflict_cycles": 32, "cycles": 84, "extra_bytes": 1024},
		{"id": null, "valid": true, "conflict_cycles": 0, "extra_bytes": 2048}]}`)
	post(t, "/lds/optimize", gemmTile(`"candidates": [],`)).has(`{"layouts": null, "best_index": null, "candidates": []}`)
}

func TestOptimizeAsText(t *testing.T) {
	post(t, "/lds/optimize", gemmTile(""), "Accept", "text/plain").is(http.StatusOK).
		says("baseline  row_major  96 ", "  Triton  SwizzledSharedLayout(", "1       24 -> 0 ")
	post(t, "/lds/optimize", gemmTile(someCandidates), "Accept", "text/plain").is(http.StatusOK).
		says(`"same\tplace"  -`, "not one-to-one", "2048         best\n")
}

func TestOptimizeRefusals(t *testing.T) {
	reshaped := func(old, with string) string { return strings.Replace(gemmTile(""), old, with, 1) }
	checkRefusals(t, "/lds/optimize", http.StatusUnprocessableEntity, []refusalCase{
		{tileWith(`{"opcode": "ds_read_b32", "row": "lane + 1", "col": "0"}`), "/accesses/1/row", "work-item 63 is at row 64"},
		{tileWith(`{"opcode": "ds_read_b32", "row": "0", "col": "2*lane"}`), "/accesses/1/col", "work-item 32 is at col 64"},
		{tileWith(`{"opcode": "ds_read_b32", "row": "1 << 40", "col": "0"}`), "/accesses/1/row", "work-item 0 is at row 1099511627776"},
		{tileWith(`{"opcode": "ds_read_b32", "row": "5 - lane", "col": "0"}`), "/accesses/1/row", "-1 for work-item 6"},
		{tileWith(`{"opcode": "ds_read_b128", "row": "0", "col": "lane/9*60%61"}`), "/accesses/1/col", "work-item 9 runs off its row"},
		{tileWith(`{"opcode": "ds_read2_b32", "row": "0", "col": "lane%32*2"}`), "/accesses/1/col", "work-item 31 runs off its row"},
		{tileWith(`{"opcode": "ds_read2st64_b32", "row": "lane", "col": "0"}`), "/accesses/1/row", "takes work-item 62 to row 64"},
		{tileWith(`{"opcode": "ds_read_b128", "row": "lane", "col": "lane/7*4"}`), "/accesses/1/col", "work-item 7 cannot be aligned"},
		{tileWith(`{"opcode": "ds_write_addtid_b32", "row": "lane", "col": "0"}`), "/accesses/1/col", "work-item 1 is not 4 bytes after"},
		{reshaped(`"cols": 64`, `"cols": 68, "max_extra_bytes": 8`), "/accesses/0/row", "work-item 8 cannot be aligned"},
		{tileWith(`{"opcode": "ds_read_b32", "row": [1, 2], "col": "0"}`), "/accesses/1/row", "has 2 entries"},
		{tileWith(`{"opcode": "ds_read_b32", "row": 0, "col": "0"}`), "/accesses/1/row", "a formula in quotes"},
		{tileWith(`{"opcode": "ds_read_b32", "row": "lane", "col": "row"}`), "/accesses/1/col", "unknown name"},
		{tileWith(`{"opcode": "ds_read_b32", "row": "lane"}`), "/accesses/1/col", "required"},
		{tileWith(`{"opcode": "ds_read_b32", "row": "0", "col": "0", "weight": -1}`), "/accesses/1/weight", "at least 0"},
		{tileWith(`{"opcode": "ds_read_b64_tr_b16", "row": "0", "col": "0"}`), "/accesses/1/opcode", "gfx942"},
		{tileWith(`null`), "/accesses/1/opcode", "required"},
		{`{` + tileShape + `, "accesses": []}`, "/accesses", "required"},
		{reshaped(`"rows": 64`, `"rows": 513`), "/rows", "larger than the 65536 bytes"},
		{reshaped(`"rows": 64, "cols": 64`, `"rows": 4294967296, "cols": 4294967296`), "/rows", "larger than"},
		{reshaped(`"rows": 64`, `"rows": 0`), "/rows", "at least 1"},
		{reshaped(`"cols": 64,`, ``), "/cols", "required"},
		{reshaped(`"element_bytes": 2`, `"element_bytes": 3`), "/element_bytes", "1, 2, 4, 8 or 16"},
		{gemmTile(`"direct_load_bytes": 8,`), "/direct_load_bytes", "4 or 16"},
		{gemmTile(`"kinds": ["rotate"],`), "/kinds/0", "padding, swizzle"},
		{gemmTile(`"kinds": [],`), "/kinds", "padding, swizzle or both"},
		{gemmTile(`"kinds": [null],`), "/kinds", "padding, swizzle or both"},
		{gemmTile(`"top": 101,`), "/top", "at most 100"},
		{gemmTile(`"max_extra_bytes": -1,`), "/max_extra_bytes", "at least 0"},
		{gemmTile(`"model": "hardware",`), "/model", "unknown field"},
		{gemmTile(`"candidates": [{"address": "row"}, {"address": "row*"}],`), "/candidates/1/address", "column 5"},
		{gemmTile(`"candidates": [{"id": "a"}],`), "/candidates/0/address", "required"},
		{gemmTile(`"candidates": [{"id": [], "address": "0"}],`), "/candidates/0/id", "a string or a number"},
		{gemmTile(`"candidates": [{"id": "` + strings.Repeat("x", 2048) + `", "address": "0"}],`), "/candidates/0/id", "2048 bytes"},
	})
	costly := `{"address": "row` + strings.Repeat("+col", 250) + `"}`
	checkRefusals(t, "/lds/optimize", http.StatusRequestEntityTooLarge, []refusalCase{
		{`{` + tileShape + `, "accesses": ` + repeated(mfmaRead, ldsperf.MaxTileAccesses+1) + `}`, "/accesses", "256 accesses"},
		{gemmTile(`"candidates": ` + repeated(`{}`, ldsperf.MaxCandidates+1) + `,`), "/candidates", "10000 candidates"},
		{gemmTile(`"candidates": ` + repeated(costly, 200) + `,`), "/candidates/192/address", "operations"},
	})
}

func asJSON(value any) string { return string(must(json.Marshal(value))) }

func withNulls(values []int64) json.RawMessage {
	return json.RawMessage(strings.ReplaceAll(asJSON(values), fmt.Sprint(ldsmodel.Inactive), "null"))
}

func instructionFields(opcode *ldsmodel.Opcode, offsets [2]int64) map[string]any {
	fields := map[string]any{"opcode": opcode.Name}
	if unit := int64(opcode.OffsetUnit); unit != 0 {
		fields["offset0"], fields["offset1"] = offsets[0]/unit, offsets[1]/unit
	}
	return fields
}

func TestAnalyzeGivesEachLayoutWhatWasClaimed(t *testing.T) {
	checked := 0
	for seed := range 30 {
		c := tiles.Seeded(seed)
		workgroup := fmt.Sprintf(`"arch": "%s", "wave_size": %d, "workgroup_size": %d`, c.GPU, c.GPU.WaveSize, len(c.Accesses[0].Rows))
		var accesses []map[string]any
		for _, a := range c.Accesses {
			fields := instructionFields(a.Opcode, a.Offsets)
			fields["row"], fields["col"], fields["weight"] = withNulls(a.Rows), a.Cols, a.Weight
			accesses = append(accesses, fields)
		}
		var found struct {
			Layouts []struct {
				Address  string
				Accesses []any
			}
		}
		r := post(t, "/lds/optimize", fmt.Sprintf(`{%s, "rows": %d, "cols": %d, "element_bytes": %d, "accesses": %s}`, workgroup, c.Rows, c.Cols, c.ElementBytes, asJSON(accesses)))
		if err := json.Unmarshal(r.is(http.StatusOK).Body.Bytes(), &found); err != nil {
			t.Fatal(err)
		}
		for _, l := range found.Layouts {
			addresses := make([]int64, c.Rows*c.Cols)
			if err := (&formula.Grid{Rows: c.Rows, Cols: c.Cols}).Eval(must(formula.ParseGrid(l.Address)), addresses); err != nil {
				t.Fatal(err)
			}
			for i, a := range c.Accesses {
				accesses[i] = instructionFields(a.Opcode, a.Offsets)
				accesses[i]["addresses"] = withNulls(c.Instruction(a, addresses).Addresses)
			}
			var analyzed struct{ Results []any }
			r := post(t, "/lds/analyze", fmt.Sprintf(`{%s, "model": "hardware", "accesses": %s}`, workgroup, asJSON(accesses)))
			if err := json.Unmarshal(r.is(http.StatusOK).Body.Bytes(), &analyzed); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(analyzed.Results, l.Accesses); diff != "" || strings.Contains(r.Body.String(), "misaligned") {
				t.Errorf("seed %d: %s differs or is misaligned:\n%s", seed, l.Address, diff)
			}
			checked++
		}
	}
	if checked < 60 {
		t.Errorf("only %d layouts were checked", checked)
	}
}

func TestOptimizeAtItsLimits(t *testing.T) {
	var accesses, candidates []string
	for i := range ldsperf.MaxTileAccesses {
		accesses = append(accesses, fmt.Sprintf(`{"opcode": "ds_read_b128", "row": "(lane + %d)%%16", "col": "(lane/16 + wave)%%4*8"}`, i))
	}
	for i := range ldsperf.MaxCandidates {
		candidates = append(candidates, fmt.Sprintf(`{"id": %d, "address": "row*%d + col*2"}`, i, 62+2*(i%500)))
	}
	start := `{"arch": "gfx942", "workgroup_size": 1024, "rows": 16, "cols": 32, "element_bytes": 2, "accesses": [` + strings.Join(accesses, ",") + `]`
	patient := New(Config{Timeout: time.Hour})
	for end, want := range map[string]string{
		`, "top": 1}`: `{"layouts": [{"conflict_cycles": 0}]}`,
		`, "candidates": [` + strings.Join(candidates, ",") + `]}`: `{"best_index": 17}`,
	} {
		send := func() reply { return exchange(t, patient, newRequest(http.MethodPost, "/lds/optimize", start+end)) }
		first := send()
		first.has(want)
		if first.Body.String() != send().Body.String() {
			t.Error("the same request gave other bytes")
		}
	}
}

func TestALongSearchQueuesAsHeavyWork(t *testing.T) {
	s := New(Config{QueueTimeout: time.Millisecond})
	occupy(t, s)
	exchange(t, s, newRequest(http.MethodPost, "/lds/optimize", gemmTile(""))).is(http.StatusOK)
	scattered := `{"opcode": "ds_read_u8", "row": "tid*tid%61", "col": "tid*tid*tid%59"}`
	exchange(t, s, newRequest(http.MethodPost, "/lds/optimize", `{`+tileShape+`, "workgroup_size": 1024, "accesses": [`+scattered+`]}`)).is(http.StatusTooManyRequests)
}
