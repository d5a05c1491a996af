// Kernels that give a compiler's hazard recognizer work on every target.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS(name) __has_builtin(__builtin_amdgcn_##name)
#define ID __builtin_amdgcn_workitem_id_x()

static void sync(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__kernel void softmax(__global float *data, int rounds, float scale) {
  __local float shared[256];
  float sum = 0;
  for (int i = 0; i < rounds; i++) {
    float e = __builtin_amdgcn_exp2f(data[i * 256 + ID] * scale);
    shared[ID] = e;
    sync();
    sum += __builtin_amdgcn_rcpf(e + shared[ID ^ 1]) * __builtin_amdgcn_logf(sum + 2);
    if (sum > scale) data[ID] = __builtin_amdgcn_sqrtf(sum) / e;
    sync();
  }
  data[ID] = sum;
}

__kernel void halves(__global half4 *data, half scale) {
  half4 v = data[ID];
  v.x = __builtin_elementwise_exp2(v.y) + v.z;
  v.y = __builtin_elementwise_sqrt(v.w * scale) > v.x ? v.y : v.z;
  v.z = __builtin_elementwise_log2(v.x) * __builtin_elementwise_exp2(v.w);
  data[ID] = v / v.wzyx;
}

__kernel void divide(__global ulong *whole, __global double *real, ulong by, int rounds) {
  ulong w = whole[ID];
  double r = real[ID];
  for (int i = 0; i < rounds && w > by; i++) {
    w = w / by + (w << (i + ID)) % (uint)rounds;
    r = i & 1 ? r / (double)w : __builtin_sqrt(r);
  }
  whole[ID] = w, real[ID] = r;
}

__attribute__((noinline)) float called(float x, int n) {
  while (x > n) x = __builtin_amdgcn_rsqf(x) - __builtin_amdgcn_readfirstlane(n--);
  return x;
}

__kernel void calls(__global float *data, int n) { data[ID] = called(data[ID], n) + called(n, ID); }

__kernel void lanes(__global int *data, int n) {
  int v = data[ID];
  for (int i = 0; i < n; i++) {
    v += __builtin_amdgcn_readlane(v, i) + __builtin_amdgcn_mov_dpp(v, 0xb1, 15, 15, true);
#if HAS(permlanex16)
    if (v > i) v = __builtin_amdgcn_permlanex16(v, v, n, i, false, false);
#endif
  }
  data[ID] = v;
}

typedef _Float16 f16x4 __attribute__((ext_vector_type(4)));
typedef _Float16 f16x8 __attribute__((ext_vector_type(8)));
typedef _Float16 f16x16 __attribute__((ext_vector_type(16)));

#if HAS(wmma_f32_16x16x32_f16)
#define MULTIPLY(a, b, c) __builtin_amdgcn_wmma_f32_16x16x32_f16(0, a, 0, b, 0, c, 0, 0)
typedef f16x16 Factor;
typedef float8 Sum;
#elif HAS(wmma_f32_16x16x16_f16_w32_gfx12)
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
typedef f16x8 Factor;
typedef float8 Sum;
#elif HAS(wmma_f32_16x16x16_f16_w64_gfx12)
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w64_gfx12
typedef f16x4 Factor;
typedef float4 Sum;
#elif HAS(wmma_f32_16x16x16_f16_w32)
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
typedef f16x16 Factor;
typedef float8 Sum;
#elif HAS(wmma_f32_16x16x16_f16_w64)
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w64
typedef f16x16 Factor;
typedef float4 Sum;
#elif HAS(mfma_f32_16x16x16f16)
#define MULTIPLY(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
typedef f16x4 Factor;
typedef float4 Sum;
#endif

#ifdef MULTIPLY
// One product's result is a factor of the next, and goes through a transcendental.
__kernel void chained(__global Factor *factors, __global Sum *sums, int rounds) {
  union { Sum sums[2]; Factor factor; } last = {{sums[ID], sums[ID + 64]}};
  Sum total = 0;
  for (int i = 0; i < rounds; i++) {
    Factor a = factors[i * 64 + ID];
    last.sums[0] = MULTIPLY(a, a, last.sums[0]);
    total = MULTIPLY(last.factor, a, total);
    total.x = __builtin_amdgcn_exp2f(total.y + 1) * total.z;
    sync();
  }
  sums[ID] = total;
}
#endif
