"""The LeKiwi's MuJoCo model."""

import mujoco

from simrobot.mujoco.scenes.terrain import Floor
from simrobot.profile import Profile
from simrobot_lekiwi import chassis
from simrobot_lekiwi.arm import exports, visuals
from simrobot_lekiwi.arm.model import add_arm, add_home, new_spec
from simrobot_lekiwi.arm.parameters import joint_ranges, read_parameters
from simrobot_lekiwi.parameters import FILES, PROFILE, Parameters


def build() -> mujoco.MjSpec:
    """Return a LeKiwi on the scene `floor`, to which you can add geoms of your own."""
    spec = build_robot()
    Floor().build(spec)
    return spec


def build_robot() -> mujoco.MjSpec:
    """Return the robot alone, with no ground and no lights."""
    _, spec = vary(Profile.load(PROFILE))
    return spec


def vary(profile: Profile) -> tuple[Profile, mujoco.MjSpec]:
    """Build the robot that a profile's `parameters` describe, and return it with the profile that fits it."""
    profile, parameters = read_parameters(Parameters, profile)
    links = FILES.links()
    collisions = FILES.collisions(links)
    spec = new_spec(profile, parameters, collisions)
    chassis.add_base(spec, links, parameters)
    add_arm(spec, profile, parameters, links, collisions)
    chassis.add_wheels(spec, links, parameters.wheel)
    for camera in links.cameras:
        body = spec.body(camera.link)
        body.add_camera(name=camera.name, pos=camera.pos, quat=camera.quat, fovy=parameters.fovy[camera.name])
    visuals.add_assets(spec, collisions)
    visuals.draw_arm(spec, links, collisions)
    chassis.draw_chassis(spec, links, collisions, parameters.wheel)
    add_home(spec, profile.keyframe, parameters)
    return profile, spec


def swap_in_cad(spec: mujoco.MjSpec) -> None:
    """The wheels stay as they are: their meshes have more faces than MuJoCo takes."""
    visuals.swap_in_cad(spec, FILES)


def verify(profile: Profile, spec: mujoco.MjSpec) -> None:
    """Refuse an export whose hashes, gains or limits were edited."""
    exports.verify(profile, spec, _version_1_figures if profile.version == 1 else _figures)


def _figures(profile: Profile) -> exports.Figures:
    _, spec = vary(profile)
    return exports.figures(spec)


def _version_1_figures(profile: Profile) -> exports.Figures:
    """An export of the profile's version 1 still runs, with the stiff servo that it was made with."""
    damping = 2.94 / 4.71
    figures: dict[str, str | list[float]] = {
        f"text {exports.SOURCE_MARK}": FILES.source_sha256(),
        f"text {exports.RECIPE_MARK}": "dd6f9472b181c2bc026ce0fc1b25518f4f784c87e60e4aa977d153e9a1cdb22d",
    }
    ranges = joint_ranges(profile)
    for name in (actuator.name for actuator in profile.actuators):
        figures[f"gain of {name}"] = [998.22, 0, -998.22, -20] if name in ranges else [3 + damping, 0, 0, -3]
        figures[f"force range of {name}"] = [-2.94, 2.94]
        figures[f"range of {name}"] = list(ranges.get(name, (0, 0)))
        figures[f"damping, friction and armature of {name}"] = [damping, 0, 0.028]
    return figures
