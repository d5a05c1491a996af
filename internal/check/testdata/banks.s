; gfx942, analyzers: banks
  v_lshlrev_b32 v1, 2, v0
  ds_read_b32 v2, v1
  v_lshlrev_b32 v1, 7, v0
  ds_read_b32 v3, v1        ; want `warning bank_conflict: 32-way conflict, 62 conflict cycles$`
  ds_read_b32 v4, v2        ; want `warning incomplete: the address depends on the data loaded on line 3`
  ds_bpermute_b32 v5, v1, v1
  v_cmp_eq_u32 vcc, 0, v2
  s_and_b64 exec, exec, vcc
  ds_read_b32 v3, v1        ; want `note incomplete: every lane that may be active` `62 conflict cycles \(assumed\)`
  s_endpgm
