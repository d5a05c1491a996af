"""Compiles a 128 x 128 x 64 matmul with Gluon, with no GPU, once for each pair of shared layouts.

Its register layouts are those that Triton chooses for that tile. It prints each kernel's assembly and LDS as JSON.

usage: gluon_matmul.py ARCH LEFT RIGHT [LEFT RIGHT ...]
"""

import json
import sys

import triton
from triton.backends.compiler import GPUTarget
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon._runtime import GluonASTSource


@gluon.jit
def offsets(ROWS: gl.constexpr, COLS: gl.constexpr, LAYOUT: gl.constexpr, stride):
    row = gl.arange(0, ROWS, gl.SliceLayout(1, LAYOUT))
    col = gl.arange(0, COLS, gl.SliceLayout(0, LAYOUT))
    return row[:, None] * stride + col[None, :]


@gluon.jit
def matmul(left, right, out, depth, LEFT: gl.constexpr, RIGHT: gl.constexpr, MATRIX: gl.constexpr, LANES: gl.constexpr):
    LOAD_LEFT: gl.constexpr = gl.BlockedLayout([1, 8], [LANES // 8, 8], [4, 1], [1, 0])
    LOAD_RIGHT: gl.constexpr = gl.BlockedLayout([1, 8], [LANES // 16, 16], [4, 1], [1, 0])
    a = gl.allocate_shared_memory(gl.float16, [128, 64], LEFT)
    b = gl.allocate_shared_memory(gl.float16, [64, 128], RIGHT)
    product = gl.zeros([128, 128], gl.float32, MATRIX)
    for step in range(0, depth, 64):
        a.store(gl.load(left + step + offsets(128, 64, LOAD_LEFT, depth)))
        b.store(gl.load(right + step * 128 + offsets(64, 128, LOAD_RIGHT, 128)))
        x = a.load(gl.DotOperandLayout(0, MATRIX, 8))
        y = b.load(gl.DotOperandLayout(1, MATRIX, 8))
        product = gl.amd.cdna4.mfma(x, y, product) if LANES == 64 else gl.amd.rdna4.wmma(x, y, product)
    gl.store(out + offsets(128, 128, MATRIX, 128), product.to(gl.float16))


arch, layouts = sys.argv[1], [eval(text, vars(gl)) for text in sys.argv[2:]]
lanes, matrix = {
    "gfx950": (64, gl.amd.AMDMFMALayout(4, [32, 32, 16], True, [2, 2])),
    "gfx1201": (32, gl.amd.AMDWMMALayout(2, True, [2, 2])),
}[arch]
kernels = []
for first, second in zip(layouts[::2], layouts[1::2], strict=True):
    constants = {"LEFT": first, "RIGHT": second, "MATRIX": matrix, "LANES": lanes}
    signature = {"left": "*fp16", "right": "*fp16", "out": "*fp16", "depth": "i32"}
    aligned = {(i,): [["tt.divisibility", 16]] for i in range(len(signature))}
    source = GluonASTSource(matmul, signature | dict.fromkeys(constants, "constexpr"), constants, aligned)
    compiled = triton.compile(source, GPUTarget("hip", arch, lanes), {"num_warps": 4})
    kernels.append({"assembly": compiled.asm["amdgcn"], "shared": compiled.metadata.shared})
json.dump(kernels, sys.stdout)
