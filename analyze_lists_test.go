package ldsperf

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func analyzeJSON(t *testing.T, access string) (AnalyzeReply, error) {
	t.Helper()
	var request AnalyzeRequest
	if err := request.UnmarshalJSON([]byte(`{"arch": "gfx942", "model": "hardware", "accesses": [` + access + `]}`)); err != nil {
		return AnalyzeReply{}, err
	}
	return Analyze(t.Context(), request)
}

func TestAnAuditsAddressesArePricedAsTheyAre(t *testing.T) {
	const code = `v_lshlrev_b32 v1, 4, v0
		ds_read_b32 v2, v1 offset:12
		ds_read2_b32 v[2:3], v1 offset0:7 offset1:2
		s_mov_b32 exec_hi, 0
		ds_write2st64_b64 v1, v[4:5], v[6:7] offset1:3`
	audited, err := Audit(t.Context(), AuditRequest{Assembly: code, Arch: "gfx942", Workgroup: Shape{128}, Detail: true})
	if err != nil || len(audited.Kernels[0].LDS) != 3 {
		t.Fatal(err)
	}
	for _, line := range audited.Kernels[0].LDS {
		addresses, _ := json.Marshal(line.Addresses)
		reply, err := analyzeJSON(t, fmt.Sprintf(`{"opcode": %q, "addresses": %s}`, line.Opcode, addresses))
		if err != nil || line.ConflictCycles == 0 || (AccessCost{reply.TotalCycles, reply.Results[0].ConflictCycles, reply.Results[0].Ways}) != *line.AccessCost {
			t.Errorf("%s costs %+v, but its addresses give %+v, %v", line.Text, line.AccessCost, reply, err)
		}
	}
}

func TestListsThatNoInstructionHas(t *testing.T) {
	for access, want := range map[string]string{
		`"ds_read_b32", "addresses": [[0], [4]]`:                "1 for ds_read_b32",
		`"ds_read2_b32", "addresses": [[0]]`:                    "2 for ds_read2_b32",
		`"ds_read2_b32", "addresses": [[0], [4]], "offset0": 1`: "no offset0",
		`"ds_read2_b32", "addresses": [[0, 4], [4, 12]]`:        "one distance",
		`"ds_read2_b32", "addresses": [[0, 4], [4]]`:            "one distance",
		`"ds_read2_b32", "addresses": [[0, 4], [4, null]]`:      "same work-items",
		`"ds_read2_b32", "addresses": [[0], null]`:              "same work-items",
		`"ds_read2_b32", "addresses": [[0], [-4]]`:              "/addresses/1/0",
		`"ds_read2_b32", "addresses": [[0], [4], [8]]`:          "2 lists",
		`"ds_read_b32", "addresses": [[]]`:                      "empty",
	} {
		if _, err := analyzeJSON(t, `{"opcode": `+access+`}`); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "/accesses/0/addresses") {
			t.Errorf("%s: got %v, want %s", access, err, want)
		}
	}
}
