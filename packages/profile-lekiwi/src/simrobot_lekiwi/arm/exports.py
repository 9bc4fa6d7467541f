"""Checks that an exported robot is still the robot that its profile says it is."""

from collections.abc import Callable, Mapping

import mujoco
import numpy as np

from simrobot.errors import IncompatibleModelError, InvalidMessageError
from simrobot.profile import Profile

SOURCE_MARK = "platform_robot_source_sha256"
RECIPE_MARK = "platform_lekiwi_collision_recipe_sha256"

Figures = Mapping[str, str | list[float]]
"""What an export must keep, by a description that an error can quote."""


def verify(profile: Profile, spec: mujoco.MjSpec, expected: Callable[[Profile], Figures]) -> None:
    """Raise `IncompatibleModelError` if the model's hashes, gains or limits are not those `expected` of the profile."""
    if not (spec.text(RECIPE_MARK) or "stepsPerSecond" in profile.parameters):
        return  # It is the user's own model, which only shares the robot's name.
    way_out = (
        'Export it again, or give the profile an "id" of your own. '
        f'For other servo figures, write a profile with "extends": "{profile.id}".'
    )
    try:
        wanted = expected(profile)
    except InvalidMessageError as error:
        raise IncompatibleModelError(f"Its parameters are not those of {profile.id}. {error} {way_out}") from None
    found = figures(spec)
    for name, value in wanted.items():
        actual = found.get(name, "missing")
        is_text = isinstance(value, str) or isinstance(actual, str)
        if not (actual == value if is_text else np.allclose(actual, value, rtol=1e-6)):
            raise IncompatibleModelError(f"The {name} is {str(actual)[:80]}, and {profile.id}'s is {value}. {way_out}")


def figures(spec: mujoco.MjSpec) -> Figures:
    found: dict[str, str | list[float]] = {}
    for mark in filter(None, map(spec.text, (SOURCE_MARK, RECIPE_MARK))):
        found[f"text {mark.name}"] = mark.data
    for actuator in spec.actuators:
        found[f"gain of {actuator.name}"] = [actuator.gainprm[0].item(), *actuator.biasprm[:3].tolist()]
        found[f"force range of {actuator.name}"] = _limits(actuator.forcelimited, actuator.forcerange)
    for joint in spec.joints:
        if joint.type == mujoco.mjtJoint.mjJNT_HINGE:
            found[f"range of {joint.name}"] = _limits(joint.limited, joint.range)
            losses = [joint.damping[0].item(), joint.frictionloss, joint.armature]
            found[f"damping, friction and armature of {joint.name}"] = losses
    return found


def _limits(limited: mujoco.mjtLimited, limits: np.ndarray) -> str | list[float]:
    return "switched off" if limited == mujoco.mjtLimited.mjLIMITED_FALSE else list(limits.tolist())
