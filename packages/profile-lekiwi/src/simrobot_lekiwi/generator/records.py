"""Turns measurements into the records of a links file, rounded so that a rebuild gives the same bytes."""

from collections.abc import Sequence

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from simrobot_lekiwi.arm.generated import Frame, Link, Part
from simrobot_lekiwi.generator.urdf import Array, CadLink


def link_record(
    name: str,
    parent: str | None,
    joint: str | None,
    pos: Array,
    axis: Array,
    members: Sequence[tuple[CadLink, float]],
    into: Array,
) -> Link:
    """Join URDF links into one.

    Args:
        members: Each URDF link, with the mass to give it. Its shape of inertia stays.
        into: The 4×4 transform from the URDF's frame into this link's.
    """
    masses = [mass for _, mass in members]
    com = np.average([member.com for member, _ in members], axis=0, weights=masses)
    inertia = np.zeros((3, 3))
    for member, mass in members:
        lever = member.com - com
        parallel_axis = mass * (lever @ lever * np.eye(3) - np.outer(lever, lever))
        inertia += member.inertia * mass / member.mass + parallel_axis
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = into[:3, :3] @ inertia @ into[:3, :3].T
    return Link(
        name=name,
        parent=parent,
        joint=joint,
        pos=_rounded(pos),
        axis=_rounded(axis),
        mass=round(sum(masses), 6),
        com=_rounded(into[:3, :3] @ com + into[:3, 3]),
        inertia=_rounded(np.array([xx, yy, zz, xy, xz, yz]), 10),
    )


def frame_record(name: str, link: str, pose: Array) -> Frame:
    quat = Rotation.from_matrix(pose[:3, :3]).as_quat(scalar_first=True).round(6)
    return Frame(name=name, link=link, pos=_rounded(pose[:3, 3]), quat=_rounded(quat * np.sign(quat[quat != 0][0])))


def part_record(
    earlier: Sequence[Part], link: str, kind: str, pose: Array, file: str, mesh: trimesh.Trimesh, in_arm: bool
) -> Part:
    """The part is named `LINK_KIND`, with a number if one of the `earlier` parts has that name."""
    count = 1 + sum((part.link, part.kind) == (link, kind) for part in earlier)
    frame = frame_record(f"{link}_{kind}{count if count > 1 else ''}", link, pose)
    low, high = mesh.bounds
    return Part(
        **frame.model_dump(by_alias=False), file=file, kind=kind, in_arm=in_arm, low=_rounded(low), high=_rounded(high)
    )


def _rounded(values: Array, digits: int = 6) -> list[float]:
    # Adding zero turns -0.0 into 0.0, so that rounding noise does not change the file.
    return [round(float(value), digits) + 0.0 for value in values]
