"""The two back ends that step a batch of robots through one period. Both are pure functions of one signature."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
from mujoco.batch import Batch

from simrobot_go2 import motors
from simrobot_go2.train.kinematics import rotation_matrix
from simrobot_go2.train.policy_io import PERIOD

BASE = 1  # body id

_GEARS = np.tile(motors.GEARS, 4).astype(np.float32)
_SLIDING_SPEED = 1.5  # rad/s at which a joint's friction is whole. A sharper onset would make the steps unstable.


class Body(NamedTuple):
    """A robot's state, in MuJoCo's order and frames. `sensordata` is the normal force on each foot, in N."""

    qpos: jax.Array
    qvel: jax.Array
    qacc_warmstart: jax.Array
    sensordata: jax.Array


class Drive(NamedTuple):
    """One robot's motors. `strength` is a factor on their peak torque; the rest are as in `motors.py`."""

    kp: jax.Array
    kd: jax.Array
    strength: jax.Array
    damping: jax.Array
    friction: jax.Array


Physics = Callable[[Mapping[str, jax.Array], Drive, Body, jax.Array, jax.Array], Body]
"""(model fields by name, motors, body, servo targets, world-frame force on the base in N) to the body after each step.

Every array has the robots on its first axis, and the result has the period's steps on its second.
"""


def substeps(model: mujoco.MjModel) -> int:
    return round(PERIOD / float(model.opt.timestep))


def joint_torques(drive: Drive, targets: Any, angles: Any, speeds: Any) -> Any:
    """What the plant's drivers, torque-speed curve and gears put on the joints, in N·m.

    Applying this from outside costs a fraction of what MuJoCo's actuators and its friction constraints do.
    """
    asked = drive.kp * (targets - angles) - drive.kd * speeds
    motor_speeds = speeds * _GEARS
    fading = motors.TOP_SPEED - motors.CORNER_SPEED
    most = ((motors.TOP_SPEED - motor_speeds) / fading).clip(-1, 1)
    least = ((-motors.TOP_SPEED - motor_speeds) / fading).clip(-1, 1)
    peak = motors.PEAK_TORQUE * _GEARS * drive.strength
    losses = drive.damping * speeds + drive.friction * (speeds / _SLIDING_SPEED).clip(-1, 1)
    return asked.clip(least * peak, most * peak) - losses


def native(model: mujoco.MjModel, robots: int) -> Physics:
    """MuJoCo's C engine on every core, called from inside JAX."""
    batch = Batch(model, robots)
    live = Body(*(batch.bind(name) for name in Body._fields))
    steps = substeps(model)

    def on_host(*arguments: Any) -> Body:
        fields, drive, body, targets, force = jax.tree.map(np.asarray, arguments)
        for name, values in fields.items():
            batch.expand(name)[:] = values
        batch.qpos = body.qpos
        batch.qvel = body.qvel
        batch.qacc_warmstart = body.qacc_warmstart
        batch.xfrc_applied[:, BASE, :3] = force
        trace = Body(*(np.empty((robots, steps, part.shape[1]), np.float32) for part in live))
        for step in range(steps):
            batch.qfrc_applied[:, 6:] = joint_torques(drive, targets, body.qpos[:, 7:], body.qvel[:, 6:])
            batch.step()
            for kept, part in zip(trace, live, strict=True):
                kept[:, step] = part
            body = Body(*(kept[:, step] for kept in trace))
        return trace

    def advance(*arguments: Any) -> Body:
        shapes = Body(*(jax.ShapeDtypeStruct((robots, steps, part.shape[1]), np.float32) for part in live))
        return Body(*jax.pure_callback(on_host, shapes, *arguments))

    return advance


def accelerated(model: mujoco.MjModel, robots: int) -> Physics:
    """MJX, on whichever device holds the arrays."""
    from mujoco import mjx

    # MJX has no frictionless contacts with elliptic cones.
    model = copy.copy(model)
    model.pair_dim[model.pair_dim == 1] = 3
    nominal = mjx.put_model(model, impl="jax")
    blank = mjx.make_data(model, impl="jax")

    def advance(
        fields: Mapping[str, jax.Array], drive: Drive, body: Body, targets: jax.Array, force: jax.Array
    ) -> Body:
        varied = nominal.tree_replace(dict(fields))
        pushed = blank.replace(xfrc_applied=jnp.asarray(blank.xfrc_applied).at[BASE, :3].set(force))
        if "geom_pos" in fields:
            # MJX places the world's own geoms once, in `make_data`. Its kinematics overwrites the others.
            turns = jax.vmap(rotation_matrix)(fields["geom_quat"])
            pushed = pushed.replace(geom_xpos=fields["geom_pos"], geom_xmat=turns)

        def step(body: Body, _: None) -> tuple[Body, Body]:
            torques = joint_torques(drive, targets, body.qpos[7:], body.qvel[6:])
            data = mjx.step(varied, pushed.replace(qfrc_applied=jnp.pad(torques, (6, 0)), **body._asdict()))
            body = Body(*(getattr(data, name) for name in Body._fields))
            return body, body

        _, trace = jax.lax.scan(step, body, length=substeps(model))
        return Body(*trace)

    batched: Physics = jax.vmap(advance)
    return batched


BACKENDS = {"native": native, "mjx": accelerated}
