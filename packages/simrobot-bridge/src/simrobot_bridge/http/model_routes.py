"""The routes by which the page chooses what is served: a registered robot, or a model that it uploads."""

from __future__ import annotations

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from aiohttp import web

from simrobot.errors import (
    ConflictError,
    IncompatibleModelError,
    InvalidMessageError,
    PluginError,
    ProtocolError,
    SimRobotError,
)
from simrobot.hooks import AdapterEntry, ControllerEntry, ProfileEntry, SceneEntry, TaskEntry, lazy
from simrobot.importer.limits import MAX_ZIP_BYTES
from simrobot.plugins import registry
from simrobot.protocol.view import Catalog, CatalogRobot, CatalogScene, Choice, Uploaded
from simrobot.robots import RobotOptions, World, open_robot
from simrobot_bridge.http.guard import TooLargeError, read_message
from simrobot_bridge.runtime.base import Answer
from simrobot_bridge.uploads import job

if TYPE_CHECKING:
    from simrobot_bridge.bridge import Bridge

_LOADING = asyncio.Lock()
_OPEN_COMPILED = lazy("simrobot_bridge.uploads.compiled:open_compiled")  # The bridge also runs without MuJoCo.


async def catalog(bridge: Bridge, request: web.BaseRequest) -> Answer:
    """A tab can run only MuJoCo robots, and only controllers that are an ONNX file."""
    plugins, native = registry(), bridge.backend == "native"
    robots = []
    for _, robot in [*plugins.entries(ProfileEntry), *(plugins.entries(AdapterEntry) if native else [])]:
        controllers = [entry for _, entry in plugins.entries(ControllerEntry, robot.name) if native or entry.policy]
        robots.append(
            CatalogRobot(
                name=robot.name,
                summary=robot.summary,
                tasks=[task.name for _, task in plugins.entries(TaskEntry, robot.name)],
                controllers=[entry.name for entry in controllers],
                preferred_controller=next((entry.name for entry in controllers if entry.preferred), None),
            )
        )
    scenes = [CatalogScene(name=scene.name, summary=scene.summary) for _, scene in plugins.entries(SceneEntry)]
    return Catalog(robots=sorted(robots, key=lambda robot: robot.name), scenes=scenes)


async def choose_model(bridge: Bridge, request: web.BaseRequest) -> Answer:
    choice, old = await read_message(Choice, request), bridge.options
    if RobotOptions(choice.robot).is_file:
        raise InvalidMessageError("Choose a registered robot; a model file comes by POST /upload.")
    # A robot that a profile file extends keeps that file's parameters in another scene or task.
    variant = bridge.runtime.robot.variant
    same = choice.robot == (variant.extends if variant else old.name)
    policy = old.policy if same and choice.controller == old.controller else None
    async with _loading():
        registry().robot(choice.robot)
        try:
            task, scene = _task(bridge, choice), _scene(bridge, choice.scene)
        except PluginError:
            await bridge.suspend()  # as after any other load that fails
            raise
        options = RobotOptions(choice.robot, task, choice.controller, policy, cad=same and old.cad)
        await bridge.load(replace(options, scene=scene, randomize=old.randomize), variant=variant if same else None)
    return bridge.runtime.describe()


def _task(bridge: Bridge, choice: Choice) -> str | None:
    """A request names no path. A task file that the bridge was started with stays for as long as it is chosen."""
    if choice.task is None:
        return None
    if choice.task == bridge.runtime.describe().task:
        return bridge.options.task
    return registry().task(choice.robot, choice.task).name


def _scene(bridge: Bridge, name: str | None) -> str | None:
    """The same holds for a scene file."""
    if name is None:
        return None
    if Path(name).suffix and name == bridge.runtime.describe().scene:
        return bridge.options.scene  # None where the task brings it
    return registry().scene(name).name


async def upload(bridge: Bridge, request: web.BaseRequest) -> Answer:
    """The body is a zip, and the query has the fields of `job.Request`. Of equally likely models, the first opens."""
    if request.content_type != "application/zip" or request.content_length is None:
        raise InvalidMessageError("Send a zip, with Content-Type: application/zip and its Content-Length.")
    if request.content_length > MAX_ZIP_BYTES:
        raise TooLargeError(f"The zip is over {MAX_ZIP_BYTES >> 20} MiB, the limit for an upload.")
    data = await request.content.read()
    asked = job.Request(
        name=request.query.get("name", job.ZIP)[:200],
        model=request.query.get("model"),
        floating=_flag(request, "floating"),
        self_collision=_flag(request, "selfCollision") is not False,
        decompose=bool(_flag(request, "decompose")),
    )
    result: job.Result

    async def open_upload() -> World:
        nonlocal result
        with tempfile.TemporaryDirectory(prefix="simrobot-") as name:
            await asyncio.to_thread(Path(name, job.ZIP).write_bytes, data)
            result = await job.compile_upload(Path(name), asked)
            if result.variant:
                return await asyncio.to_thread(open_robot, RobotOptions(result.model), variant=result.variant)
            world: World = await asyncio.to_thread(_OPEN_COMPILED, Path(name), result)
        return world

    async with _loading():
        await bridge.load(RobotOptions(job.ZIP), open_upload)
    descriptor = bridge.runtime.describe()
    return Uploaded(**vars(descriptor), model=result.model, models=result.models, warnings=result.warnings)


def _flag(request: web.BaseRequest, name: str) -> bool | None:
    value = request.query.get(name)
    if value not in (None, "true", "false"):
        raise InvalidMessageError(f"{name} is {value!r:.80}; give true or false, or leave it out.")
    return None if value is None else value == "true"


@asynccontextmanager
async def _loading() -> AsyncIterator[None]:
    """One load at a time, whose failure has a code on the wire."""
    if _LOADING.locked():
        raise ConflictError("Another model is still loading; wait for it.")
    async with _LOADING:
        try:
            yield
        except ProtocolError:
            raise
        except (SimRobotError, OSError) as error:
            raise IncompatibleModelError(str(error)) from None
