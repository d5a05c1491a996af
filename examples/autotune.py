#!/usr/bin/env python3
"""Finds the best row padding for a tile, by asking a running ldsperf.

Needs only Python 3.10. To tune another kernel, change the constants below.
"""

import argparse
import http.client
import json
import random
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import urlsplit


class Access(NamedTuple):
    """An LDS instruction. `row` and `col` are formulas for each work-item's first element."""

    opcode: str
    row: str
    col: str
    repeats: int


ROWS, COLS, ELEMENT_BYTES = 64, 64, 2
WORKGROUP_SIZE = 256
ACCESSES = (
    Access("ds_write_b128", row="tid/8", col="tid%8*8", repeats=2),
    Access("ds_read_b128", row="tid/64*16 + tid%16", col="tid%64/16*8", repeats=8),
)


class Score(NamedTuple):
    """The cost of one padding. Scores sort best first."""

    cycles: int
    pad: int
    conflict_cycles: int


class ServiceError(Exception):
    """The service refused a request, or stayed out of reach."""


class Client:
    """One kept-alive connection. Give each thread its own."""

    ATTEMPTS = 6

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        kinds = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}
        if parts.scheme not in kinds:
            raise ServiceError(f"{url} does not start with http:// or https://")
        self._connection = kinds[parts.scheme](parts.netloc, timeout=65)
        self._prefix = parts.path.rstrip("/")

    def close(self) -> None:
        self._connection.close()

    def post(self, route: str, request: dict[str, Any]) -> dict[str, Any]:
        """Returns a route's reply. Every route is safe to repeat, so overload and lost connections are retried."""
        body = json.dumps(request).encode()
        pause = 0.0
        for attempt in range(self.ATTEMPTS):
            time.sleep(pause * random.uniform(1, 1.5))  # so that refused clients do not all come back at once
            try:
                self._connection.request("POST", self._prefix + route, body, {"Content-Type": "application/json"})
                response = self._connection.getresponse()
                text = response.read()  # to the end, or the connection cannot be used again
            except (OSError, http.client.HTTPException) as error:
                self._connection.close()  # the next request opens a new one
                failure, pause = str(error), 0.1 * attempt
                continue
            if response.status == HTTPStatus.OK:
                reply: dict[str, Any] = json.loads(text)
                return reply
            failure = f"{response.status} {response.reason}"
            if response.getheader("Content-Type") == "application/problem+json":
                failure += ": " + json.loads(text)["detail"]
            if response.status != HTTPStatus.TOO_MANY_REQUESTS:
                raise ServiceError(failure)
            seconds = response.getheader("Retry-After", "")
            pause = int(seconds) if seconds.isdigit() else 1
        raise ServiceError(f"gave up after {self.ATTEMPTS} attempts: {failure}")


def score(client: Client, arch: str, pads: Sequence[int]) -> Iterator[Score]:
    """Scores paddings in one request, and leaves out those that are misaligned or overflow the LDS."""
    accesses = [
        {"opcode": access.opcode, "address": f"(({access.row})*{COLS + pad} + ({access.col}))*{ELEMENT_BYTES}"}
        for pad in pads
        for access in ACCESSES
    ]
    request = {"arch": arch, "model": "hardware", "workgroup_size": WORKGROUP_SIZE, "accesses": accesses}
    results = iter(client.post("/lds/analyze", request)["results"])
    for pad in pads:
        own = [(access.repeats, next(results)) for access in ACCESSES]
        warnings = {warning["code"] for _, result in own for warning in result.get("warnings", [])}
        if not warnings & {"misaligned", "beyond_lds"}:
            yield Score(
                cycles=sum(repeats * result["cycles"] for repeats, result in own),
                pad=pad,
                conflict_cycles=sum(repeats * result["conflict_cycles"] for repeats, result in own),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--url", default="http://localhost:8080", help="where ldsperf listens")
    parser.add_argument("--arch", default="gfx942", help="a gfx name or a product")
    parser.add_argument("--max-pad", type=int, default=32, help="the most elements to add to a row")
    parser.add_argument("--batch", type=int, default=500, help="paddings in each request")
    options = parser.parse_args()
    if options.max_pad < 0 or options.batch < 1:
        parser.error("--max-pad must be 0 or more, and --batch 1 or more")

    pads = range(options.max_pad + 1)
    scores: list[Score] = []
    try:
        with closing(Client(options.url)) as client:
            for start in pads[:: options.batch]:
                scores += score(client, options.arch, pads[start : start + options.batch])
    except ServiceError as error:
        sys.exit(f"autotune: {error}")
    if not scores:
        sys.exit("autotune: every padding is misaligned or overflows the LDS")

    print("pad  cycles  conflict cycles")
    for one in scores:
        print(f"{one.pad:3}  {one.cycles:6}  {one.conflict_cycles:15}")
    best = min(scores)
    extra_bytes = ROWS * best.pad * ELEMENT_BYTES
    print(f"best: pad each row by {best.pad} elements ({best.cycles} cycles, {extra_bytes} extra bytes)")


if __name__ == "__main__":
    main()
