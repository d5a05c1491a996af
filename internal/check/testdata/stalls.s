; gfx942, analyzers: stalls
  global_load_dword v1, v0, s[0:1]
  v_mov_b32 v2, 0
  s_waitcnt vmcnt(0)    ; want `warning stall: stall of 496 cycles: wait_vmem, for line 2`
  s_nop 1               ; want `stall of 8 cycles: nop`
  s_endpgm
  s_nop 7               ; padding, which nothing reaches
