"""From a model file to its first observation, and how time and memory grow with the model.

Each run is a new process, as a user's is. The SO-101 files come from the folder in SIMROBOT_ASSETS.
"""

import copy
import json
import os
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from xml.etree import ElementTree

from report import QUICK, figure, finish

from simrobot.mujoco.rendering.cameras import CameraRig, View
from simrobot.robots import RobotOptions, open_physics

RUNS = 1 if QUICK else 3
SERVED = """
import sys, time, simrobot
with simrobot.launch(sys.argv[1]) as robot:
    robot.observe()
    print(time.monotonic())
"""
BARE = """
import sys, time, mujoco
model = mujoco.MjModel.from_xml_path(sys.argv[1])
mujoco.mj_forward(model, mujoco.MjData(model))
print(time.monotonic())
"""
# Python's start-up is left out: as a fixed cost, it would make any growth look slower than it is.
GROWTH = """
import json, pathlib, re, sys, time
import mujoco, psutil, simrobot.importer.loader
from simrobot.plugins import registry
from simrobot.robots import RobotOptions, open_physics
registry()
before, start = psutil.Process().memory_info().rss, time.process_time()
LOAD
peak = 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
print(json.dumps([time.process_time() - start, (peak - before) / 2**20, int(model.nmeshface)]))
"""
LOAD_OURS = """
physics = open_physics(RobotOptions(sys.argv[1]))
model, _, _ = physics.model, physics.describe(), physics.read_observation()
"""
LOAD_BARE = """
model = mujoco.MjModel.from_xml_path(sys.argv[1])
mujoco.mj_forward(model, mujoco.MjData(model))
"""


def run(script: str, model: Path) -> str:
    return subprocess.run([sys.executable, "-c", script, model], check=True, stdout=subprocess.PIPE, text=True).stdout


def seconds(script: str, model: Path) -> float:
    """The median time from starting Python to the instant that the script prints."""
    times = []
    for _ in range(RUNS):
        start = time.monotonic()
        times.append(float(run(script, model)) - start)
    return sorted(times)[RUNS // 2]


def arms(urdf: Path, count: int, folder: Path) -> Path:
    """`count` arms side by side on one root. Each has meshes of its own, so that nothing can be shared."""
    source, robot = ElementTree.parse(urdf).getroot(), ElementTree.Element("robot", name="arms")
    robot.extend(source.findall("material"))
    # So that bare MuJoCo builds the same model as the importer.
    ElementTree.SubElement(
        ElementTree.SubElement(robot, "mujoco"), "compiler", discardvisual="false", fusestatic="false"
    )
    for arm in range(count):
        shutil.copytree(urdf.parent / "assets", folder / f"{arm}/assets", copy_function=shutil.copyfile)
        for mesh in sorted((folder / f"{arm}/assets").iterdir()):
            with mesh.open("r+b") as file:
                file.write(struct.pack("i", arm))  # in the STL's free-text header
            mesh.rename(mesh.with_stem(f"{mesh.stem}{arm}"))  # Bare MuJoCo tells meshes apart by their names.
        for part in copy.deepcopy(source.findall("link") + source.findall("joint")):
            part.set("name", f"{arm} {part.get('name')}")
            for end in part.findall("parent") + part.findall("child"):
                end.set("link", f"{arm} {end.get('link')}")
            for shape in part.iter("mesh"):
                shape.set("filename", f"{arm}/{shape.get('filename').removesuffix('.stl')}{arm}.stl")
            robot.append(part)
        if arm:
            mount = ElementTree.SubElement(robot, "joint", name=f"mount {arm}", type="fixed")
            ElementTree.SubElement(mount, "parent", link="0 base_link")
            ElementTree.SubElement(mount, "child", link=f"{arm} base_link")
            ElementTree.SubElement(mount, "origin", xyz=f"0 {0.3 * arm} 0")
    ElementTree.ElementTree(robot).write(folder / "arms.urdf")
    return folder / "arms.urdf"


def cost(urdf: Path, count: int) -> list[list[float]]:
    """For the importer, then bare MuJoCo: the least CPU time (s), the least peak memory (MiB), and the triangles."""
    with tempfile.TemporaryDirectory() as folder:
        model, costs = arms(urdf, count, Path(folder)), []
        for load in (LOAD_OURS, LOAD_BARE):
            runs = [json.loads(run(GROWTH.replace("LOAD", load), model)) for _ in range(RUNS)]
            costs.append([min(column) for column in zip(*runs, strict=True)])
        return costs


def frame_milliseconds(model: Path, *, whole: bool) -> float:
    """The median time to draw the model at 64 x 48, where the triangles are all of the cost."""
    physics = open_physics(RobotOptions(str(model), cad=whole))
    rig = CameraRig(physics.model)
    view = View(64, 48, lookat=(0.15, 0, 0.12), distance=0.8)
    times = timeit.repeat(lambda: rig.render(physics.data, [view]), number=1, repeat=31)
    rig.close()
    return 1000 * statistics.median(times)


def main() -> None:
    if "SIMROBOT_ASSETS" not in os.environ:
        sys.exit("Set SIMROBOT_ASSETS to the folder that holds so101/.")
    urdf = Path(os.environ["SIMROBOT_ASSETS"], "so101", "so101_new_calib.urdf")
    for model in (urdf, urdf.with_name("scene.xml")):
        name = f"The SO-101's `{model.name}`, from a new process to the first served observation"
        figure(name, seconds(SERVED, model), "s", at_most=3, baseline=seconds(BARE, model))
    for whole, name in ((False, "simplified"), (True, "whole, with `--cad`")):
        figure(f"A 64x48 frame of the URDF, {name}", frame_milliseconds(urdf, whole=whole), "ms")
    (one, bare_one), (ten, bare_ten) = cost(urdf, 1), cost(urdf, 10)
    for i, (name, unit) in enumerate([("CPU time", "s"), ("Peak memory", "MiB")]):
        for ours, bare in ((one, bare_one), (ten, bare_ten)):
            figure(f"{name} to first observation: {ours[2]:,} triangles", ours[i], unit, baseline=bare[i])
        name = f"{name} at ten times the links and triangles"
        figure(name, ten[i] / one[i], "x", at_most=10, baseline=bare_ten[i] / bare_one[i])
    finish()


if __name__ == "__main__":
    main()
