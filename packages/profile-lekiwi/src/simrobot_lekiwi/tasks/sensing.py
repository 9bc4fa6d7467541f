"""What the tasks share: the sensors behind their channels, and the pieces of their scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot.profile import SensedChannel, SensorTerm
from simrobot.protocol import Mode

SUCCESS_REWARD = 10.0
"""Until success, a step's reward is minus the distance in m that is still to go, so that waiting never pays."""

_KINDS: dict[str, tuple[mujoco.mjtSensor, Sequence[str], str, Mode]] = {
    "position": (mujoco.mjtSensor.mjSENS_FRAMEPOS, ("x", "y", "z"), "m", "position"),
    "orientation": (mujoco.mjtSensor.mjSENS_FRAMEQUAT, ("qw", "qx", "qy", "qz"), "1", "position"),
    "velocity": (mujoco.mjtSensor.mjSENS_FRAMELINVEL, ("vx", "vy", "vz"), "m/s", "velocity"),
}


@dataclass(frozen=True)
class Reading:
    """A site's `position`, `orientation` or `velocity` in the world frame, as channels such as `SITE.x`."""

    site: str
    kind: str

    @property
    def sensor(self) -> str:
        return f"task_{self.site}_{self.kind}"


def channels_of(readings: Sequence[Reading]) -> list[SensedChannel]:
    return [
        SensedChannel(id=f"{r.site}.{axis}", unit=unit, mode=mode, terms=[SensorTerm(sensor=r.sensor, index=index)])
        for r in readings
        for _, axes, unit, mode in [_KINDS[r.kind]]
        for index, axis in enumerate(axes)
    ]


def add_sensors(spec: mujoco.MjSpec, readings: Sequence[Reading]) -> None:
    for r in readings:
        spec.add_sensor(name=r.sensor, type=_KINDS[r.kind][0], objtype=mujoco.mjtObj.mjOBJ_SITE, objname=r.site)


def add_object(spec: mujoco.MjSpec, name: str, pos: Sequence[float], *, mocap: bool = True) -> mujoco.MjsBody:
    """A body with a hidden site of its name. A mocap body stays where the start state puts it."""
    body = spec.worldbody.add_body(name=name, pos=pos, mocap=mocap)
    body.add_site(name=name, group=3)
    return body


def place(model: mujoco.MjModel, data: mujoco.MjData, name: str, xy: complex, z: float = 0) -> None:
    data.mocap_pos[model.body(name).mocapid[0]] = xy.real, xy.imag, z


def length(vectors: Vector) -> Vector:
    """Along the last axis."""
    lengths: Vector = np.sqrt(np.vecdot(vectors, vectors))
    return lengths
