"""A client's hold on the lease."""

from __future__ import annotations

import math
import operator
import os
import threading
import time
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Self, SupportsFloat, TypeVar

import numpy as np

from simrobot._client.http import Http
from simrobot.channels import at_rest, check_action
from simrobot.errors import InvalidMessageError, ProtocolError, StaleError
from simrobot.protocol import (
    LEASE_TIMEOUT,
    LOCKSTEP_LEASE_TIMEOUT,
    Action,
    ActionChannel,
    ActionResult,
    Descriptor,
    Identity,
    LeaseRequest,
    Observation,
    ResetRequest,
    StepRequest,
    StepResult,
    Values,
)
from simrobot.protocol.wire import validate
from simrobot.timing import CONTROL_RATE, substeps_of

T = TypeVar("T")

MARGIN = 0.05  # s; an action sent this close to the deadline may arrive after it
ENDED = -math.inf  # the deadline of a lease that is known to be over


class Control:
    """Moves the robot. The lease ends after 500 ms without an action (60 s in lockstep), so act in a loop.

    Threads that share one take turns.
    """

    descriptor: Descriptor
    """The robot that this controls."""
    targets: Values
    """The last accepted targets; after a claim or a reset, those that the runtime holds."""

    def __init__(self, http: Http, resume: bool, on_claim: Callable[[Control], None]) -> None:
        self._http = http
        self._resume = resume
        # Weak, since a cycle would keep a launched bridge alive after its client has been dropped.
        self._on_claim = weakref.WeakMethod(on_claim)
        self._turn = threading.RLock()  # re-entrant, since a signal handler may close it
        self.descriptor = http.get(Descriptor, "/robot")
        self._channels = {channel.id: channel for channel in self.descriptor.action_channels}
        self._lockstep = self.descriptor.capabilities.lockstep
        self._lifetime = (LOCKSTEP_LEASE_TIMEOUT if self._lockstep else LEASE_TIMEOUT) - MARGIN
        self._closed = False
        self._after_reset: Observation | None = None
        self._claim()

    @property
    def is_live(self) -> bool:
        """Whether the lease still stands, as far as this side can know."""
        return time.monotonic() < self._deadline

    def act(self, values: Mapping[str, SupportsFloat]) -> Values:
        """Set targets, and return them as accepted once a physics step has applied them. In lockstep, take a `step`.

        Args:
            values: Targets by channel, in the channels' units. A position that is left out keeps its target, and a
                speed or an effort goes to zero.

        Raises:
            InvalidMessageError: A channel is unknown, or a value is no finite number in range. Nothing has moved.
            StaleError: The lease has ended. With `resume`, a new one is claimed instead; an action that a reset
                overtook is then dropped, and the targets returned are those that the runtime holds.
            PausedError: With `resume`: a person pressed Stop or Pause.
            DisconnectedError: The bridge is gone, or the simulation has failed and needs a reset.
        """
        if self._lockstep:
            return self.step(values).result.values
        return self._submit(values, self._act).values

    def step(
        self, values: Mapping[str, SupportsFloat], substeps: int | None = None, *, rate: float | None = None
    ) -> StepResult:
        """In lockstep: apply an action, advance the simulation, and return the accepted targets and the observation.

        Args:
            values: As for `act`.
            substeps: How many physics steps to take. Left out, it is as many as keep n steps at n/`rate` s.
            rate: Steps a second, 30 if left out.

        Raises:
            UnsupportedError: The bridge runs in real time, or the model's time step is too long for `rate`.
        """
        length = {
            "substeps": None if substeps is None else _integer("substeps", substeps),
            "rate": None if rate is None else _number("rate", rate),
        }
        return self._submit(values, lambda action: self._step(action | length))

    def reset(self, seed: int | None = None) -> Observation:
        """Put the simulation in a start state, paused, and return its first observation.

        That ends the lease; with `resume`, the next action claims another.

        Args:
            seed: The same seed gives the same start state. Left out, the next one is drawn.

        Raises:
            StaleError: The lease had ended, and there is no `resume`.
        """
        request = validate(ResetRequest, {"seed": None if seed is None else _integer("seed", seed)})

        def send() -> bytes:
            return self._http.send("POST", "/reset", request, self._lease.lease_id)

        with self._turn:
            self._prepare()
            try:
                content = send()
            except StaleError as error:
                self._recover(error)
                content = send()
            self._deadline = ENDED
            observation = self._after_reset = self._http.read(Observation, content)
            self.targets = dict(observation.targets)
            return observation

    def close(self) -> None:
        """Release the lease: the robot stops and the simulation pauses. Safe to call twice."""
        was_closed, self._closed = self._closed, True
        # A forked child that tidies up must not end its parent's lease.
        if not was_closed and self._claimant == os.getpid():
            with self._turn:
                self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _claim(self) -> None:
        self._deadline = ENDED
        seen, self._after_reset = self._after_reset, None
        if seen:  # It saves a request, unless somebody else has reset since.
            with suppress(StaleError):
                return self._claim_epoch(seen)
        return self._claim_epoch(self._http.get(Observation, "/observation"))

    def _claim_epoch(self, seen: Observation) -> None:
        request = LeaseRequest(
            session_id=seen.session_id,
            model_epoch=seen.model_epoch,
            model_fingerprint=self.descriptor.model_fingerprint,
        )
        sent = time.monotonic()
        self._lease = self._http.read(Identity, self._http.send("POST", "/lease", request))
        self._deadline = sent + self._lifetime
        self._sequence = 0
        self._claimant = os.getpid()
        self.targets = dict(self._lease.values)
        if on_claim := self._on_claim():
            on_claim(self)

    def _release(self) -> None:
        self._deadline = ENDED
        # A lease that has ended, or whose bridge is gone, needs no release.
        with suppress(ProtocolError):
            self._http.send("DELETE", "/lease", lease=self._lease.lease_id)

    def _prepare(self) -> None:
        if self._closed:
            raise StaleError("This control is closed; claim a new lease with control().")
        if self._resume and self._deadline == ENDED:
            self._claim()

    def _recover(self, refusal: StaleError) -> None:
        self._deadline = ENDED
        if not self._resume:
            raise refusal
        self._claim()

    def _submit(self, values: Mapping[str, SupportsFloat], send: Callable[[dict[str, object]], T]) -> T:
        if not hasattr(values, "items"):
            raise InvalidMessageError(f"An action is a dict of numbers by channel; use {list(self._channels)}.")
        given = {key: _unrounded(self._channels.get(key), _number(key, value)) for key, value in values.items()}
        with self._turn:
            check_action(self.descriptor.action_channels, self.targets | given)
            self._prepare()
            was_silent = not self.is_live
            try:
                return self._send(given, send)
            except StaleError as error:
                self._recover(error)
                # An action that something else overtook, such as a reset, was chosen for a state that is gone.
                return self._send(given if was_silent else {}, send)

    def _send(self, given: Values, send: Callable[[dict[str, object]], T]) -> T:
        self._sequence += 1
        values = at_rest(self.descriptor.action_channels, self.targets) | given
        sent = time.monotonic()
        answer = send(self._lease.model_dump() | {"protocolVersion": 1, "actionSeq": self._sequence, "values": values})
        self._deadline = sent + self._lifetime
        return answer

    def _act(self, action: dict[str, object]) -> ActionResult:
        content = self._http.send("POST", "/action", validate(Action, action), self._lease.lease_id)
        result = self._http.read(ActionResult, content)
        self.targets = dict(result.values)
        return result

    def _step(self, action: dict[str, object]) -> StepResult:
        request = validate(StepRequest, action)
        substeps = request.substeps or substeps_of(0, self.descriptor.timestep, request.rate or CONTROL_RATE)
        content = self._http.send("POST", "/step", request, self._lease.lease_id, patience=1 + substeps / 1000)
        step = self._http.read(StepResult, content)
        self.targets = dict(step.result.values)
        return step


def _number(channel: str, value: SupportsFloat) -> float:
    with suppress(TypeError, ValueError, OverflowError, RuntimeError):  # the last is torch's
        plain = value.item() if hasattr(value, "item") else value
        if not isinstance(plain, bool | str | bytes):
            return float(plain)
    raise InvalidMessageError(f"{channel} is {value!r}; give one number.")


def _unrounded(channel: ActionChannel | None, value: float) -> float:
    """A float32 that was clipped to the channel's range may lie just outside it. It means the limit."""
    if channel is None or channel.min <= value <= channel.max or not math.isfinite(value):
        return value
    limit = channel.min if value < channel.min else channel.max
    return limit if value == float(np.float32(limit)) else value


def _integer(name: str, value: int) -> int:
    with suppress(TypeError):
        if not isinstance(value, bool):
            return operator.index(value)
    raise InvalidMessageError(f"{name} is {value!r}; give a whole number.")
