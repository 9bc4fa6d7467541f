"""`--robot.type=mujoco`: LeRobot's `Robot` on a simrobot bridge."""

from __future__ import annotations

import secrets
import sys
import weakref
from importlib import import_module
from importlib.util import find_spec
from typing import Any, ClassVar

from lerobot.robots import Robot
from lerobot.utils.errors import DeviceAlreadyConnectedError, DeviceNotConnectedError

import simrobot
from lerobot_robot_mujoco.config import MujocoRobotConfig
from lerobot_robot_mujoco.features import Features
from simrobot.errors import IncompatibleModelError, UnsupportedError
from simrobot.protocol import Descriptor, Values
from simrobot.robots import RobotOptions, open_physics

_HAS_EPISODE_HOOKS = find_spec("lerobot.robots.sim_robot") is not None  # LeRobot 0.7 and later


class MujocoRobot(Robot):
    """It opens its bridge when it is made, because LeRobot reads the features first; `connect` takes control."""

    config_class = MujocoRobotConfig
    name = "mujoco"
    record_sent_action = True
    supports_command_hold = True
    latest: ClassVar[weakref.ref[MujocoRobot] | None] = None
    """The robot that this process made last, for a teleoperator to pair with."""

    def __init__(self, config: MujocoRobotConfig) -> None:
        self._client: simrobot.SimRobotClient | None = None
        self._control: simrobot.Control | None = None
        super().__init__(config)
        self.config = config
        self._seed = secrets.randbelow(2**31) if config.seed is None else config.seed
        self._episodes = 0
        self._open()
        # LeRobot 0.6 writes the name into a dataset, and 0.7 the type.
        self.name = self.robot_type = self._features.robot_type
        self.cameras = self._features.cameras
        self.arm_action_prefix = "arm_" if any(key.startswith("arm_") for key in self.action_features) else ""
        MujocoRobot.latest = weakref.ref(self)

    @property
    def client(self) -> simrobot.SimRobotClient:
        """The SDK's client of the same bridge, for what LeRobot has no word for: the true pose, the task, the page."""
        return self._client or self._open()

    @property
    def observation_features(self) -> dict[str, type | tuple[int, ...]]:
        return self._features.of_observation

    @property
    def action_features(self) -> dict[str, type]:
        return self._features.of_action

    @property
    def is_connected(self) -> bool:
        return self._control is not None

    @property
    def is_calibrated(self) -> bool:
        return True

    def calibrate(self) -> None:
        """The model's zeros are exact."""

    def configure(self) -> None:
        """The profile holds the servos' settings."""

    def connect(self, calibrate: bool = True) -> None:
        if self.is_connected:
            raise DeviceAlreadyConnectedError("The robot is connected already.")
        try:
            # The first picture loads OpenGL, which can take longer than a lease lasts.
            self._observe()
            self._control = self.client.control(resume=True)
            if self.config.url and self.config.seed is not None:
                self._control.reset(self._seed)
        except BaseException:
            self.disconnect()
            raise
        self.__class__ = _ConnectedRobot if type(self) is MujocoRobot else type(self)

    def get_observation(self) -> dict[str, Any]:
        self._connected()
        return self._observe()

    def send_action(self, action: dict[str, Any]) -> Values:
        """Return the targets that were applied. Keys left out hold their last target, or go to zero if speeds."""
        control, targets = self._connected(), self._features.targets(action)
        if self._substeps:
            return self._features.action(control.step(targets, self._substeps).result.values)
        return self._features.action(control.act(targets))

    def hold(self) -> None:
        """Stop the base and keep the arm's targets. In lockstep nothing moves between actions anyway."""
        if not self._substeps:
            self.send_action({})

    def start_episode(self, seed: int | None = None) -> None:
        """Go to a fresh scene: that of `seed`, or else the next of this robot's."""
        control = self._connected()
        if seed is None:
            seed, self._episodes = self._seed + self._episodes, self._episodes + 1
        control.reset(seed)
        print(f"simrobot: new scene, from --robot.seed={seed}", file=sys.stderr)

    @property
    def episode_ended(self) -> bool:
        return self.config.end_on_success and self.client.task().success

    def disconnect(self) -> None:
        """Give up control, and end the bridge if it is this robot's own. Safe to call twice."""
        control, client, self._control, self._client = self._control, self._client, None, None
        self.__class__ = MujocoRobot if type(self) is _ConnectedRobot else type(self)
        try:
            if control:
                control.close()
        finally:
            if client:
                client.close()

    def __del__(self) -> None:
        # Robot's would leave the bridge of a robot that never connected.
        self.disconnect()

    def _connected(self) -> simrobot.Control:
        if self._control is None:
            raise DeviceNotConnectedError("The robot is not connected; call connect() first.")
        return self._control

    def _observe(self) -> dict[str, Any]:
        if not self._features.sizes:
            return self._features.state(self.client.observe().values)
        frames = self.client.frames(self._features.sizes)
        images = {key: frames.images[name] for key, name in self._features.cameras.items()}
        return {**self._features.state(frames.observation.values), **images}

    def _open(self) -> simrobot.SimRobotClient:
        config = self.config
        if config.url:
            client = simrobot.SimRobotClient(config.url)
        else:
            options = config.robot_options()
            client = simrobot.launch(**vars(options), lockstep=config.lockstep, seed=self._seed)
        try:
            descriptor = client.describe()
            _check(config, descriptor)
            self._features = Features(descriptor, config.cameras)
        except BaseException:
            client.close()
            raise
        self._substeps = max(1, round(1 / config.fps / descriptor.timestep)) * descriptor.capabilities.lockstep
        if not config.url:
            # Printed, not logged: the link holds the token.
            print(f"simrobot: --robot.seed={self._seed}; watch and steer at {client.page_url}", file=sys.stderr)
        self._client = client
        return client


class _ConnectedRobot(MujocoRobot):
    """A connected robot, which LeRobot 0.7 takes for one of its `SimRobot`s, the only robots that get episode hooks.

    Before it connects a `SimRobot`, LeRobot demands an env config of it and one fixed command rate, which would refuse
    `lerobot-teleoperate`'s 60 Hz. This robot has neither, so it passes for one only from `connect` on.
    """


if _HAS_EPISODE_HOOKS:
    import_module("lerobot.robots.sim_robot").SimRobot.register(_ConnectedRobot)


def _check(config: MujocoRobotConfig, descriptor: Descriptor) -> None:
    """Refuse a robot that is not what the flags ask for."""
    if config.expected_model_fingerprint not in (None, descriptor.model_fingerprint):
        raise IncompatibleModelError(
            f"The model's fingerprint is {descriptor.model_fingerprint}, not the expected_model_fingerprint "
            f"{config.expected_model_fingerprint}; run the expected profile and task, or update the flag."
        )
    if config.end_on_success and not (_HAS_EPISODE_HOOKS and descriptor.task):
        raise UnsupportedError("--robot.end_on_success needs a task and LeRobot 0.7 or later; leave it out.")
    if not config.url:
        return
    model = RobotOptions(config.robot_options().name)
    for flag, wanted, served in (
        ("profile", open_physics(model).profile.id if model.is_file else config.profile, descriptor.profile_id),
        ("task", config.task, descriptor.task or "none"),
        ("controller", config.controller, descriptor.controller),
        ("lockstep", config.lockstep or None, descriptor.capabilities.lockstep),
    ):
        if wanted not in (None, served):
            raise IncompatibleModelError(
                f"--robot.{flag} is {wanted}, but the bridge at {config.url} has {served}; "
                "leave the flag out, or start that bridge with it."
            )
