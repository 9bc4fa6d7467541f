"""What the two teleoperators share: each reads a bridge without a lease, and gives all of the robot's keys."""

from __future__ import annotations

from abc import abstractmethod
from contextlib import nullcontext
from typing import Any

from lerobot.teleoperators import Teleoperator, TeleoperatorConfig
from lerobot.utils.errors import DeviceAlreadyConnectedError, DeviceNotConnectedError

import simrobot
from lerobot_robot_mujoco.robot import MujocoRobot
from simrobot.lerobot_units import LeRobotUnits
from simrobot.protocol import Descriptor, Values
from simrobot.robots import RobotOptions


class BridgeTeleoperator(Teleoperator):
    """Pairs with this process's `mujoco` robot. With none (a `lekiwi_client`, say), it takes the running bridge.

    It pairs on first use, because LeRobot makes and connects robot and teleoperator in either order.
    """

    def __init__(self, config: TeleoperatorConfig) -> None:
        self._connected = False
        self._client: simrobot.SimRobotClient | None = None
        super().__init__(config)

    @abstractmethod
    def _prepare(self, descriptor: Descriptor, options: RobotOptions) -> None:
        """Get ready for this robot. `options` open the same model in this process."""

    @abstractmethod
    def _targets(self, client: simrobot.SimRobotClient) -> Values:
        """A complete action in SI units."""

    def _keys(self, descriptor: Descriptor) -> list[str]:
        return [channel.id for channel in descriptor.action_channels]

    @property
    def action_features(self) -> dict[str, type]:
        self._pair()
        return dict.fromkeys(self._given, float)

    @property
    def feedback_features(self) -> dict[str, type]:
        return {}

    @property
    def is_connected(self) -> bool:
        return self._connected

    @property
    def is_calibrated(self) -> bool:
        return True

    def calibrate(self) -> None:
        """There is no device."""

    def configure(self) -> None:
        """There is no device."""

    def send_feedback(self, feedback: dict[str, Any]) -> None:
        """There is no device."""

    def connect(self, calibrate: bool = True) -> None:
        if self.is_connected:
            raise DeviceAlreadyConnectedError(f"{self.name} is connected already.")
        if _latest_robot():  # Now if it can: preparing takes longer than a frame.
            self._pair()
        self._connected = True

    def get_action(self) -> Values:
        if not self.is_connected:
            raise DeviceNotConnectedError(f"{self.name} is not connected; call connect() first.")
        client = self._pair()
        with self._episodes.keeping_finished() if self._episodes else nullcontext():
            targets = self._targets(client)
        action = self._units.action(targets)
        return {key: action[key] for key in self._given}

    def disconnect(self) -> None:
        self._connected = False
        client, self._client = self._client, None
        if client:
            client.close()

    def _pair(self) -> simrobot.SimRobotClient:
        if self._client:
            return self._client
        robot = _latest_robot()
        client = simrobot.SimRobotClient(robot.client.url, robot.client.token) if robot else simrobot.SimRobotClient()
        try:
            descriptor = client.describe()
            own = RobotOptions(descriptor.profile_id, descriptor.task, scene=descriptor.scene)
            self._prepare(descriptor, robot.options if robot else own)
        except BaseException:
            client.close()
            raise
        self._client = client
        self._units = robot.features if robot else LeRobotUnits(descriptor)
        self._episodes = robot.episodes if robot else None
        self._given = self._keys(descriptor)
        return client


def _latest_robot() -> MujocoRobot | None:
    return MujocoRobot.latest() if MujocoRobot.latest else None
