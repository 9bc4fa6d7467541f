"""The MuJoCo models of `so101` and `bi-so101`: arms that are clamped to the ground, and cameras that watch them."""

from pathlib import Path

import mujoco

from simrobot.mujoco.viewpoints import CameraPlace
from simrobot.profile import Profile
from simrobot_lekiwi.arm import exports, visuals
from simrobot_lekiwi.arm.files import RobotFiles
from simrobot_lekiwi.arm.model import add_arm, add_home, add_link, new_spec
from simrobot_lekiwi.arm.parameters import ArmParameters, Vector3, check_names, read_parameters

PROFILES = {name: Path(__file__).with_name("data") / f"{name}-v1.json" for name in ("so101", "bi-so101")}
FILES = RobotFiles("so101", PROFILES["so101"], source_folder="Simulation/SO101", assets_folder="so101")


class Parameters(ArmParameters):
    bases: dict[str, Vector3]
    """Where each arm stands, by its name, in m. It faces +X."""
    viewpoints: dict[str, CameraPlace]
    """A `rotation` overrides `lookAt` and `up`, and `intrinsics` override `fovy`."""


def build(name: str = "so101") -> mujoco.MjSpec:
    """Return `so101` or `bi-so101` alone, with no table and no lights."""
    _, spec = vary(Profile.load(PROFILES[name]))
    return spec


def vary(profile: Profile) -> tuple[Profile, mujoco.MjSpec]:
    """Build the robot that a profile's `parameters` describe, and return it with the profile that fits it."""
    profile, parameters = read_parameters(Parameters, profile)
    check_names("bases", parameters.bases, [arm.name for arm in profile.arms])
    check_names("viewpoints", parameters.viewpoints, [camera.name for camera in profile.cameras])
    links = FILES.links()
    collisions = FILES.collisions(links)
    spec = new_spec(profile, parameters, collisions)
    visuals.add_assets(spec, collisions)
    for arm in profile.arms:
        prefix = arm.site.removesuffix("gripper")
        add_link(spec.worldbody, links.base, prefix).pos = parameters.bases[arm.name]
        add_arm(spec, profile, parameters, links, collisions, prefix)
        # MuJoCo spares a link from its parent only if the parent can move. The listed pairs still meet.
        spec.add_exclude(bodyname1=f"{prefix}base", bodyname2=f"{prefix}shoulder")
        visuals.draw_arm(spec, links, collisions, prefix)
    for name, viewpoint in parameters.viewpoints.items():
        body = viewpoint.body or "world"
        check_names(f"viewpoints.{name}.body", [body], [each.name for each in spec.bodies])
        viewpoint.add_to(spec.body(body), name, parameters.fovy[name])
    add_home(spec, profile.keyframe, parameters)
    return profile, spec


def swap_in_cad(spec: mujoco.MjSpec) -> None:
    visuals.swap_in_cad(spec, FILES)


def verify(profile: Profile, spec: mujoco.MjSpec) -> None:
    """Refuse an export whose hashes, gains or limits were edited."""
    exports.verify(profile, spec, lambda exported: exports.figures(vary(exported)[1]))
