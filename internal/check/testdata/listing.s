; gfx942, analyzers: waits ; want `warning incomplete: the file does not say how many work-items`
0000000000000000 <k>: ; a branch of a listing counts the words that it crosses
	ds_read_b32 v1, v0   // 000000000000: D86C0000 01000000
	v_mov_b32 v2, v1     // 000000000008: 7E040301 ; want `\[insert_before s_waitcnt lgkmcnt\(0\)\]`
	ds_read_b32 v3, v0   // 00000000000C: D86C0000 03000000
	s_cbranch_scc1 1     // 000000000014: BF850001
	v_nop                // 000000000018: 7E000000
	v_mov_b32 v2, v3     // 00000000001C: 7E040303 ; want `missing_wait.*no edit: a branch or an address is given as a distance`
	s_endpgm             // 000000000020: BF810000
