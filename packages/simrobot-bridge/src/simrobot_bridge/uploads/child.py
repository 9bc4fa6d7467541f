"""The child process: `python -m simrobot_bridge.uploads.child FOLDER BRIDGE_PID`."""

from __future__ import annotations

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from simrobot.errors import SimRobotError
from simrobot.importer import ImportOptions, read_zip
from simrobot.protocol.wire import parse
from simrobot.robots import RobotOptions, compose, open_robot
from simrobot_bridge.uploads import job


def main(folder: Path) -> None:
    try:
        _compile(folder)
    except ModuleNotFoundError as error:
        (folder / job.REFUSAL).write_text(f"A model needs {error.name}; install the SDK's extra [mujoco].", "utf-8")
    except SimRobotError as error:
        (folder / job.REFUSAL).write_text(str(error), "utf-8", "replace")


def _compile(folder: Path) -> None:
    request = parse(job.Request, (folder / job.REQUEST).read_bytes())
    result = _try_variant(folder, request) or _compile_model(folder, request)
    (folder / job.RESULT).write_text(result.model_dump_json(), "utf-8")


def _try_variant(folder: Path, request: job.Request) -> job.Result | None:
    """If the upload is a profile that extends a registered robot, see that the robot can be built."""
    from simrobot.importer.choice import find_variants
    from simrobot.importer.files import Archive

    with Archive(folder / job.ZIP, request.name) as archive:
        variants = find_variants(archive)
    model = request.model or next(iter(variants), "")
    if model not in variants:
        return None
    physics = open_robot(RobotOptions(model), variant=variants[model]).physics
    assert physics
    return job.Result(
        profile=physics.profile,
        fingerprint=physics.describe().model_fingerprint,
        model=model,
        models=list(variants),
        warnings=[],
        variant=variants[model],
    )


def _compile_model(folder: Path, request: job.Request) -> job.Result:
    import mujoco
    from PIL import EpsImagePlugin

    EpsImagePlugin.gs_binary = False  # Whichever library opens an image, no PostScript from an upload is run.
    options = ImportOptions(request.floating, request.self_collision, request.decompose)
    imported = read_zip(folder / job.ZIP, options, name=request.name, model=request.model, guess=True)
    physics = compose(imported.profile, imported.spec).physics
    assert physics
    assert imported.model
    # Through a buffer, because MuJoCo cannot open every path on Windows.
    compiled = np.empty(mujoco.mj_sizeModel(physics.model), np.uint8)
    mujoco.mj_saveModel(physics.model, None, compiled)
    (folder / job.MODEL).write_bytes(compiled.data)
    return job.Result(
        profile=imported.profile,
        fingerprint=physics.describe().model_fingerprint,
        model=imported.model,
        models=imported.models,
        warnings=imported.warnings,
    )


def _end_with(bridge: int) -> None:
    with suppress(psutil.Error):
        psutil.Process(bridge).wait()
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with, args=(int(sys.argv[2]),), daemon=True).start()
    main(Path(sys.argv[1]))
