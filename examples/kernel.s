// A wave stages data in the LDS, a row for each work-item, and each adds up its neighbour's.
// It has two faults to find: the rows share their banks, and one wait is too loose.
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.set PITCH, 128                         // bytes a row; 132 spreads the rows over the banks

.text
.globl neighbour_sums
.p2align 8
.type neighbour_sums,@function
neighbour_sums:
  s_load_dwordx2 s[4:5], s[0:1], 0      // the data
  s_load_dword s6, s[0:1], 8            // how many rounds
  v_lshlrev_b32 v1, 2, v0
  v_mul_u32_u24 v2, PITCH, v0           // this work-item's row
  v_xor_b32 v3, 1, v0
  v_mul_u32_u24 v3, PITCH, v3           // and its neighbour's
  v_mov_b32 v4, 0
  s_waitcnt lgkmcnt(0)
next_round:
  global_load_dword v5, v1, s[4:5]
  s_waitcnt vmcnt(0)
  ds_write_b32 v2, v5
  ds_read_b32 v6, v3
  s_waitcnt lgkmcnt(1)
  v_add_f32 v4, v4, v6                  // v6 may not have arrived
  v_add_u32 v1, 256, v1
  s_sub_u32 s6, s6, 1
  s_cmp_lg_u32 s6, 0
  s_cbranch_scc1 next_round
  global_store_dword v1, v4, s[4:5]
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel neighbour_sums
  .amdhsa_group_segment_fixed_size 64 * PITCH
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 7
  .amdhsa_next_free_sgpr 8
  .amdhsa_accum_offset 8
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: neighbour_sums
    .symbol: neighbour_sums.kd
    .args:
      - {.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.offset: 8, .size: 4, .value_kind: by_value}
    .reqd_workgroup_size: [64, 1, 1]
    .max_flat_workgroup_size: 64
    .wavefront_size: 64
    .group_segment_fixed_size: 8192
    .private_segment_fixed_size: 0
    .kernarg_segment_size: 12
    .kernarg_segment_align: 8
    .sgpr_count: 8
    .vgpr_count: 7
...
.end_amdgpu_metadata
