"""Serves the tab of a browser back end: what it says on its socket, and the routes that belong to it."""

from __future__ import annotations

import asyncio
import time

from aiohttp import WSMessage, WSMsgType, web

from simrobot.errors import DisconnectedError, InvalidMessageError, ProtocolError, UnsupportedError
from simrobot.protocol import ErrorDetail
from simrobot.protocol.messages import Failure, InputUpdate
from simrobot.protocol.tab import Computed, FromTab, Reply, ScoreQuery, StartQuery, Teleoperated
from simrobot.protocol.view import Score
from simrobot.protocol.wire import parse
from simrobot_bridge.bridge import Bridge
from simrobot_bridge.browser.connection import Tab
from simrobot_bridge.browser.runtime import BrowserRuntime
from simrobot_bridge.http import guard
from simrobot_bridge.runtime.base import Answer


async def package_file(bridge: Bridge, request: web.BaseRequest) -> Answer:
    """`?file=NAME`: one of the files that `simrobot.protocol.tab.Manifest` names."""
    files = _runtime(bridge).slot.package.files
    if (name := request.query.get("file", "")) not in files:
        raise InvalidMessageError(f"No file {name[:80]!r}; use one of {list(files)}.")
    return files[name]


async def report(bridge: Bridge, request: web.BaseRequest) -> Answer:
    beat = _runtime(bridge).tab.beat
    return beat.report if beat else None


async def serve_tab(
    bridge: Bridge, socket: web.WebSocketResponse, allowance: guard.Allowance, session_id: str | None
) -> None:
    """Run until the tab goes. A message that breaks the rules ends its session, and the tab is told why."""
    tab = Tab(socket)
    teleoperated = False if session_id is None else None  # a tab that comes back must be told either way
    async with _runtime(bridge).attach(tab, session_id):
        async for frame in socket:
            try:
                await _receive(bridge, tab, frame, allowance)
            except ProtocolError as error:
                tab.end(DisconnectedError(f"The tab was cut off; reload it. {error}"))
                raise
            if teleoperated != bridge.input.has_reader:
                teleoperated = bridge.input.has_reader
                await tab.send(Teleoperated(teleoperated=teleoperated))
            await asyncio.sleep(0)  # buffered frames arrive without a turn of the event loop


async def _receive(bridge: Bridge, tab: Tab, frame: WSMessage, allowance: guard.Allowance) -> None:
    if frame.type == WSMsgType.BINARY:
        allowance.spend(time.monotonic())
        tab.hear_pixels(frame.data)
        return
    if frame.type != WSMsgType.TEXT:
        raise InvalidMessageError(f"A tab's message may have {guard.MAX_BODY // 1024} KiB at most.")
    message = parse(FromTab, frame.data).root
    # The clients that asked for these have limits of their own, and together may ask for more than one connection may.
    if not (isinstance(message, Reply | Failure) and tab.awaits(message.id)):
        allowance.spend(time.monotonic())
    if isinstance(message, InputUpdate):
        bridge.input.write(message.input)
    elif isinstance(message, StartQuery | ScoreQuery):
        await tab.send(_compute(_runtime(bridge), message))
    else:
        tab.hear(message)


def _compute(runtime: BrowserRuntime, query: StartQuery | ScoreQuery) -> Computed | Failure:
    try:
        if isinstance(query, StartQuery):
            return Computed(id=query.id, result=runtime.start(query))
        state = runtime.score(query.sample)
        score = Score(instruction=state.instruction, reward=state.reward, success=state.success)
        return Computed(id=query.id, result=score)
    except ProtocolError as error:
        return Failure(id=query.id, error=ErrorDetail.of(error))


def _runtime(bridge: Bridge) -> BrowserRuntime:
    if not isinstance(bridge.runtime, BrowserRuntime):
        raise UnsupportedError("This bridge runs the physics itself; serve the robot with --backend browser.")
    return bridge.runtime
