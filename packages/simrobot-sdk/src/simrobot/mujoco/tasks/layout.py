"""Puts a file's objects and cameras into a model, and draws where the objects start."""

from __future__ import annotations

import cmath
from graphlib import CycleError, TopologicalSorter

import mujoco
import numpy as np

from simrobot.mujoco.meshes import Points
from simrobot.mujoco.scenes.ground import Ground
from simrobot.mujoco.tasks.file import MAX_OBJECTS, At, Drawn, Viewpoint
from simrobot.mujoco.tasks.shapes import Pose, ring, rotation_by
from simrobot.mujoco.tasks.source import Place, Source
from simrobot.mujoco.tasks.things import Thing
from simrobot.protocol import Camera

_ROOMY_TRIES = 20  # draws that must leave room for fingers, before a tight fit will do
_TRIES = 60
_LAYOUTS = 20
_FINGER_ROOM = 0.025  # m
_LEVEL = 0.002  # m: how far the ground under an object may vary
_SLEEP_FROM = 8  # loose objects
_DIRECTIONS = ring(1, 0, 16)[:, :2]


class Layout:
    """The objects and cameras of a task's files. `prefix` goes before their names in the model."""

    def __init__(self, source: Source, prefix: str = "") -> None:
        self.prefix = prefix
        self.things: dict[str, Thing] = {}
        self._viewpoints: dict[str, tuple[Place, Viewpoint]] = {}
        for place, file in source.files:
            self._viewpoints |= {name: (place.at("cameras", name), entry) for name, entry in file.cameras.items()}
            for name, entry in file.objects.items():
                here = place.at("objects", name)
                if name in self.things:
                    raise here.fault("the scene has an object of this name already; choose another.")
                if len(self.things) == MAX_OBJECTS:
                    raise here.fault(f"with its scene's, the file has over {MAX_OBJECTS} objects; remove some.")
                self.things[name] = Thing.of(name, entry, here)
        sizes = {name: viewpoint.size for name, (_, viewpoint) in self._viewpoints.items()}
        self.cameras = [Camera(name=name, width=width, height=height) for name, (width, height) in sizes.items()]
        self.tints = [tint for thing in self.things.values() for tint in thing.tints(prefix)]
        self.files = [place.path for place, _ in source.files if place.path]
        self.files += [thing.place.resolve(thing.entry.mesh) for thing in self.things.values() if thing.entry.mesh]
        self._order = _placing_order(self.things)

    def build(self, spec: mujoco.MjSpec) -> None:
        for thing in self.things.values():
            thing.add_to(spec, self.prefix)
        for name, (place, viewpoint) in self._viewpoints.items():
            _add_camera(spec, name, viewpoint, place)
        loose = [thing for thing in self.things.values() if thing.is_loose]
        # Until a start state places them, they must not lie in one heap.
        height = 100.0
        for thing in loose:
            spec.body(self.prefix + thing.name).pos = [0, 0, height + thing.shape.radius]
            height += 2 * thing.shape.radius
        if len(loose) >= _SLEEP_FROM:
            spec.option.enableflags |= int(mujoco.mjtEnableBit.mjENBL_SLEEP)
            spec.memory = max(spec.memory, 2**22 + 2**18 * len(loose))

    def start(self, model: mujoco.MjModel, data: mujoco.MjData, ground: Ground, rng: np.random.Generator) -> None:
        """Write each object's pose, opening and colour.

        Raises:
            IncompatibleModelError: An object cannot be fitted in.
        """
        kept: dict[str, Pose] = {}
        for _ in range(_LAYOUTS):
            floor = _Floor(ground)
            misfits = self._place_all(floor, kept, rng)
            if misfits:
                kept = {}
                continue
            for thing in self._order:
                self._write(model, data, thing, floor.poses[thing.name], rng)
            misfits = self._find_overlaps(model, data)
            if not misfits:
                self._draw_colors(model, data, rng)
                return
            # Among many objects some always land on the robot, so only those are drawn again, where that can help.
            can_move = all(_is_drawn(self.things[name].entry.at) for name in misfits)
            kept = {name: pose for name, pose in floor.poses.items() if can_move and name not in misfits}
        name, obstacle = misfits.popitem()
        remedy = f"it does not fit: {obstacle} is in the way. Move it, or widen its ranges."
        raise self.things[name].place.at("at").fault(remedy)

    def _place_all(self, floor: _Floor, kept: dict[str, Pose], rng: np.random.Generator) -> dict[str, str]:
        """Put each thing on the floor, where it was `kept` if it still fits. Return what is in a misfit's way."""
        for thing in self._order:
            at = thing.entry.at
            outcome: Pose | str = ""
            if thing.name in kept and not at.anchor:
                outcome = floor.rest(thing, kept[thing.name], roomy=False)
            tries = _TRIES if _is_drawn(at) else 1
            for attempt in range(tries):
                if isinstance(outcome, Pose):
                    break
                roomy = attempt < min(_ROOMY_TRIES, tries - 1)
                outcome = floor.rest(thing, _draw_pose(at, floor.poses, rng), roomy)
            if isinstance(outcome, str):
                return {thing.name: outcome}
            floor.add(thing, outcome)
        return {}

    def _write(
        self, model: mujoco.MjModel, data: mujoco.MjData, thing: Thing, pose: Pose, rng: np.random.Generator
    ) -> None:
        name = self.prefix + thing.name
        quat = np.empty(4)
        mujoco.mju_mat2Quat(quat, pose.rotation.ravel())
        if thing.is_loose:
            data.joint(name).qpos = [*pose.position, *quat]
            return
        index = model.body(name).mocapid[0]
        data.mocap_pos[index] = pose.position
        data.mocap_quat[index] = quat
        if thing.shape.mechanism:
            data.joint(name).qpos = _draw(thing.entry.open, rng) * thing.shape.mechanism.travel

    def _find_overlaps(self, model: mujoco.MjModel, data: mujoco.MjData) -> dict[str, str]:
        """Ask MuJoCo too, which also knows the robot and the walls. Return what each misfit overlaps."""
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        misfits = {}
        for geoms in data.contact.geom[data.contact.dist < -_LEVEL]:
            names = [model.body(root).name for root in model.body_rootid[model.geom_bodyid[geoms]]]
            for name, other in (names, reversed(names)):
                if name.startswith(self.prefix) and name.removeprefix(self.prefix) in self.things:
                    misfits[name.removeprefix(self.prefix)] = "the scene" if other == "world" else repr(other)
        return misfits

    def _draw_colors(self, model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> None:
        """Two objects get one colour only if there is no other left, or a sentence could mean either."""
        taken = {thing.color for thing in self.things.values() if not thing.colors and thing.entry.color}
        for thing in sorted(self.things.values(), key=lambda thing: len(thing.colors)):
            if thing.colors:
                color = rng.choice([color for color in thing.colors if color not in taken] or thing.colors)
                taken.add(color)
                for index, switch in enumerate(thing.switches(self.prefix)):
                    data.mocap_pos[model.body(switch).mocapid[0], 2] = index == thing.colors.index(color)


class _Floor:
    """The scene's ground, and the things that have been put on it so far."""

    def __init__(self, ground: Ground) -> None:
        self._ground = ground
        self._things: list[Thing] = []
        self._starts = np.empty((len(_DIRECTIONS), 0))  # where each thing begins, along each direction
        self.poses: dict[str, Pose] = {}

    def add(self, thing: Thing, pose: Pose) -> None:
        self.poses[thing.name] = pose
        if thing.entry.at.z is None:
            self._things.append(thing)
            self._starts = np.hstack([self._starts, _outline(thing, pose).min(axis=1, keepdims=True)])

    def rest(self, thing: Thing, pose: Pose, roomy: bool) -> Pose | str:
        """Lower a thing onto what lies under it. Return its pose, or the name of what is in its way."""
        if thing.entry.at.z is not None:
            return pose
        # Two convex outlines are as far apart as the widest gap between them along any direction.
        gaps = (self._starts - _outline(thing, pose).max(axis=1, keepdims=True)).max(axis=0)
        near = [self._things[index] for index in np.flatnonzero(gaps < (_FINGER_ROOM if roomy else 0))]
        if near and roomy and not thing.entry.at.on:
            return repr(near[0].name)
        lowest, feet, heights = self._footing(thing, pose)
        height = max(heights)
        if roomy and height - min(heights) > _LEVEL:
            return "uneven ground"
        solid = [other for other in near if not (other.entry.marker or (thing.entry.marker and not thing.entry.at.on))]
        if solid:
            tops = np.array([self._tops(other, feet) for other in solid])
            under = solid[int(tops.max(axis=1).argmax())]
            if not np.isfinite(tops.max(axis=0)).all() or np.ptp(tops.max(axis=0)) > _LEVEL:
                return repr(under.name)
            if thing.entry.at.on not in (None, under.name):
                return repr(under.name)
            height = max(height, tops.max())
        return Pose(np.add(pose.position, (0, 0, height - lowest)), pose.rotation)

    def _footing(self, thing: Thing, pose: Pose) -> tuple[float, Points, list[float]]:
        """The z of its underside, the x and y of that side's corners and middle, and the ground's z under those."""
        points = pose.apply(thing.shape.points)
        lowest = points[:, 2].min()
        foot = points[points[:, 2] < lowest + _LEVEL, :2]
        feet = np.vstack([foot[np.argmax(foot @ _DIRECTIONS[2::4].T, axis=0)], foot.mean(axis=0)])
        return lowest, feet, [self._ground.height(x, y) or 0.0 for x, y in feet.tolist()]

    def _tops(self, other: Thing, feet: Points) -> Points:
        pose = self.poses[other.name]
        mechanism = other.shape.mechanism
        # What is put `on` a closed drawer belongs on top of it, and a lid is part of its box.
        shapes = [other.shape, mechanism.part] if mechanism else [other.shape]
        return np.array([shape.tops(pose, feet, margin=1e-6) for shape in shapes]).max(axis=0)


def _outline(thing: Thing, pose: Pose) -> Points:
    """How far its points lie along each direction, with room for its part to open, as (directions, points)."""
    return _DIRECTIONS @ pose.apply(thing.swept_points)[:, :2].T


def _is_drawn(at: At) -> bool:
    return at.mirror or any(isinstance(value, tuple) for value in (at.x, at.y, at.distance, at.bearing))


def _draw(value: Drawn, rng: np.random.Generator) -> float:
    return rng.uniform(*value) if isinstance(value, tuple) else value


def _draw_pose(at: At, placed: dict[str, Pose], rng: np.random.Generator) -> Pose:
    """The order of the draws is part of the format: a seed that a dataset stores must give its start again."""
    start = complex(*at.origin) if isinstance(at.origin, tuple) else 0j
    if at.anchor:
        start = complex(*placed[at.anchor].position[:2])
    side = rng.choice([-1, 1]) if at.mirror else 1
    if at.distance is None:
        offset = complex(_draw(at.x, rng), _draw(at.y, rng))
    elif at.anchor:
        bearing = cmath.phase(start) + side * _draw(at.bearing, rng)
        offset = cmath.rect(_draw(at.distance, rng), bearing)
    else:
        offset = cmath.rect(_draw(at.distance, rng), side * _draw(at.bearing, rng))
    spot = start + offset
    z = _draw(at.z or 0, rng)
    angles = [_draw(angle, rng) for angle in (at.roll, at.pitch, at.yaw)]
    return Pose(np.array([spot.real, spot.imag, z]), rotation_by(angles))


def _placing_order(things: dict[str, Thing]) -> list[Thing]:
    """Those with one place come first, so that the others keep clear of them, and each after the one it counts from."""
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for thing in sorted(
        things.values(), key=lambda thing: (_is_drawn(thing.entry.at), thing.is_loose and not _is_drawn(thing.entry.at))
    ):
        anchor = thing.entry.at.anchor
        if anchor and anchor not in things:
            raise thing.place.at("at").fault(f"there is no object {anchor!r}; use one of {list(things)}.")
        sorter.add(thing.name)
    for thing in things.values():
        if anchor := thing.entry.at.anchor:
            sorter.add(thing.name, anchor)
    try:
        return [things[name] for name in sorter.static_order()]
    except CycleError as error:
        circle = error.args[1]
        raise things[circle[0]].place.at("at").fault(f"{circle} count from each other; give one a place.") from None


def _add_camera(spec: mujoco.MjSpec, name: str, viewpoint: Viewpoint, place: Place) -> None:
    """It replaces the robot's or the scene's camera of that name."""
    if old := spec.camera(name):
        spec.delete(old)
    body = spec.body(viewpoint.body or "world")
    if not body:
        raise place.at("body").fault(f"there is no such body; use one of {[each.name for each in spec.bodies]}.")
    viewpoint.add_to(body, name, viewpoint.fovy)
