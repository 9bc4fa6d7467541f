"""Meshes are read with their textures, made lighter, and split into convex pieces."""

import io

import coacd
import mujoco
import numpy as np
import pytest
import trimesh
from PIL import Image

from simrobot.importer import read_mesh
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
