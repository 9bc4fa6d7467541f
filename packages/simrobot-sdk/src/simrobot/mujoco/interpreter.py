"""The profile's affine maps, bound to one model. Each takes one vector, or a batch with channels on the last axis."""

from __future__ import annotations

from collections.abc import Sequence

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot.errors import IncompatibleModelError
from simrobot.profile import ActuatorMap, Joint, Profile, SensedChannel


def find(model: mujoco.MjModel, kind: str, name: str) -> int:
    """The id of a named `actuator`, `joint`, `sensor`, `body`, `camera` or `key`."""
    index: int = mujoco.mj_name2id(model, getattr(mujoco.mjtObj, f"mjOBJ_{kind.upper()}"), name)
    if index < 0:
        raise IncompatibleModelError(f"The profile names the {kind} {name!r}, which the model lacks; add or rename it.")
    return index


def _check_joint(model: mujoco.MjModel, joint: Joint) -> None:
    def differs(stated: str, found: object) -> IncompatibleModelError:
        return IncompatibleModelError(
            f"The profile says that the joint {joint.name!r} {stated}, but the model has {found}; correct one of them."
        )

    index = find(model, "joint", joint.name)
    kind = mujoco.mjtJoint(model.jnt_type[index]).name.removeprefix("mjJNT_").lower()
    if kind != joint.type:
        raise differs(f"is a {joint.type} joint", f"a {kind} joint")
    axis = model.jnt_axis[index]
    if not axis @ joint.axis > (1 - 1e-6) * np.linalg.norm(joint.axis):
        raise differs(f"has the axis {joint.axis}", axis.round(6).tolist())
    if joint.actuator is None:
        return
    actuator = find(model, "actuator", joint.actuator)
    driven, transmission = driven_joint(model, actuator), f"has a transmission from the actuator {joint.actuator!r}"
    if driven != index:
        other = "no joint" if driven is None else f"the joint {model.joint(driven).name!r}"
        raise differs(transmission, f"that actuator on {other}")
    gear = model.actuator_gear[model.actuator_outadr[actuator], 0]
    if not np.isclose(gear, joint.gear):
        raise differs(f"{transmission} with the gear {joint.gear:g}", f"the gear {gear:g}")


def driven_joint(model: mujoco.MjModel, actuator: int) -> int | None:
    """The id of the joint that an actuator acts on directly, if it does."""
    direct = int(mujoco.mjtTrn.mjTRN_JOINT), int(mujoco.mjtTrn.mjTRN_JOINTINPARENT)
    return int(model.actuator_trnid[actuator, 0]) if model.actuator_trntype[actuator] in direct else None


def _control(model: mujoco.MjModel, actuator: ActuatorMap) -> int:
    index = find(model, "actuator", actuator.name)
    if actuator.input >= model.actuator_ctrlnum[index]:
        raise IncompatibleModelError(
            f"The profile sets input {actuator.input} of the actuator {actuator.name!r}; "
            f"it has {model.actuator_ctrlnum[index]} inputs, counted from 0."
        )
    return int(model.actuator_ctrladr[index]) + actuator.input


class _Affine:
    """y = offset + Σ gain × x[column], from each row's (column, gain) terms. Sparse, so linear in the robot's size."""

    def __init__(self, rows: Sequence[Sequence[tuple[int, float]]], offsets: Sequence[float]) -> None:
        rows = [row or [(0, 0.0)] for row in rows]
        self._columns = np.array([column for row in rows for column, _ in row], dtype=np.intp)
        self._gains = np.array([gain for row in rows for _, gain in row], dtype=np.float64)
        self._starts = np.cumsum([0, *map(len, rows)])[:-1]
        self._offsets = np.array(offsets, dtype=np.float64)

    def __call__(self, x: Vector) -> Vector:
        y = self._gather(x) * self._gains
        if len(self._columns) > len(self._starts):
            y = np.add.reduceat(y, self._starts, axis=-1)
        y += self._offsets
        return y

    def _gather(self, x: Vector) -> Vector:
        return x.take(self._columns, axis=-1)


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
        steps = np.array([step for channel in channels for step in [term.step for term in channel.terms] or [0]])
        self._stepped = steps > 0 if steps.any() else None
        self._steps = np.where(steps > 0, steps, 1.0)

    def _gather(self, x: Vector) -> Vector:
        readings = x.take(self._columns, axis=-1)
        if self._stepped is not None:
            # Halves go up, as with JavaScript's Math.round.
            np.multiply(np.floor(readings / self._steps + 0.5), self._steps, out=readings, where=self._stepped)
        return readings


class ActionMap(_Affine):
    """From action channels to `ctrl[..., actuators]`."""

    def __init__(self, model: mujoco.MjModel, profile: Profile) -> None:
        for joint in profile.joints:
            _check_joint(model, joint)
        column = {channel.id: i for i, channel in enumerate(profile.actions)}
        rows = {(a.name, a.input): [(column[t], gain) for t, gain in a.terms.items()] for a in profile.actuators}
        super().__init__(list(rows.values()), [actuator.offset for actuator in profile.actuators])
        self.actuators = np.array([_control(model, actuator) for actuator in profile.actuators], dtype=np.intp)
        self.low = np.array([channel.min for channel in profile.actions])
        self.high = np.array([channel.max for channel in profile.actions])
        self._groups = [
            (
                _Affine([rows[name, 0] for name in group.actuators], [0] * len(group.actuators)),
                np.array(sorted({column for name in group.actuators for column, _ in rows[name, 0]}), dtype=np.intp),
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
            sizes = np.abs(demand(action))
            if np.count_nonzero(sizes > limit):
                peak = sizes.max(axis=-1, keepdims=True)
                action = action.copy()
                action[..., channels] *= limit / np.maximum(peak, limit)
        return action

    def at_rest(self, observation: Vector) -> Vector:
        """The action that stops the robot where it was measured."""
        return np.where(self._hold, observation[..., self._measured], 0.0).clip(self.low, self.high)
