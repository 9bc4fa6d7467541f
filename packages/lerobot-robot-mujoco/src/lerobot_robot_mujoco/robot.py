"""`--robot.type=mujoco`: LeRobot's `Robot` on a simrobot bridge."""

from __future__ import annotations

import weakref
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any, ClassVar

from lerobot.robots import Robot
from lerobot.utils.errors import DeviceAlreadyConnectedError, DeviceNotConnectedError

import simrobot
from lerobot_robot_mujoco.command import find_command
from lerobot_robot_mujoco.config import MujocoRobotConfig
from lerobot_robot_mujoco.connection import attached_options, launch_bridge
from lerobot_robot_mujoco.defaults import say
from lerobot_robot_mujoco.episodes import Episodes
from simrobot.errors import IncompatibleModelError, InvalidMessageError, UnsupportedError
from simrobot.protocol import CONTROL_RATE, Values
from simrobot.protocol.frames import Frames
from simrobot_lerobot.dataset import ROBOT_TYPES
from simrobot_lerobot.provenance import Provenance

_HAS_EPISODE_HOOKS = find_spec("lerobot.robots.sim_robot") is not None  # LeRobot 0.7 and later


class MujocoRobot(Robot):
    """It opens its bridge when it is made, because LeRobot reads the features first; `connect` takes control.

    Attributes:
        options: What opens the same robot in this process.
        features: Its keys, units and cameras.
        episodes: The seed and the success of the present episode.
    """

    config_class = MujocoRobotConfig
    name = "mujoco"
    record_sent_action = True
    supports_command_hold = True
    latest: ClassVar[weakref.ref[MujocoRobot] | None] = None
    """The robot that this process made last, for a teleoperator to pair with."""

    _client: simrobot.SimRobotClient | None = None
    _control: simrobot.Control | None = None

    def __init__(self, config: MujocoRobotConfig) -> None:
        # The calibration is read below. LeRobot would read the same file, and explain a bad one less well.
        super().__init__(replace(config, calibration_dir=None))
        self.config = config
        self._command = find_command(config)
        self.episodes = Episodes(config, self._command)
        self._open()
        # LeRobot 0.6 writes the name into a dataset, and 0.7 the type.
        self.name = self.robot_type = config.robot_type or self._robot_type()
        self.cameras = self.features.cameras
        self.arm_action_prefix = "arm_" if any(key.startswith("arm_") for key in self.action_features) else ""
        MujocoRobot.latest = weakref.ref(self)

    @property
    def client(self) -> simrobot.SimRobotClient:
        """The SDK's client of the same bridge, for what LeRobot has no word for: the true pose, the task, the page."""
        return self._client or self._open()

    @property
    def observation_features(self) -> dict[str, type | tuple[int, ...]]:
        return self.features.of_observation

    @property
    def action_features(self) -> dict[str, type]:
        return self.features.of_action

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
        """Take control. A running bridge is reset only if the seed is given, or known from a replayed episode."""
        if self.is_connected:
            raise DeviceAlreadyConnectedError("The robot is connected already.")
        try:
            self._frames()  # The first picture loads OpenGL, which is slow.
            self._control = self.client.control(resume=True)
            if self.config.url and self.episodes.known_seed is not None:
                self._control.reset(self.episodes.known_seed)
            self.episodes.begin(None, self.options, self.client.observe())
        except BaseException:
            self.disconnect()
            raise
        if type(self) is MujocoRobot:
            self.__class__ = _RobotWithEpisodeHooks

    def get_observation(self) -> dict[str, Any]:
        """The state in LeRobot's units, and each camera's RGB picture, and the depths that were asked for."""
        self._connected()
        with self.episodes.keeping_finished():
            if self.episodes.is_about_to_be_recorded():
                self._start_recorded_episode()
            return self._observe()

    def send_action(self, action: dict[str, Any]) -> Values:
        """Return the targets that were applied. Keys left out hold their last target, or go to zero if speeds.

        Raises:
            InvalidMessageError: A key is unknown, or a value is no finite number.
            PausedError: A person has pressed Stop or Pause.
        """
        control = self._connected()
        with self.episodes.keeping_finished():
            targets = self.features.targets(action)
            if self._descriptor.capabilities.lockstep:
                applied = control.step(targets, rate=self._fps).result.values
            else:
                applied = control.act(targets)
            self.episodes.after_action(self.client)
        return self.features.action(applied)

    def hold(self) -> None:
        """Stop the base and keep the arm's targets. In lockstep nothing moves between actions anyway."""
        if not self._descriptor.capabilities.lockstep:
            self.send_action({})

    def start_episode(self, seed: int | None = None) -> None:
        """Go to a fresh start state: that of `seed`, or else the next of this robot's."""
        control = self._connected()
        if seed is None:
            seed = self.episodes.next_seed()
        self.episodes.begin(seed, self.options, control.reset(seed))
        say(f"new scene, from --robot.seed={seed}. {self._sentence()}".rstrip())

    @property
    def episode_ended(self) -> bool:
        return self.config.end_on_success and bool(self.episodes.current.success)

    def disconnect(self) -> None:
        """Give up control, and end the bridge if it is this robot's own. Safe to call twice."""
        if type(self) is _RobotWithEpisodeHooks:
            self.__class__ = MujocoRobot  # type: ignore[assignment]
        with ExitStack() as stack:
            if self._client:
                stack.callback(self._client.close)
            if self._control:
                stack.callback(self._control.close)
                stack.callback(self.episodes.finish)
            self._client = self._control = None

    def __del__(self) -> None:
        # Robot's would leave the bridge of a robot that never connected.
        self.disconnect()

    def _connected(self) -> simrobot.Control:
        if self._control is None:
            raise DeviceNotConnectedError("The robot is not connected; call connect() first.")
        return self._control

    def _observe(self) -> dict[str, Any]:
        frames = self._frames()
        self.episodes.after_observation(frames.observation)
        images = {key: frames.images[name] for key, name in self.features.cameras.items()}
        return {**self.features.state(frames.observation.values), **images, **self.features.depths(frames.depth)}

    def _frames(self) -> Frames:
        features = self.features
        return self.client.frames(features.sizes, depth=list(features.depth_units), quality=features.quality)

    def _start_recorded_episode(self) -> None:
        if not self.episodes.is_fresh:  # LeRobot 0.7 has called start_episode itself.
            self.start_episode()
        provenance = Provenance(
            profile=self.options.name,
            model_fingerprint=self._descriptor.model_fingerprint,
            calibration=self.features.calibration,
            quality=self.features.quality,
        )
        self.episodes.record(provenance, self._sentence())

    def _sentence(self) -> str:
        return self.client.task().instruction if self._descriptor.task else ""

    def _robot_type(self) -> str:
        """That of a dataset that is being added to, if it is one of this robot's, since LeRobot demands the same."""
        dataset = self._command.source.dataset if self._command.name == "record" else None
        if dataset and dataset.robot_type in ROBOT_TYPES.get(self._descriptor.profile_id, ()):
            return dataset.robot_type
        return self.features.robot_type

    def _open(self) -> simrobot.SimRobotClient:
        config = self.config
        source = self._command.source
        if config.url:
            client = simrobot.SimRobotClient(config.url)
        else:
            client, self.options = launch_bridge(config, source, self.episodes.first_seed)
        with ExitStack() as stack:
            stack.enter_context(client)
            self._descriptor = client.describe()
            if config.url:
                self.options = attached_options(config, self._descriptor)
            self.features = source.features(config, "--robot.", self._descriptor, self.options.name)
            if self.features.quality == "high" and not (config.quality or self._descriptor.capabilities.lockstep):
                self.features.quality = "fast"
                say(f"{source.name} has high quality, which is slow; for the same, give --robot.lockstep=true.")
            self._fps = self._command.fps or config.fps or CONTROL_RATE
            self._check()
            stack.pop_all()
        self._client = client
        return client

    def _check(self) -> None:
        config = self.config
        descriptor = self._descriptor
        if config.expected_model_fingerprint not in (None, descriptor.model_fingerprint):
            raise IncompatibleModelError(
                f"The model's fingerprint is {descriptor.model_fingerprint}, not the expected_model_fingerprint "
                f"{config.expected_model_fingerprint}; run the expected profile and task, or update the flag."
            )
        if config.end_on_success and not (_HAS_EPISODE_HOOKS and descriptor.task):
            raise UnsupportedError("--robot.end_on_success needs a task and LeRobot 0.7 or later; leave it out.")
        if descriptor.capabilities.lockstep and config.fps not in (None, self._fps):
            raise InvalidMessageError(
                f"--robot.fps is {config.fps}, but the command sends {self._fps:g} actions a second; leave it out."
            )
        if self._command.encodes_video:
            self.features.check_video_sizes("--dataset.video=false")


class _RobotWithEpisodeHooks(MujocoRobot):
    """A connected robot, which LeRobot 0.7 takes for one of its `SimRobot`s.

    LeRobot calls `start_episode` and `episode_ended` only on instances of `SimRobot`, and has no other way to ask
    for them. Before it connects such a robot, it demands an env config, and refuses remote policies that were not
    declared for that env. So this robot passes for one only from `connect` on.
    """


if _HAS_EPISODE_HOOKS:
    import_module("lerobot.robots.sim_robot").SimRobot.register(_RobotWithEpisodeHooks)
