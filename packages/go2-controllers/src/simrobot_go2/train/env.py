"""What the training environments share: a batch of robots over either back end, in the form that Brax rolls out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import mujoco

from simrobot_go2.train import physics, randomise
from simrobot_go2.train.mirror import Halves, Layout
from simrobot_go2.train.physics import Body
from simrobot_go2.train.randomise import Dice

_REWARD_SCALE = 0.015  # keeps the critic's output near 1


class Observation(NamedTuple):
    """The actor's input, what the critic sees besides, and the truth of what the actor is to estimate."""

    actor: Any
    privileged: Any
    truth: jax.Array


class Outcome(NamedTuple):
    """One robot after a period. If its episode has ended, `robot` and `observation` are of the next one."""

    robot: Any
    observation: Observation
    terms: dict[str, jax.Array]  # of the reward, before their weights
    failed: jax.Array
    timed_out: jax.Array


class State(NamedTuple):
    """Has the fields that Brax's rollouts read. Every array has the robots on its first axis."""

    robot: Any
    key: jax.Array
    obs: Observation
    reward: jax.Array
    done: jax.Array
    info: dict[str, jax.Array]


class Env(ABC):
    """A skill to learn. A subclass says what happens to one robot, which has a `body` and a `build`.

    Args:
        model: The training model.
        backend: A name from `physics.BACKENDS`.
        robots: How many run at once.
        weights: For each of the reward's terms.
    """

    features: ClassVar[Layout]
    privileged: ClassVar[Layout]
    outputs: ClassVar[Layout]

    def __init__(self, model: mujoco.MjModel, backend: str, robots: int, weights: Mapping[str, float]) -> None:
        self.model = model
        self.robots = robots
        self._physics = physics.BACKENDS[backend](model, robots)
        self._weights = weights

    def reset(self, key: jax.Array) -> State:
        keys, numbers = _draw(jax.random.split(key, self.robots))
        places = (jnp.arange(self.robots) + 0.5) / self.robots
        robot, observation = jax.vmap(lambda row, place: self.first(Dice(row), place))(numbers, places)
        zero = jnp.zeros(self.robots)
        info = dict.fromkeys(("truncation", "failures", *(f"reward/{name}" for name in self._weights)), zero)
        return State(robot, keys, self._split(observation), zero, zero, info)

    def step(self, state: State, output: jax.Array) -> State:
        """Run one period on the actor's output. Episodes restart by themselves."""
        keys, numbers = _draw(state.key)
        # A GPU's default for matrix products has ten bits, too few for the contact solver.
        with jax.default_matmul_precision("highest"):
            fields, targets, force = jax.vmap(self.prepare)(state.robot, output)
            trace = self._physics(fields, state.robot.build.drive, state.robot.body, targets, force)
        outcome = jax.vmap(lambda row, *rest: self.settle(Dice(row), *rest))(numbers, state.robot, output, trace)

        earned = {
            f"reward/{name}": jnp.where(outcome.failed, 0, weight * outcome.terms[name])
            for name, weight in self._weights.items()
        }
        # Never below zero, or failing would be a way out.
        reward = _REWARD_SCALE * jnp.maximum(sum(earned.values()), 0)
        truncated = outcome.timed_out & ~outcome.failed
        info = {"truncation": truncated.astype(float), "failures": outcome.failed.astype(float), **earned}
        done = (outcome.failed | outcome.timed_out).astype(float)
        return State(outcome.robot, keys, self._split(outcome.observation), reward, done, info)

    @abstractmethod
    def first(self, dice: Dice, place: jax.Array) -> tuple[Any, Observation]:
        """A robot at the start of training. `place` is its position in the batch, from 0 to 1."""

    @abstractmethod
    def prepare(self, robot: Any, output: jax.Array) -> tuple[dict[str, jax.Array], jax.Array, jax.Array]:
        """The model's fields, the servo targets and the force on the base, for the coming period."""

    @abstractmethod
    def settle(self, dice: Dice, robot: Any, output: jax.Array, trace: Body) -> Outcome:
        """Score the period, whose steps are `trace`, and move the episode on."""

    @abstractmethod
    def figures(self, robots: Any) -> dict[str, jax.Array]:
        """How far the whole batch has come, for the learning curves."""

    def _split(self, observation: Observation) -> Observation:
        actor: Halves = self.features.split(observation.actor)
        return Observation(actor, self.privileged.split(observation.privileged), observation.truth)


def choose(condition: jax.Array, then: Any, otherwise: Any) -> Any:
    """`where`, on whole trees of arrays."""
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), then, otherwise)


def _draw(keys: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Each robot's next key, and its random numbers. Sixteen bits a number are plenty, and half the work."""
    bits = jax.vmap(lambda key: jax.random.bits(key, (2 + randomise.DRAWS // 2,)))(keys)
    halves = jnp.concatenate([bits[:, 2:] >> 16, bits[:, 2:] & 0xFFFF], axis=1)
    return bits[:, :2], (halves + 0.5) / 2**16
