"""Plays a recording's actions on the simulated arm, for `compare` and `fit`."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot.errors import IncompatibleModelError, InvalidMessageError, SimRobotError
from simrobot.lerobot_units import LeRobotUnits
from simrobot.robots import RobotOptions, open_physics
from simrobot.timing import substeps_of
from simrobot_lerobot.dataset import ACTION, STATE, Dataset, Episode, is_safe_to_open
from simrobot_lerobot.servos import find_servos
from simrobot_lerobot.units import UnitChoice, find_units, unit_name
from simrobot_lerobot.upgrade import check_old_gripper

MIN_FRAMES = 30  # in an episode that is worth replaying
IMMOVABLE = 1e9  # kg, and kg·m²


@dataclass(frozen=True)
class Motion:
    """An episode in the model's joint angles, in rad. Shapes are (frames, servos).

    A frame's target is sent after its angle is measured.
    """

    episode: int
    targets: Vector
    measured: Vector

    def cut(self, start: int, end: int) -> Motion:
        return Motion(self.episode, self.targets[start:end], self.measured[start:end])


class Replay:
    """A dataset beside the robot that is to follow it.

    The arm moves in free space, on a base that is held still: a recording does not say what the real one touched.

    Args:
        root: The dataset's folder.
        profile: The robot. None is the twin of the dataset's.
        choice: The user's flags for the units.

    Attributes:
        model: The robot's model, with contacts off.
        servos: Those that the dataset has.
        arm: Marks the servos that are no gripper, shape (servos,).
        units: A sentence that says which units the dataset is in, and how that is known.
    """

    def __init__(self, root: Path, profile: str | None, choice: UnitChoice) -> None:
        self.dataset = dataset = Dataset(root.expanduser())
        self.profile = str(Path(profile).expanduser()) if profile else _twin(dataset)
        self.physics = physics = open_physics(RobotOptions(self.profile))
        if dataset.has_old_gripper:
            check_old_gripper(dataset.root, self.profile)
        recorded = set(dataset.keys(ACTION)) & set(dataset.keys(STATE))
        self.servos = [servo for servo in find_servos(physics) if servo.key in recorded]
        self.arm = np.array([not servo.is_gripper for servo in self.servos], dtype=bool)
        if not self.arm.any():
            raise IncompatibleModelError(
                f"The dataset's actions are {dataset.keys(ACTION)}, and none is a joint of {self.profile}; "
                "give its twin as --profile."
            )
        self._settle_units(choice)
        self.motions = [self._motion(episode) for episode in dataset.episodes if len(episode.states) >= MIN_FRAMES]
        if not self.motions:
            raise InvalidMessageError(f"{root}/data has no episode of {MIN_FRAMES} frames or more.")

        self.model = model = copy.copy(physics.model)
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT) | int(mujoco.mjtDisableBit.mjDSBL_SENSOR)
        is_free = model.jnt_type[model.dof_jntid] == int(mujoco.mjtJoint.mjJNT_FREE)
        model.dof_armature[is_free] = IMMOVABLE

    def run(self, motion: Motion, model: mujoco.MjModel | None = None) -> Vector:
        """The simulated angles in rad, from the same start and targets. `model` is a changed copy of `self.model`."""
        model = model or self.model
        addresses = [model.joint(servo.joint).qposadr[0] for servo in self.servos]
        actuators = [servo.actuator for servo in self.servos]
        data = mujoco.MjData(model)
        data.qpos = self.physics.data.qpos
        data.ctrl = self.physics.data.ctrl
        data.qpos[addresses] = motion.measured[0]
        qpos = data.qpos
        ctrl = data.ctrl
        timestep = model.opt.timestep
        angles = np.empty_like(motion.measured)
        for frame, targets in enumerate(motion.targets):
            angles[frame] = qpos[addresses]
            ctrl[actuators] = targets
            mujoco.mj_step(model, data, substeps_of(frame, timestep, self.dataset.fps))
        if data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number:
            raise SimRobotError(f"{self.profile} diverged in episode {motion.episode}; check its servos.")
        return angles

    def _settle_units(self, choice: UnitChoice) -> None:
        self.known = known = find_units(self.dataset)
        if known is None and choice.use_degrees is None:
            raise InvalidMessageError(
                f"{self.dataset.root} does not show whether its joints are in degrees or go from -100 to 100, as they "
                "did by default before LeRobot 0.4.4 (0.6.0 for LeKiwi); give --use-degrees true or false."
            )
        descriptor = self.physics.describe()
        self.calibration = calibration = choice.settle(descriptor, known)
        self._scales = LeRobotUnits(descriptor, calibration).action_scales
        self.units = f"{unit_name(calibration)}: {known.evidence if known else '--use-degrees says so'}."
        uncalibrated = [servo for servo in self.servos if servo.key not in calibration.ranges]
        nominal = [servo.joint for servo in uncalibrated if not servo.is_gripper]
        if nominal and not calibration.use_degrees:
            self.units += f" The ranges of {', '.join(nominal)} are nominal; --calibration gives the arm's own."

    def _motion(self, episode: Episode) -> Motion:
        if not (np.isfinite(episode.states).all() and np.isfinite(episode.actions).all()):
            raise InvalidMessageError(f"Episode {episode.index} of {self.dataset.root} holds NaN or an infinity.")
        channels = {channel.id: channel for channel in self.physics.profile.actions}
        targets = []
        measured = []
        for servo in self.servos:
            to_si = np.vectorize(self._scales[servo.key].to_si)
            action = to_si(episode.actions[:, self.dataset.keys(ACTION).index(servo.key)])
            state = to_si(episode.states[:, self.dataset.keys(STATE).index(servo.key)])
            channel = channels[servo.key]
            targets.append(servo.offset + servo.gain * action.clip(channel.min, channel.max))
            measured.append(servo.offset + servo.gain * state)
        return Motion(episode.index, np.column_stack(targets), np.column_stack(measured))


def rms_degrees(errors: Vector) -> float:
    """The root mean square in degrees of errors in rad."""
    return float(np.degrees(np.sqrt(np.mean(np.square(errors)))))


def _twin(dataset: Dataset) -> str:
    if dataset.profile is None:
        raise InvalidMessageError(f"No built-in robot is a {dataset.robot_type}; give its model as --profile.")
    if not is_safe_to_open(dataset.profile):
        raise InvalidMessageError(f"The dataset's robot is the file {dataset.profile}; give it as --profile.")
    return dataset.profile
