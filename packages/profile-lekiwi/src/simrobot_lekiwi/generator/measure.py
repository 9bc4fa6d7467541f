"""From the LeKiwi's URDF to links: frames at LeRobot's joint zeros, with plausible masses."""

from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from simrobot.errors import SimRobotError
from simrobot.protocol.wire import Message, validate
from simrobot_lekiwi.arm.generated import Links, Part
from simrobot_lekiwi.arm.parameters import Positive
from simrobot_lekiwi.arm.sources import fetch
from simrobot_lekiwi.generator.records import frame_record, link_record, part_record
from simrobot_lekiwi.generator.urdf import Array, CadLink, load_mesh, read_urdf, rigid
from simrobot_lekiwi.parameters import FILES

URDF = "LeKiwi.urdf"
# The CAD's forward is +Y.
_CAD_POSE = rigid(Rotation.from_euler("z", -np.pi / 2), np.zeros(3))
# A camera part has its lens along +Z, and a MuJoCo camera looks along -Z with +Y up. With this turn the front camera's
# horizon is level, and the wrist camera has the fingers at the bottom of its picture.
_LENS_TO_CAMERA = Rotation.from_euler("x", np.pi)


class Calibration(Message):
    """The joint above the URDF link `cad_link`: its angle here is `cad_angle` + `sign` × its angle in the URDF."""

    name: str
    link: str
    cad_link: str
    sign: int
    cad_angle: float


class PartRule(Message):
    """Names the URDF links that match the glob `cad`. Without a `mass`, a part is printed and weighs by its volume."""

    cad: str
    name: str
    mass: Positive | None = None


class Assembly(Message):
    """How the URDF becomes links. Its masses are those of solid steel, of `cad_density`, so they are replaced."""

    joints: list[Calibration]
    cameras: dict[str, str]
    cad_density: Positive
    printed_density: Positive
    parts: list[PartRule]

    def rule(self, part: CadLink) -> PartRule:
        for rule in self.parts:
            if fnmatchcase(part.name, rule.cad):
                return rule
        raise SimRobotError(f"No entry of the recipe's assembly.parts matches the URDF link {part.name}; add one.")

    def mass(self, part: CadLink) -> float:
        return self.rule(part).mass or self.printed_density / self.cad_density * part.mass


def measure(folder: Path | None = None) -> Links:
    recipe = FILES.recipe()
    assembly = validate(Assembly, recipe.assembly)
    files = fetch(FILES, FILES.source().sha256, folder)
    cad = {part.name: part for part in read_urdf(files[URDF], recipe.scale, _CAD_POSE)}
    moved_by = {joint.cad_link: joint.link for joint in assembly.joints}
    link_of = {name: ["base", *(moved_by[a] for a in p.ancestors if a in moved_by)][-1] for name, p in cad.items()}
    tyres = {link_of[name]: part.com for name, part in cad.items() if assembly.rule(part).name == "tyre"}
    axes = {joint.link: joint.sign * _axis(cad[joint.cad_link]) for joint in assembly.joints}

    def members(link: str) -> list[tuple[CadLink, float]]:
        return [(part, assembly.mass(part)) for name, part in cad.items() if link_of[name] == link]

    # Each link's frame where the CAD has it, and the transform from the CAD into that frame.
    poses = {"base": rigid(Rotation.identity(), _base_centre(tyres, axes))}
    into = {"base": np.linalg.inv(poses["base"])}
    links = [link_record("base", None, None, np.zeros(3), np.zeros(3), members("base"), into["base"])]
    for joint in assembly.joints:
        name = joint.link
        parent = link_of[cad[joint.cad_link].ancestors[-2]]
        origin = tyres.get(name, cad[joint.cad_link].origin)
        turn = Rotation.from_rotvec(joint.cad_angle * axes[name]) * Rotation.from_matrix(poses[parent][:3, :3])
        poses[name] = rigid(turn, origin)
        into[name] = np.linalg.inv(poses[name])
        pos = (into[parent] @ poses[name])[:3, 3]
        axis = into[name][:3, :3] @ axes[name]
        links.append(link_record(name, parent, joint.name, pos, axis, members(name), into[name]))

    arm_base = next(name for name, part in cad.items() if assembly.rule(part).name == "arm_base")
    parts: list[Part] = []
    cameras = []
    for part in cad.values():
        ((file, cad_pose),) = part.meshes
        if file not in files:  # the omni wheels, which are too large for MuJoCo
            continue
        link = link_of[part.name]
        pose = into[link] @ cad_pose
        mesh = load_mesh(files[file], recipe.scale)
        parts.append(part_record(parts, link, assembly.rule(part).name, pose, file, mesh, arm_base in part.ancestors))
        lens = pose @ rigid(_LENS_TO_CAMERA, np.array([0, 0, mesh.bounds[1, 2]]))
        cameras += [frame_record(name, link, lens) for name, owner in assembly.cameras.items() if owner == part.name]
    return Links(
        source_sha256=FILES.source_sha256(),
        recipe_sha256=FILES.links_recipe_sha256(),
        links=links,
        parts=parts,
        cameras=cameras,
    )


def _axis(part: CadLink) -> Array:
    if part.axis is None:
        raise SimRobotError(f"The URDF link {part.name} is fixed to its parent; correct the recipe's assembly.joints.")
    return part.axis / np.linalg.norm(part.axis)


def _base_centre(tyres: dict[str, Array], axes: dict[str, Array]) -> Array:
    """The point at axle height about which all three wheels have one lever arm, as LeRobot's wheel maths has it."""
    levers = np.array([[*axes[name][:2], 1] for name in tyres])
    x, y, _ = np.linalg.solve(levers, [axes[name][:2] @ centre[:2] for name, centre in tyres.items()])
    return np.array([x, y, np.mean([centre[2] for centre in tyres.values()])])
