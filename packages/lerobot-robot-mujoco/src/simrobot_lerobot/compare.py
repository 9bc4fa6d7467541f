"""`simrobot lerobot compare`: how closely the simulated arm follows a recorded one, given the same actions."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from simrobot.adapter import Vector
from simrobot.errors import InvalidMessageError
from simrobot.files import STDOUT, check_new, write_output, writing
from simrobot_lerobot.replay import Motion, Replay, rms_degrees
from simrobot_lerobot.units import UnitChoice

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
MAX_LAG = 0.5  # s
MIN_MOVEMENT = np.radians(1)  # the standard deviation of a joint's targets, below which it shows no lag


@dataclass(frozen=True)
class JointResult:
    """Errors are in degrees. A lag is in frames behind the actions, and None for a joint that hardly moved."""

    rms: float
    worst: float
    real_lag: float | None
    simulated_lag: float | None


def compare(
    root: Path,
    profile: str | None,
    episodes: Sequence[int],
    plot: Path | None,
    json_file: Path | None,
    units: UnitChoice,
) -> None:
    """The arguments are the command's options."""
    if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise InvalidMessageError(f"--plot is {plot}; end its name with one of {', '.join(PLOT_SUFFIXES)}.")
    for path in filter(None, (plot, json_file)):
        check_new(path)
    replay = Replay(root, profile, units)
    by_index = {motion.episode: motion for motion in replay.motions}
    if unknown := [index for index in episodes if index not in by_index]:
        raise InvalidMessageError(f"There is no episode {unknown[0]} to replay; the last is {max(by_index)}.")
    motions = [by_index[index] for index in dict.fromkeys(episodes or by_index)]
    simulated = [replay.run(motion) for motion in tqdm(motions, "Replaying", unit="episode", leave=False, disable=None)]

    errors = [angles - motion.measured for motion, angles in zip(motions, simulated, strict=True)]
    results = _joint_results(replay, motions, simulated)
    arm_rms = rms_degrees(np.concatenate(errors)[:, replay.arm])
    table = _table(replay, motions, results, arm_rms)
    print(table, file=sys.stderr if json_file == STDOUT else sys.stdout)
    if json_file:
        report = {
            "format_version": 1,
            "profile": replay.profile,
            "model_fingerprint": replay.physics.describe().model_fingerprint,
            "fps": replay.dataset.fps,
            "units": replay.units,
            "calibration": asdict(replay.calibration),
            "arm_rms": arm_rms,
            "joints": {key: asdict(result) for key, result in results.items()},
            "episodes": [
                {"index": motion.episode, "frames": len(error), "arm_rms": rms_degrees(error[:, replay.arm])}
                for motion, error in zip(motions, errors, strict=True)
            ],
        }
        write_output(json_file, json.dumps(report, indent=2).encode() + b"\n")
    if plot:
        _draw(plot, replay, motions[0], simulated[0])


def lag(targets: Sequence[Vector], angles: Sequence[Vector], max_lag: int) -> float | None:
    """By how many frames one joint trails its targets, given one array of each for an episode.

    It is the delay of the targets, to a tenth of a frame, that leaves the least variance in the error. So a constant
    error, as gravity gives, does not count.
    """
    if max(np.std(each) for each in targets) < MIN_MOVEMENT:
        return None

    def variance(delay: float) -> float:
        errors = []
        for wanted, reached in zip(targets, angles, strict=True):
            frames = np.arange(len(wanted))
            errors.append(reached - np.interp(frames - delay, frames, wanted))
        return float(np.concatenate(errors).var())

    whole = min(range(max_lag + 1), key=variance)
    return round(min((whole + tenths / 10 for tenths in range(-9, 10)), key=variance), 1)


def _joint_results(replay: Replay, motions: list[Motion], simulated: list[Vector]) -> dict[str, JointResult]:
    max_lag = round(MAX_LAG * replay.dataset.fps)
    results = {}
    for column, servo in enumerate(replay.servos):
        targets = [motion.targets[:, column] for motion in motions]
        real = [motion.measured[:, column] for motion in motions]
        ours = [angles[:, column] for angles in simulated]
        errors = np.concatenate(ours) - np.concatenate(real)
        results[servo.key] = JointResult(
            rms=rms_degrees(errors),
            worst=float(np.degrees(np.abs(errors).max())),
            real_lag=lag(targets, real, max_lag),
            simulated_lag=lag(targets, ours, max_lag),
        )
    return results


def _table(replay: Replay, motions: list[Motion], results: dict[str, JointResult], arm_rms: float) -> str:
    width = max(map(len, results))
    frames = sum(len(motion.targets) for motion in motions)
    lines = [
        f"Replayed {frames} frames at {replay.dataset.fps:g} fps on {replay.profile}. Episodes: {len(motions)}.",
        f"The joints are in {replay.units}",
        "",
        f"{'':{width}}  {'Error in degrees':>16}  {'Lag in frames':>16}",
        f"{'Joint':{width}}  {'RMS':>7}{'worst':>9}  {'real':>5}{'simulated':>11}",
    ]
    for key, result in results.items():
        real, simulated = ("-" if each is None else f"{each:.1f}" for each in (result.real_lag, result.simulated_lag))
        lines.append(f"{key:{width}}  {result.rms:7.2f}{result.worst:9.2f}  {real:>5}{simulated:>11}")
    lines += ["", f"The arm's joints follow within {arm_rms:.2f}° RMS."]
    if not replay.arm.all():
        lines.append("A gripper is not counted in that, since the simulated one has nothing to hold.")
    return "\n".join(lines)


def _draw(path: Path, replay: Replay, motion: Motion, simulated: Vector) -> None:
    from matplotlib.figure import Figure

    seconds = np.arange(len(simulated)) / replay.dataset.fps
    figure = Figure(figsize=(12, 1.7 * len(replay.servos) + 0.8), layout="constrained")
    rows = figure.subplots(len(replay.servos), 2, sharex=True, squeeze=False, width_ratios=(2, 1))
    for column, (servo, (angles, errors)) in enumerate(zip(replay.servos, rows, strict=True)):
        real = np.degrees(motion.measured[:, column])
        ours = np.degrees(simulated[:, column])
        angles.plot(seconds, np.degrees(motion.targets[:, column]), color="0.7", linewidth=1, label="action")
        angles.plot(seconds, real, color="black", label="real")
        angles.plot(seconds, ours, color="tab:orange", linestyle="--", label="simulated")
        angles.set_ylabel(servo.joint, parse_math=False)
        errors.axhline(0, color="0.7", linewidth=1)
        errors.plot(seconds, ours - real, color="tab:red", linewidth=1)
    rows[0, 0].set_title(f"Episode {motion.episode}: angle in degrees")
    rows[0, 0].legend(ncols=3)
    rows[0, 1].set_title("Simulated less real, in degrees")
    for axes in rows[-1]:
        axes.set_xlabel("seconds")
    with writing(path) as draft:
        figure.savefig(draft)
