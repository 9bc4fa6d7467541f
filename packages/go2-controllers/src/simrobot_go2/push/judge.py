"""Runs one trial and judges it from the plant's own state, never from what the controller saw or says."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from simrobot.adapter import Vector
from simrobot.protocol.wire import Message
from simrobot_go2.plant import TIMESTEP
from simrobot_go2.push.trials import WALKING_SPEED, Trial
from simrobot_go2.rotations import roll_pitch_yaw, world_to_body
from simrobot_go2.simulation import PULSE, ControllerError, Setup, Simulation, to_steps

TUMBLED = "the robot tipped past 90°, though it came down on its feet"
_END_HEIGHT = 0.20  # m
_END_TILT, _RECOVERED_TILT = np.radians(20), np.radians(15)
_SPEED_ERROR = 0.15  # m/s
_LAST, _STEADY = 1.0, 0.2  # s: the mean velocity's window, and how long a recovery must last
_CHECK_EVERY = 47  # steps between force residuals: a prime, so as to meet every phase of a gait


class Outcome(Message):
    """`reason` says why a trial failed. `recovery_time` and `handed_back` are in s from the end of the push.

    `handovers` counts the rises of the controller's status `rl`; `handed_back` is its last fall, if it ends low.
    `residual` is the largest force error of the physics solver, in N or N·m.
    """

    trial: Trial
    passed: bool
    reason: str | None = None
    recovery_time: float | None = None
    handovers: int = 0
    handed_back: float | None = None
    residual: float = 0


class _Record:
    """The base's state after each step."""

    def __init__(self, steps: int) -> None:
        self.quaternion, self.velocity_w, self.rl = np.empty((steps, 4)), np.empty((steps, 3)), np.zeros(steps)
        self.height = self.residual = 0.0


def run_trial(setup: Setup, trial: Trial) -> Outcome:
    """Run a new controller through one trial. Whatever the controller does wrong fails the trial, with the reason."""
    record = _Record(to_steps(trial.end))
    try:
        reason = _simulate(setup, trial, record) or _fault_at_end(trial, record)
    except ControllerError as error:
        reason = str(error)[:500]
    changes = np.diff(record.rl > 0.5, prepend=False).nonzero()[0]
    pushed = to_steps(trial.instant + PULSE)
    is_back = not reason and len(changes) > 0 and len(changes) % 2 == 0
    return Outcome(
        trial=trial,
        passed=not reason,
        reason=reason,
        recovery_time=None if reason else _recovery_time(trial, record, pushed),
        handovers=(len(changes) + 1) // 2,
        handed_back=round(float(changes[-1] - pushed) * TIMESTEP, 3) if is_back else None,
        residual=record.residual,
    )


def _simulate(setup: Setup, trial: Trial, record: _Record) -> str | None:
    sim = Simulation(setup.make_controller(), setup.conditions, trial.seed)
    quaternion, velocity_w = sim.data.qpos[3:7], sim.data.qvel[:3]
    trot, walk, push = (to_steps(time) for time in (trial.trot_from, trial.walk_from, trial.instant))
    command = np.zeros(4)
    for step in range(len(record.rl)):
        if step == trot:
            command[3] = 1
        if step == walk:
            command[:2] = _final_command(trial)
        if step == push:
            sim.push(trial.impulse, trial.angle)
        sim.step(command)
        record.quaternion[step], record.velocity_w[step] = quaternion, velocity_w
        record.rl[step] = sim.status.get("rl", 0)
        if step % _CHECK_EVERY == 0:
            record.residual = max(record.residual, sim.force_residual())
        if sim.fallen:
            return f"fell at {sim.time:.2f} s"
    record.height = float(sim.centre_of_mass[2])
    # MuJoCo answers a divergence by resetting the state, which would pass for a recovery.
    return "the physics diverged" if sim.data.warning.number.any() else None


def _final_command(trial: Trial) -> Vector:
    return np.array([WALKING_SPEED if trial.gait == "walk" else 0.0, 0.0])


def _velocity_error(trial: Trial, record: _Record, steps: slice) -> Vector:
    return world_to_body(record.quaternion[steps], record.velocity_w[steps])[:, :2] - _final_command(trial)


def _tilt(quaternions: Vector) -> Vector:
    return np.asarray(np.abs(roll_pitch_yaw(quaternions)[:, :2]).max(axis=1))


def _fault_at_end(trial: Trial, record: _Record) -> str | None:
    if not record.height > _END_HEIGHT:
        return f"ended {record.height:.2f} m high"
    if not (tilt := _tilt(record.quaternion[-1:])[0]) < _END_TILT:
        return f"ended tilted by {np.degrees(tilt):.0f}°"
    error = np.linalg.norm(_velocity_error(trial, record, slice(-to_steps(_LAST), None)).mean(axis=0))
    if not error <= _SPEED_ERROR:
        return f"ended {error:.2f} m/s off the command"
    # A hard push can roll even a statue right over, its centre high throughout, and leave it on its feet.
    return TUMBLED if (record.quaternion[:, 1:3] ** 2).sum(axis=1).max() > 0.5 else None


def _recovery_time(trial: Trial, record: _Record, pushed: int) -> float | None:
    """When the robot starts its first steady spell: on the command's velocity, and level."""
    after = slice(pushed, None)
    on_course = np.linalg.norm(_velocity_error(trial, record, after), axis=1) < _SPEED_ERROR
    good = on_course & (_tilt(record.quaternion[after]) < _RECOVERED_TILT)
    steady = sliding_window_view(good, to_steps(_STEADY)).all(axis=1)
    return round(float(steady.argmax()) * TIMESTEP, 3) if steady.any() else None
