// The kernel that the page opens on. Its faults are there to be found.

export const exampleKernel = `\
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
tile_product:
  s_load_dwordx4 s[4:7], s[0:1], 0
  v_lshlrev_b32 v1, 4, v0       ; write along rows
  v_and_b32 v2, 15, v0          ; read down columns
  v_and_b32 v3, 48, v0
  v_lshl_add_u32 v2, v2, 7, v3  ; 128 bytes a row
  v_mov_b64 v[20:21], 0
  v_mov_b64 v[22:23], 0
  s_mov_b32 s8, 16
  s_waitcnt lgkmcnt(0)
.Lnext_tile:
  global_load_dwordx4 v[4:7], v1, s[4:5]
  s_add_u32 s4, s4, 4096
  s_addc_u32 s5, s5, 0
  s_waitcnt vmcnt(0)
  ds_write_b128 v1, v[4:7]
  s_waitcnt lgkmcnt(0)
  s_barrier
  ds_read_b128 v[8:11], v2
  ds_read_b128 v[12:15], v2 offset:2048
  s_waitcnt lgkmcnt(1)
  v_mfma_f32_16x16x16_f16 v[20:23], v[8:9], v[10:11], v[20:23]
  v_mfma_f32_16x16x16_f16 v[20:23], v[12:13], v[14:15], v[20:23]
  s_barrier
  s_sub_u32 s8, s8, 1
  s_cmp_lg_u32 s8, 0
  s_cbranch_scc1 .Lnext_tile
  s_nop 2
  global_store_dwordx4 v1, v[20:23], s[6:7]
  s_endpgm

.amdhsa_kernel tile_product
  .amdhsa_group_segment_fixed_size 4096
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 24
  .amdhsa_next_free_sgpr 9
  .amdhsa_accum_offset 24
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: tile_product
    .symbol: tile_product.kd
    .reqd_workgroup_size: [256, 1, 1]
    .max_flat_workgroup_size: 256
    .wavefront_size: 64
    .group_segment_fixed_size: 4096
    .private_segment_fixed_size: 0
    .kernarg_segment_size: 16
    .kernarg_segment_align: 8
    .sgpr_count: 9
    .vgpr_count: 24
.end_amdgpu_metadata
`;
