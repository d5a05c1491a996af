"""Compiles one kernel with Triton for an AMD target, with no GPU, and prints the path of its assembly.

usage: kernels.py KERNEL ARCH WAVE_SIZE M N K WARPS STAGES
"""

import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def matmul(left, right, out, width, depth, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    m = tl.program_id(0) * M + tl.arange(0, M)
    n = tl.program_id(1) * N + tl.arange(0, N)
    k = tl.arange(0, K)
    left += m[:, None] * depth + k[None, :]
    right += k[:, None] * width + n[None, :]
    product = tl.zeros((M, N), tl.float32)
    for _ in range(tl.cdiv(depth, K)):
        a = tl.load(left)
        b = tl.load(right)
        product = tl.dot(a, b, product)
        left += K
        right += K * width
    tl.store(out + m[:, None] * width + n[None, :], product.to(tl.float16))


@triton.jit
def attention(queries, keys, values, out, length, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    m = tl.program_id(0) * M + tl.arange(0, M)
    head = tl.arange(0, K)
    q = tl.load(queries + m[:, None] * K + head[None, :])
    peak = tl.full((M,), float("-inf"), tl.float32)
    mass = tl.zeros((M,), tl.float32)
    mix = tl.zeros((M, K), tl.float32)
    for first in range(0, length, N):
        n = first + tl.arange(0, N)
        scores = tl.dot(q, tl.load(keys + n[None, :] * K + head[:, None]))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp2(scores - new_peak[:, None])
        decay = tl.exp2(peak - new_peak)
        mass = mass * decay + tl.sum(weights, 1)
        v = tl.load(values + n[:, None] * K + head[None, :])
        mix = tl.dot(weights.to(tl.float16), v, mix * decay[:, None])
        peak = new_peak
    tl.store(out + m[:, None] * K + head[None, :], (mix / mass[:, None]).to(tl.float16))


name, arch = sys.argv[1:3]
wave_size, m, n, k, warps, stages = map(int, sys.argv[3:])
kernel = {"matmul": matmul, "attention": attention}[name]
tile = {"M": m, "N": n, "K": k}
sizes = ("width", "depth", "length")
signature = {arg: "constexpr" if arg in tile else "i32" if arg in sizes else "*fp16" for arg in kernel.arg_names}
aligned = {(i,): [["tt.divisibility", 16]] for i, arg in enumerate(signature) if arg not in tile}
compiled = triton.compile(
    triton.compiler.ASTSource(kernel, signature, tile, aligned),
    GPUTarget("hip", arch, wave_size),
    {"num_warps": warps, "num_stages": stages},
)
print(compiled.metadata_group[name + ".amdgcn"])
