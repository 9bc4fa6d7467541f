"""The scene and the view hold what MuJoCo's model and data do."""

from collections import Counter

import mujoco
import numpy as np
import pytest

from simrobot.channels import to_values
from simrobot.mujoco.adapter import MujocoAdapter
from simrobot.profile import Profile
from simrobot.protocol import Observation
from simrobot.protocol.view import Scene
from simrobot.robots import RobotOptions, open_physics
from simrobot_bridge.viewer.geometry import scene_bytes
from simrobot_bridge.viewer.state import view_of

# The mesh is a pyramid with a dent in its base, so that its hull has fewer triangles than it has.
MODEL = """
<mujoco>
  <asset>
    <texture name="checks" type="2d" builtin="checker" rgb1="1 0 0" rgb2="0 0 1" width="4" height="4"/>
    <material name="checked" texture="checks" texrepeat="4 4" texuniform="true"/>
    <material name="green" rgba="0 1 0 1"/>
    <hfield name="hill" nrow="2" ncol="3" size="1 2 .5 .1" elevation="0 0 0  0 1 0"/>
    <mesh name="dented" vertex="0 0 0  1 0 0  0 1 0  0 0 1  .2 .2 .1" face="0 1 3  1 2 3  2 0 3  1 0 4  2 1 4  0 2 4"
          texcoord="0 0  1 0  0 1  1 1  .5 .5"/>
  </asset>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" material="checked"/>
    <geom name="hill" type="hfield" hfield="hill" pos="9 0 0"/>
    <geom name="painted" type="mesh" mesh="dented" material="checked" pos="0 9 0"/>
    <geom name="plain" type="mesh" mesh="dented" material="green" pos="0 -9 0"/>
    <geom name="twin" type="mesh" mesh="dented" material="green" rgba="1 1 0 1" contype="0" conaffinity="0"/>
    <site name="mark" size=".1"/>
    <body name="ball" pos="3 0 .099">
      <freejoint/>
      <geom name="ball" size=".1" mass="2" material="checked"/>
      <geom name="hidden" type="capsule" size=".01 .02" mass="1" group="3"/>
      <camera name="eye" fovy="60"/>
    </body>
  </worldbody>
</mujoco>
"""


@pytest.fixture(scope="module")
def physics():
    profile = Profile(format_version=1, id="zoo", version=1, base="ball", actions=[], actuators=[], observations=[])
    return MujocoAdapter(profile, mujoco.MjSpec.from_string(MODEL))


@pytest.fixture(scope="module")
def exported(physics):
    data = scene_bytes(physics)
    start = 4 + int.from_bytes(data[:4], "little")
    assert start % 4 == 0
    scene = Scene.model_validate_json(data[4:start])

    def read(span, dtype, width):
        return np.frombuffer(data[start + span.offset :][: span.length], dtype).reshape(-1, width)

    return scene, {geom.name: geom for geom in scene.geoms}, read


def view_now(physics):
    values = to_values(physics.describe().observation_channels, physics.read_observation())
    observation = Observation(
        session_id="s", model_epoch=1, sequence=1, sim_time=1, applied_action_seq=0, paused=False, values=values
    )
    return view_of(physics, observation, {})


def volume(vertices, faces):
    return np.linalg.det(vertices[faces]).sum() / 6


def test_geoms_keep_their_ids_colours_and_roles(physics, exported):
    scene, geoms, _ = exported
    assert list(geoms) == [physics.model.geom(index).name for index in range(physics.model.ngeom)]
    assert [name for name, geom in geoms.items() if not geom.visible] == ["hidden"]
    assert [name for name, geom in geoms.items() if not geom.collides] == ["twin"]
    assert geoms["plain"].rgba == [0, 1, 0, 1]
    assert geoms["twin"].rgba == [1, 1, 0, 1]
    assert geoms["ball"].texture == geoms["floor"].texture == 0
    assert (geoms["floor"].repeat, geoms["floor"].uniform) == ([4, 4], True)
    assert [(body.name, body.mass, body.role) for body in scene.bodies] == [
        ("world", 0, "scenery"),
        ("ball", 3, "robot"),
    ]
    assert (scene.base, scene.cameras[0].fovy) == (1, 60)


@pytest.mark.parametrize("name", ["plain", "painted"])
def test_a_mesh_comes_with_the_hull_that_collides_for_it(exported, name):
    scene, geoms, read = exported
    mesh = scene.meshes[geoms[name].mesh]
    vertices = read(mesh.vertices, "<f4", 3)
    assert volume(vertices, read(mesh.faces, "<u4", 3)) == pytest.approx(0.9 / 6, rel=1e-5)
    assert volume(vertices, read(mesh.hull, "<u4", 3)) == pytest.approx(1 / 6, rel=1e-5)
    assert (mesh.uv is not None) == (name == "painted")
    assert geoms["twin"].mesh == geoms["plain"].mesh


def test_a_height_field_lies_where_mujoco_finds_it(physics, exported):
    scene, geoms, read = exported
    mesh = scene.meshes[geoms["hill"].mesh]
    vertices = read(mesh.vertices, "<f4", 3)
    for triangle in vertices[read(mesh.faces, "<u4", 3)]:
        assert np.cross(triangle[1] - triangle[0], triangle[2] - triangle[0])[2] > 0
        above = triangle.mean(axis=0) + np.array([9, 0, 1.0])
        drop = mujoco.mj_rayHfield(physics.model, physics.data, 1, above, np.array([0, 0, -1.0]))
        assert drop == pytest.approx(1, abs=1e-5)


def test_a_view_has_the_poses_and_the_contact_forces(physics):
    physics.step(500)
    view = view_now(physics)
    assert view.xpos[3:] == view.cam_xpos == pytest.approx(physics.data.qpos[:3], abs=1e-6)
    [contact] = view.contacts
    assert [physics.model.geom(index).name for index in contact.geoms] == ["floor", "ball"]
    assert contact.force == pytest.approx(3 * 9.81, rel=0.01)


@pytest.mark.parametrize("options", [RobotOptions("lekiwi", "pick-cube"), RobotOptions("go2")], ids=["lekiwi", "go2"])
def test_forces_are_right_while_contacts_come_and_go_and_viewing_changes_nothing(options):
    watched, alone, rng = open_physics(options), open_physics(options), np.random.default_rng(0)
    model, solved, force, counts = watched.model, mujoco.MjData(watched.model), np.zeros(6), set()
    watched.reset(0)
    alone.reset(0)
    for turn in range(150):
        if turn % 15 == 0:
            action = watched.validate_action(rng.uniform(watched.actions.low, watched.actions.high))
        for physics in (watched, alone):
            physics.apply_action(action)
            physics.step(7)
        shown = {tuple(contact.geoms): contact.force for contact in view_now(watched).contacts}
        mujoco.mj_copyData(solved, model, alone.data)
        mujoco.mj_forward(model, solved)
        true = Counter()
        for index in np.flatnonzero(solved.contact.efc_address >= 0):
            mujoco.mj_contactForce(model, solved, index, force)
            true[tuple(solved.contact.geom[index].tolist())] += force[0]
        assert shown == pytest.approx(dict(true), abs=1e-6)
        np.testing.assert_array_equal(watched.get_state(), alone.get_state())
        np.testing.assert_array_equal(watched.data.sensordata, alone.data.sensordata)
        counts.add(len(shown))
    assert len(counts) > 2
