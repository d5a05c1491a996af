"""Compiles tiles' trips through the LDS with Gluon: a store in one register layout, and a load in another.

Reads a JSON list of trips from the file that is its argument, and prints a line of JSON for each.
"""

import json
import os
import pathlib
import re
import sys

import triton
from triton.backends.compiler import GPUTarget
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon._runtime import GluonASTSource


@gluon.jit
def offsets(ROWS: gl.constexpr, COLS: gl.constexpr, LAYOUT: gl.constexpr):
    rows = gl.arange(0, ROWS, gl.SliceLayout(1, LAYOUT))
    cols = gl.arange(0, COLS, gl.SliceLayout(0, LAYOUT))
    return rows[:, None] * COLS + cols[None, :]


@gluon.jit
def trip(
    source,
    result,
    ROWS: gl.constexpr,
    COLS: gl.constexpr,
    STORE: gl.constexpr,
    SHARED: gl.constexpr,
    LOAD: gl.constexpr,
):
    values = gl.load(source + offsets(ROWS, COLS, STORE))
    tile = gl.allocate_shared_memory(values.dtype, [ROWS, COLS], SHARED, values)
    loaded = tile.load(LOAD)
    # Without a barrier, the reads sink under the mask of the store, and only some waves make them.
    gl.thread_barrier()
    gl.store(result + offsets(ROWS, COLS, LOAD), loaded)


def build(given):
    names = vars(gl) | vars(gl.amd)
    target = GPUTarget("hip", given["Arch"], given["WaveSize"])
    # Gluon has no class for some shared layouts. One that is given as the IR has it replaces a stand-in there.
    in_ir = given["Shared"] if given["Shared"].startswith("#") else None
    if in_ir:
        given["Shared"] = "SwizzledSharedLayout(1, 1, 1, [1, 0])"
    constants = {"ROWS": given["Rows"], "COLS": given["Cols"]}
    constants |= {name.upper(): eval(given[name], names) for name in ("Store", "Shared", "Load")}
    pointer = {1: "*i8", 2: "*fp16", 4: "*fp32", 8: "*fp64"}[given["ElementBytes"]]
    signature = {"source": pointer, "result": pointer} | dict.fromkeys(constants, "constexpr")
    source = GluonASTSource(trip, signature, constants, {(i,): [["tt.divisibility", 16]] for i in range(2)})
    kernel = triton.compile(source, target, {"num_warps": given["Warps"]})
    if in_ir:
        path = pathlib.Path(sys.argv[1]).with_suffix(".ttgir")
        path.write_text(re.sub(r"(?m)^#shared = .*", "#shared = " + in_ir, kernel.asm["ttgir"]))
        kernel = triton.compile(str(path), target)
    return {"Assembly": kernel.asm["amdgcn"], "IR": kernel.asm["ttgir"], "SharedBytes": kernel.metadata.shared}


def main():
    with open(sys.argv[1]) as file:
        trips = json.load(file)
    triton.runtime.cache.triton_key()  # It hashes the whole library, which the children then need not.
    for given in trips:
        # Triton aborts on some layouts, so each is compiled in a child.
        if os.fork() == 0:
            print(json.dumps(build(given)), flush=True)
            os._exit(0)
        if os.wait()[1] != 0:
            print("{}", flush=True)


main()
