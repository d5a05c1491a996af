// Kernels whose LDS arrays take a remap from the command line. Define the name of one, and its sizes.
// REMAP_A(offset) places the bytes of the first array, which is EXTRA_A bytes longer; the second has B's.
#define KERNEL(items) extern "C" __attribute__((global, amdgpu_flat_work_group_size(items, items))) void
#define DEVICE static inline __attribute__((device, always_inline))
#define ID __builtin_amdgcn_workitem_id_x()
#define UNROLLED _Pragma("unroll")
#define VECTOR(type, count) type __attribute__((ext_vector_type(count)))
typedef _Float16 half;
typedef VECTOR(half, 4) half4;
typedef VECTOR(half, 8) half8;
typedef VECTOR(float, 4) float4;
typedef VECTOR(float, 8) float8;

#define ARRAYS(first, second) \
  __attribute__((shared, aligned(16))) struct { char a[(first) + EXTRA_A]; alignas(16) char b[(second) + EXTRA_B]; } lds
DEVICE unsigned remap_a(unsigned offset) { return REMAP_A(offset); }
DEVICE unsigned remap_b(unsigned offset) { return REMAP_B(offset); }
#define A(type, offset) (*(type *)(lds.a + remap_a(offset)))
#define B(type, offset) (*(type *)(lds.b + remap_b(offset)))

DEVICE void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

#ifdef GEMM // M x N x K, on DOWN x ACROSS waves, with rows of PITCH bytes and STAGES copies of each tile
#if defined(__GFX12__)
#define WAVE 32
typedef float8 sum_t;
typedef half8 fragment;
#define FRAGMENT(array, row) array(half8, row + lane / 16 * 16)
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
#elif defined(__GFX11__)
#define WAVE 32
typedef float8 sum_t;
typedef VECTOR(half, 16) fragment;
#define FRAGMENT(array, row) __builtin_shufflevector(array(half8, row), array(half8, row + 16), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#elif defined(WIDE) // 16 bytes a read
#define WAVE 64
#define DEPTH 32
typedef float4 sum_t;
typedef half8 fragment;
#define FRAGMENT(array, row) array(half8, row + lane / 16 * 16)
#define MULTIPLY(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a.hi, b.hi, __builtin_amdgcn_mfma_f32_16x16x16f16(a.lo, b.lo, c, 0, 0, 0), 0, 0, 0)
#else
#define WAVE 64
typedef float4 sum_t;
typedef half4 fragment;
#define FRAGMENT(array, row) array(half4, row + lane / 16 * 8)
#define MULTIPLY(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
#endif
#ifndef DEPTH
#define DEPTH 16
#endif
#ifndef PITCH
#define PITCH (2 * K)
#endif
#ifndef STAGES
#define STAGES 1
#endif
#ifndef STORE
#define STORE half8
#endif
#ifdef HALVED // each store in two pieces
#define PUT(array, offset, value) { half8 both = value; array(half4, offset) = both.lo; array(half4, offset + 8) = both.hi; }
#else
#define PUT(array, offset, value) array(STORE, offset) = value
#endif

KERNEL(DOWN * ACROSS * WAVE) gemm(const STORE *__restrict left, const STORE *__restrict right, sum_t *__restrict out, unsigned steps) {
  ARRAYS(STAGES * M * PITCH, STAGES * N * PITCH);
  constexpr unsigned items = DOWN * ACROSS * WAVE, chunks = 2 * K / sizeof(STORE), rows = M / DOWN / 16, cols = N / ACROSS / 16;
  unsigned lane = ID % WAVE, wave = ID / WAVE;
  sum_t sums[rows][cols] = {};
#pragma nounroll
  for (unsigned step = 0; step < steps; step++) {
    unsigned a = step % STAGES * M * PITCH, b = step % STAGES * N * PITCH;
    UNROLLED for (unsigned i = 0; i < M * chunks / items; i++) {
      unsigned chunk = i * items + ID;
      PUT(A, a + chunk / chunks * PITCH + chunk % chunks * sizeof(STORE), left[step * M * chunks + chunk]);
    }
    UNROLLED for (unsigned i = 0; i < N * chunks / items; i++) {
      unsigned chunk = i * items + ID;
      PUT(B, b + chunk / chunks * PITCH + chunk % chunks * sizeof(STORE), right[step * N * chunks + chunk]);
    }
    barrier();
    UNROLLED for (unsigned k = 0; k < K; k += DEPTH)
      UNROLLED for (unsigned i = 0; i < rows; i++)
        UNROLLED for (unsigned j = 0; j < cols; j++) {
          fragment x = FRAGMENT(A, a + ((wave / ACROSS * rows + i) * 16 + lane % 16) * PITCH + 2 * k);
          fragment y = FRAGMENT(B, b + ((wave % ACROSS * cols + j) * 16 + lane % 16) * PITCH + 2 * k);
          sums[i][j] = MULTIPLY(x, y, sums[i][j]);
        }
    if (STAGES == 1) barrier();
  }
  UNROLLED for (unsigned i = 0; i < rows * cols; i++) out[i * items + ID] = sums[i / cols][i % cols];
}
#endif

#ifdef SCALAR_GEMM // 64 x 64 x K floats with no matrix unit. It reads single elements, which the compiler gathers into vectors.
KERNEL(256) scalar_gemm(const float *__restrict left, const float *__restrict right, float *__restrict out, unsigned steps) {
  ARRAYS(64 * K * 4, 64 * K * 4);
  float sums[4][4] = {};
#pragma nounroll
  for (unsigned step = 0; step < steps; step++) {
    UNROLLED for (unsigned i = ID; i < ID + 64 * K; i += 256) {
      A(float, i * 4) = left[step * 64 * K + i];
      B(float, i * 4) = right[step * 64 * K + i];
    }
    barrier();
    UNROLLED for (unsigned k = 0; k < K; k++)
      UNROLLED for (unsigned i = 0; i < 16; i++)
        sums[i / 4][i % 4] += A(float, ((ID % 4 + ID / 64 * 4 + i / 4 * 16) * K + k) * 4) * B(float, ((ID / 4 % 16 + i % 4 * 16) * K + k) * 4);
    barrier();
  }
  UNROLLED for (unsigned i = 0; i < 16; i++) out[i * 256 + ID] = sums[i / 4][i % 4];
}
#endif

#ifdef TRANSPOSE // SIDE x SIDE elements of TYPE, written WIDTH at a time
typedef VECTOR(TYPE, WIDTH) piece;
KERNEL(256) transpose(const piece *__restrict in, TYPE *__restrict out) {
  ARRAYS(SIDE * SIDE * sizeof(TYPE), 16);
  UNROLLED for (unsigned i = 0; i < SIDE * SIDE / WIDTH / 256; i++) A(piece, (i * 256 + ID) * sizeof(piece)) = in[i * 256 + ID];
  barrier();
  UNROLLED for (unsigned i = 0; i < SIDE * SIDE / 256; i++) {
    unsigned element = i * 256 + ID;
    out[element] = A(TYPE, (element % SIDE * SIDE + element / SIDE) * sizeof(TYPE));
  }
}
#endif

#ifdef TREE_SUM // of 512 values of TYPE, with the stride doubling at each step
KERNEL(256) tree_sum(const TYPE *__restrict in, TYPE *__restrict out) {
  ARRAYS(512 * sizeof(TYPE), 16);
  A(TYPE, ID * sizeof(TYPE)) = in[ID];
  A(TYPE, (ID + 256) * sizeof(TYPE)) = in[ID + 256];
  barrier();
  UNROLLED for (unsigned stride = 1; stride < 512; stride *= 2) {
    unsigned i = 2 * stride * ID;
    if (i < 512) A(TYPE, i * sizeof(TYPE)) += A(TYPE, (i + stride) * sizeof(TYPE));
    barrier();
  }
  if (ID == 0) *out = A(TYPE, 0);
}
#endif

#ifdef ROW_SUMS // each of 64 work-items adds up a row of LENGTH floats, in a loop
KERNEL(64) row_sums(const float *__restrict in, float *__restrict out) {
  ARRAYS(64 * LENGTH * 4, 16);
#pragma nounroll
  for (unsigned i = 0; i < LENGTH; i++) A(float, (i * 64 + ID) * 4) = in[i * 64 + ID];
  barrier();
  float sum = 0;
#pragma nounroll
  for (unsigned i = 0; i < LENGTH; i++) sum += A(float, (ID * LENGTH + i) * 4);
  out[ID] = sum;
}
#endif
