"""The profile's affine maps, bound to one model. Each takes one vector, or a batch with channels on the last axis."""

from __future__ import annotations

from collections.abc import Sequence

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot.errors import IncompatibleModelError
from simrobot.profile import Profile, SensedChannel


def find(model: mujoco.MjModel, kind: str, name: str) -> int:
    """The id of a named `actuator`, `sensor`, `body`, `camera` or `key`."""
    index: int = mujoco.mj_name2id(model, getattr(mujoco.mjtObj, f"mjOBJ_{kind.upper()}"), name)
    if index < 0:
        raise IncompatibleModelError(f"The profile names the {kind} {name!r}, which the model lacks; add or rename it.")
    return index


class _Affine:
    """y = offset + Σ gain × x[column], from each row's (column, gain) terms. Sparse, so linear in the robot's size."""

    def __init__(self, rows: Sequence[Sequence[tuple[int, float]]], offsets: Sequence[float]) -> None:
        rows = [row or [(0, 0.0)] for row in rows]
        self._columns = np.array([column for row in rows for column, _ in row], dtype=np.intp)
        self._gains = np.array([gain for row in rows for _, gain in row], dtype=np.float64)
        self._starts = np.cumsum([0, *map(len, rows)])[:-1]
        self._offsets = np.array(offsets, dtype=np.float64)

    def __call__(self, x: Vector) -> Vector:
        y = x.take(self._columns, axis=-1) * self._gains
        if len(self._columns) > len(self._starts):
            y = np.add.reduceat(y, self._starts, axis=-1)
        y += self._offsets
        return y


class SensorMap(_Affine):
    """From `sensordata` to channel values."""

    def __init__(self, model: mujoco.MjModel, channels: Sequence[SensedChannel]) -> None:
        def address(name: str, index: int) -> int:
            sensor = find(model, "sensor", name)
            if index >= model.sensor_dim[sensor]:
                raise IncompatibleModelError(
                    f"The profile reads index {index} of the sensor {name!r}; "
                    f"it has {model.sensor_dim[sensor]} values, counted from 0."
                )
            return int(model.sensor_adr[sensor]) + index

        rows = [[(address(term.sensor, term.index), term.gain) for term in channel.terms] for channel in channels]
        super().__init__(rows, [channel.offset for channel in channels])


class ActionMap(_Affine):
    """From action channels to `ctrl[..., actuators]`."""

    def __init__(self, model: mujoco.MjModel, profile: Profile) -> None:
        column = {channel.id: i for i, channel in enumerate(profile.actions)}
        rows = {a.name: [(column[term], gain) for term, gain in a.terms.items()] for a in profile.actuators}
        super().__init__(list(rows.values()), [actuator.offset for actuator in profile.actuators])
        self.actuators = np.array([find(model, "actuator", name) for name in rows], dtype=np.intp)
        self.low = np.array([channel.min for channel in profile.actions])
        self.high = np.array([channel.max for channel in profile.actions])
        self._groups = [
            (
                _Affine([rows[name] for name in group.actuators], [0] * len(group.actuators)),
                np.unique([column for name in group.actuators for column, _ in rows[name]]).astype(np.intp),
                group.limit,
            )
            for group in profile.saturation
        ]
        observed = {channel.id: i for i, channel in enumerate(profile.observations)}
        self._hold = np.array([channel.stop == "hold" for channel in profile.actions], dtype=bool)
        self._measured = np.array([observed.get(channel.id, 0) for channel in profile.actions], dtype=np.intp)

    def saturate(self, action: Vector) -> Vector:
        """Shrink each saturating group's channels by one factor, which keeps the direction of motion."""
        for demand, channels, limit in self._groups:
            peak = np.abs(demand(action)).max(axis=-1, keepdims=True)
            if peak.max() > limit:
                action = action.copy()
                action[..., channels] *= limit / np.maximum(peak, limit)
        return action

    def at_rest(self, observation: Vector) -> Vector:
        """The action that stops the robot where it was measured."""
        return np.where(self._hold, observation[..., self._measured], 0.0).clip(self.low, self.high)
