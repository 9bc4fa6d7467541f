"""Drive round an obstacle and park on a disc."""

from __future__ import annotations

import cmath
import math

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot.adapter import Vector
from simrobot.task import Task
from simrobot_lekiwi import EPISODE_STEPS
from simrobot_lekiwi.parameters import load
from simrobot_lekiwi.tasks.motion import INDEX, ReactiveExpert, Robot, drive
from simrobot_lekiwi.tasks.sensing import SUCCESS_REWARD, Reading, add_object, add_sensors, channels_of, length, place

TOLERANCE = 0.05  # m
REST_SPEED = 0.03  # m/s
BERTH = 0.28  # m: how far the expert keeps the base's centre from the obstacle's
_READINGS = [Reading("goal", "position"), Reading("obstacle", "position")]
GOAL, OBSTACLE = slice(0, 2), slice(3, 5)
_BASE, _BASE_VELOCITY = (slice(INDEX[first], INDEX[first] + 2) for first in ("base.x", "base.vx"))


class Navigate(Task):
    instruction = "Drive round the obstacle and stop on the green disc."
    max_steps = EPISODE_STEPS["navigate"]
    channels = channels_of(_READINGS)

    def build(self, spec: mujoco.MjSpec) -> None:
        cylinder = mujoco.mjtGeom.mjGEOM_CYLINDER
        marker = {"rgba": [0.1, 0.85, 0.2, 1], "contype": 0, "conaffinity": 0}
        goal = add_object(spec, "goal", [1.2, 0, 0])
        goal.add_geom(name="goal", type=cylinder, size=[0.2, 0.002, 0], **marker)
        # From a camera 6 cm above the floor, a distant disc is only a line.
        goal.add_geom(name="beacon", size=[0.05, 0, 0], pos=[0, 0, 0.42], **marker)
        add_object(spec, "obstacle", [0.6, 0, 0]).add_geom(
            name="obstacle", type=cylinder, size=[0.06, 0.04, 0], pos=[0, 0, 0.04], rgba=[0.95, 0.5, 0.1, 1]
        )
        add_sensors(spec, _READINGS)

    def start(self, model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> None:
        goal = cmath.rect(rng.uniform(1.0, 1.5), rng.uniform(-0.3, 0.3))
        place(model, data, "goal", goal)
        place(model, data, "obstacle", goal * complex(rng.uniform(0.45, 0.55), rng.uniform(-0.08, 0.08)))

    def score(self, observation: Vector, task: Vector) -> tuple[Vector, NDArray[np.bool_]]:
        distance = length(observation[..., _BASE] - task[..., GOAL])
        success = (distance < TOLERANCE) & (length(observation[..., _BASE_VELOCITY]) < REST_SPEED)
        return SUCCESS_REWARD * success - distance, success

    def make_expert(self) -> NavigateExpert:
        return NavigateExpert()


class NavigateExpert(ReactiveExpert):
    def __init__(self) -> None:
        super().__init__()
        self._folded = list(load()[1].home.values())[:5]

    def decide(self, robot: Robot, task: list[float]) -> list[float]:
        way = goal = robot.locate(*task[GOAL])
        obstacle = robot.locate(*task[OBSTACLE])
        # Where the straight line cuts the berth, take the nearer tangent to it.
        bearing = cmath.phase(goal * obstacle.conjugate())
        tangent = math.asin(BERTH / max(abs(obstacle), BERTH))
        if abs(bearing) < tangent and abs(obstacle) < abs(goal):
            way = cmath.rect(abs(goal), cmath.phase(obstacle) + math.copysign(tangent, bearing))
        # Face the goal, which keeps it in the camera's view, until it is too near to have a steady bearing.
        turn = cmath.phase(goal) * min(abs(goal) / 0.3, 1) ** 2
        return [*robot.towards(self._folded), 0.11, *drive(way, turn)]
