// Transposes a matrix of floats through the LDS, a 32 x 32 tile for each workgroup of 256.
// It uses clang's builtins in place of HIP's headers, so that it compiles without ROCm.

#ifndef AT
#define AT(row, col) ((row) * 128 + (col) * 4)  // the byte of the tile that holds an element
#endif

extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256))) void transpose(const float *in, float *out, int size) {
  __attribute__((shared, aligned(16))) char tile[32 * 128];
  int x = __builtin_amdgcn_workitem_id_x() % 32, y = __builtin_amdgcn_workitem_id_x() / 32;
  int top = __builtin_amdgcn_workgroup_id_y() * 32, left = __builtin_amdgcn_workgroup_id_x() * 32;

  for (int row = y; row < y + 32; row += 8)
    *(float *)(tile + AT(row, x)) = in[(top + row) * size + left + x];
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  for (int col = y; col < y + 32; col += 8)
    out[(left + col) * size + top + x] = *(float *)(tile + AT(x, col));
}
