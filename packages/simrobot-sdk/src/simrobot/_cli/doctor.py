"""`simrobot doctor`: say what works on this machine, and how to get what does not."""

from __future__ import annotations

import platform
import subprocess
import sys
import tempfile
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import click

from simrobot.errors import SimRobotError
from simrobot.hooks import AdapterEntry, ProfileEntry
from simrobot.plugins import registry

_SCENE = """<mujoco><worldbody><geom size="0.3" rgba="1 0 0 1"/><body pos="0 0 1"><freejoint/><geom size="0.01"/>
</body></worldbody></mujoco>"""
_EXTRA = "install the SDK's extra [mujoco]"
# What each check needs, and how to get it.
_CHECKS = {
    "plugins": ("simrobot", ""),
    "physics": ("mujoco", _EXTRA),
    "cameras": ("mujoco", _EXTRA),
    "video": ("imageio_ffmpeg", _EXTRA),
    "gymnasium": ("gymnasium", _EXTRA),
    "bridge": ("simrobot_bridge", "install packages/simrobot-bridge from a clone; the name on PyPI is not ours"),
}


@click.command()
def doctor() -> int:
    """Say what works on this machine. The exit status is 1 if an installed part fails."""
    print(f"simrobot-sdk {version('simrobot-sdk')}, Python {platform.python_version()}, {platform.platform()}")
    failed = False
    for name, (module, advice) in _CHECKS.items():
        status, detail = _isolated(name) if find_spec(module) else ("absent", advice)
        failed |= status == "FAILED"
        print(f"{status:<8}{name:<11}{detail}", flush=True)
    return int(failed)


def _isolated(check: str) -> tuple[str, str]:
    """Run a check in a process of its own, so that a driver that crashes or hangs is reported too."""
    try:
        run = subprocess.run([sys.executable, "-P", "-m", __name__, check], capture_output=True, text=True, timeout=60)
    except subprocess.TimeoutExpired:
        return "FAILED", "no answer in 60 s"
    if run.returncode == 0:
        return "ok", run.stdout.strip()
    return "FAILED", run.stderr.strip().rpartition("\n")[2] or f"crashed with the status {run.returncode}"


def _plugins() -> str:
    installed = registry()
    if faults := [*(f"{name}: {why}" for name, why in installed.failures.items()), *installed.clashes()]:
        raise SimRobotError("; ".join(faults))
    robots = [entry.name for _, entry in (*installed.entries(ProfileEntry), *installed.entries(AdapterEntry))]
    return f"robots: {', '.join(sorted(robots))}"


def _physics() -> str:
    import mujoco

    model = mujoco.MjModel.from_xml_string(_SCENE)
    mujoco.mj_step(model, mujoco.MjData(model))
    return f"MuJoCo {mujoco.__version__}"


def _cameras() -> str:
    import mujoco

    from simrobot.mujoco.rendering.cameras import CameraRig, View
    from simrobot.mujoco.rendering.gl import describe_driver

    model = mujoco.MjModel.from_xml_string(_SCENE)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    red, green, _ = CameraRig(model).render(data, [View(32, 32)])[0][16, 16]
    if red <= green:
        raise SimRobotError(f"{describe_driver()} draws a wrong picture; update the driver.")
    return describe_driver()


def _video() -> str:
    import numpy as np

    from simrobot.mujoco.rendering.video import write_video

    with tempfile.TemporaryDirectory() as folder, write_video(Path(folder, "test.mp4"), 16, 16, 30) as append:
        append(np.zeros((16, 16, 3), np.uint8))
    return f"H.264 through imageio-ffmpeg {version('imageio-ffmpeg')}"


def _gymnasium() -> str:
    import gymnasium

    return f"Gymnasium {gymnasium.__version__}"


def _bridge() -> str:
    from simrobot import launch

    with launch("one-joint") as robot:
        robot.observe()
    return f"simrobot-bridge {version('simrobot-bridge')} answers on loopback"


if __name__ == "__main__":
    try:
        print(globals()[f"_{sys.argv[1]}"]())
    except SimRobotError as error:
        sys.exit(str(error))
