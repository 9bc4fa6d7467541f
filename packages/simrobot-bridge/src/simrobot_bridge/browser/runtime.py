"""The browser runtime: a tab has the physics and the ownership, and Python computes start states and scores."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from simrobot.errors import ConflictError, DisconnectedError, InvalidMessageError, ProtocolError, UnsupportedError
from simrobot.protocol import (
    ActionResult,
    Descriptor,
    FramesHeader,
    Identity,
    Observation,
    StepResult,
    TaskState,
    calls,
)
from simrobot.protocol.frames import pack
from simrobot.protocol.tab import Load, Notice, SampleTask, StartQuery, TaskSample
from simrobot.protocol.wire import Message
from simrobot.robots import World
from simrobot_bridge.browser.connection import Tab
from simrobot_bridge.browser.package import Package, pack_robot, physics_of, start_state
from simrobot_bridge.runtime.base import Answer, score, served, served_task
from simrobot_bridge.runtime.camera_worker import check_order
from simrobot_bridge.runtime.simulation import BackendError, Simulation

if TYPE_CHECKING:
    from simrobot.mujoco.adapter import MujocoAdapter

RELOAD_TIME = 1.0  # s that a new tab waits for the old one's socket to close

_REPLIES: dict[str, type[Message]] = {
    "observe": Observation,
    "reset": Observation,
    "capture": Observation,
    "claim": Identity,
    "act": ActionResult,
    "step": StepResult,
    "sample": TaskSample,
}


@dataclass
class TabSlot:
    """Holds the one tab that runs the simulation. It passes from each model's runtime to the next."""

    package: Package
    """What the tab has, or is loading."""
    tab: Tab | None = None
    last_loaded: Tab | None = None
    """The last tab that had this package, even if its socket has closed."""
    loading: asyncio.Lock = field(default_factory=asyncio.Lock)


def _check_capture(physics: MujocoAdapter, order: calls.Capture) -> None:
    """A tab draws plain colour, through a pinhole in the middle of the picture."""
    from simrobot.mujoco.rendering.lens import is_plain

    check_order(physics, order)
    if order.depth or order.segmentation or order.quality != "fast":
        raise UnsupportedError("A tab draws no depth, segmentation or high quality; use --backend native.")
    for camera in order.cameras:
        if not is_plain(physics.model, physics.model.camera(camera.name).id):
            raise UnsupportedError(f"A tab cannot draw with the intrinsics of {camera.name!r}; use --backend native.")


class BrowserRuntime:
    def __init__(
        self, robot: World, *, lockstep: bool = False, seed: int | None = None, policy: Path | None = None
    ) -> None:
        self.robot = robot
        self._physics = physics_of(robot)
        if self._physics.randomizer:
            raise UnsupportedError("A tab runs one fixed model; leave out --randomize, or use --backend native.")
        self._starts = Simulation(robot, seed)
        self._descriptor = served(self._starts.descriptor, robot, lockstep, in_tab=True)
        self._package = pack_robot(robot, self._descriptor, [start_state(self._physics)], policy)
        self.slot = TabSlot(self._package)

    def describe(self) -> Descriptor:
        return self._descriptor

    def status(self) -> calls.Status | None:
        return self.slot.tab.status if self.slot.tab else None

    async def call(self, call: calls.Call) -> Answer:
        if isinstance(call, calls.Capture):
            _check_capture(self._physics, call)
        reply, pixels = await self._ask(call)
        if isinstance(call, calls.Capture) and isinstance(reply, Observation):
            return pack(FramesHeader(observation=reply, cameras=call.cameras), [np.frombuffer(pixels, np.uint8)])
        return reply

    async def task(self) -> TaskState:
        served_task(self.robot)
        sample, _ = await self._ask(SampleTask())
        assert isinstance(sample, TaskSample)
        return self.score(sample)

    def close(self) -> None:
        self.robot.adapter.dispose()

    @property
    def tab(self) -> Tab:
        if not (self.slot.tab and self.slot.tab.loaded):
            raise DisconnectedError(
                "No tab runs the simulation; open the bridge's link in a browser, and keep it open."
            )
        return self.slot.tab

    @contextlib.asynccontextmanager
    async def attach(self, tab: Tab, session_id: str | None) -> AsyncIterator[None]:
        """Make this the tab, unless another one is alive. It gets a new session, unless it names the latest one."""
        slot = self.slot
        for _ in range(20):
            if slot.tab and not slot.tab.frozen:
                await asyncio.sleep(RELOAD_TIME / 20)
        if (old := slot.tab) and not old.frozen:
            await old.send(Notice(message="Another tab tried to open this simulation, and was turned away."))
            raise ConflictError("Another tab runs this simulation. Use that one, or close it and connect again.")
        slot.tab = tab
        loading = asyncio.create_task(self._first_load(tab, session_id))
        try:
            if old:
                await old.dismiss(DisconnectedError("This tab was frozen, and another has started a new session."))
            yield
        finally:
            loading.cancel()
            tab.end(DisconnectedError("The tab that ran the simulation is gone; open the bridge's link again."))
            if slot.tab is tab:
                slot.tab = None

    async def take_over(self, old: BrowserRuntime) -> None:
        """Take the old runtime's slot, once its tab has this model. If the tab cannot load it, nothing changes."""
        slot = old.slot
        async with slot.loading:
            before = slot.package
            slot.package = self._package
            try:
                if (tab := slot.tab) and tab.loaded:
                    await tab.recent_beat()
                    await tab.ask(Load(manifest=self._package.manifest))
                else:
                    slot.last_loaded = None
            except BaseException:
                slot.package = before
                raise
            self.slot = slot

    def start(self, query: StartQuery) -> list[float]:
        if query.pose is not None:
            if not self._descriptor.capabilities.pose:
                raise UnsupportedError("A robot with a registered profile moves only by its actuators.")
            if len(query.qpos) != self._physics.model.nq:
                raise InvalidMessageError(f"qpos has {len(query.qpos)} values; the model has {self._physics.model.nq}.")
            self._physics.data.qpos[:] = query.qpos
        try:
            self._starts.reset(query.seed, query.pose)
        except BackendError as error:
            raise DisconnectedError(f"There is no start state. {error}") from None
        return start_state(self._physics)

    def score(self, sample: TaskSample) -> TaskState:
        descriptor = self._descriptor
        observed = {channel.id for channel in descriptor.observation_channels}
        if len(sample.channels) != len(descriptor.task_channels) or sample.observation.values.keys() != observed:
            raise InvalidMessageError("The tab's channels are not those of the model that is being served.")
        return score(served_task(self.robot), descriptor, sample.observation, np.array(sample.channels))

    async def _ask(self, call: calls.Call | SampleTask) -> tuple[Message | None, bytearray]:
        reply, pixels = await self.tab.ask(call)
        if not isinstance(reply, _REPLIES.get(call.op, type(None))):
            raise DisconnectedError(f"The tab answered {call.op} with {type(reply).__name__}; reload it.")
        return reply, pixels

    async def _first_load(self, tab: Tab, session_id: str | None) -> None:
        async with self.slot.loading:
            try:
                last = self.slot.last_loaded
                if session_id is None or last is None or last.session_id != session_id:
                    await tab.ask(Load(manifest=self.slot.package.manifest))
                tab.loaded = True
                self.slot.last_loaded = tab
            except ProtocolError as error:
                await tab.dismiss(error)
