"""Reads a URDF as a flat list of links, posed as it has them with every joint at zero."""

import io
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
import trimesh
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from simrobot.errors import SimRobotError

Array = NDArray[np.float64]


@dataclass(frozen=True)
class CadLink:
    """One URDF link. Poses are 4×4, and everything is in the frame that the root link was put in."""

    name: str
    ancestors: tuple[str, ...]
    """From the root down to this link itself."""
    joint: str | None
    origin: Array
    axis: Array | None
    """Of the joint above it, unless that is fixed."""
    meshes: list[tuple[str, Array]]
    """Each visual mesh's file and pose."""
    mass: float
    com: Array
    inertia: Array


def rigid(rotation: Rotation, translation: Array) -> Array:
    pose = np.eye(4)
    pose[:3, :3] = rotation.as_matrix()
    pose[:3, 3] = translation
    return pose


def load_mesh(stl: bytes, scale: float) -> trimesh.Trimesh:
    mesh = trimesh.load_mesh(io.BytesIO(stl), file_type="stl")
    return trimesh.Trimesh(mesh.vertices * scale, mesh.faces, process=False)


def read_urdf(text: bytes, scale: float, root_pose: Array) -> list[CadLink]:
    """Parents come before their children. Every mesh must have the uniform `scale`."""
    robot = ElementTree.fromstring(text)
    links = {link.attrib["name"]: link for link in robot.findall("link")}
    joints = {_find(joint, "child").attrib["link"]: joint for joint in robot.findall("joint")}

    def descend(name: str, ancestors: tuple[str, ...], pose: Array, axis: Array | None) -> list[CadLink]:
        link = links[name]
        ancestors = (*ancestors, name)
        meshes = [(_mesh_file(visual, scale), pose @ _origin(visual)) for visual in link.findall("visual")]
        inertial = pose @ _origin(_find(link, "inertial"))
        moments = _find(link, "inertial/inertia").attrib
        inertia = np.array([[float(moments["i" + "".join(sorted(a + b))]) for a in "xyz"] for b in "xyz"])
        found = [
            CadLink(
                name=name,
                ancestors=ancestors,
                joint=joints[name].attrib["name"] if name in joints else None,
                origin=pose[:3, 3],
                axis=axis,
                meshes=meshes,
                mass=float(_find(link, "inertial/mass").attrib["value"]),
                com=inertial[:3, 3],
                inertia=inertial[:3, :3] @ inertia @ inertial[:3, :3].T,
            )
        ]
        for child, joint in joints.items():
            if _find(joint, "parent").attrib["link"] == name:
                below = pose @ _origin(joint)
                fixed = joint.attrib["type"] == "fixed"
                turns = None if fixed else below[:3, :3] @ _numbers(_find(joint, "axis").attrib["xyz"])
                found += descend(child, ancestors, below, turns)
        return found

    (root,) = links.keys() - joints.keys()
    return descend(root, (), root_pose, None)


def _mesh_file(visual: ElementTree.Element, scale: float) -> str:
    mesh = _find(visual, "geometry/mesh").attrib
    stated = mesh.get("scale", "1 1 1")
    if _numbers(stated).tolist() != [scale] * 3:
        raise SimRobotError(
            f"The URDF scales {mesh['filename']} by {stated} and the recipe by {scale:g}; set its scale to the URDF's."
        )
    return mesh["filename"]


def _find(element: ElementTree.Element, path: str) -> ElementTree.Element:
    return next(element.iterfind(path))


def _numbers(text: str) -> Array:
    return np.array(text.split(), dtype=np.float64)


def _origin(element: ElementTree.Element) -> Array:
    origin = _find(element, "origin").attrib
    return rigid(Rotation.from_euler("xyz", _numbers(origin["rpy"])), _numbers(origin["xyz"]))
