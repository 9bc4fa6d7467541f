"""The training model, and the two back ends that step a batch of it. Both are pure functions with one signature."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
from mujoco import mjx
from mujoco.batch import Batch

from simrobot_go2 import plant
from simrobot_go2.train.policy_io import PERIOD

SUBSTEPS = 4
BASE = 1  # body id


class Body(NamedTuple):
    """All that a physics step depends on, in MuJoCo's order and frames."""

    qpos: jax.Array
    qvel: jax.Array
    qacc_warmstart: jax.Array


Physics = Callable[[dict[str, jax.Array], Body, jax.Array, jax.Array], Body]
"""(model fields by name, body, servo targets, world-frame force on the base in N) to the body one period later.

Every array has the robots on its first axis.
"""


def training_model() -> mujoco.MjModel:
    """The plant, made cheap: only the feet touch the floor, 5 ms steps, and friction that a short solve converges on.

    A fall ends an episode before the trunk could land, and the reward keeps the knees up and the legs apart.
    """
    spec = plant.build()
    for sensor in list(spec.sensors):
        spec.delete(sensor)
    for geom in list(spec.geoms):
        if geom.name.endswith("_foot"):
            geom.conaffinity, geom.condim = 0, 3
        elif geom.name != "floor":
            spec.delete(geom)
    option = spec.option
    option.timestep, option.impratio = PERIOD / SUBSTEPS, 1
    option.iterations, option.ls_iterations, option.tolerance = 4, 8, 1e-3
    return spec.compile()


def native(model: mujoco.MjModel, robots: int) -> Physics:
    """MuJoCo's C engine on every core, called from inside JAX."""
    batch = Batch(model, robots)

    def on_host(fields: dict[str, Any], body: Body, targets: Any, force: Any) -> Body:
        for name, values in fields.items():
            batch.expand(name)[:] = values
        batch.qpos, batch.qvel, batch.qacc_warmstart = body
        batch.ctrl = targets
        batch.xfrc_applied[:, BASE, :3] = force
        batch.step(nstep=SUBSTEPS)
        return Body(*(batch.bind(name).astype(np.float32) for name in Body._fields))

    def step(fields: dict[str, jax.Array], body: Body, targets: jax.Array, force: jax.Array) -> Body:
        return Body(*jax.pure_callback(on_host, body, fields, body, targets, force))

    return step


def accelerated(model: mujoco.MjModel, robots: int) -> Physics:
    """MJX, on whichever device holds the arrays."""
    nominal, blank = mjx.put_model(model, impl="jax"), mjx.make_data(model, impl="jax")

    def step(fields: dict[str, jax.Array], body: Body, targets: jax.Array, force: jax.Array) -> Body:
        varied = nominal.tree_replace(fields)
        loaded = blank.replace(ctrl=targets, xfrc_applied=jnp.asarray(blank.xfrc_applied).at[BASE, :3].set(force))

        def substep(_: int, body: Body) -> Body:
            data = mjx.step(varied, loaded.replace(**body._asdict()))
            return Body(data.qpos, data.qvel, data.qacc_warmstart)

        return Body(*jax.lax.fori_loop(0, SUBSTEPS, substep, body))

    batched: Physics = jax.vmap(step)
    return batched


BACKENDS = {"native": native, "mjx": accelerated}
