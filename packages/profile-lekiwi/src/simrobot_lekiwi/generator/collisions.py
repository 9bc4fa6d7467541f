"""From the arm's meshes to hulls, contact pairs and a look."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import manifold3d
import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from simrobot.errors import SimRobotError
from simrobot.mujoco.meshes import Surface, decompose
from simrobot_lekiwi.arm.files import HullRecipe, RobotFiles
from simrobot_lekiwi.arm.generated import Collisions, JointPairs, Link, Links, Part, Piece, Shape, hull_name
from simrobot_lekiwi.arm.sources import fetch
from simrobot_lekiwi.generator.hulls import Union, is_solid, simplify, to_stored
from simrobot_lekiwi.generator.merge import merge
from simrobot_lekiwi.generator.pairs import Bearing, reachable_pairs
from simrobot_lekiwi.generator.surface import outer_surface
from simrobot_lekiwi.generator.urdf import Array, load_mesh

COVERAGE_SAMPLES = 5000


def generate(robot: RobotFiles, folder: Path | None, cache: Path | None) -> Collisions:
    """`folder` has the makers' files, and `cache` keeps CoACD's results. Either may be None, for the usual place."""
    sha256 = robot.source().sha256
    files = fetch(robot, sha256, folder)
    scale = robot.recipe().scale
    recipe = robot.recipe().collisions
    links = robot.links()
    arm = [part for part in links.parts if part.in_arm]

    hulls: dict[str, list[Array]] = {}
    shapes = []
    for part in tqdm(arm, desc="Decomposing", unit="mesh", disable=None):
        if part.file in hulls:  # the servos are copies of one file
            continue
        made = make_hulls(part, load_mesh(files[part.file], scale), recipe, cache)
        copies = [file for file, digest in sha256.items() if digest == sha256[part.file]]
        hulls.update(dict.fromkeys(copies, made))
        vertices, faces = outer_surface(made, recipe.look_tolerance)
        shapes.append(
            Shape(
                name=part.name,
                files=copies,
                hulls=[to_stored(hull) for hull in made],
                look_vertices=to_stored(vertices),
                look_faces=faces.ravel().tolist(),
            )
        )

    pieces = []
    joints = []
    starts, ranges = robot.sweep()
    for link in tqdm(links.arm, desc="Sweeping", unit="joint", disable=None):
        split, pairs = _pair_up(link, links, hulls, starts[str(link.joint)], ranges[str(link.joint)], recipe)
        pieces += split
        joints.append(pairs)
    check_budget("hulls", sum(len(hulls[part.file]) for part in arm) + len(pieces), recipe.max_hulls, "maxHulls")
    check_budget("contact pairs", sum(len(joint.pairs) for joint in joints), recipe.max_pairs, "maxPairs")
    return Collisions(
        source_sha256=robot.source_sha256(),
        recipe_sha256=robot.collisions_recipe_sha256(links),
        shapes=shapes,
        pieces=pieces,
        joints=joints,
    )


def make_hulls(part: Part, mesh: trimesh.Trimesh, recipe: HullRecipe, cache: Path | None) -> list[Array]:
    # CoACD's time grows with the triangles, nine in ten of which only round off screw holes.
    closed = manifold3d.Mesh(mesh.vertices.astype(np.float32), mesh.faces.astype(np.uint32))
    closed.merge()
    settings = recipe.coacd
    try:
        light = manifold3d.Manifold(closed).simplify(recipe.mesh_tolerance).to_mesh()
        surface = Surface(np.array(light.vert_properties, np.float64), np.array(light.tri_verts, np.int64))
    except manifold3d.ManifoldError:  # The mesh has holes, so CoACD must close it on a grid.
        surface = Surface(mesh.vertices, mesh.faces)
        settings = settings | {"preprocess_mode": "on"}
    pieces = decompose(surface, part.file, cache=cache, **settings)
    tolerance = recipe.merge_by_part.get(part.name, recipe.merge_tolerance)
    return finish_hulls(part.file, mesh, pieces, recipe.model_copy(update={"merge_tolerance": tolerance}))


def finish_hulls(name: str, mesh: trimesh.Trimesh, pieces: Sequence[Array], recipe: HullRecipe) -> list[Array]:
    """Merge and simplify a decomposition, and refuse it unless its hulls are solid, small enough and cover the mesh."""
    if not all(map(is_solid, pieces)):
        raise SimRobotError(f"{name} gave a degenerate hull, with no volume; change the recipe's collisions.coacd.")
    # Half of the tolerance goes before merging, which is slow on CoACD's many vertices, and half after it.
    half = recipe.hull_tolerance / 2
    hulls = [
        simplify(hull, half) for hull in merge([simplify(piece, half) for piece in pieces], recipe.merge_tolerance)
    ]
    check_budget(f"vertices in a hull of {name}", max(map(len, hulls), default=0), recipe.max_vertices, "maxVertices")
    samples = np.vstack([mesh.vertices, trimesh.sample.sample_surface(mesh, COVERAGE_SAMPLES, seed=0)[0]])
    if missed := int((Union(hulls).outside(samples) > recipe.coverage).sum()):
        raise SimRobotError(
            f"The hulls cover {name} poorly: {missed} of {len(samples)} points lie over {1000 * recipe.coverage:g} mm "
            "outside them. Lower the recipe's collisions.hullTolerance, or decompose again with an empty --cache."
        )
    return hulls


def check_budget(what: str, count: int, budget: int, setting: str) -> None:
    if count > budget:
        raise SimRobotError(
            f"{count} {what} are over the budget of {budget}; coarsen the recipe or raise its collisions.{setting}."
        )


def _pair_up(
    link: Link,
    links: Links,
    hulls: Mapping[str, list[Array]],
    start: float,
    limits: tuple[float, float],
    recipe: HullRecipe,
) -> tuple[list[Piece], JointPairs]:
    """The pairs across the joint above `link`, and the pieces of its parent that they name."""
    joint = str(link.joint)
    parent = str(link.parent)
    origin = np.array(link.pos)
    bearing = Bearing(
        np.array(link.axis) / np.linalg.norm(link.axis), recipe.bearing_radii[joint], recipe.bearing_half_length
    )
    moving = {name: hull for name, hull in _placed(link.name, links, hulls).items() if not bearing.contains(hull)}
    whole, split = {}, {}
    for name, hull in _placed(parent, links, hulls).items():
        if not bearing.contains(hull - origin):
            core, outer = bearing.split(hull - origin)
            if core is None:
                whole[name] = hull - origin
            else:
                split.update({f"{name}_{link.name}{index}": piece for index, piece in enumerate(outer)})
    pairs = reachable_pairs(whole | split, moving, bearing.axis, start, limits)
    used = {name for name, _ in pairs}
    return (
        [Piece(name=name, link=parent, vertices=to_stored(split[name] + origin)) for name in split if name in used],
        JointPairs(joint=joint, pairs=[list(pair) for pair in pairs]),
    )


def _placed(link: str, links: Links, hulls: Mapping[str, list[Array]]) -> dict[str, Array]:
    """A link's hulls by geom name, in its frame."""
    return {
        hull_name(part, index): Rotation.from_quat(part.quat, scalar_first=True).apply(hull) + part.pos
        for part in links.parts
        if part.in_arm and part.link == link
        for index, hull in enumerate(hulls[part.file])
    }
