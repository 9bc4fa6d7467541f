"""The protocol's HTTP handlers. Each turns a request into a call on the runtime, of whichever kind that is."""

from __future__ import annotations

import asyncio
import re
from typing import TYPE_CHECKING, TypeVar

from aiohttp import web

from simrobot.errors import InvalidMessageError, StaleError, UnsupportedError
from simrobot.hooks import lazy
from simrobot.protocol import LEASE_HEADER, Action, Camera, Health, LeaseRequest, ResetRequest, StepRequest, calls
from simrobot.protocol.wire import validate
from simrobot_bridge.http.guard import read_message
from simrobot_bridge.runtime.base import Answer
from simrobot_bridge.viewer.expert import demonstrate

if TYPE_CHECKING:
    from simrobot_bridge.bridge import Bridge

A = TypeVar("A", bound=Action)

_OBSERVE = calls.Observe()


async def health(bridge: Bridge, request: web.BaseRequest) -> Answer:
    runtime = bridge.runtime
    return Health(backend=bridge.backend, ready=runtime.status() is not None, profile_id=runtime.describe().profile_id)


async def describe(bridge: Bridge, request: web.BaseRequest) -> Answer:
    return bridge.runtime.describe()


async def observe(bridge: Bridge, request: web.BaseRequest) -> Answer:
    return await bridge.runtime.call(_OBSERVE)


async def claim(bridge: Bridge, request: web.BaseRequest) -> Answer:
    wanted = await read_message(LeaseRequest, request)
    return await bridge.runtime.call(calls.Claim(owner="external", request=wanted))


async def release(bridge: Bridge, request: web.BaseRequest) -> Answer:
    return await bridge.runtime.call(calls.Release(lease_id=_lease_id(request)))


async def act(bridge: Bridge, request: web.BaseRequest) -> Answer:
    action = await _leased(Action, request)
    return await bridge.runtime.call(calls.Act(action=action))


async def step(bridge: Bridge, request: web.BaseRequest) -> Answer:
    action = await _leased(StepRequest, request)
    return await bridge.runtime.call(calls.Step(request=action))


async def reset(bridge: Bridge, request: web.BaseRequest) -> Answer:
    seed = (await read_message(ResetRequest, request)).seed
    return await bridge.runtime.call(calls.Reset(lease_id=_lease_id(request), seed=seed))


async def task(bridge: Bridge, request: web.BaseRequest) -> Answer:
    return await bridge.runtime.task()


async def expert(bridge: Bridge, request: web.BaseRequest) -> Answer:
    """The page's button. It answers when the expert has finished."""
    return await demonstrate(bridge.runtime)


async def held_input(bridge: Bridge, request: web.BaseRequest) -> Answer:
    return bridge.input.read()


async def frames(bridge: Bridge, request: web.BaseRequest) -> Answer:
    """`?camera=NAME` or `?camera=NAME:WIDTHxHEIGHT`, any number of times. With none, all at their own sizes.

    `depth=NAME` and `segmentation=NAME` add those for one of the cameras, or with `*` for all. `quality` may be `high`.
    """
    known = {camera.name: camera for camera in bridge.runtime.describe().cameras}
    if not known:
        raise UnsupportedError("This robot has no cameras.")
    cameras = [_camera(text, known) for text in request.query.getall("camera", known)]
    order = {"cameras": [camera.model_dump() for camera in cameras], "quality": request.query.get("quality", "fast")}
    taken = [camera.name for camera in cameras]
    for kind in ("depth", "segmentation"):
        names = request.query.getall(kind, [])
        order[kind] = taken if "*" in names else names
    return await bridge.runtime.call(validate(calls.Capture, order))


async def scene(bridge: Bridge, request: web.BaseRequest) -> Answer:
    if not (physics := bridge.runtime.robot.physics):
        raise UnsupportedError("This back end has nothing to draw.")
    # In a thread, so that opening the page on a large model cannot trip a running lease's watchdog.
    content: bytes = await asyncio.to_thread(lazy("simrobot_bridge.viewer.geometry:scene_bytes"), physics)
    return content


def _lease_id(request: web.BaseRequest) -> str:
    lease_id = request.headers.get(LEASE_HEADER, "")
    if not (0 < len(lease_id) <= 200 and lease_id.isascii()):
        raise InvalidMessageError(f"Send the leaseId from POST /lease in the header {LEASE_HEADER}.")
    return lease_id


async def _leased(kind: type[A], request: web.BaseRequest) -> A:
    action = await read_message(kind, request)
    if action.lease_id != _lease_id(request):
        raise StaleError(f"The body and {LEASE_HEADER} name different leases; send the live one in both.")
    return action


def _camera(text: str, known: dict[str, Camera]) -> Camera:
    if text in known:
        return known[text]
    sized = re.fullmatch(r"(.+):(-?\d{1,9})x(-?\d{1,9})", text)
    if not sized or sized[1] not in known:
        raise InvalidMessageError(f"No camera {text[:80]!r}; use one of {list(known)}, or NAME:WIDTHxHEIGHT.")
    return validate(Camera, {"name": sized[1], "width": int(sized[2]), "height": int(sized[3])})
