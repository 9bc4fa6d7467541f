"""The mass of a URDF's links that state none."""

from __future__ import annotations

import math
from collections import defaultdict

import mujoco

from simrobot.importer.building import tree

_PLACEHOLDER = 1e-3  # kg. Files give a link that is just a frame up to this much.


def keep_stated_mass(spec: mujoco.MjSpec) -> None:
    """MuJoCo fills a link that has no `<inertial>` with water. Leave it empty if it is welded to one that has."""
    welded: dict[str, list[mujoco.MjsBody]] = defaultdict(list)
    leaders = {spec.worldbody.name: spec.worldbody.name}
    for body in list(tree.bodies(spec))[1:]:
        # The root link starts a piece of its own, since it may yet be set free.
        is_first = body.joints or body.parent.name == spec.worldbody.name
        leaders[body.name] = body.name if is_first else leaders[body.parent.name]
        welded[leaders[body.name]].append(body)
    for piece in welded.values():
        if sum(body.mass for body in piece if body.explicitinertial) > _PLACEHOLDER:
            for body in piece:
                for geom in body.geoms:
                    geom.density = 0


def made_up_mass(spec: mujoco.MjSpec, model: mujoco.MjModel) -> list[str]:
    """A warning that says how much of what moves was filled with water, if any was. `model` is `spec`, compiled."""
    filled = {
        body.name: float(model.body_mass[body.id])
        for body in tree.bodies(spec)
        if model.body_weldid[body.id]
        and not body.explicitinertial
        and any(geom.density and math.isnan(geom.mass) for geom in body.geoms)
        and model.body_mass[body.id] > _PLACEHOLDER
    }
    if not filled:
        return []
    heaviest = sorted(filled, key=filled.__getitem__, reverse=True)[:10]
    total = model.body_mass[model.body_weldid > 0].sum()
    return [
        f"The links {heaviest} have no <inertial>, so their collision shapes were filled with water. That makes up "
        f"{sum(filled.values()):.3g} kg of the {total:.3g} kg that moves; give each an <inertial>."
    ]
