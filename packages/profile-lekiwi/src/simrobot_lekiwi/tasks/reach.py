"""Bring the gripper to rest at a ball that floats within the arm's reach."""

from __future__ import annotations

import cmath

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot.adapter import Vector
from simrobot.task import Task
from simrobot_lekiwi import EPISODE_STEPS
from simrobot_lekiwi.tasks.kinematics import arm
from simrobot_lekiwi.tasks.motion import STILL, ReactiveExpert, Robot
from simrobot_lekiwi.tasks.sensing import SUCCESS_REWARD, Reading, add_object, add_sensors, channels_of, length, place

TOLERANCE = 0.03  # m
REST_SPEED = 0.1  # m/s
_READINGS = [Reading("gripper", "position"), Reading("gripper", "velocity"), Reading("target", "position")]
GRIPPER, GRIPPER_VELOCITY, TARGET = slice(0, 3), slice(3, 6), slice(6, 9)


class Reach(Task):
    instruction = "Move the gripper to the red ball."
    max_steps = EPISODE_STEPS["reach"]
    channels = channels_of(_READINGS)

    def build(self, spec: mujoco.MjSpec) -> None:
        add_object(spec, "target", [0.38, 0, 0.1]).add_geom(
            name="target", size=[0.02, 0, 0], rgba=[1, 0.08, 0.08, 1], contype=0, conaffinity=0
        )
        add_sensors(spec, _READINGS)

    def start(self, model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> None:
        # All of this region is in the front camera's view.
        ray = cmath.rect(rng.uniform(0.27, 0.33), rng.uniform(-0.4, 0.4))
        place(model, data, "target", arm().pan_axis + ray, rng.uniform(0.06, 0.16))

    def score(self, observation: Vector, task: Vector) -> tuple[Vector, NDArray[np.bool_]]:
        distance = length(task[..., GRIPPER] - task[..., TARGET])
        success = (distance < TOLERANCE) & (length(task[..., GRIPPER_VELOCITY]) < REST_SPEED)
        return SUCCESS_REWARD * success - distance, success

    def make_expert(self) -> ReachExpert:
        return ReachExpert()


class ReachExpert(ReactiveExpert):
    def decide(self, robot: Robot, task: list[float]) -> list[float]:
        x, y, z = task[TARGET]
        goal = self.arm.solve(robot.locate(x, y), z, pitch=0.7, roll=self.arm.level_roll)
        return [*robot.towards(goal), 0.17, *STILL]
