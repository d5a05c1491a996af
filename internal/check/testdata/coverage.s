; gfx942, analyzers: coverage
  v_frobnicate v1, v0             ; want `warning incomplete: .*what it writes is unknown`
  ds_read_b64 v2, v1              ; want `the assembler would refuse this line`
  .long 0x12345678                ; want `data words among the code`
  s_swappc_b64 s[30:31], s[4:5]   ; want `calls are not followed`
  s_cbranch_scc1 elsewhere        ; want `not among the kernel's labels`
  s_endpgm
