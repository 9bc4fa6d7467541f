"""One bridge's HTTP: requests in, bodies out, and every failure as one of our errors."""

from __future__ import annotations

import os
import weakref
from collections import defaultdict
from contextlib import ExitStack, suppress

from pydantic import ValidationError

from simrobot._client.connection import Connection
from simrobot.errors import BY_CODE, DisconnectedError, RequestTimeoutError
from simrobot.protocol import API, LEASE_HEADER, ErrorBody
from simrobot.protocol.wire import M, Message

Pools = defaultdict[int, list[Connection]]
"""Idle connections by process id: on its parent's connections, a forked child would read its parent's answers."""


class Http:
    """Threads may share it: each request has a connection to itself."""

    def __init__(self, url: str, token: str, timeout: float) -> None:
        self._url = url
        self._timeout = timeout
        host = url.removeprefix("http://")
        self._headers = f"Host: {host}\r\nAuthorization: Bearer {token}\r\n"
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
        try:
            status, content = self._exchange(self._request(method, path, body, lease), timeout)
        except TimeoutError:
            raise RequestTimeoutError(
                f"The bridge at {self._url} did not answer in {timeout:g} s; check that it is not frozen."
            ) from None
        except OSError as error:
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

    def _request(self, method: str, path: str, body: Message | None, lease: str | None) -> bytes:
        head = f"{method} {API}{path} HTTP/1.1\r\n{self._headers}"
        if lease:
            head += f"{LEASE_HEADER}: {lease}\r\n"
        content = b""
        if body:
            content = body.model_dump_json().encode()
            head += f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n"
        return f"{head}\r\n".encode() + content

    def _exchange(self, request: bytes, timeout: float) -> tuple[int, bytes]:
        idle = self._idle[os.getpid()]
        connection = _reuse(idle) or Connection(self._url, timeout)
        try:
            answer = connection.exchange(request, timeout)
        except BaseException:  # a Ctrl-C too: the answer that is still to come would go to the next request
            connection.close()
            raise
        idle.append(connection)
        return answer


def _reuse(idle: list[Connection]) -> Connection | None:
    with suppress(IndexError):
        while (connection := idle.pop()).has_ended():
            connection.close()
        return connection
    return None


def _close(pools: Pools, on_close: ExitStack) -> None:
    with on_close:
        for connection in pools.pop(os.getpid(), []):
            connection.close()
