"""CPU time and memory at ten times the usual size, and how soon an input past its limit is refused.

Each size runs in a new process, whose start and imports are left out: as a fixed cost, they would hide any growth.
It reads the peak memory as Linux gives it.
"""

import ctypes
import gc
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

import numpy as np
import psutil
import trimesh
from report import QUICK, figure, finish, size

from simrobot import SimRobotError
from simrobot.importer.limits import MAX_TRIANGLES
from simrobot.mujoco.env import make_env, make_vec
from simrobot.mujoco.tasks.file import MAX_GOALS, MAX_OBJECTS
from simrobot.mujoco.vector_env import MAX_ENVS
from simrobot.protocol import CONTROL_RATE
from simrobot.yaml_files import MAX_BYTES
from simrobot_go2 import compare, layout

Work = Callable[[], object]
KINDS = ["block", "brick", "can", "ball", "cup", "wedge"]
IN_THE_ROOM = "{x: [-1.3, 1.8], y: [-1.6, 0.7], yaw: [-3, 3]}"


def task_file(shapes: list[str], goals: int = 1) -> Path:
    """A room with these objects all round, and goals to lift them."""
    objects = ", ".join(f"o{index}: {{{shape}, at: {IN_THE_ROOM}}}" for index, shape in enumerate(shapes))
    lifts = ", ".join(f"{{say: Lift it., success: [{{lifted: o{index % len(shapes)}}}]}}" for index in range(goals))
    path = Path("task.yaml")
    path.write_text(f"{{formatVersion: 1, scene: room, objects: {{{objects}}}, goals: [{lifts}]}}")
    return path


def built_in(count: int) -> list[str]:
    return [f"use: {KINDS[index % len(KINDS)]}" for index in range(count)]


def ball_file(name: str, triangles: int, radius: float = 0.02) -> str:
    side = round((triangles / 4) ** 0.5)
    trimesh.creation.uv_sphere(radius, count=(side, side)).export(name)
    return f"mesh: {name}"


def opening(path: Path) -> Work:
    return lambda: make_env("lekiwi", path, cameras=[]).reset(seed=0)


# Each of these prepares an input of the given size, and returns the work on it.


def objects(count: int) -> Work:
    return opening(task_file(built_in(count)))


def goals(count: int) -> Work:
    return opening(task_file(built_in(10), count))


def mesh_files(count: int) -> Work:
    return opening(task_file([ball_file(f"{index}.stl", 2000, 0.02 + index / 1e4) for index in range(count)]))


def mesh_copies(count: int) -> Work:
    return opening(task_file([ball_file("ball.stl", 10_000)] * count))


def triangles(count: int) -> Work:
    return opening(task_file([ball_file("ball.stl", count)]))


def envs(count: int) -> Work:
    def work() -> None:
        batch = make_vec("so101", "pick-place", num_envs=count, cameras=[])
        batch.reset(seed=0)
        for _ in range(10):
            batch.step(batch.action_space.sample())

    return work


def episodes(count: int) -> Work:
    def work() -> None:
        env = make_env("so101", "pick-place", cameras=[], randomize=True)
        for seed in range(count):
            env.reset(seed=seed)
            env.step(env.action_space.sample())

    return work


def go2_log(duration: int) -> Work:
    times = np.arange(0, duration, 0.02)
    angles = layout.HOME + 0.2 * np.sin(3 * times)[:, None]
    np.savez("log.npz", time=times, target=angles, measured=np.roll(angles, 2, axis=0))
    return lambda: compare.compare(compare.Log.load(Path("log.npz")), "fitted", kp=20, kd=1.5)


GROWTH = [
    ("Opening a room with {} loose objects", objects, 30),
    ("Opening a task with {} goals", goals, 10),
    ("Opening a task with {} mesh files", mesh_files, 5),
    ("Opening a task with {} copies of a mesh", mesh_copies, 5),
    ("Opening a task with a mesh of {} triangles", triangles, 20_000),
    ("A vector env of {}: opening, a reset and 10 steps", envs, 32),
    ("Starting {} randomised episodes", episodes, 50),
    ("Comparing a Go2 log of {} s", go2_log, 15),
]


def cost(prepare: Callable[[int], Work], count: int) -> tuple[float, float]:
    """The CPU time in s, and the memory in MB that the work adds at its peak."""
    prepare(1000 if prepare is triangles else 1)()  # for the imports
    work = prepare(count)
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or the work would fill memory that was freed, and seem to need none
    Path("/proc/self/clear_refs").write_text("5")  # Linux forgets the peak so far.
    before, start = psutil.Process().memory_info().rss, time.process_time()
    work()
    taken = time.process_time() - start
    return taken, (1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1e6


def cost_in_a_child(prepare: Callable[[int], Work], count: int) -> tuple[float, float]:
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(cost, (prepare, count))


def growth() -> None:
    for name, prepare, usual in GROWTH:
        usual = max(usual // 5, 1) if QUICK else usual
        small, large = cost_in_a_child(prepare, usual), cost_in_a_child(prepare, 10 * usual)
        title = name.format(f"{10 * usual:,}")
        figure(f"{title} (baseline: {usual:,})", large[0], "s", baseline=small[0])
        figure("The same: memory added", large[1], "MB", baseline=small[1])


def crowded_room() -> None:
    """The expert fetches one of the objects."""
    for count, target in [(30, 10), (300, None)]:
        env = make_env("lekiwi", task_file(built_in(count)), cameras=[])
        expert = env.unwrapped.task.make_expert()
        steps, is_over = size(600 if target else 150), False
        seen, _ = env.reset(seed=0)
        expert.reset(seen["state"], seen["task"])
        start = time.perf_counter()
        for _ in range(steps):
            if is_over:
                seen, _ = env.reset()
                expert.reset(seen["state"], seen["task"])
            seen, _, terminated, truncated, _ = env.step(expert.act(seen["state"], seen["task"]))
            is_over = terminated or truncated
        speed = steps / CONTROL_RATE / (time.perf_counter() - start)
        figure(f"A room with {count} loose objects, under the expert", speed, "x real time", at_least=target)


def too_many_triangles() -> Work:
    count = MAX_TRIANGLES + 1
    with Path("heavy.stl").open("wb") as file:
        file.write(bytes(80) + count.to_bytes(4, "little"))
        file.truncate(84 + 50 * count)
    return opening(task_file(["mesh: heavy.stl"]))


def too_long_a_file() -> Work:
    Path("long.yaml").write_text("# " + "x" * MAX_BYTES)
    return opening(Path("long.yaml"))


def refusals() -> None:
    for name, prepare in [
        (f"{MAX_OBJECTS + 1} objects", lambda: objects(MAX_OBJECTS + 1)),
        (f"{MAX_GOALS + 1} goals", lambda: goals(MAX_GOALS + 1)),
        (f"a task file over {MAX_BYTES >> 10} KiB", too_long_a_file),
        (f"a mesh of {MAX_TRIANGLES + 1:,} triangles", too_many_triangles),
        (f"{MAX_ENVS + 1:,} envs", lambda: envs(MAX_ENVS + 1)),
        (f"a Go2 log over {compare.MAX_SECONDS:,} s", lambda: go2_log(compare.MAX_SECONDS + 1)),
    ]:
        work = prepare()
        start = time.process_time()
        try:
            work()
        except SimRobotError as refusal:
            figure(f"Refusing {name}", time.process_time() - start, "s")
            print(f"    {refusal}")
        else:
            sys.exit(f"Nothing refused {name}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        growth()
        crowded_room()
        refusals()
    finish()
