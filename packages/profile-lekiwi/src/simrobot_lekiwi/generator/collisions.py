"""From the arm's meshes to hulls, contact pairs and a look."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from simrobot.errors import SimRobotError
from simrobot.profile import Profile
from simrobot_lekiwi import generated
from simrobot_lekiwi.generated import Collisions, JointPairs, Link, Links, Piece, Shape, Source
from simrobot_lekiwi.generator.decompose import decompose
from simrobot_lekiwi.generator.hulls import Union, is_solid, simplify, to_stored
from simrobot_lekiwi.generator.measure import URDF, load_mesh
from simrobot_lekiwi.generator.merge import merge
from simrobot_lekiwi.generator.pairs import Bearing, reachable_pairs
from simrobot_lekiwi.generator.surface import outer_surface
from simrobot_lekiwi.generator.urdf import Array, read_urdf
from simrobot_lekiwi.parameters import Parameters, Recipe, joint_ranges
from simrobot_lekiwi.sources import fetch

COVERAGE_SAMPLES = 5000


def generate(profile: Profile, parameters: Parameters, folder: Path | None, cache: Path) -> Collisions:
    recipe, scale, sha256 = parameters.collisions, parameters.assembly.scale, Source.load().sha256
    links = generated.load_links(parameters)
    arm = [part for part in links.parts if part.in_arm]
    files = fetch([URDF, *(part.file for part in arm)], folder)
    read_urdf(files[URDF], scale)  # refuses a scale that is not the URDF's

    hulls: dict[str, list[Array]] = {}
    shapes = []
    for part in tqdm(arm, desc="Decomposing", unit="mesh", disable=None):
        if part.file in hulls:  # the servos are copies of one file
            continue
        mesh = load_mesh(files[part.file], scale)
        made = finish_hulls(part.file, mesh, decompose(mesh, sha256[part.file], scale, recipe.coacd, cache), recipe)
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

    pieces, joints = [], []
    for link in tqdm(links.links, desc="Sweeping", unit="link", disable=None):
        if link.joint in recipe.bearing_radii:
            split, pairs = _pair_up(link, links, hulls, joint_ranges(profile)[link.joint], parameters)
            pieces += split
            joints.append(pairs)
    check_budget("hulls", sum(len(hulls[part.file]) for part in arm) + len(pieces), recipe.max_hulls, "maxHulls")
    check_budget("contact pairs", sum(len(joint.pairs) for joint in joints), recipe.max_pairs, "maxPairs")
    return Collisions(
        source_sha256=generated.source_sha256(),
        recipe_sha256=generated.collisions_recipe(profile, parameters, links),
        shapes=shapes,
        pieces=pieces,
        joints=joints,
    )


def finish_hulls(name: str, mesh: trimesh.Trimesh, pieces: Sequence[Array], recipe: Recipe) -> list[Array]:
    """Merge and simplify a decomposition, and refuse it unless its hulls are solid, small enough and cover the mesh."""
    if not all(map(is_solid, pieces)):
        raise SimRobotError(f"{name} gave a degenerate hull, with no volume; change parameters.collisions.coacd.")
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
            "outside them. Lower parameters.collisions.hullTolerance, or decompose again with an empty --cache."
        )
    return hulls


def check_budget(what: str, count: int, budget: int, setting: str) -> None:
    if count > budget:
        raise SimRobotError(
            f"{count} {what} are over the budget of {budget}; "
            f"coarsen the recipe or raise parameters.collisions.{setting}."
        )


def _pair_up(
    link: Link, links: Links, hulls: Mapping[str, list[Array]], limits: tuple[float, float], parameters: Parameters
) -> tuple[list[Piece], JointPairs]:
    """The pairs across the joint above `link`, and the pieces of its parent that they name."""
    recipe, joint, parent, origin = parameters.collisions, str(link.joint), str(link.parent), np.array(link.pos)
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
    pairs = reachable_pairs(whole | split, moving, bearing.axis, parameters.home[joint], limits)
    used = {name for name, _ in pairs}
    return (
        [Piece(name=name, link=parent, vertices=to_stored(split[name] + origin)) for name in split if name in used],
        JointPairs(joint=joint, pairs=[list(pair) for pair in pairs]),
    )


def _placed(link: str, links: Links, hulls: Mapping[str, list[Array]]) -> dict[str, Array]:
    """A link's hulls by geom name, in its frame."""
    return {
        generated.hull_name(part, index): Rotation.from_quat(part.quat, scalar_first=True).apply(hull) + part.pos
        for part in links.parts
        if part.in_arm and part.link == link
        for index, hull in enumerate(hulls[part.file])
    }
