"""The `parameters` that every profile of this wheel has. A user's profile file may change them. SI units throughout."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Annotated, TypeVar

from pydantic import Field

from simrobot.errors import InvalidMessageError
from simrobot.profile import Profile
from simrobot.protocol.wire import Message, validate
from simrobot_lekiwi.arm.servo import KINDS, Servo, ServoChoice

MAX_GRIPPER_TRAVEL = 2.3  # rad

Positive = Annotated[float, Field(gt=0)]
Vector3 = Annotated[list[Annotated[float, Field(ge=-1000, le=1000)]], Field(min_length=3, max_length=3)]
Travel = Annotated[float, Field(ge=0.2, le=MAX_GRIPPER_TRAVEL)]
Ranges = dict[str, tuple[float, float]]


class Contact(Message):
    """MuJoCo's contact settings. Two geoms meet with the geometric mean of their friction coefficients."""

    stiffness: Positive
    """In 1/s²: per unit of mass, as MuJoCo has it."""
    damping: Positive
    """In 1/s. So much of it stops an impact within one step and with no chatter, and keeps a held object in place."""
    impedance: Annotated[float, Field(gt=0, lt=1)]
    impratio: Positive
    friction: Positive
    finger_friction: Positive


class ArmParameters(Message):
    steps_per_second: Annotated[int, Field(ge=30, le=30_000)]
    arena_bytes: Annotated[int, Field(ge=2**16, le=2**30)]
    servo: ServoChoice
    """Of every arm joint."""
    joints: dict[str, ServoChoice] = {}
    """Where one joint's servo differs from that."""
    zero_shifts: dict[str, Annotated[float, Field(ge=-0.2, le=0.2)]] = {}
    """What a joint reads where the SO-101's URDF has its zero. Left out, it reads zero there."""
    gripper_travel: Travel | dict[str, Travel]
    """The angle that a gripper's channel spans, from shut to fully open. Two arms may each have one, by name."""
    contact: Contact
    fovy: dict[str, Annotated[float, Field(gt=0, lt=180)]]
    """Each camera's vertical field of view, in degrees."""
    grasp_point: Vector3
    """In the frame of the link `gripper`."""
    home: dict[str, float]
    """Each joint's angle after a reset."""

    def servo_of(self, joint: str) -> Servo:
        shared = self.servo.over(KINDS["7.4V"])
        return self.joints.get(joint, ServoChoice()).over(shared)


P = TypeVar("P", bound=ArmParameters)


def read_parameters(kind: type[P], profile: Profile) -> tuple[Profile, P]:
    """Check a profile's parameters, and return them with the profile whose grippers span the travel that they give.

    Raises:
        InvalidMessageError: A parameter is unknown or out of range.
    """
    parameters = validate(kind, profile.parameters)
    profile = with_gripper_travel(profile, parameters.gripper_travel)
    ranges = joint_ranges(profile)
    check_names("joints", parameters.joints, ranges)
    check_names("zeroShifts", parameters.zero_shifts, ranges)
    check_names("home", parameters.home, ranges)
    check_names("fovy", parameters.fovy, [camera.name for camera in profile.cameras])
    for joint, angle in parameters.home.items():
        low, high = ranges[joint]
        if not low <= angle <= high:
            raise InvalidMessageError(f"home.{joint} is {angle:g}; keep it from {low:g} to {high:g} rad.")
    return profile, parameters


def check_names(key: str, given: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        raise InvalidMessageError(f"{key}: there is no {unknown[0][:80]!r}; use one of {list(known)}.")


def with_gripper_travel(profile: Profile, travel: float | dict[str, float]) -> Profile:
    """Scale each gripper's channel, so that 0 is shut as before and 1 is `travel` rad from there."""
    arms = [arm.name for arm in profile.arms]
    by_arm = travel if isinstance(travel, dict) else dict.fromkeys(arms, travel)
    if by_arm.keys() != set(arms):
        raise InvalidMessageError(f"gripperTravel: give one number, or one for each of {arms}.")
    actuators = {actuator.name: actuator for actuator in profile.actuators}
    observations = {channel.id: channel for channel in profile.observations}
    for arm in profile.arms:
        channel = observations[str(arm.gripper)]
        actuator = actuators[channel.id.removesuffix(".pos")]
        span = by_arm[arm.name]
        actuators[actuator.name] = actuator.model_copy(update={"terms": {channel.id: span}})
        reading = channel.terms[0].model_copy(update={"gain": 1 / span})
        observations[channel.id] = channel.model_copy(update={"terms": [reading], "offset": -actuator.offset / span})
    return profile.model_copy(
        update={"actuators": list(actuators.values()), "observations": list(observations.values())}
    )


def joint_ranges(profile: Profile) -> Ranges:
    """Each arm joint's limits in rad: the ends of its action channel."""
    channels = {channel.id: channel for channel in profile.actions if channel.mode == "position"}
    return {
        actuator.name: (actuator.offset + gain * channels[term].min, actuator.offset + gain * channels[term].max)
        for actuator in profile.actuators
        for term, gain in actuator.terms.items()
        if term in channels
    }
