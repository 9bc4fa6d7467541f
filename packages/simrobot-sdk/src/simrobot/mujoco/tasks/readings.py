"""Task channels: the sensors that a task adds, and the channels that read them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import mujoco

from simrobot.profile import SensedChannel, SensorTerm
from simrobot.protocol import Mode

Kind = Literal["position", "velocity", "orientation", "spin"]
_SENSOR = mujoco.mjtSensor
_KINDS: dict[Kind, tuple[mujoco.mjtSensor, Sequence[str], str, Mode]] = {
    "position": (_SENSOR.mjSENS_FRAMEPOS, ("x", "y", "z"), "m", "position"),
    "velocity": (_SENSOR.mjSENS_FRAMELINVEL, ("vx", "vy", "vz"), "m/s", "velocity"),
    "orientation": (_SENSOR.mjSENS_FRAMEQUAT, ("qw", "qx", "qy", "qz"), "1", "position"),
    "spin": (_SENSOR.mjSENS_FRAMEANGVEL, ("wx", "wy", "wz"), "rad/s", "velocity"),
}


class Readings:
    """Collects a task's channels in order. Give `channels` to the task, and call `build` from the task's `build`."""

    def __init__(self) -> None:
        self.channels: list[SensedChannel] = []
        self._slices: dict[tuple[str, str], slice] = {}
        self._sensors: dict[str, tuple[mujoco.mjtSensor, mujoco.mjtObj, str]] = {}

    def add_site(self, site: str, *kinds: Kind) -> None:
        """Channels such as `SITE.x` and `SITE.qw`, in the world frame."""
        for kind in kinds:
            sensor_type, axes, unit, mode = _KINDS[kind]
            sensor = self._sensor(f"{site}_{kind}", sensor_type, mujoco.mjtObj.mjOBJ_SITE, site)
            self._slices[site, kind] = slice(len(self.channels), len(self.channels) + len(axes))
            for index, axis in enumerate(axes):
                terms = [SensorTerm(sensor=sensor, index=index)]
                self.channels.append(SensedChannel(id=f"{site}.{axis}", unit=unit, mode=mode, terms=terms))

    def add_opening(self, joint: str, travel: float) -> None:
        """The channel `JOINT.open`, from 0 to 1 over the joint's travel."""
        sensor = self._sensor(f"{joint}_open", _SENSOR.mjSENS_JOINTPOS, mujoco.mjtObj.mjOBJ_JOINT, joint)
        self._add_one(joint, "open", "ratio", [SensorTerm(sensor=sensor, gain=1 / travel)])

    def add_choice(self, name: str, kind: str, weights: dict[str, int]) -> None:
        """The channel `NAME.KIND`: the sum of these mocap bodies' heights, each times its weight."""
        terms = []
        for body, weight in weights.items():
            sensor = self._sensor(body, _SENSOR.mjSENS_FRAMEPOS, mujoco.mjtObj.mjOBJ_XBODY, body)
            terms.append(SensorTerm(sensor=sensor, index=2, gain=weight))
        self._add_one(name, kind, "1", terms)

    def slice(self, name: str, kind: str) -> slice:
        """Where a reading is among the task channels' values."""
        return self._slices[name, kind]

    def has(self, name: str, kind: str) -> bool:
        return (name, kind) in self._slices

    def build(self, spec: mujoco.MjSpec) -> None:
        for name, (sensor_type, object_type, target) in self._sensors.items():
            spec.add_sensor(name=name, type=sensor_type, objtype=object_type, objname=target)

    def _sensor(self, name: str, sensor_type: mujoco.mjtSensor, object_type: mujoco.mjtObj, target: str) -> str:
        self._sensors[f"task_{name}"] = sensor_type, object_type, target
        return f"task_{name}"

    def _add_one(self, name: str, kind: str, unit: str, terms: list[SensorTerm]) -> None:
        self._slices[name, kind] = slice(len(self.channels), len(self.channels) + 1)
        self.channels.append(SensedChannel(id=f"{name}.{kind}", unit=unit, mode="value", terms=terms))
