; gfx942, analyzers: waits
  v_lshlrev_b32 v1, 2, v0
  ds_read_b32 v2, v1
  ds_read_b32 v3, v1 offset:256
  ds_read_b32 v4, v1 offset:512
; Once the first of three drains is loosened, the others are needed.
  s_waitcnt lgkmcnt(0)      ; want `note too_strict_wait.*\[replace s_waitcnt lgkmcnt\(2\)\]`
  v_add_f32 v5, v5, v2
  s_waitcnt lgkmcnt(0)      ; want `note too_strict_wait.*\[replace s_waitcnt lgkmcnt\(1\)\]`
  v_add_f32 v5, v5, v3
  s_waitcnt lgkmcnt(0)
  v_add_f32 v5, v5, v4
  s_waitcnt vmcnt(0)        ; want `note redundant_wait.*\[delete \]`
; The wait after an early use is needed for as long as that is not fixed.
  ds_read_b32 v2, v1
  v_mov_b32 v6, v2          ; want `error missing_wait: v2 is used while the ds_read_b32 on line 15.*\[insert_before s_waitcnt lgkmcnt\(0\)\]`
  s_waitcnt lgkmcnt(0)
  v_mov_b32 v7, v2
  ds_write_b32 v1, v7
  s_barrier                 ; want `warning missing_wait.*at this barrier.*\[insert_before s_waitcnt lgkmcnt\(0\)\]`
  s_endpgm
