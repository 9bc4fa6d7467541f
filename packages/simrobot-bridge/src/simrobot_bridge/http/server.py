"""Listens on loopback, guards each request, and hands it to the broker, the page's socket or the page's files."""

from __future__ import annotations

import asyncio
import logging
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web

from simrobot.errors import DisconnectedError, InvalidMessageError, ProtocolError, SimRobotError
from simrobot.protocol import API, SOCKET, ErrorBody, ErrorDetail
from simrobot_bridge.bridge import Bridge
from simrobot_bridge.http import guard, model_routes  # noqa: F401 (model_routes adds its routes)
from simrobot_bridge.http.broker import ROUTES
from simrobot_bridge.viewer.socket import serve_page

PAGE = Path(__file__).parents[1] / "page"
PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self' blob: data:; script-src 'self' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
# A script's own policy binds only a Worker that it starts. MuJoCo's bindings make their functions from text.
WORKER_HEADERS = PAGE_HEADERS | {"Content-Security-Policy": "default-src 'self'; script-src 'self' 'unsafe-eval'"}

log = logging.getLogger(__name__)
# aiohttp would log the lines of a malformed request, and one of them may hold the token.
_SILENT = logging.Logger("aiohttp", logging.CRITICAL + 1)


class NotFoundError(InvalidMessageError):
    status = 404


def bind(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=guard.MAX_CONNECTIONS)
    except OSError as error:
        raise SimRobotError(
            f"Cannot listen on port {port}: {error.strerror}. Leave out --port to get a free one."
        ) from None


@asynccontextmanager
async def listen(bridge: Bridge, listener: socket.socket) -> AsyncIterator[None]:
    server = _Server(bridge)
    accepting = await asyncio.get_running_loop().create_server(server, sock=listener, backlog=guard.MAX_CONNECTIONS)
    try:
        yield
    finally:
        accepting.close()
        for connection in server.connections:
            connection.force_close()
        await server.shutdown(0.1)


class _Server(web.Server):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(self._handle, access_log=None, logger=_SILENT, auto_decompress=False, lingering_time=1)
        self._bridge = bridge
        self._allowances: dict[object, guard.Allowance] = {}
        self._transports: dict[object, asyncio.Transport] = {}

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        self._allowances[handler], self._transports[handler] = guard.Allowance(), transport
        if len(self._allowances) > guard.MAX_CONNECTIONS:
            # The oldest that never showed the token makes room, so idle strangers cannot lock the user out.
            stranger = next(key for key, allowance in self._allowances.items() if not allowance.trusted)
            del self._allowances[stranger]
            self._transports.pop(stranger).abort()

    def connection_lost(self, handler: web.RequestHandler, exc: BaseException | None = None) -> None:
        self._allowances.pop(handler, None)
        self._transports.pop(handler, None)
        super().connection_lost(handler, exc)

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        allowance = self._allowances.get(request.protocol) or guard.Allowance()
        try:
            allowance.spend(time.monotonic())
            guard.check_site(request)
            if request.path.startswith(API):
                return await self._api(request, allowance)
            if request.path == SOCKET:
                return await serve_page(self._bridge, request, allowance)
            return _page_file(request)
        except ProtocolError as error:
            allowance.penalise()
            return _refusal(error)
        except (web.HTTPException, web.RequestPayloadError, ConnectionError):
            return _refusal(InvalidMessageError("The request is malformed or was cut short."))
        except Exception as error:
            log.exception("%s failed", request.path)
            return _refusal(DisconnectedError(f"The bridge failed on this request: {type(error).__name__}: {error}"))

    async def _api(self, request: web.BaseRequest, allowance: guard.Allowance) -> web.Response:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        guard.check_token(token if scheme.lower() == "bearer" else "", self._bridge.token)
        allowance.trusted = True
        if not (handler := ROUTES.get((request.method, request.path))):
            routes = ", ".join(f"{method} {path.removeprefix(API)}" for method, path in ROUTES)
            raise NotFoundError(f"No such route under {API}; use one of {routes}.")
        answer = await handler(self._bridge, request)
        if isinstance(answer, bytes):
            return web.Response(body=answer, content_type="application/octet-stream")
        return web.Response(
            body=answer.model_dump_json().encode() if answer else b"{}", content_type="application/json"
        )


def _page_file(request: web.BaseRequest) -> web.FileResponse:
    """The page's own files are public. They hold no secret, and the page must load before it can show the token."""
    files = {f"/{file.relative_to(PAGE).as_posix()}": file for file in PAGE.rglob("*") if file.is_file()}
    file = files.get("/index.html" if request.path == "/" else request.path)
    if file is None or request.method not in ("GET", "HEAD"):
        raise NotFoundError(f"Nothing here. The page is at /, and the protocol under {API}.")
    return web.FileResponse(file, headers=WORKER_HEADERS if file.suffix == ".js" else PAGE_HEADERS)


def _refusal(error: ProtocolError) -> web.Response:
    body = ErrorBody(error=ErrorDetail.of(error))
    response = web.Response(status=error.status, body=body.model_dump_json().encode(), content_type="application/json")
    if isinstance(error, guard.TooFrequentError | guard.TooLargeError):
        response.force_close()
    return response
