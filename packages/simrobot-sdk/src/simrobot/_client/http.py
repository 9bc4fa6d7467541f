"""One bridge's HTTP: requests in, bodies out, and every failure as one of our errors."""

from __future__ import annotations

import os
import weakref
from contextlib import ExitStack
from functools import lru_cache

import httpx
from pydantic import ValidationError

from simrobot.errors import BY_CODE, DisconnectedError, RequestTimeoutError
from simrobot.protocol import API, LEASE_HEADER, ErrorBody
from simrobot.protocol.wire import M, Message

_parsed = lru_cache(maxsize=256)(httpx.URL)


class Http:
    def __init__(self, url: str, token: str, timeout: float) -> None:
        self._url = url
        self._timeout = timeout
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._transports: dict[int, httpx.HTTPTransport] = {}
        self.on_close = ExitStack()
        """Unwound by `close`, or when nothing uses this connection any more."""
        self._close = weakref.finalize(self, _close, self._transports, self.on_close)
        self._close.atexit = False  # A program's own exit handlers may still need the bridge.

    @property
    def _transport(self) -> httpx.HTTPTransport:
        """One to each process: on its parent's connections, a forked child would read its parent's answers."""
        if (pid := os.getpid()) not in self._transports:
            # The bare transport reads no proxy settings, which would send even a loopback request, token included,
            # elsewhere. It follows no redirect and is quicker too. There is no TLS, so no certificates are loaded.
            self._transports.setdefault(pid, httpx.HTTPTransport(verify=False, trust_env=False))
        return self._transports[pid]

    def send(
        self, method: str, path: str, body: Message | None = None, lease: str | None = None, patience: float = 1
    ) -> bytes:
        """`patience` multiplies the timeout, for work that may be long."""
        if not self._close.alive:
            raise DisconnectedError("This client is closed; make a new one.")
        timeout = self._timeout * patience
        request = httpx.Request(
            method,
            _parsed(self._url + API + path),
            headers=self._headers | {LEASE_HEADER: lease} if lease else self._headers,
            content=body.model_dump_json() if body else None,
            extensions={"timeout": dict.fromkeys(("connect", "read", "write", "pool"), timeout)},
        )
        try:
            response = self._transport.handle_request(request)
            try:
                content = response.read()
            finally:
                response.close()
        except httpx.TimeoutException:
            raise RequestTimeoutError(
                f"The bridge at {self._url} did not answer in {timeout:g} s; check that it is not frozen."
            ) from None
        except httpx.HTTPError as error:
            raise DisconnectedError(
                f"No bridge answers at {self._url} ({type(error).__name__}); start one with `simrobot serve`."
            ) from None
        if response.status_code != 200:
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


def _close(transports: dict[int, httpx.HTTPTransport], on_close: ExitStack) -> None:
    with on_close:
        if transport := transports.get(os.getpid()):
            transport.close()
