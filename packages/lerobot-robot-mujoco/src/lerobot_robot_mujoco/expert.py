"""`--teleop.type=mujoco_expert`: the task's scripted expert."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from lerobot.teleoperators import TeleoperatorConfig

import simrobot
from lerobot_robot_mujoco.teleoperator import BridgeTeleoperator
from simrobot.channels import to_values, to_vector
from simrobot.errors import UnsupportedError
from simrobot.protocol import CONTROL_RATE, Descriptor, Values
from simrobot.robots import RobotOptions, open_physics
from simrobot.task import Expert

if TYPE_CHECKING:
    from simrobot.mujoco.adapter import MujocoAdapter


def make_expert(physics: MujocoAdapter) -> Expert:
    descriptor = physics.describe()
    if physics.task is None:
        raise UnsupportedError(f"An expert needs a task, and this {descriptor.profile_id} runs with none; give it one.")
    expert = physics.task.make_expert()
    if expert is None:
        raise UnsupportedError(f"The task {descriptor.task!r} has no expert; record it with mujoco_keyboard instead.")
    return expert


@TeleoperatorConfig.register_subclass("mujoco_expert")
@dataclass(kw_only=True)
class MujocoExpertConfig(TeleoperatorConfig):
    pass


class MujocoExpert(BridgeTeleoperator):
    """Starts over at each reset. In a loop faster than the expert's own rate, it repeats an action until one is due."""

    config_class = MujocoExpertConfig
    name = "mujoco_expert"

    def _prepare(self, descriptor: Descriptor, options: RobotOptions) -> None:
        self._descriptor = descriptor
        self._expert = make_expert(open_physics(replace(options, cad=False, randomize=False)))
        self._epoch: tuple[str, int] | None = None
        self._due = 0.0  # s, simulated

    def _targets(self, client: simrobot.SimRobotClient) -> Values:
        descriptor = self._descriptor
        period = 1 / CONTROL_RATE
        state = client.task()
        now = state.observation.sim_time
        epoch = state.observation.session_id, state.observation.model_epoch
        observation = to_vector(descriptor.observation_channels, state.observation.values)
        task = to_vector(descriptor.task_channels, state.values)
        if epoch != self._epoch:
            self._epoch = epoch
            self._due = now
            self._expert.reset(observation, task)
        if now >= self._due - period / 2:
            # Never more than a period ahead, so that a loop at the expert's rate gets a new action every time.
            self._due = min(max(self._due + period, now), now + period * 1.25)
            self._action = to_values(descriptor.action_channels, self._expert.act(observation, task))
        return self._action
