"""Meshes are read with their textures, made lighter, and split into convex pieces."""

import io

import coacd
import mujoco
import numpy as np
import pytest
import trimesh
from PIL import Image

from simrobot.importer import read_mesh
from simrobot.importer.building import shapes
from simrobot.mujoco.meshes import Surface, add_hull, add_surface, decompose, join, simplify


def surface_of(mesh):
    return Surface(np.asarray(mesh.vertices), np.asarray(mesh.faces))


def painted_box():
    """Red at the top of the image, which is the top of the box, and blue below."""
    image = Image.new("RGB", (8, 8), "blue")
    image.paste("red", (0, 0, 8, 4))
    mesh = trimesh.creation.box([0.1, 0.2, 0.3])
    uv = np.column_stack([np.full(8, 0.5), np.where(mesh.vertices[:, 2] > 0, 0.9, 0.1)])
    mesh.visual = trimesh.visual.TextureVisuals(uv=uv, image=image)
    return mesh


@pytest.mark.parametrize(("kind", "sides"), [("obj", [0.1, 0.2, 0.3]), ("glb", [0.1, 0.3, 0.2])])
def test_a_mesh_comes_upright_and_with_its_texture(tmp_path, kind, sides):
    painted_box().export(tmp_path / f"a.{kind}")
    (surface,) = read_mesh(str(tmp_path / f"a.{kind}"))
    assert np.ptp(surface.vertices, axis=0) == pytest.approx(sides)
    pixels = np.asarray(Image.open(io.BytesIO(surface.texture)))
    top = np.abs(surface.vertices[:, np.argmax(sides)] - (0.15 if kind == "obj" else -0.15)) < 1e-6
    assert pixels[(8 * surface.uv[top, 1]).astype(int), 4].tolist() == [[255, 0, 0]] * 4
    spec = mujoco.MjSpec()
    add_surface(spec, "box", surface)
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname="box", material="box")
    model = spec.compile()
    assert (model.nmeshtexcoord, model.tex_width[0]) == (8, 8)


@pytest.mark.parametrize("radius", [0.01, 100])
@pytest.mark.parametrize("textured", [False, True])
def test_a_lighter_copy_keeps_its_shape_and_its_texture(radius, textured):
    ball = trimesh.creation.icosphere(4, radius)
    light = simplify(Surface(ball.vertices, ball.faces, ball.vertices[:, :2] / radius if textured else None), 500)
    assert 400 <= len(light.faces) <= 500
    assert np.linalg.norm(light.vertices, axis=1) == pytest.approx(radius, rel=0.03)
    if textured:
        assert light.uv == pytest.approx(light.vertices[:, :2] / radius, abs=0.06)


def test_convex_pieces_leave_a_hollow_empty_and_are_made_once(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)
    outline = trimesh.creation.box([4, 1, 1]), trimesh.creation.box([1, 1, 3]).apply_translation([-1.5, 0, 2])
    corner = join([surface_of(mesh) for mesh in outline])
    quick = {"mcts_iterations": 10, "preprocess_resolution": 20, "threshold": 0.1}
    pieces = decompose(corner, "a corner", **quick)
    spec = mujoco.MjSpec()
    for index, piece in enumerate(pieces):
        add_hull(spec, str(index), piece)
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=str(index))
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    assert 5 - mujoco.mj_ray(model, data, [0.5, 0, 5], [0, 0, -1], None, 1, -1, None) == pytest.approx(0.5, abs=0.2)
    monkeypatch.delattr(coacd, "run_coacd")
    assert all(map(np.array_equal, decompose(corner, "a corner", **quick), pieces))


def texture_of(physics):
    """The top row of the texture of the model's one visual."""
    model = physics.model
    (material,) = model.geom_matid[model.geom_group == 2]
    return model.tex(model.mat_texid[material, 1]).data.reshape(-1, 3)[0].tolist()


@pytest.mark.parametrize("kind", ["obj", "glb"])
def test_a_urdf_shows_its_meshs_texture(robot, arm, tmp_path, kind):
    painted_box().export(tmp_path / f"a.{kind}")
    assert texture_of(robot({"a.urdf": arm(f"a.{kind}")})) == [255, 0, 0]


def test_a_urdf_shows_its_materials_texture_or_says_why_not(robot, arm, tmp_path, caplog):
    material = '<material name="m"><texture filename="package://kit/wood.bmp"/></material></robot>'
    urdf = arm().replace("</visual>", '<material name="m"/></visual>').replace("</robot>", material)
    robot({"kit/a.urdf": urdf})
    assert "there is no file 'package://kit/wood.bmp'" in caplog.text
    Image.new("RGB", (6, 4), "lime").save(tmp_path / "kit/wood.bmp")
    assert texture_of(robot({"kit/a.urdf": urdf})) == [0, 255, 0]


def test_a_texture_that_is_a_program_is_not_read(robot, arm, tmp_path, caplog):
    Image.new("RGB", (4, 4)).save(tmp_path / "a.png", "EPS")
    robot({"a.urdf": arm().replace("</visual>", '<material name="m"><texture filename="a.png"/></material></visual>')})
    assert "in the format EPS, which is not read" in caplog.text


HEAVY = """<mujoco><asset><mesh file="a.stl" scale="1 2 3"/></asset><worldbody><body euler="10 20 30"><joint/>
  <frame pos="0 1 0" euler="40 0 0"><geom type="mesh" mesh="a" pos="1 0 0" euler="0 50 0" {}/></frame>
  <geom size="0.01"/></body></worldbody></mujoco>"""


@pytest.mark.parametrize("settings", ["", 'contype="0" conaffinity="0"', 'contype="0" conaffinity="0" mass="0"'])
def test_a_heavy_mesh_is_drawn_lighter_and_nothing_else_changes(robot, monkeypatch, settings):
    monkeypatch.setattr("simrobot.importer.building.visuals.TRIANGLES", 500)
    egg = trimesh.creation.icosphere(4, 0.1).apply_translation([0.3, 0.2, 0.1])
    files = {"a.xml": HEAVY.format(settings), "a.stl": egg.export(file_type="stl")}
    light, whole = robot(files), robot(files, cad=True)

    def shown(physics):
        model = physics.model
        (geom,) = np.flatnonzero((model.geom_dataid >= 0) & (model.geom_rgba[:, 3] > 0))
        return model.mesh_facenum[model.geom_dataid[geom]], shapes.extent(model, physics.data, [geom], shapes.AXES)

    assert shown(light)[0] <= 550 < shown(whole)[0]
    assert shown(light)[1] == pytest.approx(shown(whole)[1], abs=0.01)
    assert np.array_equal(light.model.body_inertia, whole.model.body_inertia)
    solid = [physics.model.mesh_facenum[physics.model.geom_dataid[0]] for physics in (light, whole)]
    assert settings or solid[0] == solid[1]
