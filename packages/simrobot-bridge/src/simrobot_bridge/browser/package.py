"""All that a tab needs to run a robot by itself: served by the bridge, or written into a static site."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from simrobot.errors import DisconnectedError, UnsupportedError
from simrobot.hooks import ControllerEntry
from simrobot.plugins import registry
from simrobot.policy import PolicyController
from simrobot.protocol import Descriptor
from simrobot.protocol.tab import Manifest
from simrobot.robots import World

if TYPE_CHECKING:
    from simrobot.mujoco.adapter import MujocoAdapter


@dataclass(frozen=True)
class Package:
    manifest: Manifest
    files: dict[str, bytes]


def physics_of(robot: World) -> MujocoAdapter:
    if robot.physics is None:
        raise UnsupportedError("A browser runs only MuJoCo robots, and this is not one; use --backend native.")
    return robot.physics


def start_state(physics: MujocoAdapter) -> list[float]:
    """The present state, for a tab to start from."""
    state = physics.get_state()
    if not np.isfinite(state).all():
        raise DisconnectedError("The start state has values that are not finite; mend the task's start().")
    return list(state.tolist())


def _sentences(physics: MujocoAdapter, starts: list[list[float]]) -> list[str]:
    """The task's sentence in each start state. It leaves the physics in the last."""
    if physics.task is None:
        return []
    sentences = []
    for start in starts:
        physics.set_state(np.array(start))
        sentences.append(physics.task.sentence(physics.read_task()))
    return sentences


def pack_robot(robot: World, descriptor: Descriptor, starts: list[list[float]], policy: Path | None) -> Package:
    """`policy` replaces the ONNX file of the descriptor's controller."""
    physics = physics_of(robot)
    from simrobot.mujoco.adapter import model_bytes
    from simrobot_bridge.viewer.geometry import scene_bytes

    entries = registry().entries(ControllerEntry, physics.profile.id)
    shipped = {entry.name: entry.policy for _, entry in entries if entry.policy}
    files = {
        "model.mjb": bytes(model_bytes(physics.model)),
        "profile.json": physics.profile.model_dump_json().encode(),
        "scene.bin": scene_bytes(physics, _sentences(physics, starts)),
    }
    if descriptor.controller is None:
        offered = {name: file for name, file in shipped.items() if file.is_file()}
        files |= {f"policy-{index}.onnx": file.read_bytes() for index, file in enumerate(offered.values())}
    elif isinstance(robot.controller, PolicyController):
        offered = {}
        files["controller.onnx"] = robot.controller.network.to_onnx()
    elif descriptor.controller in shipped:
        offered = {}
        files["controller.onnx"] = (policy or shipped[descriptor.controller]).read_bytes()
    else:
        others = f", or one that is an ONNX file: {', '.join(shipped)}" if shipped else ""
        raise UnsupportedError(
            f"The controller {descriptor.controller!r} is Python code, which a browser's physics loop cannot call; "
            f"use --backend native{others}."
        )
    manifest = Manifest(
        descriptor=descriptor,
        task_channels=list(physics.task.channels) if physics.task else [],
        starts=starts,
        policies=list(offered),
    )
    return Package(manifest, files)
