; gfx942, analyzers: hazards waits
  v_mov_b32 v1, 0
  v_mov_b32 v2, 0
  v_mov_b32_dpp v3, v1 row_shr:1  ; want `error hazard: 1 wait state too few after line 2 \[insert_before s_nop 0\]`
  v_mov_b32 v4, 0
  v_mov_b32 v5, 0
  v_mov_b32_dpp v3, v5 row_shr:1  ; want `2 wait states too few after line 6 \[insert_before s_nop 1\]`
; The second hazard's edit does not count on the first one's.
  v_mfma_f32_4x4x1f32 v[8:11], v22, v23, v[8:11]
  v_mfma_f32_4x4x1f32 v[12:15], v22, v23, v[12:15]
  s_nop 0
  v_mfma_f32_4x4x1f32 v[16:19], v22, v23, v[16:19]
  v_mov_b32 v6, v8                ; want `1 wait state too few after line 9.* \[insert_before s_nop 0\]`
  v_mov_b32 v7, v16               ; want `2 wait states too few after line 12 once .* 3 until then \[insert_before s_nop 2\]`
; This wait is for nothing, but it is the wait state that the write of m0 needs.
  s_mov_b32 m0, 0
  s_waitcnt vmcnt(0)
  ds_write_addtid_b32 v0
; This one need not wait, and becomes a nop.
  global_load_dword v1, v0, s[0:1]
  s_mov_b32 m0, 0
  s_waitcnt vmcnt(0)              ; want `too_strict_wait.*a hazard needs its wait state \[replace s_nop 0\]`
  ds_write_addtid_b32 v0
  global_load_dword v2, v0, s[0:1]
  s_waitcnt vmcnt(0)
  v_add_f32 v1, v1, v2
  s_endpgm
