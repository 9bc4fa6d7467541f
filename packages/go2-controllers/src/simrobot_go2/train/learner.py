"""One PPO iteration from Brax's rollouts and advantages, spread over all devices.

Brax's own `ppo.train` cannot be used whole: it resumes neither the optimiser nor the environments, which hold the
curriculum, and its loss has no place for what the actor estimates.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from brax.training import acting
from brax.training.agents.ppo.losses import compute_gae
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from tqdm import trange

from simrobot.errors import SimRobotError
from simrobot_go2.train import networks
from simrobot_go2.train.env import Env, Observation, State
from simrobot_go2.train.mirror import Halves
from simrobot_go2.train.networks import Weights
from simrobot_go2.train.recipe import SECOND_HALF, Batch, Stage

_ACTIONS = 12  # of the actor's outputs; the rest are estimates
_CLIP = 0.2
_GAE_LAMBDA = 0.93
_KL = 0.02  # that the actor's learning rate is adjusted to move it by in an iteration
_FIRST_RATE, _TOP_RATE, _CRITIC_RATE = 2e-3, 6e-3, 3e-3
_ESTIMATE_WEIGHT, _ESTIMATE_WIDTH = 0.25, 0.2  # of the estimates' Huber loss
_NOISE_FADES = 5e6  # steps in which the first, large action noise falls by e


class Params(NamedTuple):
    actor: Weights
    critic: Weights


class Progress(NamedTuple):
    """Everything that the next iteration depends on. `rate` is the actor's learning rate."""

    params: Params
    optimiser: Any
    rate: jax.Array
    key: jax.Array
    envs: State


class Pace(NamedTuple):
    """The action noise, and factors on the two learning rates."""

    noise: Any
    actor: Any
    critic: Any


class _Samples(NamedTuple):
    observation: Observation
    action: jax.Array
    mean: jax.Array
    advantage: jax.Array
    value: jax.Array


def pace_at(stage: Stage, steps: int, done: float) -> Pace:
    """The pace after so many steps, when the share `done` of the stage is over."""
    first, middle, last = stage.noise
    cooled = max(done - SECOND_HALF, 0) / (1 - SECOND_HALF)
    noise = middle + (first - middle) * math.exp(-steps / _NOISE_FADES)
    rate = 1 - 0.95 * cooled
    return Pace(noise + (last - noise) * cooled, rate, rate)


def devices_for(batch: Batch) -> list[Any]:
    """The devices that share the robots equally."""
    devices = jax.devices() if batch.backend == "mjx" else jax.devices()[:1]
    if batch.envs % (multiple := len(devices) * batch.minibatches // math.gcd(batch.minibatches, batch.unroll)):
        raise SimRobotError(f"--envs is {batch.envs}; make it a multiple of {multiple}.")
    return list(devices)


def first_params(env: type[Env] | Env, stage: Stage, key: jax.Array) -> Params:
    features, privileged, outputs = (
        Halves(*(basis.shape[1] for basis in layout.basis)) for layout in (env.features, env.privileged, env.outputs)
    )
    everything = Halves(features.even + privileged.even, features.odd + privileged.odd)
    actor_key, critic_key = jax.random.split(key)
    return Params(
        networks.first_weights(actor_key, features, stage.actor, outputs),
        networks.first_weights(critic_key, everything, stage.critic, Halves(1, 1)),
    )


class Learner:
    """Trains one stage's actor and critic. `env` has the batch's number of robots."""

    def __init__(self, env: Env, stage: Stage, batch: Batch) -> None:
        devices = devices_for(batch)
        self.env = env
        self.stage = stage
        self.batch = batch
        # Muon makes each matrix's step orthogonal. `_learn` applies the learning rates.
        self._optimiser = optax.contrib.muon(1.0, beta=0.9, ns_steps=4, weight_decay=0.01)
        # Each device has its share of the robots and all of the weights, and XLA sums the gradients between them.
        mesh = Mesh(np.array(devices), ("devices",))
        whole = NamedSharding(mesh, PartitionSpec())
        self._devices = len(devices)
        self._spread = spread = Progress(whole, whole, whole, whole, NamedSharding(mesh, PartitionSpec("devices")))
        self._iterate = jax.jit(self._learn, in_shardings=(spread, whole), out_shardings=(spread, whole))

    def begin(self, seed: int, actor: Weights | None = None, critic: Weights | None = None) -> Progress:
        """The start of training, with random weights where none are given."""
        return self.place(jax.device_get(jax.jit(self._first)(jax.random.PRNGKey(seed), actor, critic)))

    def template(self) -> Progress:
        """The shapes and types of what `begin` gives."""
        shapes: Progress = jax.eval_shape(self._first, jax.random.PRNGKey(0), None, None)
        return shapes

    def place(self, progress: Progress) -> Progress:
        """Put arrays from the host where `iterate` leaves them, so that it is compiled only once."""
        return Progress(*map(jax.device_put, progress, self._spread))

    def iterate(self, progress: Progress, pace: Pace) -> tuple[Progress, dict[str, float]]:
        """Roll out and learn once. Gives the iteration's figures too."""
        progress, figures = self._iterate(progress, Pace(*map(np.float32, pace)))
        return progress, {name: float(value) for name, value in jax.device_get(figures).items()}

    def teach_critic(self, progress: Progress, iterations: int, noise: float) -> tuple[Progress, dict[str, float]]:
        """Fit the critic to what the actor earns as it is, so that PPO's first updates do not wreck the gait."""
        for _ in trange(iterations, desc="critic", leave=False, disable=None):
            progress, figures = self.iterate(progress, Pace(noise, actor=0.0, critic=1.0))
        return progress, figures

    def _first(self, key: jax.Array, actor: Weights | None, critic: Weights | None) -> Progress:
        key, params_key, env_key = jax.random.split(key, 3)
        random = first_params(self.env, self.stage, params_key)
        params = Params(actor or random.actor, critic or random.critic)
        return Progress(params, self._optimiser.init(params), jnp.float32(_FIRST_RATE), key, self.env.reset(env_key))

    def _learn(self, progress: Progress, pace: Pace) -> tuple[Progress, dict[str, jax.Array]]:
        key, act_key, order_key = jax.random.split(progress.key, 3)
        envs, samples, figures = self._roll_out(progress, pace, act_key)

        def by_device(array: jax.Array) -> jax.Array:
            """From (periods, robots) to (devices, that device's samples)."""
            shared = array.reshape(self.batch.unroll, self._devices, self.batch.envs // self._devices, *array.shape[2:])
            return jax.lax.collapse(shared.swapaxes(0, 1), 1, 3)

        samples = jax.tree.map(by_device, samples)
        rates = Params(progress.rate * pace.actor, _CRITIC_RATE * pace.critic)

        def descend(carry: tuple[Params, Any], rows: jax.Array) -> tuple[Any, dict[str, jax.Array]]:
            params, optimiser = carry
            minibatch = jax.tree.map(lambda x: jax.lax.collapse(x[:, rows], 0, 2), samples)
            slope, losses = jax.grad(self._loss, has_aux=True)(params, minibatch, pace.noise)
            change, optimiser = self._optimiser.update(slope, optimiser, params)
            change = Params(*map(optax.tree.scale, rates, change))
            return (optax.apply_updates(params, change), optimiser), losses

        count = samples.value.shape[1]
        order = jax.vmap(lambda key: jax.random.permutation(key, count))(jax.random.split(order_key, self.batch.epochs))
        minibatches = order.reshape(self.batch.epochs * self.batch.minibatches, -1)
        (params, optimiser), losses = jax.lax.scan(descend, (progress.params, progress.optimiser), minibatches)

        # A frozen actor does not move, which says nothing about its learning rate.
        correction = (_KL * pace.actor / (losses["kl"][-1] + 1e-9)) ** 0.2
        rate = jnp.minimum(progress.rate * jnp.where(pace.actor > 0, correction.clip(0.7, 1.1), 1), _TOP_RATE)
        figures |= losses | self.env.figures(envs.robot) | {"learning_rate": rates.actor, "action_noise": pace.noise}
        return Progress(params, optimiser, rate, key, envs), jax.tree.map(jnp.mean, figures)

    def _roll_out(self, progress: Progress, pace: Pace, key: jax.Array) -> tuple[State, _Samples, dict[str, Any]]:
        def policy(observation: Observation, key: jax.Array) -> tuple[jax.Array, dict[str, jax.Array]]:
            output = self._act(progress.params, observation)
            mean = output[:, :_ACTIONS]
            noisy = output.at[:, :_ACTIONS].add(pace.noise * jax.random.normal(key, mean.shape))
            return noisy, {"mean": mean, "value": _value(progress.params, observation)}

        envs, data = acting.generate_unroll(
            self.env, progress.envs, policy, key, self.batch.unroll, tuple(progress.envs.info)
        )
        events = data.extras["state_extras"]
        guesses = data.extras["policy_extras"]
        last_value = _value(progress.params, envs.obs)
        value, _ = compute_gae(
            events["truncation"],
            events["failures"],
            data.reward,
            guesses["value"],
            last_value,
            _GAE_LAMBDA,
            self.stage.discount,
        )
        advantage = value - guesses["value"]
        advantage = ((advantage - advantage.mean()) / (advantage.std() + 1e-8)).clip(-6, 6)
        samples = _Samples(data.observation, data.action[..., :_ACTIONS], guesses["mean"], advantage, value)
        return envs, samples, {"reward": data.reward, **{k: v for k, v in events.items() if k != "truncation"}}

    def _loss(self, params: Params, samples: _Samples, noise: jax.Array) -> tuple[jax.Array, dict[str, jax.Array]]:
        output = self._act(params, samples.observation)
        mean, estimates = output[:, :_ACTIONS], output[:, _ACTIONS:]

        def distance(a: jax.Array, b: jax.Array) -> jax.Array:
            return jnp.sum((a - b) ** 2, axis=1) / (2 * noise**2)

        ratio = jnp.exp((distance(samples.action, samples.mean) - distance(samples.action, mean)).clip(max=2))
        gain = jnp.minimum(ratio * samples.advantage, ratio.clip(1 - _CLIP, 1 + _CLIP) * samples.advantage).mean()
        misses = optax.huber_loss(estimates, samples.observation.truth, delta=_ESTIMATE_WIDTH) / _ESTIMATE_WIDTH
        estimate_loss = misses.sum(axis=1).mean()
        value_loss = jnp.mean((_value(params, samples.observation) - samples.value) ** 2)
        losses = {"kl": distance(mean, samples.mean).mean(), "estimate_loss": estimate_loss, "value_loss": value_loss}
        return value_loss + _ESTIMATE_WEIGHT * estimate_loss - gain, losses

    def _act(self, params: Params, observation: Observation) -> jax.Array:
        output: jax.Array = self.env.outputs.merge(networks.forward(params.actor, observation.actor))
        return output


def _value(params: Params, observation: Observation) -> jax.Array:
    inputs = jax.tree.map(lambda *parts: jnp.concatenate(parts, axis=-1), observation.actor, observation.privileged)
    value: jax.Array = networks.forward(params.critic, inputs).even[..., 0]
    return value
