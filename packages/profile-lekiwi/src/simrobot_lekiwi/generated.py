"""The package data that the generator writes, format version 1, and the check that it fits the profile."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import Field

from simrobot.errors import IncompatibleModelError, InvalidMessageError
from simrobot.profile import Profile
from simrobot.protocol.wire import Message, Version1, parse
from simrobot_lekiwi.files import json_sha256
from simrobot_lekiwi.parameters import DATA, Parameters, Vector3, joint_ranges

SOURCE = DATA / "lekiwi-source.json"
LINKS = DATA / "lekiwi-links.json"
COLLISIONS = DATA / "lekiwi-collisions.json"

UNIT = 1e-6
"""Stored vertices are flat lists of x, y, z in whole multiples of this many metres."""

Quaternion = Annotated[list[float], Field(min_length=4, max_length=4)]


class Source(Message):
    """The makers' files that everything is measured from, by their paths under the repository's URDF folder."""

    format_version: Version1
    repository: str
    revision: str
    sha256: dict[str, str]

    @classmethod
    def load(cls) -> Source:
        return parse(cls, SOURCE.read_bytes())


class Generated(Message):
    format_version: Version1 = 1
    source_sha256: str
    recipe_sha256: str


class Link(Message):
    """A rigid group of parts. With every joint at zero, all links' axes are the base's: X forward, Y left, Z up.

    `pos` is in the parent's frame. `inertia` is xx, yy, zz, xy, xz, yz about the centre of mass `com`.
    """

    name: str
    parent: str | None
    joint: str | None
    pos: Vector3
    axis: Vector3
    mass: float
    com: Vector3
    inertia: list[float]


class Frame(Message):
    """A pose in a link's frame."""

    name: str
    link: str
    pos: Vector3
    quat: Quaternion


class Part(Frame):
    """Where one STL goes. `low` and `high` are the corners of its bounding box, in its own frame."""

    file: str
    kind: str
    in_arm: bool
    low: Vector3
    high: Vector3


class Links(Generated):
    links: list[Link]
    parts: list[Part]
    cameras: list[Frame]

    @property
    def wheels(self) -> list[Link]:
        return [link for link in self.links if link.name.endswith("_wheel")]


class Shape(Message):
    """The hulls of every part made from one STL, in that file's frame, and a light outer surface for pictures."""

    name: str
    files: list[str]
    hulls: list[list[int]]
    look_vertices: list[int]
    look_faces: list[int]


class Piece(Message):
    """What a hull has outside a bearing, in its link's frame. It touches only what a pair names."""

    name: str
    link: str
    vertices: list[int]


class JointPairs(Message):
    """The geoms that can meet across a joint, which MuJoCo would otherwise ignore as parent and child."""

    joint: str
    pairs: list[Annotated[list[str], Field(min_length=2, max_length=2)]]


class Collisions(Generated):
    shapes: list[Shape]
    pieces: list[Piece]
    joints: list[JointPairs]


def hull_name(part: Part, index: int) -> str:
    return f"{part.name}_{index}"


G = TypeVar("G", bound=Generated)


def source_sha256() -> str:
    return json_sha256(Source.load().model_dump())


def links_recipe(parameters: Parameters) -> str:
    return json_sha256(parameters.assembly.model_dump())


def load_links(parameters: Parameters) -> Links:
    return _load(Links, LINKS, links_recipe(parameters), "measure")


def collisions_recipe(profile: Profile, parameters: Parameters, links: Links) -> str:
    """Covers all that the hulls and pairs depend on, and so not the masses."""
    return json_sha256(
        {
            "recipe": parameters.collisions.model_dump(),
            "scale": parameters.assembly.scale,
            "ranges": joint_ranges(profile),
            "home": parameters.home,
            "links": [link.model_dump(exclude={"mass", "com", "inertia"}) for link in links.links],
            "parts": [part.model_dump() for part in links.parts],
        }
    )


def load_collisions(profile: Profile, parameters: Parameters, links: Links) -> Collisions:
    return _load(Collisions, COLLISIONS, collisions_recipe(profile, parameters, links), "collisions")


def _load(kind: type[G], path: Path, recipe: str, command: str) -> G:
    way_out = f"Rebuild it with `simrobot lekiwi {command}`, or reinstall this package from a clone."
    try:
        document = parse(kind, path.read_bytes())
    except (FileNotFoundError, InvalidMessageError) as error:
        raise IncompatibleModelError(f"Cannot read {path}: {error} {way_out}") from None
    if (document.source_sha256, document.recipe_sha256) != (source_sha256(), recipe):
        raise IncompatibleModelError(f"{path} comes from another recipe or other sources than this profile. {way_out}")
    return document
