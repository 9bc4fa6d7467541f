"""What the page draws and offers. Positions are in m, and quaternions are MuJoCo's: w, x, y, z."""

from __future__ import annotations

from typing import Literal

from simrobot.profile import Tint
from simrobot.protocol import Observation, Values
from simrobot.protocol.wire import Count, Message, Name, Version1

MAX_CONTACTS = 64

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
    """8-bit RGBA. On a plane, it comes `repeat` times in each metre."""

    width: Count
    height: Count
    pixels: Span
    repeat: list[float]


class SceneGeom(Message):
    """In its body's frame, with MuJoCo's `size`."""

    name: str
    body: Count
    shape: Shape
    size: list[float]
    pos: list[float]
    quat: list[float]
    rgba: list[float]
    mesh: Count | None
    texture: Count | None
    visible: bool
    collides: bool


class SceneBody(Message):
    """`mass` is that of the whole tree which the body moves with, in kg: 0 where it is fixed to the world."""

    name: str
    mass: float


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


class Scene(Message):
    """On the wire: a little-endian uint32 length, that much JSON, then the bytes of the spans.

    Bodies, geoms and cameras are in the model's order. Sites are left out, as they are from a native camera's pictures.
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
    instruction: str | None


class Contact(Message):
    """Two geoms' ids, the point where they touch, and the normal force in N."""

    geoms: list[int]
    pos: list[float]
    force: float


class Score(Message):
    reward: float
    success: bool


class View(Message):
    """One instant. `targets` are the action in force. The arrays are `mjData`'s, flat, and empty with no MuJoCo."""

    observation: Observation
    targets: Values
    xpos: list[float] = []
    xquat: list[float] = []
    cam_xpos: list[float] = []
    cam_xmat: list[float] = []
    qpos: list[float] = []
    contacts: list[Contact] = []
    score: Score | None = None


class Choice(Message):
    """A registered robot to serve. With no `scene`, it stands in its task's, or else in its own."""

    robot: Name
    scene: Name | None = None
    task: Name | None = None
    controller: Name | None = None


class CatalogRobot(Message):
    name: Name
    summary: str
    tasks: list[Name]
    controllers: list[Name]


class CatalogScene(Message):
    name: Name
    summary: str


class Catalog(Message):
    """The registered robots that this bridge can serve, and the scenes that any MuJoCo robot can stand in."""

    robots: list[CatalogRobot]
    scenes: list[CatalogScene]
