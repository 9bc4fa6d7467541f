"""The host's loop: it holds the bridge's lease, and takes one physics step for each `rt/lowstate`."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from simrobot.controller import Controller
from simrobot.errors import ProtocolError, SimRobotError
from simrobot.protocol import Descriptor, Identity, LeaseRequest, Observation, StepRequest, StepResult, calls
from simrobot.robots import Broker
from simrobot_go2 import layout, plant
from simrobot_go2.host.firmware import Firmware
from simrobot_go2.host.states import States
from simrobot_go2.sdk2 import api, messages, rpc
from simrobot_go2.sdk2.motions import Body
from simrobot_go2.sdk2.network import Network
from simrobot_go2.sdk2.remote import Remote

SIMULATOR_DOMAIN = 1
"""That of Unitree's own simulator, on which a `LowCmd` needs no `ReleaseMode`."""
_CALLS_EVERY = 5  # steps: 100 Hz
_SPORT_EVERY = 10  # steps: 50 Hz
_MAX_LAG = 0.02  # s that are made up for after a stall. More would be a burst that no client could answer in time.
_RETRY = 0.05  # s between claims of the lease
_LOCKSTEP_WAIT = 2.0  # s for the next command
_LOCKSTEP_DEPTH = 10_000  # commands that may wait
_DISCOVERY_TIME = 0.3  # s
_REPORT_EVERY = 5.0  # s between two reports of the same thing

log = logging.getLogger(__name__)


class _Topics:
    """The robot's topics on one domain. It only reads those that carry commands."""

    def __init__(self, network: Network, command_depth: int) -> None:
        self.takes_motors = network.domain == SIMULATOR_DOMAIN
        self.commands = network.reader(api.LOW_CMD_TOPIC, messages.LOW_CMD, command_depth)
        self.servers = [rpc.Server(network, service) for service in (api.SPORT, api.SWITCHER)]
        self.low_state = network.writer(api.LOW_STATE_TOPIC, messages.LOW_STATE)
        self.sport_state = network.writer(api.SPORT_STATE_TOPIC, messages.SPORT_STATE)
        self.remote = network.writer(api.REMOTE_TOPIC, messages.WIRELESS_CONTROLLER)


def _check_vacant(networks: Sequence[Network]) -> None:
    """Two robots on one domain would both obey each command, and a client would get a mixture of their states."""
    listeners = [network.reader(api.LOW_STATE_TOPIC, messages.LOW_STATE) for network in networks]
    time.sleep(_DISCOVERY_TIME)
    for network, listener in zip(networks, listeners, strict=True):
        if listener.has_writers:
            raise SimRobotError(f"Domain {network.domain} already has a robot; end it, or choose another --domain.")


class Host:
    """The owner of a bridge that serves `open_drivers` in lockstep.

    Args:
        descriptor: Of that robot.
        networks: One for each domain.
        controller: Stands and walks in sport mode.
        recovery: Gets up after a fall.
        lockstep: Whether each step of the low level waits for a command of its own, in place of keeping real time.

    Raises:
        SimRobotError: One of the domains already has a robot.
    """

    def __init__(
        self,
        descriptor: Descriptor,
        networks: Sequence[Network],
        controller: Controller,
        recovery: Controller,
        *,
        lockstep: bool = False,
    ) -> None:
        _check_vacant(networks)
        self._descriptor = descriptor
        self._action_ids = [channel.id for channel in descriptor.action_channels]
        self._lockstep = lockstep
        self._domains = [_Topics(network, _LOCKSTEP_DEPTH if lockstep else 16) for network in networks]
        self._controllers = controller, recovery
        self._body = Body()
        self._firmware = Firmware(self._body, *self._controllers)
        self._states = States()
        self._epoch: tuple[str, int] | None = None
        self._reported: dict[str, float] = {}

    async def run(self, broker: Broker) -> None:
        """Drive whenever the lease is to be had. Without it, time stands still and every command is refused."""
        while True:
            lease = None
            try:
                lease = await self._claim(broker)
                await self._drive(broker, lease)
            except ProtocolError as error:
                if lease is None:
                    self._report(f"Waiting for control. {error}", every=math.inf)
                else:  # A simulation that has failed leaves the lease standing.
                    with suppress(ProtocolError):
                        await broker.call(calls.Release(lease_id=lease.lease_id))
            self._firmware.stop()
            await asyncio.sleep(_RETRY)
            self._answer_calls(may_move=False)
            for domain in self._domains:
                domain.commands.take(_LOCKSTEP_DEPTH)

    async def _claim(self, broker: Broker) -> Identity:
        seen = await broker.call(calls.Observe())
        assert isinstance(seen, Observation)
        request = LeaseRequest(
            session_id=seen.session_id,
            model_epoch=seen.model_epoch,
            model_fingerprint=self._descriptor.model_fingerprint,
        )
        lease = await broker.call(calls.Claim(owner="external", request=request))
        assert isinstance(lease, Identity)
        self._reported.clear()
        self._sense(seen)
        if self._epoch != (seen.session_id, seen.model_epoch):  # It has been reset.
            self._epoch = seen.session_id, seen.model_epoch
            self._firmware = Firmware(self._body, *self._controllers)
        return lease

    async def _drive(self, broker: Broker, lease: Identity) -> None:
        identity: dict[str, Any] = dict(lease, protocol_version=1, substeps=1)
        due = time.monotonic()
        is_client_live = False
        step = 0
        while True:
            step += 1
            is_client_live = await self._await_command() if is_client_live else self._obey_commands()
            values = dict(zip(self._action_ids, self._firmware.drive().ravel().tolist(), strict=True))
            fields: dict[str, Any] = identity | {"action_seq": step, "values": values}
            request = StepRequest(**fields)
            result = await broker.call(calls.Step(request=request))
            assert isinstance(result, StepResult)
            self._sense(result.observation)
            low_state = self._states.low(self._body.time, self._observation)
            for domain in self._domains:
                domain.low_state.write(low_state)
            if step % _CALLS_EVERY == 0:
                self._answer_calls(may_move=True)
            if step % _SPORT_EVERY == 0:
                self._publish_slow_states(Remote.from_page(broker.read_input()))

            is_client_live &= self._lockstep
            now = time.monotonic()
            due = max(due + plant.TIMESTEP, now - _MAX_LAG)
            await asyncio.sleep(due - now)

    def _sense(self, seen: Observation) -> None:
        self._observation = np.array(list(seen.values.values()))
        self._body.time = seen.sim_time
        self._body.observation = self._observation[: layout.OBSERVATION_SIZE]

    def _obey_commands(self) -> bool:
        """Give whether a valid command has come. In real time the newest counts, and in lockstep the oldest."""
        has_obeyed = False
        for domain in self._domains:
            for wire in domain.commands.take(1 if self._lockstep else 16):
                try:
                    self._firmware.command(wire, takes_motors=domain.takes_motors)
                    has_obeyed = True
                except ValueError as error:
                    self._report(f"Ignored a command on {api.LOW_CMD_TOPIC}: {error}.")
        return has_obeyed

    async def _await_command(self) -> bool:
        deadline = time.monotonic() + _LOCKSTEP_WAIT
        while not self._obey_commands():
            if time.monotonic() > deadline or not self._firmware.is_commanded:
                return False
            await asyncio.sleep(0.001)
        return True

    def _answer_calls(self, *, may_move: bool) -> None:
        for server in (server for domain in self._domains for server in domain.servers):
            for request in server.requests():
                try:
                    data = self._firmware.answer(server.service, request.call, request.parameter, may_move=may_move)
                    server.respond(request, api.Code.OK, data)
                except api.RefusedError as error:
                    server.respond(request, error.code)
                    self._report(f"Refused {server.service} call {request.call} with {error.code:d}: {error}.")

    def _publish_slow_states(self, remote: Remote) -> None:
        self._firmware.sport.sticks = remote.velocity
        sport_state = self._states.sport(self._body.time, self._observation, self._firmware.sport_mode)
        remote_state = self._states.remote(remote)
        for domain in self._domains:
            domain.sport_state.write(sport_state)
            domain.remote.write(remote_state)

    def _report(self, message: str, every: float = _REPORT_EVERY) -> None:
        """Tell the user, but not again within `every` s: a client repeats its mistake 500 times a second."""
        now = time.monotonic()
        self._reported = {said: until for said, until in self._reported.items() if until > now}
        if message not in self._reported:
            self._reported[message] = now + every
            log.warning("%s", message)
