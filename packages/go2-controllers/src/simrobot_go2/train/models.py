"""The plant, made cheap to step: longer steps, few shapes that collide, and its motors applied from outside."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import mujoco
import numpy as np

from simrobot_go2 import plant
from simrobot_go2.layout import LEGS
from simrobot_go2.train import ground
from simrobot_go2.train.policy_io import PERIOD

LIMBS = (*LEGS, "head")
"""What has two boxes of the ground to itself."""

_STEPS = 3  # in a period
_SHAPES = mujoco.mjtGeom
_NO_CONTACT = {"contype": 0, "conaffinity": 0}
_SKIPPED = ("ACTUATION", "DAMPER", "EULERDAMP", "EQUALITY", "ISLAND", "MIDPHASE", "AUTORESET")


def walking_model() -> mujoco.MjModel:
    """The feet, the knees and the head meet the ground's boxes, and the shins its edges.

    A fall ends an episode before the trunk could land, and the reward keeps the legs apart.
    """
    spec = _bare_plant(keep=("lidar", *(f"{leg}_foot" for leg in LEGS)))
    # Neither at the origin nor unturned, or MuJoCo would take these for fixed to the world's frame.
    movable = {"pos": (1, 0, -1), "quat": (1, 1, 0, 0), **_NO_CONTACT}
    for limb in LIMBS:
        for box in range(2):
            size = (ground.LEVEL_CELL / 2, ground.WIDTH, ground.DEPTH)
            spec.worldbody.add_geom(name=f"{limb}_box_{box}", type=_SHAPES.mjGEOM_BOX, size=size, **movable)
    for leg in LEGS:
        size = (ground.EDGE_RADIUS, ground.WIDTH, 0)
        spec.worldbody.add_geom(name=f"{leg}_edge", type=_SHAPES.mjGEOM_CAPSULE, size=size, **movable)
        _add_shin(spec, leg)
        spec.add_pair(geomname1=f"{leg}_shin", geomname2=f"{leg}_edge")
    for box in range(2):
        spec.add_pair(geomname1="lidar", geomname2=f"head_box_{box}")
        for leg in LEGS:
            spec.add_pair(geomname1=f"{leg}_knee", geomname2=f"{leg}_box_{box}")
            # The feet's resistance to rolling is worth 7% of the robot's speed.
            sliding, spinning, rolling = spec.geom(f"{leg}_foot").friction
            friction = (sliding, sliding, spinning, rolling, rolling)
            spec.add_pair(geomname1=f"{leg}_foot", geomname2=f"{leg}_box_{box}", condim=6, friction=friction)
    return spec.compile()


def rising_model() -> mujoco.MjModel:
    """The whole body meets a level floor, and the feet the trunk. The reward keeps the legs apart."""
    kept = ("trunk", "head", "lidar", *(f"{leg}_{part}" for leg in LEGS for part in ("motor", "foot")))
    spec = _bare_plant(keep=kept)
    for leg in LEGS:
        _add_shin(spec, leg)
        spec.add_pair(geomname1=f"{leg}_foot", geomname2="trunk", condim=1)
    spec.worldbody.add_geom(name="floor", type=_SHAPES.mjGEOM_PLANE, size=(0, 0, 1), **_NO_CONTACT)
    for name in (*kept, *(f"{leg}_knee" for leg in LEGS)):
        spec.add_pair(geomname1=name, geomname2="floor")
    return spec.compile()


def ground_fields(model: mujoco.MjModel, blocks: ground.Blocks) -> dict[str, jax.Array]:
    """The fields of the walking model that put its ground in place. The world's geoms come first in a model."""
    boxes = 2 * len(LIMBS)
    places = jnp.concatenate([blocks.centres.reshape(boxes, 3), blocks.edges[: len(LEGS)]])
    return {
        "geom_pos": jnp.concatenate([places, model.geom_pos[len(places) :]]),
        "geom_quat": jnp.concatenate([blocks.turns.reshape(boxes, 4), model.geom_quat[boxes:]]),
        "geom_size": jnp.concatenate([blocks.sizes.reshape(boxes, 3), model.geom_size[boxes:]]),
    }


def foot_pairs(model: mujoco.MjModel) -> np.ndarray:
    """For each of the model's pairs of shapes, whether one of them is a foot."""
    feet = [model.geom(f"{leg}_foot").id for leg in LEGS]
    return np.asarray(np.isin(model.pair_geom1, feet) | np.isin(model.pair_geom2, feet))


def _bare_plant(keep: tuple[str, ...]) -> mujoco.MjSpec:
    """The plant with no motors, no sensors but the feet's, and only these shapes, which collide with nothing yet."""
    spec = plant.build()
    unused: list[Any] = [*spec.keys, *spec.actuators, *spec.cameras, *spec.lights]
    unused += [sensor for sensor in spec.sensors if sensor.type != mujoco.mjtSensor.mjSENS_TOUCH]
    unused += [geom for geom in spec.geoms if geom.name not in keep]
    for element in unused:
        spec.delete(element)
    for geom in spec.geoms:
        geom.contype = geom.conaffinity = 0
        geom.margin = 0
    for joint in spec.joints:
        joint.damping[0] = 0
        joint.frictionloss = 0
    option = spec.option
    option.timestep = PERIOD / _STEPS
    option.integrator = mujoco.mjtIntegrator.mjINT_EULER
    option.impratio = 3
    option.iterations = 4
    option.ls_iterations = 8
    option.tolerance = 1e-3
    option.disableflags = sum(int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{name}")) for name in _SKIPPED)
    return spec


def _add_shin(spec: mujoco.MjSpec, leg: str) -> None:
    calf = spec.body(f"{leg}_calf")
    calf.add_geom(name=f"{leg}_knee", size=(0.02, 0, 0), **_NO_CONTACT)
    ends = (0.008, 0, 0, 0.022, 0, -0.175)
    calf.add_geom(name=f"{leg}_shin", type=_SHAPES.mjGEOM_CAPSULE, size=(0.013, 0, 0), fromto=ends, **_NO_CONTACT)
