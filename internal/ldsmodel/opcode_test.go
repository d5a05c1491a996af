package ldsmodel_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

func TestSpellings(t *testing.T) {
	for spelling, want := range map[string]string{
		"DS_LOAD_B128":                   "ds_read_b128",
		"ds_store_2addr_stride64_b64":    "ds_write2st64_b64",
		"ds_storexchg_2addr_rtn_b32":     "ds_wrxchg2_rtn_b32",
		"ds_max_num_rtn_f32":             "ds_max_rtn_f32",
		"ds-read-b32":                    "ds_read_b32",
		"DsLoadB64":                      "ds_read_b64",
		"ds_store_2addr_stride64_b64_hi": "",
		"ds_bpermute_b32":                "",
		"ds_read_b64_tr_b16":             "",
	} {
		got := ""
		if op, ok := ldsmodel.FindOpcode(target.GFX942, spelling); ok {
			got = op.Name
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", spelling, got, want)
		}
	}
}

// TestOpcodesAreLLVMs disassembles every DS opcode number of every target.
func TestOpcodesAreLLVMs(t *testing.T) {
	unpriced := regexp.MustCompile(`permute|swizzle|append|consume|nop|gws|ordered|_gs_|src2|bvh|barrier`)
	for _, gpu := range target.All() {
		shift := 18
		if gpu.Generation() == target.GFX9 {
			shift = 17
		}
		var words strings.Builder
		for number := range 256 {
			word := 0xd8000000 | number<<shift
			fmt.Fprintf(&words, "[0,0,%d,%d,0,0,0,0]\n", word>>16&0xff, word>>24)
		}
		listing := testenv.Run(t, words.String(), "bash", "-c", testenv.Tool(t, "llvm-mc-22")+" -triple=amdgcn -disassemble -mcpu="+gpu.String()+" || true")
		var want []string
		for _, name := range regexp.MustCompile(`ds_\w+`).FindAllString(listing, -1) {
			if !unpriced.MatchString(name) {
				want = append(want, must(ldsmodel.ParseOpcode(gpu.ID, name)).Name)
			}
		}
		slices.Sort(want)
		if diff := cmp.Diff(want, ldsmodel.OpcodeNames(gpu.ID, target.Hardware)); diff != "" {
			t.Errorf("%s: %s", gpu, diff)
		}
	}
}
