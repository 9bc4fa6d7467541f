"""The format of task and scene files, version 1. Lengths are full sizes in m, and angles are in rad."""

from __future__ import annotations

from typing import Annotated, Literal, Self

from PIL import ImageColor
from pydantic import AfterValidator, Field, model_validator

from simrobot.mujoco.viewpoints import CameraPlace
from simrobot.protocol import MAX_IMAGE_SIDE, ImageSide
from simrobot.protocol.wire import Message, Version1

MAX_OBJECTS = 500
MAX_GOALS = 500
COLORS = {
    "red": (1, 0.08, 0.08),
    "orange": (0.95, 0.5, 0.1),
    "yellow": (0.95, 0.85, 0.1),
    "green": (0.1, 0.75, 0.2),
    "blue": (0.1, 0.3, 1),
    "purple": (0.55, 0.2, 0.75),
    "pink": (1, 0.55, 0.7),
    "brown": (0.45, 0.29, 0.16),
    "white": (0.95, 0.95, 0.93),
    "black": (0.08, 0.08, 0.09),
}
"""As real things are painted. Any other colour of CSS may be named too."""


def rgb(color: str | tuple[float, float, float]) -> tuple[float, ...]:
    if not isinstance(color, str):
        return color
    return COLORS.get(color) or tuple(value / 255 for value in ImageColor.getrgb(color)[:3])


def _known_color(name: str) -> str:
    try:
        rgb(name)
    except ValueError:
        raise ValueError(f"there is no colour {name!r}; use one of {list(COLORS)}, or [red, green, blue]") from None
    return name


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    return min(pair), max(pair)


Coordinate = Annotated[float, Field(ge=-1000, le=1000)]
Drawn = Coordinate | Annotated[tuple[Coordinate, Coordinate], AfterValidator(_rising)]
"""One number, or the ends of a range that each episode draws from."""
Point = tuple[Coordinate, Coordinate, Coordinate]
Length = Annotated[float, Field(ge=0.001, le=100)]
Share = Annotated[float, Field(ge=0, le=1)]
Label = Annotated[str, Field(pattern=r"^[^\W\d][\w\- ]{0,63}$")]
"""The name of an object or a camera: letters, digits, `_`, `-` and spaces."""
ColorName = Annotated[str, Field(max_length=32), AfterValidator(_known_color)]
Sentence = Annotated[str, Field(min_length=1, max_length=500)]
FilePath = Annotated[str, Field(min_length=1, max_length=1000, pattern="^[^\x00]*$")]


class At(Message):
    """Where an object starts: at `x` and `y`, or at a `distance` along a `bearing`.

    Both count from the origin, or from the point or the object named by `from`. From an object, a bearing of 0 points
    away from the origin, and `mirror` gives the bearing either sign. `on` is like `from`, and puts it on or in that
    object. With a `z`, its centre is at that height; without, it rests on what lies under it.
    """

    x: Drawn = 0
    y: Drawn = 0
    z: Drawn | None = None
    distance: Drawn | None = None
    bearing: Drawn = 0
    mirror: bool = False
    origin: Label | tuple[Coordinate, Coordinate] | None = Field(None, alias="from")
    on: Label | None = None
    roll: Drawn = 0
    pitch: Drawn = 0
    yaw: Drawn = 0

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.distance is not None and self.model_fields_set & {"x", "y"}:
            raise ValueError("give x and y, or distance and bearing, but not both")
        if self.distance is None and self.model_fields_set & {"bearing", "mirror"}:
            raise ValueError("add the distance that goes with the bearing")
        if self.on and self.origin:
            raise ValueError("give `on` or `from`, but not both")
        return self

    @property
    def anchor(self) -> str | None:
        """The object that it counts from."""
        return self.on or (self.origin if isinstance(self.origin, str) else None)


class Object(Message):
    """One thing. It has one shape: a `mesh` file, a `box`, a `cylinder`, a `sphere`, or a built-in one to `use`.

    A `fixed` object never moves. A `marker` is fixed too, and is only seen. `open` is how far a drawer or a lid is
    open at the start, from 0 to 1.
    """

    mesh: FilePath | None = None
    box: tuple[Length, Length, Length] | None = None
    cylinder: tuple[Length, Length] | None = None
    """Diameter and height."""
    sphere: Length | None = None
    """Diameter."""
    use: Label | None = None
    scale: Annotated[float, Field(ge=1e-6, le=1e3)] | None = None
    mass: Annotated[float, Field(ge=1e-4, le=1e4)] | None = None
    friction: Annotated[float, Field(ge=0.01, le=10)] | None = None
    color: (
        ColorName | tuple[Share, Share, Share] | Annotated[list[ColorName], Field(min_length=1, max_length=16)] | None
    ) = None
    texture: Literal["wood", "planks", "stone", "chequers"] | None = None
    fixed: bool = False
    marker: bool = False
    open: Share | tuple[Share, Share] = 0
    at: At

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if sum(shape is not None for shape in (self.mesh, self.box, self.cylinder, self.sphere, self.use)) != 1:
            raise ValueError("give it exactly one of mesh, box, cylinder, sphere and use")
        return self


class Viewpoint(CameraPlace):
    """A camera. `fovy` is its vertical field of view in degrees, and its size is in px.

    `position` is in the frame of the robot's `body`, or in the world's. It looks at `lookAt`, or has a calibration's
    `rotation`. A real camera's `intrinsics` replace `fovy`, and give the size if that is left out.
    """

    fovy: Annotated[float, Field(ge=1, le=179)] = 50
    width: ImageSide | None = None
    height: ImageSide | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.rotation and (self.look_at or self.up):
            raise ValueError("give lookAt and up, or rotation, but not both")
        if self.intrinsics and "fovy" in self.model_fields_set:
            raise ValueError("give fovy or intrinsics, but not both")
        if max(self.size) > MAX_IMAGE_SIDE:
            raise ValueError(f"a picture's side is at most {MAX_IMAGE_SIDE} px; add a smaller width and height")
        return self

    @property
    def size(self) -> tuple[int, int]:
        width, height = (self.intrinsics.width, self.intrinsics.height) if self.intrinsics else (640, 480)
        return self.width or width, self.height or height


KINDS = ("lifted", "inside", "on_top", "near", "upright", "opened", "closed", "reached")


class Condition(Message):
    """One thing that must hold. `within` and `height` replace its distance in m, and `by` names the arm that lifts."""

    lifted: Label | None = None
    inside: tuple[Label, Label] | None = None
    on_top: tuple[Label, Label] | None = None
    near: tuple[Label, Label] | None = None
    upright: Label | None = None
    opened: Label | None = None
    closed: Label | None = None
    reached: Label | tuple[Label, Label] | None = None
    """An object, or a pair of `gripper`, `base` or an arm's name, and an object."""
    within: Length | None = None
    height: Length | None = None
    by: Label | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise ValueError("give exactly one of lifted, inside, onTop, near, upright, opened, closed and reached")
        if self.within and self.kind not in ("near", "reached"):
            raise ValueError("`within` goes with near and reached only; remove it")
        if (self.height or self.by) and self.kind != "lifted":
            raise ValueError("`height` and `by` go with lifted only; remove them")
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @property
    def names(self) -> tuple[str, ...]:
        named: str | tuple[str, str] = getattr(self, self.kind)
        return (named,) if isinstance(named, str) else named


class Goal(Message):
    """The wordings of a goal, and the conditions that must all hold. `{NAME.color}` stands for an object's colour."""

    say: Sentence | Annotated[list[Sentence], Field(min_length=1, max_length=100)]
    success: Annotated[list[Condition], Field(min_length=1, max_length=MAX_OBJECTS)]

    @property
    def wordings(self) -> list[str]:
        return [self.say] if isinstance(self.say, str) else self.say


class TaskFile(Message):
    """Objects in a scene, and goals of which each episode draws one. With no goals, the file is a scene.

    `scene` is a scene's name, an MJCF file, or another such file. Paths count from this file's folder.
    """

    format_version: Version1
    scene: FilePath | None = None
    seconds: Annotated[float, Field(ge=0.1, le=3600)] = 20
    objects: Annotated[dict[Label, Object], Field(max_length=MAX_OBJECTS)] = {}
    cameras: Annotated[dict[Label, Viewpoint], Field(max_length=16)] = {}
    goals: Annotated[list[Goal], Field(max_length=MAX_GOALS)] = []
