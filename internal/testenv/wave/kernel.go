package wave

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const frame = `.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.type random,@function
random:
v_lshlrev_b32 v0, 2, v0
v_add_u32 v1, 0, v0
s_mov_b32 m0, 0
%s
top:
%s
v_add_u32 v1, 256, v1
s_add_u32 s12, s12, s13
s_cbranch_scc1 top
%s
s_endpgm
.rodata
.amdhsa_kernel random
.amdhsa_group_segment_fixed_size 4096
.amdhsa_next_free_vgpr 16
.amdhsa_next_free_sgpr 16
.amdhsa_accum_offset 16
.end_amdhsa_kernel
`

// Kernel returns a kernel for one wave, with a loop of so many instructions. Few registers and addresses make
// for many dependences. It has some waits at random, and needs the rest of its waits and nops.
func Kernel(random *rand.Rand, length int) string {
	var results []string
	for r := 2; r < 16; r++ {
		if random.IntN(3) == 0 {
			results = append(results, fmt.Sprintf("global_store_dword v0, v%d, s[0:1] offset:%d", r, 256*r))
		}
	}
	return fmt.Sprintf(frame, code(random, 4), code(random, length), strings.Join(append(results, "s_barrier"), "\n"))
}

func code(random *rand.Rand, length int) string {
	span := func(width int) string {
		first := 2 + 2*random.IntN(8-width/2)
		return fmt.Sprintf("v[%d:%d]", first, first+width-1)
	}
	operands := map[string]func() string{
		"V": func() string { return fmt.Sprint("v", 2+random.IntN(14)) },
		"S": func() string { return fmt.Sprint("s", 4+random.IntN(3)) },
		"P": func() string { return span(2) },
		"A": func() string { return []string{"0", "4", "256", "512", "1024"}[random.IntN(5)] },
		"N": func() string { return fmt.Sprint(random.IntN(3)) },
	}
	const matrix = "v_mfma_f32_16x16x16_f16 Q, P, P, Q"
	kinds := []string{
		"v_add_u32 V, V, V", "v_add_u32 V, S, V", "v_add_u32 V, V, V", "v_lshl_add_u64 P, P, 0, P", matrix,
		"v_cmp_lt_u32 vcc, V, V", "v_cndmask_b32 V, V, V, vcc", "v_readlane_b32 S, V, 5",
		"v_mov_b32_dpp V, V row_shr:1", "v_mov_b32_sdwa V, V dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE",
		"s_add_u32 S, S, S", "s_cselect_b32 S, S, S", "s_mov_b32 m0, A", "s_load_dword S, s[0:1], 0",
		"ds_read_b32 V, v0 offset:A", "ds_read_b32 V, v0 offset:A", "ds_write_b32 v0, V offset:A",
		"ds_read_b32 V, v1 offset:A", "ds_write_b32 v1, V offset:A", // v1 advances on each trip
		"global_load_dword V, v0, s[0:1] offset:A", "global_load_dwordx2 P, v0, s[0:1] offset:A",
		"global_store_dword v0, V, s[0:1] offset:A", "global_load_lds_dword v0, s[0:1]",
		"s_barrier", "s_waitcnt vmcnt(N)", "s_waitcnt lgkmcnt(N)", "s_setprio N", "s_and_saveexec_b64 s[8:9], vcc",
	}
	// Each loop has only some kinds, or else every one would be tied down by barriers and stores.
	random.Shuffle(len(kinds), func(a, b int) { kinds[a], kinds[b] = kinds[b], kinds[a] })
	kinds = kinds[:6+random.IntN(len(kinds)-6)]
	const restore = "s_or_b64 exec, exec, s[8:9]"
	var lines []string
	isMasked := false
	for range length {
		line := strings.ReplaceAll(kinds[random.IntN(len(kinds))], " Q", " "+span(4))
		if strings.Contains(line, "saveexec") {
			if isMasked = !isMasked; !isMasked {
				line = restore
			}
		}
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" ,:()", r) })
		for _, word := range words {
			if operand := operands[word]; operand != nil {
				line = strings.Replace(line, word, operand(), 1)
			}
		}
		lines = append(lines, line)
	}
	if isMasked {
		lines = append(lines, restore)
	}
	return strings.Join(lines, "\n")
}
