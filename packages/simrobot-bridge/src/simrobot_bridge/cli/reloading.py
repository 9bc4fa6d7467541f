"""Loads the task and the scene again whenever one of their files is saved."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from pathlib import Path

from simrobot.errors import SimRobotError
from simrobot.robots import open_robot
from simrobot_bridge.bridge import Bridge

_POLL = 0.3  # s


async def reload_on_save(bridge: Bridge) -> None:
    """A file with a mistake leaves the old world running. The terminal and the page then show the mistake."""
    while True:
        runtime = bridge.runtime
        physics = runtime.robot.physics
        parts = (physics.scene, physics.task) if physics else ()
        files = [file for part in parts if part for file in part.files]
        await _wait_for_save(bridge, files)
        # A program in control may be recording, and must not lose its episode to an edit.
        while (status := runtime.status()) and status.owner == "external" and bridge.runtime is runtime:
            await asyncio.sleep(_POLL)
        if bridge.runtime is runtime:
            await _reload(bridge)


async def _wait_for_save(bridge: Bridge, files: Sequence[Path]) -> None:
    """Until a file has changed and the editor has finished with it, or another model is served."""
    runtime = bridge.runtime
    loaded = last = _versions(files)
    while bridge.runtime is runtime:
        await asyncio.sleep(_POLL)
        present = _versions(files)
        if present != loaded and present == last:
            return
        last = present


def _versions(files: Sequence[Path]) -> list[tuple[int, int] | None]:
    versions: list[tuple[int, int] | None] = []
    for file in files:
        try:
            stat = file.stat()
            versions.append((stat.st_mtime_ns, stat.st_size))
        except OSError:  # Many editors save by putting a new file in the old one's place.
            versions.append(None)
    return versions


async def _reload(bridge: Bridge) -> None:
    options = bridge.options
    try:
        world = await asyncio.to_thread(open_robot, options, variant=bridge.runtime.robot.variant)
        if bridge.options is options:
            await bridge.load(options, lambda: asyncio.sleep(0, world))
            print("Loaded the saved file.", flush=True)
    except SimRobotError as error:
        bridge.file_fault = error
        print(f"simrobot: {error}", flush=True)
