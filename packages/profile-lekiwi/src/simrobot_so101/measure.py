"""From the SO-101's URDF to links. That URDF already has LeRobot's joint zeros, and the real masses."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from simrobot.protocol.wire import Message, validate
from simrobot_lekiwi.arm.generated import Links, Part
from simrobot_lekiwi.arm.sources import fetch
from simrobot_lekiwi.generator.records import link_record, part_record
from simrobot_lekiwi.generator.urdf import load_mesh, read_urdf, rigid
from simrobot_so101.model import FILES

URDF = "so101_new_calib.urdf"


class Assembly(Message):
    underside: float
    """The height of the base's underside in the URDF, in m. It becomes zero."""
    links: dict[str, str]
    """Our name for each URDF link that has a body."""
    parts: dict[str, str]
    """The kind of part that each mesh file is."""


def measure(folder: Path | None = None) -> Links:
    recipe = FILES.recipe()
    assembly = validate(Assembly, recipe.assembly)
    files = fetch(FILES, FILES.source().sha256, folder)
    raised = rigid(Rotation.identity(), np.array([0, 0, -assembly.underside]))
    cad = {link.name: link for link in read_urdf(files[URDF], recipe.scale, raised)}
    links = []
    parts: list[Part] = []
    origins: dict[str | None, np.ndarray] = {None: np.zeros(3)}
    for cad_name, name in assembly.links.items():
        link = cad[cad_name]
        parent = assembly.links[link.ancestors[-2]] if link.joint else None
        origins[name] = link.origin if parent else np.zeros(3)
        into = rigid(Rotation.identity(), -origins[name])
        # The URDF's right angles have five digits, which tilts its axes by as much.
        axis = np.zeros(3) if link.axis is None else link.axis.round(4)
        pos = origins[name] - origins[parent]
        links.append(link_record(name, parent, link.joint, pos, axis, [(link, link.mass)], into))
        for file, pose in link.meshes:
            mesh = load_mesh(files[file], recipe.scale)
            parts.append(part_record(parts, name, assembly.parts[file], into @ pose, file, mesh, in_arm=True))
    return Links(
        source_sha256=FILES.source_sha256(),
        recipe_sha256=FILES.links_recipe_sha256(),
        links=links,
        parts=parts,
        cameras=[],
    )
