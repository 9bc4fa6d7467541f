"""What the single and the vector environment share: spaces, start states, actions and pictures."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, get_args

import mujoco
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from simrobot.adapter import Vector
from simrobot.closed_loop import ClosedLoop
from simrobot.errors import InvalidMessageError, UnsupportedError
from simrobot.mujoco.copying import copy_model
from simrobot.mujoco.randomization import Randomization
from simrobot.mujoco.rendering.cameras import CameraRig, View
from simrobot.protocol import CONTROL_RATE, MAX_IMAGE_SIDE, Camera, Quality
from simrobot.protocol.frames import Image, chosen_cameras
from simrobot.robots import RobotOptions, open_robot

CameraChoice = Sequence[str] | Mapping[str, tuple[int, int]] | None
Observation = dict[str, NDArray[Any]]
METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": CONTROL_RATE}


@dataclass(frozen=True, kw_only=True)
class EnvOptions:
    """The keyword options of every environment."""

    scene: str | Path | None = None
    """A scene's name or file. Left out, it is the task's scene, or else the robot's."""
    controller: str | None = None
    """Runs in the physics loop, and its commands become the actions."""
    policy: str | Path | None = None
    """A policy file for that controller."""
    cameras: CameraChoice = None
    """Names, or (width, height) in px by name. None is all of the robot's cameras, at their own sizes."""
    depth: bool | Sequence[str] = False
    """Whether the cameras give `depth/NAME` too, in m, or the names of those that do."""
    segmentation: bool | Sequence[str] = False
    """Likewise for `segmentation/NAME`, whose ids the env's `labels` name."""
    quality: Quality = "fast"
    """`"high"` adds shadows and smooth edges, at several times the cost."""
    randomize: bool | str | Randomization = False
    """What varies from one episode to the next, beyond the task's start: True for all, or a preset's name."""
    cad: bool = False
    """Whether to show the makers' meshes."""
    render_mode: Literal["rgb_array"] | None = None
    """With `"rgb_array"`, `render()` gives a view that follows the robot."""

    def __post_init__(self) -> None:
        if self.render_mode not in (None, *METADATA["render_modes"]):
            raise UnsupportedError(f"No render mode {self.render_mode!r}; use one of {METADATA['render_modes']}.")
        if self.quality not in get_args(Quality):
            raise InvalidMessageError(f"No quality {self.quality!r}; use one of {list(get_args(Quality))}.")


class Episodes:
    """One robot with one task, as an environment sees it. A pickled or deep copy carries on from the same state."""

    def __init__(self, robot: str | Path, task: str | Path, options: EnvOptions) -> None:
        self._arguments = (robot, task, options)
        if not task:
            raise UnsupportedError(f"An environment needs a task; `simrobot plugins` lists those of {robot}.")
        world = open_robot(
            RobotOptions(
                os.fspath(robot),
                task=os.fspath(task),
                scene=os.fspath(options.scene) if options.scene else None,
                controller=options.controller,
                policy=Path(options.policy) if options.policy else None,
                cad=options.cad,
                randomize=options.randomize,
            )
        )
        assert world.physics
        assert world.physics.task
        self.adapter = world.adapter
        self.physics = world.physics
        self.task = world.physics.task
        profile = self.physics.profile
        self.cameras = _choose(profile.cameras, options.cameras)
        names = [camera.name for camera in self.cameras]
        self._depth = chosen_cameras("depth", options.depth, names)
        self._segmentation = chosen_cameras("segmentation", options.segmentation, names)
        self._quality = options.quality
        self.rig = CameraRig(self.physics.model, profile.tints)
        self._view = View(body=profile.base)
        if self.cameras or options.render_mode:
            # PyTorch imports triton late, and crashes the process if Mesa's LLVM was loaded before triton's.
            with suppress(ImportError):
                import_module("triton")

        self._channels = profile.commands if options.controller else profile.actions
        self._low = np.array([channel.min for channel in self._channels])
        self._high = np.array([channel.max for channel in self._channels])
        self.action_space = spaces.Box(self._low.astype(np.float32), self._high.astype(np.float32))
        # Measurements can pass their channel's nominal range, so the space has no bounds.
        self.observation_space: Any = spaces.Dict(
            state=spaces.Box(-np.inf, np.inf, self.adapter.read_observation().shape, np.float64),
            task=spaces.Box(-np.inf, np.inf, (len(self.task.channels),), np.float64),
        )
        for camera in self.cameras:
            name, shape = camera.name, (camera.height, camera.width)
            self.observation_space[f"pixels/{name}"] = spaces.Box(0, 255, (*shape, 3), np.uint8)
            if name in self._depth:
                self.observation_space[f"depth/{name}"] = spaces.Box(0, np.inf, shape, np.float32)
            if name in self._segmentation:
                last_id = len(self.rig.labels) - 1
                self.observation_space[f"segmentation/{name}"] = spaces.Box(0, last_id, shape, np.int32)

    def targets(self, action: ArrayLike, *batch: int) -> Vector:
        """Check an action, or a batch of them, and bring it into range as a servo would."""
        try:
            values = np.asarray(action, dtype=np.float64)
        except (TypeError, ValueError):
            ids = [channel.id for channel in self._channels]
            raise InvalidMessageError(f"The action is not an array of numbers; give one for each of {ids}.") from None
        shape = (*batch, len(self._channels))
        if values.shape != shape:
            raise InvalidMessageError(f"The action has the shape {values.shape}; give {shape}.")
        if not np.isfinite(values).all():
            raise InvalidMessageError("The action holds NaN or an infinity; give finite numbers.")
        return self.adapter.validate_action(np.minimum(np.maximum(values, self._low), self._high))

    def pixels(self) -> Observation:
        """Every picture of the observation."""
        if not self.cameras:
            return {}
        data, effects = self.physics.data, self.physics.effects
        images = self.rig.render(data, self.cameras, effects=effects, quality=self._quality)
        depth, segmentation = self.rig.measure(data, self.cameras, self._depth, self._segmentation, effects)
        return {
            **{f"pixels/{camera.name}": image for camera, image in zip(self.cameras, images, strict=True)},
            **{f"depth/{name}": picture for name, picture in depth.items()},
            **{f"segmentation/{name}": picture for name, picture in segmentation.items()},
        }

    def overview(self) -> Image:
        return self.rig.render(self.physics.data, [self._view], effects=self.physics.effects, quality=self._quality)[0]

    def close(self) -> None:
        self.rig.close()

    def __reduce__(self) -> tuple[Any, ...]:
        # A spec and OpenGL cannot be pickled, so the copy is opened anew and then overwritten.
        physics = self.physics
        loop = self.adapter.get_memory() if isinstance(self.adapter, ClosedLoop) else None
        return Episodes, self._arguments, (physics.model, physics.data, physics.randomizer, physics.effects, loop)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        model, data, self.physics.randomizer, self.physics.effects, loop = state
        copy_model(model, self.physics.model)
        mujoco.mj_copyData(self.physics.data, self.physics.model, data)
        if isinstance(self.adapter, ClosedLoop):
            self.adapter.set_memory(loop)


def next_seed(rng: np.random.Generator) -> int:
    """A seed for an episode that was given none, small enough for the protocol."""
    return int(rng.integers(2**53))


def _choose(offered: Sequence[Camera], wanted: CameraChoice) -> list[Camera]:
    by_name = {camera.name: camera for camera in offered}
    if wanted is None:
        return list(offered)
    if isinstance(wanted, str):
        raise InvalidMessageError(f"cameras is {wanted!r}; give a list of names, such as {list(by_name)}.")
    if unknown := [name for name in wanted if name not in by_name]:
        raise InvalidMessageError(f"No camera {unknown}; use some of {list(by_name)}.")
    if not isinstance(wanted, Mapping):
        return [by_name[name] for name in dict.fromkeys(wanted)]
    try:
        return [Camera(name=name, width=width, height=height) for name, (width, height) in wanted.items()]
    except (TypeError, ValueError):
        raise InvalidMessageError(
            f"cameras is {dict(wanted)}; give each a (width, height) of integers from 1 to {MAX_IMAGE_SIDE}."
        ) from None
