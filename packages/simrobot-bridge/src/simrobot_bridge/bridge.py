"""One running bridge: what its routes, its pages and its terminal share."""

from __future__ import annotations

import asyncio
import gc
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from simrobot.errors import PluginError, ProtocolError, SimRobotError, describe_error
from simrobot.protocol import Input
from simrobot.protocol.calls import SetGrant, Suspend
from simrobot.robots import RobotOptions, World, open_robot
from simrobot_bridge.browser.runtime import BrowserRuntime
from simrobot_bridge.runtime.base import Runtime
from simrobot_bridge.runtime.native import NativeRuntime

if TYPE_CHECKING:
    from simrobot.profile import Variant

INPUT_LIFE = 0.5  # s; a page repeats what is held down, so a frozen one lets go of its keys
READER_LIFE = 30.0  # s; LeRobot reads no keys while it encodes an episode


class PageInput:
    """The keys and gamepad of the page that was last used."""

    def __init__(self) -> None:
        self._input = Input()
        self._written = self._read = float("-inf")

    def write(self, held: Input) -> None:
        self._input = held
        self._written = time.monotonic()

    def read(self) -> Input:
        self._read = time.monotonic()
        return self._input if self._read - self._written <= INPUT_LIFE else Input()

    @property
    def has_reader(self) -> bool:
        """Whether a teleoperator wants the keys, in which case the page must not take the lease with them."""
        return time.monotonic() - self._read <= READER_LIFE


class Bridge:
    def __init__(
        self, options: RobotOptions, token: str, backend: Literal["native", "browser"], lockstep: bool, seed: int | None
    ) -> None:
        self.options = options
        self.token = token
        self.backend = backend
        self.input = PageInput()
        self.file_fault: SimRobotError | None = None
        """Why a task or scene file that was saved could not be loaded."""
        self._lockstep = lockstep
        self._seed = seed
        self.runtime = self._build(options)

    async def suspend(self) -> None:
        """Stop the robot and end the grant, because another model was chosen."""
        with suppress(ProtocolError):  # a browser back end may have no tab
            await self.runtime.call(Suspend())

    async def load(
        self,
        options: RobotOptions,
        opener: Callable[[], Awaitable[World]] | None = None,
        variant: Variant | None = None,
    ) -> None:
        """Serve another model, as a new session. If it fails to load, the old one stays, stopped and with no grant.

        An `opener` makes the robot, which then is not opened from `options` and `variant`.
        """
        before = self.runtime.status()
        await self.suspend()
        halted = self.runtime.status()
        robot = await opener() if opener else None
        runtime = await asyncio.to_thread(self._build, options, robot, variant)
        if self.backend == "native" and before:
            # A Stop during the load changes the status, and must not be undone.
            stands = before.grant == "lasting" and self.runtime.status() == halted
            await runtime.call(SetGrant(grant="lasting") if stands else Suspend())
        if isinstance(runtime, BrowserRuntime) and isinstance(self.runtime, BrowserRuntime):
            await runtime.take_over(self.runtime)
        old = self.runtime
        self.runtime = runtime
        self.options = options
        self.file_fault = None
        old.close()
        del old
        gc.collect()  # MuJoCo's memory is invisible to the collector, which would let old models pile up

    def _build(self, options: RobotOptions, robot: World | None = None, variant: Variant | None = None) -> Runtime:
        try:
            robot = robot or open_robot(options, variant=variant)
            if self.backend == "browser":
                return BrowserRuntime(robot, lockstep=self._lockstep, seed=self._seed, policy=options.policy)
            return NativeRuntime(robot, lockstep=self._lockstep, seed=self._seed)
        except (SimRobotError, OSError):
            raise
        except Exception as error:
            raise PluginError(f"The plugin of {options.name} raised {describe_error(error)}") from None
