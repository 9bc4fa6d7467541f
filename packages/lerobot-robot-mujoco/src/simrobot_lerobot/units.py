"""Settles an arm's units: from the user's flags, LeRobot's calibration file, or a dataset's own numbers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import BaseModel, FiniteFloat, RootModel

from simrobot.adapter import Vector
from simrobot.errors import InvalidMessageError
from simrobot.lerobot_units import Calibration, joint_channels
from simrobot.protocol import Descriptor
from simrobot.protocol.wire import parse
from simrobot_lerobot.dataset import STATE, Dataset

STEP = 360 / 4095  # degrees in one encoder step of an STS3215, as LeRobot counts
STEPS_IN_A_RANGE = range(500, 4097)  # 44° to a whole turn
MIN_READINGS = 12  # different ones, before their spacing counts as evidence


class _Motor(BaseModel):
    """Its range, in encoder steps. The file's other figures concern only the real motor."""

    range_min: FiniteFloat
    range_max: FiniteFloat


class _Motors(RootModel[dict[str, _Motor]]):
    """A calibration file."""


@dataclass(frozen=True)
class KnownUnits:
    """What a dataset shows of its units, and how. `gripper_travels` holds the measured ones by key, in rad."""

    calibration: Calibration
    evidence: str
    gripper_travels: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class UnitChoice:
    """The user's flags. One that is None is left to the dataset.

    Attributes:
        use_degrees: If false, joints go from -100 to 100.
        file: A calibration file of LeRobot's. For two arms, ID.json stands for ID_left.json and ID_right.json.
        offsets: The model's angle in degrees where the arm's is zero, by joint.
    """

    use_degrees: bool | None = None
    file: Path | None = None
    offsets: Mapping[str, float] | None = None

    def settle(self, descriptor: Descriptor, known: KnownUnits | None = None) -> Calibration:
        """The calibration for this robot. Where neither the flags nor a dataset say otherwise, it is degrees."""
        given = known.calibration if known else Calibration()
        use_degrees = given.use_degrees if self.use_degrees is None else self.use_degrees
        if known and use_degrees != given.use_degrees:
            raise InvalidMessageError(
                f"use_degrees is {str(use_degrees).lower()}, but the dataset is in {unit_name(given)}: "
                f"{known.evidence}. Leave the flag out."
            )
        joints = [joint.id for joint in joint_channels(descriptor)]
        ranges = {key: degrees for key, degrees in given.ranges.items() if key in joints}
        if self.file:
            calibrated = read_ranges(self.file)
            if missing := [key for key in joints if key not in calibrated]:
                raise InvalidMessageError(f"{self.file} has no {missing[0]}; give this robot's calibration.")
            ranges = {key: calibrated[key] for key in joints}
        offsets = given.offsets
        if self.offsets is not None:
            offsets = {name if name in joints else f"{name}.pos": degrees for name, degrees in self.offsets.items()}
        return Calibration(use_degrees, {} if use_degrees else ranges, offsets)


def unit_name(calibration: Calibration) -> str:
    return "degrees" if calibration.use_degrees else "-100 to 100"


def calibration_files(path: Path) -> dict[str, Path]:
    """The files that a path stands for, by the prefix of their joints' keys. It is empty if there are none."""
    path = path.expanduser()
    if path.is_file():
        return {"": path}
    pair = {f"{side}_": path.with_name(f"{path.stem}_{side}.json") for side in ("left", "right")}
    return pair if all(file.is_file() for file in pair.values()) else {}


def read_ranges(path: Path) -> dict[str, float]:
    """Each motor's calibrated range in degrees, by its key, from a file that `lerobot-calibrate` wrote."""
    files = calibration_files(path)
    if not files:
        raise InvalidMessageError(f"There is no calibration file {path}; give the one that lerobot-calibrate wrote.")
    ranges = {}
    for prefix, file in files.items():
        try:
            motors = parse(_Motors, file.read_bytes()).root
        except InvalidMessageError as error:
            raise InvalidMessageError(f"{file} is not a calibration file of LeRobot's. {error}") from None
        for motor, figures in motors.items():
            ranges[f"{prefix}{motor}.pos"] = (figures.range_max - figures.range_min) * 360 / 4095
    return ranges


def find_units(dataset: Dataset) -> KnownUnits | None:
    """Work out the units of a dataset's joints, or return None if it does not show them.

    LeRobot stores no units. But a real arm's readings are whole encoder steps, which are all 0.088 in degrees, and
    200 / (steps in the joint's range) in -100 to 100. So their spacing gives both the units and the ranges.
    """
    if dataset.provenance:
        return KnownUnits(dataset.provenance.calibration, "its meta/simrobot.json says so")
    if dataset.profile is None or not dataset.keys(STATE) or not dataset.episodes:
        return None
    states = np.concatenate([episode.states for episode in dataset.episodes])
    readings = {key: states[:, i] for i, key in enumerate(dataset.keys(STATE)) if key.endswith(".pos")}
    joints = [key for key in readings if "gripper" not in key]
    spacings = {key: spacing for key, values in readings.items() if (spacing := _spacing(values))}
    gripper_steps = {key: round(100 / spacing) for key, spacing in spacings.items() if key not in joints}
    travels = {key: math.radians(steps * STEP) for key, steps in gripper_steps.items() if steps in STEPS_IN_A_RANGE}

    if any(np.abs(readings[key]).max() > 100.001 for key in joints):
        return KnownUnits(Calibration(), "it has readings past ±100", travels)
    steps = {key: round(200 / spacings[key]) for key in joints if key in spacings}
    if len(steps) < 2 or not all(count in STEPS_IN_A_RANGE for count in steps.values()):
        return None
    if all(abs(count - 200 / STEP) < 2 for count in steps.values()):
        return KnownUnits(Calibration(), "its readings are spaced by one encoder step of 0.088°", travels)
    ranges = {key: min(count * STEP, 360.0) for key, count in steps.items()}
    evidence = "the spacing of its readings differs from joint to joint, and gives their ranges"
    return KnownUnits(Calibration(use_degrees=False, ranges=ranges), evidence, travels)


def _spacing(readings: Vector) -> float | None:
    """The step of the even grid on which all the readings lie, if there is one."""
    levels = np.unique(readings[np.isfinite(readings)])
    if len(levels) < MIN_READINGS:
        return None
    gaps = np.diff(levels)
    multiples = gaps / gaps.min()
    if np.abs(multiples - multiples.round()).max() > 0.1:
        return None
    return float(gaps.sum() / multiples.round().sum())
