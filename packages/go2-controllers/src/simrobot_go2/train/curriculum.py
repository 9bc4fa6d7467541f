"""What each walking robot is asked to do. It keeps to one exercise, at a level that follows its own success."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from simrobot_go2.train import ground, policy_io
from simrobot_go2.train.ground import Ground
from simrobot_go2.train.randomise import Dice


class Exercise(IntEnum):
    PUSHES = 0
    RUNNING = 1
    STAIRS = 2
    RUBBLE = 3
    SLOPE = 4


# What a level of 0 and a level of 1 mean: N·s, m/s, m, m and degrees.
RANGES = {
    Exercise.PUSHES: (25.0, 140.0),
    Exercise.RUNNING: (1.0, 3.5),
    Exercise.STAIRS: (0.02, 0.275),
    Exercise.RUBBLE: (0.03, 0.15),
    Exercise.SLOPE: (8.0, 31.0),
}
PULSE = 5  # periods that a push lasts
JUDGED_AFTER = 100  # periods from a push

_NUDGE = 20.0  # N·s: the hardest push in the other exercises
_LEVEL_UP, _LEVEL_DOWN = 0.08, 0.1  # after an episode
_PUSH_UP, _PUSH_DOWN = 0.05, 0.07  # after a recovery, and after a fall
_ENOUGH = 0.6  # of the distance commanded


class Lesson(NamedTuple):
    """`heading` is what a steered robot keeps to, in rad. Any other gets any command, on easier ground."""

    exercise: jax.Array
    level: jax.Array
    steered: jax.Array
    heading: jax.Array

    @property
    def is_rough(self) -> jax.Array:
        return self.exercise >= Exercise.STAIRS

    def hardest(self, exercise: Exercise) -> jax.Array:
        low, high = RANGES[exercise]
        return low + (high - low) * self.level


class Push(NamedTuple):
    force_w: jax.Array  # N
    age: jax.Array  # periods since it began
    next_at: jax.Array  # the age at which the next one begins

    @property
    def unsettled(self) -> jax.Array:
        """The periods left in which little but survival matters: more for a harder push, and none without one."""
        return jnp.maximum(jnp.linalg.norm(self.force_w) / 18 + PULSE - self.age, 0)


def draw_lesson(dice: Dice, exercise: jax.Array, level: jax.Array) -> Lesson:
    steered = (exercise >= Exercise.STAIRS) & dice.chance(0.88)
    squareness = jnp.where(exercise == Exercise.STAIRS, 0.5, 1.0)
    return Lesson(exercise, level, steered, dice.uniform(-1, 1) * dice.uniform() * squareness)


def draw_ground(dice: Dice, lesson: Lesson) -> Ground:
    # Mostly near the robot's level, and now and then far below it, lest it forget.
    share = jnp.where(lesson.steered & dice.chance(0.8), dice.uniform(0.78, 1), dice.uniform(0.1, 0.7))
    stairs, rubble, slope = (lesson.exercise == kind for kind in (Exercise.STAIRS, Exercise.RUBBLE, Exercise.SLOPE))
    spread = dice.uniform()
    cell = jnp.select([stairs, rubble, slope], [0.26 + 0.1 * spread, 0.26 + 0.2 * spread, 0.5], ground.LEVEL_CELL)
    ramp = cell * jnp.tan(jnp.radians(share * lesson.hardest(Exercise.SLOPE)))
    return Ground(
        cell=cell,
        rise=stairs * share * lesson.hardest(Exercise.STAIRS) + slope * ramp,
        sloped=slope.astype(float),
        bumps=rubble * share * lesson.hardest(Exercise.RUBBLE),
        seed=dice.uniform(1, 2),
    )


def draw_command(dice: Dice, lesson: Lesson) -> jax.Array:
    """x.vel, y.vel, theta.vel and trot. Single axes and rest are common, as they are in use."""
    runs = lesson.exercise == Exercise.RUNNING
    twist = dice.uniform(np.array([-1.2, -0.9, -2.1]), np.array([1.2, 0.9, 2.1]), 3)
    twist *= jnp.where(runs, 1.0, 0.7)
    sidestep = twist * np.array([0, 1, 0])
    twist *= dice.uniform(size=3) < np.array([0.7, 0.4, 0.45])
    twist = jnp.where(dice.chance(0.3), sidestep, twist)

    top = lesson.hardest(Exercise.RUNNING)
    pace = dice.uniform()
    speed = jnp.where(dice.chance(0.88), top * pace**0.65, -jnp.minimum(top, 1.6) * pace)
    sprint = jnp.concatenate([speed[None], twist[1:] / (1 + 0.3 * speed**2)])
    twist = jnp.where(runs & dice.chance(0.6), sprint, twist)
    twist = jnp.where(lesson.steered, jnp.array([0.4 + 0.65 * pace, 0, 0]), twist)

    resting = dice.uniform() < jnp.select([lesson.steered, runs], [0.04, 0.1], 0.3)
    return jnp.append(twist * ~resting, dice.chance(0.5))


def steer(lesson: Lesson, command: jax.Array, facing: jax.Array) -> jax.Array:
    """Turn a steered robot towards its heading while it walks."""
    turn = (1.5 * (lesson.heading - jnp.arctan2(facing[1], facing[0]))).clip(-1, 1)
    return command.at[2].set(jnp.where(lesson.steered & (command[0] > 0), turn, command[2]))


def draw_push(dice: Dice, lesson: Lesson) -> Push:
    is_pushed = lesson.exercise == Exercise.PUSHES
    impulse = jnp.where(is_pushed, lesson.hardest(Exercise.PUSHES), _NUDGE) * jnp.sqrt(dice.uniform(0.01, 1))
    angle = dice.uniform(0, 2 * np.pi)
    force_w = jnp.stack([jnp.cos(angle), jnp.sin(angle), 0]) * impulse / (PULSE * policy_io.PERIOD)
    pause = dice.uniform(JUDGED_AFTER + 5, JUDGED_AFTER + 80) * jnp.where(is_pushed, 1, 3)
    return Push(force_w, jnp.zeros(()), pause)


def next_level(lesson: Lesson, push: Push, fell: jax.Array, ended: jax.Array, distance_share: jax.Array) -> jax.Array:
    """The level after a period. `distance_share` is how much of its commanded distance the episode has covered."""
    recovered = (push.age == JUDGED_AFTER) & push.force_w.any()
    after_push = jnp.where(fell, -_PUSH_DOWN, recovered * _PUSH_UP)
    judged = ended & (lesson.steered | ~lesson.is_rough)
    after_episode = judged * jnp.where(~fell & (distance_share > _ENOUGH), _LEVEL_UP, -_LEVEL_DOWN)
    return (lesson.level + jnp.where(lesson.exercise == Exercise.PUSHES, after_push, after_episode)).clip(0, 1)
