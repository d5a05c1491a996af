"""Splits a long list of accesses into requests, and joins their replies as if there had been one."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from .errors import RequestError

# The most that the service takes with `detail`. So many lists of 1,024 addresses also fit in a body.
BATCH = 1000


def analyze_in_batches(send: Callable[[dict[str, Any]], Any], request: dict[str, Any]) -> Any:
    accesses = list(request.get("accesses", ()))
    if len(accesses) <= BATCH:
        return send({**request, "accesses": accesses})
    results: list[Any] = []
    total_cycles = 0
    operations: dict[tuple[int, int], dict[str, Any]] = {}
    for first in range(0, len(accesses), BATCH):
        try:
            reply = send({**request, "accesses": accesses[first : first + BATCH]})
        except RequestError as error:
            faults = [fault._replace(pointer=_moved(fault.pointer, first)) for fault in error.faults]
            raise RequestError(error.status, faults) from None
        for item in (*reply["results"], *reply.get("operations", ())):
            if "error" in item:
                item["error"]["pointer"] = _moved(item["error"]["pointer"], first)
        results += reply["results"]
        total_cycles += reply["total_cycles"]
        for operation in reply.get("operations", ()):
            tags = operation["operation"], operation["lds"]
            operations[tags] = _sum(operations[tags], operation) if tags in operations else operation
    reply.update(results=results, total_cycles=total_cycles)
    if operations:
        reply["operations"] = [operations[tags] for tags in sorted(operations)]
    return reply


def _moved(pointer: str, first: int) -> str:
    """Makes a pointer into a batch one into the whole list."""
    return re.sub(r"(?<=^/accesses/)\d+", lambda index: str(first + int(index[0])), pointer)


def _sum(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    for operation in (earlier, later):
        if "error" in operation:
            return operation
    return {name: value + later[name] if name.endswith("cycles") else value for name, value in earlier.items()}
