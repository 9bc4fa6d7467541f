"""An object of a task file, with its shape, and how it goes into a MuJoCo model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import mujoco
import numpy as np
from scipy.spatial import ConvexHull, QhullError
from scipy.spatial.transform import Rotation

from simrobot.errors import SimRobotError
from simrobot.mujoco import meshes
from simrobot.mujoco.scenes import textures
from simrobot.mujoco.scenes.parts import picture_of
from simrobot.mujoco.tasks import catalog
from simrobot.mujoco.tasks.file import Object, rgb
from simrobot.mujoco.tasks.shapes import Mechanism, Piece, Pose, Shape, rotation_by
from simrobot.mujoco.tasks.source import Place
from simrobot.profile import Tint

DENSITY = 500  # kg/m³, of an object that states no mass
HIDDEN = 3  # the group of geoms and sites that pictures leave out
_LARGEST_LOOSE = 2.0  # m: a larger mesh with no scale is taken to be in other units
_LARGEST_FIXED = 10.0  # m
_SMALLEST, _LARGEST = 0.003, 200.0  # m
_DRAWN_TRIANGLES = 5000
# A round scan's hull has most of its vertices, and all later work grows with them. This keeps the 500 that matter most.
_FEW_CORNERS = "Q9 TA500"
_SPLITTING: dict[str, Any] = {
    "threshold": 0.05,
    "max_ch_vertex": 48,
    "decimate": True,
    "mcts_iterations": 40,
    "mcts_nodes": 10,
}
_PLAIN = "lightgray"


@dataclass(frozen=True, eq=False)
class Thing:
    """Its origin is the middle of its bounding box, or of its underside if it is fixed and stands on something."""

    name: str
    entry: Object
    shape: Shape
    place: Place

    @classmethod
    def of(cls, name: str, entry: Object, place: Place) -> Thing:
        shape = _shape_of(entry, place)
        if entry.open and not shape.mechanism:
            raise place.at("open").fault("only a drawer or a box with a lid opens; remove it.")
        low = shape.points.min(axis=0)
        origin = low + shape.size / 2
        if (entry.fixed or entry.marker or shape.mechanism) and entry.at.z is None:
            origin[2] = low[2]
        return cls(name, entry, shape.moved(1, -origin), place)

    @cached_property
    def is_loose(self) -> bool:
        return not (self.entry.fixed or self.entry.marker or self.shape.mechanism)

    @cached_property
    def fixed_rotation(self) -> meshes.Points:
        """Of a thing that is not loose, and none of whose angles is drawn."""
        at = self.entry.at
        return rotation_by(cast("list[float]", [at.roll, at.pitch, at.yaw]))

    @cached_property
    def swept_points(self) -> meshes.Points:
        """Its own points, with those of its part when shut and when open."""
        mechanism = self.shape.mechanism
        parts = [self.part_pose(opening).apply(mechanism.part.points) for opening in (0, 1)] if mechanism else []
        return np.vstack([self.shape.points, *parts])

    @property
    def colors(self) -> list[str]:
        """The colours that episodes draw from, if there are several."""
        color = self.entry.color
        return color if isinstance(color, list) and len(color) > 1 else []

    @property
    def color(self) -> str | tuple[float, float, float] | None:
        """Its only or its first colour."""
        color = self.entry.color
        return color[0] if isinstance(color, list) else color or self.shape.color

    def part_pose(self, opening: float) -> Pose:
        """Of the part that opens, in this thing's frame. `opening` is from 0 to 1."""
        mechanism = self.shape.mechanism
        assert mechanism
        motion = np.multiply(mechanism.axis, opening * mechanism.travel)
        if mechanism.kind == "slide":
            return Pose(motion, np.eye(3))
        rotation = Rotation.from_rotvec(motion).as_matrix()
        return Pose(mechanism.anchor - rotation @ mechanism.anchor, rotation)

    def tints(self, prefix: str) -> list[Tint]:
        return [
            Tint(
                channel=f"{self.name}.color",
                switch=switch,
                body=prefix + self.name,
                rgba=[*map(float, rgb(color)), 1.0],
            )
            for switch, color in zip(self.switches(prefix), self.colors, strict=True)
        ]

    def switches(self, prefix: str) -> list[str]:
        """An unseen body for each colour. A start state may not change the model, so it raises the one that it drew."""
        return [f"{prefix}{self.name}/color {index}" for index in range(len(self.colors))]

    def add_to(self, spec: mujoco.MjSpec, prefix: str) -> None:
        """Its body, site and joint are named after it."""
        name = prefix + self.name
        if any(find(name) for find in (spec.body, spec.site, spec.joint, spec.geom)):
            raise self.place.fault(f"the robot or the scene has a part called {self.name!r}; choose another name.")
        body = spec.worldbody.add_body(name=name, mocap=not self.is_loose)
        body.add_site(name=name, group=HIDDEN)
        if self.is_loose:
            body.add_freejoint(name=name)
        self._add_geoms(spec, body, self.shape, self.color)
        if mechanism := self.shape.mechanism:
            part = _add_part(spec, body, mechanism)
            self._add_geoms(spec, part, mechanism.part, mechanism.part.color)
            # A lid's knob must turn between the fingers, which their friction against twisting would not let it.
            handle = spec.geom(f"{part.name}/{len(mechanism.part.pieces) - 1}")
            handle.condim = 3
            handle.priority = 1
        for switch in self.switches(prefix):
            spec.worldbody.add_body(name=switch, mocap=True)

    def _add_geoms(self, spec: mujoco.MjSpec, body: mujoco.MjsBody, shape: Shape, color: Any) -> None:
        entry = self.entry
        look: dict[str, Any] = {"rgba": [*rgb(color or _PLAIN), 1], "group": 0, "material": ""}
        if entry.texture:
            look["material"] = f"{body.name}/texture"
            meshes.add_texture(spec, look["material"], picture_of(getattr(textures, entry.texture))[1])
        volume = sum(piece.hull.volume for piece in shape.pieces)
        density = entry.mass / volume if entry.mass and self.is_loose else DENSITY
        for index, piece in enumerate(shape.pieces):
            name = f"{body.name}/{index}" if index else body.name
            geom = body.add_geom(name=name, mass=density * piece.hull.volume, **_form(spec, name, piece), **look)
            geom.contype = geom.conaffinity = int(not entry.marker)
            geom.group = HIDDEN if shape.surfaces else 0
            if self.is_loose and piece.kind in ("sphere", "cylinder"):  # It would roll on forever.
                geom.condim = 6
                geom.friction[1:] = 0.002, 0.0005
            if entry.friction:
                geom.friction[0] = entry.friction
                geom.priority = 1  # or the other geom's friction would count as much, or more
        for index, surface in enumerate(shape.surfaces):
            name = f"{body.name}/surface {index}"
            meshes.add_surface(spec, name, surface)
            own = {"material": name, "rgba": (1, 1, 1, 1)} if surface.texture else {}
            if surface.rgba and not color:
                own["rgba"] = surface.rgba
            seen_only = {"type": mujoco.mjtGeom.mjGEOM_MESH, "contype": 0, "conaffinity": 0, "mass": 0}
            body.add_geom(meshname=name, **seen_only, **(look | own))


def _add_part(spec: mujoco.MjSpec, body: mujoco.MjsBody, mechanism: Mechanism) -> mujoco.MjsBody:
    part = body.add_body(name=f"{body.name}/part")
    slides = mechanism.kind == "slide"
    joint = part.add_joint(
        name=body.name,
        type=mujoco.mjtJoint.mjJNT_SLIDE if slides else mujoco.mjtJoint.mjJNT_HINGE,
        pos=mechanism.anchor,
        axis=mechanism.axis,
        armature=0.05 if slides else 1e-4,
    )
    in_degrees = spec.compiler.degree and not slides
    joint.range = 0, np.degrees(mechanism.travel) if in_degrees else mechanism.travel
    # Enough friction to stay where it is left: for a lid, twice what its own weight asks.
    weight = 9.81 * DENSITY * sum(piece.hull.volume for piece in mechanism.part.pieces)
    lever = np.linalg.norm(mechanism.part.centre_of_mass - mechanism.anchor)
    joint.frictionloss = weight if slides else 2 * weight * lever
    joint.solimp_friction[:2] = 0.9999
    spec.add_exclude(bodyname1=body.name, bodyname2=part.name)
    return part


def _form(spec: mujoco.MjSpec, name: str, piece: Piece) -> dict[str, Any]:
    """The attributes of a geom that give it this piece's shape."""
    kind = getattr(mujoco.mjtGeom, f"mjGEOM_{piece.kind.upper()}")
    if piece.kind == "mesh":
        meshes.add_hull(spec, name, piece.points)
        return {"type": kind, "meshname": name}
    half = np.ptp(piece.points, axis=0) / 2
    size = {"box": half, "cylinder": [half[0], half[2], 0], "sphere": [half[0], 0, 0]}[piece.kind]
    return {"type": kind, "meshname": "", "size": size, "pos": piece.centre}


def _shape_of(entry: Object, place: Place) -> Shape:
    if entry.mesh:
        shape = _read_mesh(entry, place.at("mesh"))
    elif entry.box:
        shape = catalog.block(*entry.box)
    elif entry.cylinder:
        shape = catalog.can(*entry.cylinder)
    elif entry.sphere:
        shape = catalog.ball(entry.sphere)
    elif entry.use in catalog.CATALOG:
        shape = catalog.CATALOG[entry.use]()
    else:
        raise place.at("use").fault(f"there is no built-in {entry.use!r}; use one of {list(catalog.CATALOG)}.")
    _check_size(shape.size.max() * (entry.scale or 1), place)
    return shape.moved(entry.scale or 1, np.zeros(3))


def _check_size(across: float, place: Place) -> None:
    if not _SMALLEST <= across <= _LARGEST:
        remedy = f"keep it from {_SMALLEST} to {_LARGEST:g} m. Sizes are in metres, and `scale` multiplies them."
        raise place.fault(f"it would be {across:.2g} m across; {remedy}")


def _read_mesh(entry: Object, place: Place) -> Shape:
    from simrobot.importer import read_mesh

    path = place.resolve(str(entry.mesh))
    try:
        surfaces = read_mesh(path)
    except SimRobotError as error:
        raise place.fault(str(error)) from None
    whole = meshes.join(surfaces)
    across = np.ptp(whole.vertices, axis=0).max() * (entry.scale or 1)
    if entry.scale is None and across > (_LARGEST_FIXED if entry.fixed or entry.marker else _LARGEST_LOOSE):
        raise place.fault(f"it would be {across:.0f} m across. If the file is in millimetres, add `scale: 0.001`.")
    _check_size(across, place)
    try:
        hull = ConvexHull(whole.vertices, qhull_options=_FEW_CORNERS)
    except QhullError:
        raise place.fault("the mesh is flat; give it a thickness.") from None
    pieces = [Piece(whole.vertices[hull.vertices])]
    enclosed = abs(np.linalg.det(whole.vertices[whole.faces] - pieces[0].centre).sum()) / 6
    if enclosed < 0.95 * hull.volume and not entry.marker:
        pieces = [Piece(points) for points in meshes.decompose(whole, path.name, **_SPLITTING)]
    share = _DRAWN_TRIANGLES / len(whole.faces)
    return Shape(pieces, [meshes.simplify(surface, int(share * len(surface.faces)) + 12) for surface in surfaces])
