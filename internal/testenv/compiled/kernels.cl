// Kernels that make clang use many kinds of instruction on every GPU. They compute nothing useful.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define TID __builtin_amdgcn_workitem_id_x()
#define GID (__builtin_amdgcn_workgroup_id_x() * 256 + TID)
#define KERNEL __kernel __attribute__((reqd_work_group_size(256, 1, 1))) void
#define HAS(name) __has_builtin(__builtin_amdgcn_##name)

static void sync(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

KERNEL softmax(global float *out, global const float4 *in, int n, float scale) {
  local float partial[256];
  float most = -1e30f, sum = 0;
  for (int i = TID; i < n; i += 256) {
    float4 x = in[i] * scale;
    most = __builtin_fmaxf(__builtin_fmaxf(most, x.x), __builtin_fmaxf(__builtin_fabsf(x.y), -x.z));
    sum = sum * __builtin_amdgcn_exp2f(x.w - most) + __builtin_amdgcn_exp2f(x.x - most) * __builtin_amdgcn_rsqf(x.y);
  }
  partial[TID] = sum;
  for (int step = 128; step > 0; step /= 2) {
    sync();
    if (TID < step)
      partial[TID] += partial[TID + step];
  }
  sync();
  out[GID] = __builtin_amdgcn_logf(sum) / partial[0] + __builtin_amdgcn_sinf(most) * 3.25f + __builtin_sqrtf(sum);
}

KERNEL integers(global ulong *out, global const uint *in, uint divisor, ulong wide, int count) {
  uint x = in[GID], y = in[GID + 1000];
  ulong total = (wide << (x & 63)) + (wide >> (y & 31)) + (ulong)x * y;
  for (int i = 0; i < count; i++) {
    uint uniform = __builtin_amdgcn_readfirstlane(x) + i;
    x = x / divisor + (y % (uniform | 1)) + __builtin_popcount(x) + __builtin_clz(y | 1);
    y = x > uniform ? y ^ 0x12345678 : (y << 3) + (x >> 5 & 0x7f);
    total += y > 77 ? total / (x | 1) : in[uniform & 1023];
  }
  out[GID] = total;
}

KERNEL narrow(global half2 *pairs, global half *halves, global uchar4 *bytes, global short *shorts) {
  half2 p = pairs[GID], q = pairs[GID + 64];
  half h = halves[GID];
  uchar4 b = bytes[GID];
  short s = shorts[GID];
  pairs[GID] = p * q + (half2)(h, -h) + p.yx;
  halves[GID] = h > p.y ? h * q.y + 1.5h : (half)(1.0f / (float)h + b.y);
  bytes[GID] = b.wzyx + (uchar4)(s, b.x * b.z, s >> 3, 7);
  shorts[GID] = (short)(s * b.w + 300) < 5 ? s : (short)p.x;
}

KERNEL pairs(global float2 *data, float scale, float2 shift) {
  data[GID] = (data[GID] * scale + data[TID]) * data[GID + 9] + shift;
}

KERNEL doubles(global double *data, double factor) {
  double x = data[GID], y = data[GID + 17];
  data[GID] = x < y ? x / y + 0.1 : __builtin_fma(x, factor, -y) * __builtin_sqrt(y) + (float)x + (int)y;
}

KERNEL atomics(global int *counts, global long *wide, global float *sums) {
  local int bins[64];
  local ushort small[512];
  local uint4 rows[256];
  int x = counts[GID];
  bins[TID % 64] = 0;
  small[TID] = x;
  rows[TID] = (uint4)(x, TID, x * 3, 9);
  sync();
  int old = __sync_fetch_and_add(&bins[x & 63], 1) + __sync_val_compare_and_swap(&bins[TID & 63], x, 5);
  __sync_fetch_and_or(&counts[old & 255], small[255 - TID]);
  wide[GID] = __sync_fetch_and_add(&wide[x & 7], rows[TID ^ 5].x + rows[TID ^ 5].w + rows[TID ^ 9].y);
  sums[GID] = __builtin_nontemporal_load(&sums[x]);
}

KERNEL lanes(global int *data, int lane) {
  int x = data[GID];
  x += __builtin_amdgcn_update_dpp(0, x, 0x111, 0xf, 0xf, true);
  x ^= __builtin_amdgcn_update_dpp(x, x * 3, 0xb1, 0xf, 0xe, false);
  x += __builtin_amdgcn_ds_swizzle(x, 0x041f) + __builtin_amdgcn_ds_bpermute(TID * 4 + 4, x);
  x += __builtin_amdgcn_readlane(x, lane) + __builtin_amdgcn_s_getreg(0xf801);
#if HAS(permlane16)
  if (x > lane)
    x += __builtin_amdgcn_permlanex16(x, x + 1, 0x76543210, 0xfedcba98, false, false);
  x += __builtin_amdgcn_mov_dpp8(x, 0x53977);
#endif
#if HAS(sdot4)
  x = __builtin_amdgcn_sdot4(x, data[TID], x, false);
#endif
#if HAS(udot4)
  x = __builtin_amdgcn_udot4(x, data[TID + 1], 3, true);
#endif
  __builtin_amdgcn_s_sleep(2);
  data[GID] = x;
}

KERNEL spaces(global float *data, global const int *indexes, int useLocal) {
  local float tile[256];
  float own[40];
  __amdgpu_buffer_rsrc_t buffer = __builtin_amdgcn_make_buffer_rsrc((void *)data, 0, 1 << 20, 0x27000);
  for (int i = 0; i < 40; i++)
    own[i] = __builtin_astype(__builtin_amdgcn_raw_buffer_load_b32(buffer, TID * 4 + 16, i * 1024, 0), float);
  tile[TID] = own[indexes[GID] % 40];
  sync();
  volatile float *either = useLocal ? (float *)tile : (float *)data;
  uint4 wide = __builtin_amdgcn_raw_buffer_load_b128(buffer, TID * 16, 0, 1);
  wide.x += either[255 - TID];
  __builtin_amdgcn_raw_buffer_store_b128(wide, buffer, TID * 16 + 64, useLocal, 0);
}

#if HAS(mfma_f32_16x16x16f16)
#define MULTIPLY(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
typedef half4 fragment;
typedef float4 accumulator;
#elif HAS(wmma_f32_16x16x32_f16)
#define MULTIPLY(a, b, c) __builtin_amdgcn_wmma_f32_16x16x32_f16(false, a, false, b, 0, c, false, false)
typedef half16 fragment;
typedef float8 accumulator;
#elif defined(__GFX12__) && WAVE == 32
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
typedef half8 fragment;
typedef float8 accumulator;
#elif defined(__GFX12__)
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w64_gfx12
typedef half4 fragment;
typedef float4 accumulator;
#elif defined(__GFX11__) && WAVE == 32
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
typedef half16 fragment;
typedef float8 accumulator;
#elif defined(__GFX11__)
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w64
typedef half16 fragment;
typedef float4 accumulator;
#endif

#ifdef MULTIPLY
KERNEL gemm(global accumulator *out, global const fragment *a, global const fragment *b, int steps) {
  local fragment tiles[2][256];
  accumulator sums[4] = {0, 0, 0, 0};
  for (int k = 0; k < steps; k++) {
    tiles[0][TID] = a[k * 256 + TID];
    tiles[1][TID] = b[k * 256 + TID];
    sync();
    for (int i = 0; i < 4; i++)
      sums[i] = MULTIPLY(tiles[0][TID ^ i * 16], tiles[1][TID ^ i * 32], sums[i]);
    sync();
  }
  // One product's result is the next one's factor, and a transcendental's input.
  union { accumulator sums[2]; fragment factor; } both = {{sums[0], sums[1]}};
  sums[2] = MULTIPLY(both.factor, a[TID], sums[2]);
  sums[3].x = __builtin_amdgcn_exp2f(sums[2].y);
  out[GID] = sums[2] * sums[3] + sums[1];
}
#endif
