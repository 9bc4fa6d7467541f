"""What a profile promises about its MuJoCo model, beyond what is checked when it opens."""

from __future__ import annotations

from typing import cast

import mujoco
import numpy as np

from simrobot.mujoco.adapter import MujocoAdapter
from simrobot.mujoco.interpreter import find
from simrobot.testing.adapter_checks import Faults, Subject


def all_is_wired(subject: Subject) -> Faults:
    """Every channel of the profile is wired to the model."""
    physics = cast("MujocoAdapter", subject.adapter)
    profile = physics.profile
    fed = {channel for actuator in profile.actuators for channel, gain in actuator.terms.items() if gain}
    for action in profile.actions:
        if action.id not in fed and action.min < action.max:  # A base that cannot go sideways has a y.vel of 0.
            yield f"{action.id} feeds no actuator; name it in an actuator's terms."
    for observation in profile.observations:
        is_constant = observation.min is not None and observation.min == observation.max
        if not is_constant and not any(term.gain for term in observation.terms):
            yield f"{observation.id} reads no sensor; give it a term."
    for tint in profile.tints:
        find(physics.model, "body", tint.body)


def ranges_fit(subject: Subject) -> Faults:
    """The model clamps no action that the profile accepts."""
    physics = cast("MujocoAdapter", subject.adapter)
    model, maps = physics.model, physics.actions
    for index, channel in enumerate(subject.actions):
        for limit in {channel.min, channel.max} - ({0} if channel.stop == "zero" else set()):
            action = subject.rest()
            action[index] = limit
            controls = maps(maps.saturate(action))
            for actuator, address, control in zip(physics.profile.actuators, maps.actuators, controls, strict=True):
                low, high = model.actuator_ctrlrange[address]
                slack = 1e-4 * (high - low)
                clamped = model.actuator_ctrllimited[address] and not low - slack <= control <= high + slack
                if clamped and channel.id in actuator.terms:
                    yield (
                        f"{channel.id} at {limit:g} asks the actuator {actuator.name} for {control:g}, outside its "
                        f"ctrlrange of {low:g} to {high:g}; narrow the channel, or correct the gain."
                    )


def maps_agree(subject: Subject) -> Faults:
    """A held position is measured on the scale that it is set on."""
    physics = cast("MujocoAdapter", subject.adapter)
    model, maps = physics.model, physics.actions
    for action in (None, subject.away()):
        subject.run(action)
        rest = subject.rest()
        inside = (subject.low < rest) & (rest < subject.high)
        held = {
            channel.id for channel, ok in zip(subject.actions, inside, strict=True) if ok and channel.stop == "hold"
        }
        for actuator, control in zip(physics.profile.actuators, maps(rest), strict=True):
            target = _servo_target(model, find(model, "actuator", actuator.name), control)
            if target is None or not actuator.terms or not held >= actuator.terms.keys():
                continue
            length = physics.data.actuator_length[model.actuator_outadr[model.actuator(actuator.name).id]]
            if not np.isclose(target, length, rtol=1e-3, atol=1e-3):
                yield (
                    f"Holding {', '.join(actuator.terms)} sends the actuator {actuator.name} to {target:.4g} from "
                    f"{length:.4g}; make the observation's gain and offset undo the actuator's."
                )


def _servo_target(model: mujoco.MjModel, actuator: int, control: float) -> float | None:
    """The length at which a position servo with this control would exert no force."""
    if mujoco.mj_actuatorInputName(model, actuator, 0) == "pos" and model.actuator_ctrlnum[actuator] == 1:
        return control
    bias, spring = model.actuator_biasprm[actuator, :2]
    fixed = model.actuator_gaintype[actuator] == int(mujoco.mjtGain.mjGAIN_FIXED)
    return float((model.actuator_gainprm[actuator, 0] * control + bias) / -spring) if fixed and spring < 0 else None


PROFILE = (all_is_wired, ranges_fit, maps_agree)
