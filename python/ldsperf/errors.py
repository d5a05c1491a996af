"""The exceptions."""

from collections.abc import Sequence
from typing import NamedTuple


class Error(Exception):
    """The base of every exception of this package."""


class Fault(NamedTuple):
    """One thing that is wrong with a request."""

    code: str  # stable, such as "unknown_arch"
    pointer: str  # to the field, such as "/accesses/0/opcode"
    detail: str
    line: int | None = None  # where the field is text

    def __str__(self) -> str:
        return ": ".join(part for part in (self.pointer, self.line and f"line {self.line}", self.detail) if part)


class RequestError(Error, ValueError):
    """The request was refused, and would be again."""

    def __init__(self, status: int, faults: Sequence[Fault]) -> None:
        super().__init__(status, faults)  # so that it can be pickled, as process pools do
        self.status = status
        self.faults = faults

    def __str__(self) -> str:
        return "; ".join(map(str, self.faults))


class UnavailableError(Error):
    """The service or the program could not be reached, stayed overloaded, or ran out of time."""
