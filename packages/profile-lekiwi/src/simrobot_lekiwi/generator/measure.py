"""From the URDF to links: frames at LeRobot's joint zeros, with plausible masses."""

import io
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from simrobot.errors import SimRobotError
from simrobot_lekiwi.generated import Frame, Link, Links, Part, Source, links_recipe, source_sha256
from simrobot_lekiwi.generator.urdf import Array, CadPart, read_urdf, rigid
from simrobot_lekiwi.parameters import Assembly, Parameters, PartRule
from simrobot_lekiwi.sources import fetch

URDF = "LeKiwi.urdf"
# A camera part has its lens along +Z, and a MuJoCo camera looks along -Z with +Y up. With this turn the front camera's
# horizon is level, and the wrist camera has the fingers at the bottom of its picture.
_LENS_TO_CAMERA = Rotation.from_euler("x", np.pi)


def load_mesh(stl: bytes, scale: float) -> trimesh.Trimesh:
    mesh = trimesh.load_mesh(io.BytesIO(stl), file_type="stl")
    return trimesh.Trimesh(mesh.vertices * scale, mesh.faces, process=False)


def measure(parameters: Parameters, folder: Path | None = None) -> Links:
    assembly = parameters.assembly
    files = fetch(Source.load().sha256, folder)
    cad = {part.name: part for part in read_urdf(files[URDF], assembly.scale)}
    moved_by = {joint.cad_link: joint.link for joint in assembly.joints}
    link_of = {name: ["base", *(moved_by[a] for a in p.ancestors if a in moved_by)][-1] for name, p in cad.items()}
    tyres = {link_of[name]: part.com for name, part in cad.items() if _rule(assembly, part).name == "tyre"}
    axes = {joint.link: joint.sign * _axis(cad[joint.cad_link]) for joint in assembly.joints}

    def members(link: str) -> list[CadPart]:
        return [part for name, part in cad.items() if link_of[name] == link]

    # Each link's frame where the CAD has it, and the transform from the CAD into that frame.
    poses = {"base": rigid(Rotation.identity(), _base_centre(tyres, axes))}
    into = {"base": np.linalg.inv(poses["base"])}
    links = [_link("base", None, None, np.zeros(3), np.zeros(3), assembly, members("base"), into["base"])]
    for joint in assembly.joints:
        name, parent = joint.link, link_of[cad[joint.cad_link].ancestors[-2]]
        origin = tyres.get(name, cad[joint.cad_link].origin)
        turn = Rotation.from_rotvec(joint.cad_angle * axes[name]) * Rotation.from_matrix(poses[parent][:3, :3])
        poses[name] = rigid(turn, origin)
        into[name] = np.linalg.inv(poses[name])
        pos, axis = (into[parent] @ poses[name])[:3, 3], into[name][:3, :3] @ axes[name]
        links.append(_link(name, parent, joint.name, pos, axis, assembly, members(name), into[name]))

    arm_base = next(name for name, part in cad.items() if _rule(assembly, part).name == "arm_base")
    parts, cameras = [], []
    seen: Counter[str] = Counter()
    for part in cad.values():
        if part.file not in files:  # the omni wheels, which are too large for MuJoCo
            continue
        link, kind = link_of[part.name], _rule(assembly, part).name
        seen[name := f"{link}_{kind}"] += 1
        pose = into[link] @ part.mesh_pose
        low, high = load_mesh(files[part.file], assembly.scale).bounds
        parts.append(
            Part(
                **_frame(name if seen[name] == 1 else f"{name}{seen[name]}", link, pose).model_dump(by_alias=False),
                file=part.file,
                kind=kind,
                in_arm=arm_base in part.ancestors,
                low=_rounded(low),
                high=_rounded(high),
            )
        )
        lens = pose @ rigid(_LENS_TO_CAMERA, np.array([0, 0, high[2]]))
        cameras += [_frame(camera, link, lens) for camera, owner in assembly.cameras.items() if owner == part.name]
    return Links(
        source_sha256=source_sha256(), recipe_sha256=links_recipe(parameters), links=links, parts=parts, cameras=cameras
    )


def _rule(assembly: Assembly, part: CadPart) -> PartRule:
    for rule in assembly.parts:
        if fnmatchcase(part.name, rule.cad):
            return rule
    raise SimRobotError(f"No entry of parameters.assembly.parts matches the URDF link {part.name}; add one.")


def _axis(part: CadPart) -> Array:
    if part.axis is None:
        raise SimRobotError(f"The URDF link {part.name} is fixed to its parent; correct parameters.assembly.joints.")
    return part.axis / np.linalg.norm(part.axis)


def _base_centre(tyres: dict[str, Array], axes: dict[str, Array]) -> Array:
    """The point at axle height about which all three wheels have one lever arm, as LeRobot's wheel maths has it."""
    levers = np.array([[*axes[name][:2], 1] for name in tyres])
    x, y, _ = np.linalg.solve(levers, [axes[name][:2] @ centre[:2] for name, centre in tyres.items()])
    return np.array([x, y, np.mean([centre[2] for centre in tyres.values()])])


def _link(
    name: str,
    parent: str | None,
    joint: str | None,
    pos: Array,
    axis: Array,
    assembly: Assembly,
    parts: list[CadPart],
    into: Array,
) -> Link:
    """The URDF gives each part's shape of inertia; its masses are those of solid steel, so they are replaced."""
    printed = assembly.printed_density / assembly.cad_density
    masses = np.array([_rule(assembly, part).mass or printed * part.mass for part in parts])
    com = np.average([part.com for part in parts], axis=0, weights=masses)
    inertia = np.zeros((3, 3))
    for part, mass in zip(parts, masses, strict=True):
        arm = part.com - com
        inertia += part.inertia * mass / part.mass + mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
    inertia = into[:3, :3] @ inertia @ into[:3, :3].T
    return Link(
        name=name,
        parent=parent,
        joint=joint,
        pos=_rounded(pos),
        axis=_rounded(axis),
        mass=round(float(masses.sum()), 6),
        com=_rounded(into[:3, :3] @ com + into[:3, 3]),
        inertia=_rounded(inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]], 10),
    )


def _frame(name: str, link: str, pose: Array) -> Frame:
    quat = Rotation.from_matrix(pose[:3, :3]).as_quat(scalar_first=True).round(6)
    return Frame(name=name, link=link, pos=_rounded(pose[:3, 3]), quat=_rounded(quat * np.sign(quat[quat != 0][0])))


def _rounded(values: Array, digits: int = 6) -> list[float]:
    # Adding zero turns -0.0 into 0.0, so that rounding noise does not change the file.
    return [round(float(value), digits) + 0.0 for value in values]
