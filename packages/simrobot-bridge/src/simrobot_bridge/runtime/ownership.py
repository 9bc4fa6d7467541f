"""Who is in control. A state machine with no I/O, which is handed the time.

schemas/ownership-scenarios.json holds its scenarios, which the page's runtime must pass as well.
"""

from __future__ import annotations

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from simrobot.errors import (
    ConflictError,
    DisconnectedError,
    IncompatibleModelError,
    PausedError,
    StaleError,
    UnauthorizedError,
)
from simrobot.protocol import Action, Identity, LeaseRequest
from simrobot.protocol.calls import Grant, Owner, Status

StopCause = Literal["person", "timeout", "reset", "other"]
"""`person` is a press of Stop or Pause."""

_TO_KEEP = 'with "Until I stop it" ticked, it would last'


@dataclass
class Lease:
    id: str
    owner: Owner
    deadline: float  # s, monotonic clock
    sequence: int = -1


class Ownership:
    """`on_stop` is called whenever the robot must stop."""

    def __init__(self, fingerprint: str, timeout: float, grant: Grant, on_stop: Callable[[StopCause], None]) -> None:
        self.session = secrets.token_hex(8)
        self.epoch = 0
        self.lease: Lease | None = None
        self.grant = grant
        self.paused = True
        self.reason: str | None = None
        self.fault: str | None = None
        self._fingerprint = fingerprint
        self._timeout = timeout
        self._on_stop = on_stop
        self._is_halted = False
        self._why_no_grant = "Nobody has granted control of this model"
        self._is_waiting = False

    def status(self) -> Status:
        return Status(
            session_id=self.session,
            model_epoch=self.epoch,
            owner=self.lease.owner if self.lease else None,
            grant=self.grant,
            paused=self.paused,
            reason=self.reason,
            fault=self.fault,
        )

    def expire(self, now: float) -> None:
        if self.is_overdue(now) and not self._is_waiting:
            self._stop(f"no valid action came for {1000 * self._timeout:.0f} ms", "timeout")

    def is_overdue(self, now: float) -> bool:
        """Whether the lease is past its deadline. Nothing may move then, even if it is being waited for."""
        return self.lease is not None and now > self.lease.deadline

    def begin_wait(self, now: float) -> None:
        """The runtime is about to keep its clients waiting. Silence ends no lease until `end_wait`.

        An action or a claim ends the wait too, since it shows that the owner is not among those who wait.
        """
        self.expire(now)
        self._is_waiting = True

    def end_wait(self, now: float) -> None:
        if self._is_waiting and self.lease:
            self.renew(now, self.lease, self.lease.sequence)
        self._is_waiting = False

    def claim(self, now: float, owner: Owner, request: LeaseRequest) -> Identity:
        self.expire(now)
        if request.model_fingerprint != self._fingerprint:
            raise IncompatibleModelError(f"The model is now {self._fingerprint}; describe the robot and claim again.")
        if (request.session_id, request.model_epoch) != (self.session, self.epoch):
            raise StaleError("The simulation was reset or reloaded; observe it and claim again.")
        if self.lease:
            raise ConflictError(f"The robot is under {self.lease.owner} control; wait for its release, or press Stop.")
        if owner == "external":
            self._use_grant()
        self.lease = Lease(secrets.token_hex(16), owner, now + self._timeout)
        self._is_waiting = False
        self.paused = self.fault is not None
        self.reason = None
        return Identity(session_id=self.session, model_epoch=self.epoch, lease_id=self.lease.id)

    def check(self, now: float, action: Action) -> Lease:
        """Refuse an action that is not the live lease's next one. Renews nothing: its values are still unchecked."""
        self.require_no_fault()
        lease = self.holding(now, action.lease_id)
        if (action.session_id, action.model_epoch) != (self.session, self.epoch):
            raise StaleError("The action names another session or epoch than its lease; send the lease's identity.")
        if action.action_seq <= lease.sequence:
            raise StaleError(f"actionSeq {action.action_seq} is old; send one above {lease.sequence}.")
        return lease

    def renew(self, now: float, lease: Lease, sequence: int) -> None:
        """Count a checked action with valid values."""
        lease.deadline = now + self._timeout
        lease.sequence = sequence
        self._is_waiting = False

    def holding(self, now: float, lease_id: str) -> Lease:
        self.expire(now)
        if self.lease is None or self.lease.id != lease_id:
            raise self.ended()
        return self.lease

    def ended(self) -> StaleError:
        why = f" ({self.reason})" if self.reason else ""
        advice = "" if self.grant == "none" else ", or use control(resume=True)"
        return StaleError(f"The lease has ended{why}; claim a new one{advice}.")

    def release(self, now: float, lease_id: str) -> None:
        self.holding(now, lease_id)
        self._stop("it was released")

    def reset(self, now: float, lease_id: str | None) -> None:
        """Start a new epoch. The operator needs no lease. A client gets back the grant that its lease used up."""
        if lease_id is not None and self.holding(now, lease_id).owner == "external" and self.grant == "none":
            self.grant = "once"
        self._stop("the simulation was reset", "reset")
        self.epoch += 1
        self.fault = None

    def halt(self, button: Literal["stop", "pause"]) -> None:
        self._withdraw_grant(f"A person pressed {button.title()}")
        self._is_halted = True
        self._stop(f"a person pressed {button.title()}", "person")

    def suspend(self) -> None:
        """Another model is about to be loaded. If that fails, this one stays stopped, with no grant."""
        if not self._is_halted:
            self._withdraw_grant("The grant ended when another model was chosen")
        self._stop("another model was chosen")

    def play(self, now: float) -> None:
        self.expire(now)
        self.require_no_fault()
        self.paused = False

    def set_grant(self, grant: Grant) -> None:
        self.grant = grant
        self._is_halted = False
        self._why_no_grant = "A person withdrew the grant"
        if grant == "none" and self.lease and self.lease.owner == "external":
            self._stop("a person withdrew the grant")

    def interrupt(self, reason: str) -> None:
        """The simulation is going away, or out of the operator's sight. Only a lasting grant outlives that."""
        if self.grant == "once":
            self._withdraw_grant(f"Control was granted for one lease, and that ended because {reason} ({_TO_KEEP})")
        self._stop(reason)

    def fail(self, fault: str) -> None:
        """Nothing runs again before a reset. A lease can still be had, in order to ask for one."""
        self.fault = fault
        self._stop("the simulation failed")

    def require_no_fault(self) -> None:
        if self.fault:
            raise DisconnectedError(f"The simulation has stopped until it is reset. {self.fault}")

    def _use_grant(self) -> None:
        if self.grant == "none":
            advice = "allow external control on the page, or press Shift+G in the bridge's terminal"
            raise (PausedError if self._is_halted else UnauthorizedError)(f"{self._why_no_grant}; {advice}.")
        if self.grant == "once":
            self._withdraw_grant(f"Control was granted for one lease, and that is used up ({_TO_KEEP})")

    def _withdraw_grant(self, why: str) -> None:
        self.grant = "none"
        self._why_no_grant = why

    def _stop(self, reason: str, cause: StopCause = "other") -> None:
        self.lease = None
        self.paused = True
        self.reason = reason
        self._on_stop(cause)
