"""`simrobot go2 video`: a scripted run, with three pushes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from simrobot.commands import FILE
from simrobot_go2.cli import options

if TYPE_CHECKING:
    import mujoco

    from simrobot_go2.simulation import Setup

FPS = 25
SCRIPT = (  # from this time in s, this command
    (0.0, (0, 0, 0, 0)),
    (1.0, (0, 0, 0, 1)),
    (5.0, (0.5, 0, 0, 1)),
    (12.0, (1.0, 0, 0, 1)),
    (14.0, (0.4, 0, 1.2, 1)),
    (16.5, (0, 0.4, 0, 1)),
    (18.0, (0, 0, 0, 0)),
)
PUSHES = ((2.5, 0.0), (6.5, 90.0), (9.5, 225.0))  # s, and degrees from world X
DURATION = 20.0  # s
_ARROW_SHOWN = 0.4  # s


@click.command()
@options.setup_options
@options.seed_option
@click.option("--output", type=FILE, help="A new MP4 file.  [default: go2-CONTROLLER.mp4]")
@click.option("--impulses", type=options.Number(0, 1000), nargs=len(PUSHES), default=(20, 25, 30), help="In N·s.")
@click.option("--duration", type=options.Number(0.1, 600), default=DURATION, metavar="SECONDS")
@click.option("--size", type=click.IntRange(16, 4096), nargs=2, default=(640, 360), metavar="WIDTH HEIGHT")
@click.option("--cad", is_flag=True, help="Show Unitree's meshes.")
def video(
    setup: Setup,
    seed: int,
    output: Path | None,
    impulses: Sequence[float],
    duration: float,
    size: Sequence[int],
    cad: bool,
) -> None:
    """Film a controller as it stands, trots, walks, is pushed three times, turns and stops."""
    if any(side % 2 for side in size):
        raise click.UsageError("--size needs even numbers.")
    path = output or Path(f"go2-{setup.controller}.mp4")
    options.check_outputs(path)
    fell_at = film(setup, path, impulses, duration, size, cad=cad, seed=seed)
    print(f"Wrote {path}." + (f" The robot fell at {fell_at:.1f} s." if fell_at else ""))


def film(
    setup: Setup,
    path: Path,
    impulses: Sequence[float],
    duration: float,
    size: Sequence[int],
    *,
    cad: bool = False,
    seed: int = 0,
) -> float | None:
    """Write the video, and give the time at which the robot first fell, if it did."""
    import mujoco
    import numpy as np
    from tqdm import trange

    from simrobot.mujoco.rendering.cameras import CameraRig, View
    from simrobot.mujoco.rendering.video import write_video
    from simrobot.profile import Profile
    from simrobot_go2.cad import swap_in
    from simrobot_go2.plant import PROFILE
    from simrobot_go2.simulation import Simulation, to_steps

    controller = setup.make_controller()
    spec = setup.conditions.build()
    if cad:
        swap_in(spec)
    _add_arrow(spec)
    sim = Simulation(controller, setup.conditions, seed, spec=spec)
    pushes = {to_steps(time): (impulse, angle) for (time, angle), impulse in zip(PUSHES, impulses, strict=True)}
    fell_at = None
    pushed_at = -math.inf
    towards = 0.0
    width, height = size
    rig = CameraRig(sim.model, Profile.load(PROFILE).tints)
    with closing(rig), write_video(path, width, height, FPS) as append:
        for _ in trange(max(1, round(duration * FPS)), unit="frame", leave=False, disable=None):
            command = np.array([command for start, command in SCRIPT if start <= sim.time][-1], dtype=np.float64)
            for _ in range(to_steps(1 / FPS)):
                if (push := pushes.get(sim.steps)) and push[0]:
                    sim.push(*push)
                    pushed_at = sim.time
                    towards = math.radians(push[1])
                sim.step(command)
                fell_at = fell_at or (sim.time if sim.fallen else None)
            x, y, z = sim.data.qpos[:3].tolist()
            sim.data.mocap_pos[0] = (x, y, z if sim.time - pushed_at < _ARROW_SHOWN else -10)
            sim.data.mocap_quat[0] = (math.cos(towards / 2), 0, 0, math.sin(towards / 2))
            mujoco.mj_kinematics(sim.model, sim.data)
            view = View(width, height, lookat=(x, y, 0.2), distance=1.5, azimuth=115, elevation=-15)
            status = {f"controller.{name}": value for name, value in sim.status.items()}
            append(rig.render(sim.data, [view], status)[0])
    return fell_at


def _add_arrow(spec: mujoco.MjSpec) -> None:
    """A marker that points along its X axis at its origin, and touches nothing."""
    from simrobot_go2.visuals import add_part

    spec.add_material(name="push", rgba=(0.95, 0.8, 0.1, 1))
    spec.add_mesh(name="tip", scale=(0.045, 0.045, 0.05)).make_cone(nedge=16, radius=0)
    arrow = spec.worldbody.add_body(name="push", mocap=True, pos=(0, 0, -10))
    add_part(arrow, "shaft", "cylinder", "push", 0.016, fromto=(-0.68, 0, 0, -0.42, 0, 0))
    add_part(arrow, "tip", "mesh", "push", meshname="tip", pos=(-0.38, 0, 0), quat=(1, 0, 1, 0))
