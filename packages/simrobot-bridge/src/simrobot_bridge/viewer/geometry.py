"""A MuJoCo model and its state, as the page draws them."""

from __future__ import annotations

import math
from functools import cache
from typing import TYPE_CHECKING, Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from simrobot.importer import pose
from simrobot.protocol import Observation, Values
from simrobot.protocol.view import (
    MAX_CONTACTS,
    Contact,
    Scene,
    SceneBody,
    SceneCamera,
    SceneGeom,
    SceneJoint,
    SceneMesh,
    SceneTexture,
    Score,
    Shape,
    Span,
    View,
)

if TYPE_CHECKING:
    from simrobot.mujoco.adapter import MujocoAdapter

_SHAPES: list[Shape] = ["plane", "mesh", "sphere", "capsule", "ellipsoid", "cylinder", "box", "mesh", "mesh"]
"""By `mjtGeom`. Height fields and signed distance fields are drawn as meshes."""
_SHOWN_GROUPS = 3  # MuJoCo's own pictures show the groups 0 to 2
_DEFAULT_RGBA = [0.5, 0.5, 0.5, 1.0]
_MAX_TEXTURE_SIDE = 1024  # px


def scene_bytes(physics: MujocoAdapter) -> bytes:
    """The model in the form of `simrobot.protocol.view.Scene`."""
    model = physics.model
    looks = _Looks(model)
    geoms = [looks.geom(index) for index in range(model.ngeom)]
    masses = np.where(model.body_weldid > 0, model.body_subtreemass[model.body_rootid], 0.0)
    scene = Scene(
        bodies=[SceneBody(name=model.body(index).name, mass=mass) for index, mass in enumerate(masses.tolist())],
        geoms=geoms,
        meshes=looks.meshes,
        textures=looks.textures,
        joints=[SceneJoint(**dict(joint)) for joint in pose.joints(model)],
        cameras=[SceneCamera(name=model.cam(i).name, fovy=float(model.cam_fovy[i])) for i in range(model.ncam)],
        base=physics.base,
        tints=physics.profile.tints,
        instruction=physics.task.instruction if physics.task else None,
    )
    text = scene.model_dump_json().encode()
    # Typed arrays must start on a multiple of their item size.
    text += b" " * (-len(text) % 4)
    return b"".join([len(text).to_bytes(4, "little"), text, looks.data])


def view_of(physics: MujocoAdapter, observation: Observation, targets: Values) -> View:
    """The present instant. Call it between steps."""
    data, score = physics.data, None
    if physics.task:
        reward, success = physics.task.score(physics.read_observation(), physics.read_task())
        score = Score(reward=float(reward), success=bool(success))
    return View(
        observation=observation,
        targets=targets,
        xpos=_flat(data.xpos),
        xquat=_flat(data.xquat),
        cam_xpos=_flat(data.cam_xpos),
        cam_xmat=_flat(data.cam_xmat),
        qpos=_flat(data.qpos),
        contacts=_contacts(physics.model, data),
        score=score,
    )


def _flat(array: NDArray[Any]) -> list[float]:
    values: list[float] = array.astype(np.float64).ravel().round(6).tolist()
    return values


def _contacts(model: mujoco.MjModel, data: mujoco.MjData) -> list[Contact]:
    # A step leaves its new contacts unsolved. The next one solves them again, and no sensor is touched here.
    for stage in (mujoco.mj_fwdActuation, mujoco.mj_fwdAcceleration, mujoco.mj_fwdConstraint):
        stage(model, data)
    contact, force, found = data.contact, np.zeros(6), []
    geoms, points = contact.geom, contact.pos
    for index in np.flatnonzero(contact.efc_address >= 0)[:MAX_CONTACTS].tolist():
        mujoco.mj_contactForce(model, data, index, force)
        found.append(Contact(geoms=geoms[index].tolist(), pos=_flat(points[index]), force=float(force[0])))
    return found


class _Looks:
    """Describes geoms, and gathers each mesh and texture that they use once."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.data = bytearray()
        self.meshes: list[SceneMesh] = []
        self.textures: list[SceneTexture] = []
        self._model = model
        self._paired = {*model.pair_geom1.tolist(), *model.pair_geom2.tolist()}
        self._pixels = cache(self._read_pixels)
        self._mesh_ids: dict[tuple[bool, int, bool], int] = {}
        self._texture_ids: dict[tuple[int, float, float], int] = {}

    def geom(self, index: int) -> SceneGeom:
        model = self._model
        kind, source, material = (int(a[index]) for a in (model.geom_type, model.geom_dataid, model.geom_matid))
        shape, terrain = _SHAPES[kind], kind == int(mujoco.mjtGeom.mjGEOM_HFIELD)
        mapped = shape == "plane" or (shape == "mesh" and not terrain and model.mesh_texcoordadr[source] >= 0)
        textured = bool(mapped) and self._pixels(material) is not None
        rgba = self._colour(model.geom_rgba[index], material, textured)
        return SceneGeom(
            name=model.geom(index).name,
            body=int(model.geom_bodyid[index]),
            shape=shape,
            size=_flat(model.geom_size[index]),
            pos=_flat(model.geom_pos[index]),
            quat=_flat(model.geom_quat[index]),
            rgba=rgba,
            mesh=self._mesh(terrain, source, textured) if shape == "mesh" else None,
            texture=self._texture(material, model.geom_size[index]) if textured else None,
            visible=bool(model.geom_group[index] < _SHOWN_GROUPS and rgba[3] > 0),
            collides=bool(model.geom_contype[index] or model.geom_conaffinity[index] or index in self._paired),
        )

    def _colour(self, own: NDArray[np.float32], material: int, textured: bool) -> list[float]:
        """As in MuJoCo, a colour other than the default wins over the material's."""
        rgba = (self._model.mat_rgba[material] if material >= 0 and own.tolist() == _DEFAULT_RGBA else own).copy()
        if not textured and (pixels := self._pixels(material)) is not None:
            rgba[:3] *= pixels.mean(axis=(0, 1)) / 255
        return _flat(rgba)

    def _read_pixels(self, material: int) -> NDArray[np.uint8] | None:
        """The material's colour texture, of shape (height, width, 3)."""
        model = self._model
        index = model.mat_texid[material, int(mujoco.mjtTextureRole.mjTEXROLE_RGB)] if material >= 0 else -1
        if index < 0:
            return None
        height, width, depth = (int(a[index]) for a in (model.tex_height, model.tex_width, model.tex_nchannel))
        pixels: NDArray[np.uint8] = model.tex_data[model.tex_adr[index] :][: height * width * depth]
        stride = math.ceil(max(height, width) / _MAX_TEXTURE_SIDE)
        return pixels.reshape(height, width, depth)[::stride, ::stride, [0, 1, 2] if depth >= 3 else [0, 0, 0]]

    def _texture(self, material: int, size: NDArray[np.float64]) -> int:
        model = self._model
        half = np.where((size[:2] > 0) & ~model.mat_texuniform[material].astype(bool), size[:2], 1)
        repeat = _flat(model.mat_texrepeat[material] / (2 * half))
        key = (material, repeat[0], repeat[1])
        if key not in self._texture_ids:
            self._texture_ids[key] = len(self.textures)
            rgb = np.asarray(self._pixels(material))
            height, width, _ = rgb.shape
            pixels = self._span(np.pad(rgb, [(0, 0), (0, 0), (0, 1)], constant_values=255), np.uint8)
            self.textures.append(SceneTexture(width=width, height=height, pixels=pixels, repeat=repeat))
        return self._texture_ids[key]

    def _mesh(self, terrain: bool, source: int, textured: bool) -> int:
        key = (terrain, source, textured)
        if key not in self._mesh_ids:
            self._mesh_ids[key] = len(self.meshes)
            self.meshes.append(self._terrain(source) if terrain else self._surface(source, textured))
        return self._mesh_ids[key]

    def _surface(self, index: int, textured: bool) -> SceneMesh:
        model = self._model
        vertices = model.mesh_vert[model.mesh_vertadr[index] :][: model.mesh_vertnum[index]]
        rows = slice(model.mesh_faceadr[index], model.mesh_faceadr[index] + model.mesh_facenum[index])
        faces, hull, uv = model.mesh_face[rows], None, None
        if model.mesh_graphadr[index] >= 0:
            # A graph is its two counts, three lists by vertex, one by corner, and then the triangles.
            graph = model.mesh_graph[model.mesh_graphadr[index] :]
            hull = self._span(graph[2 + 3 * graph[0] + 3 * graph[1] :][: 3 * graph[1]], "<u4")
        if textured:
            # Texture coordinates belong to corners, so each corner gets a vertex, after those that the hull uses.
            corners = model.mesh_texcoord[model.mesh_texcoordadr[index] + model.mesh_facetexcoord[rows].ravel()]
            uv = self._span(np.vstack([np.zeros((len(vertices), 2)), corners]), "<f4")
            vertices, faces = np.vstack([vertices, vertices[faces.ravel()]]), len(vertices) + np.arange(faces.size)
        return SceneMesh(vertices=self._span(vertices, "<f4"), faces=self._span(faces, "<u4"), hull=hull, uv=uv)

    def _terrain(self, index: int) -> SceneMesh:
        model = self._model
        rows, columns = int(model.hfield_nrow[index]), int(model.hfield_ncol[index])
        half_x, half_y, top, _ = model.hfield_size[index]
        x, y = np.meshgrid(np.linspace(-half_x, half_x, columns), np.linspace(-half_y, half_y, rows))
        z = top * model.hfield_data[model.hfield_adr[index] :][: rows * columns]
        cells = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
        faces = cells + np.array([0, 1, columns + 1, 0, columns + 1, columns])
        vertices = np.column_stack([x.ravel(), y.ravel(), z])
        return SceneMesh(vertices=self._span(vertices, "<f4"), faces=self._span(faces, "<u4"), hull=None, uv=None)

    def _span(self, array: ArrayLike, dtype: DTypeLike) -> Span:
        offset = len(self.data)
        self.data += np.asarray(array).astype(dtype).tobytes()
        return Span(offset=offset, length=len(self.data) - offset)
