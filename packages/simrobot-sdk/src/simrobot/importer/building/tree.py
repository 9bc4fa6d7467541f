"""The parts of a spec's tree, in its own order. MuJoCo takes quadratic time to list `spec.bodies` or `spec.joints`."""

from __future__ import annotations

from collections.abc import Iterator

import mujoco


def bodies(spec: mujoco.MjSpec) -> Iterator[mujoco.MjsBody]:
    stack = [spec.worldbody]
    while stack:
        body = stack.pop()
        yield body
        stack += reversed(body.bodies)


def joints(spec: mujoco.MjSpec) -> list[mujoco.MjsJoint]:
    return [joint for body in bodies(spec) for joint in body.joints]


def geoms(spec: mujoco.MjSpec) -> list[mujoco.MjsGeom]:
    return [geom for body in bodies(spec) for geom in body.geoms]
