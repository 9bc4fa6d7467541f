"""Runs the child process within limits on its time and memory. The two sides share only a folder of plain files."""

from __future__ import annotations

import asyncio
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from simrobot.errors import IncompatibleModelError
from simrobot.profile import Profile, Variant
from simrobot.protocol.wire import Message, parse

MAX_SECONDS = 120
MAX_SECONDS_TO_DECOMPOSE = 900
MAX_MEMORY = 8 * 2**30  # bytes, which is enough for the importer's limit on triangles
_POLL = 0.05  # s

ZIP, REQUEST, RESULT, REFUSAL, MODEL = "upload.zip", "request.json", "result.json", "refusal.txt", "model.mjb"


class Request(Message):
    """`name` is the user's own for the zip or folder, and `model` a path within it."""

    name: str
    model: str | None
    floating: bool | None
    self_collision: bool
    decompose: bool


class Result(Message):
    """What goes with the compiled model. With a `variant` there is none, since the robot is a registered one."""

    profile: Profile
    fingerprint: str
    model: str
    models: list[str]
    warnings: list[str]
    variant: Variant | None = None


async def compile_upload(folder: Path, request: Request) -> Result:
    """Compile the `ZIP` in `folder` to a `MODEL` there.

    Raises:
        IncompatibleModelError: The model is refused, passes a limit, or crashes MuJoCo.
    """
    (folder / REQUEST).write_text(request.model_dump_json(), "utf-8")
    command = [sys.executable, "-P", "-m", "simrobot_bridge.uploads.child", str(folder), str(os.getpid())]
    # In a session of its own, it does not hear a Ctrl-C that is meant for the bridge.
    child = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, start_new_session=True)
    try:
        await _watch(child, request)
    finally:
        for process in _family(child):
            with suppress(psutil.Error):
                process.kill()
        child.wait()
    if (folder / REFUSAL).exists():
        raise IncompatibleModelError((folder / REFUSAL).read_text("utf-8"))
    if child.returncode:
        raise IncompatibleModelError(
            f"Reading {request.name} crashed (status {child.returncode}); leave out parts of it to find the cause."
        )
    return parse(Result, (folder / RESULT).read_bytes())


async def _watch(child: psutil.Popen, request: Request) -> None:
    seconds = MAX_SECONDS_TO_DECOMPOSE if request.decompose else MAX_SECONDS
    deadline = time.monotonic() + seconds
    remedy = "the limit for an upload; simplify it, or give its path to `simrobot serve`."
    while child.poll() is None:
        if time.monotonic() > deadline:
            raise IncompatibleModelError(f"{request.name} takes over {seconds:g} s to compile, {remedy}")
        with suppress(psutil.Error):  # It may just have ended.
            if sum(process.memory_info().rss for process in _family(child)) > MAX_MEMORY:
                raise IncompatibleModelError(f"{request.name} needs over {MAX_MEMORY >> 20} MiB to compile, {remedy}")
        await asyncio.sleep(_POLL)


def _family(child: psutil.Popen) -> list[psutil.Process]:
    """On Windows, a virtual environment's `python` starts the real one as its own child."""
    try:
        return [child, *child.children(recursive=True)]
    except psutil.Error:
        return []
