"""Depth, segmentation, shadows and a real camera's figures, against rays and projections that are worked out here."""

import json

import mujoco
import numpy as np
import pytest
from scipy.ndimage import binary_dilation, binary_erosion
from scipy.spatial.transform import Rotation

from simrobot import IncompatibleModelError
from simrobot.mujoco.rendering.cameras import CameraRig, View
from simrobot.mujoco.rendering.effects import CameraFlaws, Effects, Prop
from simrobot.mujoco.rendering.scenery import CoarseFloor
from simrobot.mujoco.scenes.terrain import Floor
from simrobot.mujoco.tasks.task import FileScene
from simrobot.protocol import Camera

WORLD = """<mujoco><visual><map znear="0.01" zfar="50"/></visual><statistic extent="1"/><worldbody>
<light type="directional" dir="-1 -0.6 -3"/><geom name="mat" type="box" size="3 3 0.1" pos="0 0 -0.1" rgba="0 0 1 1"/>
<body name="block" pos="0.1 0 0.15" euler="0 0 30"><geom type="box" size=".1 .05 .15" rgba="1 0 0 1"/></body>
<camera name="eye" pos="0 -1 0.4" xyaxes="1 0 0 0 0.3 1" fovy="60"/>
<camera name="flat" pos="0 0 2" projection="orthographic" fovy="1"/></worldbody></mujoco>"""
SQUARE = np.ones((3, 3))
EYE = Camera(name="eye", width=80, height=60)
POSITION = np.array([0.4, -0.3, 1.2])
TURN = Rotation.from_euler("xyz", [200, 15, 40], degrees=True)
FIGURES = {"width": 320, "height": 180, "fx": 230, "fy": 245, "cx": 171.3, "cy": 80.6}
POINTS = [(0, 0, 0.5), (-0.3, -0.12, 0.5), (0.45, 0.27, 0.8), (-0.35, 0.2, 0.6), (0.2, -0.1, 0.4)]  # camera frame


def posed(model):
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return model, data, CameraRig(model)


@pytest.fixture(scope="module")
def world():
    return posed(mujoco.MjModel.from_xml_string(WORLD))


def measure(world, camera, effects=None):
    _, data, rig = world
    depth, segmentation = rig.measure(data, [camera], [camera.name], [camera.name], effects)
    return depth[camera.name], np.array(rig.labels)[segmentation[camera.name]]


def test_each_pixels_depth_and_label_are_those_of_its_ray(world):
    model, data, rig = world
    depth, labels = measure(world, EYE)
    figures = rig.intrinsics(EYE)
    wrong = 0
    for row, column in np.ndindex(depth.shape):
        ray = [(column - figures.cx) / figures.fx, (figures.cy - row) / figures.fy, -1]
        hit = np.zeros(1, np.int32)
        along = mujoco.mj_ray(model, data, data.cam_xpos[0], data.cam_xmat[0].reshape(3, 3) @ ray, None, 1, -1, hit)
        label = {-1: "background", 0: "mat", 1: "block"}[hit[0]]
        wrong += labels[row, column] != label or abs(depth[row, column] - max(along, 0)) > 0.002 * abs(along)
    assert set(labels.flat) == {"background", "mat", "block"}
    assert wrong <= 3  # A ray can graze an edge.


def test_an_orthographic_camera_has_depth_too(world):
    depth, labels = measure(world, Camera(name="flat", width=40, height=40))
    assert depth[labels == "block"] == pytest.approx(1.7, abs=1e-4)
    assert depth[labels == "mat"] == pytest.approx(2, abs=1e-4)


@pytest.mark.parametrize(("quality", "soft_edge"), [("fast", False), ("high", True)])
def test_depth_and_labels_line_up_with_colour_behind_a_bending_lens(world, quality, soft_edge):
    _, data, rig = world
    camera = Camera(name="eye", width=160, height=120)
    place = np.array([-0.45, -0.1, 0.1])
    green = Prop(mujoco.mjtGeom.mjGEOM_BOX, np.full(3, 0.1), place, np.eye(3).ravel(), np.float32([0, 1, 0, 1]))
    effects = Effects([green], {"eye": CameraFlaws((1, 1, 1), noise=0, blur=0, distortion=0.3, seed=0)})
    (image,) = rig.render(data, [camera], effects=effects, quality=quality)
    depth, labels = measure(world, camera, effects)
    _, unbent = measure(world, camera, Effects([green]))
    for label, colour in (("block", 0), ("distractor", 1)):
        seen = (image.argmax(axis=2) == colour) & (np.ptp(image, axis=2) > 5)
        mask = labels == label
        edge = (binary_dilation(mask, SQUARE) ^ binary_erosion(mask, SQUARE)) & soft_edge
        assert np.array_equal(seen | edge, mask | edge)
        assert not np.array_equal(seen | edge, (unbent == label) | edge)
        assert (depth[labels == label] < 1.2).all()
    assert np.array_equal(depth == 0, labels == "background")


def test_high_quality_adds_one_shadow_and_smooth_edges_and_leaves_fast_as_it_was(world):
    _, data, rig = world
    view = View(160, 120, lookat=(0, 0, 0), distance=2.5, elevation=-90)
    fast, high, again = (rig.render(data, [view], quality=quality)[0] for quality in ("fast", "high", "fast"))
    assert np.array_equal(fast, again)
    rows, columns = np.nonzero((fast[..., 2].astype(int) - high[..., 2] > 20) & (high[..., 0] <= fast[..., 0]))
    assert len(rows) > 30
    assert np.hypot(rows - 60, columns - 80).max() < 20  # Nothing but the block casts one.

    def blends(image):
        return ((image[..., 0] > image[..., 1] + 30.0) & (image[..., 2] > image[..., 1] + 30.0)).sum()

    assert blends(fast) == 0
    assert blends(high) > 10


def test_the_cheap_floor_looks_like_mujocos_endless_one_far_from_the_origin(monkeypatch):
    spec = mujoco.MjSpec()
    Floor().build(spec)
    model, data, rig = posed(spec.compile())
    view = View(120, 90, lookat=(130.3, -77.1, 0), elevation=-15)
    assert CoarseFloor.find(model)
    (cheap,) = rig.render(data, [view])
    monkeypatch.setattr(CoarseFloor, "find", lambda model: None)
    (endless,) = CameraRig(model).render(data, [view])
    assert np.ptp(cheap[60:, :, 0]) > 15
    assert np.abs(cheap.astype(int) - endless).mean() < 0.3


def test_depth_ends_at_the_horizon_that_colour_shows():
    spec = mujoco.MjSpec()
    Floor().build(spec)
    spec.worldbody.add_camera(name="eye", pos=[0, 0, 4], xyaxes=[0, -1, 0.2, 0.3, 0, 1], fovy=70)
    world = _, data, rig = posed(spec.compile())
    (image,) = rig.render(data, [EYE])
    depth, labels = measure(world, EYE)
    is_sky = image[..., 2] > 200
    assert 0.2 < is_sky.mean() < 0.8
    assert (is_sky != (labels == "background")).sum() < EYE.width / 4  # The sky is a polygon.
    assert np.array_equal(depth == 0, labels == "background")


def scene_with(camera, tmp_path):
    """A ball at each of `POINTS`, and a body that is turned and moved."""
    file = tmp_path / "scene.yaml"
    file.write_text(json.dumps({"formatVersion": 1, "cameras": {"real": {"position": POSITION.tolist(), **camera}}}))
    spec = mujoco.MjSpec()
    mount = spec.worldbody.add_body(name="mount", pos=[0.1, 0.2, 0.3], euler=[5, 0, 70])
    parent = mount if "body" in camera else spec.worldbody
    for index, point in enumerate(POINTS):
        parent.add_body(name=f"ball {index}", pos=POSITION + TURN.apply(point)).add_geom(size=[0.012, 0, 0])
    scene = FileScene(file)
    scene.build(spec)
    return scene, posed(spec.compile())


def project(point, distortion):
    """OpenCV's projectPoints."""
    k1, k2, p1, p2, k3 = distortion
    x, y = point[0] / point[2], point[1] / point[2]
    r2 = x * x + y * y
    radial = 1 + k1 * r2 + k2 * r2**2 + k3 * r2**3
    bent_x = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
    bent_y = y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y
    return np.array([FIGURES["fx"] * bent_x + FIGURES["cx"], FIGURES["fy"] * bent_y + FIGURES["cy"]])


@pytest.mark.parametrize(
    ("pose", "distortion"),
    [
        ({"rotation": TURN.as_matrix().round(5).tolist()}, None),
        ({"rotation": dict(zip("xyzw", TURN.as_quat(), strict=True)), "body": "mount"}, [-0.3, 0.1, 0.01, -0.02, 0.02]),
        ({"lookAt": list(POSITION + TURN.apply([0, 0, 1])), "up": list(TURN.apply([0, -1, 0]))}, [0.2, 0, 0, 0, 0]),
    ],
)
def test_known_points_land_where_the_real_camera_would_see_them(tmp_path, pose, distortion):
    scene, world = scene_with({**pose, "intrinsics": {**FIGURES, "distortion": distortion}}, tmp_path)
    assert scene.cameras == [Camera(name="real", width=320, height=180)]
    for camera in (*scene.cameras, Camera(name="real", width=720, height=360)):
        depth, labels = measure(world, camera)
        scale = camera.height / 180
        for index, point in enumerate(POINTS):
            rows, columns = np.nonzero(labels == f"ball {index}")
            from_middle = scale * (project(point, distortion or [0] * 5) - [159.5, 89.5])
            expected = from_middle + np.array([camera.width - 1, camera.height - 1]) / 2
            # A distorted picture takes each pixel from the nearest drawn one, up to half a pixel off.
            assert np.abs([columns.mean(), rows.mean()] - expected).max() < (0.7 if distortion else 0.2)
            assert depth[rows, columns].min() == pytest.approx(point[2] - 0.012, abs=0.001)
    told = world[2].intrinsics(scene.cameras[0])
    assert told.model_dump(exclude={"distortion"}) == pytest.approx(FIGURES, abs=1e-3)


def test_corners_that_a_calibration_folds_over_are_black(tmp_path):
    figures = {**FIGURES, "distortion": [-0.5, 0, 0, 0]}
    scene, (_, data, rig) = scene_with({"lookAt": [0, 0, 0], "intrinsics": figures}, tmp_path)
    (image,) = rig.render(data, scene.cameras)
    assert not image[0, 0].any()
    assert image[40:120, 90:250].any(axis=2).all()


@pytest.mark.parametrize(
    ("camera", "complaint"),
    [
        ({}, "give lookAt or rotation"),
        ({"rotation": np.diag([1, 1, -1]).tolist()}, "not a rotation"),
        ({"rotation": dict.fromkeys("wxyz", 0)}, "length 1"),
        ({"rotation": np.eye(3).tolist(), "lookAt": [0, 0, 0]}, "not both"),
        ({"lookAt": [0, 0, 0], "intrinsics": FIGURES, "fovy": 40}, "not both"),
        ({"lookAt": [0, 0, 0], "intrinsics": FIGURES | {"fx": 3.6}}, "in px"),
        ({"lookAt": [0, 0, 0], "intrinsics": FIGURES | {"width": 5000, "fx": 3000}}, "smaller width"),
        ({"lookAt": [0, 0, 0], "body": "hand"}, "no such body.*mount"),
    ],
)
def test_a_camera_that_cannot_be_is_refused_with_its_place(tmp_path, camera, complaint):
    with pytest.raises(IncompatibleModelError, match=f"line 1: cameras.real.*{complaint}"):
        scene_with(camera, tmp_path)
