"""The `parameters` of lekiwi-v1.json, the one source of the robot's figures. SI units throughout."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from pydantic import Field

from simrobot.profile import Profile
from simrobot.protocol.wire import Message, validate

DATA = Path(__file__).with_name("data")
PROFILE = DATA / "lekiwi-v1.json"

Positive = Annotated[float, Field(gt=0)]
Vector3 = Annotated[list[float], Field(min_length=3, max_length=3)]


class Servo(Message):
    """A Feetech STS3215 at 12 V.

    `kv` is large enough for a joint at full speed to stop without overshoot. `wheel_lag` is the time constant of the
    acceleration ramp in wheel mode.
    """

    stall_torque: Positive
    no_load_speed: Positive
    armature: Positive
    kp: Positive
    kv: Positive
    wheel_kv: Positive
    wheel_lag: Positive


class Wheel(Message):
    """`traction` is the friction coefficient in the rolling direction, and `roller_friction` the one along the axle."""

    radius: Positive
    width: Positive
    traction: Positive
    roller_friction: Positive


class Contact(Message):
    time_constant: Positive
    impedance: Positive
    impratio: Positive
    friction: Positive
    finger_friction: Positive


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
    """How the URDF becomes links. `scale` is metres per STL unit; `cad_density` is what the URDF's masses assume."""

    scale: Positive
    joints: list[Calibration]
    cameras: dict[str, str]
    cad_density: Positive
    printed_density: Positive
    parts: list[PartRule]


class Recipe(Message):
    """How meshes become hulls. `coacd` goes to `coacd.run_coacd` as it is.

    Hulls are joined where that adds less than `merge_tolerance`, and lose vertices that stand out by less than
    `hull_tolerance`. No sampled point of a mesh may lie more than `coverage` outside its hulls. Around each joint's
    axis is a bearing cylinder in which its two links may overlap.
    """

    coacd: dict[str, bool | int | float]
    merge_tolerance: Positive
    hull_tolerance: Positive
    look_tolerance: Positive
    coverage: Positive
    max_hulls: int
    max_vertices: int
    max_pairs: int
    bearing_radii: dict[str, Positive]
    bearing_half_length: Positive


class Parameters(Message):
    """`fovy` is in degrees, `grasp_point` in the gripper link's frame, and `home` holds joint angles."""

    steps_per_second: int
    arena_bytes: int
    servo: Servo
    wheel: Wheel
    contact: Contact
    fovy: dict[str, Positive]
    grasp_point: Vector3
    home: dict[str, float]
    collisions: Recipe
    assembly: Assembly


def load() -> tuple[Profile, Parameters]:
    profile = Profile.load(PROFILE)
    return profile, validate(Parameters, profile.parameters)


def joint_ranges(profile: Profile) -> dict[str, tuple[float, float]]:
    """Each arm joint's limits in rad: the ends of its action channel."""
    channels = {channel.id: channel for channel in profile.actions if channel.mode == "position"}
    return {
        actuator.name: (actuator.offset + gain * channels[term].min, actuator.offset + gain * channels[term].max)
        for actuator in profile.actuators
        for term, gain in actuator.terms.items()
        if term in channels
    }
