"""What the page draws and offers. Positions are in m, and quaternions are MuJoCo's: w, x, y, z."""

from __future__ import annotations

from typing import Literal

from simrobot.profile import Tint
from simrobot.protocol import Descriptor, Observation, Values
from simrobot.protocol.wire import Count, Message, Name, Version1

MAX_CONTACT_POINTS = 64

Shape = Literal["plane", "sphere", "capsule", "ellipsoid", "cylinder", "box", "mesh"]


class Span(Message):
    """`length` bytes, `offset` bytes after the scene's JSON."""

    offset: Count
    length: Count


class SceneMesh(Message):
    """float32 `vertices` and `uv`; uint32 triangles of the surface, and of the convex hull that collides for it."""

    vertices: Span
    faces: Span
    hull: Span | None
    uv: Span | None


class SceneTexture(Message):
    """8-bit RGBA, top row first. A `cube` has six pictures of this size in a row: +X, -X, +Y, -Y, +Z and -Z."""

    width: Count
    height: Count
    cube: bool
    pixels: Span


class SceneGeom(Message):
    """In its body's frame, with MuJoCo's `size`. `emission`, `repeat` and `uniform` are its material's."""

    name: str
    body: Count
    shape: Shape
    size: list[float]
    pos: list[float]
    quat: list[float]
    rgba: list[float]
    mesh: Count | None
    texture: Count | None
    repeat: list[float]
    uniform: bool
    emission: float
    visible: bool
    collides: bool


class SceneBody(Message):
    """`mass` is that of the whole tree which the body moves with, in kg: 0 where it is fixed to the world.

    An `object` is anything but the robot that can move or be placed. The rest is `scenery`.
    """

    name: str
    mass: float
    role: Literal["robot", "object", "scenery"]


class SceneJoint(Message):
    """A hinge or slide that can be posed, at `address` in `qpos`."""

    name: str
    unit: Name
    address: Count
    min: float
    max: float


class SceneCamera(Message):
    """`fovy` is the vertical field of view in degrees."""

    name: str
    fovy: float


class SceneLight(Message):
    """In the world's frame. A lamp has a `pos`, which a sun lacks. `cutoff` is half a spot's cone, in degrees."""

    pos: list[float] | None
    direction: list[float]
    rgb: list[float]
    cutoff: float | None


class Lighting(Message):
    """`ambient` comes from all round and `headlight` from the camera, as red, green and blue. `sky` is a texture."""

    ambient: list[float]
    headlight: list[float]
    lights: list[SceneLight]
    sky: Count | None


class ArmJoint(Message):
    """While its channel is at `zero`, the joint is at `anchor`. It turns or slides by `gain` for each unit more."""

    channel: Name
    slides: bool
    anchor: list[float]
    axis: list[float]
    zero: float
    gain: float


class SceneArm(Message):
    """An arm's geometry in the frame of the body `mount`, with each joint at its `zero`.

    `tip` is the grasp point, `fingers` the direction that they point in, and `opens` that from the fixed finger to
    the moving one. `gripper` is a channel.
    """

    name: Name
    mount: Count
    joints: list[ArmJoint]
    tip: list[float]
    fingers: list[float]
    opens: list[float]
    gripper: Name | None


class Scene(Message):
    """On the wire: a little-endian uint32 length, that much JSON, then the bytes of the spans.

    Bodies, geoms and cameras are in the model's order. Sites are left out, as they are from a native camera's pictures.
    `sentences` are the task's for a tab's start states, in their order: a static site has no score to tell them.
    """

    format_version: Version1 = 1
    bodies: list[SceneBody]
    geoms: list[SceneGeom]
    meshes: list[SceneMesh]
    textures: list[SceneTexture]
    joints: list[SceneJoint]
    cameras: list[SceneCamera]
    base: Count | None
    tints: list[Tint]
    lighting: Lighting
    arms: list[SceneArm]
    sentences: list[str]
    has_expert: bool


class Contact(Message):
    """Two geoms that touch, by their ids, and the normal force between them in N."""

    geoms: list[int]
    force: float


class Score(Message):
    """`instruction` is the sentence of this episode."""

    instruction: str
    reward: float
    success: bool


class View(Message):
    """One instant. `targets` are the action in force. The arrays are `mjData`'s, flat, and empty with no MuJoCo.

    `contacts` has every pair of geoms that touch. `contactPoints` has the hardest `MAX_CONTACT_POINTS` places.
    """

    observation: Observation
    targets: Values
    xpos: list[float] = []
    xquat: list[float] = []
    cam_xpos: list[float] = []
    cam_xmat: list[float] = []
    qpos: list[float] = []
    contacts: list[Contact] = []
    contact_points: list[float] = []
    score: Score | None = None


class Choice(Message):
    """A registered robot to serve. With no `scene`, it stands in its task's, or else in its own."""

    robot: Name
    scene: Name | None = None
    task: Name | None = None
    controller: Name | None = None


class Uploaded(Descriptor):
    """The robot of an upload. It is the file `model`, one of the zip's `models`; `warnings` are for the person."""

    model: str
    models: list[str]
    warnings: list[str]


class CatalogRobot(Message):
    """The page opens the robot under its `preferredController`."""

    name: Name
    summary: str
    tasks: list[Name]
    controllers: list[Name]
    preferred_controller: Name | None = None


class CatalogScene(Message):
    name: Name
    summary: str


class Catalog(Message):
    """The registered robots that this bridge can serve, and the scenes that any MuJoCo robot can stand in."""

    robots: list[CatalogRobot]
    scenes: list[CatalogScene]
