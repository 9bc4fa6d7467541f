"""Pick a cube off the floor by friction alone, and put it in a bin."""

from __future__ import annotations

import cmath
import math

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot.adapter import Vector
from simrobot.task import Task
from simrobot_lekiwi import EPISODE_STEPS
from simrobot_lekiwi.tasks.cube import (
    BIN,
    BIN_HALF,
    BIN_HEIGHT,
    BIN_READINGS,
    BIN_WALL,
    CUBE,
    CUBE_HALF,
    CUBE_READINGS,
    CUBE_VELOCITY,
    GRIPPER,
    GRIPPER_VELOCITY,
    IN_BIN,
    LIFTED,
)
from simrobot_lekiwi.tasks.pick_experts import PickExpert, PlaceExpert
from simrobot_lekiwi.tasks.sensing import SUCCESS_REWARD, add_object, add_sensors, channels_of, length, place


class PickCube(Task):
    instruction = "Pick up the red cube."
    max_steps = EPISODE_STEPS["pick-cube"]
    channels = channels_of(CUBE_READINGS)

    def build(self, spec: mujoco.MjSpec) -> None:
        cube = add_object(spec, "cube", [0.6, 0, CUBE_HALF], mocap=False)
        cube.add_freejoint(name="cube")
        cube.add_geom(
            name="cube", type=mujoco.mjtGeom.mjGEOM_BOX, size=[CUBE_HALF] * 3, mass=0.02, rgba=[1, 0.08, 0.08, 1]
        )
        add_sensors(spec, CUBE_READINGS)

    def start(self, model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> None:
        # In the front camera's view, and beyond the arm's reach, which ends 0.48 m from the base's centre.
        xy, yaw = cmath.rect(rng.uniform(0.55, 0.8), rng.uniform(-0.4, 0.4)), rng.uniform(-math.pi, math.pi)
        data.joint("cube").qpos = xy.real, xy.imag, CUBE_HALF, math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)

    def score(self, observation: Vector, task: Vector) -> tuple[Vector, NDArray[np.bool_]]:
        """A lift: the cube is high, between the fingers and moving with them, which a thrown cube is not."""
        cube = task[..., CUBE]
        gap, to_rise = length(cube - task[..., GRIPPER]), np.maximum(LIFTED - cube[..., 2], 0)
        carried = (gap < 0.03) & (length(task[..., CUBE_VELOCITY] - task[..., GRIPPER_VELOCITY]) < 0.02)
        success = carried & (to_rise == 0)
        return SUCCESS_REWARD * success - gap - to_rise, success

    def make_expert(self) -> PickExpert:
        return PickExpert()


class PickPlace(PickCube):
    instruction = "Put the red cube in the blue bin."
    max_steps = EPISODE_STEPS["pick-place"]
    channels = channels_of(CUBE_READINGS + BIN_READINGS)

    def build(self, spec: mujoco.MjSpec) -> None:
        super().build(spec)
        outer, middle, thin, tall = BIN_HALF + BIN_WALL, BIN_HALF + BIN_WALL / 2, BIN_WALL / 2, BIN_HEIGHT / 2
        body = add_object(spec, "bin", [0.7, 0.4, 0])
        for name, size, pos in [
            ("bottom", [BIN_HALF, BIN_HALF, thin], [0, 0, thin]),
            ("far", [thin, outer, tall], [middle, 0, tall]),
            ("near", [thin, outer, tall], [-middle, 0, tall]),
            ("left", [BIN_HALF, thin, tall], [0, middle, tall]),
            ("right", [BIN_HALF, thin, tall], [0, -middle, tall]),
        ]:
            body.add_geom(name=f"bin_{name}", type=mujoco.mjtGeom.mjGEOM_BOX, size=size, pos=pos, rgba=[0.1, 0.3, 1, 1])
        add_sensors(spec, BIN_READINGS)

    def start(self, model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> None:
        super().start(model, data, rng)
        cube = complex(*data.joint("cube").qpos[:2])
        # Beyond the cube and to one side, so that it is not in the way, and the front camera sees it from the cube.
        bearing = cmath.phase(cube) + rng.choice([-1, 1]) * rng.uniform(0.3, 0.7)
        place(model, data, "bin", cube + cmath.rect(rng.uniform(0.35, 0.5), bearing))

    def score(self, observation: Vector, task: Vector) -> tuple[Vector, NDArray[np.bool_]]:
        """A placement: the cube lies still on the bin's bottom, and the gripper has let go and drawn clear."""
        cube = task[..., CUBE]
        gap, offset = length(cube - task[..., GRIPPER]), cube[..., :2] - task[..., BIN]
        inside = (np.abs(offset).max(axis=-1) < BIN_HALF) & (np.abs(cube[..., 2] - IN_BIN) < 0.002)
        success = inside & (gap > 0.06) & (length(task[..., CUBE_VELOCITY]) < 0.01)
        return SUCCESS_REWARD * success - np.where(inside, 0, gap + length(offset)), success

    def make_expert(self) -> PlaceExpert:
        return PlaceExpert()
