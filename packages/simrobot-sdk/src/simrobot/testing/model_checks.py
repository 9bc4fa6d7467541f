"""Whether a MuJoCo robot can do what its model is meant to: stand up, move its joints, and drive."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

import mujoco
import numpy as np

from simrobot.importer import diagnosis, pose
from simrobot.importer.building import shapes
from simrobot.importer.building.linkage import Linkage
from simrobot.mujoco.adapter import MujocoAdapter
from simrobot.mujoco.meshes import Points
from simrobot.testing.adapter_checks import Faults, Subject

_SAG = {"rad": 0.1, "m": 0.01}
_TEST_SPEEDS = {"x.vel": 0.2, "y.vel": 0.2, "theta.vel": 0.5}  # m/s, rad/s
_SPEED_TOLERANCE = 0.3


def _physics(subject: Subject) -> MujocoAdapter:
    return cast("MujocoAdapter", subject.adapter)


def _linkage(subject: Subject) -> Linkage:
    return Linkage(_physics(subject).model, _physics(subject).data)


def _run(physics: MujocoAdapter, seconds: float) -> None:
    physics.step(round(seconds / physics.model.opt.timestep))


def mass_is_plausible(subject: Subject) -> Faults:
    """It weighs no more than its size allows."""
    yield from diagnosis.too_heavy(_linkage(subject))


def holds_its_pose(subject: Subject) -> Faults:
    """Its servos are strong enough to hold its start pose."""
    yield from diagnosis.overloaded(_linkage(subject))
    physics = _physics(subject)
    model, data = physics.model, physics.data
    start = data.qpos.copy()
    _run(physics, 1)
    for joint, effort in diagnosis.position_servos(model).items():
        unit = pose.UNITS[int(model.jnt_type[joint])]
        moved = abs(data.qpos - start)[model.jnt_qposadr[joint]]
        if moved > _SAG[unit] and abs(data.qfrc_actuator[model.jnt_dofadr[joint]]) > 0.99 * effort:
            yield (
                f"The joint {model.joint(joint).name!r} gives way by {moved:.2g} {unit} in a second, at its full "
                f"effort of {effort:.3g}. Raise its effort, or correct the robot's masses or its start pose."
            )


def joints_move(subject: Subject) -> Faults:
    """Its own links jam no joint."""
    yield from diagnosis.jammed(_linkage(subject))


def nothing_is_sunk(subject: Subject) -> Faults:
    """Nothing starts inside the hull of a concave mesh."""
    yield from diagnosis.sunk(_linkage(subject))


def base_drives(subject: Subject) -> Faults:
    """Its base drives at the speeds that it is given."""
    physics = _physics(subject)
    for index, channel in enumerate(subject.actions):
        speed = min(_TEST_SPEEDS.get(channel.id, 0), channel.max / 2)
        if speed <= 0:
            continue
        physics.reset(0)
        heading = _forward(physics)
        action = subject.rest()
        action[index] = speed
        physics.apply_action(physics.validate_action(action))
        _run(physics, 1)
        before = physics.data.xpos[physics.base].copy()
        yaw_rates = []
        for _ in range(20):
            _run(physics, 0.05)
            yaw_rates.append(physics.data.cvel[physics.base, 2])
        travel = physics.data.xpos[physics.base] - before
        measured = np.mean(yaw_rates) if channel.id == "theta.vel" else np.linalg.norm(travel[:2])
        if abs(_forward(physics)[2] - heading[2]) > 0.7:
            yield f"With {channel.id} at {speed:g} it tips over. It needs a caster, or a controller to balance it."
        elif abs(measured / speed - 1) > _SPEED_TOLERANCE:
            yield (
                f"With {channel.id} at {speed:g}, the base makes {measured:.2g} {channel.unit}. See that its wheels "
                "have effort and friction, and that nothing else of it drags on the ground."
            )


def _forward(physics: MujocoAdapter) -> Points:
    forward: Points = physics.data.xmat[physics.base].reshape(3, 3)[:, 0].copy()
    return forward


def checks_for(subject: Subject) -> list[Callable[[Subject], Faults]]:
    """Driving is tried only where there is a base with speed channels, and nothing to drive into."""
    physics = _physics(subject)
    model = physics.model
    checks: list[Callable[[Subject], Faults]] = [mass_is_plausible, holds_its_pose, joints_move, nothing_is_sunk]
    if physics.base is not None and any(channel.id in _TEST_SPEEDS for channel in subject.actions):
        others = shapes.colliding(model) & (model.body_rootid[model.geom_bodyid] != model.body_rootid[physics.base])
        if shapes.is_a(model, mujoco.mjtGeom.mjGEOM_PLANE)[others].all():
            checks.append(base_drives)
    return checks
