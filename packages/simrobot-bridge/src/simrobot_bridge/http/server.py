"""Listens on loopback, guards each request, and hands it to its route."""

from __future__ import annotations

import asyncio
import logging
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from simrobot.errors import DisconnectedError, InvalidMessageError, ProtocolError, SimRobotError, describe_error
from simrobot.protocol import API, ErrorBody, ErrorDetail
from simrobot.protocol.discovery import state_folder
from simrobot_bridge.bridge import Bridge
from simrobot_bridge.http import guard, routes

log = logging.getLogger(__name__)
# aiohttp would log the lines of a malformed request, and one of them may hold the token.
_SILENT = logging.Logger("aiohttp", logging.CRITICAL + 1)


def bind(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=guard.MAX_CONNECTIONS)
    except OSError as error:
        raise SimRobotError(
            f"Cannot listen on port {port}: {error.strerror}. Leave out --port to get a free one."
        ) from None


def bind_as_before() -> socket.socket:
    """The port that the first such call got, or any other while that is taken.

    A browser keeps the editor's text under the page's address, so it would find none at a new port.
    """
    from simrobot.files import write_new

    file = state_folder() / "browser-port"
    with suppress(OSError, ValueError, OverflowError, SimRobotError):
        return bind(int(file.read_bytes()))
    listener = bind(0)
    with suppress(OSError, SimRobotError):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_new(file, str(listener.getsockname()[1]).encode())
    return listener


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
        self._token = bridge.token
        self._router = routes.make_router(bridge)
        self._allowances: dict[object, guard.Allowance] = {}
        self._transports: dict[object, asyncio.Transport] = {}

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        self._allowances[handler] = guard.Allowance()
        self._transports[handler] = transport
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
                scheme, _, token = request.headers.get("Authorization", "").partition(" ")
                guard.check_token(token if scheme.lower() == "bearer" else "", self._token)
                allowance.trusted = True
            request[guard.ALLOWANCE] = allowance
            route = await self._router.resolve(request)  # type: ignore[arg-type]  # it needs no application's request
            if route.http_exception:
                raise routes.not_found(request.path)
            return await route.handler(request)  # type: ignore[arg-type]
        except ProtocolError as error:
            allowance.penalise()
            return _refusal(error)
        except (web.HTTPException, web.RequestPayloadError, ConnectionError):
            return _refusal(InvalidMessageError("The request is malformed or was cut short."))
        except Exception as error:
            log.exception("%s failed", request.path)
            return _refusal(DisconnectedError(f"The bridge failed on this request: {describe_error(error)}"))


def _refusal(error: ProtocolError) -> web.Response:
    body = ErrorBody(error=ErrorDetail.of(error))
    response = web.Response(status=error.status, body=body.model_dump_json().encode(), content_type="application/json")
    if isinstance(error, guard.TooFrequentError | guard.TooLargeError):
        response.force_close()
    return response
