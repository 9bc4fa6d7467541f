"""Tells wheels, rollers and limbs apart by their shape and their limits."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import mujoco
import numpy as np

from simrobot.importer.building import shapes
from simrobot.mujoco.meshes import Points

UP = np.array([0.0, 0.0, 1.0])
MANY_TURNS = 40.0  # rad. Limits that far apart stand for none.
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)


@dataclass(frozen=True)
class Wheel:
    """A round link on an endless, level axle. Vectors are in the world's frame at the start, and lengths in m."""

    joint: int
    centre: Points
    axis: Points
    radius: float
    rollers: list[int]

    @property
    def heading(self) -> Points:
        """The way that it rolls when its joint's speed is positive."""
        heading: Points = np.cross(self.axis, UP)
        return heading / float(np.linalg.norm(heading))


class Linkage:
    """The hinges and slides of a model, in the pose of `data`. Joints go by their ids."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self.model = model
        self.data = data
        self.joints: list[int] = np.flatnonzero(np.isin(model.jnt_type, (shapes.HINGE, shapes.SLIDE))).tolist()
        self.parent: dict[int, int | None] = {}
        self.children: dict[int | None, list[int]] = defaultdict(list)
        self._depth: dict[int | None, int] = {None: 0}
        last_of_body: dict[int, int] = {}
        for joint in self.joints:
            body = int(model.jnt_bodyid[joint])
            parent = last_of_body.get(body, last_of_body.get(int(model.body_weldid[model.body_parentid[body]])))
            last_of_body[body] = joint
            self.parent[joint] = parent
            self.children[parent].append(joint)
            self._depth[joint] = self._depth[parent] + 1
        self._solid = shapes.colliding(model)
        self._welded: dict[int, list[int]] = defaultdict(list)
        for geom, body in enumerate(model.body_weldid[model.geom_bodyid].tolist()):
            self._welded[body].append(geom)

    def geoms(self, joint: int) -> list[int]:
        """The shapes that a joint moves as one piece: those that collide, or with none, those that are drawn."""
        welded = self._welded[int(self.model.jnt_bodyid[joint])]
        return [geom for geom in welded if self._solid[geom]] or welded

    def depth(self, joint: int) -> int:
        """The count of joints from the base to this one, its own included."""
        return self._depth[joint]

    def ancestors(self, joint: int) -> list[int]:
        """The joints between this one and the base, nearest first."""
        found = []
        above = self.parent[joint]
        while above is not None:
            found.append(above)
            above = self.parent[above]
        return found

    def is_endless(self, joint: int) -> bool:
        hinge = self.model.jnt_type[joint] == shapes.HINGE
        return bool(hinge and (not self.model.jnt_limited[joint] or np.ptp(self.model.jnt_range[joint]) > MANY_TURNS))

    def is_upright_hinge(self, joint: int) -> bool:
        return bool(self.model.jnt_type[joint] == shapes.HINGE and abs(self.data.xaxis[joint] @ UP) > 0.8)

    def rollers(self, joint: int) -> list[int]:
        """The joints around the rim of an omni or a mecanum wheel, if this is one."""
        children = self.children[joint]
        if len(children) < 3 or not self.is_endless(joint):
            return []
        if any(self.children[child] or not self.is_endless(child) for child in children):
            return []
        axle = self.data.xaxis[joint]
        spokes = np.array([self.centre(child) for child in children]) - self.data.xanchor[joint]
        spokes -= np.outer(spokes @ axle, axle)
        lengths = np.linalg.norm(spokes, axis=1)
        axes = self.data.xaxis[children]
        on_one_rim = lengths.min() > 0.7 * lengths.max()
        across_spokes = (np.abs((axes * spokes).sum(axis=1)) < 0.5 * lengths).all()
        return children if on_one_rim and across_spokes and (np.abs(axes @ axle) < 0.95).all() else []

    def spins(self, joint: int) -> bool:
        """Whether it turns something that is centred on its axis, such as a wheel, a propeller or a flange."""
        if not self.is_endless(joint):
            return False
        if self.children[joint]:
            return bool(self.rollers(joint))
        if not self.geoms(joint):
            lever = self.data.xipos[self.model.jnt_bodyid[joint]] - self.data.xanchor[joint]
            return bool(np.linalg.norm(np.cross(lever, self.data.xaxis[joint])) < 0.005)
        rim = self._rim(joint)
        off_centre = 2 * abs((rim * np.exp(1j * _ANGLES)).mean())  # for a circle, the distance to its centre
        return bool(off_centre < 0.25 * rim.mean())

    @cached_property
    def ground_wheels(self) -> list[Wheel]:
        """The wheels that the robot stands on. It takes two to be a wheeled robot, so there is never just one."""
        wheels = [wheel for joint in self.joints if (wheel := self._wheel(joint))]
        if len(wheels) < 2:
            return []
        model = self.model
        roots = model.body_rootid[model.jnt_bodyid[[wheel.joint for wheel in wheels]]]
        # A URDF's root link that is named `world` is the world itself.
        own = np.isin(model.body_rootid[model.geom_bodyid], roots)
        ground = shapes.lowest(model, self.data, np.flatnonzero(own & self._solid))
        standing = [wheel for wheel in wheels if wheel.centre[2] - wheel.radius < ground + wheel.radius / 2]
        return standing if len(standing) >= 2 else []

    def is_steered(self, wheel: Wheel) -> bool:
        return any(map(self.is_upright_hinge, self.ancestors(wheel.joint)))

    def _wheel(self, joint: int) -> Wheel | None:
        axis = self.data.xaxis[joint].copy()
        if abs(axis @ UP) > 0.4 or not self.spins(joint):
            return None
        rollers = self.rollers(joint)
        if not any(self._solid[geom] for part in (joint, *rollers) for geom in self.geoms(part)):
            return None
        rim = self._rim(joint)
        if not rollers and rim.min() < 0.8 * rim.max():  # A square has 0.71.
            return None
        # The mean is the outline's length over 2π, which is what a bumpy wheel rolls by.
        return Wheel(joint, self.centre(joint), axis, float(rim.mean()), rollers)

    def centre(self, joint: int) -> Points:
        """The point of the joint's axis that is level with the middle of its shapes."""
        anchor: Points = self.data.xanchor[joint].copy()
        axis = self.data.xaxis[joint]
        if geoms := self.geoms(joint):
            ahead, behind = shapes.extent(self.model, self.data, geoms, np.array([axis, -axis]))
            anchor += ((ahead - behind) / 2 - anchor @ axis) * axis
        return anchor

    def _rim(self, joint: int) -> Points:
        """How far its shapes stand out from its axis, at each of `_ANGLES` around it."""
        directions = around(self.data.xaxis[joint], _ANGLES)
        geoms = [geom for part in (joint, *self.rollers(joint)) for geom in self.geoms(part)]
        rim: Points = shapes.extent(self.model, self.data, geoms, directions) - directions @ self.data.xanchor[joint]
        return rim


def around(axis: Points, angles: Points) -> Points:
    """Unit vectors at right angles to a unit `axis`, one for each angle about it. Shape (n, 3)."""
    first = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
    first /= np.linalg.norm(first)
    second = np.cross(axis, first)
    directions: Points = np.outer(np.cos(angles), first) + np.outer(np.sin(angles), second)
    return directions
