"""Replays a real Go2's log on the plant, and says how far the two are apart."""

from __future__ import annotations

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from zipfile import ZipFile

import mujoco
import numpy as np
from scipy.optimize import minimize_scalar
from tqdm import trange

from simrobot.adapter import Vector
from simrobot.errors import SimRobotError
from simrobot.mujoco.adapter import DIVERGENCE_WARNINGS
from simrobot.mujoco.servos import Servos, fill_delays
from simrobot.profile import Profile
from simrobot.protocol.wire import Message
from simrobot_go2 import layout, plant

MAX_SECONDS = 3600
MAX_LOG_BYTES = 2**30  # unpacked
_MAX_ANGLE = 2 * np.pi  # rad: beyond any joint's range, and any target's
_MAX_GAP = 0.5  # s between samples: a log in ms has 1 or more
_LAGS = np.linspace(0, 0.3, 31)  # s: where the search for a lag starts


@dataclass(frozen=True)
class Log:
    """A Go2 held level in the air. `time` is in s from the first sample, shape (n,).

    `target` and `measured` are joint angles in rad, shape (n, 12), in the order of `layout.JOINTS`.
    """

    time: Vector
    target: Vector
    measured: Vector

    @classmethod
    def load(cls, path: Path) -> Log:
        """Read an `.npz` file with these three arrays.

        Raises:
            SimRobotError: The file is not such a log.
        """
        try:
            with ZipFile(path) as archive, np.load(path, allow_pickle=False) as arrays:
                if sum(member.file_size for member in archive.infolist()) > MAX_LOG_BYTES:
                    raise ValueError(f"it holds over {MAX_LOG_BYTES >> 30} GiB")
                time, target, measured = (np.asarray(arrays[name], np.float64) for name in cls.__annotations__)
            _check(time, target, measured)
        except Exception as error:  # A damaged file raises any of a dozen, from zipfile, zlib and NumPy.
            raise SimRobotError(
                f"Cannot replay {path}: {error}. A log is an .npz file with `time` (s, shape (n,)), and `target` and "
                "`measured` (rad, shape (n, 12), legs FL, FR, RL, RR)."
            ) from None
        return cls(time - time[0], target, measured)


def _check(time: Vector, target: Vector, measured: Vector) -> None:
    if time.ndim != 1 or len(time) < 2 or not target.shape == measured.shape == (len(time), len(layout.JOINTS)):
        raise ValueError(f"its arrays have the shapes {time.shape}, {target.shape} and {measured.shape}")
    if not all(np.isfinite(array).all() for array in (time, target, measured)):
        raise ValueError("it holds NaN or infinity")
    if not (np.diff(time) > 0).all():
        raise ValueError("its time does not increase with every sample")
    if time[-1] - time[0] > MAX_SECONDS:
        raise ValueError(f"it lasts {time[-1] - time[0]:g} s, and the limit is {MAX_SECONDS}")
    if (gap := np.median(np.diff(time))) > _MAX_GAP:
        raise ValueError(f"its samples are {gap:g} apart, so its time is not in seconds")
    if max(np.abs(target).max(), np.abs(measured).max()) > _MAX_ANGLE:
        raise ValueError("its angles are too large to be radians")


class JointComparison(Message):
    """A lag is the time by which the joint trails its target, or None if the target never moves."""

    name: str
    rms_degrees: float
    real_lag_seconds: float | None
    simulated_lag_seconds: float | None


class Comparison(Message):
    """Errors are simulated minus measured angles, from `start` to `end` in s."""

    format_version: Literal[1] = 1
    plant: str
    kp: float
    kd: float
    start: float
    end: float
    rms_degrees: float
    joints: list[JointComparison]


def replay(log: Log, model: mujoco.MjModel) -> Vector:
    """The angles that `model`, from `held_in_the_air`, has at the log's times when it is given the log's targets."""
    data = mujoco.MjData(model)
    data.qpos[:] = log.measured[0]
    data.ctrl[:] = log.target[0]
    fill_delays(model, data)
    times = np.arange(np.ceil(log.time[-1] / plant.TIMESTEP) + 1) * plant.TIMESTEP
    latest = np.searchsorted(log.time, times, side="right") - 1
    angles = np.empty((len(times), model.nq))
    for step in trange(len(times), unit="step", leave=False, disable=None, delay=1):
        angles[step] = data.qpos
        data.ctrl[:] = log.target[latest[step]]
        mujoco.mj_step(model, data)
    if data.warning.number[DIVERGENCE_WARNINGS].any():
        raise SimRobotError("The physics diverged in the replay; check --kp and --kd.")
    return np.column_stack([np.interp(log.time, times, joint) for joint in angles.T])


def held_in_the_air(name: str, kp: float, kd: float) -> mujoco.MjModel:
    """The plant of this name with its base fixed, and these gains in its drivers."""
    spec = plant.build(name)
    spec.delete(spec.key("home"))
    spec.delete(spec.joint("base"))
    model = spec.compile()
    Servos(model, Profile.load(plant.PROFILE)).set_gains(kp, kd)
    return model


def compare(
    log: Log, name: str, kp: float, kd: float, start: float = 0, end: float = np.inf
) -> tuple[Comparison, Vector]:
    """Replay the whole log on the plant of this name, and judge the part from `start` to `end`, in s.

    Returns:
        The comparison, and the simulated angles at all the log's times.
    """
    part = (log.time >= start) & (log.time <= end)
    if part.sum() < 2:
        raise SimRobotError(f"The log has no samples from {start:g} to {end:g} s; it lasts {log.time[-1]:g} s.")
    simulated = replay(log, held_in_the_air(name, kp, kd))
    squared_errors = np.degrees(simulated - log.measured)[part] ** 2
    joints = [
        JointComparison(
            name=joint,
            rms_degrees=float(np.sqrt(squared_errors[:, index].mean())),
            real_lag_seconds=_lag(log.time, log.target[:, index], log.measured[:, index], part),
            simulated_lag_seconds=_lag(log.time, log.target[:, index], simulated[:, index], part),
        )
        for index, joint in enumerate(layout.JOINTS)
    ]
    first, last = log.time[part][[0, -1]].tolist()
    rms = float(np.sqrt(squared_errors.mean()))
    return Comparison(plant=name, kp=kp, kd=kd, start=first, end=last, rms_degrees=rms, joints=joints), simulated


def _lag(time: Vector, target: Vector, angle: Vector, part: np.ndarray) -> float | None:
    """The shift in time that lays the target best on the angle, apart from a constant sag."""
    if not np.ptp(target[part]):
        return None

    def mismatch(lag: float) -> float:
        return float(np.var(np.interp(time[part] - lag, time, target) - angle[part]))

    rough = min(_LAGS, key=mismatch)
    return round(float(minimize_scalar(mismatch, bounds=(rough - _LAGS[1], rough + _LAGS[1])).x), 4)


def format_comparison(comparison: Comparison) -> str:
    """A table for people."""
    lines = [f"{'joint':<10}{'error °':>9}{'real lag ms':>13}{'simulated lag ms':>18}"]
    for joint in comparison.joints:
        lags = (joint.real_lag_seconds, joint.simulated_lag_seconds)
        real, simulated = ("-" if lag is None else f"{1000 * lag:.0f}" for lag in lags)
        lines.append(f"{joint.name:<10}{joint.rms_degrees:>9.2f}{real:>13}{simulated:>18}")
    lines.append(
        f"The {comparison.plant} plant is {comparison.rms_degrees:.2f}° RMS from the log, "
        f"between {comparison.start:.1f} and {comparison.end:.1f} s."
    )
    return "\n".join(lines)


def draw(log: Log, simulated: Vector, comparison: Comparison, image_format: str) -> bytes:
    """Each joint's target, real angle and simulated angle: a row for each leg. Needs matplotlib."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(14, 9), layout="constrained")
    grid = figure.subplots(4, 3, sharex=True)
    curves = (("target", log.target, "#999999"), ("real", log.measured, "#0072b2"), ("simulated", simulated, "#d55e00"))
    for index, (axes, joint) in enumerate(zip(grid.flat, comparison.joints, strict=True)):
        for label, angles, colour in curves:
            axes.plot(log.time, np.degrees(angles[:, index]), color=colour, linewidth=1, label=label)
        axes.set_title(f"{joint.name}: {joint.rms_degrees:.2f}°")
        axes.set_xlim(comparison.start, comparison.end)
    figure.suptitle(f"The {comparison.plant} plant against the log: {comparison.rms_degrees:.2f}° RMS")
    figure.supxlabel("time (s)")
    figure.supylabel("angle (°)")
    figure.legend(handles=grid[0, 0].lines, loc="outside upper right", ncols=3, frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format=image_format, dpi=100)
    return image.getvalue()
