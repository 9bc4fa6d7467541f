"""The one training environment: a batch of robots that follow commands and get pushed, over either back end."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from simrobot_go2.layout import HOME
from simrobot_go2.train import mirror, physics, policy_io, randomise, reward
from simrobot_go2.train.physics import Body
from simrobot_go2.train.randomise import Build, Dice

PULSE = 5  # periods that a push lasts
_FIRST_LEVEL, _TOP_LEVEL = 30.0, 135.0  # N·s
_LEVEL_UP, _LEVEL_DOWN = 8.0, 24.0  # N·s after a recovery and after a fall
_JUDGED_AFTER = 100  # periods from a push
_EPISODE, _COMMAND = 500, 200  # their mean lengths, in periods
_REWARD_SCALE = 0.02  # keeps the critic's output near 1

PRIVILEGED = {
    "up": (3.0, mirror.VECTOR),
    "velocity": (0.8, mirror.VECTOR),
    "spin": (0.4, mirror.AXIAL),
    "height": (15.0, mirror.even(1)),
    "clearance": (15.0, mirror.LEGS),
    "impulse to come": (0.03, mirror.VECTOR),
    "unsettled": (0.02, mirror.even(1)),
    "shift": (60.0, mirror.VECTOR),
    "build": (1.0, mirror.even(5)),
}
"""What the critic sees besides the actor's input, free of noise and delay."""


class Push(NamedTuple):
    force_w: jax.Array  # N
    age: jax.Array  # periods since it began
    next_at: jax.Array  # the age at which the next one begins


class Robot(NamedTuple):
    body: Body
    build: Build
    memory: policy_io.Memory
    command: jax.Array
    push: Push
    level: jax.Array  # N·s: the hardest push that the curriculum gives this robot now


class State(NamedTuple):
    """Has the fields that Brax's rollouts read. Every array has the robots on its first axis."""

    robot: Robot
    key: jax.Array
    obs: dict[str, jax.Array]
    reward: jax.Array
    done: jax.Array
    info: dict[str, jax.Array]


class Env:
    """Episodes restart by themselves: after a fall, and at random, which Brax is told is a truncation.

    `starts` are states that the MPC reached: `qpos`, `qvel`, `command`, and the push under way as `force` and
    `push_age`. Half of the episodes begin in one, as the policy does when the hybrid hands over.
    """

    def __init__(self, backend: str, robots: int, starts: Mapping[str, np.ndarray] | None = None) -> None:
        self._model = physics.training_model()
        self._physics = physics.BACKENDS[backend](self._model, robots)
        self._starts = starts

    def reset(self, keys: jax.Array) -> State:
        def one(key: jax.Array) -> State:
            key, dice_key, noise_key = jax.random.split(key, 3)
            robot = self._start(Dice(dice_key, 128), jnp.float32(_FIRST_LEVEL))
            robot, obs = self._observe(noise_key, robot, robot.body)
            zero = jnp.zeros(())
            return State(robot, key, obs, zero, zero, dict.fromkeys(("truncation", "fell", "pushed"), zero))

        return State(*jax.vmap(one)(keys))

    def step(self, state: State, action: jax.Array) -> State:
        robot = state.robot
        # A GPU's default for matrix products has ten bits, too few for the contact solver.
        with jax.default_matmul_precision("highest"):
            targets, memory = jax.vmap(lambda *args: policy_io.move(jnp, *args))(action, robot.memory)
            fields = jax.vmap(lambda build: randomise.model_fields(self._model, build))(robot.build)
            force = robot.push.force_w * (robot.push.age < PULSE)[:, None]
            body = self._physics(fields, robot.body, targets, force)
            return State(*jax.vmap(self._settle)(state.key, robot, body, memory))

    def _settle(self, key: jax.Array, old: Robot, body: Body, memory: policy_io.Memory) -> State:
        """Score one robot's step, then move its curriculum, its push and its command on."""
        key, dice_key, noise_key = jax.random.split(key, 3)
        dice = Dice(dice_key, 128)
        pose, before = reward.pose_of(self._model, body), reward.pose_of(self._model, old.body)
        fell = reward.has_fallen(body, pose)
        earned = reward.reward(body, pose, before, old.command, old.memory, memory.action, _unsettled(old.push) == 0)

        recovered = (old.push.age == _JUDGED_AFTER) & old.push.force_w.any()
        level = (old.level + jnp.where(fell, -_LEVEL_DOWN, recovered * _LEVEL_UP)).clip(_FIRST_LEVEL, _TOP_LEVEL)
        push = old.push._replace(age=old.push.age + 1)
        push = _choose(push.age >= push.next_at, _draw_push(dice, level), push)
        command = jnp.where(dice.chance(1 / _COMMAND), randomise.draw_command(dice), old.command)
        # Back to the origin, where float32 is finest.
        robot = Robot(body._replace(qpos=body.qpos.at[:2].set(0)), old.build, memory, command, push, level)

        truncated = dice.chance(1 / _EPISODE) & ~fell
        done = fell | truncated
        robot = _choose(done, self._start(dice, level), robot)
        robot, obs = self._observe(noise_key, robot, _choose(done, robot.body, old.body))
        info = {"truncation": truncated, "fell": fell, "pushed": old.push.age == PULSE - 1}
        info = {name: flag.astype(float) for name, flag in info.items()}
        return State(robot, key, obs, jnp.where(fell, 0, _REWARD_SCALE * earned), done.astype(float), info)

    def _start(self, dice: Dice, level: jax.Array) -> Robot:
        """A new episode. The clock and the last action are unrelated to the legs, as they are in the MPC's shadow."""
        command = randomise.draw_command(dice)
        mess = dice.uniform()
        tilt = jnp.concatenate([jnp.ones(1), mess * dice.uniform(-0.06, 0.06, 3)])
        qpos = jnp.concatenate([jnp.zeros(3), tilt / jnp.linalg.norm(tilt), HOME + mess * dice.uniform(-0.3, 0.3, 12)])
        body = Body(qpos, jnp.zeros(18).at[:2].set(mess * command[:2]), jnp.zeros(18))
        body = body._replace(qpos=qpos.at[2].set(-reward.pose_of(self._model, body).feet_w[:, 2].min()))
        push = Push(jnp.zeros(3), jnp.float32(PULSE), dice.uniform(25, 200))

        if self._starts is not None:
            row = dice.uniform(0, len(self._starts["qpos"])).astype(int)
            start = {name: jnp.asarray(column)[row] for name, column in self._starts.items()}
            body, command, push = _choose(
                dice.chance(0.5),
                (
                    Body(start["qpos"].at[:2].set(0), start["qvel"], body.qacc_warmstart),
                    start["command"],
                    Push(start["force"], start["push_age"], push.next_at + _JUDGED_AFTER * start["force"].any()),
                ),
                (body, command, push),
            )

        # An arbiter notices a push only once part of it has landed.
        late = _draw_push(dice, level)._replace(age=jnp.floor(dice.uniform(1, 4)))
        kick = late.force_w * late.age * policy_io.PERIOD / self._model.body_mass.sum()
        shoved = body._replace(qvel=body.qvel.at[:3].add(kick))
        body, push = _choose(dice.chance(0.4) & ~push.force_w.any(), (shoved, late), (body, push))

        step_for = policy_io.STEP_ON * dice.chance(0.7)[None]
        memory = policy_io.Memory(dice.uniform(size=1), step_for, jnp.zeros(3), mess * dice.uniform(-1.5, 1.5, 12))
        return Robot(body, randomise.draw_build(dice), memory, command, push, level)

    def _observe(self, key: jax.Array, robot: Robot, before: Body) -> tuple[Robot, dict[str, jax.Array]]:
        body, build, push = robot.body, robot.build, robot.push
        measured = randomise.measure(key, build, *(jnp.concatenate([b.qpos, b.qvel]) for b in (body, before)))
        features, memory = policy_io.sense(jnp, measured, robot.command, robot.memory)
        pose = reward.pose_of(self._model, body)
        truth = {
            "up": pose.up_b - np.array([0, 0, 1]),
            "velocity": pose.velocity_b,
            "spin": body.qvel[3:6],
            "height": body.qpos[2:3] - reward.HEIGHT,
            "clearance": pose.feet_w[:, 2],
            "impulse to come": policy_io.to_body(
                pose.matrix, push.force_w * policy_io.PERIOD * (PULSE - push.age).clip(0)
            ),
            "unsettled": _unsettled(push)[None],
            "shift": build.shift,
            "build": jnp.stack(
                [4 * (build.friction - 0.75), build.payload / 2, 10 * (build.strength - 1), build.soft, build.delay]
            ),
        }
        privileged = jnp.concatenate([features, mirror.normalise(jnp, PRIVILEGED, truth)])
        return robot._replace(memory=memory), {"actor": features, "critic": privileged}


def _draw_push(dice: Dice, level: jax.Array) -> Push:
    angle, impulse = dice.uniform(0, 2 * np.pi), level * jnp.sqrt(dice.uniform(0.01, 1))
    direction = jnp.stack([jnp.cos(angle), jnp.sin(angle), 0])
    return Push(direction * impulse / (PULSE * policy_io.PERIOD), jnp.zeros(()), dice.uniform(_JUDGED_AFTER + 10, 280))


def _unsettled(push: Push) -> jax.Array:
    """The periods left in which only survival matters: longer for a harder push, and none without one."""
    return jnp.maximum(jnp.linalg.norm(push.force_w) / 16 + PULSE - push.age, 0)


def _choose(condition: jax.Array, then: Any, otherwise: Any) -> Any:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), then, otherwise)
