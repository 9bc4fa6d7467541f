"""The Go2 as the host's bridge serves it: its action channels are all five inputs of each motor driver."""

from __future__ import annotations

from pathlib import Path

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot.mujoco.adapter import MujocoAdapter
from simrobot.profile import Profile, SensedChannel, SensorTerm
from simrobot.protocol import ActionChannel, Descriptor, Mode
from simrobot.robots import Names, World, compose, open_scene
from simrobot_go2 import layout, plant
from simrobot_go2.sdk2.motions import DRIVE_FIELDS

DRIVE_RANGES = {"q": (-1e3, 1e3), "dq": (-1e3, 1e3), "tau": (-1e4, 1e4), "kp": (0.0, 1e4), "kd": (0.0, 1e3)}
"""Far past anything useful. It is the motors that limit the torque."""
TORQUES = slice(layout.OBSERVATION_SIZE, layout.OBSERVATION_SIZE + len(layout.JOINTS))
"""Where the observation has the motors' torques, in N·m."""
_CHANNELS: dict[str, tuple[str, str, Mode]] = {
    "q": ("pos", "rad", "position"),
    "dq": ("vel", "rad/s", "velocity"),
    "tau": ("torque", "N*m", "effort"),
    "kp": ("kp", "N*m/rad", "value"),
    "kd": ("kd", "N*m*s/rad", "value"),
}


def open_drivers(scene: str) -> World:
    """The robot, standing in a scene that is given by its name or its path."""
    spec = plant.build(feedforward=True)
    torques = []
    for joint in layout.JOINTS:
        # The fitted delay is that of a real robot's network, and here the commands cross a real one.
        spec.actuator(joint).delay = 0
        spec.actuator(joint).nsample = 0
        sensor = spec.add_sensor(
            name=f"{joint}_torque",
            type=mujoco.mjtSensor.mjSENS_ACTUATORFRC,
            objtype=mujoco.mjtObj.mjOBJ_ACTUATOR,
            objname=joint,
        )
        terms = [SensorTerm(sensor=sensor.name)]
        torques.append(SensedChannel(id=f"{joint}.torque", unit="N*m", mode="effort", terms=terms))
    profile = Profile.load(plant.PROFILE)
    profile = profile.model_copy(update={"observations": [*profile.observations, *torques]})
    return compose(profile, spec, scene=open_scene(scene), wrap=_Drivers, names=Names(scene=Path(scene).name))


def _action_channel(joint: str, field: str) -> ActionChannel:
    suffix, unit, mode = _CHANNELS[field]
    low, high = DRIVE_RANGES[field]
    channel = f"{joint}.{suffix}"
    return ActionChannel(id=channel, unit=unit, mode=mode, min=low, max=high, stop="hold" if field == "q" else "zero")


class _Drivers:
    """An adapter whose action is a `Drive`, row after row."""

    def __init__(self, physics: MujocoAdapter) -> None:
        self._physics = physics
        self._inputs = physics.actions.actuators + np.arange(3)[:, np.newaxis]  # of q, dq and tau in `ctrl`
        self._gains = b""
        actions = [_action_channel(joint, field) for field in DRIVE_FIELDS for joint in layout.JOINTS]
        self._descriptor = physics.describe().model_copy(update={"action_channels": actions})

    def describe(self) -> Descriptor:
        return self._descriptor

    def validate_action(self, action: Vector) -> Vector:
        return action

    def apply_action(self, action: Vector) -> None:
        inputs, gains = np.split(action.reshape(len(DRIVE_FIELDS), -1), [len(self._inputs)])
        self._physics.data.ctrl[self._inputs] = inputs
        if gains.tobytes() != self._gains:
            self._gains = gains.tobytes()
            self._physics.set_gains(*gains)

    def step(self, substeps: int = 1) -> None:
        self._physics.step(substeps)

    def read_observation(self) -> Vector:
        return self._physics.read_observation()

    def safe_stop(self) -> None:
        self._physics.data.ctrl[self._inputs] = 0
        self._physics.hold_pose()

    def reset(self, seed: int | None = None) -> None:
        self._physics.reset(seed)

    def dispose(self) -> None:
        self._physics.dispose()
