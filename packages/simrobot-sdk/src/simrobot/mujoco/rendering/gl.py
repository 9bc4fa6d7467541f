"""An OpenGL context with no `MUJOCO_GL` to set. Nothing here loads a driver until it is called."""

from __future__ import annotations

import ctypes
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
_loaded_by: set[int] = set()  # the id of the process that loaded a driver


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
                context = _open(backend)
            except Exception as error:  # Each back end has exceptions of its own.
                failures.append(f"{backend}: {error}")
            else:
                _loaded_by.add(os.getpid())
                return backend, context
    advice = f"Unset MUJOCO_GL={wanted} to try the others." if wanted in backends else _ADVICE.get(sys.platform, "")
    raise UnsupportedError(f"Cameras need OpenGL, and none works here. {advice} Tried {'; '.join(failures)}")


def refuse_if_forked() -> None:
    """A driver's threads do not survive a fork, and a picture would wait for them for ever."""
    if _loaded_by - {os.getpid()}:
        raise UnsupportedError(
            "OpenGL does not work in a fork of a process that has drawn already. Start workers with multiprocessing's "
            '"spawn"; for Gymnasium\'s async mode, give vector_kwargs={"context": "spawn"}.'
        )


def describe_driver() -> str:
    """The back end and the device that draws, such as `egl, llvmpipe`."""
    backend, context = open_context()
    with context.as_current():
        gl = import_module("OpenGL.GL")
        device = gl.glGetString(gl.GL_RENDERER).decode()
    context.free()
    return f"{backend}, {device}"


def _open(backend: str) -> Context:
    with warnings.catch_warnings():
        # GLFW only warns when it has no display, and MuJoCo would then abort the process.
        warnings.filterwarnings("error", module="glfw")
        if backend == "glfw":
            import_module("glfw").init()
        elif backend == "egl":
            _check_egl()
        elif backend == "osmesa":
            ctypes.CDLL("libOSMesa.so.8")
        context: Context = import_module(f"mujoco.{backend}").GLContext(1, 1)
    return context


def _check_egl() -> None:
    """Look for a device without PyOpenGL, which binds to the first platform that it is imported for."""
    lookup = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
    lookup.restype = ctypes.c_void_p
    count = ctypes.c_int()
    if address := lookup(b"eglQueryDevicesEXT"):
        query = ctypes.CFUNCTYPE(ctypes.c_uint, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(address)
        query(0, None, ctypes.byref(count))
    if not count.value:
        raise OSError("no driver offers a device")
