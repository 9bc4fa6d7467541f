"""Runs one trial and judges it from the plant's own state, never from what the controller saw or says."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from simrobot.adapter import Vector
from simrobot_go2.push.trials import WALKING_SPEED, Trial
from simrobot_go2.recording import SAMPLE, STANDING_HEIGHT, STANDING_TILT, Recording, to_samples
from simrobot_go2.results import Failure, Verdict
from simrobot_go2.simulation import PULSE, ControllerError, Setup, Simulation, to_steps

TUMBLED = "the robot tipped past 90°, though it came down on its feet"
_RECOVERED_TILT = np.radians(15)
_SPEED_ERROR = 0.15  # m/s
_LAST = 1.0  # s over which the final velocity is averaged
_STEADY = 0.2  # s that a recovery must last


class Outcome(Verdict):
    """One push's result.

    Attributes:
        recovery_time: In s from the end of the push.
        handed_back: When the controller's status `rl` last fell, in s from the end of the push, if it ends low.
    """

    trial: Trial
    recovery_time: float | None = None
    handed_back: float | None = None


def run_trial(setup: Setup, trial: Trial) -> Outcome:
    """Run a new controller through one trial. Whatever the controller does wrong fails the trial, with the reason."""
    recording = Recording()
    fault: tuple[Failure, str] | None
    try:
        fault = _simulate(setup, trial, recording)
    except ControllerError as error:
        fault = "controller", str(error)[:500]
    outcome = Outcome(trial=trial, passed=not fault, handovers=recording.handovers, residual=recording.residual)
    if fault:
        return outcome.model_copy(update={"failure": fault[0], "reason": fault[1]})
    push_end = trial.instant + PULSE
    is_back = recording.handovers and not recording.on_rl[-1]
    handed_back = round(recording.changes_of_driver()[-1] * SAMPLE - push_end, 3) if is_back else None
    return outcome.model_copy(update={"recovery_time": _recovery_time(trial, recording), "handed_back": handed_back})


def _simulate(setup: Setup, trial: Trial, recording: Recording) -> tuple[Failure, str] | None:
    sim = Simulation(setup.make_controller(), setup.conditions, trial.seed)
    push_sample, steps_before_push = divmod(to_steps(trial.instant), to_steps(SAMPLE))
    trot_sample = to_samples(trial.trot_from)
    walk_sample = to_samples(trial.walk_from)
    command = np.zeros(4)
    for sample in range(to_samples(trial.end)):
        if sample == trot_sample:
            command[3] = 1
        if sample == walk_sample and trial.gait == "walk":
            command[0] = trial.command
        if sample == push_sample:
            sim.step(command, steps_before_push)
            sim.push(trial.impulse, trial.angle)
        recording.advance(sim, command)
        if sim.fallen:
            return "fell", f"fell at {sim.time:.2f} s"
    return _fault_at_end(trial, recording, sim.height)


def _velocity_errors(trial: Trial, recording: Recording) -> Vector:
    wanted = np.array([WALKING_SPEED if trial.gait == "walk" else 0.0, 0.0])
    return np.asarray(recording.velocities_b()[:, :2] - wanted)


def _fault_at_end(trial: Trial, recording: Recording, height: float) -> tuple[Failure, str] | None:
    if not height > STANDING_HEIGHT:
        return "unsettled", f"ended {height:.2f} m high"
    if not (tilt := recording.tilts()[-1]) < STANDING_TILT:
        return "unsettled", f"ended tilted by {np.degrees(tilt):.0f}°"
    # A hard push can roll even a statue right over, its centre high throughout, and leave it on its feet.
    trunk_up_w = recording.attitudes().apply([0, 0, 1])
    if trunk_up_w[:, 2].min() < 0:
        return "tumbled", TUMBLED
    error = np.linalg.norm(_velocity_errors(trial, recording)[-to_samples(_LAST) :].mean(axis=0))
    if not error <= _SPEED_ERROR:
        return "off-command", f"ended {error:.2f} m/s off the command"
    return None


def _recovery_time(trial: Trial, recording: Recording) -> float | None:
    """When the robot starts its first steady spell: on the command's velocity, and level."""
    on_course = np.linalg.norm(_velocity_errors(trial, recording), axis=1) < _SPEED_ERROR
    good = on_course & (recording.tilts() < _RECOVERED_TILT)
    after_push = good[to_samples(trial.instant + PULSE) :]
    steady = sliding_window_view(after_push, to_samples(_STEADY)).all(axis=1)
    return round(float(steady.argmax()) * SAMPLE, 3) if steady.any() else None
