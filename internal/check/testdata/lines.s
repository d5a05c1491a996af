; gfx942, analyzers: waits
.macro read_and_use
  ds_read_b32 v2, v0
  v_mov_b32 v3, v2
.endm
  read_and_use              ; want `error missing_wait.*no edit: the instruction comes from a macro`
.rept 2
  ds_read_b32 v4, v0
  v_mov_b32 v3, v4          ; want `no edit: the line is repeated` `no edit: the line is repeated`
.endr
; A branch must not skip the fix, and both findings share the one edit that their line can have.
  ds_read_b32 v5, v0
  v_mov_b32 v6, 0
top: v_mov_b32_dpp v6, v5 row_shr:1 ; want `hazard.*\[replace top: \+ s_nop 1 \+ s_waitcnt lgkmcnt\(0\) \+ v_mov_b32_dpp v6` `missing_wait.*\[replace top: \+ s_nop 1 \+ s_waitcnt`
  s_cbranch_scc1 top
  s_cbranch_scc0 out
out: s_waitcnt vmcnt(0)     ; want `redundant_wait.*\[replace out:\]`
  ds_read_b32 v7, v0 /* a comment
  that ends here */ v_mov_b32 v3, v7 ; want `no edit: a comment of several lines`
  s_getpc_b64 s[0:1]
  s_waitcnt vmcnt(0)        ; want `redundant_wait.*no edit: a branch or an address is given as a distance`
  s_add_u32 s0, s0, table@rel32@lo+8
  s_endpgm
