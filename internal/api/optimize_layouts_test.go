package api

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"ldsperf"
	"ldsperf/internal/formula"
)

const (
	blockedStore = `{"store": "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [8, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"}`
	operandLoad  = `{"load": "#ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 8}>", "weight": 2}`
)

// tritonTile is a request with more fields, each followed by a comma.
func tritonTile(fields string, accesses ...string) string {
	const mma = "#mma = #ttg.amd_mfma<{version = 3, warpsPerCTA = [2, 2], instrShape = [16, 16, 16], isTransposed = true}>"
	return `{` + tileShape + `, "definitions": "` + mma + `", ` + fields + ` "accesses": [` + strings.Join(accesses, ", ") + `]}`
}

func TestCandidatesAreRankedByCyclesUnderRegisterLayouts(t *testing.T) {
	post(t, "/lds/optimize", tritonTile(`"candidates": [
		{"layout": "#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 64, order = [1, 0]}>"},
		{"layout": "#ttg.padded_shared<[64:+8] {order = [1, 0], shape = [64, 64]}>"},
		{"address": "row*144 + col*2"},
		{"address": "row*132 + col*2"},
		{"layout": "#ttg.padded_shared<[64:+2] {order = [1, 0], shape = [64, 64]}>"},
		{"address": "row*128 + (col*2 + row%8*16)%128"},
		{"layout": "Swizzle<3,3,3>"},
		{"layout": "#ttg.padded_shared<[8:+1024] {order = [1, 0], shape = [64, 64]}>"}],`, blockedStore, operandLoad)).has(`{
		"baseline": {"conflict_cycles": 768, "opcodes": {"ds_write_b128": 2, "ds_read_b128": 4}, "accesses": [{"conflict_cycles": 0}, {"conflict_cycles": 384}]},
		"best_index": 6, "candidates": [
		{"opcodes": {"ds_write_b16": 16, "ds_read_u16": 32}},
		{"conflict_cycles": 256, "extra_bytes": 1024},
		{"conflict_cycles": 256, "extra_bytes": 1024, "opcodes": {"ds_write_b128": 2, "ds_read_b128": 4}},
		{"opcodes": {"ds_write2_b32": 4, "ds_read2_b32": 8}},
		{"opcodes": {"ds_write_b128": 2, "ds_read_b128": 4}, "warnings": [{"code": "misaligned"}]},
		{"conflict_cycles": 256, "opcodes": {"ds_write_b128": 2, "ds_read_b128": 4}},
		{"conflict_cycles": 0},
		{"valid": false}]}`)
}

func TestSlipsInRegisterLayouts(t *testing.T) {
	request := func(arch string, accesses ...ldsperf.TileAccess) (ldsperf.OptimizeReply, error) {
		return ldsperf.Optimize(t.Context(), ldsperf.OptimizeRequest{Arch: arch, Rows: 64, Cols: 64, ElementBytes: 2, Top: 1, Accesses: accesses})
	}
	mfma := ldsperf.TileAccess{Load: "#ttg.amd_mfma<{version = 3, warpsPerCTA = [2, 2], instrShape = [16, 16, 16], isTransposed = true}>"}
	for text, want := range map[string]string{"#ttg.blocked<{": "the layout ends", "tensor<64x64xf16, #blocked>": "give only the layout"} {
		_, err := request("gfx942", ldsperf.TileAccess{Store: text}, mfma)
		if _, several := errors.AsType[ldsperf.Errors](err); err == nil || several || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want one error with %q", text, err, want)
		}
	}
	for arch, warns := range map[string]bool{"gfx942": false, "gfx90a": true} {
		reply, err := request(arch, mfma)
		if err != nil || slices.ContainsFunc(reply.Warnings, func(w ldsperf.Warning) bool { return w.Code == "other_gpu" }) != warns {
			t.Errorf("%s: got %+v, %v", arch, reply.Warnings, err)
		}
	}
}

func TestLayoutsMixWithOpcodes(t *testing.T) {
	const write = `{"opcode": "ds_write_b128", "row": "tid/8", "col": "tid%8*8"}`
	post(t, "/lds/optimize", tritonTile(`"top": 1,`, write, operandLoad)).has(`{"layouts": [{"conflict_cycles": 0, "opcodes": {"ds_read_b128": 4}}]}`)
	post(t, "/lds/optimize", tritonTile(`"candidates": [{"layout": "Swizzle<3,2,4>"}, {"layout": "Swizzle<3,3,3>"}],`, write, mfmaRead)).
		has(`{"best_index": 1, "candidates": [{"valid": false}, {"conflict_cycles": 0}]}`)
}

func TestDefinitionsMayBeAListOfLines(t *testing.T) {
	const plain = "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [8, 8], warpsPerCTA = [1, 1], order = [1, 0]}>"
	post(t, "/lds/optimize", `{`+tileShape+`, "definitions": ["#a = #b", "#b = `+plain+`"], "accesses": [{"store": "#a"}]}`).
		has(`{"layouts": [{"kind": "row_major", "opcodes": {"ds_write_b128": 8}}]}`)
}

func TestAMiscompiledCandidateDoesNotWin(t *testing.T) {
	body := `{"arch": "gfx942", "rows": 64, "cols": 16, "element_bytes": 2,
		"accesses": [{"store": "#ttg.blocked<{sizePerThread = [4, 4], threadsPerWarp = [16, 4], warpsPerCTA = [1, 1], order = [1, 0]}>"}],
		"candidates": [{"layout": "SharedLinearLayout([[0, 1], [0, 2], [0, 4], [0, 8], [1, 0], [3, 4], [4, 0], [8, 0], [16, 0], [32, 0]])"},
			{"layout": "#ttg.padded_shared<[16:+1] {order = [1, 0], shape = [64, 16]}>"}]}`
	post(t, "/lds/optimize", body).has(`{"best_index": 1, "candidates": [{"warnings": [{"code": "miscompiled"}]}, {"valid": true}]}`)
	post(t, "/lds/optimize", body, "Accept", "text/plain").says("Warning: candidate 0: miscompiled: Triton 3.6 gives access 0 wrong addresses")
}

func TestRefusedLayouts(t *testing.T) {
	twoWarps := strings.Replace(blockedStore, "[4, 1]", "[2, 1]", 1)
	checkRefusals(t, "/lds/optimize", http.StatusUnprocessableEntity, []refusalCase{
		{tritonTile(``, `{"load": "#ttg.nvidia_mma<{versionMajor = 2}>"}`), "/accesses/0/load", "nvidia_mma"},
		{tritonTile(``, operandLoad, twoWarps), "/accesses/1/store", "128 work-items"},
		{tritonTile(`"workgroup_size": 64,`, operandLoad), "/accesses/0/load", "the workgroup has 64"},
		{tritonTile(``, strings.Replace(blockedStore, "[8, 8]", "[4, 8]", 1)), "/accesses/0/store", "32 lanes"},
		{tritonTile(``, `{"load": "#mma", "store": "#mma"}`), "/accesses/0", "only one"},
		{`{` + tileShape + `, "definitions": ["", 7], "accesses": [` + operandLoad + `]}`, "/definitions/1", "string"},
		{tritonTile(``, `{"load": "#mma", "row": "0"}`), "/accesses/0", "only one"},
		{tritonTile(``, `{"load": "#mma", "weight": -1}`), "/accesses/0/weight", "at least 0"},
		{tritonTile(`"candidates": [{"layout": "#shared"}],`, operandLoad), "/candidates/0/layout", "not defined"},
		{tritonTile(`"candidates": [{"layout": "Swizzle<3,3,3>", "address": "0"}],`, operandLoad), "/candidates/0", "not both"},
	})
	checkRefusals(t, "/lds/optimize", http.StatusRequestEntityTooLarge, []refusalCase{
		{tritonTile(``, slices.Repeat([]string{operandLoad}, 33)...), "/accesses/32", "32 accesses"},
	})
}

// randomBlocked has four warps of 64 lanes.
func randomBlocked(random *rand.Rand) string {
	lanes, warps, first := 1<<random.IntN(7), 1<<random.IntN(3), random.IntN(2)
	return fmt.Sprintf("#ttg.blocked<{sizePerThread = [%d, %d], threadsPerWarp = [%d, %d], warpsPerCTA = [%d, %d], order = [%d, %d]}>",
		1<<random.IntN(4), 1<<random.IntN(4), lanes, 64/lanes, warps, 4/warps, first, 1-first)
}

func TestAProposalScoresTheSameInEachOfItsForms(t *testing.T) {
	random, byColumn := rand.New(rand.NewPCG(18, 18)), 0
	for i := range 60 {
		r := ldsperf.OptimizeRequest{
			Arch: "gfx950", Rows: 1 << random.IntN(7), Cols: 1 << random.IntN(7), ElementBytes: 1 << random.IntN(5), Detail: true,
			Accesses: []ldsperf.TileAccess{{Store: randomBlocked(random)}, {Load: randomBlocked(random)}},
			Kinds:    [][]ldsperf.SearchKind{nil, {ldsperf.SearchPadding}}[i%2],
		}
		found := must(ldsperf.Optimize(t.Context(), r))
		for _, l := range found.Layouts {
			r.Candidates = []ldsperf.Candidate{{Layout: l.Triton}, {Address: l.Address}}
			scores := must(ldsperf.Optimize(t.Context(), r)).Candidates
			if *scores[0].LayoutCost != l.LayoutCost || scores[1].Cycles > l.Cycles && len(l.Warnings) == 0 || l.Cycles > found.Baseline.Cycles {
				t.Errorf("%+v: proposed at %+v, and scored %+v and %+v", r, l.LayoutCost, scores[0].LayoutCost, scores[1].LayoutCost)
			}
			addresses, grid := make([]int64, r.Rows*r.Cols), formula.Grid{Rows: r.Rows, Cols: r.Cols}
			rows, cols := make([]int64, len(addresses)), make([]int64, len(addresses))
			inverse := func(text string, values []int64) error {
				return must(formula.Parse(text, "offset")).Eval(values, [][]int64{addresses}, nil)
			}
			if grid.Eval(must(formula.ParseGrid(l.Address)), addresses) != nil || inverse(l.Inverse.Row, rows) != nil || inverse(l.Inverse.Col, cols) != nil {
				t.Fatalf("%+v cannot be evaluated", l)
			}
			for element, address := range addresses {
				if int(rows[element])*r.Cols+int(cols[element]) != element || int(address)/4%found.BankCount != int(l.Banks.Banks[element]) {
					t.Fatalf("%s: the inverse %v or the banks are wrong for element %d", l.Address, l.Inverse, element)
				}
			}
			if strings.HasSuffix(l.Triton, "[0, 1])") {
				byColumn++
			}
		}
	}
	if byColumn == 0 {
		t.Error("no proposal is by columns")
	}
}
