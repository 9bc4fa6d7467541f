"""Lets a task's expert show the task on the page, through an ordinary lease."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from simrobot.adapter import Vector
from simrobot.channels import to_values, to_vector
from simrobot.errors import DisconnectedError, StaleError, UnsupportedError
from simrobot.protocol import CONTROL_RATE, Action, Identity, LeaseRequest, StepRequest, TaskState
from simrobot.protocol.calls import Act, Claim, Release, Step
from simrobot_bridge.runtime.base import Runtime, served_task

T = TypeVar("T")
PERIOD = 1 / CONTROL_RATE  # s
RENEW = 0.15  # s; while the expert thinks for longer, the robot stands still and the lease is renewed this often


async def demonstrate(runtime: Runtime) -> TaskState:
    """Run the expert from the present state, until it succeeds or an episode's time is up. Returns the last state.

    Raises:
        UnsupportedError: There is no task, or it has no expert.
        ConflictError: Somebody else is in control.
        StaleError: A Stop, a reset or a new model ended the lease.
    """
    task = served_task(runtime.robot)
    descriptor = runtime.describe()
    if descriptor.controller:
        raise UnsupportedError("The expert drives the robot's own channels; choose no controller.")

    def inputs(state: TaskState) -> tuple[Vector, Vector]:
        observation = to_vector(descriptor.observation_channels, state.observation.values)
        return observation, to_vector(descriptor.task_channels, state.values)

    before = runtime.status()
    expert = await _in_thread(task.make_expert)
    if expert is None:
        raise UnsupportedError("This task has no expert.")
    state = await runtime.task()
    # Planning may take seconds, so the first action is ready before time begins to run.
    await _in_thread(expert.reset, *inputs(state))
    targets = await _in_thread(expert.act, *inputs(state))
    if runtime.status() != before:
        raise StaleError("The simulation was stopped or taken over while the expert planned.")
    request = LeaseRequest(
        session_id=state.observation.session_id,
        model_epoch=state.observation.model_epoch,
        model_fingerprint=descriptor.model_fingerprint,
    )
    lease = await runtime.call(Claim(owner="expert", request=request))
    assert isinstance(lease, Identity)
    sequence = itertools.count(1)
    holds = [channel.stop == "hold" for channel in descriptor.action_channels]

    def action_of(targets: Vector) -> Action:
        values = to_values(descriptor.action_channels, targets)
        return Action.model_validate(dict(lease, protocol_version=1, action_seq=next(sequence), values=values))

    try:
        due = state.observation.sim_time
        for _ in range(task.max_steps):
            # After a long think it goes on at its own pace, and does not rush to make up the time.
            due = max(due + PERIOD, state.observation.sim_time)
            state = await _hold(runtime, action_of(targets), due - state.observation.sim_time)
            if state.success:
                break
            planning = asyncio.create_task(_in_thread(expert.act, *inputs(state)))
            while not descriptor.capabilities.lockstep and not (await asyncio.wait([planning], timeout=RENEW))[0]:
                await runtime.call(Act(action=action_of(np.where(holds, targets, 0))))
            targets = await planning
        return state
    finally:
        with contextlib.suppress(StaleError, DisconnectedError):
            await runtime.call(Release(lease_id=lease.lease_id))


async def _hold(runtime: Runtime, action: Action, seconds: float) -> TaskState:
    """Apply the action for this long, at the clock's pace even in lockstep, so that a person can watch."""
    lockstep = runtime.describe().capabilities.lockstep
    call = Step(request=StepRequest(**dict(action))) if lockstep else Act(action=action)
    seconds = min(seconds, 2 * PERIOD)  # where the simulation lags the clock, the lease must still be renewed
    await asyncio.gather(runtime.call(call), asyncio.sleep(seconds))
    return await runtime.task()


async def _in_thread(work: Callable[..., T], *arguments: Vector) -> T:
    try:
        return await asyncio.to_thread(work, *arguments)
    except Exception as error:
        raise DisconnectedError(f"The expert raised {type(error).__name__}: {error}") from None
