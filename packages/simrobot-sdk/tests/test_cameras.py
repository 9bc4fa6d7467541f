import gc
import os
import subprocess
import sys
import threading

import imageio_ffmpeg
import mujoco
import numpy as np
import pytest

from simrobot import IncompatibleModelError, SimRobotError
from simrobot.mujoco.rendering.cameras import CameraRig, View
from simrobot.mujoco.rendering.video import write_video
from simrobot.profile import Tint
from simrobot.protocol import MAX_IMAGE_SIDE, Camera

# Seen from the camera, the red ball is up and to the left.
SCENE = """<mujoco><worldbody><body name="ball" pos="-0.2 0.2 0"><geom size="0.1" rgba="1 0 0 1"/></body>
<camera name="top" pos="0 0 1" fovy="90"/></worldbody></mujoco>"""
NO_GL = {"__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent", "DISPLAY": "", "WAYLAND_DISPLAY": ""}


@pytest.fixture
def world():
    model = mujoco.MjModel.from_xml_string(SCENE)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return model, data


def top(width=64, height=48):
    return Camera(name="top", width=width, height=height)


def centre(image, colour=0):
    rows, columns = np.nonzero(image[..., colour] > image[..., 2])
    return columns.mean() + 0.5, rows.mean() + 0.5


def python(code, **environment):
    inherited = {name: value for name, value in os.environ.items() if name not in ("MUJOCO_GL", "PYOPENGL_PLATFORM")}
    return subprocess.run([sys.executable, "-c", code], env=inherited | environment, capture_output=True, text=True)


def test_every_size_shows_the_ball_where_a_pinhole_camera_would(world):
    rig = CameraRig(world[0])
    for sizes in [[(64, 48)], [(33, 101), (900, 700)], [(MAX_IMAGE_SIDE, 50)], [(64, 48)]]:
        for (width, height), image in zip(sizes, rig.render(world[1], [top(*size) for size in sizes]), strict=True):
            assert (image.shape, image.dtype) == ((height, width, 3), np.uint8)
            expected = width / 2 - 0.1 * height, 0.4 * height
            assert centre(image) == pytest.approx(expected, abs=0.5 + 0.002 * height)


def test_a_view_follows_its_body(world):
    (image,) = CameraRig(world[0]).render(world[1], [View(64, 48, body="ball")])
    assert centre(image) == pytest.approx((32, 24), abs=0.5)


def test_a_tint_follows_its_channel_and_leaves_the_model_alone(world):
    model, data = world
    rig = CameraRig(model, [Tint(channel="on", body="ball", rgba=[0, 1, 0, 1])])
    tinted, plain = (rig.render(data, [top()], {"on": value})[0].max(axis=(0, 1)) for value in (1, 0))
    assert (tinted.argmax(), plain.argmax()) == (1, 0)
    assert model.geom_rgba[0].tolist() == [1, 0, 0, 1]
    assert model.vis.quality.offsamples == 4


def test_rigs_do_not_disturb_each_other(world):
    model, data = world
    kept, closed, dropped = (CameraRig(model) for _ in range(3))
    before, *_ = (rig.render(data, [top()])[0] for rig in (kept, closed, dropped))
    closed.close()
    closed.close()
    del dropped
    gc.collect()
    elsewhere = []
    thread = threading.Thread(target=lambda: elsewhere.extend(CameraRig(model).render(data, [top()])))
    thread.start()
    thread.join()
    assert before.any()
    assert np.array_equal(elsewhere[0], before)
    assert np.array_equal(kept.render(data, [top()])[0], before)


def test_an_unknown_camera_is_named(world):
    with pytest.raises(IncompatibleModelError, match="'side'"):
        CameraRig(world[0]).render(world[1], [Camera(name="side", width=8, height=8)])


RENDER = f"""
import mujoco, pathlib
from simrobot import UnsupportedError
from simrobot.mujoco.rendering.cameras import CameraRig, View
model = mujoco.MjModel.from_xml_string({SCENE!r})
data, rig = mujoco.MjData(model), CameraRig(model)
mujoco.mj_forward(model, data)
assert "LLVM" not in pathlib.Path("/proc/self/maps").read_text()
try:
    print(rig.render(data, [View(8, 8, body="ball")])[0].any())
except UnsupportedError as error:
    print(error)
"""


@pytest.mark.parametrize(
    ("environment", "expected"),
    [({}, "True"), ({"MUJOCO_GL": "off"}, "unset it"), (NO_GL | {"MUJOCO_GL": "glfw"}, "Unset MUJOCO_GL=glfw")],
)
def test_opengl_loads_at_the_first_frame_and_never_aborts(environment, expected):
    run = python(RENDER, **environment)
    assert (run.returncode, run.stderr) == (0, "")
    assert expected in run.stdout


FORK = """
import os, signal, warnings
warnings.simplefilter("ignore", DeprecationWarning)
if not os.fork():
    signal.alarm(20)
    try:
        CameraRig(model).render(data, [View(8, 8)])
    except UnsupportedError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""


def test_a_fork_of_a_process_that_has_drawn_is_refused_and_does_not_hang():
    assert '"spawn"' in python(RENDER + FORK).stdout


def test_with_no_opengl_the_error_names_the_package():
    run = python("import sys; sys.modules['mujoco.osmesa'] = None" + RENDER, **NO_GL)
    assert (run.returncode, run.stderr) == (0, "")
    assert "apt install libegl1" in run.stdout


def test_a_video_holds_its_frames_in_order(tmp_path):
    path = tmp_path / "-a b.mp4"
    with write_video(path, 32, 16, 30) as append:
        for level in (20, 120, 220):
            append(np.full((16, 32, 3), (level, 50, 200), np.uint8))
    about, *frames = imageio_ffmpeg.read_frames(path)
    assert (about["size"], about["fps"]) == ((32, 16), 30)
    pixels = np.array([list(frame[:3]) for frame in frames])
    assert pixels == pytest.approx(np.array([[level, 50, 200] for level in (20, 120, 220)]), abs=6)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("size", "complaint"), [((32, 16), "shape"), ((15, 15), "ffmpeg could not write")])
def test_a_failed_video_leaves_no_file(tmp_path, size, complaint):
    with pytest.raises(SimRobotError, match=complaint), write_video(tmp_path / "a.mp4", *size, 30) as append:
        append(np.zeros((15, 15, 3), np.uint8))
    assert not list(tmp_path.iterdir())


def test_a_video_never_replaces_a_file(tmp_path):
    (path := tmp_path / "a.mp4").write_text("mine")
    with pytest.raises(SimRobotError, match="exists"), write_video(path, 16, 16, 30):
        pass
    assert path.read_text() == "mine"


def test_a_video_never_replaces_a_file_that_appears_while_filming(tmp_path):
    def film(path):
        with write_video(path, 16, 16, 30) as append:
            append(np.zeros((16, 16, 3), np.uint8))
            path.write_text("mine")

    with pytest.raises(SimRobotError, match="exists"):
        film(tmp_path / "a.mp4")
    assert (tmp_path / "a.mp4").read_text() == "mine"


def test_the_callers_own_broken_pipe_is_not_taken_for_the_end_of_a_video(tmp_path):
    with pytest.raises(BrokenPipeError), write_video(tmp_path / "a.mp4", 16, 16, 30):
        raise BrokenPipeError
    assert not list(tmp_path.iterdir())


def test_a_video_is_not_written_under_another_formats_name(tmp_path):
    with pytest.raises(SimRobotError, match=r"end its name in \.mp4"), write_video(tmp_path / "a.gif", 16, 16, 30):
        pass
