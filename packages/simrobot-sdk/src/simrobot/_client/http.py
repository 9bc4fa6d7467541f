"""One bridge's HTTP: requests in, bodies out, and every failure as one of our errors.

The standard library's client reads no proxy settings, which would send even a loopback request, token included,
elsewhere, and it follows no redirect. A request also costs a third less than with httpx.
"""

from __future__ import annotations

import os
import weakref
from collections import defaultdict
from contextlib import ExitStack, suppress
from http.client import HTTPConnection, HTTPException

from pydantic import ValidationError

from simrobot.errors import BY_CODE, DisconnectedError, RequestTimeoutError
from simrobot.protocol import API, LEASE_HEADER, ErrorBody
from simrobot.protocol.wire import M, Message

Pools = defaultdict[int, list[HTTPConnection]]
"""Idle connections by process id: on its parent's connections, a forked child would read its parent's answers."""


class Http:
    """Threads may share it: each request has a connection to itself."""

    def __init__(self, url: str, token: str, timeout: float) -> None:
        self._url = url
        self._timeout = timeout
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._idle: Pools = defaultdict(list)
        self.on_close = ExitStack()
        """Unwound by `close`, or when nothing uses this object any more."""
        self._close = weakref.finalize(self, _close, self._idle, self.on_close)
        self._close.atexit = False  # A program's own exit handlers may still need the bridge.

    def send(
        self, method: str, path: str, body: Message | None = None, lease: str | None = None, patience: float = 1
    ) -> bytes:
        """`patience` multiplies the timeout, for work that may be long."""
        if not self._close.alive:
            raise DisconnectedError("This client is closed; make a new one.")
        timeout = self._timeout * patience
        headers = self._headers | {LEASE_HEADER: lease} if lease else self._headers
        try:
            status, content = self._exchange(method, API + path, body, headers, timeout)
        except TimeoutError:
            raise RequestTimeoutError(
                f"The bridge at {self._url} did not answer in {timeout:g} s; check that it is not frozen."
            ) from None
        except (HTTPException, OSError) as error:
            raise DisconnectedError(
                f"No bridge answers at {self._url} ({type(error).__name__}); start one with `simrobot serve`."
            ) from None
        if status != 200:
            refusal = self.read(ErrorBody, content).error
            raise BY_CODE[refusal.code](refusal.message)
        return content

    def read(self, kind: type[M], content: bytes) -> M:
        try:
            return kind.model_validate_json(content)
        except ValidationError:
            raise DisconnectedError(f"What answers at {self._url} is no simrobot bridge of protocol 1.") from None

    def get(self, kind: type[M], path: str) -> M:
        return self.read(kind, self.send("GET", path))

    def close(self) -> None:
        self._close()

    def _exchange(
        self, method: str, path: str, body: Message | None, headers: dict[str, str], timeout: float
    ) -> tuple[int, bytes]:
        idle = self._idle[os.getpid()]
        connection = _reuse(idle) or HTTPConnection(self._url.removeprefix("http://"), timeout=timeout)
        try:
            if connection.sock:
                connection.sock.settimeout(timeout)
            connection.request(method, path, body.model_dump_json().encode() if body else None, headers)
            response = connection.getresponse()
            content = response.read()
        except BaseException:  # a Ctrl-C too: the answer that is still to come would go to the next request
            connection.close()
            raise
        if connection.sock:
            idle.append(connection)
        return response.status, content


def _reuse(idle: list[HTTPConnection]) -> HTTPConnection | None:
    with suppress(IndexError):
        while _has_ended(connection := idle.pop()):
            connection.close()
        return connection
    return None


def _has_ended(connection: HTTPConnection) -> bool:
    """An idle connection has something to read only if the bridge has closed it."""
    connection.sock.settimeout(0)
    try:
        connection.sock.recv(1)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True


def _close(pools: Pools, on_close: ExitStack) -> None:
    with on_close:
        for connection in pools.pop(os.getpid(), []):
            connection.close()
