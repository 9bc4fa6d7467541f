"""The environment in which the robot learns to get up from its side or its back."""

from __future__ import annotations

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from simrobot_go2.layout import HOME
from simrobot_go2.train import kinematics, mirror, models, physics, policy_io, randomise, reward, rising_io
from simrobot_go2.train.env import Env, Observation, Outcome, choose
from simrobot_go2.train.mirror import Layout
from simrobot_go2.train.physics import Body
from simrobot_go2.train.randomise import Build, Dice
from simrobot_go2.train.recipe import Stage

_EPISODE = 150  # periods
_STOOD = 50  # periods on its feet that end an episode early
_BRISK_ROLL, _BRISK_JOINT = 3.5, 9.0  # rad/s past which the motion counts as violent
_CLEAR = 0.065  # m from the lowest joint to the floor at the start


class Robot(NamedTuple):
    body: Body
    build: Build
    action: jax.Array
    features: jax.Array  # that the actor last saw
    age: jax.Array  # periods of this episode
    stood: jax.Array  # periods of it on its feet
    got_up: jax.Array  # whether the last episode ended standing


class Rising(Env):
    features = rising_io.FEATURES
    outputs = rising_io.OUTPUTS
    privileged = Layout(
        {
            "velocity": (1.5, mirror.VECTOR),
            "height": (8.0, mirror.even(1)),
            "feet": (5.0, mirror.LEGS),
            "knees": (5.0, mirror.LEGS),
        }
    )

    def __init__(self, backend: str, robots: int, stage: Stage) -> None:
        super().__init__(models.rising_model(), backend, robots, stage.rewards)

    def first(self, dice: Dice, place: jax.Array) -> tuple[Robot, Observation]:
        robot = self._start(dice, jnp.zeros(()))._replace(age=jnp.floor(place * _EPISODE))
        return self._observe(dice, robot, robot.body)

    def prepare(self, robot: Robot, output: jax.Array) -> tuple[dict[str, jax.Array], jax.Array, jax.Array]:
        wanted = rising_io.wanted(jnp, output, robot.features)
        targets = policy_io.to_targets(rising_io.move(jnp, wanted, robot.action))
        return randomise.model_fields(self.model, robot.build), targets, jnp.zeros(3)

    def settle(self, dice: Dice, robot: Robot, output: jax.Array, trace: Body) -> Outcome:
        body = Body(*(part[-1] for part in trace))
        pose = kinematics.pose_of(self.model, body.qpos)
        wanted = rising_io.wanted(jnp, output, robot.features)
        action = rising_io.move(jnp, wanted, robot.action)
        angles, speeds = body.qpos[7:], body.qvel[6:]
        torques = physics.joint_torques(robot.build.drive, policy_io.to_targets(action), angles, speeds)
        right_way_up = ((pose.up_b[2] - 0.5) * 2).clip(0, 1)
        terms = {
            "alive": jnp.ones(()),
            "upright": 1 - jnp.arccos(pose.up_b[2].clip(-1, 1)) / np.pi,
            "height": right_way_up * (1 - jnp.abs(body.qpos[2] / reward.HEIGHT - 1)),
            "stance": right_way_up * jnp.exp(-jnp.linalg.norm(angles - policy_io.STANCE)),
            "feet_down": right_way_up * jnp.mean(body.sensordata > 5),
            "tumble": jnp.sum(body.qvel[3:6] ** 2) + 20 * jnp.sum(body.qvel[:3] ** 2),
            "speed": jnp.sum(speeds**2),
            "violence": jnp.maximum(jnp.linalg.norm(body.qvel[3:6]) - _BRISK_ROLL, 0) ** 2
            + jnp.sum(jnp.maximum(jnp.abs(speeds) - _BRISK_JOINT, 0) ** 2) / 4,
            "torque": jnp.sum(torques**2),
            "chatter": jnp.sum((action - robot.action) ** 2),
            "overreach": jnp.sum(jnp.abs(wanted - policy_io.limit(jnp, wanted))),
            "close_legs": jnp.maximum(0.06 - kinematics.leg_gap(pose), 0),
        }

        stands = (pose.up_b[2] > 0.95) & (body.qpos[2] > 0.25)
        diverged = ~(jnp.abs(body.qvel).max() < 100)
        timed_out = (robot.age >= _EPISODE) | (robot.stood >= _STOOD)
        going_on = robot._replace(body=body, action=action, age=robot.age + 1, stood=robot.stood + stands)
        fresh = self._start(dice, stands.astype(float))
        seen = randomise.delayed(robot.build, robot.body, trace)
        robot, seen = choose(diverged | timed_out, (fresh, fresh.body), (going_on, seen))
        return Outcome(*self._observe(dice, robot, seen), terms, diverged, timed_out)

    def figures(self, robots: Robot) -> dict[str, jax.Array]:
        return {"got_up": robots.got_up.mean()}

    def _start(self, dice: Dice, got_up: jax.Array) -> Robot:
        """Dropped from just above the floor, most often on its back, with its legs anywhere."""
        roll = jnp.where(dice.chance(0.25), np.pi + dice.uniform(-0.3, 0.3), dice.uniform(-np.pi, np.pi))
        pitch = dice.uniform(-1, 1) ** 3
        cos, sin = jnp.cos(jnp.stack([roll, pitch]) / 2), jnp.sin(jnp.stack([roll, pitch]) / 2)
        turn = jnp.stack([cos[0] * cos[1], sin[0] * cos[1], cos[0] * sin[1], -sin[0] * sin[1]])
        mess = dice.uniform(-0.2, 1.4).clip(0, 1)
        angles = HOME + mess * dice.uniform(np.tile([-0.8, -1.3, -0.9], 4), np.tile([0.8, 2.0, 0.9], 4), 12)
        qpos = jnp.concatenate([jnp.zeros(3), turn, angles])
        pose = kinematics.pose_of(self.model, qpos)
        head_w = 0.3 * pose.matrix[:, 0]
        lowest = jnp.concatenate([pose.hips_w, pose.knees_w, pose.feet_w, head_w[None]])[:, 2].min()
        qvel = jnp.pad(mess * dice.uniform(-1, 1, 6) * np.array([1, 1, 0, 3, 1, 1]), (0, 12))
        body = Body(qpos.at[2].set(_CLEAR - lowest), qvel, jnp.zeros(18), jnp.zeros(4))
        action = dice.uniform() * (angles - policy_io.STANCE) / policy_io.ACTION_SCALE
        zero = jnp.zeros(())
        return Robot(body, randomise.draw_build(dice), action, jnp.zeros(self.features.size), zero, zero, got_up)

    def _observe(self, dice: Dice, robot: Robot, seen: Body) -> tuple[Robot, Observation]:
        features = rising_io.sense(jnp, randomise.measure(dice, robot.build, seen), robot.action)
        pose = kinematics.pose_of(self.model, robot.body.qpos)
        privileged = {
            "velocity": pose.to_body(robot.body.qvel[:3]),
            "height": robot.body.qpos[2:3] - 0.2,
            "feet": pose.feet_w[:, 2] - 0.1,
            "knees": pose.knees_w[:, 2] - 0.1,
        }
        observation = Observation(features, self.privileged.join(jnp, privileged), jnp.zeros(0))
        return robot._replace(features=features), observation
