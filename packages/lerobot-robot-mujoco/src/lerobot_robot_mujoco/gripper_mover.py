"""Moving the gripper in space with the keys of the arm's first four joints: pan, lift, elbow and wrist flex."""

from __future__ import annotations

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot.errors import PluginError, UnsupportedError
from simrobot.manual.steering import steer
from simrobot.protocol import Descriptor, Input, Values
from simrobot.robots import RobotOptions, open_physics

# Each joint's keys send the gripper roughly where they would by joint. Rows: X, Y, Z in m and tilt in rad, per rad.
_MOTION = np.array([[0, 0.1, 0, 0], [-0.1, 0, 0, 0], [0, 0, -0.1, 0], [0, 0, 0, 1.0]])
_MEANINGS = ["gripper right, left", "gripper forward, back", "gripper down, up", "gripper tilts down, up"]
_WEIGHTS = np.array([1, 1, 1, 0.02])  # per m and per rad: at a limit, the tilt gives way before the position
_DAMPING = 0.003  # keeps the joints slow where the arm is stretched


class GripperMover:
    """Differential inverse kinematics, on a copy of the model, from the targets rather than the measured pose."""

    def __init__(self, options: RobotOptions, descriptor: Descriptor, site: str) -> None:
        try:
            physics = open_physics(options)
        except PluginError as error:
            raise PluginError(f"--teleop.arm=space needs the model; give a file as --robot.profile. {error}") from None
        self._model, self._data = model, _ = physics.model, physics.data
        # A URDF has no sites, so a link will do.
        points = {model.body(i).name: (mujoco.mj_jacBody, i) for i in range(1, model.nbody)}
        points |= {model.site(i).name: (mujoco.mj_jacSite, i) for i in range(model.nsite)}
        if not site or site not in points:
            names = sorted(filter(None, points))
            raise UnsupportedError(f"The model has no site or body {site!r}; give --teleop.site one of {names}.")
        self._differentiate, self._point = points[site]
        # The channels that are one joint's own angle, and that joint.
        maps = {next(iter(a.terms)): a.name for a in physics.profile.actuators if list(a.terms.values()) == [1]}
        angles = [c for c in descriptor.action_channels if c.unit == "rad" and c.stop == "hold" and c.id in maps]
        if len(angles) < 4:
            raise UnsupportedError("--teleop.arm=space needs an arm of four or more servos; use --teleop.arm=joint.")
        self._joints = {c.id: model.joint(model.actuator(maps[c.id]).trnid[0]) for c in angles}
        self._arm = angles[:4]
        self.meanings = {channel.id: meaning for channel, meaning in zip(self._arm, _MEANINGS, strict=True)}
        # The keys' demand is read with no limits: a joint at its limit says nothing about where the gripper can go.
        free = [
            c.model_copy(update={"min": -np.inf, "max": np.inf}) if c in self._arm else c
            for c in descriptor.action_channels
        ]
        self._descriptor = descriptor.model_copy(update={"action_channels": free})

    def steer(self, pressed: Input, held: Values, dt: float) -> Values:
        """As `simrobot.manual.steering.steer`."""
        action = steer(self._descriptor, pressed, held, dt)
        angles = np.array([held[channel.id] for channel in self._arm])
        demand = np.array([action[channel.id] for channel in self._arm]) - angles
        if demand.any():
            low, high = np.array([(channel.min, channel.max) for channel in self._arm]).T
            step = _solve(self._jacobian(held), _MOTION @ demand, low - angles, high - angles)
            action.update(zip(self.meanings, (angles + step).tolist(), strict=True))
        return action

    def _jacobian(self, held: Values) -> Vector:
        """Of the site's position in the base's frame, and of its tilt about the wrist's axis. Shape (4, 4)."""
        model, data = self._model, self._data
        data.qpos = model.qpos0
        for channel, joint in self._joints.items():
            data.qpos[joint.qposadr] = held[channel]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        linear, angular = np.empty((2, 3, model.nv))
        self._differentiate(model, data, linear, angular, self._point)
        dofs = [self._joints[channel.id].dofadr[0] for channel in self._arm]
        return np.vstack([linear[:, dofs], angular[:, dofs[3]] @ angular[:, dofs]])


def _solve(jacobian: Vector, motion: Vector, low: Vector, high: Vector) -> Vector:
    """Damped least squares within bounds: a joint that would pass one stays there, and the others make up for it."""
    matrix, wanted = _WEIGHTS[:, None] * jacobian, _WEIGHTS * motion
    step, free = np.zeros(len(low)), np.ones(len(low), dtype=bool)
    while free.any():
        part, rest = matrix[:, free], wanted - matrix[:, ~free] @ step[~free]
        step[free] = np.linalg.solve(part.T @ part + _DAMPING**2 * np.eye(free.sum()), part.T @ rest)
        outside = (step < low) | (step > high)
        step = step.clip(low, high)
        if not outside.any():
            break
        free &= ~outside
    return step
