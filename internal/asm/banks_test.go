package asm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/compiled"
)

// Which of s_set_vgpr_msb's four fields an operand follows depends on the encoding. llvm-objdump notes the outcome in comments.
func TestBanksAreTheDisassemblers(t *testing.T) {
	gpu := target.Of(target.GFX1250)
	lines := slices.DeleteFunc(compiled.Instructions(compiled.Assembly(t, gpu)), func(line string) bool { return strings.HasPrefix(line, "s_") })
	lines = append(lines,
		"v_fmamk_f32 v1, v2, 0x1234, v3", "v_fmaak_f32 v1, v2, v3, 0x1234", "v_fmamk_f64 v[0:1], v[2:3], 0x1234, v[4:5]", "v_swap_b32 v1, v2",
		"v_add_co_ci_u32 v1, vcc_lo, v2, v3, vcc_lo", "v_cmp_eq_u32 vcc_lo, v1, v2", "v_cmpx_eq_u32 v1, v2", "v_writelane_b32 v1, s0, 1",
		"v_permlane16_swap_b32 v1, v2", "v_div_scale_f32 v1, vcc_lo, v2, v3, v4", "v_mov_b32_dpp v1, v2 row_shr:1",
		"v_dual_fmamk_f32 v0, v1, 0x1234, v2 :: v_dual_mov_b32 v3, v6", "v_dual_mov_b32 v3, v6 :: v_dual_fmamk_f32 v0, v1, 0x1234, v2",
		"v_dual_fma_f32 v0, v1, v2, v3 :: v_dual_fma_f32 v5, v6, v7, v8",
		"v_swmmac_f32_16x16x64_f16 v[0:7], v[8:15], v[16:31], v32",
		"v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[40:47], v48, v49",
		"global_load_async_to_lds_b32 v1, v[2:3], off", "global_store_async_from_lds_b32 v[2:3], v1, off", "cluster_load_b32 v1, v[2:3], off",
		"global_load_addtid_b32 v1, off", "global_store_addtid_b32 v1, off", "global_prefetch_b8 v[2:3], off",
		"global_atomic_add_u32 v1, v[2:3], v4, off th:TH_ATOMIC_RETURN", "global_atomic_add_u32 v[2:3], v4, off",
		"scratch_store_b32 off, v1, s0", "scratch_store_b32 v2, v1, off", "scratch_load_b32 v1, v2, off",
		"buffer_store_b32 v1, v2, s[0:3], null offen", "buffer_atomic_add_u32 v1, v2, s[0:3], null offen th:TH_ATOMIC_RETURN",
		"ds_store_2addr_b32 v1, v2, v3 offset1:1", "ds_cmpstore_rtn_b32 v1, v2, v3, v4", "ds_store_addtid_b32 v1", "ds_load_addtid_b32 v1", "ds_bpermute_b32 v1, v2, v3",
	)
	vgpr := regexp.MustCompile(`\bv\[?(\d+)(?::\d+\]|\.[lh])?(?: /\*v\[?(\d+)[^/]*/)?`)
	for _, banks := range []uint8{0b11_10_01_00, 0b00_01_10_11} {
		object := testenv.Run(t, fmt.Sprintf("s_set_vgpr_msb %d\n%s\n", banks, strings.Join(lines, "\n")), "llvm-mc-22", "-triple=amdgcn", "-mcpu=gfx1250", "-filetype=obj")
		listing := regexp.MustCompile(`(?m)^\t(.*?) *// `).FindAllStringSubmatch(testenv.Run(t, object, "llvm-objdump-22", "-d", "-"), -1)[1:]
		if len(listing) != len(lines) {
			t.Fatalf("%d lines became %d", len(lines), len(listing))
		}
		decoder := NewDecoder(gpu, nil)
		decoder.VGPRBanks = banks
		for i, line := range lines {
			var got, want []int
			for _, match := range vgpr.FindAllStringSubmatch(listing[i][1], -1) {
				number, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
				want = append(want, number)
			}
			in, err := decoder.Decode(line)
			for ; err == nil && in != nil; in = in.Second {
				for _, operand := range in.Operands {
					if operand.Registers.IsVector() {
						got = append(got, int(operand.Registers.First))
					}
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s: got %v, %v", listing[i][1], got, err)
			}
		}
	}
}
