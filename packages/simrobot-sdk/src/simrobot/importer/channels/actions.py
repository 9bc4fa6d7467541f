"""The action channels of a generic profile: what each actuator's control means, in SI units at the joint."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import mujoco
import numpy as np

from simrobot.importer.channels.observations import EFFORT, Names, Observations, length_unit
from simrobot.importer.pose import UNITS, UNLIMITED
from simrobot.mujoco.interpreter import driven_joint
from simrobot.profile import ActuatorMap
from simrobot.protocol import ActionChannel, Mode

_ENDS: dict[Mode, str] = {"position": "pos", "velocity": "vel", "effort": "effort", "value": "ctrl"}
# How far either way a channel goes when the model sets no bound at all.
_UNBOUNDED = UNLIMITED | {"rad/s": 10.0, "m/s": 1.0, "N*m": 100.0, "N": 1000.0, "V": 24.0, "Pa": 1e6, "1": 1.0}


@dataclass(frozen=True)
class _Meaning:
    """ctrl = offset + gain × the channel's value."""

    mode: Mode
    unit: str
    gain: float = 1
    offset: float = 0


def actions(
    model: mujoco.MjModel, observed: Observations, soft_limits: Mapping[str, tuple[float, float]]
) -> tuple[list[ActionChannel], list[ActuatorMap]]:
    """One channel for each control. A position channel gets an observation of the same id, for a stop to hold."""
    channels = []
    maps = []
    ids = Names()
    for actuator in range(model.nactuator):
        name = model.actuator(actuator).name
        count = int(model.actuator_ctrlnum[actuator])
        joint = scalar_joint(model, actuator)
        for index in range(count):
            role = mujoco.mj_actuatorInputName(model, actuator, index)
            meaning = _meaning(model, actuator, role)
            end = f".{role}" if count > 1 and meaning.mode != "effort" else f".{_ENDS[meaning.mode]}"
            # The joint's own observation serves only a channel that has the joint's name and meaning.
            shared = joint is not None and model.joint(joint).name == name and end in (".pos", ".vel")
            channel = ids.new(name, end) if shared else observed.ids.new(name, end)
            if not shared and meaning.mode in ("position", "velocity"):
                kind = "ACTUATORPOS" if meaning.mode == "position" else "ACTUATORVEL"
                sensor = observed.sensor(channel, kind, "ACTUATOR", name)
                output = index if model.actuator_outnum[actuator] > 1 else 0
                observed.channel(channel, meaning.unit, meaning.mode, sensor, output, 1 / _gear(model, actuator))
            low, high = _range(model, actuator, index, meaning)
            hold = meaning.mode == "position"
            if hold and name in soft_limits:
                low, high = soft_limits[name]
            channels.append(
                ActionChannel(
                    id=channel,
                    unit="ratio" if (meaning.unit, low, high) == ("1", 0, 1) else meaning.unit,
                    mode=meaning.mode,
                    min=low if hold else min(low, 0.0),
                    max=high if hold else max(high, 0.0),
                    stop="hold" if hold else "zero",
                )
            )
            maps.append(ActuatorMap(name=name, terms={channel: meaning.gain}, offset=meaning.offset, input=index))
    return channels, maps


def scalar_joint(model: mujoco.MjModel, actuator: int) -> int | None:
    """The hinge or slide that an actuator drives directly, if it does."""
    joint = driven_joint(model, actuator)
    return joint if joint is not None and int(model.jnt_type[joint]) in UNITS else None


def takes_position(model: mujoco.MjModel, actuator: int) -> bool:
    """Whether the actuator's first control is a position to go to."""
    if not model.actuator_ctrlnum[actuator]:
        return False
    return _meaning(model, actuator, mujoco.mj_actuatorInputName(model, actuator, 0)).mode == "position"


def _gear(model: mujoco.MjModel, actuator: int) -> float:
    """The actuator's length for each rad or m of what it moves."""
    gear = model.actuator_gear[model.actuator_outadr[actuator]]
    along_one = model.actuator_trntype[actuator] == int(mujoco.mjtTrn.mjTRN_TENDON)
    if along_one or scalar_joint(model, actuator) is not None:
        return float(gear[0]) or 1.0
    return float(np.linalg.norm(gear[:3]) or np.linalg.norm(gear[3:])) or 1.0


def _meaning(model: mujoco.MjModel, actuator: int, role: str | None) -> _Meaning:
    unit = length_unit(model, int(mujoco.mjtObj.mjOBJ_ACTUATOR), actuator)
    gear = _gear(model, actuator)
    stated: dict[str | None, _Meaning] = {
        "pos": _Meaning("position", unit, gear),
        "vel": _Meaning("velocity", f"{unit}/s", gear),
        "ff": _Meaning("effort", EFFORT[unit], 1 / gear),
        "voltage": _Meaning("value", "V"),
        "pressure": _Meaning("value", "Pa"),
        **{axis: _Meaning("position", "rad") for axis in ("rx", "ry", "rz")},
    }
    gain = float(model.actuator_gainprm[actuator, 0])
    linear = model.actuator_gaintype[actuator] == int(mujoco.mjtGain.mjGAIN_FIXED) and gain
    biased = model.actuator_biastype[actuator] == int(mujoco.mjtBias.mjBIAS_AFFINE)
    adhesion = model.actuator_trntype[actuator] == int(mujoco.mjtTrn.mjTRN_BODY)
    if not linear or adhesion or role == "pressure" or model.actuator_plugin[actuator] >= 0:
        return stated.get(role, _Meaning("value", "1"))
    # force = gain × ctrl + bias + spring × length + damper × velocity
    bias, spring, damper = model.actuator_biasprm[actuator, :3].tolist() if biased else (0.0, 0.0, 0.0)
    if model.actuator_dyntype[actuator] == int(mujoco.mjtDyn.mjDYN_INTEGRATOR):
        return _Meaning("velocity", f"{unit}/s", -spring * gear / gain) if spring < 0 else _Meaning("value", "1")
    if spring < 0:
        return _Meaning("position", unit, -spring * gear / gain, -bias / gain + 0.0)
    if damper == -gain:
        return _Meaning("velocity", f"{unit}/s", gear)
    return _Meaning("effort", EFFORT[unit], 1 / (gain * gear))


def _range(model: mujoco.MjModel, actuator: int, index: int, meaning: _Meaning) -> tuple[float, float]:
    """The control's range, or else that of what it drives."""
    control = model.actuator_ctrladr[actuator] + index
    joint = scalar_joint(model, actuator)
    target = model.actuator_trnid[actuator, 0]
    on_tendon = model.actuator_trntype[actuator] == int(mujoco.mjtTrn.mjTRN_TENDON)
    if model.actuator_ctrllimited[control]:
        ends = (model.actuator_ctrlrange[control] - meaning.offset) / meaning.gain
    elif meaning.mode == "position" and joint is not None and model.jnt_limited[joint]:
        ends = model.jnt_range[joint]
    elif meaning.mode == "position" and on_tendon and model.tendon_limited[target]:
        ends = model.tendon_range[target]
    elif meaning.mode == "effort" and model.actuator_forcelimited[actuator]:
        ends = model.actuator_forcerange[actuator] * _gear(model, actuator)
    elif meaning.mode == "effort" and joint is not None and model.jnt_actfrclimited[joint]:
        ends = model.jnt_actfrcrange[joint]
    elif model.actuator_dyntype[actuator] == int(mujoco.mjtDyn.mjDYN_MUSCLE):
        ends = np.array([0.0, 1.0])
    else:
        ends = np.array([-1.0, 1.0]) * _UNBOUNDED[meaning.unit]
    return float(ends.min()) + 0.0, float(ends.max()) + 0.0
