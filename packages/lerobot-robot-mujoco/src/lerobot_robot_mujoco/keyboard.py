"""`--teleop.type=mujoco_keyboard`: the keys and gamepad held down on the page."""

from __future__ import annotations

import sys
from dataclasses import dataclass

from lerobot.teleoperators import TeleoperatorConfig

import simrobot
from lerobot_robot_mujoco.teleoperator import BridgeTeleoperator
from simrobot.errors import InvalidMessageError
from simrobot.manual.driver import ManualDriver
from simrobot.protocol import Descriptor, Values
from simrobot.robots import RobotOptions


@TeleoperatorConfig.register_subclass("mujoco_keyboard")
@dataclass(kw_only=True)
class MujocoKeyboardConfig(TeleoperatorConfig):
    # "joint": a pair of keys for each joint. "space": the first four pairs move and tilt the gripper instead.
    arm: str = "joint"
    # The model's site or body that "space" moves. Left out, the one that the profile declares, or else "gripper".
    site: str | None = None
    # Give only the speeds, to be the base of LeRobot's composite teleoperator beside a leader arm.
    base_only: bool = False

    def __post_init__(self) -> None:
        if self.arm not in ("joint", "space"):
            raise InvalidMessageError(f"--teleop.arm is {self.arm!r}; use joint or space.")


class MujocoKeyboard(BridgeTeleoperator):
    """Moves its targets in simulated time. After a stop it goes on from those that the robot holds."""

    config_class = MujocoKeyboardConfig
    name = "mujoco_keyboard"

    def __init__(self, config: MujocoKeyboardConfig) -> None:
        super().__init__(config)
        self.config = config

    def _keys(self, descriptor: Descriptor) -> list[str]:
        return [c.id for c in descriptor.action_channels if c.stop == "zero" or not self.config.base_only]

    def _prepare(self, descriptor: Descriptor, options: RobotOptions) -> None:
        self._driver = ManualDriver(descriptor)
        meanings: dict[str, str] = {}
        if self.config.arm == "space":
            from lerobot_robot_mujoco.gripper_mover import GripperMover

            mover = GripperMover(options, descriptor, self.config.site)
            self._driver = ManualDriver(descriptor, mover.steer)
            meanings = mover.meanings
        print("simrobot: click on the page, then hold these keys:", file=sys.stderr)
        for channel in self._keys(descriptor):
            bound = sorted((key for key in descriptor.keys if key.channel == channel), key=lambda key: -key.value)
            keys = " ".join(key.key.removeprefix("Key").removeprefix("Digit") for key in bound)
            meaning = meanings.get(channel, f"{channel} +, -")
            print(f"  {keys or '(none)':<8}{meaning}", file=sys.stderr)

    def _targets(self, client: simrobot.SimRobotClient) -> Values:
        return self._driver.action(client.input(), client.observe())
