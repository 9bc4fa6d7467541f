"""Protocol version 1 on the WebSocket, and the calls that every runtime answers.

The broker turns each HTTP request into a call. The page sends the same calls, and the operator's as well, to the
native runtime over the socket or to its own Worker. A browser runtime gets the broker's calls over that socket.
"""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from simrobot.protocol import Action, Camera, Epoch, LeaseRequest, Quality, StepRequest, Values
from simrobot.protocol.wire import Count, Message, Name

MAX_CAMERAS = 256  # in one request

Owner = Literal["manual", "python", "policy", "expert", "external"]
Grant = Literal["none", "once", "lasting"]
Vector3 = Annotated[list[Annotated[float, Field(ge=-1e4, le=1e4)]], Field(min_length=3, max_length=3)]


class Observe(Message):
    """Gives an `Observation`."""

    op: Literal["observe"] = "observe"


class Claim(Message):
    """Gives an `Identity`. Only `external` needs a grant; the other owners are the operator's own."""

    op: Literal["claim"] = "claim"
    owner: Owner
    request: LeaseRequest


class Release(Message):
    op: Literal["release"] = "release"
    lease_id: Name


class Act(Message):
    """Gives an `ActionResult`."""

    op: Literal["act"] = "act"
    action: Action


class Step(Message):
    """Gives a `StepResult`."""

    op: Literal["step"] = "step"
    request: StepRequest


class Reset(Message):
    """Gives the new epoch's first `Observation`. The operator's reset has no lease.

    `pose` is the operator's too: joint positions by joint name, for a model with the capability `pose`.
    """

    op: Literal["reset"] = "reset"
    lease_id: Name | None = None
    seed: Count | None = None
    pose: Values | None = None


class Capture(Message):
    """Gives frames, in the binary form of `simrobot.protocol.frames`.

    `depth` and `segmentation` name some of the `cameras`.
    """

    op: Literal["capture"] = "capture"
    cameras: Annotated[list[Camera], Field(min_length=1, max_length=MAX_CAMERAS)]
    depth: Annotated[list[Name], Field(max_length=MAX_CAMERAS)] = []
    segmentation: Annotated[list[Name], Field(max_length=MAX_CAMERAS)] = []
    quality: Quality = "fast"


class Halt(Message):
    """The operator ends the lease, withdraws the grant and pauses the simulation."""

    op: Literal["stop", "pause"]


class Suspend(Message):
    """Another model is about to be loaded: the lease and the grant end, and the simulation pauses."""

    op: Literal["suspend"] = "suspend"


class Play(Message):
    """The operator lets the simulation run with no owner, on the targets of a stop."""

    op: Literal["play"] = "play"


class SetGrant(Message):
    """`none` also ends an external lease."""

    op: Literal["grant"] = "grant"
    grant: Grant


class Push(Message):
    """A world-frame force in N on a body's centre of mass, for `duration` simulated seconds. It replaces the last."""

    op: Literal["push"] = "push"
    body: Count
    force: Vector3
    duration: Annotated[float, Field(gt=0, le=2)]


Call = Annotated[
    Observe | Claim | Release | Act | Step | Reset | Capture | Halt | Suspend | Play | SetGrant | Push,
    Field(discriminator="op"),
]


class Status(Epoch):
    """Who is in control. `reason` says why the last lease ended; `fault`, why nothing runs until a reset."""

    owner: Owner | None
    grant: Grant
    paused: bool
    reason: str | None
    fault: str | None
