"""Measures the shapes of a compiled model. `data` has its positions computed, and results are in the world's frame."""

from __future__ import annotations

from collections.abc import Iterable

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot.mujoco.meshes import Points, Surface

Geom = mujoco.mjtGeom
DOWN = np.array([[0.0, 0.0, -1.0]])
AXES = np.vstack([np.eye(3), -np.eye(3)])
FREE = int(mujoco.mjtJoint.mjJNT_FREE)
HINGE = int(mujoco.mjtJoint.mjJNT_HINGE)
SLIDE = int(mujoco.mjtJoint.mjJNT_SLIDE)
_RAYS = 64


def colliding(model: mujoco.MjModel) -> NDArray[np.bool_]:
    """For each geom, whether anything can touch it."""
    solid: NDArray[np.bool_] = (model.geom_contype | model.geom_conaffinity) != 0
    solid[[*model.pair_geom1, *model.pair_geom2]] = True
    return solid


def is_a(model: mujoco.MjModel, kind: mujoco.mjtGeom) -> NDArray[np.bool_]:
    matches: NDArray[np.bool_] = model.geom_type == int(kind)
    return matches


def extent(model: mujoco.MjModel, data: mujoco.MjData, geoms: Iterable[int], directions: Points) -> Points:
    """How far the geoms go from the origin along each unit vector of `directions` (n, 3), in m. Planes do not count."""
    farthest = np.full(len(directions), -np.inf)
    for geom in geoms:
        own = _extent_from_centre(model, geom, directions @ data.geom_xmat[geom].reshape(3, 3))
        farthest = np.maximum(farthest, directions @ data.geom_xpos[geom] + own)
    return farthest


def _extent_from_centre(model: mujoco.MjModel, geom: int, directions: Points) -> Points:
    size = model.geom_size[geom]
    across = np.hypot(directions[:, 0], directions[:, 1])
    along = np.abs(directions[:, 2])
    match Geom(model.geom_type[geom]):
        case Geom.mjGEOM_PLANE:
            found = np.full(len(directions), -np.inf)
        case Geom.mjGEOM_SPHERE:
            found = np.full(len(directions), size[0])
        case Geom.mjGEOM_CAPSULE:
            found = size[0] + size[1] * along
        case Geom.mjGEOM_CYLINDER:
            found = size[0] * across + size[1] * along
        case Geom.mjGEOM_ELLIPSOID:
            found = np.linalg.norm(directions * size, axis=1)
        case Geom.mjGEOM_MESH:
            found = (directions @ vertices(model, model.geom_dataid[geom]).T).max(axis=1)
        case _:
            found = np.abs(directions) @ size
    return np.asarray(found, dtype=np.float64)


def lowest(model: mujoco.MjModel, data: mujoco.MjData, geoms: Iterable[int]) -> float:
    """The height of the lowest point of these geoms, or infinity if there are none."""
    return -float(extent(model, data, geoms, DOWN)[0])


def reach(model: mujoco.MjModel) -> float:
    """In m: no part of the robot gets much farther than this from the origin by turning its joints."""
    chain = np.linalg.norm(model.body_pos, axis=1)
    for body in range(1, model.nbody):
        chain[body] += chain[model.body_parentid[body]]
    shapes = chain[model.geom_bodyid] + np.linalg.norm(model.geom_pos, axis=1) + model.geom_rbound
    masses = chain + np.linalg.norm(model.body_ipos, axis=1)
    return float(max(shapes.max(initial=0), masses.max()))


def vertices(model: mujoco.MjModel, mesh: int) -> NDArray[np.float32]:
    """In the frame of a compiled geom that has this mesh."""
    found: NDArray[np.float32] = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    return found


def surface(model: mujoco.MjModel, mesh: int, *, with_uv: bool = False) -> Surface:
    """A mesh, scaled and in the frame that a spec's geom gives it: MuJoCo moves it to its centre when it compiles."""
    turn = np.zeros(9)
    mujoco.mju_quat2Mat(turn, model.mesh_quat[mesh])
    points = vertices(model, mesh) @ turn.reshape(3, 3).T + model.mesh_pos[mesh]
    rows = slice(model.mesh_faceadr[mesh], model.mesh_faceadr[mesh] + model.mesh_facenum[mesh])
    faces = model.mesh_face[rows].astype(np.int64)
    if not with_uv or model.mesh_texcoordadr[mesh] < 0:
        return Surface(points, faces)
    uv = model.mesh_texcoord[model.mesh_texcoordadr[mesh] + model.mesh_facetexcoord[rows].ravel()]
    return Surface(points[faces.ravel()], np.arange(faces.size).reshape(-1, 3), uv.astype(np.float64))


def mesh_frame(model: mujoco.MjModel, geom: int) -> tuple[Points, Points]:
    """The position and quaternion, in the geom's body, of the frame in which `surface` gives its mesh."""
    mesh = model.geom_dataid[geom]
    back_pos, back_quat = np.zeros(3), np.zeros(4)
    mujoco.mju_negPose(back_pos, back_quat, model.mesh_pos[mesh], model.mesh_quat[mesh])
    pos, quat = np.zeros(3), np.zeros(4)
    mujoco.mju_mulPose(pos, quat, model.geom_pos[geom], model.geom_quat[geom], back_pos, back_quat)
    return pos, quat


def hollowness(model: mujoco.MjModel, data: mujoco.MjData, geom: int) -> float:
    """How far a colliding mesh lies under its convex hull, on average, as a share of its middle side. Convex is 0."""
    mesh = model.geom_dataid[geom]
    if model.mesh_graphadr[mesh] < 0:
        return 0.0
    # MuJoCo stores a hull as its two counts, three lists by vertex, one list by corner, and then the triangles.
    graph = model.mesh_graph[model.mesh_graphadr[mesh] :]
    vertex_count, face_count = graph[:2]
    corners = graph[2 + 3 * vertex_count + 3 * face_count :][: 3 * face_count]
    triangles = vertices(model, mesh)[corners].reshape(-1, 3, 3).astype(np.float64)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    side = 2 * float(np.median(model.geom_aabb[geom, 3:]))
    rng = np.random.default_rng(0)
    turn = data.geom_xmat[geom].reshape(3, 3)
    depths = []
    for face in rng.choice(face_count, _RAYS, p=areas / areas.sum()):
        outward = turn @ normals[face] / areas[face]
        on_hull = data.geom_xpos[geom] + turn @ (rng.dirichlet([1, 1, 1]) @ triangles[face])
        distance = mujoco.mj_rayMesh(model, data, geom, on_hull + side * outward, -outward)
        depths.append(min(distance / side - 1, 0.5) if distance >= 0 else 0.5)
    return float(np.mean(depths))
