"""What a URDF says that MuJoCo does not read: how its joints are driven, and how its links slide."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass

from simrobot.importer.formats.document import Element

MOVING = ("revolute", "continuous", "prismatic")
NO_LIMIT = 1e6
"""rad or m. Exporters write a range of zero, or one like ±1e16, for a joint that has none."""


@dataclass(frozen=True)
class StatedJoint:
    """A hinge or a slide. Its figures are in rad and N·m, or in m and N.

    Attributes:
        kind: One of `MOVING`.
        effort: None where the file gives no usable figure, and 0 where it writes that.
        speed: 0 where the file gives no usable figure.
        interface: The command interfaces that ROS is told to use, in lower case.
        mimics: Whether it follows another joint.
        pinned_at: Its one position, if its limits are equal and not zero.
        soft_limits: Those of its `<safety_controller>`.
    """

    kind: str
    effort: float | None
    speed: float
    interface: str
    mimics: bool
    pinned_at: float | None
    soft_limits: tuple[float, float] | None


def read_joints(urdf: Element) -> dict[str, StatedJoint]:
    interfaces = _interfaces(urdf)
    joints = {}
    for joint in urdf.all("joint"):
        if joint.get("type") not in MOVING:
            continue
        limit = next(iter(joint.all("limit")), Element("limit"))
        effort = limit.number("effort", math.nan)
        speed = limit.number("velocity")
        lower = limit.number("lower")
        endless = joint.get("type") == "revolute" and limit.number("upper") - lower > NO_LIMIT
        mimics = bool(joint.all("mimic"))
        pinned = joint.get("type") != "continuous" and not mimics and lower == limit.number("upper") != 0
        joints[joint.get("name")] = StatedJoint(
            kind="continuous" if endless else joint.get("type"),
            effort=effort if 0 <= effort < math.inf else None,
            speed=speed if 0 < speed < math.inf else 0.0,
            interface=interfaces.get(joint.get("name"), ""),
            mimics=mimics,
            pinned_at=lower if pinned and math.isfinite(lower) else None,
            soft_limits=_soft_limits(joint, limit),
        )
    return joints


def _soft_limits(joint: Element, limit: Element) -> tuple[float, float] | None:
    for safety in joint.all("safety_controller") if joint.get("type") != "continuous" else []:
        lower = max(limit.number("lower"), safety.number("soft_lower_limit", -math.inf))
        upper = min(limit.number("upper"), safety.number("soft_upper_limit", math.inf))
        if lower < upper:
            return lower, upper
    return None


def _interfaces(urdf: Element) -> dict[str, str]:
    found: dict[str, str] = {}
    for transmission in urdf.all("transmission"):
        stated = " ".join(element.text for element in transmission.walk() if element.tag == "hardwareInterface")
        found |= {joint.get("name"): stated.lower() for joint in transmission.all("joint")}
    for joint in urdf.all("ros2_control", "joint"):
        found[joint.get("name")] = " ".join(interface.get("name") for interface in joint.all("command_interface"))
    return found


def read_friction(urdf: Element) -> dict[str, float]:
    """By link, the coefficient that `<gazebo>` gives it: the larger, where its two directions differ."""
    found: dict[str, float] = {}
    for gazebo in urdf.all("gazebo"):
        link = gazebo.get("reference")
        for element in gazebo.walk():
            if element.tag in ("mu", "mu1", "mu2"):
                with suppress(ValueError):  # such as an unexpanded `${mu}`, which Gazebo passes over too
                    found[link] = max(found.get(link, 0.0), float(element.get("value") or element.text))
    return found
