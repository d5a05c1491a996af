"""HTTP: kept-alive connections, retries, and problems as exceptions."""

import http.client
import json
import os
import random
import time
from collections import deque
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from .errors import Fault, RequestError, UnavailableError

_CONNECTIONS = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}
# A 503 of the service's own means that the request takes too long, but a proxy's means that no instance was ready.
_PASSING = {HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT}


class Transport:
    """Sends requests to one service. Threads may share it, and so may forked processes."""

    def __init__(self, url: str, timeout: float, attempts: int) -> None:
        self._url = urlsplit(url)
        if self._url.scheme not in _CONNECTIONS or not self._url.netloc:
            raise ValueError(f"{url!r} is not a URL such as http://localhost:8080")
        self._timeout = timeout
        self._attempts = attempts
        self._idle: deque[http.client.HTTPConnection] = deque()
        self._owner = os.getpid()

    def close(self) -> None:
        while connection := self._take_idle():
            connection.close()

    def _take_idle(self) -> http.client.HTTPConnection | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _exchange(self, route: str, body: bytes | None) -> tuple[http.client.HTTPResponse, bytes]:
        if self._owner != os.getpid():  # The parent still uses those sockets.
            self.close()
            self._owner = os.getpid()
        connection = self._take_idle() or _CONNECTIONS[self._url.scheme](self._url.netloc, timeout=self._timeout)
        try:
            method, path = "GET" if body is None else "POST", self._url.path.rstrip("/") + route
            connection.request(method, path, body, {"Accept": "application/json"})
            response = connection.getresponse()
            content = response.read()
        except BaseException:
            connection.close()  # Part of a reply may still come on it.
            raise
        self._idle.append(connection)
        return response, content

    def call(self, route: str, body: bytes | None) -> Any:
        """Returns a route's reply. Every route is safe to repeat, so overload and lost connections are retried."""
        pause, failure = 0.0, ""
        for attempt in range(self._attempts):
            if pause:
                time.sleep(pause * random.uniform(1, 1.5))  # so that refused clients do not all come back at once
            try:
                response, content = self._exchange(route, body)
            except (OSError, http.client.HTTPException) as error:
                self.close()  # If one kept connection has gone stale, the others have too.
                failure, pause = str(error) or type(error).__name__, 0.1 * attempt
                continue
            if response.status == HTTPStatus.OK:
                return _parse(content)
            is_problem = response.getheader("Content-Type") == "application/problem+json"
            problem = _parse(content) if is_problem else {"detail": response.reason}
            failure = f"{response.status}: {problem['detail']}"
            if response.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.REQUEST_TIMEOUT) or (
                response.status in _PASSING and not is_problem
            ):
                seconds = response.getheader("Retry-After", "")
                pause = int(seconds) if seconds.isdecimal() else 1
            elif is_problem and response.status < HTTPStatus.INTERNAL_SERVER_ERROR:
                raise RequestError(response.status, _faults(problem))
            else:
                raise UnavailableError(failure)
        raise UnavailableError(f"{self._url.geturl()} failed {self._attempts} times, lastly with {failure}")


def _parse(content: bytes) -> Any:
    try:
        return json.loads(content)
    except ValueError as error:
        raise UnavailableError(f"the reply is not ldsperf's: {content[:80]!r}") from error


def _faults(problem: dict[str, Any]) -> list[Fault]:
    listed = problem.get("errors") or [problem]
    return [Fault(one.get("code", ""), one.get("pointer", ""), one["detail"], one.get("line")) for one in listed]
