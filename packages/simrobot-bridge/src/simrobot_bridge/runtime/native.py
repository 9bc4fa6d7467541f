"""The native runtime: owner, mailbox, watchdog and clock, all on the event loop, so that none needs a lock."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from dataclasses import dataclass

from simrobot.adapter import Vector
from simrobot.errors import ConflictError, DisconnectedError, ProtocolError, SupersededError, UnsupportedError
from simrobot.protocol import (
    LEASE_TIMEOUT,
    LOCKSTEP_LEASE_TIMEOUT,
    Action,
    ActionResult,
    Descriptor,
    Observation,
    StepRequest,
    StepResult,
    TaskState,
    calls,
)
from simrobot.robots import World
from simrobot_bridge.runtime.base import Answer, score, served, served_task
from simrobot_bridge.runtime.camera_worker import CameraWorker
from simrobot_bridge.runtime.ownership import Ownership, StopCause
from simrobot_bridge.runtime.simulation import BackendError, Simulation

TICK = 0.005  # s between turns of the clock
MAX_BURST = 0.04  # simulated s in one turn of the event loop, so that catching up cannot delay a Stop
MAX_WORK = 0.008  # s of the clock in one turn, so that slow physics cannot keep the owner's actions waiting
MAX_LAG = 0.25  # s that the simulation makes up for; the rest of a longer stall is dropped

log = logging.getLogger(__name__)


def _now() -> float:
    """The event loop's clock in s, which its timers follow too."""
    return asyncio.get_running_loop().time()


@dataclass
class _Mail:
    action: Action
    targets: Vector
    ack: asyncio.Future[ActionResult]


class NativeRuntime:
    def __init__(self, robot: World, *, lockstep: bool = False, seed: int | None = None) -> None:
        self.robot = robot
        self.simulation = Simulation(robot, seed)
        self._descriptor = served(self.simulation.descriptor, robot, lockstep)
        self._lockstep = lockstep
        self._dt = self._descriptor.timestep
        self._burst = max(1, round(MAX_BURST / self._dt))
        self._affordable = 1  # steps in the next turn
        timeout = LOCKSTEP_LEASE_TIMEOUT if lockstep else LEASE_TIMEOUT
        self.ownership = Ownership(self._descriptor.model_fingerprint, timeout, "lasting", self._stopped)
        self._camera_worker = CameraWorker(robot.physics)
        self._origin: float | None = None  # the clock's reading at simulated time zero, while time runs
        self._timer: asyncio.TimerHandle | None = None
        self._mail: _Mail | None = None
        self._stepping = False
        self._sequence = 0
        self._applied = 0
        self._measured = self.simulation.measure()

    def describe(self) -> Descriptor:
        return self._descriptor

    def status(self) -> calls.Status:
        return self.ownership.status()

    def observe(self) -> Observation:
        """The state as it stands, without turning the clock."""
        # After a fault the last good values stand in: a client must observe in order to claim and reset, and MuJoCo
        # answers a divergence by jumping to its start pose.
        if not self.ownership.fault:
            try:
                self._measured = self.simulation.measure()
            except BackendError as error:
                raise self._fail(error) from None
        self._sequence += 1
        return Observation(
            session_id=self.ownership.session,
            model_epoch=self.ownership.epoch,
            sequence=self._sequence,
            sim_time=self.simulation.time,
            applied_action_seq=self._applied,
            paused=self.ownership.paused,
            values=self._measured,
            targets=self.simulation.targets,
        )

    async def call(self, call: calls.Call) -> Answer:
        try:
            # Only the watchdog comes first. Steps that are due are left to the timer, lest they delay the answer.
            self.ownership.expire(_now())
            return await self._answer(call, _now())
        except BackendError as error:
            raise self._fail(error) from None
        finally:
            self._schedule()

    async def task(self) -> TaskState:
        task, physics = served_task(self.robot), self.robot.physics
        assert physics
        return score(task, self._descriptor, self.observe(), physics.read_task())

    def close(self) -> None:
        self.ownership.interrupt("the simulation was closed")
        if self._timer:
            self._timer.cancel()
        self._camera_worker.close()
        self.robot.adapter.dispose()

    async def _answer(self, call: calls.Call, now: float) -> Answer:
        match call:
            case calls.Observe():
                return self.observe()
            case calls.Act():
                return await self._act(now, call.action)
            case calls.Step():
                return await self._step(now, call.request)
            case calls.Capture():
                return await self._capture(now, call)
            case calls.Claim():
                identity = self.ownership.claim(now, call.owner, call.request)
                self._applied = 0
                return identity.model_copy(update={"values": self.simulation.targets})
            case calls.Reset():
                return self._reset(now, call)
            case calls.Release():
                self.ownership.release(now, call.lease_id)
            case calls.Halt():
                self.ownership.halt(call.op)
            case calls.Suspend():
                self.ownership.suspend()
            case calls.Play():
                self.ownership.play(now)
            case calls.SetGrant():
                self.ownership.set_grant(call.grant)
            case calls.Push():
                self.simulation.push(call)
        return None

    def _admit(self, now: float, action: Action) -> Vector:
        lease = self.ownership.check(now, action)
        targets = self.simulation.validate(action.values)
        self.ownership.renew(now, lease, action.action_seq)
        return targets

    def _apply(self, action: Action, targets: Vector, substeps: int) -> None:
        self.simulation.apply(targets)
        self.simulation.step(substeps)
        self._applied = action.action_seq

    def _result(self, action: Action) -> ActionResult:
        return ActionResult(
            session_id=action.session_id,
            model_epoch=action.model_epoch,
            lease_id=action.lease_id,
            action_seq=action.action_seq,
            sim_time=self.simulation.time,
            values=self.simulation.targets,
        )

    async def _act(self, now: float, action: Action) -> ActionResult:
        if self._lockstep:
            raise UnsupportedError("This bridge runs in lockstep; send the action with POST /step.")
        targets = self._admit(now, action)
        self._refuse_mail(SupersededError("A newer action arrived before the next physics step, and replaced this."))
        mail = self._mail = _Mail(action, targets, asyncio.get_running_loop().create_future())
        self._deliver(now)
        self._schedule()
        return await mail.ack

    async def _step(self, now: float, request: StepRequest) -> StepResult:
        if not self._lockstep:
            raise UnsupportedError("This bridge runs in real time; serve the robot with --lockstep to step it.")
        if self._stepping:
            raise ConflictError("The last step is still running; wait for its answer.")
        substeps = self.simulation.substeps(request)
        self._apply(request, self._admit(now, request), min(substeps, self._burst))
        self._stepping = True
        try:
            for done in range(self._burst, substeps, self._burst):
                await asyncio.sleep(0)
                self.ownership.holding(_now(), request.lease_id)
                self.simulation.step(min(self._burst, substeps - done))
        finally:
            self._stepping = False
        return StepResult(result=self._result(request), observation=self.observe())

    async def _capture(self, now: float, order: calls.Capture) -> memoryview:
        if self._camera_worker.has_started:
            return await self._camera_worker.capture(self.observe(), order)
        # The first picture loads OpenGL, which can take longer than a lease lasts.
        self.ownership.begin_wait(now)
        try:
            return await self._camera_worker.capture(self.observe(), order)
        finally:
            self.ownership.end_wait(_now())

    def _reset(self, now: float, call: calls.Reset) -> Observation:
        if call.pose is not None and not self._descriptor.capabilities.pose:
            raise UnsupportedError("A robot with a registered profile moves only by its actuators.")
        if call.lease_id is not None:
            self.ownership.holding(now, call.lease_id)
        self.simulation.reset(call.seed, call.pose)  # first, so that a refused pose ends no lease
        self.ownership.reset(now, call.lease_id)
        self._sequence = self._applied = 0
        return self.observe()

    def _catch_up(self) -> None:
        """Check the watchdog, then step towards the clock. In that order, so that a stall moves nothing."""
        now = _now()
        self.ownership.expire(now)
        if self.ownership.is_overdue(now):
            self._origin = None
        if self._origin is None:
            return
        self._origin = max(self._origin, now - self.simulation.time - MAX_LAG)
        self._deliver(now)
        if (due := int((now - self._origin) / self._dt) - self.simulation.steps) > 0:
            count = min(due, self._affordable)
            self.simulation.step(count)
            fitting = int(count * MAX_WORK / max(_now() - now, 1e-6))
            self._affordable = max(1, min(fitting, 2 * self._affordable, self._burst))

    def _deliver(self, now: float) -> None:
        """Take the next step early for a waiting action, which puts the simulation at most one step ahead."""
        if self._mail and self._origin is not None and self.simulation.time <= now - self._origin:
            self._apply(self._mail.action, self._mail.targets, 1)
            mail, self._mail = self._mail, None
            if not mail.ack.done():
                mail.ack.set_result(self._result(mail.action))

    def _schedule(self) -> None:
        now, lease = _now(), self.ownership.lease
        if self._lockstep or self.ownership.paused or self.ownership.is_overdue(now):
            delay = max(lease.deadline - now, 0) + TICK if lease else None
        else:
            if self._origin is None:
                self._origin = now - self.simulation.time
            ahead = self._origin + self.simulation.time - now
            delay = ahead if self._mail else ahead + max(TICK, self._dt)
        if delay is None:
            return
        loop = asyncio.get_running_loop()
        if self._timer and self._timer.when() <= loop.time() + delay:
            return
        if self._timer:
            self._timer.cancel()
        self._timer = loop.call_later(delay, self._tick)

    def _tick(self) -> None:
        self._timer = None
        try:
            self._catch_up()
        except BackendError as error:
            self._fail(error)
        self._schedule()

    def _stopped(self, cause: StopCause) -> None:
        self._origin = None
        self._refuse_mail(self.ownership.ended())
        # A back end too broken to stop is paused all the same, and says so again when it is next used.
        with contextlib.suppress(BackendError):
            # In lockstep nothing moves by itself, so a gap between two leases changes nothing.
            self.simulation.stop(keep_positions=cause == "reset" or (self._lockstep and cause != "person"))

    def _refuse_mail(self, error: ProtocolError) -> None:
        mail, self._mail = self._mail, None
        if mail and not mail.ack.done():
            mail.ack.set_exception(error)

    def _fail(self, cause: BackendError) -> DisconnectedError:
        error = DisconnectedError(f"The simulation has stopped until it is reset. {cause}")
        if self._mail:
            self._mail.ack.add_done_callback(asyncio.Future.exception)  # its sender may be the one who gets `error`
        self._refuse_mail(error)
        if not self.ownership.fault:
            log.error("%s", error)
            self.ownership.fail(str(cause))
        return error
