"""Runs the ldsperf program as a private service, for callers who have no other."""

import json
import os
import subprocess
import threading
from typing import IO

from .errors import UnavailableError


class Program:
    """A child process on a free port of loopback. It ends when its standard input does, so it cannot outlive Python."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        flags = ["--addr=127.0.0.1:0", "--log-format=json", "--log-level=info", "--drain-delay=0s", "--stop-with-stdin"]
        try:
            # In a session of its own it does not get the terminal's Ctrl-C, which a notebook survives.
            self._process = subprocess.Popen(
                [path, "serve", *flags], stdin=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
            )
        except OSError as error:
            raise UnavailableError(
                f"{os.fspath(path)} cannot be run ({error.strerror}); put ldsperf on PATH, or name a service"
            ) from error
        assert self._process.stderr is not None
        self.url = self._await_url(self._process.stderr)
        threading.Thread(target=self._drain, args=(self._process.stderr,), daemon=True).start()

    def _await_url(self, log: IO[bytes]) -> str:
        last = b""
        for last in log:
            if b'"msg":"listening"' in last:
                return str(json.loads(last)["url"])
        self._process.communicate()
        raise UnavailableError(f"ldsperf ended before it listened: {last.decode(errors='replace').strip()}")

    def _drain(self, log: IO[bytes]) -> None:
        """Discards the log, since a full pipe would stop the program, and reaps the program when it ends."""
        with log:
            while os.read(log.fileno(), 65536):
                pass
        self._process.wait()

    def has_ended(self) -> bool:
        return self._process.returncode is not None

    def close(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()
