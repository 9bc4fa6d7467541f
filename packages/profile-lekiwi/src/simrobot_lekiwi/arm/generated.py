"""The package data that the generator writes, format version 1: a robot's links, and its arm's hulls."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from simrobot.protocol.wire import Message, Version1
from simrobot_lekiwi.arm.parameters import Vector3

UNIT = 1e-6
"""Stored vertices are flat lists of x, y, z in whole multiples of this many metres."""

Quaternion = Annotated[list[float], Field(min_length=4, max_length=4)]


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
    def base(self) -> Link:
        return self.links[0]

    @property
    def arm(self) -> list[Link]:
        """From the shoulder to the jaw."""
        return [link for link in self.links if link.joint and link not in self.wheels]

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
