"""The operator's keys in the terminal of `simrobot serve`."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Iterator
from typing import Any

from simrobot.errors import ProtocolError, StaleError, UnsupportedError
from simrobot.manual.driver import ManualDriver
from simrobot.manual.keyboard import Keyboard, key_help
from simrobot.protocol import CONTROL_RATE, Action, Identity, LeaseRequest, Observation, StepRequest, calls
from simrobot_bridge.bridge import Bridge
from simrobot_bridge.runtime.base import Runtime

PUSH_SPEED = 1.0  # m/s that a push would give a free robot
PUSH_TIME = 0.1  # s
SETTLE = 1.0  # s from the last key to the end of manual control

_PUSHES = {"ArrowUp": (1, 0), "ArrowDown": (-1, 0), "ArrowLeft": (0, 1), "ArrowRight": (0, -1)}


async def operate(bridge: Bridge, keyboard: Keyboard) -> None:
    while not keyboard.in_foreground:  # as after `simrobot serve &`, until `fg`
        await asyncio.sleep(1 / CONTROL_RATE)
    keyboard.poll()
    _say("Here: Space stops, Shift+P pauses or plays, Shift+R resets, Shift+G grants control, arrows push.")
    _say(key_help(bridge.runtime.describe()))
    driving: asyncio.Task[None] | None = None
    try:
        while True:
            for key in keyboard.poll():
                with _reported():
                    await _press(bridge, key)
            bound = {binding.key for binding in bridge.runtime.describe().keys}
            if bound.intersection(keyboard.held().keys) and (driving is None or driving.done()):
                driving = asyncio.create_task(_drive(bridge, keyboard))
            await asyncio.sleep(1 / CONTROL_RATE)
    finally:
        if driving:
            driving.cancel()


def _say(message: object) -> None:
    with contextlib.suppress(OSError):  # the keys must outlive the reader of a pipe
        print(message, flush=True)


@contextlib.contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except ProtocolError as error:
        _say(error)


async def _press(bridge: Bridge, key: str) -> None:
    runtime, status = bridge.runtime, bridge.runtime.status()
    call: calls.Call
    if key in ("Space", "Escape"):
        call, said = calls.Halt(op="stop"), "Stopped. Shift+G allows external control again."
    elif key == "Shift+KeyP" and status and status.paused:
        call, said = calls.Play(), "Playing."
    elif key == "Shift+KeyP":
        call, said = calls.Halt(op="pause"), "Paused. Shift+G allows external control again."
    elif key == "Shift+KeyR":
        call, said = calls.Reset(), "Reset."
    elif key == "Shift+KeyG":
        call, said = calls.SetGrant(grant="lasting"), "External control is allowed until you stop it."
    elif key in _PUSHES:
        physics = runtime.robot.physics
        if not physics or physics.base is None:
            raise UnsupportedError("This robot has no base to push.")
        force = float(physics.model.body_subtreemass[physics.base]) * PUSH_SPEED / PUSH_TIME
        await runtime.call(calls.Play())
        call = calls.Push(body=physics.base, force=[*(force * axis for axis in _PUSHES[key]), 0], duration=PUSH_TIME)
        said = f"Pushed with {force * PUSH_TIME:.0f} N·s."
    else:
        return
    await runtime.call(call)
    _say(said)


async def _drive(bridge: Bridge, keyboard: Keyboard) -> None:
    """Hold a manual lease for as long as keys come."""
    runtime = bridge.runtime
    descriptor = runtime.describe()
    driver = ManualDriver(descriptor)
    # Whoever ended the lease, by a Stop or a reset, knows it.
    with _reported(), contextlib.suppress(StaleError):
        seen = await _observe(runtime)
        request = LeaseRequest(
            session_id=seen.session_id, model_epoch=seen.model_epoch, model_fingerprint=descriptor.model_fingerprint
        )
        lease = await runtime.call(calls.Claim(owner="manual", request=request))
        assert isinstance(lease, Identity)
        sequence = 0
        last_key = time.monotonic()
        while time.monotonic() < last_key + SETTLE:
            if (held := keyboard.held()).keys:
                last_key = time.monotonic()
            sequence += 1
            values = driver.action(held, await _observe(runtime))
            action: dict[str, Any] = dict(lease, protocol_version=1, action_seq=sequence, values=values)
            if descriptor.capabilities.lockstep:
                await runtime.call(calls.Step(request=StepRequest(**action)))
            else:
                await runtime.call(calls.Act(action=Action(**action)))
            await asyncio.sleep(1 / CONTROL_RATE)
        await runtime.call(calls.Release(lease_id=lease.lease_id))
        return
    await asyncio.sleep(SETTLE)  # a key that stays down would repeat the refusal at once


async def _observe(runtime: Runtime) -> Observation:
    observation = await runtime.call(calls.Observe())
    assert isinstance(observation, Observation)
    return observation
