; gfx90a:xnack+, analyzers: waits
; The first wait keeps apart two loads that a replay could not repeat together.
  global_load_dword v1, v2, s[0:1]
  s_waitcnt lgkmcnt(0)
  global_load_dword v2, v3, s[0:1]
  v_nop
  s_waitcnt lgkmcnt(0)  ; want `redundant_wait.*\[delete \]`
  s_endpgm
