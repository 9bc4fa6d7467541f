"""`--teleop.type=mujoco_keyboard`: the keys and gamepad held down on the page."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lerobot.teleoperators import TeleoperatorConfig

import simrobot
from lerobot_robot_mujoco.teleoperator import BridgeTeleoperator
from simrobot.channels import at_rest
from simrobot.errors import InvalidMessageError
from simrobot.manual.steering import steer
from simrobot.protocol import Descriptor, Values
from simrobot.robots import RobotOptions

if TYPE_CHECKING:
    from lerobot_robot_mujoco.gripper_mover import GripperMover

MAX_STEP = 0.1  # s; after a stall, a held key must not make the arm jump


@TeleoperatorConfig.register_subclass("mujoco_keyboard")
@dataclass(kw_only=True)
class MujocoKeyboardConfig(TeleoperatorConfig):
    # "joint": a pair of keys for each joint. "space": the first four pairs move and tilt the gripper instead.
    arm: str = "joint"
    # The model's site or body that "space" moves.
    site: str = "gripper"
    # Give only the speeds, to be the base of LeRobot's composite teleoperator beside a leader arm.
    base_only: bool = False

    def __post_init__(self) -> None:
        if self.arm not in ("joint", "space"):
            raise InvalidMessageError(f"--teleop.arm is {self.arm!r}; use joint or space.")


class MujocoKeyboard(BridgeTeleoperator):
    """Moves its targets in simulated time, and takes them afresh from the measured pose whenever the robot stopped."""

    config_class = MujocoKeyboardConfig
    name = "mujoco_keyboard"

    def __init__(self, config: MujocoKeyboardConfig) -> None:
        super().__init__(config)
        self.config = config

    def _keys(self, descriptor: Descriptor) -> list[str]:
        return [c.id for c in descriptor.action_channels if c.stop == "zero" or not self.config.base_only]

    def _prepare(self, descriptor: Descriptor, options: RobotOptions) -> None:
        self._descriptor = descriptor
        self._epoch: tuple[str, int] | None = None
        self._time = 0.0  # s, simulated
        self._mover: GripperMover | None = None
        if self.config.arm == "space":
            from lerobot_robot_mujoco import gripper_mover

            self._mover = gripper_mover.GripperMover(options, descriptor, self.config.site)
        print("simrobot: click on the page, then hold these keys:", file=sys.stderr)
        for channel in self._keys(descriptor):
            bound = sorted((key for key in descriptor.keys if key.channel == channel), key=lambda key: -key.value)
            keys = " ".join(key.key.removeprefix("Key").removeprefix("Digit") for key in bound)
            meaning = self._mover.meanings.get(channel) if self._mover else None
            print(f"  {keys or '(none)':<8}{meaning or f'{channel} +, -'}", file=sys.stderr)

    def _targets(self, client: simrobot.SimRobotClient) -> Values:
        observation, pressed = client.observe(), client.input()
        epoch = observation.session_id, observation.model_epoch
        if epoch != self._epoch or observation.paused:
            self._held = at_rest(self._descriptor.action_channels, observation.values)
            self._epoch, self._time = epoch, observation.sim_time
        dt, self._time = min(observation.sim_time - self._time, MAX_STEP), observation.sim_time
        if self._mover:
            self._held = self._mover.steer(pressed, self._held, dt)
        else:
            self._held = steer(self._descriptor, pressed, self._held, dt)
        return self._held
