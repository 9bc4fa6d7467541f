"""The URDF as a flat list of parts, posed as the CAD has them."""

from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from simrobot.errors import SimRobotError

Array = NDArray[np.float64]


@dataclass(frozen=True)
class CadPart:
    """One URDF link. Poses are 4×4; all is in the root link's frame, turned so that X is forward."""

    name: str
    ancestors: tuple[str, ...]
    """From the root down to this link itself."""
    origin: Array
    axis: Array | None
    """Of the joint above it, unless that is fixed."""
    file: str
    mesh_pose: Array
    mass: float
    com: Array
    inertia: Array


def rigid(rotation: Rotation, translation: Array) -> Array:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation.as_matrix(), translation
    return pose


def read_urdf(text: bytes, scale: float) -> list[CadPart]:
    """Parents come before their children. Every mesh must have the uniform `scale`."""
    robot = ElementTree.fromstring(text)
    links = {link.attrib["name"]: link for link in robot.findall("link")}
    joints = {_find(joint, "child").attrib["link"]: joint for joint in robot.findall("joint")}

    def descend(name: str, ancestors: tuple[str, ...], pose: Array, axis: Array | None) -> list[CadPart]:
        link, ancestors = links[name], (*ancestors, name)
        mesh = _find(link, "visual/geometry/mesh").attrib
        if _numbers(mesh["scale"]).tolist() != [scale] * 3:
            raise SimRobotError(
                f"The URDF scales {mesh['filename']} by {mesh['scale']} and the profile by {scale:g}; "
                "set parameters.assembly.scale to the URDF's."
            )
        inertial = pose @ _origin(_find(link, "inertial"))
        moments = _find(link, "inertial/inertia").attrib
        inertia = np.array([[float(moments["i" + "".join(sorted(a + b))]) for a in "xyz"] for b in "xyz"])
        parts = [
            CadPart(
                name=name,
                ancestors=ancestors,
                origin=pose[:3, 3],
                axis=axis,
                file=mesh["filename"],
                mesh_pose=pose @ _origin(_find(link, "visual")),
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
                parts += descend(child, ancestors, below, turns)
        return parts

    (root,) = links.keys() - joints.keys()
    # The CAD's forward is +Y.
    return descend(root, (), rigid(Rotation.from_euler("z", -np.pi / 2), np.zeros(3)), None)


def _find(element: ElementTree.Element, path: str) -> ElementTree.Element:
    return next(element.iterfind(path))


def _numbers(text: str) -> Array:
    return np.array(text.split(), dtype=np.float64)


def _origin(element: ElementTree.Element) -> Array:
    origin = _find(element, "origin").attrib
    return rigid(Rotation.from_euler("xyz", _numbers(origin["rpy"])), _numbers(origin["xyz"]))
