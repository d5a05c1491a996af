"""A method for each route."""

from __future__ import annotations

import base64
import json
import os
import threading
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

from . import types
from .batches import analyze_in_batches
from .program import Program
from .transport import Transport

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Client:
    """Calls a service, or runs the program. Threads may share one, and so may forked processes.

    With neither `url` nor `program`, it takes the service from LDSPERF_URL, or else the program from LDSPERF_PROGRAM
    or PATH. Nothing is started before the first call. A method takes its route's fields and returns its JSON.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        program: str | os.PathLike[str] | None = None,
        timeout: float = 65,
        attempts: int = 6,
    ) -> None:
        if url is not None and program is not None:
            raise ValueError("give a url or a program, and not both")
        if attempts < 1:
            raise ValueError("attempts must be at least 1")
        self._url, self._path, self._timeout, self._attempts = url, program, timeout, attempts
        self._lock = threading.Lock()
        self._transport: Transport | None = None
        self._program: Program | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the connections, and stops the program if one was started. A later call starts anew."""
        with self._lock:
            self._disconnect()

    def _disconnect(self) -> None:
        for part in (self._transport, self._program):
            if part is not None:
                part.close()
        self._transport = self._program = None

    def _connect(self) -> Transport:
        with self._lock:
            if self._program is not None and self._program.has_ended():
                self._disconnect()
            if self._transport is None:
                url = self._url or (None if self._path else os.environ.get("LDSPERF_URL"))
                if not url:
                    self._program = Program(self._path or os.environ.get("LDSPERF_PROGRAM") or "ldsperf")
                    weakref.finalize(self, self._program.close)
                    url = self._program.url
                self._transport = Transport(url, self._timeout, self._attempts)
                weakref.finalize(self, self._transport.close)
            return self._transport

    def _post(self, route: str, request: Mapping[str, Any]) -> Any:
        if isinstance(request.get("assembly"), bytes | bytearray | memoryview):
            raise TypeError("assembly must be a str: decode it, or give a compiled file as binary")
        return self._connect().call(route, json.dumps(request, separators=(",", ":"), default=_to_json).encode())

    def analyze(self, **request: Unpack[types.AnalyzeRequest]) -> types.AnalyzeReply:
        """Prices LDS accesses. There may be any number, since they are sent in batches."""
        reply = analyze_in_batches(lambda batch: self._post("/lds/analyze", batch), dict(request))
        return cast(types.AnalyzeReply, reply)

    def simulate(self, **request: Unpack[types.SimulateRequest]) -> types.SimulateReply:
        """Times a sequence of LDS accesses and waits."""
        return cast(types.SimulateReply, self._post("/lds/simulate", request))

    def optimize(self, **request: Unpack[types.OptimizeRequest]) -> types.OptimizeReply:
        """Finds layouts for a tile, or scores the caller's own."""
        return cast(types.OptimizeReply, self._post("/lds/optimize", request))

    def waitcount(self, **request: Unpack[types.WaitcountRequest]) -> types.WaitcountReply:
        """Combines waits, and spells them for a GPU."""
        return cast(types.WaitcountReply, self._post("/waitcount", request))

    def schedule(self, **request: Unpack[types.ScheduleRequest]) -> types.ScheduleReply:
        """Interleaves streams of instructions, with their waits and nops."""
        return cast(types.ScheduleReply, self._post("/schedule", request))

    def audit(self, **request: Unpack[types.AssemblyRequest]) -> types.AssemblyReply:
        """Audits the kernels of some `assembly`, or of a `binary`, and predicts their time."""
        return cast(types.AssemblyReply, self._post("/assembly/analyze", request))

    def fix(self, **request: Unpack[types.FixRequest]) -> types.FixReply:
        """Adds a file's missing waits and nops, loosens its waits, or reorders its loops."""
        return cast(types.FixReply, self._post("/assembly/fix", request))

    def compare(self, **request: Unpack[types.CompareRequest]) -> types.Comparison:
        """Ranks variants of a kernel by their predicted time for the same work."""
        return cast(types.Comparison, self._post("/assembly/compare", request))

    def deduplicate(self, graph: str | Mapping[str, Any]) -> types.DeduplicateReply:
        """Removes the repeated loads of a rocRoller graph, which is its YAML or the same structure."""
        route = "/graph/deduplicate"
        reply = self._connect().call(route, graph.encode()) if isinstance(graph, str) else self._post(route, graph)
        return cast(types.DeduplicateReply, reply)

    def targets(self) -> types.Targets:
        """Lists the GPUs, their opcodes, and the limits."""
        return cast(types.Targets, self._connect().call("/targets", None))


def _to_json(value: object) -> object:
    """Lets a request hold bytes, ranges, mappings of any kind, and the arrays and scalars of NumPy and PyTorch."""
    if isinstance(value, bytes | bytearray | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a request cannot hold a {type(value).__name__}")
