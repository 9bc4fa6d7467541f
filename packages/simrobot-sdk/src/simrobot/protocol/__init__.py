"""Protocol version 1 over HTTP. These models are the source of schemas/ and of the page's types."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from simrobot.errors import ErrorCode, ProtocolError
from simrobot.protocol.wire import Count, Message, Name, Version1
from simrobot.timing import CONTROL_RATE as CONTROL_RATE

API = "/api/control/v1"
SOCKET = "/ws/control/v1"
LEASE_HEADER = "X-Control-Lease"
LEASE_TIMEOUT = 0.5  # s without a valid action
LOCKSTEP_LEASE_TIMEOUT = 60.0  # s; in lockstep nothing moves by itself
MAX_SUBSTEPS = 10_000
MAX_IMAGE_SIDE = 4096  # px

Values = dict[str, float]
"""One number for each channel, keyed by its id."""
Mode = Literal["position", "velocity", "effort", "value"]
ImageSide = Annotated[int, Field(ge=1, le=MAX_IMAGE_SIDE)]
Quality = Literal["fast", "high"]
"""Of colour pictures. `high` adds shadows and smooth edges, at several times the cost."""


class Channel(Message):
    """One scalar. The unit is SI (`rad`, `rad/s`, `m`, `m/s`, `N`, `N*m`), `ratio` (0 to 1) or `1`."""

    id: Name
    unit: Name
    mode: Mode
    min: float | None = None
    max: float | None = None


class ActionChannel(Channel):
    """On a stop, or when an action leaves it out, it goes to zero or holds a position.

    A `hold` channel is measured by the observation channel of its id.
    """

    min: float
    max: float
    stop: Literal["zero", "hold"]


class Camera(Message):
    name: Name
    width: ImageSide
    height: ImageSide


class Intrinsics(Message):
    """A camera in OpenCV's model, in px, for pictures of this size. (0, 0) is the middle of the top left pixel.

    `distortion` is k1, k2, p1, p2, and then perhaps k3 to k6.
    """

    width: Annotated[int, Field(ge=1, le=2**15)]
    height: Annotated[int, Field(ge=1, le=2**15)]
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: Annotated[list[float], Field(min_length=4, max_length=8)] | None = None


class KeyBinding(Message):
    """While the key is down, a `zero` channel gets `value` and a `hold` channel moves by `value` each second.

    `key` is a `KeyboardEvent.code`, such as `KeyW`.
    """

    key: Name
    channel: Name
    value: float


class AxisBinding(Message):
    """Like a key, scaled by an axis of the standard gamepad layout.

    0 to 3 are the sticks. The others are pairs of buttons, plus and minus: 4 d-pad right and left, 5 d-pad down and up,
    6 right and left bumper, 7 right and left trigger, 8 B and X, 9 A and Y.
    """

    axis: Annotated[int, Field(ge=0, le=9)]
    channel: Name
    value: float


class Capabilities(Message):
    """`lockstep`: time moves only by `POST /step`. `training`: lockstep and a task. `view`: the page can draw it.

    `depth`, `segmentation` and `highQuality` are what `GET /frames` can give beyond plain colour.
    """

    lockstep: bool = False
    cameras: bool = False
    training: bool = False
    task: bool = False
    view: bool = False
    push: bool = False
    pose: bool = False
    depth: bool = False
    segmentation: bool = False
    high_quality: bool = False


class Descriptor(Message):
    """What a robot is. `timestep` is the length of one substep in s; `frame` is X forward, Y left, Z up."""

    protocol_version: Version1 = 1
    profile_id: Name
    profile_version: Count
    model_fingerprint: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    frame: Literal["x-forward-y-left-z-up"] = "x-forward-y-left-z-up"
    timestep: Annotated[float, Field(gt=0)]
    action_channels: list[ActionChannel]
    observation_channels: list[Channel]
    task_channels: list[Channel] = []
    scene: Name | None = None
    task: Name | None = None
    controller: Name | None = None
    cameras: list[Camera] = []
    keys: list[KeyBinding] = []
    gamepad: list[AxisBinding] = []
    capabilities: Capabilities = Field(default_factory=Capabilities)


class Epoch(Message):
    """A loaded model is a session, and each reset starts a new epoch of it."""

    session_id: Name
    model_epoch: Count


class LeaseRequest(Epoch):
    model_fingerprint: Name


class Identity(Epoch):
    """A lease. In the reply to a claim, `values` are the targets that the runtime holds."""

    lease_id: Name
    values: Values = {}


class Action(Identity):
    protocol_version: Version1
    action_seq: Count
    values: Values


class ActionResult(Identity):
    """The accepted targets, sent after the physics step that applied them."""

    action_seq: Count
    sim_time: float
    values: Values


class Observation(Epoch):
    """Measured `values`, and the `targets` in force.

    `appliedActionSeq` is 0 until the current or last lease's first action.
    """

    protocol_version: Version1 = 1
    sequence: Count
    sim_time: float
    applied_action_seq: Count
    paused: bool
    values: Values
    targets: Values = {}


class StepRequest(Action):
    """With no `substeps`, it is one control step of `rate` a second (30 if left out), as `simrobot.timing` counts."""

    substeps: Annotated[int, Field(ge=1, le=MAX_SUBSTEPS)] | None = None
    rate: Annotated[float, Field(ge=1)] | None = None


class StepResult(Message):
    result: ActionResult
    observation: Observation


class ResetRequest(Message):
    seed: Count | None = None


class FramesHeader(Message):
    """Goes before the pixels of `GET /frames`: see `simrobot.protocol.frames`.

    `depth` and `segmentation` name the cameras that have them. `intrinsics` comes with depth, and `labels`, which
    names each id, with segmentation.
    """

    observation: Observation
    cameras: list[Camera]
    depth: list[Name] = []
    segmentation: list[Name] = []
    intrinsics: dict[str, Intrinsics] = {}
    labels: list[str] = []


class TaskState(Message):
    """The task channels and their score, with the observation of the same instant."""

    name: Name
    instruction: str
    values: Values
    reward: float
    success: bool
    observation: Observation


class Input(Message):
    """What the person at the page holds down: `KeyboardEvent.code`s, and the standard gamepad layout."""

    keys: Annotated[list[Name], Field(max_length=64)] = []
    axes: Annotated[list[Annotated[float, Field(ge=-1, le=1)]], Field(max_length=16)] = []
    buttons: Annotated[list[Annotated[float, Field(ge=0, le=1)]], Field(max_length=32)] = []


class Health(Message):
    """`ready` is false while a browser back end waits for its tab."""

    protocol_version: Version1 = 1
    backend: Literal["native", "browser"]
    ready: bool
    profile_id: Name


class ErrorDetail(Message):
    code: ErrorCode
    message: str

    @classmethod
    def of(cls, error: ProtocolError) -> ErrorDetail:
        # A message may quote a request, whose JSON can hold half a surrogate pair.
        return cls(code=error.code, message=str(error).encode(errors="backslashreplace").decode())


class ErrorBody(Message):
    error: ErrorDetail
