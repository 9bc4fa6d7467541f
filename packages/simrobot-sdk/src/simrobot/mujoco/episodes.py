"""What the single and the vector environment share: spaces, start states, actions and pictures."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from simrobot.adapter import Vector
from simrobot.errors import InvalidMessageError, UnsupportedError
from simrobot.mujoco.randomization import Fields, Randomization, Randomizer, write_all
from simrobot.mujoco.rendering.cameras import CameraRig, View
from simrobot.protocol import CONTROL_RATE, MAX_IMAGE_SIDE, Camera
from simrobot.protocol.frames import Image
from simrobot.robots import RobotOptions, open_physics

CameraChoice = Sequence[str] | Mapping[str, tuple[int, int]] | None
"""Names, or (width, height) by name. None is all of the profile's cameras, at their own sizes."""
Observation = dict[str, NDArray[Any]]
METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": CONTROL_RATE}


class Episodes:
    """One robot in one task's scene, stepped at exactly `CONTROL_RATE`."""

    def __init__(
        self,
        robot: str,
        task: str,
        cameras: CameraChoice,
        randomize: bool | Randomization,
        cad: bool,
        render_mode: str | None,
    ) -> None:
        if render_mode not in (None, *METADATA["render_modes"]):
            raise UnsupportedError(f"No render mode {render_mode!r}; use one of {METADATA['render_modes']}.")
        if not isinstance(randomize, bool | Randomization):
            raise InvalidMessageError(f"randomize is {randomize!r}; give True, False or a Randomization.")
        self.physics = physics = open_physics(RobotOptions(robot, task=task, cad=cad))
        if physics.task is None:
            raise UnsupportedError(f"An environment needs a task; `simrobot plugins` lists those of {robot}.")
        self.task, model, profile = physics.task, physics.model, physics.profile
        # A time step that does not divide the control period is shortened until it does.
        self.substeps = math.ceil(1 / CONTROL_RATE / model.opt.timestep - 1e-3)
        model.opt.timestep = 1 / (CONTROL_RATE * self.substeps)
        self.cameras = _choose(profile.cameras, cameras)
        self.randomizer = None
        if randomize:
            self.randomizer = Randomizer(model, Randomization() if randomize is True else randomize)
        self._rig = CameraRig(model, profile.tints)
        self._view = View(body=profile.base)
        if self.cameras or render_mode:
            # PyTorch imports triton late, and crashes the process if Mesa's LLVM was loaded before triton's.
            with suppress(ImportError):
                import_module("triton")

        self.action_space = spaces.Box(physics.actions.low.astype(np.float32), physics.actions.high.astype(np.float32))
        # Measurements can pass their channel's nominal range, so the space has no bounds.
        self.observation_space: Any = spaces.Dict(
            state=spaces.Box(-np.inf, np.inf, (len(profile.observations),), np.float64),
            task=spaces.Box(-np.inf, np.inf, (len(self.task.channels),), np.float64),
        )
        for camera in self.cameras:
            shape = (camera.height, camera.width, 3)
            self.observation_space[f"pixels/{camera.name}"] = spaces.Box(0, 255, shape, np.uint8)

    def start(self, seed: int) -> Fields:
        """Put `physics` in the seed's start state, and return the model's randomised fields."""
        fields = self.randomizer.draw(seed) if self.randomizer else {}
        if fields:
            write_all(self.physics.model, self.physics.data, fields)
        self.physics.reset(seed)
        return fields

    def targets(self, action: ArrayLike, *batch: int) -> Vector:
        """Check an action, or a batch of them, and bring it into range as a servo would."""
        actions = self.physics.actions
        try:
            values = np.asarray(action, dtype=np.float64)
        except (TypeError, ValueError):
            ids = [channel.id for channel in self.physics.profile.actions]
            raise InvalidMessageError(f"The action is not an array of numbers; give one for each of {ids}.") from None
        if values.shape != (*batch, len(actions.low)):
            raise InvalidMessageError(f"The action has the shape {values.shape}; give {(*batch, len(actions.low))}.")
        if not np.isfinite(values).all():
            raise InvalidMessageError("The action holds NaN or an infinity; give finite numbers.")
        return actions.saturate(np.minimum(np.maximum(values, actions.low), actions.high))

    def pixels(self) -> Observation:
        images = self._rig.render(self.physics.data, self.cameras)
        return {f"pixels/{camera.name}": image for camera, image in zip(self.cameras, images, strict=True)}

    def overview(self) -> Image:
        return self._rig.render(self.physics.data, [self._view])[0]

    def close(self) -> None:
        self._rig.close()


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
