"""Takes pictures on a thread of its own, from a copy of the state, so that the physics never waits for one."""

from __future__ import annotations

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from simrobot.adapter import Vector
from simrobot.errors import ConflictError, DisconnectedError, InvalidMessageError, UnsupportedError
from simrobot.protocol import Camera, FramesHeader, Observation
from simrobot.protocol.frames import pack

if TYPE_CHECKING:
    from simrobot.mujoco.adapter import MujocoAdapter
    from simrobot.mujoco.rendering.cameras import CameraRig

MAX_WAITING = 32
MAX_PIXELS = 2**25  # in one request


def check_cameras(physics: MujocoAdapter | None, cameras: list[Camera]) -> MujocoAdapter:
    if not (physics and physics.profile.cameras):
        raise UnsupportedError("This robot has no cameras.")
    known = [camera.name for camera in physics.profile.cameras]
    names = [camera.name for camera in cameras]
    if not set(names) <= set(known) or len(set(names)) < len(names):
        raise InvalidMessageError(f"Cannot take pictures with {names}; name each of {known} at most once.")
    if sum(camera.width * camera.height for camera in cameras) > MAX_PIXELS:
        raise InvalidMessageError(f"One request may have {MAX_PIXELS:,} pixels; ask for fewer or smaller pictures.")
    return physics


class CameraWorker:
    def __init__(self, physics: MujocoAdapter | None) -> None:
        self._physics = physics
        self._thread = ThreadPoolExecutor(1, "camera_worker")
        self._rig: CameraRig | None = None
        self._waiting = 0
        self._closed = False
        self.has_started = False
        """Whether a picture was ordered before."""

    async def capture(self, observation: Observation, cameras: list[Camera]) -> memoryview:
        """`observation` is that of the present state."""
        physics = check_cameras(self._physics, cameras)
        if self._closed:
            raise DisconnectedError("This model was closed; describe the robot again.")
        if self._waiting >= MAX_WAITING:
            raise ConflictError(f"{MAX_WAITING} pictures are waiting to be drawn; ask again later.")
        header = FramesHeader(observation=observation, cameras=cameras)
        self.has_started = True
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(self._draw, physics, physics.get_state(), header))
        finally:
            self._waiting -= 1

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._thread.submit(lambda: self._rig.close() if self._rig else None)
            self._thread.shutdown(wait=False)

    def _draw(self, physics: MujocoAdapter, state: Vector, header: FramesHeader) -> memoryview:
        import mujoco

        from simrobot.mujoco.adapter import STATE
        from simrobot.mujoco.rendering.cameras import CameraRig

        if self._closed:
            raise DisconnectedError("This model was closed; describe the robot again.")
        if self._rig is None:
            self._rig, self._data = CameraRig(physics.model, physics.profile.tints), mujoco.MjData(physics.model)
        mujoco.mj_setState(physics.model, self._data, state, STATE)
        mujoco.mj_fwdKinematics(physics.model, self._data)
        return pack(header, self._rig.render(self._data, header.cameras, header.observation.values, physics.effects))
