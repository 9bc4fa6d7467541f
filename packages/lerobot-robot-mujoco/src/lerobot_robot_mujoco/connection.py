"""Opens the robot's bridge, or attaches to a running one, and refuses one that is not what the flags ask for."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import simrobot
from lerobot_robot_mujoco.config import MujocoRobotConfig
from lerobot_robot_mujoco.defaults import Source, say
from simrobot.errors import IncompatibleModelError
from simrobot.protocol import Descriptor
from simrobot.robots import RobotOptions, open_physics


def launch_bridge(config: MujocoRobotConfig, source: Source, seed: int) -> tuple[simrobot.SimRobotClient, RobotOptions]:
    """Start a private bridge. The options open the same robot in this process."""
    options = config.with_model_flags(source.options(config, "--robot."))
    options = replace(options, controller=config.controller)
    client = simrobot.launch(**vars(options), lockstep=config.lockstep, seed=seed)
    say(f"--robot.seed={seed}; watch and steer at {client.page_url}")
    return client, options


def attached_options(config: MujocoRobotConfig, descriptor: Descriptor) -> RobotOptions:
    """The options that open the robot of a running bridge in this process. Its files are known only from the flags."""
    options = Source().options(config, "--robot.")
    profile_id = config.profile
    if config.profile and options.is_file:
        profile_id = open_physics(RobotOptions(options.name)).profile.id
    for flag, wanted, served in (
        ("profile", profile_id, descriptor.profile_id),
        ("task", _stem(config.task), _stem(descriptor.task or "none")),
        ("scene", _stem(config.scene), _stem(descriptor.scene)),
        ("controller", config.controller, descriptor.controller),
        ("lockstep", config.lockstep or None, descriptor.capabilities.lockstep),
    ):
        if wanted not in (None, served):
            raise IncompatibleModelError(
                f"--robot.{flag} is {wanted}, but the bridge at {config.url} has {served}; "
                "leave the flag out, or start that bridge with it."
            )
    return RobotOptions(
        options.name if config.profile else descriptor.profile_id,
        task=options.task if config.task else descriptor.task,
        scene=options.scene or descriptor.scene,
    )


def _stem(name: str | None) -> str | None:
    """A bridge does not tell the folder of a task's or a scene's file."""
    return Path(name).stem if name else None
