"""A model's geoms as the page draws them, with their meshes and textures."""

from __future__ import annotations

import math

import mujoco
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from simrobot.protocol.view import SceneGeom, SceneMesh, SceneTexture, Shape, Span
from simrobot_bridge.viewer.state import flat

_SHAPES: list[Shape] = ["plane", "mesh", "sphere", "capsule", "ellipsoid", "cylinder", "box", "mesh", "mesh"]
"""By `mjtGeom`. Height fields and signed distance fields are drawn as meshes."""
_SHOWN_GROUPS = 3  # MuJoCo's own pictures show the groups 0 to 2
_DEFAULT_RGBA = [0.5, 0.5, 0.5, 1.0]
_MAX_TEXTURE_SIDE = 1024  # px
_MAX_CUBE_SIDE = 256  # px
_COLOUR_ROLE = int(mujoco.mjtTextureRole.mjTEXROLE_RGB)


class Surfaces:
    """Describes geoms, and gathers each mesh and texture that they use once. Their bytes go into `data`."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.data = bytearray()
        self.meshes: list[SceneMesh] = []
        self.textures: list[SceneTexture] = []
        self._model = model
        self._paired = {*model.pair_geom1.tolist(), *model.pair_geom2.tolist()}
        self._mesh_ids: dict[tuple[bool, int, bool], int] = {}
        self._texture_ids: dict[int, int] = {}

    def geom(self, index: int) -> SceneGeom:
        model = self._model
        geom = model.geom(index)
        kind = int(model.geom_type[index])
        material = model.mat(geom.matid[0]) if geom.matid[0] >= 0 else None
        # As in MuJoCo, a colour other than the default wins over the material's.
        rgba = material.rgba if material and geom.rgba.tolist() == _DEFAULT_RGBA else geom.rgba
        texture = int(material.texid[_COLOUR_ROLE]) if material else -1
        mesh = None
        if _SHAPES[kind] == "mesh":
            terrain = kind == int(mujoco.mjtGeom.mjGEOM_HFIELD)
            source = int(model.geom_dataid[index])
            has_uv = not terrain and texture >= 0 and model.mesh_texcoordadr[source] >= 0
            mesh = self._mesh(terrain, source, bool(has_uv))
        return SceneGeom(
            name=geom.name,
            body=int(model.geom_bodyid[index]),
            shape=_SHAPES[kind],
            size=flat(geom.size),
            pos=flat(geom.pos),
            quat=flat(geom.quat),
            rgba=flat(rgba),
            mesh=mesh,
            texture=self.texture(texture) if texture >= 0 else None,
            repeat=flat(material.texrepeat) if material else [1, 1],
            uniform=bool(material and material.texuniform[0]),
            emission=float(material.emission[0]) if material else 0,
            visible=bool(model.geom_group[index] < _SHOWN_GROUPS and rgba[3] > 0),
            collides=bool(model.geom_contype[index] or model.geom_conaffinity[index] or index in self._paired),
        )

    def texture(self, index: int) -> int:
        """The place in `textures` of the model's texture with this id."""
        if index not in self._texture_ids:
            self._texture_ids[index] = len(self.textures)
            self.textures.append(self._picture(index))
        return self._texture_ids[index]

    def _picture(self, index: int) -> SceneTexture:
        model = self._model
        height = int(model.tex_height[index])
        width = int(model.tex_width[index])
        depth = int(model.tex_nchannel[index])
        cube = int(model.tex_type[index]) != int(mujoco.mjtTexture.mjTEXTURE_2D)
        pixels = model.tex_data[model.tex_adr[index] :][: height * width * depth]
        if cube:  # MuJoCo stores one face where all six are the same.
            faces = np.broadcast_to(pixels.reshape(-1, width, width, depth), (6, width, width, depth))
        else:
            faces = pixels.reshape(1, height, width, depth)
        stride = math.ceil(max(faces.shape[1:3]) / (_MAX_CUBE_SIDE if cube else _MAX_TEXTURE_SIDE))
        faces = faces[:, ::stride, ::stride]
        rgba = np.full((*faces.shape[:3], 4), 255, np.uint8)
        rgba[..., :3] = faces[..., :3] if depth >= 3 else faces[..., :1]
        return SceneTexture(width=rgba.shape[2], height=rgba.shape[1], cube=cube, pixels=self._span(rgba, np.uint8))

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
        faces = model.mesh_face[rows]
        hull = uv = None
        if model.mesh_graphadr[index] >= 0:
            # A graph is its two counts, three lists by vertex, one by corner, and then the triangles.
            graph = model.mesh_graph[model.mesh_graphadr[index] :]
            hull = self._span(graph[2 + 3 * graph[0] + 3 * graph[1] :][: 3 * graph[1]], "<u4")
        if textured:
            # Texture coordinates belong to corners, so each corner gets a vertex, after those that the hull uses.
            corners = model.mesh_texcoord[model.mesh_texcoordadr[index] + model.mesh_facetexcoord[rows].ravel()]
            uv = self._span(np.vstack([np.zeros((len(vertices), 2)), corners]), "<f4")
            corner_places = vertices[faces.ravel()]
            faces = len(vertices) + np.arange(faces.size)
            vertices = np.vstack([vertices, corner_places])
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
