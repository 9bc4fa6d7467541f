"""How a URDF meets the ground: Gazebo's friction, casters that slide, and rollers for wheels that lack them."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import mujoco
import numpy as np

from simrobot.importer.building import shapes, tree
from simrobot.importer.building.linkage import Linkage, Wheel, around
from simrobot.importer.building.roles import Role
from simrobot.mujoco.meshes import Points

ADDED_ROLLER = "simrobot roller "
"""How the names of the rollers that the file does not have begin. They get no channel."""
_ROLLER_COUNT = 16
_ROLLER_SIZE = 0.3  # of the wheel's radius
_GROUND_FRICTION = 1.0
_NO_FRICTION = 0.01


def set_friction(
    spec: mujoco.MjSpec, friction: Mapping[str, float], driven: Collection[Wheel], linkage: Linkage
) -> None:
    """Gazebo gives a contact the lower friction of its two sides, and MuJoCo the higher, unless one has priority.

    Driven wheels that have no friction keep the ground's: in Gazebo, a plugin moves such a base without them.
    """
    tyres = {geom for wheel in driven for geom in linkage.geoms(wheel.joint)}
    for body in tree.bodies(spec):
        coefficient = friction.get(body.name, _GROUND_FRICTION)
        for geom in body.geoms if coefficient < _GROUND_FRICTION else []:
            if coefficient >= _NO_FRICTION or geom.id not in tyres:
                _limit_friction(geom, coefficient)


def driven_wheels(linkage: Linkage, roles: Mapping[str, Role]) -> list[Wheel]:
    names = [linkage.model.joint(wheel.joint).name for wheel in linkage.ground_wheels]
    return [wheel for wheel, name in zip(linkage.ground_wheels, names, strict=True) if roles.get(name) is Role.VELOCITY]


def free_casters(spec: mujoco.MjSpec, linkage: Linkage, roles: Mapping[str, Role]) -> None:
    """Let a wheeled base slide on whatever else of it reaches the ground: a fixed ball stands for one that rolls."""
    model = linkage.model
    wheels = linkage.ground_wheels
    radius = max(wheel.radius for wheel in wheels)
    ground = min(wheel.centre[2] - wheel.radius for wheel in wheels)
    root = model.body_rootid[model.jnt_bodyid[wheels[0].joint]]
    on_base = model.body_weldid[model.geom_bodyid] == model.body_weldid[root]
    sliding = {
        geom
        for geom in np.flatnonzero(on_base & shapes.colliding(model)).tolist()
        if shapes.lowest(model, linkage.data, [geom]) < ground + radius / 2
    }
    for wheel in wheels:  # A small idle wheel on a fixed axle stands for one that swivels.
        idle = roles.get(model.joint(wheel.joint).name) is Role.PASSIVE
        if idle and wheel.radius <= 0.6 * radius and not linkage.is_steered(wheel):
            sliding.update(linkage.geoms(wheel.joint))
    for geom in tree.geoms(spec):
        if geom.id in sliding:
            _limit_friction(geom, 0)


def _limit_friction(geom: mujoco.MjsGeom, coefficient: float) -> None:
    geom.priority = 1
    if coefficient < _NO_FRICTION:
        geom.condim = 1  # MuJoCo's contacts go soft as their friction nears zero.
    else:
        geom.friction[0] = coefficient


def add_missing_rollers(
    spec: mujoco.MjSpec, linkage: Linkage, driven: Collection[Wheel], friction: Mapping[str, float]
) -> list[str]:
    """Give rollers to plain wheels that can only stand for omni or mecanum wheels. Return a warning if any got them."""
    model = linkage.model
    wheels = [wheel for wheel in driven if not linkage.is_steered(wheel)]
    if len(wheels) < 3 or any(wheel.rollers for wheel in wheels):
        return []
    links = [model.body(model.jnt_bodyid[wheel.joint]).name for wheel in wheels]
    if any(abs(wheel.heading @ wheels[0].heading) < 0.9 for wheel in wheels):
        reason = "their axles are not parallel, so they were given the rollers of omni wheels"
        grips = [wheel.heading for wheel in wheels]
    elif len(wheels) == 4 and all(friction.get(link, _GROUND_FRICTION) < _NO_FRICTION for link in links):
        reason = "<gazebo> gives them no friction, so they were given the rollers of mecanum wheels"
        middle = np.mean([wheel.centre for wheel in wheels], axis=0)
        grips = [_mecanum_grip(wheel, middle) for wheel in wheels]
    else:
        return []
    replaced = {geom for wheel in wheels for geom in linkage.geoms(wheel.joint)}
    for geom in tree.geoms(spec):
        if geom.id in replaced:
            geom.contype = geom.conaffinity = 0
    for wheel, grip in zip(wheels, grips, strict=True):
        _add_rollers(spec, linkage, wheel, grip)
    return [f"The wheels {links} are plain, but {reason}."]


def _mecanum_grip(wheel: Wheel, middle: Points) -> Points:
    """The diagonal that lies across the line to the base's middle. Along the other, it could not turn the base."""
    outward = wheel.centre - middle
    grip: Points = wheel.heading - np.sign((outward @ wheel.heading) * (outward @ wheel.axis)) * wheel.axis
    return grip


def _add_rollers(spec: mujoco.MjSpec, linkage: Linkage, wheel: Wheel, grip: Points) -> None:
    """`grip` is the direction of the axis of whichever roller is lowest."""
    model, data = linkage.model, linkage.data
    hub = model.body(model.jnt_bodyid[wheel.joint])
    to_hub = data.xmat[hub.id].reshape(3, 3).T
    centre = to_hub @ (wheel.centre - data.xpos[hub.id])
    axle = to_hub @ wheel.axis
    radius = _ROLLER_SIZE * wheel.radius
    mass = 0.001 * model.body_mass.sum() / _ROLLER_COUNT
    spokes = around(axle, np.linspace(0, 2 * np.pi, _ROLLER_COUNT, endpoint=False))
    for index, spoke in enumerate(spokes):
        name = f"{ADDED_ROLLER}{wheel.joint}.{index}"
        roller = spec.body(hub.name).add_body(name=name, pos=centre + (wheel.radius - radius) * spoke)
        axis = (grip @ wheel.axis) * axle + (grip @ wheel.heading) * np.cross(spoke, axle)
        # With the inertia of a ball this light, a contact would be too soft to carry the robot.
        roller.add_joint(name=name, axis=axis, armature=50 * mass * radius**2)
        roller.add_geom(size=[radius, 0, 0], mass=mass, group=3)
