"""The page's socket: the operator's calls come in, and the robot's state goes out."""

from __future__ import annotations

import asyncio
import contextlib
import time

from aiohttp import WSMsgType, web

from simrobot.errors import InvalidMessageError, ProtocolError
from simrobot.protocol import CONTROL_RATE, ErrorDetail, Identity, messages
from simrobot.protocol.calls import Release
from simrobot.protocol.view import View
from simrobot.protocol.wire import Message, parse
from simrobot_bridge.bridge import Bridge
from simrobot_bridge.browser.routes import serve_tab
from simrobot_bridge.http import guard
from simrobot_bridge.runtime.native import NativeRuntime

AUTH_TIMEOUT = 5.0  # s
MAX_OPEN_REQUESTS = 64


async def serve_page(bridge: Bridge, request: web.BaseRequest) -> web.WebSocketResponse:
    allowance = request[guard.ALLOWANCE]
    socket = web.WebSocketResponse(heartbeat=20, compress=False, max_msg_size=guard.MAX_BODY, timeout=0.2)
    await socket.prepare(request)
    try:
        auth = await _auth(socket)
        guard.check_token(auth.token, bridge.token)
        allowance.trusted = True
        if bridge.backend == "browser":
            await serve_tab(bridge, socket, allowance, auth.session_id)
        else:
            await _Viewer(bridge, socket, allowance).run()
    except ProtocolError as error:
        await _send(socket, messages.Failure(id=None, error=ErrorDetail.of(error)))
    await socket.close()
    return socket


async def _auth(socket: web.WebSocketResponse) -> messages.Auth:
    with contextlib.suppress(TimeoutError, InvalidMessageError):
        async with asyncio.timeout(AUTH_TIMEOUT):
            first = await socket.receive()
        if first.type == WSMsgType.TEXT:
            return parse(messages.Auth, first.data)
    return messages.Auth(type="auth", token="")


async def _send(socket: web.WebSocketResponse, message: Message | bytes) -> None:
    with contextlib.suppress(ConnectionError):
        await (socket.send_bytes(message) if isinstance(message, bytes) else socket.send_str(message.model_dump_json()))


class _Viewer:
    def __init__(self, bridge: Bridge, socket: web.WebSocketResponse, allowance: guard.Allowance) -> None:
        self._bridge, self._socket, self._allowance = bridge, socket, allowance
        self._tasks: set[asyncio.Task[None]] = set()
        self._lease_id: str | None = None

    async def run(self) -> None:
        self._tasks.add(asyncio.create_task(self._show()))
        try:
            async for frame in self._socket:
                self._allowance.spend(time.monotonic())
                try:
                    if frame.type != WSMsgType.TEXT:
                        raise InvalidMessageError(f"Send JSON text of at most {guard.MAX_BODY // 1024} KiB.")
                    self._receive(parse(messages.FromPage, frame.data).root)
                except InvalidMessageError as error:
                    self._allowance.penalise()
                    await _send(self._socket, messages.Failure(id=None, error=ErrorDetail.of(error)))
                await asyncio.sleep(0)  # buffered frames arrive without a turn of the event loop
        finally:
            for task in self._tasks:
                task.cancel()
            if self._lease_id:  # in lockstep, it would keep everyone else out for a minute
                with contextlib.suppress(ProtocolError):
                    await self._bridge.runtime.call(Release(lease_id=self._lease_id))

    def _receive(self, message: messages.Request | messages.InputUpdate) -> None:
        if isinstance(message, messages.InputUpdate):
            self._bridge.input.write(message.input)
            return
        if len(self._tasks) > MAX_OPEN_REQUESTS and message.call.op != "stop":
            raise InvalidMessageError(f"Over {MAX_OPEN_REQUESTS} requests are unanswered; wait for their results.")
        # A task each, so that a Stop need not wait behind a picture or a long step.
        task = asyncio.create_task(self._answer(message))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _answer(self, request: messages.Request) -> None:
        reply: Message | bytes
        try:
            answer = await self._bridge.runtime.call(request.call)
            if isinstance(answer, Identity) and request.call.op == "claim":
                self._lease_id = answer.lease_id
            if isinstance(answer, bytes | memoryview):
                reply = request.id.to_bytes(8, "little") + answer
            else:
                reply = messages.Result.model_validate({"id": request.id, "result": answer})
        except ProtocolError as error:
            reply = messages.Failure(id=request.id, error=ErrorDetail.of(error))
        await _send(self._socket, reply)

    async def _show(self) -> None:
        """Send what has changed. Nothing is queued, so a stalled page holds up only itself."""
        shown_runtime = shown_fault = shown_status = shown_instant = None
        while True:
            runtime = self._bridge.runtime
            if runtime is not shown_runtime:
                shown_runtime = runtime
                await _send(self._socket, messages.RobotUpdate(descriptor=runtime.describe()))
            if (fault := self._bridge.file_fault) and fault is not shown_fault:
                shown_fault = fault
                detail = ErrorDetail(code="INCOMPATIBLE_MODEL", message=str(fault))
                await _send(self._socket, messages.Failure(id=None, error=detail))
            if isinstance(runtime, NativeRuntime):
                status = messages.StatusUpdate(status=runtime.status(), teleoperated=self._bridge.input.has_reader)
                instant = (status, runtime.simulation.steps)
                if status != shown_status:
                    shown_status = status
                    await _send(self._socket, status)
                if instant != shown_instant:
                    shown_instant = instant
                    with contextlib.suppress(ProtocolError):  # the status tells of the fault
                        await _send(self._socket, _view(runtime))
            await asyncio.sleep(1 / CONTROL_RATE)


def _view(runtime: NativeRuntime) -> messages.ViewUpdate | messages.Failure:
    observation, targets = runtime.observe(), runtime.simulation.targets
    if not runtime.robot.physics:
        return messages.ViewUpdate(view=View(observation=observation, targets=targets))
    from simrobot_bridge.viewer.state import view_of

    try:
        return messages.ViewUpdate(view=view_of(runtime.robot.physics, observation, targets))
    except Exception as error:  # a plugin's task scores each view, and the page must not freeze unexplained
        told = f"The picture cannot follow, since scoring or reading the state raised {type(error).__name__}: {error}"
        return messages.Failure(id=None, error=ErrorDetail(code="DISCONNECTED", message=told))
