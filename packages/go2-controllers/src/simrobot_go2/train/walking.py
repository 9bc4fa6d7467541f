"""The environment in which the robot learns to walk, run, climb and catch a push."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from simrobot_go2 import plant
from simrobot_go2.train import curriculum, ground, kinematics, mirror, models, physics, policy_io, randomise, reward
from simrobot_go2.train.curriculum import PULSE, Exercise, Lesson, Push
from simrobot_go2.train.env import Env, Observation, Outcome, choose
from simrobot_go2.train.ground import Ground
from simrobot_go2.train.kinematics import Pose
from simrobot_go2.train.mirror import Layout
from simrobot_go2.train.physics import Body
from simrobot_go2.train.policy_io import PERIOD, Memory
from simrobot_go2.train.randomise import Build, Dice
from simrobot_go2.train.recipe import Walk

_EPISODE = 420  # periods
_COMMAND = 170  # periods that a command lasts on average
_DRIFT_TIME = 0.4  # s
_DRIFT_LIMIT = 0.6  # m/s or rad/s, so that a shove does not wind the drift up
_HEAD = 0.293  # m ahead of the base
_SCAN = np.array([-0.45, -0.3, -0.15, 0, 0.15, 0.3, 0.45, 0.6])  # m ahead of the base
_FOLDED = np.array([0, 0.1, -0.25] * 4)  # rad from the stance to the pose in which the plant and the MPC stand
_LIFTED = np.array([0, 0.3, -0.6])  # rad from a leg that stands to one that swings


class Robot(NamedTuple):
    body: Body
    pose: Pose
    build: Build
    memory: Memory
    lesson: Lesson
    ground: Ground
    command: jax.Array
    push: Push
    drift: jax.Array  # the error in x.vel, y.vel and theta.vel over about 0.4 s
    age: jax.Array  # periods of this episode
    idle_for: jax.Array  # s without a command or a push
    asked: jax.Array  # m that this episode was told to cover
    covered: jax.Array  # m of that


class Walking(Env):
    """`starts` are states that the MPC reached, as `demos.py` records them. Some episodes of pushes begin in one."""

    features = policy_io.FEATURES
    outputs = policy_io.OUTPUTS
    privileged = Layout(
        {
            "estimates": (1.0, policy_io.ESTIMATES.mirror),
            "up": (4.0, mirror.VECTOR),
            "error": (1.0, mirror.TWIST),
            "drift": (4.0, mirror.TWIST),
            "facing": (1.5, np.diag([1.0, -1])),
            "scan": (3.0, mirror.even(len(_SCAN))),
            "on tread": (2.0, mirror.LEGS),
            "knees": (8.0, mirror.LEGS),
            "impulse to come": (0.03, mirror.VECTOR),
            "situation": (1.0, mirror.even(6)),
            "build": (1.0, mirror.even(5)),
        }
    )

    def __init__(self, backend: str, robots: int, walk: Walk, starts: Mapping[str, np.ndarray] | None = None) -> None:
        super().__init__(models.walking_model(), backend, robots, walk.rewards)
        shares = np.array([walk.exercises[exercise.name.lower()] for exercise in Exercise])
        self._bounds = np.cumsum(shares) / shares.sum()
        self._starts = starts

    def first(self, dice: Dice, place: jax.Array) -> tuple[Robot, Observation]:
        robot = self._start(dice, jnp.sum(place > self._bounds), jnp.zeros(()))
        robot = robot._replace(age=jnp.floor(dice.uniform(0, _EPISODE)))
        return self._observe(dice, robot, robot.body)

    def prepare(self, robot: Robot, output: jax.Array) -> tuple[dict[str, jax.Array], jax.Array, jax.Array]:
        shins_x = 0.6 * robot.pose.feet_w[:, 0] + 0.4 * robot.pose.knees_w[:, 0]
        head_x = robot.body.qpos[0] + _HEAD * robot.pose.matrix[0, 0]
        blocks = ground.blocks(robot.ground, jnp.append(shins_x, head_x), np.append(reward.LEFT, 0))
        fields = randomise.model_fields(self.model, robot.build) | models.ground_fields(self.model, blocks)
        targets, _ = policy_io.move(jnp, output, robot.memory)
        return fields, targets, robot.push.force_w * (robot.push.age < PULSE) + robot.build.wind_w

    def settle(self, dice: Dice, robot: Robot, output: jax.Array, trace: Body) -> Outcome:
        targets, memory = policy_io.move(jnp, output, robot.memory)
        now = self._moment(robot, Body(*(part[-1] for part in trace)), output, targets)
        fell = reward.has_fallen(now)
        timed_out = robot.age >= _EPISODE

        speed = jnp.linalg.norm(robot.command[:2])
        asked = robot.asked + speed * PERIOD
        covered = robot.covered + (speed + jnp.sum(now.error[:2] * robot.command[:2]) / (speed + 1e-6)) * PERIOD
        level = curriculum.next_level(robot.lesson, robot.push, fell, fell | timed_out, (covered + 0.1) / (asked + 0.1))
        lesson = robot.lesson._replace(level=level)
        push = robot.push._replace(age=robot.push.age + 1)
        command = jnp.where(dice.chance(1 / _COMMAND), curriculum.draw_command(dice, lesson), robot.command)
        is_busy = policy_io.asks_for_steps(command)[0] | ~now.calm
        going_on = robot._replace(
            body=now.body,
            pose=now.pose,
            memory=memory,
            lesson=lesson,
            command=curriculum.steer(lesson, command, now.pose.facing),
            push=choose(push.age >= push.next_at, curriculum.draw_push(dice, lesson), push),
            drift=now.drift,
            age=robot.age + 1,
            idle_for=jnp.where(is_busy, 0, robot.idle_for + PERIOD),
            asked=asked,
            covered=covered,
        )
        fresh = self._start(dice, lesson.exercise, level)
        seen = randomise.delayed(robot.build, robot.body, trace)
        robot, seen = choose(fell | timed_out, (fresh, fresh.body), (going_on, seen))
        return Outcome(*self._observe(dice, robot, seen), reward.terms(now), fell, timed_out)

    def figures(self, robots: Robot) -> dict[str, jax.Array]:
        lessons = robots.lesson
        return {
            f"level/{exercise.name.lower()}": jnp.sum(lessons.hardest(exercise) * (lessons.exercise == exercise))
            / jnp.maximum(jnp.sum(lessons.exercise == exercise), 1)
            for exercise in Exercise
        }

    def _moment(self, robot: Robot, body: Body, output: jax.Array, targets: jax.Array) -> reward.Moment:
        pose = kinematics.pose_of(self.model, body.qpos)
        error = _tracking_error(body, pose, robot.command)
        return reward.Moment(
            body=body,
            pose=pose,
            footing=reward.footing_of(robot.ground, body.qpos, pose, robot.command),
            leg_gap=kinematics.leg_gap(pose),
            slide=reward.slide_of(body, pose, robot.body, robot.pose),
            torques=physics.joint_torques(robot.build.drive, targets, body.qpos[7:], body.qvel[6:]),
            command=robot.command,
            error=error,
            drift=robot.drift + (error.clip(-_DRIFT_LIMIT, _DRIFT_LIMIT) - robot.drift) * (PERIOD / _DRIFT_TIME),
            memory=robot.memory,
            action=output[self.outputs.slice("action")],
            rough=robot.lesson.is_rough,
            calm=robot.push.unsettled == 0,
            idle=robot.idle_for > policy_io.STEP_ON,
        )

    def _start(self, dice: Dice, exercise: jax.Array, level: jax.Array) -> Robot:
        """A new episode. It begins in mid-stride with an empty memory, as when the hybrid hands over."""
        lesson = curriculum.draw_lesson(dice, exercise, level)
        land = curriculum.draw_ground(dice, lesson)
        command = curriculum.draw_command(dice, lesson)
        mess = dice.uniform()
        heading = jnp.where(lesson.steered, lesson.heading, dice.uniform(-np.pi, np.pi))
        turn = jnp.stack([jnp.cos(heading / 2), *(mess * dice.uniform(-0.05, 0.05, 2)), jnp.sin(heading / 2)])
        swings = jnp.maximum(dice.uniform(-1, 1) * np.array([1, -1, -1, 1]), 0)
        stride = jnp.outer(swings, _LIFTED).ravel()
        angles = policy_io.STANCE + dice.uniform(0, 1.5) * _FOLDED + stride + mess * dice.uniform(-0.25, 0.25, 12)
        x = ground.HILLTOP * land.cell * (dice.chance(0.25) & (land.rise > 0))
        qpos = jnp.concatenate([jnp.stack([x, 0, 0]), turn / jnp.linalg.norm(turn), angles])
        speed = mess * command[0].clip(-1, 1.5)
        qvel = jnp.pad(speed * jnp.stack([jnp.cos(heading), jnp.sin(heading)]), (0, 16))

        # An arbiter notices a push only once part of it has landed.
        late = curriculum.draw_push(dice, lesson)._replace(age=jnp.floor(dice.uniform(0, 2.5)))
        is_shoved = (exercise == Exercise.PUSHES) & dice.chance(0.5)
        push = choose(is_shoved, late, Push(jnp.zeros(3), jnp.float32(PULSE), dice.uniform(40, 100)))
        push = push._replace(next_at=push.next_at * jnp.where(exercise == Exercise.PUSHES, 1, 4))
        mass = self.model.body_mass.sum()
        qvel = qvel.at[:3].add(push.force_w * push.age * PERIOD / mass)
        if self._starts is not None:
            row = dice.uniform(0, len(self._starts["qpos"])).astype(int)
            start = {name: jnp.asarray(column)[row] for name, column in self._starts.items()}
            recorded = (
                start["qpos"],
                start["qvel"],
                start["command"],
                Push(start["force"], start["push_age"], late.next_at),
            )
            is_recorded = (exercise == Exercise.PUSHES) & dice.chance(0.3)
            qpos, qvel, command, push = choose(is_recorded, recorded, (qpos, qvel, command, push))

        pose = kinematics.pose_of(self.model, qpos)
        lift = jnp.max(ground.height(land, pose.feet_w[:, 0], reward.LEFT) + plant.FOOT_RADIUS - pose.feet_w[:, 2])
        up = lift * np.array([0, 0, 1])
        zero = jnp.zeros(())
        return Robot(
            body=Body(
                qpos.at[2].add(lift), qvel, jnp.pad(push.force_w / mass, (0, 15)), dice.uniform(-30, 70, 4).clip(0)
            ),
            pose=Pose(pose.matrix, pose.hips_w + up, pose.knees_w + up, pose.feet_w + up),
            build=randomise.draw_build(dice),
            memory=Memory(*(jnp.zeros(size) for size in policy_io.MEMORY_SIZES)),
            lesson=lesson,
            ground=land,
            command=command,
            push=push,
            drift=jnp.zeros(3),
            age=zero,
            idle_for=zero,
            asked=zero,
            covered=zero,
        )

    def _observe(self, dice: Dice, robot: Robot, seen: Body) -> tuple[Robot, Observation]:
        """`seen` is the state that reaches the sensors."""
        body, pose, build, push, land = robot.body, robot.pose, robot.build, robot.push, robot.ground
        features, memory = policy_io.sense(jnp, randomise.measure(dice, build, seen), robot.command, robot.memory)
        footing = reward.footing_of(land, body.qpos, pose, robot.command)
        truth = {
            "velocity": pose.to_body(body.qvel[:3]),
            "height": footing.height[None] - reward.HEIGHT,
            "clearance": footing.clearance,
            "near step": footing.near_step,
            "far step": footing.far_step,
            "roughness": (land.rise * (1 - land.sloped) + land.bumps / 2)[None],
        }
        estimates = policy_io.ESTIMATES.join(jnp, truth)
        rough = robot.lesson.is_rough
        situation = [rough, land.sloped, rough * 10 * (land.cell - 0.3), push.unsettled / 30, push.unsettled > 0]
        privileged = {
            "estimates": estimates,
            "up": pose.up_b - np.array([0, 0, 1]),
            "error": _tracking_error(body, pose, robot.command),
            "drift": robot.drift,
            "facing": pose.facing * rough,
            "scan": ground.height(land, body.qpos[0] + _SCAN * pose.facing[0]) - body.qpos[2] + reward.HEIGHT,
            "on tread": (ground.progress(land, pose.feet_w[:, 0]) - 0.5) * rough,
            "knees": footing.knees - 0.15,
            "impulse to come": pose.to_body(push.force_w * PERIOD * (PULSE - push.age).clip(0)),
            "situation": jnp.stack([*situation, robot.idle_for.clip(max=policy_io.STEP_ON) * 2]),
            "build": jnp.stack(
                [
                    5 * (build.friction - 0.8),
                    build.payload / 2,
                    build.delay - 1.5,
                    build.noise,
                    3 * build.drive.damping[1],
                ]
            ),
        }
        return robot._replace(memory=memory), Observation(features, self.privileged.join(jnp, privileged), estimates)


def _tracking_error(body: Body, pose: Pose, command: jax.Array) -> jax.Array:
    """The level velocity and the rate of turn about the vertical, less the command."""
    turn_rate = jnp.sum(pose.up_b * body.qvel[3:6])
    return jnp.append(pose.to_heading(body.qvel[:3]), turn_rate) - command[:3]
