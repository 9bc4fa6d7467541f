"""What the broker needs of a simulation, wherever it runs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from simrobot.adapter import Vector
from simrobot.channels import to_values, to_vector
from simrobot.errors import DisconnectedError, UnsupportedError, describe_error
from simrobot.protocol import Descriptor, Observation, TaskState
from simrobot.protocol.calls import Call, Status
from simrobot.protocol.wire import Message
from simrobot.robots import World

if TYPE_CHECKING:
    from simrobot.task import Task

Answer = Message | bytes | memoryview | None


class Runtime(Protocol):
    robot: World

    def describe(self) -> Descriptor: ...

    def status(self) -> Status | None:
        """Who is in control; `None` while no simulation is connected."""

    async def call(self, call: Call) -> Answer:
        """Answer as the call's docstring says, or raise a `ProtocolError`."""

    async def task(self) -> TaskState: ...

    def close(self) -> None: ...


def served_task(robot: World) -> Task:
    if not (robot.physics and robot.physics.task):
        raise UnsupportedError("This robot runs with no task; serve it with --task.")
    return robot.physics.task


def score(task: Task, descriptor: Descriptor, observation: Observation, channels: Vector) -> TaskState:
    """Judge one instant, given its observation and task channels."""
    measured = [channel for channel in descriptor.observation_channels if not channel.id.startswith("controller.")]
    try:
        reward, success = task.score(to_vector(measured, observation.values), channels)
        return TaskState(
            name=descriptor.task or "task",
            instruction=task.sentence(channels),
            values=to_values(descriptor.task_channels, channels),
            reward=float(reward),
            success=bool(success),
            observation=observation,
        )
    except Exception as error:
        raise DisconnectedError(f"The task's plugin raised {describe_error(error)}") from None


def served(descriptor: Descriptor, robot: World, lockstep: bool, *, in_tab: bool = False) -> Descriptor:
    """The adapter's descriptor, with the capabilities that it has behind a bridge."""
    physics = robot.physics
    has = descriptor.capabilities.model_copy(
        update={
            "lockstep": lockstep,
            "training": lockstep and bool(physics and physics.task),
            "pose": robot.posable,
        }
        | dict.fromkeys(["depth", "segmentation", "high_quality"], bool(physics and descriptor.cameras and not in_tab))
        | ({} if physics else dict.fromkeys(["cameras", "task", "view", "push"], False))
    )
    return descriptor.model_copy(update={"capabilities": has, "cameras": descriptor.cameras if physics else []})
