// Ordinary kernels, each of which is right for the arguments that it is meant for. None may get an error.

#define KERNEL(size) extern "C" __attribute__((global, amdgpu_flat_work_group_size(size, size))) void
#define SHARED __attribute__((shared))
#define THREAD __builtin_amdgcn_workitem_id_x()

__attribute__((device)) inline void sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

KERNEL(256) tree_reduction(float *out, const float *in, int n) {
  int x = THREAD;
  SHARED float t[256];
  t[x] = in[x];
  sync();
  for (int s = n / 2; s > 0; s >>= 1) {
    if (x < s) t[x] += t[x + s];
    sync();
  }
  if (!x) out[0] = t[0];
}

KERNEL(256) double_buffered_scan(float *out, const float *in, int n) {
  int x = THREAD;
  SHARED float t[2][256];
  int p = 0;
  t[0][x] = in[x];
  sync();
  for (int s = 1; s < n; s *= 2) {
    t[1 - p][x] = t[p][x] + (x >= s ? t[p][x - s] : 0);
    p = 1 - p;
    sync();
  }
  out[x] = t[p][x];
}

KERNEL(256) bitonic_sort(int *out, int n) {
  int x = THREAD;
  SHARED int t[256];
  t[x] = out[x];
  sync();
  for (int k = 2; k <= n; k *= 2)
    for (int j = k / 2; j > 0; j /= 2) {
      int y = x ^ j;
      if (y > x) {
        int a = t[x], b = t[y];
        if (((x & k) == 0) == (a > b)) {
          t[x] = b;
          t[y] = a;
        }
      }
      sync();
    }
  out[x] = t[x];
}

KERNEL(256) histogram(int *out, const unsigned char *in, int n, int bins) {
  int x = THREAD;
  SHARED int t[64];
  for (int i = x; i < bins; i += 256) t[i] = 0;
  sync();
  for (int i = x; i < n; i += 256) __atomic_fetch_add(&t[in[i] % bins], 1, __ATOMIC_RELAXED);
  sync();
  for (int i = x; i < bins; i += 256) out[i] = t[i];
}

KERNEL(128) convolution(float *out, const float *in, const float *w, int r) {
  int x = THREAD;
  SHARED float t[128 + 6];
  SHARED float c[7];
  t[x] = in[x];
  if (x < 2 * r) t[128 + x] = in[128 + x];
  if (x <= 2 * r) c[x] = w[x];
  sync();
  float s = 0;
  for (int i = 0; i <= 2 * r; i++) s += c[i] * t[x + i];
  out[x] = s;
}

KERNEL(128) convolution_beside_another_array(float *out, const float *in, int r) {
  int x = THREAD;
  SHARED float t[128 + 2];
  SHARED float u[128];
  t[x] = in[x];
  if (x < 2) t[128 + x] = in[128 + x];
  sync();
  float s = 0;
  for (int i = 0; i < r; i++) s += t[x + i];
  u[x] = s;
  sync();
  out[x] = u[127 - x];
}

KERNEL(256) partial_sums(float *out, const float *in, int w) {
  int x = THREAD;
  SHARED float p[4];
  SHARED float q[256];
  if (x % 64 == 0) p[x / 64] = in[x];
  sync();
  float s = 0;
  for (int i = 0; i < w; i++) s += p[i];
  q[x] = s;
  sync();
  out[x] = q[255 - x];
}

KERNEL(256) rows_of_each_work_item(float *out, const float *in, int k) {
  int x = THREAD;
  SHARED float t[256 * 4];
  for (int i = 0; i < k; i++) t[x * 4 + i] = in[x * k + i];
  sync();
  float m = 0;
  for (int i = 0; i < k; i++) m += t[(255 - x) * 4 + i];
  out[x] = m;
}

KERNEL(256) private_scratchpad(float *out, const float *in, int k, int j) {
  int x = THREAD;
  SHARED float t[256][2];
  for (int i = 0; i < k; i++) t[x][i] = in[x * k + i];
  asm volatile("" ::: "memory");
  float m = 0;
  for (int i = 0; i < j; i++) m = m * m + t[x][i];
  out[x] = m;
}

KERNEL(256) matmul_with_a_short_last_tile(float *out, const float *a, const float *b, int depth) {
  int x = THREAD;
  int tx = x % 16, ty = x / 16;
  SHARED float A[16][16], B[16][16];
  float s = 0;
  for (int k0 = 0; k0 < depth; k0 += 16) {
    A[ty][tx] = a[ty * depth + k0 + tx];
    B[ty][tx] = b[(k0 + ty) * 16 + tx];
    sync();
    int e = depth - k0 < 16 ? depth - k0 : 16;
    for (int k = 0; k < e; k++) s += A[ty][k] * B[k][tx];
    sync();
  }
  out[x] = s;
}

KERNEL(64) matmul_with_a_given_depth(float *out, const float *a, const float *b, int depth, int e) {
  int x = THREAD;
  int tx = x % 16, ty = x / 16;
  SHARED float A[4][4], B[4][16];
  float s = 0;
  for (int k0 = 0; k0 < depth; k0 += 4) {
    if (tx < 4) A[ty][tx] = a[ty * depth + k0 + tx];
    B[ty][tx] = b[(k0 + ty) * 16 + tx];
    sync();
    for (int k = 0; k < e; k++) s += A[ty][k] * B[k][tx];
    sync();
  }
  out[x] = s;
}

KERNEL(128) walk_downwards(float *out, const float *in, int n) {
  int x = THREAD;
  SHARED struct {
    float u[8][128], t[5][128];
  } l;
  for (int i = 0; i < 5; i++) l.t[i][x] = in[i * 128 + x];
  sync();
  float s = 0;
  for (int i = 0; i < n; i++) s = s * s + l.t[4 - i][127 - x];
  for (int i = 0; i < 8; i++) l.u[i][x] = s + i;
  sync();
  out[x] = l.u[n][127 - x];
}

KERNEL(128) two_unknown_loops(float *out, const float *in, int n, int m) {
  int x = THREAD;
  SHARED float t[3][3];
  if (x < 9) t[x / 3][x % 3] = in[x];
  sync();
  float s = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) s += t[i][j] * in[i * m + j + x];
  out[x] = s;
}

KERNEL(128) known_loop_in_an_unknown_one(float *out, const float *in, int n) {
  int x = THREAD;
  SHARED float t[3][4];
  if (x < 12) t[x / 4][x % 4] = in[x];
  sync();
  float s = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 4; j++) s += t[i][j] * in[i * 4 + j + x];
  out[x] = s;
}

KERNEL(128) walk_in_steps_of_two(float *out, const float *in, int n) {
  int x = THREAD;
  SHARED float t[6];
  if (x < 6) t[x] = in[x];
  sync();
  float s = 0;
  for (int i = 0; i < n; i += 2) s += t[i] * t[i + 1];
  out[x] = s;
}

KERNEL(128) linear_search(int *out, const int *in, int n) {
  int x = THREAD;
  SHARED int t[5];
  if (x < 5) t[x] = in[x];
  sync();
  int i = 0;
  while (i < n && t[i] < x) i++;
  out[x] = i;
}

KERNEL(128) walk_over_halves(_Float16 *out, const _Float16 *in, int n) {
  int x = THREAD;
  SHARED _Float16 t[6];
  SHARED _Float16 u[128];
  if (x < 6) t[x] = in[x];
  sync();
  _Float16 s = 0;
  for (int i = 0; i < n; i++) s += t[i];
  u[x] = s;
  sync();
  out[x] = u[127 - x];
}

KERNEL(128) walk_over_bytes(int *out, const char *in, int n) {
  int x = THREAD;
  SHARED struct {
    char t[12];
    int u[128];
  } l;
  if (x < 12) l.t[x] = in[x];
  sync();
  int s = 0;
  for (int i = 0; i < n; i++) s += l.t[i];
  l.u[x] = s;
  sync();
  out[x] = l.u[127 - x];
}

KERNEL(128) three_stages(float *out, const float *in, int n) {
  int x = THREAD;
  SHARED float t[3][128];
  for (int i = 0; i < n; i++) {
    t[i % 3][x] = in[i * 128 + x];
    sync();
    out[i * 128 + x] = t[i % 3][127 - x];
  }
}

KERNEL(256) tile_of_each_wave(float *out, const float *in, int n) {
  int x = THREAD;
  SHARED float t[4][3][64];
  int w = x / 64, l = x % 64;
  for (int i = 0; i < n; i++) t[w][i][l] = in[i * 256 + x];
  asm volatile("" ::: "memory");
  float s = 0;
  for (int i = 0; i < n; i++) s = s * s + t[w][i][l];
  out[x] = s;
}

KERNEL(256) barrier_under_a_weaker_test(float *out, const float *in, int n) {
  int x = THREAD;
  SHARED float t[256];
  t[x] = in[x];
  if (n > 64) sync();
  if (n > 128)
    out[x] = t[255 - x];
  else
    out[x] = t[x];
}

KERNEL(256) no_barrier_after_the_last_trip(float *out, const float *in, int n) {
  int x = THREAD;
  SHARED float t[256];
  for (int i = 0; i < n; i++) {
    t[x] = in[i * 256 + x];
    sync();
    out[i * 256 + x] = t[255 - x];
    if (i + 1 < n) sync();
  }
}

KERNEL(256) no_barrier_before_the_first_trip(float *out, const float *in, int n) {
  int x = THREAD;
  SHARED float t[256];
  for (int i = 0; i < n; i++) {
    if (i) sync();
    t[x] = in[i * 256 + x];
    sync();
    out[i * 256 + x] = t[255 - x];
  }
}

KERNEL(256) double_buffer_with_a_tail(float *out, const float *in, int n) {
  int x = THREAD;
  SHARED float t[2][256];
  t[0][x] = in[x];
  sync();
  float s = 0;
  int i = 0;
  for (; i < n - 1; i++) {
    t[(i + 1) & 1][x] = in[(i + 1) * 256 + x];
    s += t[i & 1][255 - x];
    sync();
  }
  s += t[i & 1][255 - x];
  t[(i + 1) & 1][x] = s;
  sync();
  out[x] = t[(i + 1) & 1][x ^ 128];
}

KERNEL(256) work_queue(int *out, int *g, int n) {
  int x = THREAD;
  SHARED int job;
  for (;;) {
    if (!x) job = __atomic_fetch_add(g, 1, __ATOMIC_RELAXED);
    sync();
    int j = job;
    sync();
    if (j >= n) break;
    out[j * 256 + x] = j;
  }
}

KERNEL(128) triangular_solve(float *out, const float *l, int n) {
  int x = THREAD;
  SHARED float b[128];
  b[x] = out[x];
  for (int k = 0; k < n; k++) {
    sync();
    if (x > k) b[x] -= l[k * 128 + x] * b[k];
  }
  out[x] = b[x];
}

KERNEL(128) odd_even_sort(int *out, int n) {
  int x = THREAD;
  SHARED int t[256];
  t[x] = out[x];
  t[x + 128] = out[x + 128];
  sync();
  for (int p = 0; p < n; p++) {
    int i = 2 * x + (p & 1);
    if (i + 1 < 256 && t[i] > t[i + 1]) {
      int v = t[i];
      t[i] = t[i + 1];
      t[i + 1] = v;
    }
    sync();
  }
  out[x] = t[x];
}
