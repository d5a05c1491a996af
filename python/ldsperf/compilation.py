"""Compiles a Triton kernel as a launch would, for a GPU that need not be there."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import triton
from triton.backends.amd.compiler import HIPBackend
from triton.backends.compiler import BaseBackend, GPUTarget
from triton.runtime import Heuristics, JITFunction, KernelInterface
from triton.runtime.jit import create_function_from_signature

from . import types

_DOT = r"tt\.dot\w* .*? : tensor<\d+x(\d+)x.* -> tensor<(\d+)x(\d+)x\w+, (#\w+)>"

Grid = Sequence[int] | Callable[[Mapping[str, Any]], Sequence[int]]


@dataclass(frozen=True)
class Tensor:
    """Stands for an aligned tensor among a kernel's arguments. Its type is PyTorch's, Triton's, or a name of one."""

    dtype: Any
    nbytes: int = 0  # Below 2 GiB, Triton uses buffer instructions.

    def data_ptr(self) -> int:
        return 0


class _Backend(HIPBackend):  # type: ignore[misc]
    """Triton's own backend imports PyTorch to find the size of any tensor."""

    @staticmethod
    def get_tensor_specialization(arg: Any, **kwargs: Any) -> Any:
        if not isinstance(arg, Tensor):
            return HIPBackend.get_tensor_specialization(arg, **kwargs)
        is_small = triton.knobs.amd.use_buffer_ops and arg.nbytes < 2**31
        return BaseBackend.get_tensor_specialization(arg, **kwargs) + "S" * is_small


class CompileError(Exception):
    """Triton refused one config."""


def compile_config(
    kernel: KernelInterface[Any], config: triton.Config, arguments: Mapping[str, Any], arch: str, grid: Grid | None
) -> tuple[types.AssemblyRequest, float]:
    """Returns a config's code and launch, as the audit takes them, and the share of its matrix work that is useful.

    It takes the steps of `JITFunction.run`, so that a later launch finds the result in Triton's cache.
    """
    named = {**arguments, **config.all_kwargs()}
    kernel = _unwrap(kernel, named)
    named["debug"] = named.get("debug", kernel.debug) or triton.knobs.runtime.debug
    named["instrumentation_mode"] = triton.knobs.compilation.instrumentation_mode
    target = GPUTarget("hip", arch, 64 if arch.startswith("gfx9") else 32)
    backend = _Backend(target)
    bound, specialization, rest = create_function_from_signature(kernel.signature, kernel.params, backend)(**named)
    try:
        options, signature, constants, attributes = kernel._pack_args(backend, named, bound, specialization, rest)
    except (AssertionError, ValueError) as error:  # This is how it refuses an option such as num_warps.
        raise CompileError(str(error)) from error
    source = triton.compiler.ASTSource(kernel, signature, constants, attributes)
    if kernel.is_gluon():
        from triton.experimental.gluon._runtime import GluonASTSource

        source = GluonASTSource(kernel, signature, constants, attributes)
    try:
        binary = triton.compile(source, target, options.__dict__)
    except (triton.TritonError, RuntimeError) as error:  # The second is how its passes fail.
        raise CompileError(str(error).strip().rpartition("\n")[2] or type(error).__name__) from error

    assembly = binary.asm["amdgcn"]
    offsets = re.findall(r"^[ -]+\.offset: +(\d+)", assembly, re.MULTILINE)
    passed = _passed(tuple(signature.values()), tuple(bound.values()))
    request: types.AssemblyRequest = {
        "assembly": assembly,
        "workgroup": [binary.metadata.num_warps * target.warp_size],
        "dynamic_lds_bytes": binary.metadata.shared,
        # The integers settle the loops' trips. Triton adds arguments of its own after the kernel's.
        "kernargs": {offset: value for offset, value in zip(offsets, passed, strict=False) if value is not None},
    }
    if grid is not None:
        request["grid"] = max(math.prod(grid(bound) if callable(grid) else grid), 1)
    return request, _useful_share(binary.asm["ttgir"])


def _useful_share(ttgir: str) -> float:
    """Where a dot's result is smaller than its warps' instructions cover, several warps compute the same elements."""
    covered = {}
    for name, fields in re.findall(r"^(#\w+) = #ttg\.amd_(?:mfma|wmma)<(.*)", ttgir, re.MULTILINE):
        pairs = {field: (int(m), int(n)) for field, m, n in re.findall(r"(\w+) = \[(\d+), (\d+)", fields)}
        warps, shape = pairs.get("warpsPerCTA", (1, 1)), pairs.get("instrShape", (16, 16))
        covered[name] = warps[0] * shape[0], warps[1] * shape[1]
    useful = done = 0
    for depth, rows, cols, name in re.findall(_DOT, ttgir):
        m, n = covered.get(name, (1, 1))
        useful += int(depth) * int(rows) * int(cols)
        done += int(depth) * max(int(rows), m) * max(int(cols), n)
    return useful / done if done else 1


def _unwrap(kernel: KernelInterface[Any], named: dict[str, Any]) -> JITFunction[Any]:
    """Returns the function under a kernel's decorators, and adds the arguments that its heuristics compute."""
    while not isinstance(kernel, JITFunction):
        if not isinstance(kernel, KernelInterface):
            raise TypeError(f"want a function with @triton.jit, and not {kernel!r}")
        if isinstance(kernel, Heuristics):
            for name, heuristic in kernel.values.items():
                named[name] = heuristic(named)
        kernel = kernel.fn
    return kernel


def _passed(kinds: tuple[Any, ...], values: tuple[Any, ...]) -> Iterator[int | None]:
    """Yields each argument that reaches the GPU: an integer's value, or None. It stops where their number is unsure."""
    for kind, value in _flatten(kinds, values):
        if kind.startswith("tensordesc"):  # which becomes several
            return
        if kind != "constexpr":
            yield int(value) if re.fullmatch(r"[iu]\d+", kind) else None


def _flatten(kinds: tuple[Any, ...], values: tuple[Any, ...]) -> Iterator[tuple[str, Any]]:
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(kind, tuple):
            yield from _flatten(kind, value)
        else:
            yield kind, value
