"""Ranks a Triton kernel's configs by compiling each, with no GPU, and predicting its time. It needs Triton 3.6."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

from triton import Config
from triton.runtime import KernelInterface, driver

from . import _shared, types
from .client import Client
from .compilation import CompileError, Grid, Tensor, compile_config
from .errors import RequestError

__all__ = ["Ranked", "Tensor", "prune", "rank"]


@dataclass(frozen=True)
class Ranked:
    """One config, and what became of it."""

    config: Config
    #: Why it should not be used: it spills, has an error, or does not compile. None if it may be.
    dropped: str | None = None
    #: Its predicted time over the best of those that are kept. Within 0.05 of each other, two are too close to call.
    relative_time: float = math.inf
    #: The whole audit, with `prediction`, `resources` and `findings`. None if there is no code to audit.
    audit: types.Kernel | None = field(default=None, repr=False)
    #: How many workgroups it launches, if a grid was given.
    workgroups: int | None = None
    #: The share of its matrix flops that no other warp repeats. It is under 1 where a tile is too small for its warps.
    useful_share: float = 1


def rank(
    kernel: KernelInterface[Any],
    configs: Iterable[Config],
    arguments: Mapping[str, Any],
    *,
    arch: str,
    grid: Grid | None = None,
    client: Client | None = None,
    options: types.AssemblyRequest | None = None,
) -> list[Ranked]:
    """Returns every config: those that are kept, fastest first, and then those that are dropped.

    `arguments` are those of a launch, by name. A `Tensor` stands for a real one. `arch` is a gfx name or a product; a
    product also shows how well a `grid` fills the chip. `options` go to each audit, such as a trace's `calibration`.
    """
    client = client or _shared
    target = client.analyze(arch=arch, model="hardware", accesses=[])["arch"]

    def judge(config: Config) -> Ranked:
        try:
            compiled, useful_share = compile_config(kernel, config, arguments, target, grid)
        except CompileError as failure:
            return Ranked(config, dropped=f"it does not compile: {failure}")
        request: types.AssemblyRequest = {"arch": arch, **compiled, **(options or {})}
        try:
            audit = client.audit(**request)["kernels"][0]
        except RequestError as error:
            ours = ("", "assembly", *({"workgroup", "dynamic_lds_bytes"} - set(options or {})))
            if any(fault.pointer.removeprefix("/").partition("/")[0] not in ours for fault in error.faults):
                raise  # The caller's options are wrong.
            return Ranked(config, dropped=f"it cannot be audited: {error}")
        dropped = _reason_to_drop(audit)
        return Ranked(config, dropped, audit=audit, workgroups=request.get("grid"), useful_share=useful_share)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return _in_order(list(pool.map(judge, configs)))


def _reason_to_drop(audit: types.Kernel) -> str | None:
    errors = [finding for finding in audit["findings"] if finding["severity"] == "error"]
    if errors:
        return f"it has an error: {errors[0]['message']}"
    # A register that is kept in another register costs little, and the prediction has that.
    if audit["resources"].get("spilled_registers") and audit["resources"].get("scratch_bytes"):
        return f"it spills {audit['resources']['spilled_registers']} registers"
    return None


def _in_order(judged: list[Ranked]) -> list[Ranked]:
    audited = [(one, one.audit["prediction"]) for one in judged if one.audit is not None]
    times = _times(audited)
    kept = [time for time, (one, _) in zip(times, audited, strict=True) if one.dropped is None]
    best = min(kept or times, default=1)
    timed = [replace(one, relative_time=time / best) for time, (one, _) in zip(times, audited, strict=True)]
    rest = [one for one in judged if one.audit is None]
    return sorted(timed + rest, key=lambda one: (one.dropped is not None, one.relative_time))


def _times(audited: Sequence[tuple[Ranked, types.Prediction]]) -> list[float]:
    """Gives the configs' times in one unit: for the whole launch where that is known, or else for the same work."""
    predictions, grids = [p for _, p in audited], [one.workgroups for one, _ in audited]
    each = [max(p["cycles"], 1) / p["workgroups_per_cu"] for p in predictions]
    is_counted = not any(p.get("trips_assumed") for p in predictions)
    if is_counted and all("seconds" in p for p in predictions):
        return [p["seconds"] for p in predictions]
    if is_counted and all(grids):
        return [cycles * (grid or 1) for cycles, grid in zip(each, grids, strict=True)]
    flops = [p["matrix_flops"] * one.useful_share for one, p in audited]
    for works in (flops, [float(p["memory_bytes"]) for p in predictions]):
        if all(works):
            return [cycles / work for cycles, work in zip(each, works, strict=True)]
    return each


def prune(
    kernel: Callable[[], KernelInterface[Any]],
    *,
    top_k: int = 5,
    arch: str | None = None,
    client: Client | None = None,
    options: types.AssemblyRequest | None = None,
) -> dict[str, Any]:
    """Returns a `prune_configs_by` for `@triton.autotune`, which leaves it the `top_k` best configs to time.

    Triton does not tell a pruner whose configs it has, and a decorator cannot name its own function, so `kernel`
    returns it: `lambda: matmul`. Without `arch`, the GPU is the one that Triton is about to launch on.
    """
    if isinstance(kernel, KernelInterface):
        raise TypeError("give a function that returns the kernel, as in prune(lambda: matmul)")
    if top_k < 1:
        raise ValueError("top_k must be at least 1")

    def early_config_prune(configs: list[Config], positional: Mapping[str, Any], /, **named: Any) -> list[Config]:
        grid = named.pop("grid", None)
        named.pop("warmup", None)
        gpu = arch or driver.active.get_current_target().arch
        ranked = rank(kernel(), configs, {**positional, **named}, arch=gpu, grid=grid, client=client, options=options)
        kept = [one for one in ranked if one.dropped is None]
        if not kept:  # Triton needs one, and the caller may well prefer a slow kernel to none.
            warnings.warn(f"ldsperf would drop every config; of the best, {ranked[0].dropped}", stacklevel=2)
            kept = sorted(ranked, key=lambda one: one.audit is None or one.audit["summary"]["errors"] > 0)
        return [one.config for one in kept[:top_k]]

    return {"early_config_prune": early_config_prune}
