"""Lets a task's expert show the task on the page, through an ordinary lease."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
from collections.abc import Callable
from typing import TypeVar

from simrobot.adapter import Vector
from simrobot.channels import at_rest, to_values, to_vector
from simrobot.errors import DisconnectedError, StaleError, UnsupportedError
from simrobot.protocol import CONTROL_RATE, Action, Identity, LeaseRequest, StepRequest, TaskState, Values
from simrobot.protocol.calls import Act, Claim, Release, Step
from simrobot.task import Task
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
    observation = (await runtime.task()).observation
    request = LeaseRequest(
        session_id=observation.session_id,
        model_epoch=observation.model_epoch,
        model_fingerprint=descriptor.model_fingerprint,
    )
    # The claim comes before any planning, so that a Stop during the planning has a lease to end.
    lease = await runtime.call(Claim(owner="expert", request=request))
    assert isinstance(lease, Identity)
    try:
        return await _Demonstration(runtime, lease).run(task)
    finally:
        with contextlib.suppress(StaleError, DisconnectedError):
            await runtime.call(Release(lease_id=lease.lease_id))


class _Demonstration:
    def __init__(self, runtime: Runtime, lease: Identity) -> None:
        self._runtime = runtime
        self._descriptor = runtime.describe()
        self._lease = lease
        self._targets: Values = lease.values
        self._sequence = itertools.count(1)

    async def run(self, task: Task) -> TaskState:
        expert = await self._think(task.make_expert)
        if expert is None:
            raise UnsupportedError("This task has no expert.")
        state = await self._runtime.task()
        await self._think(expert.reset, *self._inputs(state))
        due = state.observation.sim_time
        for _ in range(task.max_steps):
            action = await self._think(expert.act, *self._inputs(state))
            self._targets = to_values(self._descriptor.action_channels, action)
            # After a long think it goes on at its own pace, and does not rush to make up the time.
            due = max(due + PERIOD, state.observation.sim_time)
            # Even lockstep keeps to the clock, so that a person can watch. A lagging simulation is not waited for.
            wait = min(due - state.observation.sim_time, 2 * PERIOD)
            await asyncio.gather(self._send(self._targets), asyncio.sleep(wait))
            state = await self._runtime.task()
            if state.success:
                break
        return state

    def _inputs(self, state: TaskState) -> tuple[Vector, Vector]:
        observation = to_vector(self._descriptor.observation_channels, state.observation.values)
        return observation, to_vector(self._descriptor.task_channels, state.values)

    async def _send(self, values: Values) -> None:
        fields = dict(self._lease, protocol_version=1, action_seq=next(self._sequence), values=values)
        if self._descriptor.capabilities.lockstep:
            await self._runtime.call(Step(request=StepRequest.model_validate(fields)))
        else:
            await self._runtime.call(Act(action=Action.model_validate(fields)))

    async def _think(self, work: Callable[..., T], *arguments: Vector) -> T:
        """Call the expert in a thread, and keep the lease meanwhile."""
        thinking = asyncio.create_task(asyncio.to_thread(work, *arguments))
        while not self._descriptor.capabilities.lockstep and not (await asyncio.wait([thinking], timeout=RENEW))[0]:
            await self._send(at_rest(self._descriptor.action_channels, self._targets))
        try:
            return await thinking
        except Exception as error:
            raise DisconnectedError(f"The expert raised {type(error).__name__}: {error}") from None
