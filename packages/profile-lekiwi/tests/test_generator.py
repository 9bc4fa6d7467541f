import numpy as np
import pytest
import trimesh
from scipy.spatial import ConvexHull

from simrobot._cli.main import main
from simrobot.errors import SimRobotError
from simrobot_lekiwi import solids
from simrobot_lekiwi.generator import cli
from simrobot_lekiwi.generator.collisions import finish_hulls, make_hulls
from simrobot_lekiwi.generator.hulls import Union, simplify
from simrobot_lekiwi.generator.merge import merge
from simrobot_lekiwi.generator.pairs import Bearing, reachable_pairs
from simrobot_lekiwi.generator.surface import outer_surface
from simrobot_lekiwi.generator.urdf import read_urdf
from simrobot_lekiwi.parameters import FILES

RECIPE = FILES.recipe().collisions
Z = np.array([0.0, 0, 1])


def box(low, high):
    """In mm."""
    return trimesh.creation.box(bounds=np.array([low, high]) / 1000)


def test_simplifying_keeps_every_point_within_the_tolerance():
    points = trimesh.creation.icosphere(3, 0.02).vertices
    hull = simplify(points, 0.0005)
    assert len(hull) < len(points) / 3
    assert Union([hull]).outside(points).max() <= 0.0005


def test_merging_fills_a_hairline_and_keeps_a_corner():
    bar = [box([0, 0, 0], [10, 10, 10]).vertices, box([10.5, 0, 0], [30, 10, 10]).vertices]
    leg = box([0, 10, 0], [5, 40, 10]).vertices
    merged = merge([*bar, leg], 0.001)
    assert sorted(ConvexHull(hull).volume * 1e9 for hull in merged) == pytest.approx([1500, 3000])


def test_the_look_has_outward_faces_and_no_buried_ones():
    vertices, faces = outer_surface([box([0, 0, 0], [10] * 3).vertices, box([10, 0, 0], [20, 10, 10]).vertices], 1e-4)
    assert len(faces) == 20
    assert trimesh.Trimesh(vertices, faces).volume == pytest.approx(2e-6)


def test_procedural_solids_are_closed_and_fill_their_bounds():
    solid = trimesh.Trimesh(**trimesh.triangles.to_kwargs(solids.prism([0, 1, 2], [1, 3, 5], 4)))
    assert (solid.is_watertight, solid.volume) == (True, pytest.approx(6))
    _, rollers = solids.omni_wheel(0.05, 0.036)
    assert np.linalg.norm(rollers[..., :2], axis=-1).max() == pytest.approx(0.05, rel=0.03)


@pytest.mark.parametrize("seed", range(10))
def test_splitting_at_a_bearing_loses_no_volume_and_leaves_the_core_inside(seed):
    rng = np.random.default_rng(seed)
    axis = rng.normal(size=3)
    bearing = Bearing(axis / np.linalg.norm(axis), 0.015, 0.02)
    hull = simplify(rng.uniform(-0.03, 0.03, (30, 3)), 1e-6)
    core, pieces = bearing.split(hull)
    assert sum(ConvexHull(part).volume for part in [core, *pieces]) == pytest.approx(ConvexHull(hull).volume, rel=1e-3)
    assert bearing.contains(core * 0.998)
    assert not bearing.contains(hull)
    assert not any(Bearing(bearing.axis, 0.0146, 0.0199).contains(piece.mean(axis=0)[None]) for piece in pieces)


def test_a_hull_clear_of_the_bearing_stays_whole():
    hull = box([20, -30, 0], [30, 30, 10]).vertices
    core, pieces = Bearing(Z, 0.015, 0.02).split(hull)
    assert core is None
    assert len(pieces) == 1


def test_pairs_are_culled_to_what_the_joint_can_reach():
    def post(angle, z=0):
        return box([-5, -5, z], [5, 5, z + 10]).vertices + 0.05 * np.array([np.cos(angle), np.sin(angle), 0])

    fixed = {"stop": post(0.6), "behind the stop": post(1.2), "above": post(0, z=12), "past the limit": post(-1.5)}
    arm = {"arm": box([10, -2, 0], [60, 2, 10]).vertices}
    assert reachable_pairs(fixed, arm, Z, 0, (-1, 2)) == [("stop", "arm")]
    assert reachable_pairs(fixed, arm, Z, 0, (-2, 0.2)) == [("past the limit", "arm")]


@pytest.mark.parametrize(
    ("pieces", "change", "message"),
    [
        ([box([0, 0, 0], [10, 10, 0.001]).vertices], {}, "degenerate"),
        ([np.zeros((3, 3))], {}, "degenerate"),
        ([np.full((8, 3), np.nan)], {}, "degenerate"),
        ([box([0, 0, 0], [10, 10, 9]).vertices], {}, "cover part.stl poorly"),
        ([], {}, "cover part.stl poorly"),
        ([box([0, 0, 0], [10, 10, 10]).vertices], {"max_vertices": 7}, "8 vertices.*budget of 7"),
    ],
)
def test_bad_hulls_are_refused(pieces, change, message):
    mesh = box([0, 0, 0], [10, 10, 10])
    assert len(finish_hulls("part.stl", mesh, [mesh.vertices], RECIPE)) == 1
    with pytest.raises(SimRobotError, match=message):
        finish_hulls("part.stl", mesh, pieces, RECIPE.model_copy(update=change))


@pytest.mark.parametrize("scale", ["1 1 1", "0.001 0.001 -0.001", "0.001", "nan nan nan", "0 0 0"])
def test_a_bad_scale_is_refused(scale):
    urdf = (
        f'<robot><link name="a"><visual><geometry><mesh filename="a.stl" scale="{scale}"/></geometry></visual></link>'
    )
    with pytest.raises(SimRobotError, match=r"scales a\.stl"):
        read_urdf(f"{urdf}</robot>".encode(), 0.001, np.eye(4))


@pytest.mark.parametrize("holed", [False, True])
def test_a_closed_or_holed_mesh_becomes_hulls_that_are_kept_in_the_given_cache(tmp_path, holed):
    mesh = box([0, 0, 0], [10, 20, 30]).subdivide().subdivide()
    mesh.update_faces(np.arange(len(mesh.faces)) >= holed)
    hulls = make_hulls(FILES.links().parts[0], mesh, RECIPE, tmp_path)
    assert Union(hulls).outside(mesh.vertices).max() < RECIPE.coverage
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("command", ["measure", "collisions"])
@pytest.mark.parametrize("fault", ["is missing", "has changed"])
def test_missing_or_changed_sources_are_refused_and_nothing_is_written(tmp_path, capsys, command, fault):
    if fault == "has changed":
        (tmp_path / "LeKiwi.urdf").write_text("<robot/>")
    before = [FILES.path(part).stat().st_mtime_ns for part in ("links", "collisions")]
    assert main(["lekiwi", command, "--source", str(tmp_path)]) == 1
    assert f"LeKiwi.urdf {fault}" in capsys.readouterr().err
    assert before == [FILES.path(part).stat().st_mtime_ns for part in ("links", "collisions")]


def test_without_the_extra_the_command_names_it(monkeypatch, capsys):
    monkeypatch.setattr(cli, "find_spec", lambda name: name != "manifold3d")
    assert main(["lekiwi", "collisions"]) == 1
    assert "needs manifold3d; install this package's extra [collisions]" in capsys.readouterr().err
