"""Refuses a goal whose objects start where no arm can get to them."""

from __future__ import annotations

import math

from simrobot.mujoco.arms import ArmModel
from simrobot.mujoco.tasks.conditions import Condition, Parked, Placed
from simrobot.mujoco.tasks.instant import Instant
from simrobot.mujoco.tasks.source import Place


def check_reach(condition: Condition, now: Instant, place: Place) -> None:
    arms = now.setting.arms
    if isinstance(condition, Parked) or not arms:
        return
    things = [condition.thing, condition.other] if isinstance(condition, Placed) else [condition.thing]
    for thing in things:
        position = now.position(thing.name)
        beyond = min(_beyond(arm, position) for arm in arms) - thing.shape.radius
        if beyond > 0:
            where = ", ".join(f"{value:.2f}" for value in position)
            raise place.fault(
                f"{thing.name!r} can start at ({where}), which is {beyond:.2f} m out of the reach of "
                f"{now.setting.profile.id}; move it nearer."
            )


def _beyond(arm: ArmModel, position: list[float]) -> float:
    """In m. A base that moves can go anywhere, but not up."""
    if arm.is_mobile:
        return float(position[2] - arm.shoulder[2] - arm.length)
    return math.dist(position, arm.shoulder) - arm.length
