"""`simrobot lerobot fit`: the servo figures with which the simulated arm best follows one real one.

A joint's figure is the robot's own, times a factor that all joints share, times a factor of that joint's. The fit
finds the factors' logarithms by least squares on the angles. A small cost on each keeps a figure that the recording
does not show, such as the gain of a joint that never moved, near those of the other joints.
"""

from __future__ import annotations

import copy
import io
import math
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from mujoco import sysid
from tqdm import tqdm

from simrobot.adapter import Vector
from simrobot.errors import InvalidMessageError, UnsupportedError
from simrobot.files import check_new, writing
from simrobot.profile import Variant
from simrobot.robots import RobotOptions
from simrobot_lerobot.replay import MIN_FRAMES, Motion, Replay, rms_degrees
from simrobot_lerobot.servos import read_figures, write_figures
from simrobot_lerobot.units import UnitChoice, read_ranges

# The stall torque and the top speed stay the data sheet's. A recording seldom reaches them, and a fit would lower the
# torque to mimic the servo's soft start, which makes the arm sag in poses that were not recorded.
FIGURES = ("kp", "kv", "friction", "armature")
OF_EACH_JOINT = ("kp", "kv", "friction")
MAX_FACTOR = 5.0  # either way
SHARED_COST = 0.02  # degrees of RMS error that a shared factor of e costs as much as
JOINT_COST = 0.1  # the same, for one joint's factor
MAX_ITERATIONS = 8
DIFFERENCE = 0.02  # in a logarithm; dry friction makes smaller differences rough
MAX_READINGS = 12_000  # frames × servos to fit on, and as many to judge on; it bounds the time for any dataset
MAX_EPISODE_FRAMES = 600
MAX_GRIPPER_TRAVEL = 2.3  # rad

Figures = dict[str, dict[str, float]]
"""Each of `FIGURES` by its name, for each joint by its name."""


def fit(root: Path, profile: str | None, output: Path, units: UnitChoice) -> None:
    """The arguments are the command's options."""
    if output.suffix.lower() != ".json":
        raise InvalidMessageError(f"-o is {output}; end its name with .json, by which commands know a profile file.")
    check_new(output)
    before = Replay(root, profile, units)
    base = _base_variant(before)
    print(f"The joints are in {before.units}")
    training, _ = split(before.motions)
    figures = fit_servos(before, training)
    parameters: dict[str, Any] = base.parameters | _gripper_travel(before, units)
    parameters["joints"] = parameters.get("joints", {}) | figures
    variant = Variant(format_version=1, extends=base.extends, parameters=parameters)
    with writing(output) as draft:
        draft.write_text(variant.model_dump_json(indent=2) + "\n", encoding="utf-8")
        after = Replay(root, str(draft), units)  # The file is judged, as other commands will open it.
    _report(before, after, figures)
    print(f"Wrote {output}. Give it wherever a robot is named, such as --robot.profile={output}")


def split(motions: list[Motion]) -> tuple[list[Motion], list[Motion]]:
    """Those to fit on, and those to leave out: every second episode, or the last third of the only one."""
    if len(motions) > 1:
        return _sample(motions[::2]), _sample(motions[1::2])
    (motion,) = motions
    length = min(len(motion.targets), MAX_READINGS // motion.targets.shape[1])
    if length < 3 * MIN_FRAMES:
        raise InvalidMessageError(f"One episode of {length} frames is too little to fit on; record a longer one.")
    return [motion.cut(0, length * 2 // 3)], [motion.cut(length * 2 // 3, length)]


def fit_servos(replay: Replay, motions: list[Motion]) -> Figures:
    """Grippers are left as they are, since a recording does not say what they held."""
    servos = [servo for servo in replay.servos if not servo.is_gripper]
    start = {servo.joint: read_figures(replay.model, servo) for servo in servos}
    limit = math.log(MAX_FACTOR)
    factors = sysid.ParameterDict()
    sizes = {"shared": len(FIGURES)} | {f"joint {servo.joint}": len(OF_EACH_JOINT) for servo in servos}
    for name, size in sizes.items():
        factors.add(sysid.Parameter(name, np.zeros(size), np.full(size, -limit), np.full(size, limit)))
    costs = np.full(factors.size, JOINT_COST)
    costs[: len(FIGURES)] = SHARED_COST
    measured = np.concatenate([motion.measured for motion in motions])

    def figures_at(logarithms: Vector) -> Figures:
        shared, each = np.split(np.exp(logarithms), [len(FIGURES)])
        figures = {}
        for servo, own in zip(servos, each.reshape(len(servos), -1), strict=True):
            of_joint = dict(zip(OF_EACH_JOINT, own, strict=True))
            figures[servo.joint] = {
                name: float(start[servo.joint][name] * factor * of_joint.get(name, 1))
                for name, factor in zip(FIGURES, shared, strict=True)
            }
        return figures

    def residual(logarithms: Vector) -> Vector:
        """Its norm is the RMS error in degrees, with the factors' costs."""
        model = copy.copy(replay.model)
        figures = figures_at(logarithms)
        for servo in servos:
            write_figures(model, servo, figures[servo.joint])
        mujoco.mj_setConst(model, mujoco.MjData(model))
        simulated = np.concatenate([replay.run(motion, model) for motion in motions])
        errors = np.degrees(simulated - measured)[:, replay.arm].ravel()
        return np.concatenate([errors / math.sqrt(errors.size), costs * logarithms])

    with ThreadPoolExecutor(os.cpu_count()) as pool, tqdm(desc="Fitting", unit=" replays", disable=None) as progress:

        def residuals(columns: Vector, _: sysid.ParameterDict) -> tuple[list[Vector], None, None]:
            result = np.column_stack(list(pool.map(residual, columns.T)))
            progress.set_postfix_str(f"{np.linalg.norm(result[:, 0]):.2f}°", refresh=False)
            progress.update(columns.shape[1])
            return [result], None, None

        options = {"max_iters": MAX_ITERATIONS, "eps": DIFFERENCE, "xtol": 1e-3, "output": io.StringIO()}
        best, _ = sysid.optimize(factors, residuals, verbose=False, **options)
    fitted = figures_at(best.as_vector())
    return {joint: {name: float(f"{value:.4g}") for name, value in own.items()} for joint, own in fitted.items()}


def _sample(motions: list[Motion]) -> list[Motion]:
    """Episodes from all over the dataset, with `MAX_READINGS` in all or not much more."""
    shortened = [motion.cut(0, MAX_EPISODE_FRAMES) for motion in motions]
    readings = sum(motion.targets.size for motion in shortened)
    return shortened[:: math.ceil(readings / MAX_READINGS)]


def _base_variant(replay: Replay) -> Variant:
    """The profile file that the fitted figures are laid over."""
    is_file = RobotOptions(replay.profile).is_file
    variant = Variant.read(Path(replay.profile)) if is_file else Variant(format_version=1, extends=replay.profile)
    if variant is None or "servo" not in replay.physics.profile.parameters:
        raise UnsupportedError(f"{replay.profile} has no servo figures to fit; give a built-in arm as --profile.")
    return variant


def _gripper_travel(replay: Replay, units: UnitChoice) -> dict[str, Any]:
    """The parameter for the grippers' calibrated travel, if the calibration file or the readings give it."""
    travels = dict(replay.known.gripper_travels) if replay.known else {}
    if units.file:
        travels |= {key: math.radians(degrees) for key, degrees in read_ranges(units.file).items()}
    arms = replay.physics.profile.arms
    if not all(arm.gripper in travels for arm in arms):
        return {}
    by_arm = {arm.name: round(min(travels[str(arm.gripper)], MAX_GRIPPER_TRAVEL), 4) for arm in arms}
    return {"gripperTravel": by_arm if len(arms) > 1 else by_arm[arms[0].name]}


def _report(before: Replay, after: Replay, figures: Figures) -> None:
    width = max(map(len, figures))
    print(f"\n{'Joint':{width}}" + "".join(f"{name:>12}" for name in FIGURES))
    for joint, own in figures.items():
        print(f"{joint:{width}}" + "".join(f"{own[name]:12.3g}" for name in FIGURES))
    print(f"\n{'RMS error of the arm':32}{'before':>8}{'after':>8}  Episodes")
    labels = ("On what was fitted", "On what was left out")
    for label, old, new in zip(labels, split(before.motions), split(after.motions), strict=True):
        episodes = ", ".join(str(motion.episode) for motion in old)
        print(f"{label:32}{_arm_error(before, old):7.2f}°{_arm_error(after, new):7.2f}°  {episodes}")


def _arm_error(replay: Replay, motions: list[Motion]) -> float:
    errors = np.concatenate([replay.run(motion) - motion.measured for motion in motions])
    return rms_degrees(errors[:, replay.arm])
