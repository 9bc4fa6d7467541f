"""The WebSocket of a browser back end, where the tab is the runtime and answers the bridge's calls.

The tab sends `Auth` first. The bridge relays a `Load`, and after that the broker's calls. Before it replies to a
`Capture` with the observation, the tab sends the pixels as binary messages, each of them the relay's id as a
little-endian uint64 and the next piece. Either side refuses with a `Failure`; one with no id ends the connection.
"""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from simrobot.profile import SensedChannel
from simrobot.protocol import ActionResult, Descriptor, Identity, Observation, StepResult, Values
from simrobot.protocol.calls import Call, Status
from simrobot.protocol.messages import Failure, InputUpdate
from simrobot.protocol.view import Score
from simrobot.protocol.wire import Count, Envelope, Message, Name, Version1


class Manifest(Message):
    """A robot for a tab, beside the files `model.mjb`, `profile.json` and `scene.bin`.

    The descriptor's controller is `controller.onnx`, and `policies[i]` is `policy-i.onnx`. Each of `starts` is an
    `mjSTATE_INTEGRATION`: a session begins in the first, and a static site's resets take them in turn.
    """

    format_version: Version1 = 1
    descriptor: Descriptor
    task_channels: list[SensedChannel]
    starts: list[list[float]]
    policies: list[Name]


class Load(Message):
    """Replaces the tab's simulation with a new session, or fails and leaves it standing."""

    op: Literal["load"] = "load"
    manifest: Manifest


class SampleTask(Message):
    """Gives a `TaskSample`."""

    op: Literal["sample"] = "sample"


class TaskSample(Message):
    """The task channels in order, with the observation of the same instant."""

    observation: Observation
    channels: list[float]


class Relay(Message):
    """The tab refuses the call if its own clock, as in `Beat`, has passed `notAfter`."""

    type: Literal["relay"] = "relay"
    id: Count
    not_after: float | None
    call: Call | Load | SampleTask


class Reply(Message):
    type: Literal["reply"] = "reply"
    id: Count
    result: Observation | ActionResult | Identity | StepResult | TaskSample | None


class TabReport(Message):
    """The size of MuJoCo's WASM memory, and how many turns of the clock ran out of time with steps still due."""

    heap_bytes: Count
    turns_over_budget: Count


class Beat(Message):
    """Sent five times a second, and when the status changes. `clock` is the tab's, in s."""

    type: Literal["beat"] = "beat"
    clock: float
    status: Status | None
    report: TabReport


class StartQuery(Message):
    """Asks for a start state. Joints that a `pose` leaves out stay as in `qpos`."""

    type: Literal["start"] = "start"
    id: Count
    seed: Count | None
    pose: Values | None
    qpos: list[float]


class ScoreQuery(Message):
    type: Literal["score"] = "score"
    id: Count
    sample: TaskSample


class Computed(Message):
    """The answer to a query."""

    type: Literal["computed"] = "computed"
    id: Count
    result: Score | list[float]


class Teleoperated(Message):
    """Whether a program reads the page's keys."""

    type: Literal["teleoperated"] = "teleoperated"
    teleoperated: bool


class Notice(Message):
    """For the person at the tab."""

    type: Literal["notice"] = "notice"
    message: str


class FromTab(Envelope):
    root: Annotated[Reply | Failure | Beat | StartQuery | ScoreQuery | InputUpdate, Field(discriminator="type")]


class ToTab(Envelope):
    root: Annotated[Relay | Computed | Failure | Teleoperated | Notice, Field(discriminator="type")]
