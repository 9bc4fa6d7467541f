"""The robot of a model that the child process has compiled."""

from __future__ import annotations

from pathlib import Path

import mujoco

from simrobot.mujoco.adapter import MujocoAdapter
from simrobot.robots import World
from simrobot_bridge.uploads import job


class _CompiledAdapter(MujocoAdapter):
    """Its `spec` is empty: the model is never compiled in this process."""

    def __init__(self, result: job.Result, model: mujoco.MjModel) -> None:
        self._result = result
        self._compiled = model
        super().__init__(result.profile, mujoco.MjSpec())

    def _compile(self) -> mujoco.MjModel:
        return self._compiled

    def _fingerprint(self) -> str:
        return self._result.fingerprint


def open_compiled(folder: Path, result: job.Result) -> World:
    model = mujoco.MjModel.from_binary_path(job.MODEL, {job.MODEL: (folder / job.MODEL).read_bytes()})
    physics = _CompiledAdapter(result, model)
    return World(physics, physics, posable=True)
