"""Moves a gripper in space with the keys of its arm's first four joints: pan, lift, elbow and wrist flex."""

from __future__ import annotations

from dataclasses import replace

import mujoco
import numpy as np
from scipy.optimize import lsq_linear

from simrobot.adapter import Vector
from simrobot.errors import PluginError, UnsupportedError
from simrobot.manual.steering import steer
from simrobot.protocol import ActionChannel, Descriptor, Input, Values
from simrobot.robots import RobotOptions, open_physics
from simrobot_lerobot.servos import find_servos

# Each joint's keys send the gripper roughly where they would by joint. Columns: per rad of pan, lift, elbow and flex.
_MOTION = np.array(
    [
        [0, 0.1, 0, 0],  # X in m
        [-0.1, 0, 0, 0],  # Y in m
        [0, 0, -0.1, 0],  # Z in m
        [0, 0, 0, 1.0],  # tilt in rad
    ]
)
_MEANINGS = ["right, left", "forward, back", "down, up", "tilts down, up"]
_WEIGHTS = np.array([1, 1, 1, 0.02])  # per m and per rad: at a limit, the tilt gives way before the position
_DAMPING = 0.003  # keeps the joints slow where the arm is stretched


class GripperMover:
    """Differential inverse kinematics, on a copy of the model, from the targets rather than the measured pose.

    Args:
        options: What opens the robot.
        descriptor: The running robot.
        site: The site or body to move, in place of that of the profile's one arm. A profile that declares no arm is
            taken to have one of all its servos, with the site `gripper`.

    Attributes:
        meanings: What the keys of each channel now do.
    """

    def __init__(self, options: RobotOptions, descriptor: Descriptor, site: str | None) -> None:
        try:
            physics = open_physics(replace(options, task=None, scene=None, cad=False, decompose=False, randomize=False))
        except PluginError as error:
            raise PluginError(f"--teleop.arm=space needs the model; give a file as --robot.profile. {error}") from None
        self._model = physics.model
        self._data = physics.data
        channels = {channel.id: channel for channel in descriptor.action_channels}
        servos = [servo for servo in find_servos(physics) if servo.key in channels and not servo.is_gripper]
        self._servos = {servo.key: servo for servo in servos}
        declared = physics.profile.arms
        if site and len(declared) > 1:
            raise UnsupportedError(f"{options.name} has several arms, each with its site; leave --teleop.site out.")
        arms = [(site or arm.site, arm.joints) for arm in declared] or [(site or "gripper", list(self._servos))]
        self._arms: dict[str, list[ActionChannel]] = {}
        self.meanings: dict[str, str] = {}
        for point, joints in arms:
            self._check_point(point)
            moved = [channels[key] for key in joints if key in self._servos][:4]
            if len(moved) < 4:
                raise UnsupportedError("--teleop.arm=space needs four servos or more; use --teleop.arm=joint.")
            self._arms[point] = moved
            self.meanings |= {c.id: f"{point} {meaning}" for c, meaning in zip(moved, _MEANINGS, strict=True)}
        # The keys' demand is read with no limits: a joint at its limit says nothing about where the gripper can go.
        unlimited = [
            channel.model_copy(update={"min": -np.inf, "max": np.inf}) if channel.id in self.meanings else channel
            for channel in descriptor.action_channels
        ]
        self._descriptor = descriptor.model_copy(update={"action_channels": unlimited})

    def steer(self, pressed: Input, held: Values, dt: float) -> Values:
        """As `simrobot.manual.steering.steer`."""
        action = steer(self._descriptor, pressed, held, dt)
        for point, channels in self._arms.items():
            keys = [channel.id for channel in channels]
            angles = np.array([held[key] for key in keys])
            demand = np.array([action[key] for key in keys]) - angles
            if not demand.any():
                continue
            low = np.array([channel.min for channel in channels])
            high = np.array([channel.max for channel in channels])
            step = _solve(self._jacobian(point, keys, held), _MOTION @ demand, low - angles, high - angles)
            action.update(zip(keys, (angles + step).clip(low, high).tolist(), strict=True))
        return action

    def _check_point(self, point: str) -> None:
        """A URDF has no sites, so a link will do."""
        model = self._model
        names = {model.site(i).name for i in range(model.nsite)} | {model.body(i).name for i in range(1, model.nbody)}
        if point not in names:
            choices = sorted(names - {""})
            raise UnsupportedError(f"The model has no site or body {point!r}; give --teleop.site one of {choices}.")

    def _jacobian(self, point: str, keys: list[str], held: Values) -> Vector:
        """Of the point's position in the base's frame, and of its tilt about the wrist's axis. Shape (4, 4)."""
        model = self._model
        data = self._data
        data.qpos = model.qpos0
        for key, servo in self._servos.items():
            data.joint(servo.joint).qpos = servo.offset + servo.gain * held[key]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        linear = np.empty((3, model.nv))
        angular = np.empty((3, model.nv))
        if (site := mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_SITE, point)) >= 0:
            mujoco.mj_jacSite(model, data, linear, angular, site)
        else:
            mujoco.mj_jacBody(model, data, linear, angular, model.body(point).id)
        dofs = [model.joint(self._servos[key].joint).dofadr[0] for key in keys]
        gains = [self._servos[key].gain for key in keys]
        wrist_axis = angular[:, dofs[3]] * np.sign(gains[3])
        by_joint = np.vstack([linear[:, dofs], wrist_axis @ angular[:, dofs]])
        return np.asarray(by_joint * gains)


def _solve(jacobian: Vector, motion: Vector, low: Vector, high: Vector) -> Vector:
    """The step q within its bounds that minimises |W (J q − motion)|² + |damping × q|²."""
    matrix = np.vstack([_WEIGHTS[:, None] * jacobian, _DAMPING * np.eye(len(low))])
    wanted = np.concatenate([_WEIGHTS * motion, np.zeros(len(low))])
    step: Vector = lsq_linear(matrix, wanted, bounds=(low, high), method="bvls", tol=1e-14).x
    return step
