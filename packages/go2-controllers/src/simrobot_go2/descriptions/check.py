"""Stands and walks a described policy, and tries the usual mistakes on one that fails."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from simrobot.policy import PolicyController
from simrobot_go2.conditions import Conditions
from simrobot_go2.descriptions.format import KINDS, Description, per_joint, profile
from simrobot_go2.descriptions.networks import Described
from simrobot_go2.recording import Recording, is_standing, to_samples
from simrobot_go2.simulation import ControllerError, Simulation

# Each stage's command in m/s, m/s and rad/s, and how far off the robot may be, as a share of the command's size.
# Good public policies are up to 17% off when they walk straight, and 36% when they turn.
_STAGES = {
    "stand": ((0.0, 0.0, 0.0), 0.25),
    "walk forward": ((1.0, 0.0, 0.0), 0.25),
    "walk and turn": ((0.5, 0.0, 1.0), 0.5),
}
_SETTLE = 0.8  # s
_MEASURE = 1.2  # s

_LEG_ORDERS = (["FL", "FR", "RL", "RR"], ["FR", "FL", "RR", "RL"], ["FL", "RL", "FR", "RR"], ["FR", "RR", "FL", "RL"])
_OBSERVATION_SCALES: dict[str, list[Any]] = {  # legged_gym's first, and then Isaac Lab's
    "linearVelocity": [2.0, 1.0],
    "angularVelocity": [0.25, 1.0, 0.2],
    "command": [[2.0, 2.0, 0.25], 1.0],
    "jointSpeeds": [0.05, 1.0],
}
_ACTION_SCALES = (0.25, [0.125, 0.25, 0.25], 0.5, 1.0)
_GAINS = ((20.0, 0.5), (25.0, 0.5), (30.0, 0.75), (40.0, 1.0), (60.0, 2.0))


@dataclass(frozen=True)
class Stage:
    """What the robot did under one command. `error` is as a share of the command's size."""

    name: str
    passed: bool
    text: str
    error: float = math.inf


@dataclass(frozen=True)
class Remedy:
    """The kind of a usual mistake, and the keys of a description that would mend it."""

    mistake: str
    keys: dict[str, Any]


def try_out(described: Described) -> list[Stage]:
    """Run the stages one after the other, up to the first that fails."""
    sim = Simulation(PolicyController(profile(), described.open()), Conditions())
    stages: list[Stage] = []
    for name, (command, tolerance) in _STAGES.items():
        stages.append(_run_stage(sim, name, command, tolerance))
        if not stages[-1].passed:
            break
    return stages


def try_remedy(described: Described, remedy: Remedy) -> float:
    """The mean error of the stages with this remedy. It is infinite unless they all pass."""
    stages = try_out(replace(described, description=described.description.changed(remedy.keys)))
    return float(np.mean([stage.error for stage in stages])) if stages[-1].passed else math.inf


def _run_stage(sim: Simulation, name: str, command: tuple[float, float, float], tolerance: float) -> Stage:
    recording = Recording()
    for _ in range(to_samples(_SETTLE + _MEASURE)):
        try:
            recording.advance(sim, np.array([*command, 0]))
        except ControllerError as error:
            return Stage(name, False, str(error)[:300])
        if sim.fallen:
            return Stage(name, False, "it fell")
    if not is_standing(sim):
        return Stage(name, False, "it ended low or tilted")
    forward, left, turn = recording.mean_twist(to_samples(_SETTLE))
    off = math.dist((forward, left, turn), command) / (math.hypot(*command) or 1)
    asked = f"{command[0]:g}, {command[1]:g} and {command[2]:g}"
    text = f"{forward:z.2f} m/s forward, {left:z.2f} m/s left and {turn:z.2f} rad/s, for a command of {asked}"
    return Stage(name, off < tolerance, text, off)


def usual_remedies(description: Description) -> list[Remedy]:
    """One change for each usual mistake that this description may hold."""
    remedies = [*_orders(description), *_histories(description), *_scales(description)]
    remedies += [Remedy("the gains", {"gains": {"kp": kp, "kd": kd}}) for kp, kd in _GAINS]
    distinct: dict[str, Remedy | None] = {_effect(description): None}
    for remedy in remedies:
        distinct.setdefault(_effect(description.changed(remedy.keys)), remedy)
    return [remedy for remedy in distinct.values() if remedy]


def _effect(description: Description) -> str:
    """The same for descriptions that differ only in how they write their numbers."""
    joints = description.joints
    scales = [description.scale(name).tolist() for name in (*_OBSERVATION_SCALES, "action")]
    gains = [per_joint(gain, joints).tolist() for gain in (description.gains.kp, description.gains.kd)]
    return repr((description.terms, description.history, joints, scales, gains))


def _orders(description: Description) -> Iterator[Remedy]:
    """Of the joints, and of the command among the terms."""
    joints = description.joints
    is_by_kind = joints[0].endswith(joints[1].split("_")[1])
    for legs in _LEG_ORDERS:
        by_kind = [f"{leg}_{kind}" for kind in KINDS for leg in legs]
        yield Remedy("the leg order", {"order": by_kind if is_by_kind else legs})
        if is_by_kind:
            yield Remedy("the joints are grouped by leg, not by kind", {"order": legs})
        else:
            yield Remedy("the joints are grouped by kind, not by leg", {"order": by_kind})
    terms = description.model_dump()["terms"]
    if "command" in terms and "gravity" in terms:
        others = [term for term in terms if term != "command"]
        for place in (0, others.index("gravity") + 1):
            yield Remedy("the order of the terms", {"terms": [*others[:place], "command", *others[place:]]})


def _histories(description: Description) -> Iterator[Remedy]:
    if description.history.length > 1:
        for order, group_by in product(("newest-first", "oldest-first"), ("frame", "term")):
            yield Remedy("the history order", {"history": {"order": order, "groupBy": group_by}})


def _scales(description: Description) -> Iterator[Remedy]:
    usual = {name: values for name, values in _OBSERVATION_SCALES.items() if name in description.terms}
    for name, values in (*usual.items(), ("action", _ACTION_SCALES)):
        for value in values:
            yield Remedy("the scales", {"scales": {name: value}})
    for choice in product(*(values[:2] for values in usual.values())):
        yield Remedy("the scales", {"scales": dict(zip(usual, choice, strict=True))})
