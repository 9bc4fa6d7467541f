"""A private bridge in a child process."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Literal

from simrobot.errors import PluginError
from simrobot.mujoco.randomization import Randomization

if TYPE_CHECKING:
    from simrobot._client.client import SimRobotClient


def launch(
    name: str | os.PathLike[str],
    *,
    scene: str | os.PathLike[str] | None = None,
    task: str | os.PathLike[str] | None = None,
    controller: str | None = None,
    policy: str | os.PathLike[str] | None = None,
    cad: bool = False,
    floating: bool | None = None,
    self_collision: bool = True,
    decompose: bool = False,
    xacro_args: Sequence[str] = (),
    randomize: bool | str | Randomization = False,
    lockstep: bool = False,
    seed: int | None = None,
    backend: Literal["native", "browser"] = "native",
    port: int = 0,
) -> SimRobotClient:
    """Start a bridge that no other client finds, in a child process, and connect to it.

    The bridge ends when the client is closed, when nothing refers to the client or to a `Control` of it any more,
    or when this process ends.

    Args:
        name: A robot from `simrobot plugins`, or the path of an MJCF, URDF, xacro or profile file.
        scene: Where the robot stands, by name or path. Left out, it is the task's scene, or else the robot's.
        task: What the robot is to do, by name or path.
        controller: Runs in the physics loop. Its commands become the action channels.
        policy: A policy file for that controller.
        cad: Whether to show the makers' meshes in full. Some are downloaded once.
        floating: Whether a URDF's base is free. Left out, it is if the robot stands on wheels.
        self_collision: Whether the links of a model file collide with each other.
        decompose: Whether a model file's concave meshes collide as convex pieces, and not as their hulls.
        xacro_args: A xacro file's arguments, each as `NAME:=VALUE`.
        randomize: What varies between episodes: True for all, a preset such as `looks`, or a `Randomization`.
        lockstep: Whether time moves only when a client steps it.
        seed: Of the first start state.
        backend: Where the physics runs. With `browser`, nothing runs until a tab opens `page_url`.
        port: The bridge's port on 127.0.0.1; 0 takes any free one.

    Raises:
        PluginError: A name is unknown, or the bridge is not installed.
        IncompatibleModelError: A file is not valid, or the parts do not fit together.
        InvalidMessageError: An argument is out of range.
        UnsupportedError: The robot or the back end does not take one of the arguments.
    """
    if not entry_points(group="simrobot", name="bridge"):
        raise PluginError("launch needs the bridge; install packages/simrobot-bridge from a clone.")
    options = {
        "scene": scene,
        "task": task,
        "controller": controller,
        "policy": policy,
        "randomize": randomize or None,
        "seed": seed,
        "backend": backend,
        "port": port,
    }
    command = [sys.executable, "-P", "-m", "simrobot", "serve", f"--parent={os.getpid()}"]
    command += [f"--{option}={value}" for option, value in options.items() if value is not None]
    flags = {
        "cad": cad,
        "floating": floating,
        "no-floating": floating is not None and not floating,
        "no-self-collision": not self_collision,
        "decompose": decompose,
        "lockstep": lockstep,
    }
    command += [f"--{flag}" for flag, on in flags.items() if on]
    command += [f"--xacro-arg={assignment}" for assignment in xacro_args]
    with ExitStack() as stack:
        # In a session of its own, the bridge outlives a Ctrl-C for long enough that this process can clean up.
        child = subprocess.Popen(
            [*command, "--", os.fspath(name)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
        )
        stack.callback(_end, child)
        # Imported only now, while the child does its own imports.
        from simrobot._client.client import SimRobotClient
        from simrobot.protocol.discovery import hear_child

        assert child.stdout
        with child.stdout:
            connection = hear_child(child.stdout)
        client = SimRobotClient(connection.url, connection.token)
        client._http.on_close.push(stack.pop_all())
        return client


def _end(child: subprocess.Popen[str]) -> None:
    child.terminate()
    try:
        child.wait(1)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
