"""An OpenGL context with no `MUJOCO_GL` to set. Nothing here loads a driver until it is called."""

from __future__ import annotations

import os
import sys
import threading
import warnings
from contextlib import AbstractContextManager
from importlib import import_module
from typing import Protocol

from simrobot.errors import UnsupportedError

_ADVICE = {
    "linux": "Install Mesa: `apt install libegl1 libgl1 libegl-mesa0 libgl1-mesa-dri` on Debian or Ubuntu, "
    "`dnf install mesa-libEGL mesa-libGL mesa-dri-drivers` on Fedora.",
    "win32": "Install your graphics card's driver, or Mesa's opengl32.dll.",
}
_BACKENDS = {"linux": ["egl", "glfw", "osmesa"], "darwin": ["cgl", "glfw"]}
_lock = threading.Lock()


class Context(Protocol):
    def as_current(self) -> AbstractContextManager[None]: ...

    def free(self) -> None: ...


def open_context() -> tuple[str, Context]:
    """Return the name of the first back end that works, and a new context of it. `MUJOCO_GL` names the one to use."""
    backends = _BACKENDS.get(sys.platform, ["glfw"])
    wanted = os.environ.get("MUJOCO_GL", "").lower().strip()
    if wanted in {"disable", "disabled", "off", "false", "0"}:
        raise UnsupportedError(f"Cameras need OpenGL, which MUJOCO_GL={wanted} turns off; unset it.")
    failures = []
    with _lock:
        for backend in [wanted] if wanted in backends else backends:
            try:
                return backend, _open(backend)
            except Exception as error:  # PyOpenGL reports a missing library with whatever exception comes first.
                failures.append(f"{backend}: {str(error).strip().partition(chr(10))[0]}")
    advice = f"Unset MUJOCO_GL={wanted} to try the others." if wanted in backends else _ADVICE.get(sys.platform, "")
    raise UnsupportedError(f"Cameras need OpenGL, and none works here. {advice} Tried {'; '.join(failures)}")


def _open(backend: str) -> Context:
    fresh, platform = "OpenGL" not in sys.modules, os.environ.get("PYOPENGL_PLATFORM")
    try:
        module = import_module(f"mujoco.{backend}")
        with warnings.catch_warnings():
            # GLFW only warns when it has no display, and MuJoCo would then abort the process.
            warnings.filterwarnings("error", module="glfw")
            context: Context = module.GLContext(1, 1)
        return context
    except Exception:
        if fresh:
            # PyOpenGL binds to one platform when it is imported, so the next back end needs it imported anew.
            for name in [n for n in sys.modules if n.startswith(("OpenGL", "mujoco.egl", "mujoco.osmesa"))]:
                del sys.modules[name]
            if platform is None:
                os.environ.pop("PYOPENGL_PLATFORM", None)
        raise
