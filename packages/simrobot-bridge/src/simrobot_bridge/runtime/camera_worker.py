"""Takes pictures on a thread of its own, from a copy of the state, so that the physics never waits for one."""

from __future__ import annotations

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from simrobot.adapter import Vector
from simrobot.errors import ConflictError, DisconnectedError, InvalidMessageError, UnsupportedError
from simrobot.protocol import FramesHeader, Observation
from simrobot.protocol.calls import Capture
from simrobot.protocol.frames import chosen_cameras, pack

if TYPE_CHECKING:
    from simrobot.mujoco.adapter import MujocoAdapter
    from simrobot.mujoco.rendering.cameras import CameraRig

MAX_WAITING = 32
MAX_PIXELS = 2**25  # in one request


def check_order(physics: MujocoAdapter | None, order: Capture) -> MujocoAdapter:
    if not (physics and physics.profile.cameras):
        raise UnsupportedError("This robot has no cameras.")
    known = [camera.name for camera in physics.profile.cameras]
    names = [camera.name for camera in order.cameras]
    if not set(names) <= set(known) or len(set(names)) < len(names):
        raise InvalidMessageError(f"Cannot take pictures with {names}; name each of {known} at most once.")
    chosen_cameras("depth", order.depth, names)
    chosen_cameras("segmentation", order.segmentation, names)
    pixels = {camera.name: camera.width * camera.height for camera in order.cameras}
    drawn = sum(pixels.values()) * (4 if order.quality == "high" else 1)
    drawn += sum(pixels[name] for name in [*order.depth, *order.segmentation])
    if drawn > MAX_PIXELS:
        raise InvalidMessageError(f"One request may draw {MAX_PIXELS:,} pixels; ask for fewer or smaller pictures.")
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

    async def capture(self, observation: Observation, order: Capture) -> memoryview:
        """`observation` is that of the present state."""
        physics = check_order(self._physics, order)
        if self._closed:
            raise DisconnectedError("This model was closed; describe the robot again.")
        if self._waiting >= MAX_WAITING:
            raise ConflictError(f"{MAX_WAITING} pictures are waiting to be drawn; ask again later.")
        self.has_started = True
        self._waiting += 1
        try:
            drawing = self._thread.submit(self._draw, physics, physics.get_state(), observation, order)
            return await asyncio.wrap_future(drawing)
        finally:
            self._waiting -= 1

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._thread.submit(lambda: self._rig.close() if self._rig else None)
            self._thread.shutdown(wait=False)

    def _draw(self, physics: MujocoAdapter, state: Vector, observation: Observation, order: Capture) -> memoryview:
        import mujoco

        from simrobot.mujoco.adapter import STATE
        from simrobot.mujoco.rendering.cameras import CameraRig

        if self._closed:
            raise DisconnectedError("This model was closed; describe the robot again.")
        if self._rig is None:
            self._rig, self._data = CameraRig(physics.model, physics.profile.tints), mujoco.MjData(physics.model)
        mujoco.mj_setState(physics.model, self._data, state, STATE)
        mujoco.mj_fwdKinematics(physics.model, self._data)
        rig, effects = self._rig, physics.effects
        images = rig.render(self._data, order.cameras, observation.values, effects, order.quality)
        depth, segmentation = rig.measure(self._data, order.cameras, order.depth, order.segmentation, effects)
        header = FramesHeader(
            observation=observation,
            cameras=order.cameras,
            depth=list(depth),
            segmentation=list(segmentation),
            intrinsics={c.name: found for c in order.cameras if c.name in depth and (found := rig.intrinsics(c))},
            labels=rig.labels if segmentation else [],
        )
        return pack(header, [*images, *depth.values(), *segmentation.values()])
