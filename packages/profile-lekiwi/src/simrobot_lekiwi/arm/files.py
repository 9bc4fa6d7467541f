"""Where a robot's data files are, and the checks that the generated ones come from its sources and its recipe."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import JsonValue

from simrobot.errors import IncompatibleModelError, InvalidMessageError
from simrobot.profile import Profile
from simrobot.protocol.wire import Message, Version1, parse, validate
from simrobot_lekiwi.arm.generated import Collisions, Generated, Links
from simrobot_lekiwi.arm.parameters import (
    MAX_GRIPPER_TRAVEL,
    ArmParameters,
    Positive,
    Ranges,
    joint_ranges,
    with_gripper_travel,
)

G = TypeVar("G", bound=Generated)


class Source(Message):
    """The makers' files that everything is measured from, by their paths under the robot's source folder."""

    format_version: Version1
    repository: str
    revision: str
    sha256: dict[str, str]


class HullRecipe(Message):
    """How meshes become hulls. Lengths are in m, and `coacd` goes to `coacd.run_coacd` as it is.

    A mesh is first simplified within `mesh_tolerance`. Hulls are joined where that adds less than
    `merge_tolerance`, or the tolerance that `merge_by_part` has for it, and lose vertices that stand out by less
    than `hull_tolerance`. No sampled point of a mesh may lie more than `coverage` outside its hulls. Around each
    joint's axis is a bearing cylinder in which its two links may overlap.
    """

    mesh_tolerance: Positive
    coacd: dict[str, bool | int | float | str]
    merge_tolerance: Positive
    merge_by_part: dict[str, Positive] = {}
    hull_tolerance: Positive
    look_tolerance: Positive
    coverage: Positive
    max_hulls: int
    max_vertices: int
    max_pairs: int
    bearing_radii: dict[str, Positive]
    bearing_half_length: Positive


class Recipe(Message):
    """`scale` is metres per STL unit. `assembly` says how the URDF becomes links, in each robot's own way."""

    format_version: Version1
    scale: Positive
    assembly: dict[str, JsonValue]
    collisions: HullRecipe


@dataclass(frozen=True)
class RobotFiles:
    name: str
    """Of the robot, its command and its data files."""
    profile: Path
    """The profile JSON. The other data files lie beside it."""
    source_folder: str
    """Where the makers' repository has the URDF."""
    assets_folder: str
    """Where `$SIMROBOT_ASSETS` has it."""

    def path(self, part: str) -> Path:
        """Of the `source`, the `recipe`, the `links` or the `collisions`."""
        return self.profile.with_name(f"{self.name}-{part}.json")

    def source(self) -> Source:
        return parse(Source, self.path("source").read_bytes())

    def recipe(self) -> Recipe:
        return parse(Recipe, self.path("recipe").read_bytes())

    def links(self) -> Links:
        return self._generated(Links, "links", self.links_recipe_sha256(), "measure")

    def collisions(self, links: Links) -> Collisions:
        return self._generated(Collisions, "collisions", self.collisions_recipe_sha256(links), "collisions")

    def sweep(self) -> tuple[dict[str, float], Ranges]:
        """Where each joint starts when contact pairs are sought, and its widest range, in the links' own angles."""
        profile = Profile.load(self.profile)
        shared = {field.alias for field in ArmParameters.model_fields.values()}
        parameters = validate(ArmParameters, {key: value for key, value in profile.parameters.items() if key in shared})
        starts = {}
        ranges = {}
        for joint, (low, high) in joint_ranges(with_gripper_travel(profile, MAX_GRIPPER_TRAVEL)).items():
            shift = parameters.zero_shifts.get(joint, 0)
            starts[joint] = parameters.home[joint] - shift
            ranges[joint] = low - shift, high - shift
        return starts, ranges

    def source_sha256(self) -> str:
        return json_sha256(self.source().model_dump())

    def links_recipe_sha256(self) -> str:
        return json_sha256(self.recipe().model_dump(include={"scale", "assembly"}))

    def collisions_recipe_sha256(self, links: Links) -> str:
        """Covers all that the hulls and pairs depend on, and so not the masses."""
        return json_sha256(
            {
                "recipe": self.recipe().model_dump(include={"scale", "collisions"}),
                "sweep": self.sweep(),
                "links": [link.model_dump(exclude={"mass", "com", "inertia"}) for link in links.links],
                "parts": [part.model_dump() for part in links.parts],
            }
        )

    def _generated(self, kind: type[G], part: str, recipe_sha256: str, command: str) -> G:
        path = self.path(part)
        way_out = f"Rebuild it with `simrobot {self.name} {command}`, or reinstall this package from a clone."
        try:
            document = parse(kind, path.read_bytes())
        except (FileNotFoundError, InvalidMessageError) as error:
            raise IncompatibleModelError(f"Cannot read {path}: {error} {way_out}") from None
        if (document.source_sha256, document.recipe_sha256) != (self.source_sha256(), recipe_sha256):
            raise IncompatibleModelError(f"{path} comes from another recipe or other sources. {way_out}")
        return document


def json_sha256(document: object) -> str:
    """The same for equal documents, whatever their layout and key order."""
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()
