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


@dataclass
class Lease:
    id: str
    owner: Owner
    deadline: float  # s, monotonic clock
    sequence: int = -1


class Ownership:
    """`on_stop` is called whenever the robot must drop its targets and stop."""

    def __init__(self, fingerprint: str, timeout: float, grant: Grant, on_stop: Callable[[], None]) -> None:
        self.session = secrets.token_hex(8)
        self.epoch = 0
        self.lease: Lease | None = None
        self.grant = grant
        self.paused = True
        self.reason: str | None = None
        self.fault: str | None = None
        self._fingerprint, self._timeout, self._on_stop = fingerprint, timeout, on_stop
        self._halted_by: str | None = None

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
        if self.lease and now > self.lease.deadline:
            self._stop(f"no valid action came for {1000 * self._timeout:.0f} ms")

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
        self.paused, self.reason = self.fault is not None, None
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
        lease.deadline, lease.sequence = now + self._timeout, sequence

    def holding(self, now: float, lease_id: str) -> Lease:
        self.expire(now)
        if self.lease is None or self.lease.id != lease_id:
            raise self.ended()
        return self.lease

    def ended(self) -> StaleError:
        why = f" ({self.reason})" if self.reason else ""
        advice = "" if self._halted_by else ", or use control(resume=True)"
        return StaleError(f"The lease has ended{why}; claim a new one{advice}.")

    def release(self, now: float, lease_id: str) -> None:
        self.holding(now, lease_id)
        self._stop("it was released")

    def reset(self, now: float, lease_id: str | None) -> None:
        """Start a new epoch. The operator needs no lease."""
        if lease_id is not None:
            self.holding(now, lease_id)
        self._stop("the simulation was reset")
        self.epoch += 1
        self.fault = None

    def halt(self, button: Literal["stop", "pause"]) -> None:
        self.grant, self._halted_by = "none", button.title()
        self._stop(f"a person pressed {self._halted_by}")

    def play(self, now: float) -> None:
        self.expire(now)
        self.require_no_fault()
        self.paused = False

    def set_grant(self, grant: Grant) -> None:
        self.grant, self._halted_by = grant, None
        if grant == "none" and self.lease and self.lease.owner == "external":
            self._stop("a person withdrew the grant")

    def interrupt(self, reason: str) -> None:
        """The simulation is going away, or out of the operator's sight. Only a lasting grant outlives that."""
        if self.grant == "once":
            self.grant = "none"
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
            if self._halted_by:
                raise PausedError(f"A person pressed {self._halted_by}; {advice}.")
            raise UnauthorizedError(f"Nobody has granted control; {advice}.")
        if self.grant == "once":
            self.grant = "none"

    def _stop(self, reason: str) -> None:
        self.lease, self.paused, self.reason = None, True, reason
        self._on_stop()
